//! Training on the card, which keeps the weights and Adam's state. A step is only queued, so that
//! the CPU draws the next batch meanwhile.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;

use super::card::{Buffer, Multiplication, Turn};
use super::kernels::{
    Finish, Instruction, NORM_PARTS, Operation, Optimiser, Pass, THREADS, Update,
};
use super::machine::Machine;
use super::program::Step;
use super::recording;
use crate::error::{Result, ensure};
use crate::flow::adam::{Adam, Counters, Stride};
use crate::flow::chunk::Chunk;
use crate::flow::network::Network;
use crate::flow::subnet::{Dense, Subnet};
use crate::numerics::memory;

pub(in crate::flow) struct Learner {
    machine: Machine,
    /// Whether the machine holds a step's loss that nobody has taken.
    has_loss: bool,
    /// Each subnet's range among the weights.
    subnets: Vec<Range<usize>>,
    /// The instructions that finish the subnets' layers.
    layers: Vec<Instruction>,
    layers_on_card: Buffer<Instruction>,
    /// The loss's gradient by each of the machine's values.
    slopes: Buffer<f32>,
    /// One value for each weight.
    gradients: Buffer<f32>,
    means: Buffer<f32>,
    squares: Buffer<f32>,
    optimisers: Buffer<Optimiser>,
}

