//! One step of maximum likelihood: the mean of |z|^2 / 2 - ln |det dz/dx| (Haldemann et al. 2023,
//! Eq. 6), its gradient, and Adam.

use std::slice::Chunks;
use std::sync::Arc;

use candle_core::backprop::GradStore;
use candle_core::{Tensor, Var};

use super::tape::{Recording, Tape, transpose};
use crate::error::{Error, Result};
use crate::flow::adam::{Adam, Stride};
use crate::flow::chunk::Chunk;
use crate::flow::direction::Direction;
use crate::flow::network::{Network, loss_terms};
use crate::flow::ops;
use crate::flow::subnet::{Dense, Subnet};
use crate::numerics::Threads;
use crate::numerics::matrix::Matrix;
use crate::numerics::product::Start;

/// A network with the state that training it needs.
pub(in crate::flow) struct Learner {
    pub network: Network,
    states: Vec<SubnetState>,
    /// For each chunk of a batch, one tape for each subnet.
    tapes: Vec<Vec<Tape>>,
}

struct SubnetState {
    adam: Adam,
    transposes: Arc<Vec<Matrix>>,
}

impl Learner {
    pub(in crate::flow) fn new(network: Network) -> Result<Self> {
        let mut states = Vec::new();
        for subnet in &network.subnets {
            let mut transposes = Vec::new();
            transpose(subnet, &mut transposes)?;
            states.push(SubnetState { adam: Adam::new(subnet)?, transposes: Arc::new(transposes) });
        }
        Ok(Self { network, states, tapes: Vec::new() })
    }

    /// One for each subnet.
    pub(super) fn optimisers(&self) -> impl Iterator<Item = &Adam> {
        self.states.iter().map(|state| &state.adam)
    }

    pub(super) fn optimisers_mut(&mut self) -> impl Iterator<Item = &mut Adam> {
        self.states.iter_mut().map(|state| &mut state.adam)
    }

    /// Trains on one batch, and returns its loss. `chunk_of` makes a chunk of the given rows.
    pub(super) fn step(
        &mut self,
        batch: &[u32],
        chunk_of: impl Fn(&Network, usize, &[u32]) -> Chunk + Sync,
        stride: Stride,
        threads: Threads,
    ) -> Result<f64> {
        let chunks = even_chunks(&self.network, batch);
        let mut losses = vec![0.0; chunks.len()];
        while self.tapes.len() < chunks.len() {
            self.tapes.push(self.network.subnets.iter().map(|_| Tape::default()).collect());
        }
        threads.for_each(chunks.zip(&mut losses).enumerate(), |(index, (rows, loss))| {
            let chunk = chunk_of(&self.network, index, rows);
            *loss = self.record(&chunk, &self.tapes[index], batch.len())?.0;
            Ok(())
        })?;

        let tapes = &self.tapes[..losses.len()];
        let jobs = self.network.subnets.iter_mut().zip(&mut self.states).enumerate();
        threads.for_each_with(jobs, Vec::new, |gradients, (index, (subnet, state))| {
            let subnet = unshared(subnet)?;
            sum_gradients(subnet, tapes.iter().map(|tapes| &tapes[index]), gradients)?;
            state.adam.step(subnet, gradients, stride);
            transpose(subnet, unshared(&mut state.transposes)?)
        })?;
        Ok(losses.iter().sum())
    }

    /// The gradient of one chunk's loss by each subnet's weights, and by the layers' own variables.
    pub(in crate::flow) fn gradients(&self, chunk: &Chunk) -> Result<(Vec<Vec<Dense>>, GradStore)> {
        let tapes: Vec<Tape> = self.network.subnets.iter().map(|_| Tape::default()).collect();
        let (_, by_variables) = self.record(chunk, &tapes, chunk.points)?;
        let mut by_subnets = Vec::new();
        for (subnet, tape) in self.network.subnets.iter().zip(&tapes) {
            let mut gradients = Vec::new();
            sum_gradients(subnet, std::iter::once(tape), &mut gradients)?;
            by_subnets.push(gradients);
        }
        Ok((by_subnets, by_variables))
    }

