//! A program on the card, with the memory to run it forwards.

use std::ops::Range;

use half::f16;

use super::card::{Buffer, Multiplication, Operand, Turn};
use super::kernels::{Instruction, Pass, TILE};
use super::program::{HALF_TERMS, Program, Step};
use crate::error::Result;

pub(super) struct Machine {
    pub steps: Vec<Step>,
    /// For each point.
    pub slots: usize,
    output_features: usize,
    /// Of the last run.
    pub points: usize,
    instructions: Buffer<Instruction>,
    pub weights: Buffer<f32>,
    halves: Buffer<f16>,
    inputs: Buffer<f32>,
    pub values: Buffer<f32>,
    outputs: Buffer<f32>,
}

impl Machine {
    pub(super) fn new(turn: &Turn, program: Program) -> Result<Self> {
        Ok(Self {
            slots: program.slots,
            output_features: program.outputs,
            points: 0,
            instructions: turn.copy_of(&program.instructions)?,
            weights: turn.copy_of(&program.weights)?,
            halves: turn.copy_of(&program.halves)?,
            inputs: turn.zeros(0)?,
            values: turn.zeros(0)?,
            outputs: turn.zeros(0)?,
            steps: program.steps,
        })
    }

    /// Queues the program. `inputs` is `[features][points]`, with each feature that it loads.
    pub(super) fn run(&mut self, turn: &Turn, inputs: &[f32], points: usize) -> Result<()> {
        self.points = points;
        let value_count = self.value_count();
        turn.reserve(&mut self.inputs, inputs.len())?;
        turn.reserve(&mut self.values, value_count)?;
        turn.reserve(&mut self.outputs, self.output_features * points)?;
        turn.upload(inputs, &self.inputs, 0)?;
        for step in &self.steps {
            // SAFETY: the program stays within its weights and slots, which the buffers hold.
            unsafe {
                match step {
                    Step::Instructions(range) => {
                        turn.launch("forward", self.tiles(), self.pass(range))
                    }
                    Step::Product(it) => turn.multiply(self.product(it)),
                    Step::HalvedProduct(it, factor) => turn.multiply(self.halved(it, *factor)),
                }
            }?;
        }
        Ok(())
    }

    /// Waits for the last run, and gives its `[features][points]`.
    pub(super) fn outputs(&self, turn: &Turn) -> Result<Vec<f32>> {
        turn.download(&self.outputs, 0, self.output_features * self.points)
    }

    pub(super) fn value_count(&self) -> usize {
        self.points.next_multiple_of(TILE) * self.slots
    }

    pub(super) fn tiles(&self) -> [usize; 2] {
        [self.points.div_ceil(TILE), 1]
    }

    pub(super) fn pass(&self, instructions: &Range<u32>) -> Pass {
        Pass {
            instructions: self.instructions.address(),
            weights: self.weights.address(),
            inputs: self.inputs.address(),
            outputs: self.outputs.address(),
            values: self.values.address(),
            slopes: 0,
            gradients: 0,
            start: instructions.start,
            end: instructions.end,
            points: self.points as u32,
            slots: self.slots as u32,
        }
    }

    /// To cuBLAS, a point is a column, and the weights have a column for each input.
    pub(super) fn product(&self, it: &Instruction) -> Multiplication {
        Multiplication {
            left: self.weights.operand(it.weights, it.len as usize),
            right: self.values.operand(it.first, self.slots),
            target: self.values.operand(it.target, self.slots),
            sizes: [it.len as usize, self.points, it.inputs as usize],
            factor: 1.0,
            kept: 0.0,
            is_of_halves: false,
        }
    }

    fn halved(&self, it: &Instruction, factor: f32) -> Multiplication {
        let (outputs, inputs) = (it.len as usize, it.inputs as usize);
        let slots = self.values.operand(it.first, self.slots);
        Multiplication {
            left: self.halves.operand(it.weights, outputs),
            right: Operand { stride: 2 * self.slots, ..slots },
            target: self.values.operand(it.target, self.slots),
            sizes: [outputs, self.points, HALF_TERMS * inputs],
            factor,
            kept: 0.0,
            is_of_halves: true,
        }
    }
}
