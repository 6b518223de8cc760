//! The flow that a variational retrieval fits: inverse autoregressive layers, and then a fixed
//! [`Whitening`]. It is a density of z, the normal quantiles of the prior's unit cube.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use super::autoregressive::Autoregressive;
use super::direction::Direction;
use super::layer::Layer;
use super::network::{Network, chunk_points};
use super::preprocess::{ParameterMap, Whitening};
use super::subnet::Subnet;
use super::{Description, Flow, Transformed};
use crate::error::Result;
use crate::numerics::memory;
use crate::numerics::random::Stream;
use crate::problem::{Factors, Quantity};

/// The bound on the log of the scale that one layer applies.
const CLAMP: f32 = 2.0;

#[derive(Serialize, Deserialize)]
pub(crate) struct Surrogate {
    pub(super) whitening: Whitening,
    /// One for each layer, from the parameters to the latent space.
    pub(super) subnets: Vec<Subnet>,
}

impl Surrogate {
    /// It starts as the Gaussian that `whitening` makes standard.
    pub(crate) fn new(
        whitening: Whitening,
        layers: usize,
        hidden: &[usize],
        stream: &mut Stream,
    ) -> Result<Self> {
        let mut surrogate = Self { whitening, subnets: Vec::new() };
        let sizes = Network::empty(surrogate.dim(), 0).autoregressive_sizes(hidden);
        for index in 0..layers {
            let mut subnet = Subnet::random(&sizes, stream)?;
            surrogate.layer(index).mask(&mut subnet.layers);
            surrogate.subnets.push(subnet);
        }
        Ok(surrogate)
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        let subnets = self.subnets.iter().map(Subnet::try_clone).collect::<Result<_>>()?;
        Ok(Self { whitening: self.whitening.clone(), subnets })
    }

    pub(super) fn dim(&self) -> usize {
        self.whitening.centre.len()
    }

    /// The most points in one step of training.
    pub(crate) fn most_points(&self) -> usize {
        chunk_points(self.dim(), 0)
    }

    /// Neighbours have opposite orders, so that every variable can depend on every other.
    pub(super) fn layer(&self, index: usize) -> Autoregressive {
        let mut ranks: Vec<usize> = (0..self.dim()).collect();
        if index % 2 == 1 {
            ranks.reverse();
        }
        Autoregressive { ranks, clamp: CLAMP, subnet: index }
    }

    pub(crate) fn whitening(&self) -> &Whitening {
        &self.whitening
    }

    /// From the latent space to z. A point that overflows is not finite.
    pub(crate) fn inverse(&self, latents: ArrayView2<'_, f64>) -> Result<Transformed> {
        self.transform(Direction::Inverse, latents)
    }

    /// From z to the latent space. A point that overflows is not finite.
    pub(crate) fn forward(&self, z: ArrayView2<'_, f64>) -> Result<Transformed> {
        self.transform(Direction::Forward, z)
    }

    /// The same density as an ordinary flow, in the parameters of this prior.
    pub(crate) fn to_flow(
        &self,
        prior: &Factors,
        parameters: &[Quantity],
        model_settings: String,
        training: String,
    ) -> Result<Flow> {
        let whitening = self.whitening.clone();
        let description = Description {
            parameters: parameters.to_vec(),
            parameter_ranges: prior.ranges(),
            parameter_map: ParameterMap::Whitened { prior: prior.clone(), whitening },
            observables: Vec::new(),
            observable_ranges: Vec::new(),
            observable_scalings: Vec::new(),
            noise: None,
            model_settings,
            training,
        };
        Ok(Flow::new(description, self.network()?))
    }

    fn network(&self) -> Result<Network> {
        let mut network = Network::empty(self.dim(), 0);
        for (index, subnet) in self.subnets.iter().enumerate() {
            network.subnets.push(Arc::new(subnet.try_clone()?));
            network.layers.push(Layer::Autoregressive(self.layer(index)));
        }
        Ok(network)
    }

    fn transform(&self, direction: Direction, input: ArrayView2<'_, f64>) -> Result<Transformed> {
        let network = self.network()?;
        let mut points: Array2<f64> = memory::zeros(input.nrows(), self.dim(), "draws")?;
        let mut ln_dets = Vec::new();
        memory::reserve(&mut ln_dets, input.nrows(), "draws")?;
        points.assign(&input);

        let mut point = vec![0.0; self.dim()];
        for mut rows in points.axis_chunks_iter_mut(Axis(0), network.chunk_points()) {
            let mut chunk = network.chunk(rows.nrows());
            let mut whitening_ln_det = 0.0;
            for (index, row) in rows.outer_iter().enumerate() {
                row.assign_to(&mut point[..]);
                if direction == Direction::Forward {
                    whitening_ln_det = self.whitening.apply(&mut point);
                }
                chunk.set(index, &point, &[]);
            }
            let network_ln_dets = network.transform(direction, &mut chunk, &mut Vec::new())?;
            for (index, mut row) in rows.outer_iter_mut().enumerate() {
                chunk.get(index, &mut point);
                if direction == Direction::Inverse {
                    whitening_ln_det = self.whitening.undo(&mut point);
                }
                row.assign(&ndarray::aview1(&point));
                ln_dets.push(network_ln_dets[index] + whitening_ln_det);
            }
        }
        Ok(Transformed { points, ln_dets: ln_dets.into() })
    }
}