impl Learner {
    /// `optimisers` has one for each subnet.
    pub(in crate::flow) fn new<'a>(
        network: &Network,
        optimisers: impl Iterator<Item = &'a Adam>,
    ) -> Result<Self> {
        let program = recording::loss(network)?;
        let has_derivative =
            |it: &Instruction| it.operation != Operation::Tanh && it.finish <= Finish::Relu;
        ensure!(
            program.instructions.iter().all(has_derivative),
            Unavailable,
            "device is \"cuda\", and the GPU trains only ReLU subnets with an atan clamp; set \
             device = \"cpu\""
        );
        let mut layers = program.instructions.clone();
        layers.retain(|it| it.finish != Finish::Nothing);

        let turn = Turn::take()?;
        let for_each_weight = || turn.zeros(program.weights.len());
        let (means, squares) = (for_each_weight()?, for_each_weight()?);
        let mut states = Vec::new();
        for (adam, range) in optimisers.zip(&program.subnets) {
            let mut averages = memory::filled(2 * range.len(), 0.0, "Adam's averages")?;
            averages.iter_mut().zip(adam.averages()).for_each(|(copy, value)| *copy = *value);
            turn.upload(&averages[..range.len()], &means, range.start)?;
            turn.upload(&averages[range.len()..], &squares, range.start)?;
            let Counters { steps, usual_norm } = adam.counters();
            let (start, end) = (range.start as u32, range.end as u32);
            let usual_norm = usual_norm.unwrap_or(0.0);
            states.push(Optimiser { start, end, steps, usual_norm, ..Optimiser::zeroed() });
        }
        Ok(Self {
            has_loss: false,
            subnets: program.subnets.clone(),
            layers_on_card: turn.copy_of(&layers)?,
            layers,
            slopes: turn.zeros(0)?,
            gradients: for_each_weight()?,
            means,
            squares,
            optimisers: turn.copy_of(&states)?,
            machine: Machine::new(&turn, program)?,
        })
    }

    /// Queues a step on one batch. The last step's loss must have been taken.
    pub(in crate::flow) fn start_step(&mut self, batch: &[Chunk], stride: Stride) -> Result<()> {
        let (inputs, points) = joined(batch)?;
        let turn = Turn::take()?;
        self.machine.run(&turn, &inputs, points)?;
        self.has_loss = true;
        self.run_back(&turn)?;
        self.sum_gradients(&turn)?;
        self.update(&turn, stride)
    }

    /// Waits for a step that was started, and gives the sum of its rows' losses, or else zero.
    pub(in crate::flow) fn take_loss(&mut self) -> Result<f64> {
        if std::mem::take(&mut self.has_loss) { self.loss(&Turn::take()?) } else { Ok(0.0) }
    }

    /// The sum of these rows' losses, with no step. The last step's loss must have been taken.
    pub(in crate::flow) fn loss_of(&mut self, batch: &[Chunk]) -> Result<f64> {
        let (inputs, points) = joined(batch)?;
        let turn = Turn::take()?;
        self.machine.run(&turn, &inputs, points)?;
        self.loss(&turn)
    }

    /// The network's subnets, with the weights that they now have on the card.
    pub(in crate::flow) fn subnets(&self, network: &Network) -> Result<Vec<Arc<Subnet>>> {
        let turn = Turn::take()?;
        let fetch = |(subnet, range): (&Arc<Subnet>, &Range<usize>)| {
            let weights = turn.download(&self.machine.weights, range.start, range.len())?;
            let (mut layers, mut rest) = (subnet.zeros_like()?, &weights[..]);
            for row in layers.iter_mut().flat_map(Dense::rows_mut) {
                let (own, later) = rest.split_at(row.len());
                row.copy_from_slice(own);
                rest = later;
            }
            Ok(Arc::new(Subnet { layers, ..**subnet }))
        };
        network.subnets.iter().zip(&self.subnets).map(fetch).collect()
    }

    /// Gives each subnet's optimiser the state that it now has on the card.
    pub(in crate::flow) fn copy_optimisers<'a>(
        &self,
        optimisers: impl Iterator<Item = &'a mut Adam>,
    ) -> Result<()> {
        let turn = Turn::take()?;
        let states = turn.download(&self.optimisers, 0, self.subnets.len())?;
        for ((adam, range), state) in optimisers.zip(&self.subnets).zip(states) {
            let [means, squares] = [&self.means, &self.squares]
                .map(|averages| turn.download(averages, range.start, range.len()));
            let usual_norm = (state.usual_norm > 0.0).then_some(state.usual_norm);
            let counters = Counters { steps: state.steps, usual_norm };
            adam.restore(counters, means?.into_iter().chain(squares?));
        }
        Ok(())
    }

    fn loss(&self, turn: &Turn) -> Result<f64> {
        Ok(self.machine.outputs(turn)?.into_iter().map(f64::from).sum())
    }

    fn run_back(&mut self, turn: &Turn) -> Result<()> {
        let machine = &self.machine;
        turn.reserve(&mut self.slopes, machine.value_count())?;
        turn.clear(&self.slopes, machine.value_count())?;
        for step in machine.steps.iter().rev() {
            // SAFETY: there is a slope for each value that the forward pass used.
            unsafe {
                match step {
                    Step::Instructions(range) => {
                        turn.launch("backward", machine.tiles(), self.pass(range))
                    }
                    Step::Product(it) => turn.multiply(self.by_inputs(it)),
                    Step::HalvedProduct(..) => unreachable!("training is in single precision"),
                }
            }?;
        }
        Ok(())
    }

    fn sum_gradients(&self, turn: &Turn) -> Result<()> {
        let is_large = |layer: &Instruction| layer.operation == Operation::Finish;
        let rows = |layer: &Instruction| if is_large(layer) { 1 } else { layer.inputs + 1 };
        let most = self.layers.iter().map(|layer| rows(layer) * layer.len).max().unwrap_or(1);
        let grid = [(most as usize).div_ceil(THREADS), self.layers.len()];
        let pass = Pass { instructions: self.layers_on_card.address(), ..self.pass(&(0..0)) };
        // SAFETY: there is a slope for each value, and a gradient for each weight.
        unsafe {
            turn.launch("sum_gradients", grid, pass)?;
            let mut large = self.layers.iter().filter(|layer| is_large(layer));
            large.try_for_each(|layer| turn.multiply(self.by_weights(layer)))
        }
    }

    fn update(&self, turn: &Turn, Stride { learning_rate, weight_decay }: Stride) -> Result<()> {
        let update = Update {
            optimisers: self.optimisers.address(),
            weights: self.machine.weights.address(),
            gradients: self.gradients.address(),
            means: self.means.address(),
            squares: self.squares.address(),
            learning_rate,
            weight_decay,
        };
        let most = self.subnets.iter().map(Range::len).max().unwrap_or(1);
        for (kernel, blocks) in
            [("sum_squares", NORM_PARTS), ("clip", 1), ("move_weights", most.div_ceil(THREADS))]
        {
            // SAFETY: each subnet has an optimiser, whose range the other buffers hold.
            unsafe { turn.launch(kernel, [blocks, self.subnets.len()], update) }?;
        }
        Ok(())
    }

    fn pass(&self, instructions: &Range<u32>) -> Pass {
        let (slopes, gradients) = (self.slopes.address(), self.gradients.address());
        Pass { slopes, gradients, ..self.machine.pass(instructions) }
    }

    /// Adds to the slopes of a product's inputs.
    fn by_inputs(&self, it: &Instruction) -> Multiplication {
        let forward = self.machine.product(it);
        let [outputs, points, inputs] = forward.sizes;
        Multiplication {
            left: forward.left.transposed(),
            right: self.slopes.operand(it.target, self.machine.slots),
            target: self.slopes.operand(it.first, self.machine.slots),
            sizes: [inputs, points, outputs],
            kept: 1.0,
            ..forward
        }
    }

    /// The gradient by a product's weights.
    fn by_weights(&self, it: &Instruction) -> Multiplication {
        let forward = self.machine.product(it);
        let [outputs, points, inputs] = forward.sizes;
        Multiplication {
            left: self.slopes.operand(it.target, self.machine.slots),
            right: forward.right.transposed(),
            target: self.gradients.operand(it.weights, outputs),
            sizes: [outputs, inputs, points],
            ..forward
        }
    }
}

/// The values and then the conditions as one `[features][points]`, and the number of points.
fn joined(batch: &[Chunk]) -> Result<(Vec<f32>, usize)> {
    let mut inputs = Vec::new();
    let len = batch.iter().map(|chunk| chunk.values.len() + chunk.conditions.len()).sum();
    memory::reserve(&mut inputs, len, "a batch; training.batch_size bounds it")?;
    let mut rows: Vec<_> = batch.iter().map(Chunk::features).collect();
    while inputs.len() < len {
        rows.iter_mut().flat_map(Iterator::next).for_each(|row| inputs.extend(row));
    }
    Ok((inputs, batch.iter().map(|chunk| chunk.points).sum()))
}
