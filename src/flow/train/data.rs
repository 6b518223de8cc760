//! A training set: a source's rows, checked, summed up and split, and then served to the network.

use ndarray::ArrayView2;
use rand::Rng;

use super::options::MAX_ROWS;
use super::plan::{Plan, Target};
use super::source::{Block, Feed, is_rejected};
use super::store::RowStore;
use super::{TrainingOptions, TrainingProgress, TrainingWatcher};
use crate::error::{Error, Result, ensure};
use crate::flow::chunk::Chunk;
use crate::flow::description::Description;
use crate::flow::network::Network;
use crate::flow::preprocess::Tally;
use crate::numerics::normal;
use crate::numerics::random::{self, Purpose, Stream};

const BYTES_PER_MEGABYTE: f64 = 1e6;
/// The split is random, so each store takes room for a little more than its share.
const ROOM_TO_SPARE: f64 = 1.05;

pub(super) struct TrainingSet {
    pub description: Description,
    pub training: RowStore,
    pub validation: RowStore,
    /// The rows that were left out, as a posterior leaves out what the model rejects.
    pub rejected: usize,
    /// For each column, to know the set again by.
    pub signatures: Vec<f64>,
}

/// A training set while its rows arrive.
struct Intake<'a> {
    plan: &'a Plan,
    tallies: Vec<Tally>,
    /// For training, and for validation.
    stores: [RowStore; 2],
    validation_fraction: f64,
    stream: Stream,
    signs: Stream,
    rejected: usize,
    row: Vec<f64>,
}

impl TrainingSet {
    pub(super) fn gather(
        plan: &Plan,
        feed: Feed<'_>,
        options: &TrainingOptions,
        watcher: TrainingWatcher<'_>,
    ) -> Result<Self> {
        let store = |share: f64| {
            let bytes = share * options.buffer_mb as f64 * BYTES_PER_MEGABYTE;
            let expected = ROOM_TO_SPARE * share * feed.len.unwrap_or(0) as f64;
            RowStore::new(plan.columns.width(), bytes, expected, options.scratch_folder())
        };
        let validation_fraction = options.validation_fraction;
        let mut intake = Intake {
            plan,
            tallies: plan.unscaled.iter().copied().map(Tally::new).collect(),
            stores: [store(1.0 - validation_fraction)?, store(validation_fraction)?],
            validation_fraction,
            stream: random::stream(options.seed, Purpose::Shuffling, 0),
            signs: random::stream(options.seed, Purpose::Signatures, 0),
            rejected: 0,
            row: Vec::new(),
        };
        (feed.pour)(&mut |block| {
            intake.take(&block)?;
            TrainingProgress::report_rows(feed.stage, block.share_done, watcher)
        })?;
        intake.finish()
    }
}

/// These rows as the network takes them. `stream` gives their noise.
pub(super) fn chunk(
    description: &Description,
    network: &Network,
    (all, rows): (ArrayView2<'_, f64>, &[u32]),
    stream: &mut Stream,
) -> Chunk {
    let mut chunk = network.chunk(rows.len());
    let mut values = vec![0.0; all.ncols()];
    let (mut measured, mut features) = (vec![0.0; description.condition_len()], Vec::new());
    for (point, &row) in rows.iter().enumerate() {
        all.row(row as usize).assign_to(&mut values[..]);
        let (theta, y) = values.split_at_mut(network.dim);
        // The intake has left out every point that this would refuse.
        description.parameter_map.apply(theta);
        description.measure(y, stream, &mut measured);
        description.write_features(&measured, &mut features);
        chunk.set(point, theta, &features);
    }
    chunk
}

impl Intake<'_> {
    fn take(&mut self, block: &Block<'_>) -> Result<()> {
        for (index, given) in block.rows.rows().into_iter().enumerate() {
            let sign = if self.signs.random() { 1.0 } else { -1.0 };
            let prior = self.plan.columns.prior.as_ref();
            if is_rejected(given, self.plan.given_dim, prior, &mut self.row) {
                self.rejected += 1;
                continue;
            }
            let skipped =
                if self.plan.target == Target::Predictive { self.plan.given_dim } else { 0 };
            self.row.clear();
            self.row.extend(given.iter().skip(skipped));
            self.row.resize_with(self.tallies.len(), || normal::draw(&mut self.stream));
            for (column, (tally, &value)) in self.tallies.iter_mut().zip(&self.row).enumerate() {
                if !tally.add(value, sign) {
                    let place = (block.place)(index, skipped + column);
                    return Err(self.plan.refusal(&place, column, value));
                }
            }
            let kept = self.kept();
            ensure!(kept < MAX_ROWS, Argument, "the training set has over {MAX_ROWS} rows");
            // The first two rows see to it that neither store is empty.
            let is_held_out = if kept < 2 {
                kept == 1
            } else {
                self.stream.random_bool(self.validation_fraction)
            };
            self.stores[usize::from(is_held_out)].push(&self.row)?;
        }
        Ok(())
    }

    fn kept(&self) -> usize {
        self.stores.iter().map(RowStore::len).sum()
    }

    fn finish(mut self) -> Result<TrainingSet> {
        let (kept, rejected) = (self.kept(), self.rejected);
        if kept < 2 {
            let count = kept + rejected;
            return Err(match rejected {
                0 => Error::Argument(format!("the training set has {kept} rows; give 2 or more")),
                _ => Error::Numerical(format!(
                    "the model rejects {rejected} of {count} points; check its settings"
                )),
            });
        }
        self.stores.iter_mut().try_for_each(RowStore::finish)?;
        let [training, validation] = self.stores;
        let description = self.plan.describe(&self.tallies)?;
        let signatures = self.tallies.iter().map(Tally::signature).collect();
        Ok(TrainingSet { description, training, validation, rejected, signatures })
    }
}