    /// Runs a chunk forward and backward, and returns its share of the batch's loss.
    fn record(&self, chunk: &Chunk, tapes: &[Tape], batch_len: usize) -> Result<(f64, GradStore)> {
        let embedded = self.network.embedding.map(|index| {
            let (subnet, mut record) = (&self.network.subnets[index], tapes[index].lock());
            record.prepare(subnet, chunk.points)?;
            record.forward(subnet, &chunk.conditions)
        });
        let (input, mut context) = chunk.tensors(embedded.transpose()?.as_deref())?;
        // candle calls an operation's backward pass only if its input is tracked.
        let input = Var::from_tensor(&input)?.into_inner();
        if let (Some(context), Some(_)) = (&mut context, self.network.embedding) {
            *context = Var::from_tensor(context)?.into_inner();
        }
        let subnets = &mut |index: usize, input: &Tensor| {
            let recording = Recording {
                subnet: Arc::clone(&self.network.subnets[index]),
                transposes: Arc::clone(&self.states[index].transposes),
                tape: tapes[index].clone(),
            };
            recording.tape.lock().prepare(&recording.subnet, input.dim(1)?)?;
            Ok(input.apply_op1(recording)?)
        };
        let (z, ln_scales) =
            self.network.apply(Direction::Forward, &input, context.as_ref(), subnets)?;
        let terms = (loss_terms(&z, &ln_scales)? / batch_len as f64)?;
        // The backward pass of a tensor is that of the sum of its elements.
        let by_variables = terms.backward()?;
        if let Some((index, context)) = self.network.embedding.zip(context) {
            let by_context =
                by_variables.get(&context).cloned().map_or_else(|| context.zeros_like(), Ok)?;
            let (subnet, transposes) =
                (&self.network.subnets[index], &self.states[index].transposes);
            ops::with_values(&by_context, |gradient| {
                tapes[index].lock().fill_deltas(subnet, transposes, gradient)
            })??;
        }
        let loss = ops::with_values(&terms, |terms| terms.iter().copied().map(f64::from).sum())?;
        Ok((loss, by_variables))
    }
}

/// Equal chunks keep threads equally busy.
pub(super) fn even_chunks<'a>(network: &Network, batch: &'a [u32]) -> Chunks<'a, u32> {
    let chunk_count = batch.len().div_ceil(network.chunk_points());
    batch.chunks(batch.len().div_ceil(chunk_count))
}

fn sum_gradients<'a>(
    subnet: &Subnet,
    tapes: impl Iterator<Item = &'a Tape>,
    gradients: &mut Vec<Dense>,
) -> Result<()> {
    subnet.lend_shape(gradients)?;
    let mut start = Start::Zero;
    for tape in tapes {
        tape.lock().add_gradients(start, gradients);
        start = Start::Target;
    }
    Ok(())
}

/// The graphs that shared it are gone once their chunks are recorded.
fn unshared<T>(shared: &mut Arc<T>) -> Result<&mut T> {
    Arc::get_mut(shared).ok_or_else(|| Error::Internal("a graph outlived its step".into()))
}

#[cfg(test)]
mod tests {
    use candle_core::Module;
    use candle_nn::Linear;
    use rand::SeedableRng;

    use super::*;
    use crate::flow::Architecture;
    use crate::numerics::normal;
    use crate::numerics::random::Stream;

    const POINTS: usize = 37;

    fn random_learner(
        dim: usize,
        conditions: usize,
        hidden: Vec<usize>,
        embedding: Option<Vec<usize>>,
    ) -> (Learner, Chunk) {
        let stream = &mut Stream::seed_from_u64(dim as u64);
        let architecture = Architecture { blocks: 2, hidden, clamp: 1.9, embedding };
        let mut network = Network::random(&architecture, dim, conditions, 1).unwrap();
        for subnet in &mut network.subnets {
            let last = unshared(subnet).unwrap().layers.last_mut().unwrap();
            last.rows_mut().flatten().for_each(|value| *value = 0.1 * normal::draw(stream) as f32);
        }
        let mut chunk = network.chunk(POINTS);
        for point in 0..POINTS {
            let values: Vec<f64> = (0..dim + conditions).map(|_| normal::draw(stream)).collect();
            chunk.set(point, &values[..dim], &values[dim..]);
        }
        (Learner::new(network).unwrap(), chunk)
    }

