//! The interior of K2-111 b: its posterior and evidence.

use exoflow::{Config, Flow, Observation};

fn main() -> exoflow::Result<()> {
    let config = Config::parse("model.kind = 'interior'")?;
    let model = config.model()?;
    let flow = Flow::builtin("interior")?;

    // Mass and radius in Earth units, Si/Fe and Mg/Fe.
    let planet = Observation::new(&[5.29, 1.82, 1.82, 2.51], &[0.765, 0.10, 0.43, 0.74])?;
    let posterior = flow.posterior(&planet, Some(&*model), config.retrieval(), config.threads())?;
    println!("{posterior}");
    Ok(())
}
