//! A network from a blueprint and its settings, in the layers that exoflow has.

use std::sync::Arc;

use super::blueprint::{Blueprint, Mixer, Step};
use super::numpy_random;
use super::options::{ClampActivation, Generation, GlobalAffine, ImportOptions};
use crate::error::{Error, Result, ensure};
use crate::flow::coupling::{Affine, Coupling, Squash, Wiring};
use crate::flow::layer::{Layer, Rescaling};
use crate::flow::masked::{Masked, Univariate};
use crate::flow::network::Network;
use crate::flow::subnet::Subnet;

/// An AllInOne block multiplies all that its subnet gives by this.
const ALL_IN_ONE_GAIN: f32 = 0.1;

impl Blueprint {
    /// `options` must leave no question open.
    pub(super) fn assemble(&mut self, options: &ImportOptions) -> Result<Network> {
        for (index, subnet) in self.subnets.iter_mut().enumerate() {
            let is_embedding = self.embedding == Some(index);
            let stated =
                if is_embedding { options.embedding_activation } else { options.activation };
            if let Some(activation) = stated.filter(|stated| *stated != subnet.activation) {
                *subnet = Arc::new(Subnet { activation, ..subnet.try_clone()? });
            }
        }
        let mut network = Network::empty(self.dim(), self.condition_dim());
        network.subnets.clone_from(&self.subnets);
        network.embedding = self.embedding;
        for step in &self.steps {
            network.layers.extend(self.layer(step, options)?);
        }
        Ok(network)
    }

    fn layer(&self, step: &Step, options: &ImportOptions) -> Result<Option<Layer>> {
        Ok(Some(match *step {
            Step::Coupling { wiring, split, first_subnet, is_old } => {
                let affine = self.affine(wiring, is_old, options)?;
                Layer::Coupling(Coupling { wiring, split, affine, first_subnet })
            }
            Step::Masked { ref name, ref ranks, controls, subnet } => {
                let clamp = -settled(options.slope)?.ln() as f32;
                let map = settled(Univariate::with_controls(controls, clamp))?;
                let layer = Masked::new(ranks, map, subnet, &self.subnets[subnet])?;
                Layer::Masked(layer.ok_or_else(|| {
                    Error::Format(format!("the masks of {name} break its order; save it anew"))
                })?)
            }
            Step::Mixing(ref mixer) => mixer.layer(),
            Step::Unmixing(ref mixer) => {
                return Ok(settled(options.reverse_permutation)?.then(|| mixer.layer()));
            }
            Step::Shift(ref shifts) => {
                Layer::Rescaling(Rescaling::new(&vec![0.0; shifts.len()], shifts)?)
            }
            Step::Global { ref name, ref raw_scales, ref shifts } => {
                let kind = settled(options.global_affine_type)?;
                let ln_scale = |&raw: &f32| kind.ln_scale_and_slope(raw)[0];
                let ln_scales: Vec<f32> = raw_scales.iter().map(ln_scale).collect();
                ensure!(
                    ln_scales.iter().all(|value| value.is_finite()),
                    Format,
                    "{name}.global_scale gives a scale of zero; use a checkpoint from before the \
                     training diverged"
                );
                Layer::Rescaling(Rescaling::new(&ln_scales, shifts)?)
            }
            Step::Unsaved(block) => return self.unsaved_permutation(block, options),
        }))
    }

    fn affine(&self, wiring: Wiring, is_old: bool, options: &ImportOptions) -> Result<Affine> {
        let clamp = settled(options.clamp)? as f32;
        let atan = Affine::atan(clamp);
        let tanh = Affine { squash: Squash::Tanh, ..atan };
        Ok(match (wiring, is_old) {
            (Wiring::Glow, true) => Affine { scale_gain: clamp.recip(), ..atan },
            (Wiring::Rnvp, true) => atan,
            (Wiring::Glow | Wiring::Rnvp, false) => match settled(options.clamp_activation)? {
                ClampActivation::Atan => atan,
                ClampActivation::Tanh => tanh,
                // 2 sigmoid(u) - 1 = tanh(u / 2).
                ClampActivation::Sigmoid => Affine { scale_gain: 0.5, ..tanh },
            },
            (Wiring::OneSided, _) => {
                let scale_gain = match settled(options.generation.or(self.generation))? {
                    Generation::Release => ALL_IN_ONE_GAIN,
                    Generation::Git => ALL_IN_ONE_GAIN / clamp,
                };
                Affine { scale_gain, shift_gain: ALL_IN_ONE_GAIN, ..tanh }
            }
        })
    }

    fn unsaved_permutation(&self, block: usize, options: &ImportOptions) -> Result<Option<Layer>> {
        let dim = self.dim();
        let seeded = |seeds: &Vec<u32>| Some(numpy_random::permutation(*seeds.get(block)?, dim));
        let listed = options.permutations.as_ref().and_then(|all| all.get(block).cloned());
        let Some(picks) = listed.or_else(|| options.permutation_seeds.as_ref().and_then(seeded))
        else {
            return Ok(None);
        };
        let mixer = (picks.len() == dim).then(|| Mixer::permutation(&picks)).flatten();
        ensure!(
            mixer.is_some(),
            Config,
            "import.permutations[{block}] is {picks:?}; it must hold each number below {dim} once"
        );
        Ok(mixer.as_ref().map(Mixer::layer))
    }
}

impl GlobalAffine {
    /// The log of the scale, and its derivative by the raw scale.
    pub(super) fn ln_scale_and_slope(self, raw: f32) -> [f32; 2] {
        const SOFTPLUS_FACTOR: f64 = 0.2;
        const SIGMOID_FACTOR: f64 = 10.0;
        const SIGMOID_CENTRE: f64 = 2.0;

        let raw = f64::from(raw);
        let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
        let both = match self {
            Self::Exp => [raw, 1.0],
            Self::Softplus => {
                let half = raw / 2.0;
                let softplus = half.max(0.0) + (-half.abs()).exp().ln_1p();
                [(SOFTPLUS_FACTOR * softplus).ln(), sigmoid(half) / (2.0 * softplus)]
            }
            Self::Sigmoid => {
                let share = sigmoid(raw - SIGMOID_CENTRE);
                [(SIGMOID_FACTOR * share).ln(), 1.0 - share]
            }
        };
        both.map(|value| value as f32)
    }
}

pub(super) fn settled<T>(setting: Option<T>) -> Result<T> {
    setting.ok_or_else(|| Error::Internal("an import went ahead without a setting".into()))
}
