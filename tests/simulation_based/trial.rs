//! One simulated planet, and the judgement of the two answers for it.

use exoflow::{Observation, Posterior, RetrievalOptions, Threads, Verdict};
use ndarray::{Array2, ArrayView2, s};

use super::{Study, retrieved};
use crate::common::known::{MAX_KS, MAX_LN_Z_ERROR, ks_distance, quantiles_of};
use crate::common::seeded;

/// Two right answers with an ESS of 1,000 differ by more in one marginal of 1,600.
const MAX_KS_BETWEEN_ANSWERS: f64 = 0.09;
const REFEREE_ESS: usize = 10_000;
const REFEREE_SCOUTS: usize = 600;
const REFEREE_SEED: u64 = 1 << 32;

pub struct Trial<'a> {
    study: &'a Study<'a>,
    planet: u64,
    /// One row.
    truth: Array2<f64>,
    observation: Observation,
}

pub struct Finding {
    pub is_trusted: bool,
    pub is_wrong: bool,
    /// Of the truth, in each parameter and then in ln L.
    pub ranks: Vec<f64>,
}

impl<'a> Trial<'a> {
    pub fn new(study: &'a Study<'a>, planet: u64) -> Self {
        let truth = study.model.prior().unwrap().sample(1, planet).unwrap();
        let y = study.model.evaluate(truth.view(), Threads::ONE).unwrap().y;
        let observation = (study.observe)(y.as_slice().unwrap(), &mut seeded(planet));
        Self { study, planet, truth, observation }
    }

    /// Two trusted answers that agree count as right. Any other that is trusted goes before a
    /// referee: the default engine, with far more scouts and draws.
    pub fn findings(&self) -> [Finding; 2] {
        let answers = [0, 1].map(|index| {
            self.study.samplers[index].1(&self.observation, 2 * self.planet + index as u64)
        });
        let [ln_z_gap, ks] = gaps(&answers[0], &answers[1]);
        let agree = ln_z_gap.abs() <= MAX_LN_Z_ERROR && ks <= MAX_KS_BETWEEN_ANSWERS;
        let is_settled = match answers.each_ref().map(is_trusted) {
            [true, true] => agree,
            [first, second] => !first && !second,
        };
        let referee = (!is_settled).then(|| self.referee());
        [0, 1].map(|index| self.finding(self.study.samplers[index].0, &answers[index], &referee))
    }

    fn referee(&self) -> Posterior {
        let options = RetrievalOptions {
            seed: REFEREE_SEED + self.planet,
            target_ess: Some(REFEREE_ESS),
            scouts: Some(REFEREE_SCOUTS),
            ..Default::default()
        };
        let referee = retrieved(self.study.model, &self.observation, &options);
        println!("planet {} at {}, referee: {}", self.planet, self.truth, referee.explanation());
        println!("planet {} has the data {:?}", self.planet, self.observation.values().unwrap());
        referee
    }

    fn finding(&self, sampler: &str, answer: &Posterior, referee: &Option<Posterior>) -> Finding {
        let [ln_z_error, ks] = referee.as_ref().map_or([0.0; 2], |referee| gaps(answer, referee));
        let is_wrong = !(ln_z_error.abs() <= MAX_LN_Z_ERROR && ks <= MAX_KS);
        if referee.is_some() || !is_trusted(answer) {
            println!("planet {}, {sampler}: {}", self.planet, answer.explanation());
        }
        if referee.is_some() {
            println!("    against the referee, ln Z {ln_z_error:+.3} and KS {ks:.3}");
        }
        Finding { is_trusted: is_trusted(answer), is_wrong, ranks: self.ranks(answer) }
    }

    fn ranks(&self, answer: &Posterior) -> Vec<f64> {
        let rank = |(column, truth): (usize, &f64)| answer.marginal(column)?.rank(*truth);
        let mut ranks: Vec<f64> =
            self.truth.iter().enumerate().map(|it| rank(it).unwrap()).collect();

        let true_ln_l = self.ln_l(self.truth.view())[0];
        let ln_l = self.ln_l(answer.samples().slice(s![.., ..answer.dim()]));
        let lower = ln_l.iter().zip(answer.weights()).filter(|(ln_l, _)| **ln_l < true_ln_l);
        ranks.push(lower.map(|(_, weight)| weight).sum::<f64>().clamp(0.0, 1.0));
        ranks
    }

    fn ln_l(&self, theta: ArrayView2<'_, f64>) -> Vec<f64> {
        let y = self.study.model.evaluate(theta, Threads::ONE).unwrap().y;
        self.observation.ln_likelihoods(y.view()).unwrap()
    }
}

fn is_trusted(posterior: &Posterior) -> bool {
    posterior.verdict() == Verdict::Trusted
}

/// In ln Z, and between the marginals.
fn gaps(answer: &Posterior, other: &Posterior) -> [f64; 2] {
    let ln_z = |posterior: &Posterior| posterior.evidence().map_or(f64::NAN, |found| found.value);
    let draws = other.resample(REFEREE_ESS, 1).unwrap();
    let quantiles = quantiles_of(draws.view());
    [ln_z(answer) - ln_z(other), ks_distance(answer, &quantiles[..other.dim()])]
}
