//! A network as the GPU runs it: instructions over each point's slots, and large products.

use std::collections::HashMap;
use std::ops::Range;

use half::f16;

use super::kernels::{Finish, Instruction, MAX_STAGED, NO_SLOT, Operation};
use crate::error::Result;
use crate::flow::Activation;
use crate::flow::subnet::{Dense, Subnet};
use crate::numerics::memory;

/// From so many weights on, a product is worth the launches that cuBLAS needs.
const LARGE_PRODUCT: usize = 128 * 128;
/// Slots and weights start at multiples of 32 bytes, for the fastest kernels of cuBLAS.
const ALIGNMENT: usize = 8;
/// The largest weight of a layer is scaled to within a factor of two below this, in half precision.
const HALF_RANGE: f32 = 32_768.0;
/// The terms of (high + low) (high + low) that single precision can tell.
pub(super) const HALF_TERMS: usize = 3;
const WHAT: &str = "the weights for the GPU";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Every value keeps its slot, for the backward pass.
    Training,
    /// The subnets share slots, and their large products run on the tensor cores.
    Inference,
}

/// A run of each point's slots.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: u32,
    pub len: u32,
}

/// One launch.
pub(super) enum Step {
    Instructions(Range<u32>),
    /// The product that this describes, without its finish.
    Product(Instruction),
    /// The same from [`Operation::Halve`] and [`Program::halves`], times a factor. Tensor cores are
    /// so much faster in half precision that three products there beat one in single precision.
    HalvedProduct(Instruction, f32),
}

pub(super) struct Program {
    purpose: Purpose,
    pub steps: Vec<Step>,
    pub instructions: Vec<Instruction>,
    /// The length of a point's row.
    pub slots: usize,
    /// The features that it stores for each point.
    pub outputs: usize,
    /// The subnets', and then the constants.
    pub weights: Vec<f32>,
    /// Each subnet's range there, which is in the order of [`Dense::rows`].
    pub subnets: Vec<Range<usize>>,
    pub halves: Vec<f16>,
    /// By their place in a subnet, and their length.
    shared: HashMap<(usize, usize), Span>,
}

impl Instruction {
    fn new(operation: Operation, target: Span, first: u32) -> Self {
        Self {
            operation,
            finish: Finish::Nothing,
            len: target.len,
            target: target.start,
            first,
            second: NO_SLOT,
            weights: 0,
            inputs: 0,
            factor: 0.0,
        }
    }

    fn product(source: Span, target: Span, weights: usize) -> Self {
        let plain = Self::new(Operation::Product, target, source.start);
        Self { weights: weights as u32, inputs: source.len, ..plain }
    }

    fn is_large(&self) -> bool {
        let (inputs, outputs) = (self.inputs as usize, self.len as usize);
        inputs * outputs >= LARGE_PRODUCT || inputs.max(outputs) > MAX_STAGED
    }
}

impl Span {
    pub(super) fn split(self, first_len: u32) -> [Self; 2] {
        let rest = Self { start: self.start + first_len, len: self.len - first_len };
        [Self { len: first_len, ..self }, rest]
    }
}

