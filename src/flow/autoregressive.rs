//! The inverse autoregressive layer (Kingma et al. 2016). From the latent side x to the side of the
//! parameters y,
//!
//! ```text
//! [u, t, v] = subnet([x, c])    y = bend(x; u, t, v)
//! ```
//!
//! where the controls of each variable's [`Bend`] depend only on the variables before it. So a draw
//! with its density takes one pass of the subnet, and the density of a given point takes one for
//! each variable. candle cannot differentiate this layer; `train::variational` does.

use candle_core::{Device, Tensor};

use super::bend::{Bend, CONTROLS};
use super::direction::Direction;
use super::features::{Features, Subnets};
use super::ops;
use super::subnet::{Dense, Subnet};
use crate::error::Result;

#[derive(Clone)]
pub(super) struct Autoregressive {
    /// Each variable's place in the order, from 0.
    pub ranks: Vec<usize>,
    pub clamp: f32,
    /// Its masks are zeros among its weights.
    pub subnet: usize,
}

impl Autoregressive {
    pub(super) fn apply(
        &self,
        direction: Direction,
        input: &Tensor,
        condition: Option<&Tensor>,
        subnets: &mut Subnets<'_>,
    ) -> Result<(Tensor, Tensor)> {
        let values = ops::with_values(input, <[f32]>::to_vec)?;
        let tensor = |values| Tensor::from_vec(values, input.shape(), &Device::Cpu);
        let mut pass = |x: &Tensor| -> Result<(Tensor, Tensor)> {
            let controls = subnets(self.subnet, &x.conditioned(condition)?)?;
            let map = |controls: &[f32]| self.map(direction, &values, controls);
            let (output, ln_slopes) = ops::with_values(&controls, map)?;
            Ok((tensor(output)?, tensor(ln_slopes)?))
        };
        match direction {
            Direction::Inverse => pass(input),
            Direction::Forward => {
                // Each pass settles one more variable.
                let first = pass(&input.zeros_like()?)?;
                (1..self.ranks.len()).try_fold(first, |(x, _), _| pass(&x))
            }
        }
    }

    /// The other side of `[variable][point]`, and the log slopes, for the subnet's output.
    pub(super) fn map(
        &self,
        direction: Direction,
        values: &[f32],
        controls: &[f32],
    ) -> (Vec<f32>, Vec<f32>) {
        let map_one = |(place, &value): (usize, &f32)| {
            let bend = self.bend(controls, place);
            match direction {
                Direction::Inverse => bend.apply(value),
                Direction::Forward => bend.undo(value),
            }
        };
        values.iter().enumerate().map(map_one).unzip()
    }

    /// One of those that `[control][place]` describes.
    pub(super) fn bend(&self, controls: &[f32], place: usize) -> Bend {
        let places = controls.len() / CONTROLS;
        Bend::new(self.clamp, std::array::from_fn(|control| controls[control * places + place]))
    }

    /// Zeroes the weights that would break the order (Germain et al. 2015). Each unit has a reach:
    /// how many of the first variables it may depend on. The subnet must have no condition.
    pub(super) fn mask(&self, layers: &mut [Dense]) {
        let greatest = self.ranks.len() as u32 - 1;
        let mut reaches: Vec<u32> = self.ranks.iter().map(|&rank| rank as u32 + 1).collect();
        let depth = layers.len();
        for (index, layer) in layers.iter_mut().enumerate() {
            let width = layer.outputs() as u32;
            let next: Vec<u32> = if index + 1 < depth {
                (1..=width).map(|unit| (unit * greatest).div_ceil(width)).collect()
            } else {
                self.output_reaches().map(|reach| reach as u32).collect()
            };
            for (weights, &from) in layer.weights.iter_rows_mut().zip(&reaches) {
                for (weight, &to) in weights.iter_mut().zip(&next) {
                    *weight = if from <= to { *weight } else { 0.0 };
                }
            }
            reaches = next;
        }
    }

    /// Whether a subnet from a file keeps to the order, whatever its masks were.
    pub(super) fn is_respected_by(&self, subnet: &Subnet) -> bool {
        keeps_order(&self.ranks, subnet, self.output_reaches())
    }

    /// Those of every u, then every t, then every v.
    fn output_reaches(&self) -> impl Iterator<Item = usize> {
        std::iter::repeat_n(&self.ranks, CONTROLS).flatten().copied()
    }
}

/// The reach of each unit by its weights, layer by layer from the inputs to the outputs.
pub(super) fn unit_reaches(ranks: &[usize], subnet: &Subnet) -> Vec<Vec<usize>> {
    let mut inputs: Vec<usize> = ranks.iter().map(|rank| rank + 1).collect();
    inputs.resize(subnet.inputs(), 0);
    let mut reaches = vec![inputs];
    for (depth, layer) in subnet.layers.iter().enumerate() {
        let mut next = vec![0; layer.outputs()];
        for (weights, &from) in layer.weights.iter_rows().zip(&reaches[depth]) {
            let linked = next.iter_mut().zip(weights).filter(|(_, weight)| **weight != 0.0);
            linked.for_each(|(to, _)| *to = from.max(*to));
        }
        reaches.push(next);
    }
    reaches
}

/// Whether no output reaches further than it is allowed to.
pub(super) fn keeps_order(
    ranks: &[usize],
    subnet: &Subnet,
    allowed: impl Iterator<Item = usize>,
) -> bool {
    let found = &unit_reaches(ranks, subnet)[subnet.layers.len()];
    found.iter().zip(allowed).all(|(&found, allowed)| found <= allowed)
}
