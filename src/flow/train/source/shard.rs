//! The shard file: a run of rows from one simulated set. `docs/training.md` is its specification.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Block, Columns, Feed, READING, Sink, Source, changed, simulator};
use crate::error::{Error, Result, ensure};
use crate::flow::train::{Trainer, TrainingProgress, TrainingWatcher};
use crate::formats::header_keys;
use crate::formats::row_file::{self, RowReader};
use crate::formats::tensor_file::Format;

const FORMAT: Format = Format { name: "shard", header_key: header_keys::SHARD, version: 1 };

/// One of the equal parts of a simulated set. The set is the same whatever their number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shard {
    /// From 0.
    pub index: usize,
    /// The number of parts.
    pub count: usize,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Header {
    version: u64,
    exoflow_version: String,
    columns: Columns,
    seed: u64,
    /// Of the whole set.
    simulations: usize,
    shard: Shard,
}

impl Shard {
    /// The set in one part.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    fn is_possible(self, simulations: usize) -> bool {
        self.index < self.count && self.count <= simulations
    }

    fn rows(self, simulations: usize) -> Range<usize> {
        let start =
            |index: usize| (index as u128 * simulations as u128 / self.count as u128) as usize;
        start(self.index)..start(self.index + 1)
    }
}

impl Trainer {
    /// Simulates one shard of the set that [`Self::train_from`] would, and writes it atomically.
    /// [`Source::Tables`] reads such files. A watcher that breaks leaves no file.
    pub fn simulate(
        &self,
        source: Source<'_>,
        shard: Shard,
        path: impl AsRef<Path>,
        watcher: TrainingWatcher<'_>,
    ) -> Result<()> {
        let (header, feed) = self.open_shard(source, shard)?;
        let (shape, stage) = ([header.rows().len(), header.columns.width()], feed.stage);
        row_file::write(path.as_ref(), (FORMAT, &header), shape, |append| {
            (feed.pour)(&mut |block| {
                append(block.rows)?;
                TrainingProgress::report_rows(stage, block.share_done, watcher)
            })
        })
    }

    /// Whether the file is the one that [`Self::simulate`] would write, by its header and length.
    pub fn has_simulated(
        &self,
        source: Source<'_>,
        shard: Shard,
        path: impl AsRef<Path>,
    ) -> Result<bool> {
        let (header, _) = self.open_shard(source, shard)?;
        Ok(Header::of(path.as_ref()).is_ok_and(|found| found == Some(header)))
    }

    fn open_shard<'a>(&self, source: Source<'a>, shard: Shard) -> Result<(Header, Feed<'a>)> {
        self.options.check()?;
        let (seed, simulations) = (self.options.seed, self.options.simulations);
        ensure!(
            shard.is_possible(simulations),
            Argument,
            "shard is {} and shards is {}; count the shard from 0, and make no more of them than \
             the {simulations} training.simulations",
            shard.index,
            shard.count
        );
        let feed = simulator::open(source, shard.rows(simulations), &self.options, self.threads)?;
        let header = Header {
            version: FORMAT.version,
            exoflow_version: env!("CARGO_PKG_VERSION").into(),
            columns: feed.columns.clone(),
            seed,
            simulations,
            shard,
        };
        Ok((header, feed))
    }
}

impl Header {
    /// `None` if the file is of another kind.
    pub(super) fn of(path: &Path) -> Result<Option<Self>> {
        Ok(open_file(path)?.map(|(header, _)| header))
    }

    fn rows(&self) -> Range<usize> {
        self.shard.rows(self.simulations)
    }
}

fn open_file(path: &Path) -> Result<Option<(Header, RowReader)>> {
    let opened = RowReader::open::<Header>(FORMAT, path).map_err(|error| error.in_file(path))?;
    if let Some((header @ Header { columns, shard, simulations, .. }, reader)) = &opened {
        let is_whole = shard.is_possible(*simulations)
            && (reader.rows_left, reader.width) == (header.rows().len(), columns.width())
            && columns.prior.as_ref().is_none_or(|it| it.dim() == columns.parameters.len());
        if !is_whole {
            return Err(FORMAT.damaged("its header does not suit its rows").in_file(path));
        }
    }
    Ok(opened)
}

/// The rows of whole sets, in an order that does not depend on the files' names or number.
pub(super) fn open(mut shards: Vec<(PathBuf, Header)>) -> Result<Feed<'static>> {
    shards.sort_by_key(|(_, header)| (header.seed, header.rows().start));
    let (first_path, first) = &shards[0];
    if let Some((path, _)) = shards.iter().find(|(_, other)| other.columns != first.columns) {
        return Err(Error::Format(format!(
            "{path:?} and {first_path:?} differ in their model, prior or columns; train on the \
             shards of one model"
        )));
    }
    shards.chunk_by(|one, next| one.1.seed == next.1.seed).try_for_each(ensure_whole)?;

    let columns = first.columns.clone();
    let len = shards.iter().map(|(_, header)| header.rows().len()).sum::<usize>();
    let block_rows = columns.block_rows();
    let pour = move |sink: Sink<'_>| {
        let mut done = 0;
        for (path, header) in &shards {
            let reopened = open_file(path)?.filter(|(now, _)| now == header);
            let (_, mut reader) = reopened.ok_or_else(|| changed(path))?;
            while reader.rows_left > 0 {
                let first = header.rows().end - reader.rows_left;
                let rows = reader.next(block_rows).map_err(|error| error.in_file(path))?;
                done += rows.nrows();
                let place = |row: usize, _| format!("simulation {} in {path:?}", first + row);
                let share_done = done as f64 / len as f64;
                sink(Block { rows: rows.view(), share_done, place: &place })?;
            }
        }
        Ok(())
    };
    let pour = Box::new(pour);
    Ok(Feed { columns, len: Some(len), is_simulated: true, stage: READING, pour })
}

/// A shard that is missing may be one whose job died of its points, so the rest could be biased.
fn ensure_whole(set: &[(PathBuf, Header)]) -> Result<()> {
    let Header { seed, simulations, shard: Shard { count, .. }, .. } = set[0].1;
    let missing = |row: usize| {
        let starts_later = |&index: &usize| Shard { index, count }.rows(simulations).end > row;
        let index = (row as u128 * count as u128 / simulations as u128) as usize;
        let index = (index..count).find(starts_later).unwrap_or(index);
        Error::Format(format!(
            "training.tables lacks shard {index} of {count}, counted from 0, of the set with seed \
             {seed}; simulate it, or add its file"
        ))
    };
    let mut end = 0;
    for (path, header) in set {
        ensure!(
            header.rows().start >= end && header.simulations == simulations,
            Format,
            "{path:?} repeats rows of another shard; remove one, and give each set its own \
             training.seed"
        );
        if header.rows().start > end {
            return Err(missing(end));
        }
        end = header.rows().end;
    }
    if end < simulations { Err(missing(end)) } else { Ok(()) }
}
