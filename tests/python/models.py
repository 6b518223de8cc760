"""Small flows of the real FrEIA and zuko, with weights far enough from zero to show a fault."""

from collections.abc import Callable

import FrEIA.framework
import FrEIA.modules
import torch
from torch import nn

WIDTH = 8
BLOCKS = 2
SHAKE = 0.2

Subnet = Callable[[int, int], nn.Module]


def perceptron(activation: Callable[[], nn.Module] = nn.ReLU) -> Subnet:
    def build(inputs: int, outputs: int) -> nn.Module:
        hidden = [nn.Linear(inputs, WIDTH), activation(), nn.Dropout(), nn.Linear(WIDTH, WIDTH)]
        return nn.Sequential(*hidden, activation(), nn.Linear(WIDTH, outputs))

    return build


def sequence(
    block: str, dim: int, conditions: int, subnet: Subnet | None = None, **options: object
) -> nn.Module:
    """Blocks with a permutation after the first, and a general linear map after the second."""
    model = FrEIA.framework.SequenceINN(dim)
    options |= {"cond": 0, "cond_shape": (conditions,)} if conditions else {}
    matrix = torch.eye(dim) + SHAKE * torch.randn(dim, dim)
    for mixing, arguments in [
        (FrEIA.modules.PermuteRandom, {"seed": 1}),
        (FrEIA.modules.FixedLinearTransform, {"M": matrix, "b": torch.randn(dim)}),
    ]:
        kind = getattr(FrEIA.modules, block)
        model.append(kind, subnet_constructor=subnet or perceptron(), **options)
        model.append(mixing, **arguments)
    return shaken(model)


def graph(dim: int, condition_widths: list[int]) -> nn.Module:
    conditions = [FrEIA.framework.ConditionNode(width) for width in condition_widths]
    nodes = [FrEIA.framework.InputNode(dim)]
    for _ in range(BLOCKS):
        options = {"subnet_constructor": perceptron(), "split_len": 1}
        block = FrEIA.modules.GLOWCouplingBlock
        nodes.append(FrEIA.framework.Node(nodes[-1], block, options, conditions=conditions))
    nodes.append(FrEIA.framework.OutputNode(nodes[-1]))
    return shaken(FrEIA.framework.GraphINN(nodes + conditions))


def shaken(model: nn.Module, shake: float = SHAKE) -> nn.Module:
    with torch.no_grad():
        for weight in model.parameters():
            if weight.requires_grad:
                weight += shake * torch.randn_like(weight)
    return model
