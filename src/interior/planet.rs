//! A planet's layers and their composition, from the six parameters.

use super::constants::{EARTH_MASS_KG, molar_mass};
use super::phase::{Amounts, Layer, SolidPhase};
use crate::problem::Rejection;

pub(super) const PARAMETER_COUNT: usize = 6;
/// At this sulphur fraction the core is pure FeS.
pub(super) const MAX_X_S: f64 = 0.5;
/// The mantle's minerals span these silica fractions (the paper's Eq. 17).
pub(super) const X_SIO2: [f64; 2] = [1.0 / 3.0, 0.5];
/// The equations of state hold the central pressure of an iron planet of the upper mass.
const EARTH_MASSES: [f64; 2] = [0.001, 100.0];
/// A fraction may miss its bounds by this much, which is the rounding of a single-precision host.
const ROUNDING: f64 = 1e-6;
/// A smaller fraction is what is left of zero after a subtraction.
const NOTHING: f64 = 1e-12;

/// A layer, between two values of the enclosed mass.
#[derive(Debug, Clone, Copy)]
pub(super) struct Shell {
    pub layer: Layer,
    pub inner_mass_kg: f64,
    pub outer_mass_kg: f64,
}

#[derive(Debug, Clone)]
pub(super) struct Planet {
    pub mass_kg: f64,
    pub w_core: f64,
    pub w_mantle: f64,
    pub w_vol: f64,
    /// Shares of the whole mass, in which the planet's volume is nearly linear.
    pub w_sulphur: f64,
    pub w_feo: f64,
    pub w_sio2: f64,
    pub x_feo: f64,
    /// The whole planet's ratios of atoms: zero without a mantle, else infinite without iron.
    pub si_fe: f64,
    pub mg_fe: f64,
    upper_mantle: Amounts,
    lower_mantle: Amounts,
    core: Amounts,
}

impl Planet {
    pub(super) fn new(theta: &[f64]) -> Result<Self, Rejection> {
        let &[m_tot, w_core, w_vol, x_s, x_sio2, x_mgo] = theta else {
            return Err(Rejection::Unphysical(format!(
                "a planet has {PARAMETER_COUNT} parameters"
            )));
        };
        let mass_kg = within("m_tot", m_tot, EARTH_MASSES)? * EARTH_MASS_KG;
        let w_core = within("w_core", w_core, [0.0, 1.0])?;
        let w_vol = within("w_vol", w_vol, [0.0, 1.0])?;
        let w_mantle = within("w_mantle = 1 - w_core - w_vol", 1.0 - w_core - w_vol, [0.0, 1.0])?;
        let x_s = within("x_s", x_s, [0.0, MAX_X_S])?;
        let x_sio2 = within("x_sio2", x_sio2, X_SIO2)?;
        let x_mgo = within("x_mgo", x_mgo, [0.0, 1.0])?;
        let x_feo = within("x_feo = 1 - x_sio2 - x_mgo", 1.0 - x_sio2 - x_mgo, [0.0, 1.0])?;

        // Amounts are in moles per kilogram of the layer.
        let oxides =
            (x_sio2 * molar_mass::SIO2 + x_mgo * molar_mass::MGO + x_feo * molar_mass::FEO).recip();
        let silicon = x_sio2 * oxides;
        let metals = (1.0 - x_sio2) * oxides;
        // Every mineral has the same share of iron (Sotin et al. 2007).
        let iron_share = x_feo / (1.0 - x_sio2);
        let end_members = |first: f64, second: f64| {
            let magnesium_share = 1.0 - iron_share;
            [
                first * magnesium_share,
                first * iron_share,
                second * magnesium_share,
                second * iron_share,
            ]
        };

        // The paper's Eqs. 12 and 13.
        let sulphide_share = x_s / (1.0 - x_s);
        let core_iron = (molar_mass::FE + sulphide_share * molar_mass::S).recip();

        let iron = w_mantle * x_feo * oxides + w_core * core_iron;
        let per_iron = |x_oxide: f64| match w_mantle * x_oxide * oxides {
            0.0 => 0.0,
            amount => amount / iron,
        };
        Ok(Self {
            mass_kg,
            w_core,
            w_mantle,
            w_vol,
            w_sulphur: w_core * sulphide_share * core_iron * molar_mass::S,
            w_feo: w_mantle * x_feo * oxides * molar_mass::FEO,
            w_sio2: w_mantle * silicon * molar_mass::SIO2,
            x_feo,
            si_fe: per_iron(x_sio2),
            mg_fe: per_iron(x_mgo),
            upper_mantle: end_members(metals - silicon, silicon - 0.5 * metals),
            lower_mantle: end_members(silicon, metals - silicon),
            core: [(1.0 - sulphide_share) * core_iron, sulphide_share * core_iron, 0.0, 0.0],
        })
    }

    pub(super) fn amounts(&self, phase: SolidPhase) -> &Amounts {
        match phase {
            SolidPhase::UpperMantle => &self.upper_mantle,
            SolidPhase::LowerMantle => &self.lower_mantle,
            SolidPhase::ShallowCore | SolidPhase::DeepCore => &self.core,
        }
    }

    /// The layers that have mass, from the surface down.
    pub(super) fn shells(&self) -> impl Iterator<Item = Shell> + Clone {
        let solid = self.w_core + self.w_mantle;
        let mass_below = |fraction: f64| self.mass_kg * (fraction / (solid + self.w_vol));
        let shells = [
            (Layer::Water, mass_below(solid), self.mass_kg),
            (Layer::Mantle, mass_below(self.w_core), mass_below(solid)),
            (Layer::Core, 0.0, mass_below(self.w_core)),
        ];
        shells
            .map(|(layer, inner_mass_kg, outer_mass_kg)| Shell {
                layer,
                inner_mass_kg,
                outer_mass_kg,
            })
            .into_iter()
            .filter(|shell| shell.inner_mass_kg < shell.outer_mass_kg)
    }
}

fn within(name: &str, value: f64, [lower, upper]: [f64; 2]) -> Result<f64, Rejection> {
    if !(lower - ROUNDING..=upper + ROUNDING).contains(&value) {
        return Err(Rejection::Unphysical(format!(
            "{name} is {value:?}; it must be from {lower} to {upper}"
        )));
    }
    Ok(if value < lower + NOTHING { lower } else { value.min(upper) })
}
