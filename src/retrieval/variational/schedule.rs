//! The annealing weight and the learning rate at each step.

use crate::retrieval_options::VariationalOptions;

/// The rate rises and falls over this many steps.
pub(super) const CYCLE_STEPS: usize = 100;
/// Once the annealing is over, the peak of cycle k is the first over 1 + k times this.
const PEAK_DECAY: f64 = 0.5;

/// What ln L is divided by. The paper prints max(1, beta0 step / tau), which grows. Its text has
/// beta fall to 1, so this is max(1, beta0 exp(-step / tau)).
pub(super) fn beta(options: &VariationalOptions, step: usize) -> f64 {
    let steps_left = options.annealing_steps.saturating_sub(step);
    options.first_beta.powf(steps_left as f64 / options.annealing_steps.max(1) as f64)
}

/// Triangular cycles, as in the paper.
pub(super) fn learning_rate(options: &VariationalOptions, step: usize) -> f64 {
    let phase = ((step % CYCLE_STEPS) as f64 + 0.5) / CYCLE_STEPS as f64;
    let cold_cycles =
        (step / CYCLE_STEPS).saturating_sub(options.annealing_steps.div_ceil(CYCLE_STEPS));
    let peak = options.learning_rate / (1.0 + PEAK_DECAY * cold_cycles as f64);
    peak * 2.0 * phase.min(1.0 - phase)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn beta_decays_to_one_and_the_rate_cycles() {
        // The paper's beta0 = 100 and tau = 300.
        let options =
            VariationalOptions { first_beta: 100.0, annealing_steps: 1382, ..Default::default() };
        assert!((beta(&options, 300) - 100.0 / 1_f64.exp()).abs() < 0.02);
        assert_eq!([0, 1382, 2000].map(|step| beta(&options, step)), [100.0, 1.0, 1.0]);

        let share = |step| learning_rate(&options, step) / options.learning_rate;
        for (step, expected) in [(0, 0.01), (50, 0.99), (99, 0.01), (1450, 0.99), (1650, 0.495)] {
            assert!((share(step) - expected).abs() < 1e-12, "step {step}");
        }
    }
}
