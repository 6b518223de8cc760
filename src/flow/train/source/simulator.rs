//! Rows from a model, at points of a prior.

use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut2, Axis, aview1};

use super::{Block, Columns, Feed, Function, Sink, Source};
use crate::error::{Error, Result, ensure};
use crate::flow::TrainingOptions;
use crate::flow::limits::MAX_OBSERVABLES;
use crate::numerics::random::{self, Purpose};
use crate::numerics::{Threads, memory};
use crate::problem::{Model, Prior};

/// A prior takes one 64-bit number for each parameter, and the stream counts 32-bit words. So any
/// row's point can be found without those before it.
const WORDS_PER_PARAMETER: u128 = 2;

enum Simulator<'a> {
    Model(&'a dyn Model, Threads),
    Function(Function<'a>),
}

/// These rows of the set that the seed defines.
pub(super) fn open<'a>(
    source: Source<'a>,
    rows: Range<usize>,
    options: &TrainingOptions,
    threads: Threads,
) -> Result<Feed<'a>> {
    let (mut simulator, prior, mut columns) = match source {
        Source::Model(model) => {
            (Simulator::Model(model, threads), model.prior()?, columns_of(model))
        }
        Source::Function { prior, observables, model } => {
            ensure!(
                (1..=MAX_OBSERVABLES).contains(&observables),
                Argument,
                "observables is {observables}; it must be from 1 to {MAX_OBSERVABLES}"
            );
            let columns = Columns::named([prior.dim(), observables], options)?;
            (Simulator::Function(model), prior.clone(), columns)
        }
        Source::Arrays { .. } | Source::Tables => {
            return Err(Error::Argument("source holds no model to simulate; give one".into()));
        }
    };
    columns.prior = prior.factors().ok().cloned();
    let block_rows = match simulator {
        Simulator::Model(..) => columns.block_rows() * threads.count(),
        // A call may take seconds.
        Simulator::Function(_) => 1,
    };
    let (len, width, seed) = (rows.len(), columns.width(), options.seed);
    let pour = move |sink: Sink<'_>| simulator.pour(&prior, seed, rows, [block_rows, width], sink);
    let pour = Box::new(pour);
    Ok(Feed { columns, len: Some(len), is_simulated: true, stage: "simulating", pour })
}

fn columns_of(model: &dyn Model) -> Columns {
    Columns {
        parameters: model.quantities().parameters.clone(),
        observables: model.quantities().observables.clone(),
        prior: None,
        model_settings: model.settings(),
    }
}

impl Simulator<'_> {
    fn pour(
        &mut self,
        prior: &Prior,
        seed: u64,
        rows: Range<usize>,
        [block_rows, width]: [usize; 2],
        sink: Sink<'_>,
    ) -> Result<()> {
        let mut stream = random::stream(seed, Purpose::Simulation, 0);
        stream.set_word_pos(WORDS_PER_PARAMETER * rows.start as u128 * prior.dim() as u128);
        for first in rows.clone().step_by(block_rows) {
            let count = block_rows.min(rows.end - first);
            let mut block = memory::zeros(count, width, "simulations")?;
            let (mut theta, y) = block.view_mut().split_at(Axis(1), prior.dim());
            prior.draw_rows(&mut stream, theta.view_mut())?;
            self.evaluate(theta.view(), y)?;
            let share_done = (first + count - rows.start) as f64 / rows.len() as f64;
            let place = |row: usize, _| format!("simulation {}", first + row);
            sink(Block { rows: block.view(), share_done, place: &place })?;
        }
        Ok(())
    }

    fn evaluate(
        &mut self,
        theta: ArrayView2<'_, f64>,
        mut y: ArrayViewMut2<'_, f64>,
    ) -> Result<()> {
        match self {
            Self::Model(model, threads) => model.evaluate_into(theta, y, None, *threads),
            Self::Function(function) => {
                for (theta, mut row) in theta.rows().into_iter().zip(y.rows_mut()) {
                    let mut values = vec![f64::NAN; row.len()];
                    function(&theta.to_vec(), &mut values)?;
                    row.assign(&aview1(&values));
                }
                Ok(())
            }
        }
    }
}
