//! A grey deck, and the Mie haze of Lee et al. (2013), whose particles of radius a
//! have the cross-section
//!
//! ```text
//! pi a^2 Q,    Q = 5 / (q0 X^-4 + X^0.2),    X = 2 pi a / wavelength
//! ```

use std::f64::consts::{PI, TAU};

use super::constants::{METRES_PER_UM, UM_PER_CM};
use super::levels::Levels;
use super::parameters::Domain::{Fraction, NonNegative, Positive};
use super::parameters::{Parameters, Slot, Values};
use super::settings::AtmosphereSettings;
use crate::numerics::lanes::{Tile, tiles_of, vectorised};
use crate::numerics::real::Real;
use crate::problem::Rejection;

const LARGE_PARTICLE_Q: f32 = 5.0;
const SMALL_PARTICLE_POWER: f64 = -4.0;
const LARGE_PARTICLE_POWER: f64 = 0.2;

/// Q, and its derivatives by the logarithms of the two terms of its denominator.
pub(super) const HAZE_ROWS: usize = 3;
pub(super) type HazeRows = [Vec<Tile>; HAZE_ROWS];

pub(super) struct Clouds {
    deck: Option<Deck>,
    pub haze: Option<Haze>,
    /// TauREx's clouds fill whole layers, which makes a spectrum a staircase in their pressures.
    fill_whole_layers: bool,
}

struct Deck {
    pressure_pa: Slot,
    fraction: Slot,
}

pub(super) struct Haze {
    radius_um: Slot,
    q0: Slot,
    mixing_ratio: Slot,
    bottom_pa: Option<Slot>,
    top_pa: Option<Slot>,
}

impl Clouds {
    pub(super) fn new(parameters: &mut Parameters, settings: &AtmosphereSettings) -> Self {
        let has = |prefix: &str| parameters.names().any(|name| name.starts_with(prefix));
        let (has_deck, has_haze) = (has("deck_"), has("mie_"));
        let deck = has_deck.then(|| Deck {
            pressure_pa: parameters.required("deck_pressure_pa", "Pa", Positive),
            fraction: parameters.or(1.0, "deck_fraction", "", Fraction),
        });
        let haze = has_haze.then(|| Haze {
            radius_um: parameters.required("mie_radius_um", "um", Positive),
            q0: parameters.required("mie_q0", "", Positive),
            mixing_ratio: parameters.required("mie_mixing_ratio", "", NonNegative),
            bottom_pa: parameters.optional("mie_bottom_pa", "Pa", Positive),
            top_pa: parameters.optional("mie_top_pa", "Pa", Positive),
        });
        Self { deck, haze, fill_whole_layers: !settings.is_accurate() }
    }

    /// Whether a free pressure has steps instead of a gradient.
    pub(super) fn has_staircase(&self, parameters: &Parameters) -> bool {
        let deck = self.deck.iter().map(|deck| deck.pressure_pa);
        let haze = self.haze.iter().flat_map(|haze| [haze.bottom_pa, haze.top_pa]).flatten();
        self.fill_whole_layers && deck.chain(haze).any(|slot| parameters.is_free(slot))
    }

    /// The share of each layer that the deck leaves open. A spectrum is linear in these, so a
    /// patchy deck is the mean of a clear and a cloudy spectrum.
    pub(super) fn open_shares<R: Real>(&self, values: &Values<R>, levels: &Levels) -> Vec<R> {
        let Some(deck) = &self.deck else {
            return vec![R::from(1.0); levels.layers()];
        };
        let covered = self.shares_below(values[deck.pressure_pa], levels);
        covered.map(|covered| -covered * values[deck.fraction] + 1.0).collect()
    }

    /// The share of each layer that the haze fills.
    pub(super) fn hazy_shares<R: Real>(
        &self,
        values: &Values<R>,
        levels: &Levels,
    ) -> Result<Vec<R>, Rejection> {
        let Some(haze) = &self.haze else {
            return Ok(Vec::new());
        };
        let top_pa = haze.top_pa.map_or(R::from(f64::MIN_POSITIVE), |slot| values[slot]);
        let bottom_pa = haze.bottom_pa.map_or(R::from(f64::MAX), |slot| values[slot]);
        if top_pa.value() > bottom_pa.value() {
            return Err(Rejection::Unphysical(format!(
                "mie_top_pa is {:?} and mie_bottom_pa is {:?}; the top must have the lower pressure",
                top_pa.value(),
                bottom_pa.value()
            )));
        }
        let shares = self.shares_below(top_pa, levels).zip(self.shares_below(bottom_pa, levels));
        Ok(shares.map(|(below_top, below_bottom)| below_top - below_bottom).collect())
    }

    fn shares_below<R: Real>(&self, pressure_pa: R, levels: &Levels) -> impl Iterator<Item = R> {
        let round =
            |share: R| if self.fill_whole_layers { R::from(share.value().round()) } else { share };
        levels.shares_below(pressure_pa).map(round)
    }
}

impl Haze {
    /// The two terms of Q's denominator at a wavelength of 1 um.
    fn terms<R: Real>(&self, values: &Values<R>) -> [R; 2] {
        let size = values[self.radius_um] * TAU;
        [values[self.q0] * size.powf(SMALL_PARTICLE_POWER), size.powf(LARGE_PARTICLE_POWER)]
    }

    /// What multiplies each of [`Self::rows`] to give the cross-section per molecule of gas. The
    /// last two are zero, and carry the derivatives of Q.
    pub(super) fn amounts_m2<R: Real>(&self, values: &Values<R>) -> [R; HAZE_ROWS] {
        let radius_m = values[self.radius_um] * METRES_PER_UM;
        let area_m2 = values[self.mixing_ratio] * radius_m * radius_m * PI;
        let [small, large] = self.terms(values).map(|term| (term - term.value()) / term.value());
        [area_m2, area_m2 * small, area_m2 * large]
    }

    pub(super) fn rows(&self, values: &Values<f64>, powers: &WavelengthPowers) -> HazeRows {
        let [small, large] = self.terms(values).map(|term| term as f32);
        let mut rows = [(); HAZE_ROWS].map(|()| Vec::with_capacity(powers.small.len()));
        vectorised(
            #[inline(always)]
            || {
                for (&small_power, &large_power) in powers.small.iter().zip(&powers.large) {
                    let large = large_power * large;
                    let inverse = (small_power * small + large).map(f32::recip);
                    let q = inverse * LARGE_PARTICLE_Q;
                    let by_ln_large = q * inverse * large * -1.0;
                    rows[0].push(q);
                    rows[1].push(q * -1.0 - by_ln_large);
                    rows[2].push(by_ln_large);
                }
            },
        );
        rows
    }
}

/// How the two terms of Q's denominator vary along the spectrum.
pub(super) struct WavelengthPowers {
    small: Vec<Tile>,
    large: Vec<Tile>,
}

impl WavelengthPowers {
    pub(super) fn new(wavenumbers_per_cm: &[f64]) -> Self {
        let tiles = |power: f64| {
            let powers =
                wavenumbers_per_cm.iter().map(|wavenumber| (wavenumber / UM_PER_CM).powf(power));
            tiles_of(&powers.collect::<Vec<_>>())
        };
        Self { small: tiles(SMALL_PARTICLE_POWER), large: tiles(LARGE_PARTICLE_POWER) }
    }
}
