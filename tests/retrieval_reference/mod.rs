//! The default engine on problems with known answers.

mod problem;
mod synthetic;

use exoflow::RetrievalOptions;

use self::problem::*;

#[test]
#[ignore]
fn scratch() {
    let var = |name: &str, default: &str| std::env::var(name).unwrap_or(default.into());
    let all = [&SYNTHETIC[..], &REAL].concat().join(",");
    for name in var("P", &all).split(',') {
        let problem = Problem::named(name).unwrap();
        let first: u64 = var("S0", "1").parse().unwrap();
        for seed in first..first + var("N", "1").parse::<u64>().unwrap() {
            eprintln!(
                "{name:16} {seed:2} {}",
                problem.solve(&RetrievalOptions {
                    seed,
                    derivatives: var("J", "0") == "1",
                    ..Default::default()
                })
            );
        }
    }
}
