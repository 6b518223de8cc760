//! The layers and their solid phases: which one is stable where, and how its end members mix.

use super::constants::GPA;
use super::eos::minerals;
use super::eos::solid::{MolarState, Solid};

/// The most end members in one phase.
pub(super) const MEMBERS: usize = 4;
/// Moles of each end member in a kilogram.
pub(super) type Amounts = [f64; MEMBERS];

/// The line where the upper mantle ends (the paper's Eq. 14).
const TRANSITION_PA: f64 = 25.0 * GPA;
const TRANSITION_K: f64 = 800.0;
const TRANSITION_PA_PER_K: f64 = -0.0017 * GPA;
/// Where iron changes from one equation of state to the other.
const DEEP_CORE_FROM_PA: f64 = 310.0 * GPA;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Layer {
    Core = 0,
    Mantle = 1,
    Water = 2,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum SolidPhase {
    UpperMantle,
    LowerMantle,
    ShallowCore,
    DeepCore,
}

/// What the structure equations need to know of the matter at one point.
#[derive(Debug, Clone, Copy)]
pub(super) struct Matter {
    pub volume_m3_kg: f64,
    /// dT/dP along the adiabat.
    pub kelvin_per_pa: f64,
}

impl Matter {
    /// From the sums of amount times V, alpha V and C_P over the end members: volumes add.
    #[inline(always)]
    pub(super) fn of_mixture(sums: MolarState, temperature_k: f64) -> Self {
        Self {
            volume_m3_kg: sums.volume_m3,
            kelvin_per_pa: temperature_k * sums.expansion_m3_per_k / sums.c_p_j_per_k,
        }
    }
}

impl SolidPhase {
    /// The stable phase of a layer, or `None` for water.
    pub(super) fn at(layer: Layer, pressure_pa: f64, temperature_k: f64) -> Option<Self> {
        let outer = match layer {
            Layer::Water => return None,
            Layer::Mantle => Self::UpperMantle,
            Layer::Core => Self::ShallowCore,
        };
        let is_outer = pressure_pa < outer.end_pa(pressure_pa, temperature_k, 0.0);
        Some(if is_outer { outer } else { outer.next() })
    }

    /// The pressure at which the phase ends, for a straight path from this point with this dT/dP.
    pub(super) fn end_pa(self, pressure_pa: f64, temperature_k: f64, kelvin_per_pa: f64) -> f64 {
        match self {
            Self::UpperMantle => {
                let here_pa = TRANSITION_PA + TRANSITION_PA_PER_K * (temperature_k - TRANSITION_K);
                pressure_pa + (here_pa - pressure_pa) / (1.0 - TRANSITION_PA_PER_K * kelvin_per_pa)
            }
            Self::ShallowCore => DEEP_CORE_FROM_PA,
            Self::LowerMantle | Self::DeepCore => f64::INFINITY,
        }
    }

    /// The phase beyond [`Self::end_pa`].
    pub(super) fn next(self) -> Self {
        match self {
            Self::UpperMantle | Self::LowerMantle => Self::LowerMantle,
            Self::ShallowCore | Self::DeepCore => Self::DeepCore,
        }
    }

    pub(super) fn members(self) -> &'static [Solid] {
        match self {
            Self::UpperMantle => &minerals::UPPER_MANTLE,
            Self::LowerMantle => &minerals::LOWER_MANTLE,
            Self::ShallowCore => &minerals::SHALLOW_CORE,
            Self::DeepCore => &minerals::DEEP_CORE,
        }
    }

    /// Evaluates the equations of state. Fails with the end member that has no stable state.
    pub(super) fn mix(
        self,
        amounts: &Amounts,
        pressure_pa: f64,
        temperature_k: f64,
    ) -> Result<Matter, &'static Solid> {
        let mut sums = MolarState::default();
        for (solid, &amount) in self.members().iter().zip(amounts) {
            if amount > 0.0 {
                let state = solid.state(pressure_pa, temperature_k, None).ok_or(solid)?;
                sums.volume_m3 += amount * state.volume_m3;
                sums.expansion_m3_per_k += amount * state.expansion_m3_per_k;
                sums.c_p_j_per_k += amount * state.c_p_j_per_k;
            }
        }
        Ok(Matter::of_mixture(sums, temperature_k))
    }
}