    fn tracked(subnet: &Subnet) -> Vec<Linear> {
        let var = |tensor: &Tensor| Var::from_tensor(tensor).unwrap().into_inner();
        let linears = subnet.to_linears().unwrap();
        linears
            .iter()
            .map(|plain| Linear::new(var(plain.weight()), plain.bias().map(var)))
            .collect()
    }

    #[test]
    fn the_fused_subnets_match_plain_candle_layers() {
        for (dim, conditions, hidden, embedding) in [
            (2, 0, vec![5], None),
            (5, 3, vec![130, 70], None),
            (8, 4, vec![64, 128, 17], None),
            (5, 3, vec![16], Some(vec![7, 4])),
        ] {
            let (learner, chunk) = random_learner(dim, conditions, hidden, embedding);
            let network = &learner.network;
            let tapes: Vec<Tape> = network.subnets.iter().map(|_| Tape::default()).collect();
            let (loss, _) = learner.record(&chunk, &tapes, POINTS).unwrap();

            let plain: Vec<Vec<Linear>> =
                network.subnets.iter().map(|subnet| tracked(subnet)).collect();
            let subnets = &mut |index: usize, input: &Tensor| -> Result<Tensor> {
                let mut x = plain[index][0].forward(&input.t()?)?;
                for linear in &plain[index][1..] {
                    x = linear.forward(&x.relu()?)?;
                }
                Ok(x.t()?.contiguous()?)
            };
            let (x, mut condition) = chunk.tensors(None).unwrap();
            if let Some(index) = network.embedding {
                condition = condition.map(|raw| subnets(index, &raw).unwrap());
            }
            let (z, ln_scales) =
                network.apply(Direction::Forward, &x, condition.as_ref(), subnets).unwrap();
            let terms = ((z.sqr().unwrap() * 0.5).unwrap() - ln_scales).unwrap();
            let plain_loss = (terms.sum_all().unwrap() / POINTS as f64).unwrap();
            assert!((f64::from(plain_loss.to_scalar::<f32>().unwrap()) / loss - 1.0).abs() < 1e-5);

            let expected = plain_loss.backward().unwrap();
            for (index, subnet) in network.subnets.iter().enumerate() {
                let mut layers = Vec::new();
                sum_gradients(subnet, [&tapes[index]].into_iter(), &mut layers).unwrap();
                for (got, linear) in
                    (Subnet { layers, ..**subnet }).to_linears().unwrap().iter().zip(&plain[index])
                {
                    for (got, of) in [
                        (got.weight(), linear.weight()),
                        (got.bias().unwrap(), linear.bias().unwrap()),
                    ] {
                        let largest = |tensor: &Tensor| {
                            tensor.abs().unwrap().max_all().unwrap().to_scalar::<f32>().unwrap()
                        };
                        let want = expected.get(of).unwrap();
                        assert!(largest(&(got - want).unwrap()) < 1e-4 * largest(want));
                    }
                }
            }
        }
    }

    /// The test above shares the layers' own derivatives with its oracle; this one checks them.
    #[test]
    fn the_gradient_matches_finite_differences() {
        let (mut learner, chunk) = random_learner(5, 3, vec![16], None);
        let tapes: Vec<Tape> = learner.network.subnets.iter().map(|_| Tape::default()).collect();
        for index in 0..tapes.len() {
            learner.record(&chunk, &tapes, POINTS).unwrap();
            let mut gradients = Vec::new();
            sum_gradients(
                &learner.network.subnets[index],
                [&tapes[index]].into_iter(),
                &mut gradients,
            )
            .unwrap();
            for (output, &gradient) in gradients[1].bias.row(0).iter().enumerate() {
                let mut loss_after = |change: f32| {
                    let subnet = unshared(&mut learner.network.subnets[index]).unwrap();
                    subnet.layers[1].bias.row_mut(0)[output] += change;
                    learner.record(&chunk, &tapes, POINTS).unwrap().0
                };
                let slope = (loss_after(1e-3) - loss_after(-2e-3)) / 2e-3;
                loss_after(1e-3);
                assert!((slope - f64::from(gradient)).abs() < 3e-3, "{slope} against {gradient}");
            }
        }
    }
}
