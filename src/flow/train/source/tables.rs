//! Rows from the files of `training.tables`.

use std::fs;
use std::path::{Path, PathBuf};

use ndarray::{Array2, s};

use super::choice::Choice;
use super::{Block, Columns, Feed, OBSERVABLES, PARAMETERS, READING, Sink, changed, shard};
use crate::error::{Error, Result, ensure};
use crate::flow::TrainingOptions;
use crate::formats::bulk::{self, Part};
use crate::numerics::memory;

/// Every file is checked before the first is read.
pub(super) fn open(options: &TrainingOptions) -> Result<Feed<'static>> {
    let (mut shards, mut tables) = (Vec::new(), Vec::new());
    for path in files(&options.tables)? {
        match shard::Header::of(&path)? {
            Some(header) => shards.push((path, header)),
            None => tables.push(path),
        }
    }
    match (shards.first(), tables.first()) {
        (Some(_), None) => shard::open(shards),
        (None, Some(_)) => open_tables(tables, options.clone()),
        (Some((shard, _)), Some(table)) => Err(Error::Format(format!(
            "training.tables holds the shard {shard:?}, and {table:?}, which is none; keep shards \
             in a folder of their own"
        ))),
        (None, None) => Err(Error::Config(format!(
            "training.tables is {:?}, which holds no file; name the tables, or their folder",
            options.tables
        ))),
    }
}

/// A folder stands for its files in the order of their names. Drafts, like all hidden files, are
/// passed over.
fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let failed = |cause| Error::io("list", path, &cause);
        let start = files.len();
        for entry in fs::read_dir(path).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            if entry.path().is_file() && !entry.file_name().as_encoded_bytes().starts_with(b".") {
                files.push(entry.path());
            }
        }
        files[start..].sort();
    }
    Ok(files)
}

fn open_tables(paths: Vec<PathBuf>, options: TrainingOptions) -> Result<Feed<'static>> {
    let columns = OpenTable::new(&paths[0], &options)?.choice.columns;
    for path in &paths[1..] {
        ensure!(
            OpenTable::new(path, &options)?.choice.columns == columns,
            Format,
            "{path:?} and {:?} differ in the names, number or units of their columns; give tables \
             of one layout",
            paths[0]
        );
    }
    let expected = columns.clone();
    let pour = move |sink: Sink<'_>| {
        for (index, path) in paths.iter().enumerate() {
            let share_of_all = |share: f64| (index as f64 + share) / paths.len() as f64;
            OpenTable::new(path, &options)?.pour(&expected, share_of_all, sink)?;
        }
        Ok(())
    };
    Ok(Feed { columns, len: None, is_simulated: false, stage: READING, pour: Box::new(pour) })
}

struct OpenTable<'a> {
    path: &'a Path,
    parts: Vec<Part>,
    choice: Choice,
}

impl<'a> OpenTable<'a> {
    fn new(path: &'a Path, options: &TrainingOptions) -> Result<Self> {
        let arrays = [PARAMETERS.array, OBSERVABLES.array].map(String::from);
        let wanted = [&options.parameters, &options.observables, &arrays[..]].concat();
        let open = || {
            let parts = bulk::open(path, &wanted, &options.scratch_folder())?;
            Ok(Self { path, choice: Choice::new(&parts, options)?, parts })
        };
        open().map_err(|error: Error| error.in_file(path))
    }

    fn pour(
        mut self,
        expected: &Columns,
        share_of_all: impl Fn(f64) -> f64,
        sink: Sink<'_>,
    ) -> Result<()> {
        let (path, mut first) = (self.path, 0);
        if self.choice.columns != *expected {
            return Err(changed(path));
        }
        loop {
            let (rows, share) = self.next_block().map_err(|error| error.in_file(path))?;
            if rows.nrows() == 0 {
                return Ok(());
            }
            let place = |row: usize, _| format!("row {} of {path:?}", first + row + 1);
            sink(Block { rows: rows.view(), share_done: share_of_all(share), place: &place })?;
            first += rows.nrows();
        }
    }

    /// With the share of the file that has been read.
    fn next_block(&mut self) -> Result<(Array2<f64>, f64)> {
        let columns = &self.choice.columns;
        let (mut block, mut share) = (None, 0.0);
        for picks in &self.choice.picks {
            let part = &mut self.parts[picks.part];
            let rows = part.rows.next(&picks.sources, columns.block_rows())?;
            let block = match &mut block {
                Some(block) => block,
                None => block.insert(memory::zeros(rows.nrows(), columns.width(), "rows")?),
            };
            ensure!(
                rows.nrows() == block.nrows(),
                Format,
                "`{}` has another length than the other arrays; each must have one row for each \
                 simulation",
                part.name
            );
            for (values, &target) in rows.columns().into_iter().zip(&picks.targets) {
                block.slice_mut(s![.., target]).assign(&values);
            }
            share = part.rows.share_read();
        }
        Ok((block.unwrap_or_default(), share))
    }
}
