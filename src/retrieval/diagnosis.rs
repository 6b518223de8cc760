//! The part of a verdict that is the same for every engine.

use super::engine::{Calls, Outcome, Survey, Task};
use super::history::{History, Tally};
use super::run::{Run, Standing};
use crate::error::rounded;
use crate::inference::{chi_squared_limit, unsolved_draws};
use crate::numerics::normal::{self, LARGEST_Z};
use crate::posterior::{Estimate, Verdict};
use crate::problem::Likelihood;

/// A best fit that is off by so many sigma gets a remark, or the verdict. Real spectra often have
/// the first.
const POOR_FIT_SIGMA: f64 = 3.0;
const MISFIT_SIGMA: f64 = 5.0;
/// So much of the posterior may lie on a face of the unit cube.
const MAX_FACE_SHARE: f64 = 0.01;

/// Overrules the engine where the run knows better, and adds what a user should know. Only a
/// retrieval with `measurements` can be a misfit.
pub(super) fn review(
    outcome: &mut Outcome,
    run: &Run,
    task: &Task,
    measurements: Option<usize>,
    extrapolation: Option<&str>,
) {
    let history = &run.history;
    let Survey { remark, doubt } = run.state.engine.get().survey();
    outcome.remarks.extend(remark);
    if let Some(doubt) = doubt {
        overrule(outcome, Verdict::NotConverged, doubt);
    }

    let objection = match run.standing(task) {
        Standing::Working => {
            Some((Verdict::NotConverged, "the run has not finished; go on with it".into()))
        }
        Standing::OutOfCalls => Some((Verdict::NotConverged, out_of_calls(run, task))),
        Standing::Finished => {
            let [poor_fit, misfit] = [POOR_FIT_SIGMA, MISFIT_SIGMA]
                .map(|sigma| misfit(history, &task.likelihood, measurements?, sigma));
            outcome.remarks.extend(poor_fit.filter(|_| misfit.is_none()));
            let incomplete = unsolved(history, outcome).map(|reason| (Verdict::Incomplete, reason));
            let unresolved = beyond_reach(&history.calls, outcome, task.dim);
            if outcome.verdict == Verdict::Trusted {
                let beyond = unresolved.or(extrapolation.map(String::from));
                let beyond = beyond.map(|reason| (Verdict::OutOfRange, reason));
                incomplete.or(beyond).or(misfit.map(|reason| (Verdict::Misfit, reason)))
            } else {
                // A misfit would vouch for the sampling, so the engine's doubt comes first.
                outcome.remarks.extend(unresolved.into_iter().chain(misfit));
                incomplete
            }
        }
    };
    if let Some((verdict, reason)) = objection {
        overrule(outcome, verdict, reason);
    }

    let Tally { calls, gradients, jacobians, rejected } = history.tally;
    let rejection = if task.renormalises {
        "were rejected, and count as outside the prior"
    } else {
        "were rejected, and count as zero likelihood"
    };
    for (count, what) in [
        (gradients, "also gave a gradient"),
        (jacobians, "also gave a Jacobian"),
        (rejected, rejection),
    ] {
        if count > 0 {
            outcome.remarks.push(format!("{count} of the {calls} calls {what}"));
        }
    }
    if let Some(Estimate { value, error }) = outcome.accepted_share.filter(|_| rejected > 0) {
        let [value, error] = [value, error].map(rounded);
        outcome.remarks.push(format!("the model accepts {value:?} +- {error:?} of the prior"));
    }
}

fn overrule(outcome: &mut Outcome, verdict: Verdict, reason: String) {
    // The engine's reason for trust no longer holds.
    if outcome.verdict == Verdict::Trusted && !outcome.remarks.is_empty() {
        outcome.remarks.remove(0);
    }
    outcome.verdict = verdict;
    outcome.remarks.insert(0, reason);
}

fn out_of_calls(run: &Run, task: &Task) -> String {
    format!(
        "the next batch of {} points does not fit in the budget of {} calls; raise \
         retrieval.max_model_calls",
        run.state.request_len(),
        task.max_calls
    )
}

/// The fit may use none of its parameters well, so none is taken off the degrees of freedom.
fn misfit(
    history: &History,
    likelihood: &Likelihood,
    measurements: usize,
    sigma: f64,
) -> Option<String> {
    let least = history.least_chi_squared() / likelihood.largest_inflation().powi(2);
    let limit = chi_squared_limit(measurements, sigma);
    (least > limit).then(|| {
        let (errors, remedy) = if likelihood.is_inflated() {
            (" with the largest error inflation", "allow a larger one")
        } else {
            ("", "fit an error inflation")
        };
        format!(
            "the best fit has a chi squared of {:?} for {measurements} measurements{errors}, \
             where noise allows {:?} at {sigma} sigma; check the model, the prior and the errors, \
             or {remedy}",
            rounded(least),
            rounded(limit)
        )
    })
}

/// Draws stop short of the cube's faces, so a posterior beyond that piles up where they stop, with
/// weights that look sound.
fn beyond_reach(calls: &Calls, outcome: &Outcome, dim: usize) -> Option<String> {
    // The log of the total would lose the number of draws beside a huge ln L.
    let ln_largest = outcome.draws.iter().map(|draw| draw.1).fold(f64::MIN, f64::max);
    let weight = |&(_, ln_weight): &(usize, f64)| (ln_weight - ln_largest).exp();
    let total: f64 = outcome.draws.iter().map(weight).sum();
    (0..dim).find_map(|axis| {
        let draws = outcome.draws.iter();
        let on_a_face = draws.filter(|draw| normal::is_on_a_face(calls.cube(draw.0)[axis]));
        let share = on_a_face.map(weight).sum::<f64>() / total;
        (share > MAX_FACE_SHARE).then(|| {
            format!(
                "{:.0} % of the posterior lies in the outermost {:.0e} of the prior of parameter \
                 {axis} ({LARGEST_Z} sd out, for a Gaussian), which cannot be resolved; move that \
                 prior, or make it log-uniform if it spans many decades",
                100.0 * share,
                normal::cube_level(-LARGEST_Z)
            )
        })
    })
}

/// Judges the calls since the posterior's first draw.
fn unsolved(history: &History, outcome: &Outcome) -> Option<String> {
    let first = outcome.draws.iter().map(|(row, _)| *row).min()?;
    let notes = &history.notes[first..];
    let reasons: Vec<&String> = notes.iter().filter_map(|note| note.unsolved.as_ref()).collect();
    let share = reasons.len() as f64 / notes.len() as f64;
    let fault = unsolved_draws(share, reasons.first()?)?;
    Some(format!("{fault}, so part of the posterior is missing; check its settings"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_draws_on_a_face_are_few_at_any_ln_l() {
        let objection = |on_a_face: usize, ln_l: f64| {
            let mut calls = Calls::new(1, 0);
            (0..1000)
                .for_each(|row| calls.push(&[if row < on_a_face { 0.0 } else { 0.5 }], &[], 0.0));
            let outcome = Outcome::judged((0..1000).map(|row| (row, ln_l)).collect(), None, "");
            beyond_reach(&calls, &outcome, 1)
        };
        for ln_l in [0.0, -1e30] {
            assert_eq!(objection(5, ln_l), None);
            assert!(objection(50, ln_l).unwrap().starts_with("5 % of the posterior"));
        }
    }
}
