//! What the engine does when one of its own parts is spoiled.

use nalgebra::{DMatrix, DVector};

use super::*;
use crate::numerics::Threads;
use crate::numerics::mixture::{Mixture, Tails};
use crate::posterior::Verdict;
use crate::problem::{Observation, Prior};
use crate::retrieval::chart::Chart;

const DIM: usize = 3;
/// Each level of the cube is measured to be one half, with this error. So ln Z is zero.
const SIGMA: f64 = 0.02;

struct Run {
    task: Task,
    calls: Calls,
    engine: Emulated,
}

impl Run {
    fn finished() -> Self {
        let task = Task {
            dim: DIM,
            chart: Chart::of(&Prior::uniform(&[0.0; DIM], &[1.0; DIM]).unwrap()).unwrap(),
            has_residuals: true,
            periodic: vec![false; DIM],
            renormalises: false,
            guide: None,
            likelihood: Observation::new(&[0.5; DIM], &[SIGMA; DIM]).unwrap().likelihood(),
            offer: Want::Values,
            seed: 1,
            scouts: Some(4),
            least_batch: 0,
            target_ess: 1000,
            max_calls: 100_000,
            threads: Threads::ONE,
        };
        let mut run = Self { engine: Emulated::new(&task), calls: Calls::new(DIM, DIM), task };
        assert_eq!(run.go_on().verdict, Verdict::Trusted);
        run
    }

    fn go_on(&mut self) -> Outcome {
        let mut first = self.calls.len();
        loop {
            let slopes = Array2::zeros((self.calls.len() - first, 0));
            let reply = Reply { rows: first..self.calls.len(), slopes: slopes.view() };
            let Some(request) = self.engine.advance(&self.task, &self.calls, &reply).unwrap()
            else {
                return self.engine.outcome(&self.task, &self.calls).unwrap();
            };
            first = self.calls.len();
            for point in request.cube.rows() {
                let residuals = point.mapv(|level| ((level - 0.5) / SIGMA) as f32);
                let chi_squared = residuals.dot(&residuals).into();
                self.calls.push(&point.to_vec(), &residuals.to_vec(), chi_squared);
            }
        }
    }

    /// With its correction undone.
    fn learning(&mut self) -> &mut Learning {
        let Stage::Learning(learning) = &mut self.engine.stage else { panic!("still scouting") };
        learning.correction = Some(Correction::default());
        learning
    }
}

#[test]
fn a_proposal_that_is_too_narrow_or_misplaced_fails_the_verdict() {
    let width_in_z = SIGMA * std::f64::consts::TAU.sqrt();
    for (centre, width) in [(0.0, 0.3 * width_in_z), (2.0 * width_in_z, width_in_z)] {
        let peak = (DVector::repeat(DIM, centre), DMatrix::identity(DIM, DIM) * width.powi(2));
        let mixture = Mixture::of_peaks([peak].into_iter(), Tails::Normal).unwrap();
        let mut run = Run::finished();
        let learning = run.learning();
        learning.correction = Some(Correction::from_mixture(mixture));
        learning.retries = MAX_RETRIES;
        let outcome = run.go_on();
        assert_eq!(outcome.verdict, Verdict::NotConverged, "{:?}", outcome.evidence);
    }
}

#[test]
fn an_emulator_that_fails_its_correction_is_trained_again() {
    let mut run = Run::finished();
    run.learning().rounds.emulator.as_mut().unwrap().frame.centres[0] += 2.5 * SIGMA;
    let outcome = run.go_on();
    assert_eq!(outcome.verdict, Verdict::Trusted);
    assert!(outcome.evidence.unwrap().value.abs() < 0.03);
    assert_eq!(run.learning().retries, 1);
}
