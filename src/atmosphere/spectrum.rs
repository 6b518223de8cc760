//! The binned spectrum at one point, and its derivatives.
//!
//! The adjoint of the sweep gives the derivative by each weight of the scene, and dual numbers give
//! each weight's derivatives by the parameters. Their product is the gradient.

use super::Atmosphere;
use super::basis::Basis;
use super::clouds::HazeRows;
use super::parameters::Values;
use super::scene::Scene;
use super::sweep::Sweep;
use crate::error::Error;
use crate::numerics::dual::{Dual, SLOPES};
use crate::numerics::lanes::{Lanes, TILE_LANES, Tile, vectorised};
use crate::numerics::memory;
use crate::numerics::processor::has_avx512;
use crate::numerics::real::Real;
use crate::problem::{Differentiable, Rejection};

/// Smaller weights change nothing, and their products would be slow subnormal numbers.
const NEGLIGIBLE: f64 = 1e-20;
/// Sums over larger weights could overflow.
const LARGEST: f64 = 1e30;
/// Weights whose sums stay in the L1 cache while each parameter's derivative reads them.
const CHAINED_WEIGHTS: usize = 128;
/// The tiles that AVX2 can sum in its registers.
const NARROW_SUMS: usize = 2;

/// A gradient's sums are half a tile wide, which keeps more of them in the cache.
type HalfTile = Lanes<{ TILE_LANES / 2 }>;

/// What a sweep borrows.
struct Inputs {
    weights: Vec<f32>,
    haze_rows: HazeRows,
    room: Vec<Tile>,
}

impl Atmosphere {
    pub(super) fn spectrum(
        &self,
        basis: &Basis,
        values: &Values<f64>,
        y: &mut [f64],
    ) -> Result<(), Rejection> {
        let scene = Scene::new(self, basis, values)?;
        let Inputs { weights, haze_rows, room } = &mut self.inputs(&scene, values)?;
        let mut sweep = Sweep::new(self, basis, &scene.layout, weights, haze_rows, false, room)
            .map_err(unsolved)?;
        self.sweep_into(y, &scene, |tile| sweep.depth(tile))
    }

    pub(super) fn derive(
        &self,
        values: &Values<f64>,
        derived: &mut [f64],
    ) -> Result<(), Rejection> {
        let mean_mass_amu = self.structure.composition.mixture(values)?.mean_mass_amu;
        derived.copy_from_slice(&[mean_mass_amu, self.structure.planet.gravity_m_s2(values)]);
        Ok(())
    }

    fn inputs<R: Real>(&self, scene: &Scene<R>, values: &Values<f64>) -> Result<Inputs, Rejection> {
        let weights: Vec<f32> = scene.weights.iter().map(|weight| single(weight.value())).collect();
        if weights.iter().fold(false, |any, weight| any | weight.is_nan()) {
            return Err(beyond_range());
        }
        let haze = self.structure.clouds.haze.as_ref();
        let haze_rows =
            haze.map(|haze| haze.rows(values, &self.wavelength_powers)).unwrap_or_default();
        Ok(Inputs { weights, haze_rows, room: Vec::new() })
    }

    fn sweep_into<R: Real>(
        &self,
        y: &mut [f64],
        scene: &Scene<R>,
        mut depth_of: impl FnMut(usize) -> Tile,
    ) -> Result<(), Rejection> {
        let cells = self.binning.cell_weights.iter().enumerate();
        let weighted: Vec<Tile> = cells.map(|(tile, &weights)| depth_of(tile) * weights).collect();
        self.binning.means(&weighted, y.iter_mut());
        for (depth, &instrument) in y.iter_mut().zip(&self.binning.instruments) {
            *depth += scene.baselines[instrument].value();
        }
        ensure_in_range(y)
    }

    /// A scene for each [`SLOPES`] parameters, and the inputs that they share.
    fn dual_scenes(&self, theta: &[f64]) -> Result<(Vec<Scene<Dual>>, Inputs), Rejection> {
        let mut scenes = Vec::new();
        for group in 0..theta.len().div_ceil(SLOPES).max(1) {
            let variable = |column: usize| {
                let value = theta[column];
                if column / SLOPES == group {
                    Dual::variable(value, column % SLOPES)
                } else {
                    value.into()
                }
            };
            scenes.push(Scene::new(self, &self.basis, &self.parameters.values(variable)?)?);
        }
        let inputs = self.inputs(&scenes[0], &self.parameters.values(|column| theta[column])?)?;
        Ok((scenes, inputs))
    }

    fn sweep_with_adjoint<'a>(
        &'a self,
        scene: &'a Scene<Dual>,
        Inputs { weights, haze_rows, room }: &'a mut Inputs,
    ) -> Result<Sweep<'a>, Rejection> {
        Sweep::new(self, &self.basis, &scene.layout, weights, haze_rows, true, room)
            .map_err(unsolved)
    }
}

impl Differentiable for Atmosphere {
    fn derived_point(&self, theta: &[f64], derived: &mut [f64]) -> Result<(), Rejection> {
        self.derive(&self.parameters.values(|column| theta[column])?, derived)
    }

