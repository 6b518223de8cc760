//! One point of parameter space, reduced to the weights of a few linear maps:
//!
//! ```text
//! table rows --mix--> basis spectra --paths--> optical depths --exp--> --view--> depth
//! ```
//!
//! Over dual numbers, the same code gives each weight's derivatives by the parameters.

use std::ops::Range;

use super::Atmosphere;
use super::basis::{self, Basis, Row};
use super::constants::PPM;
use super::eclipse::{self, Eclipse};
use super::parameters::Values;
use super::paths::Paths;
use super::transit;
use crate::numerics::lanes::vectorised;
use crate::numerics::real::Real;
use crate::numerics::sparse::{BLOCK, BlockPattern, Groups};
use crate::problem::Rejection;

/// What turns transmittances into a depth.
pub(super) enum View {
    Transit,
    Eclipse(Eclipse),
}

/// Which inputs each map reads, and where its weights are.
pub(super) struct Layout {
    pub view_weights: Range<usize>,
    pub paths: BlockPattern,
    pub path_weights: Range<usize>,
    pub mixes: Vec<(Groups<Row>, Range<usize>)>,
}

pub(super) struct Scene<R> {
    pub layout: Layout,
    pub weights: Vec<R>,
    /// For each instrument, the part of the depth that is the same in all of its bins.
    pub baselines: Vec<R>,
}

impl<R: Real> Scene<R> {
    pub(super) fn new(
        model: &Atmosphere,
        basis: &Basis,
        values: &Values<R>,
    ) -> Result<Self, Rejection> {
        vectorised(
            #[inline(always)]
            || Self::build(model, basis, values),
        )
    }

    #[inline(always)]
    fn build(model: &Atmosphere, basis: &Basis, values: &Values<R>) -> Result<Self, Rejection> {
        let Atmosphere { structure, absorbers, view, .. } = model;
        let column = structure.column(values)?;
        let hazy_shares = structure.clouds.hazy_shares(values, &structure.levels)?;
        let mut weights = Vec::with_capacity(usual_weight_count(model, basis));

        let opaque = match view {
            View::Transit => transit::add_weights(structure, values, &column, &mut weights),
            View::Eclipse(eclipse) => {
                eclipse.add_weights(structure, values, &column, &mut weights);
                R::from(0.0)
            }
        };
        if opaque.value() > 1.0 {
            let reason = "the planet is larger than the star that it transits; check planet_radius_rjup \
                          and star_radius_rsun";
            return Err(Rejection::Unphysical(reason.into()));
        }
        let view_weights = 0..weights.len();

        let mut paths = Paths::new(basis, &column, &hazy_shares, &mut weights);
        match view {
            View::Transit => transit::trace(structure, &column, &mut paths),
            View::Eclipse(_) => eclipse::trace(&column, &mut paths),
        }
        let paths = paths.finish();
        let path_weights = view_weights.end..weights.len();

        let amounts = basis::amounts(absorbers, structure, values, &column);
        let mut mixes = Vec::with_capacity(basis.mixes.len());
        for mix in &basis.mixes {
            let start = weights.len();
            let rows = mix.rows(absorbers, &amounts, &column, basis.lookup, &mut weights);
            mixes.push((rows, start..weights.len()));
        }

        Ok(Self {
            layout: Layout { view_weights, paths, path_weights, mixes },
            weights,
            baselines: model.offsets_ppm.iter().map(|&slot| opaque + values[slot] * PPM).collect(),
        })
    }
}

/// Enough that the list seldom has to grow, which would copy it.
fn usual_weight_count(model: &Atmosphere, basis: &Basis) -> usize {
    let layers = model.structure.levels.layers();
    let spectra_per_ray = match model.view {
        View::Transit => basis.len() / 2 + 2 * BLOCK,
        View::Eclipse(_) => 4 * BLOCK,
    };
    layers * spectra_per_ray + basis.mixes.iter().map(basis::Mix::most_rows).sum::<usize>()
}
