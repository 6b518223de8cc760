//! The first guess: polynomials for ln R and for the mismatch's slope, fitted to a few hundred
//! planets when the model is made, so that they suit its settings.

use nalgebra::DMatrix;
use rand::Rng;

use crate::interior::constants::EARTH_MASS_KG;
use crate::interior::planet::{MAX_X_S, PARAMETER_COUNT, Planet, X_SIO2};
use crate::interior::shooting::{Guess, Miss, Shot};
use crate::numerics::least_squares;
use crate::numerics::random::{self, Purpose, Stream};

const PLANETS: usize = 500;
/// A little more than the prior covers.
const EARTH_MASSES: [f64; 2] = [0.45, 16.0];
const MAX_W_VOL: f64 = 0.72;
const LN_RADIUS_TOLERANCE: f64 = 1e-4;
/// Half the span of the difference that gives the slope.
const LN_RADIUS_NUDGE: f64 = 3e-4;

const FEATURES: usize = 6;
/// What each feature adds to a term's degree. The last three move the radius little.
const FEATURE_DEGREES: [usize; FEATURES] = [1, 1, 1, 2, 2, 2];
const MAX_DEGREE: usize = 4;
/// The number of terms up to that degree.
const TERMS: usize = 71;

/// Each term after the constant is an earlier term times a feature.
const TERM_FACTORS: [(usize, usize); TERMS] = {
    let mut factors = [(0, 0); TERMS];
    let mut degrees = [0; TERMS];
    let (mut parent, mut count) = (0, 1);
    while parent < count {
        let mut feature = factors[parent].1;
        while feature < FEATURES && degrees[parent] + FEATURE_DEGREES[feature] <= MAX_DEGREE {
            factors[count] = (parent, feature);
            degrees[count] = degrees[parent] + FEATURE_DEGREES[feature];
            count += 1;
            feature += 1;
        }
        parent += 1;
    }
    assert!(count == TERMS);
    factors
};

/// For each term, its share of the correction to [`Guess::rough`], and of the slope.
pub(super) struct GuessFit([[f64; 2]; TERMS]);

impl GuessFit {
    /// `None` if too many of the planets have no solution for the fit to be trusted.
    pub(super) fn new(shoot: impl Fn(&Planet, f64) -> Option<Shot>) -> Option<Self> {
        let solve = |planet: Planet| {
            let rough = Guess::rough(&planet);
            let radii = rough.refine(LN_RADIUS_TOLERANCE, |radius_m| {
                shoot(&planet, radius_m).ok_or(Miss::TooSmall)
            })?;
            let mismatch =
                |nudge: f64| Some(shoot(&planet, radii.total_m * nudge.exp())?.mismatch());
            let rise = mismatch(LN_RADIUS_NUDGE)? - mismatch(-LN_RADIUS_NUDGE)?;
            let targets = [radii.total_m.ln() - rough.ln_radius_m, rise / (2.0 * LN_RADIUS_NUDGE)];
            Some((terms(&planet), targets))
        };
        let rows: Vec<_> = sample_planets().take(PLANETS).filter_map(solve).collect();
        if rows.len() < PLANETS / 2 {
            return None;
        }
        let design = DMatrix::from_fn(rows.len(), TERMS, |row, term| rows[row].0[term]);
        let targets = DMatrix::from_fn(rows.len(), 2, |row, target| rows[row].1[target]);
        let fitted = least_squares::solve(design, targets)?;
        Some(Self(std::array::from_fn(|term| [fitted[(term, 0)], fitted[(term, 1)]])))
    }

    /// The guess, and whether the planet is like those that were fitted.
    pub(super) fn guess(&self, planet: &Planet) -> (Guess, bool) {
        let (mut correction, mut slope) = (0.0, 0.0);
        for (term, [per_correction, per_slope]) in terms(planet).into_iter().zip(&self.0) {
            correction += term * per_correction;
            slope += term * per_slope;
        }
        let ln_radius_m = Guess::rough(planet).ln_radius_m + correction;
        let [lightest, heaviest] = EARTH_MASSES;
        let is_covered = (lightest..=heaviest).contains(&(planet.mass_kg / EARTH_MASS_KG))
            && planet.w_vol <= MAX_W_VOL;
        (Guess { ln_radius_m, slope }, is_covered)
    }
}

fn terms(planet: &Planet) -> [f64; TERMS] {
    let [lightest, heaviest] = EARTH_MASSES;
    let features = [
        (planet.mass_kg / EARTH_MASS_KG).clamp(lightest, heaviest).ln(),
        planet.w_core,
        // Shallow water is the least compressed, so the first of it counts the most.
        planet.w_vol.min(MAX_W_VOL).sqrt(),
        planet.w_sulphur,
        planet.w_feo,
        planet.w_sio2,
    ];
    let mut terms = [1.0; TERMS];
    for (index, &(parent, feature)) in TERM_FACTORS.iter().enumerate().skip(1) {
        terms[index] = terms[parent] * features[feature];
    }
    terms
}

/// Always the same planets, from across the prior.
pub(super) fn sample_planets() -> impl Iterator<Item = Planet> {
    let mut stream = random::stream(0, Purpose::RadiusGuess, 0);
    std::iter::repeat_with(move || random_planet(&mut stream)).flatten()
}

/// Favours the edges of each range, as Chebyshev's nodes do, since a fit is worst there.
fn random_planet(stream: &mut Stream) -> Option<Planet> {
    let [mass, core, water, sulphur, silica, magnesia]: [f64; PARAMETER_COUNT] =
        std::array::from_fn(|_| {
            (stream.random::<f64>() * std::f64::consts::FRAC_PI_2).sin().powi(2)
        });
    let [lightest, heaviest] = EARTH_MASSES;
    let m_tot = lightest * (heaviest / lightest).powf(mass);
    let w_vol = MAX_W_VOL * water.powi(2);
    let x_sio2 = X_SIO2[0] + silica * (X_SIO2[1] - X_SIO2[0]);
    let (w_core, x_mgo) = (core * (1.0 - w_vol), magnesia * (1.0 - x_sio2));
    Planet::new(&[m_tot, w_core, w_vol, sulphur * MAX_X_S, x_sio2, x_mgo]).ok()
}
