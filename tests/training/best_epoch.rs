use std::ops::ControlFlow;

use exoflow::flow::Progress;
use ndarray::Array2;
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;

use crate::{fingerprint, trainer};

const EPOCHS: usize = 6;
const HELD_OUT_ROWS: f64 = 100.0;

/// A new network is right for a bell, so that luck decides which epoch scores best.
#[test]
fn the_final_weights_win_a_tie() {
    let mut ties = 0;
    for seed in 0..12 {
        let mut stream = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
        let mut bell = || Array2::from_shape_simple_fn((500, 2), || stream.sample(StandardNormal));
        let (theta, y) = (bell(), bell());
        let trainer = trainer(&format!("[training]\nepochs = {EPOCHS}\nvalidation_fraction = 0.2"));
        let train_until = |last: usize| {
            let mut losses = Vec::new();
            let watch = |now: Progress| {
                losses.push(now.validation_loss);
                if now.epoch < last { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            };
            (trainer.train(theta.view(), y.view(), watch).unwrap(), losses)
        };

        let (flow, losses) = train_until(usize::MAX);
        let (best, least) = (1..).zip(&losses).min_by(|a, b| a.1.total_cmp(b.1)).unwrap();
        let is_tie = best < EPOCHS && (losses[EPOCHS - 1] - least) * HELD_OUT_ROWS <= 2.0;
        let record: toml::Table = flow.description().training.parse().unwrap();
        let expected = if is_tie { EPOCHS } else { best };
        assert_eq!(record["best_epoch"].as_integer(), Some(expected as i64));
        assert_eq!(fingerprint(&flow) != fingerprint(&train_until(best).0), is_tie);
        ties += usize::from(is_tie);
    }
    assert!(ties > 0);
}

#[test]
fn the_final_weights_lose_once_they_overfit() {
    const LONG: usize = 200;
    let mut stream = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut bell = || Array2::from_shape_simple_fn((60, 4), || stream.sample(StandardNormal));
    let (theta, y) = (bell(), bell());
    let keys = format!("epochs = {LONG}\npatience = {LONG}\nlearning_rate = 0.01");
    let trainer = trainer(&format!("[training]\n{keys}\nvalidation_fraction = 0.5"));
    let mut last_epoch = 0;
    let watch = |now: Progress| {
        last_epoch = now.epoch;
        ControlFlow::Continue(())
    };
    let flow = trainer.train(theta.view(), y.view(), watch).unwrap();
    let record: toml::Table = flow.description().training.parse().unwrap();
    assert!(last_epoch == LONG && record["best_epoch"].as_integer().unwrap() < LONG as i64);
}
