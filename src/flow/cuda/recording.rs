//! Makes a program by passing stand-ins for the features through the layers.

use std::cell::RefCell;
use std::sync::Arc;

use candle_core::Tensor;
use ndarray::Array2;

use super::kernels::Operation;
use super::program::{Program, Purpose, Span};
use crate::error::{Error, Result};
use crate::flow::direction::Direction;
use crate::flow::features::{Features, Subnets};
use crate::flow::network::{Network, loss_terms};
use crate::flow::ops;

/// Features that a program will compute.
#[derive(Clone, Copy)]
struct Recorded<'a> {
    program: &'a RefCell<Program>,
    span: Span,
}

/// From the points and their context, to the other side and the terms of the log-determinant.
pub(super) fn transformation(network: &Network, direction: Direction) -> Result<Program> {
    let program = blank(network, Purpose::Inference)?;
    let context = load(&program, network.dim, network.context_dim());
    let (output, ln_scales) = apply(&program, network, direction, context)?;
    output.store();
    ln_scales.store();
    Ok(program.into_inner())
}

/// From the points and their conditions, to the terms of the loss.
pub(super) fn loss(network: &Network) -> Result<Program> {
    let program = blank(network, Purpose::Training)?;
    let mut context = load(&program, network.dim, network.condition_dim);
    if let Some(index) = network.embedding {
        context = context.through(network, index)?;
    }
    let (z, ln_scales) = apply(&program, network, Direction::Forward, context)?;
    loss_terms(&z, &ln_scales)?.store();
    Ok(program.into_inner())
}

fn blank(network: &Network, purpose: Purpose) -> Result<RefCell<Program>> {
    Program::new(purpose, network.subnets.iter().map(Arc::as_ref)).map(RefCell::new)
}

fn load(program: &RefCell<Program>, first: usize, len: usize) -> Recorded<'_> {
    Recorded { program, span: program.borrow_mut().load(first, len) }
}

fn apply<'a>(
    program: &'a RefCell<Program>,
    network: &Network,
    direction: Direction,
    context: Recorded<'a>,
) -> Result<(Recorded<'a>, Recorded<'a>)> {
    let context = (context.span.len > 0).then_some(&context);
    let subnets = &mut |index: usize, input: &Recorded<'a>| input.through(network, index);
    network.apply(direction, &load(program, 0, network.dim), context, subnets)
}

impl Recorded<'_> {
    fn record(&self, add: impl FnOnce(&mut Program) -> Result<Span>) -> Result<Self> {
        Ok(Self { span: add(&mut self.program.borrow_mut())?, ..*self })
    }

    fn unary(&self, operation: Operation, factor: f32) -> Result<Self> {
        self.record(|program| Ok(program.unary(operation, self.span, factor)))
    }

    fn binary(&self, operation: Operation, other: &Self) -> Result<Self> {
        self.record(|program| Ok(program.binary(operation, self.span, other.span)))
    }

    fn through(&self, network: &Network, subnet: usize) -> Result<Self> {
        self.record(|program| program.subnet(subnet, &network.subnets[subnet], self.span))
    }

    fn store(&self) {
        self.program.borrow_mut().store(self.span);
    }
}

impl Features for Recorded<'_> {
    fn split(&self, first_len: usize) -> Result<[Self; 2]> {
        Ok(self.span.split(first_len as u32).map(|span| Self { span, ..*self }))
    }

    fn join(&self, rest: &Self) -> Result<Self> {
        self.record(|program| Ok(program.join(self.span, rest.span)))
    }

    fn feature_count(&self) -> Result<usize> {
        Ok(self.span.len as usize)
    }

    fn filled(&self, value: f32) -> Result<Self> {
        self.record(|program| program.constant(&vec![value; self.span.len as usize]))
    }

    fn repeating(&self, column: &Tensor) -> Result<Self> {
        self.record(|program| ops::with_values(column, |values| program.constant(values))?)
    }

    fn plus(&self, other: &Self) -> Result<Self> {
        self.binary(Operation::Add, other)
    }

    fn minus(&self, other: &Self) -> Result<Self> {
        self.binary(Operation::Subtract, other)
    }

    fn times(&self, other: &Self) -> Result<Self> {
        self.binary(Operation::Multiply, other)
    }

    fn scaled(&self, factor: f32) -> Result<Self> {
        self.unary(Operation::Scale, factor)
    }

    fn exponential(&self) -> Result<Self> {
        self.unary(Operation::Exp, 1.0)
    }

    fn scaled_atan(&self, factor: f32) -> Result<Self> {
        self.unary(Operation::Atan, factor)
    }

    fn scaled_tanh(&self, factor: f32) -> Result<Self> {
        self.unary(Operation::Tanh, factor)
    }

    fn mixed(&self, matrix: &Arc<Array2<f32>>, is_transposed: bool) -> Result<Self> {
        let by_input = if is_transposed { matrix.view() } else { matrix.t() };
        self.record(|program| program.mix(self.span, by_input.iter().copied()))
    }

    fn in_turn(
        &self,
        _: Option<&Self>,
        _: &mut Subnets<'_, Self>,
        _: impl FnOnce(&Tensor, Option<&Tensor>, &mut Subnets<'_>) -> Result<(Tensor, Tensor)>,
    ) -> Result<(Self, Self)> {
        Err(Error::Unavailable(
            "device is \"cuda\", and this flow has autoregressive layers, as zuko's and a \
             variational retrieval's do; the GPU runs only coupling blocks, so set device = \"cpu\""
                .into(),
        ))
    }
}