    fn vjp_point(
        &self,
        theta: &[f64],
        cotangent: &[f64],
        y: &mut [f64],
        gradient: &mut [f64],
    ) -> Result<(), Rejection> {
        let (scenes, mut inputs) = self.dual_scenes(theta)?;
        let mut sweep = self.sweep_with_adjoint(&scenes[0], &mut inputs)?;
        let mut by_weight = memory::filled(scenes[0].weights.len(), HalfTile::ZERO, "a gradient")
            .map_err(unsolved)?;
        // The cotangent may have any size, and the sweep has only single precision.
        let size = cotangent.iter().fold(f64::MIN_POSITIVE, |size, value| size.max(value.abs()));
        let by_depth = self.binning.spread(cotangent.iter().map(|value| value / size));
        self.sweep_into(y, &scenes[0], |tile| {
            let depth = sweep.depth(tile);
            sweep.adjoint(tile, by_depth[tile], &mut by_weight);
            depth
        })?;

        let mut by_baseline = vec![0.0; self.offsets_ppm.len()];
        for (value, &instrument) in cotangent.iter().zip(&self.binning.instruments) {
            by_baseline[instrument] += value;
        }
        vectorised(
            #[inline(always)]
            || {
                for (scene, gradient) in scenes.iter().zip(gradient.chunks_mut(SLOPES)) {
                    let mut total = Dual::from(0.0);
                    for (&weight, by_weight) in scene.weights.iter().zip(&by_weight) {
                        total = total + weight * f64::from(by_weight.total());
                    }
                    total = total * size;
                    for (&baseline, &by_baseline) in scene.baselines.iter().zip(&by_baseline) {
                        total = total + baseline * by_baseline;
                    }
                    gradient.copy_from_slice(&total.slopes[..gradient.len()]);
                }
            },
        );
        ensure_in_range(gradient)
    }

    /// The lanes of the adjoint's sums never mix, so one sweep gives the derivatives of all points.
    fn jacobian_point(
        &self,
        theta: &[f64],
        y: &mut [f64],
        jacobian: &mut [f64],
    ) -> Result<(), Rejection> {
        let (scenes, mut inputs) = self.dual_scenes(theta)?;
        let mut sweep = self.sweep_with_adjoint(&scenes[0], &mut inputs)?;
        let zeros = |len: usize| memory::filled(len, Tile::ZERO, "a Jacobian").map_err(unsolved);
        let tiles = self.binning.tiles();
        let mut by_weight = zeros(scenes[0].weights.len())?;
        let mut by_parameter = zeros(scenes.len() * SLOPES)?;
        let mut columns = zeros(theta.len() * tiles)?;
        let slopes_in = |scene: &Scene<Dual>| -> Vec<[f32; SLOPES]> {
            scene.weights.iter().map(|&weight| weight.slopes.map(single)).collect()
        };
        let slopes: Vec<_> = scenes.iter().map(slopes_in).collect();

        self.sweep_into(y, &scenes[0], |tile| {
            let depth = sweep.depth(tile);
            sweep.adjoint(tile, self.binning.cell_weights[tile], &mut by_weight);
            if !self.binning.merges_with_next(tile) {
                chain(&mut by_weight, &slopes, &mut by_parameter);
                for (column, &derivative) in columns.chunks_exact_mut(tiles).zip(&by_parameter) {
                    column[tile] = derivative;
                }
            }
            depth
        })?;

        for (index, column) in columns.chunks_exact(tiles).enumerate() {
            self.binning.means(column, jacobian[index..].iter_mut().step_by(theta.len()));
            let baselines = &scenes[index / SLOPES].baselines;
            for (row, &instrument) in
                jacobian.chunks_exact_mut(theta.len()).zip(&self.binning.instruments)
            {
                row[index] += baselines[instrument].slopes[index % SLOPES];
            }
        }
        ensure_in_range(jacobian)
    }
}

/// Writes the derivatives by the parameters, from those by the weights, which it leaves zero.
/// `slopes` has those of each weight, for each [`SLOPES`] parameters.
fn chain(by_weight: &mut [Tile], slopes: &[Vec<[f32; SLOPES]>], by_parameter: &mut [Tile]) {
    by_parameter.fill(Tile::ZERO);
    for (index, by_weight) in by_weight.chunks_mut(CHAINED_WEIGHTS).enumerate() {
        // The deepest rays have the most weights, and are usually blocked.
        if by_weight.iter().all(Tile::is_zero) {
            continue;
        }
        for (sums, slopes) in by_parameter.chunks_mut(SLOPES).zip(slopes) {
            let slopes = &slopes[index * CHAINED_WEIGHTS..];
            if has_avx512() {
                add_chained::<SLOPES>(by_weight, slopes, sums);
            } else {
                add_chained::<NARROW_SUMS>(by_weight, slopes, sums);
            }
        }
        by_weight.fill(Tile::ZERO);
    }
}

/// `SUMS` at a time, which should be as many as the registers hold beside one input.
fn add_chained<const SUMS: usize>(by_weight: &[Tile], slopes: &[[f32; SLOPES]], sums: &mut [Tile]) {
    vectorised(
        #[inline(always)]
        || {
            for (first, sums) in (0..SLOPES).step_by(SUMS).zip(sums.as_chunks_mut::<SUMS>().0) {
                let mut held = *sums;
                for (&by_weight, slopes) in by_weight.iter().zip(slopes) {
                    for index in 0..SUMS {
                        held[index].add_scaled(slopes[first + index], &by_weight);
                    }
                }
                *sums = held;
            }
        },
    );
}

/// NaN if it is too large.
fn single(value: f64) -> f32 {
    match value.abs() {
        ..NEGLIGIBLE => 0.0,
        ..LARGEST => value as f32,
        _ => f32::NAN,
    }
}

fn ensure_in_range(values: &[f64]) -> Result<(), Rejection> {
    if values.iter().all(|value| value.is_finite()) { Ok(()) } else { Err(beyond_range()) }
}

fn beyond_range() -> Rejection {
    Rejection::Unsolved(
        "the parameters are too extreme for single precision; check their units".into(),
    )
}

fn unsolved(cause: Error) -> Rejection {
    Rejection::Unsolved(cause.to_string())
}