impl Program {
    pub(super) fn new<'a>(
        purpose: Purpose,
        subnets: impl Iterator<Item = &'a Subnet>,
    ) -> Result<Self> {
        let mut program = Self {
            purpose,
            steps: Vec::new(),
            instructions: Vec::new(),
            slots: 0,
            outputs: 0,
            weights: Vec::new(),
            subnets: Vec::new(),
            halves: Vec::new(),
            shared: HashMap::new(),
        };
        for subnet in subnets {
            let len = subnet.layers.iter().map(weight_count).sum();
            let values = subnet.layers.iter().flat_map(Dense::rows).flatten().copied();
            let start = program.add_weights(len, values)?;
            program.subnets.push(start..start + len);
        }
        Ok(program)
    }

    /// The input features from `first` on.
    pub(super) fn load(&mut self, first: usize, len: usize) -> Span {
        let target = self.allocate(len);
        self.push(Instruction::new(Operation::Load, target, first as u32));
        target
    }

    /// Makes these the next output features.
    pub(super) fn store(&mut self, source: Span) {
        let target = Span { start: self.outputs as u32, ..source };
        self.push(Instruction::new(Operation::Store, target, source.start));
        self.outputs += source.len as usize;
    }

    pub(super) fn constant(&mut self, values: &[f32]) -> Result<Span> {
        let weights = self.add_weights(values.len(), values.iter().copied())? as u32;
        let target = self.allocate(values.len());
        self.push(Instruction { weights, ..Instruction::new(Operation::Constant, target, 0) });
        Ok(target)
    }

    pub(super) fn unary(&mut self, operation: Operation, source: Span, factor: f32) -> Span {
        let target = self.allocate(source.len as usize);
        self.push(Instruction { factor, ..Instruction::new(operation, target, source.start) });
        target
    }

    pub(super) fn binary(&mut self, operation: Operation, first: Span, second: Span) -> Span {
        let target = self.allocate(first.len as usize);
        let instruction = Instruction::new(operation, target, first.start);
        self.push(Instruction { second: second.start, ..instruction });
        target
    }

    pub(super) fn join(&mut self, first: Span, rest: Span) -> Span {
        let whole = self.allocate((first.len + rest.len) as usize);
        for (source, target) in [first, rest].into_iter().zip(whole.split(first.len)) {
            let copy = Instruction::new(Operation::Scale, target, source.start);
            self.push(Instruction { factor: 1.0, ..copy });
        }
        whole
    }

    /// By a square matrix, with a row for each input.
    pub(super) fn mix(&mut self, source: Span, matrix: impl Iterator<Item = f32>) -> Result<Span> {
        let len = source.len as usize;
        let weights = self.add_weights(len * len, matrix)?;
        let target = self.allocate(len);
        self.multiply(Instruction::product(source, target, weights));
        Ok(target)
    }

    pub(super) fn subnet(&mut self, index: usize, subnet: &Subnet, input: Span) -> Result<Span> {
        let (mut source, mut weights) = (input, self.subnets[index].start);
        for (depth, layer) in subnet.layers.iter().enumerate() {
            let (target, (finish, factor)) = if depth + 1 == subnet.layers.len() {
                (self.allocate(layer.outputs()), (Finish::Bias, 0.0))
            } else {
                (self.hidden(depth + 1, layer.outputs()), finish_of(subnet.activation))
            };
            let product =
                Instruction { finish, factor, ..Instruction::product(source, target, weights) };
            let is_aligned = layer.inputs() % ALIGNMENT == 0 && layer.outputs() % ALIGNMENT == 0;
            if self.purpose == Purpose::Inference && product.is_large() && is_aligned {
                self.multiply_halves(product, layer)?;
            } else {
                self.multiply(product);
            }
            source = target;
            weights += weight_count(layer);
        }
        Ok(source)
    }

    fn multiply(&mut self, product: Instruction) {
        if product.is_large() {
            self.steps.push(Step::Product(product));
            self.push(Instruction { operation: Operation::Finish, ..product });
        } else {
            self.push(product);
        }
    }

    fn multiply_halves(&mut self, product: Instruction, layer: &Dense) -> Result<()> {
        let halves = self.hidden(0, HALF_TERMS * layer.inputs() / 2);
        let scale_slot = self.allocate(1).start;
        let target = Span { len: product.inputs, ..halves };
        let halving = Instruction::new(Operation::Halve, target, product.first);
        self.push(Instruction { second: scale_slot, ..halving });

        let weights = self.halves.len() as u32;
        let scale = self.add_halves(layer)?;
        let halved = Instruction { first: halves.start, weights, ..product };
        self.steps.push(Step::HalvedProduct(halved, scale.recip()));
        self.push(Instruction { operation: Operation::Finish, second: scale_slot, ..product });
        Ok(())
    }

    /// The high parts of a layer's weights, the low ones, and the high ones again. So the small
    /// terms are summed first. Returns the power of two that they are scaled by.
    fn add_halves(&mut self, layer: &Dense) -> Result<f32> {
        let weights = || layer.weights.iter_rows().flatten();
        let largest = weights().fold(f32::EPSILON, |largest, weight| largest.max(weight.abs()));
        let scale = (HALF_RANGE / largest).log2().floor().exp2();

        let (start, len) = (self.halves.len(), layer.inputs() * layer.outputs());
        memory::grow(&mut self.halves, HALF_TERMS * len, WHAT)?;
        self.halves.extend(weights().map(|weight| f16::from_f32(scale * weight)));
        for (index, weight) in (start..).zip(weights()) {
            self.halves.push(f16::from_f32(scale * weight - self.halves[index].to_f32()));
        }
        self.halves.extend_from_within(start..start + len);
        Ok(scale)
    }

    fn add_weights(&mut self, len: usize, values: impl Iterator<Item = f32>) -> Result<usize> {
        memory::grow(&mut self.weights, len + ALIGNMENT, WHAT)?;
        let start = self.weights.len().next_multiple_of(ALIGNMENT);
        self.weights.resize(start, 0.0);
        self.weights.extend(values);
        Ok(start)
    }

    /// Slots that are only read within a subnet.
    fn hidden(&mut self, place: usize, len: usize) -> Span {
        let span = match self.shared.get(&(place, len)) {
            Some(&span) if self.purpose == Purpose::Inference => span,
            _ => self.allocate(len),
        };
        self.shared.insert((place, len), span);
        span
    }

    fn allocate(&mut self, len: usize) -> Span {
        let span = Span { start: self.slots as u32, len: len as u32 };
        self.slots += len.next_multiple_of(ALIGNMENT);
        span
    }

    fn push(&mut self, instruction: Instruction) {
        let index = self.instructions.len() as u32;
        self.instructions.push(instruction);
        match self.steps.last_mut() {
            Some(Step::Instructions(range)) => range.end += 1,
            _ => self.steps.push(Step::Instructions(index..index + 1)),
        }
    }
}

/// With the biases.
fn weight_count(layer: &Dense) -> usize {
    (layer.inputs() + 1) * layer.outputs()
}

/// With the slope below zero, if it has a constant one.
fn finish_of(activation: Activation) -> (Finish, f32) {
    match activation {
        Activation::Relu => (Finish::Relu, 0.0),
        Activation::LeakyRelu(slope) => (Finish::LeakyRelu, slope),
        Activation::Elu => (Finish::Elu, 0.0),
        Activation::Tanh => (Finish::Tanh, 0.0),
        Activation::Silu => (Finish::Silu, 0.0),
        Activation::Gelu => (Finish::Gelu, 0.0),
    }
}
