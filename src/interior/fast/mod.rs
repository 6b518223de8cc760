//! The tabulated solver: a dozen fixed steps a shot, and a first guess so good that most planets
//! need one shot.

mod centre;
mod descent;
mod guess;
mod solid_table;
mod water_fit;

use self::descent::{Arrival, Material, Point};
use self::guess::GuessFit;
use self::solid_table::SolidTables;
use self::water_fit::WaterFit;
use super::phase::{Layer, Matter, SolidPhase};
use super::planet::Planet;
use super::shooting::{Boundary, Guess, Miss, Radii, Shot};

/// Steps end at this share of the mass. Further in, any error of the trial radius blows up.
const CENTRE_OF_MASS: f64 = 0.02;
/// The last step in ln R is taken on trust, so it may be this large if its slope was fitted...
const FITTED_TOLERANCE: f64 = 2.5e-4;
/// ...and this large if not.
const UNFITTED_TOLERANCE: f64 = 3e-5;
const STEP_SCALES: [f64; 3] = [1.0, 0.5, 0.25];
/// What halving the steps may do to the mismatch of any of the planets that probe them.
const STEP_TOLERANCE: f64 = 4e-5;
const PROBE_PLANETS: usize = 100;

pub(super) struct FastSolver {
    tables: Tables,
    guesses: Option<GuessFit>,
}

struct Tables {
    solids: &'static SolidTables,
    water: WaterFit,
    step_scale: f64,
}

impl FastSolver {
    pub(super) fn new(boundary: &Boundary) -> Self {
        let mut tables = Tables {
            solids: SolidTables::shared(),
            water: WaterFit::new(&boundary.water),
            step_scale: 1.0,
        };
        tables.choose_steps(boundary);
        let guesses =
            GuessFit::new(|planet, radius_m| Some(tables.shoot(planet, boundary, radius_m)?.0));
        Self { tables, guesses }
    }

    /// `None` if the planet lies beyond the tables.
    pub(super) fn solve(&self, planet: &Planet, boundary: &Boundary) -> Option<Radii> {
        let (guess, tolerance) = match self.guesses.as_ref().map(|fit| fit.guess(planet)) {
            Some((guess, true)) => (guess, FITTED_TOLERANCE),
            Some((guess, false)) => (guess, UNFITTED_TOLERANCE),
            None => (Guess::rough(planet), UNFITTED_TOLERANCE),
        };
        let mut centre_pa = 0.0;
        let radii = guess.refine(tolerance, |radius_m| {
            let (shot, end) =
                self.tables.shoot(planet, boundary, radius_m).ok_or(Miss::TooSmall)?;
            centre_pa = end.pressure_pa;
            Ok(shot)
        });
        radii.filter(|_| centre_pa >= centre::MIN_PRESSURE_PA)
    }
}

impl Tables {
    /// Hot rock and steam need shorter steps, so they are halved until that no longer matters.
    fn choose_steps(&mut self, boundary: &Boundary) {
        let solve = |planet: Planet| {
            let shoot =
                |radius_m| Ok(self.shoot(&planet, boundary, radius_m).ok_or(Miss::TooSmall)?.0);
            let radii = Guess::rough(&planet).refine(UNFITTED_TOLERANCE, shoot)?;
            Some((planet, radii.total_m))
        };
        let probes: Vec<_> =
            guess::sample_planets().take(PROBE_PLANETS).filter_map(solve).collect();
        let mut mismatches_at = |step_scale: f64| -> Vec<f64> {
            self.step_scale = step_scale;
            let shots =
                probes.iter().map(|(planet, radius_m)| self.shoot(planet, boundary, *radius_m));
            shots.map(|shot| shot.map_or(f64::NAN, |(shot, _)| shot.mismatch())).collect()
        };
        let is_fine_enough = |&scale: &f64| {
            let pairs = mismatches_at(scale).into_iter().zip(mismatches_at(0.5 * scale));
            pairs.map(|(long, short)| (long - short).abs()).fold(0.0, f64::max) <= STEP_TOLERANCE
        };
        let [coarser @ .., finest] = STEP_SCALES;
        self.step_scale = coarser.into_iter().find(is_fine_enough).unwrap_or(finest);
    }

    /// The shot, and the point where its steps ended.
    fn shoot(&self, planet: &Planet, boundary: &Boundary, radius_m: f64) -> Option<(Shot, Point)> {
        let centre_kg = CENTRE_OF_MASS * planet.mass_kg;
        let mut shot = Shot::from_radius(radius_m);
        let mut point = Point {
            radius_m,
            mass_kg: planet.mass_kg,
            pressure_pa: boundary.water.surface_pressure_pa,
            temperature_k: boundary.water.surface_temperature_k,
        };
        for shell in planet.shells().take_while(|shell| shell.outer_mass_kg > centre_kg) {
            let top_m = point.radius_m;
            let floor_kg = shell.inner_mass_kg.max(centre_kg);
            point.temperature_k += boundary.step_k(shell.layer);
            match SolidPhase::at(shell.layer, point.pressure_pa, point.temperature_k) {
                Some(phase) => self.cross_solid(planet, phase, &mut point, floor_kg)?,
                None => {
                    self.cross_water(&mut point, floor_kg)?;
                    point.temperature_k = boundary.water.at(point.pressure_pa)?.temperature_k;
                }
            }
            shot.add(shell.layer, top_m.powi(3) - point.radius_m.powi(3));
        }
        let matter_at = |layer, pressure_pa, temperature_k| {
            self.matter(planet, layer, pressure_pa, temperature_k)
        };
        centre::fill(&mut shot, planet, boundary, &point, matter_at)?;
        Some((shot, point))
    }

    fn cross_water(&self, point: &mut Point, floor_kg: f64) -> Option<()> {
        for segment in self.water.segments() {
            if point.descend(segment, floor_kg, self.step_scale)? == Arrival::Floor {
                return Some(());
            }
        }
        None
    }

    fn cross_solid(
        &self,
        planet: &Planet,
        mut phase: SolidPhase,
        point: &mut Point,
        floor_kg: f64,
    ) -> Option<()> {
        while point.descend(&self.solids.mixture(planet, phase), floor_kg, self.step_scale)?
            == Arrival::PhaseEnd
        {
            phase = phase.next();
        }
        Some(())
    }

    fn matter(
        &self,
        planet: &Planet,
        layer: Layer,
        pressure_pa: f64,
        temperature_k: f64,
    ) -> Option<Matter> {
        match SolidPhase::at(layer, pressure_pa, temperature_k) {
            Some(phase) => self.solids.mixture(planet, phase).at(pressure_pa, temperature_k),
            None => self.water.segment_at(pressure_pa)?.at(pressure_pa, temperature_k),
        }
    }
}
