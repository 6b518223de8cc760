//! Which of our files a file is, from its first bytes.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use exoflow::header_keys;

use crate::results;

const STARTS: [(&[u8], Kind); 8] = [
    (b"exoflow-checkpt", Kind::Checkpoint),
    (b"{\"calibration\":", Kind::Calibration),
    (b"{\n  \"verdict\":", Kind::Summary),
    (b"name,line,status,remarks,", Kind::Interiors),
    (b"{\"exoflow characterise\":", Kind::Journal),
    (b"# exoflow ", Kind::CommentedTable),
    (b"\x89PNG", Kind::Picture),
    (b"<?xml", Kind::Picture),
];
/// PyTorch saves a zip archive or, before its release 1.6, a pickle.
const PYTORCH_STARTS: [&[u8]; 2] = [b"PK", b"\x80"];
/// A safetensors file starts with the length of its JSON, and then the JSON.
const LENGTH_BYTES: usize = size_of::<u64>();
/// exoflow writes its header first, so that its key lies within so many bytes.
const START_BYTES: u64 = 128;
const HEADER_KEYS: [(&str, Kind); 4] = [
    (header_keys::WEIGHTS, Kind::Weights),
    (header_keys::POSTERIOR, Kind::Posterior),
    (header_keys::SHARD, Kind::Shard),
    (header_keys::TRAINING_CHECKPOINT, Kind::TrainingCheckpoint),
];

#[derive(Clone, Copy)]
pub enum Kind {
    RunFile,
    Weights,
    Posterior,
    Checkpoint,
    Shard,
    TrainingCheckpoint,
    Calibration,
    Summary,
    Export,
    Interiors,
    Journal,
    CommentedTable,
    Picture,
}

impl Kind {
    pub fn of(path: &Path) -> Result<Self> {
        let name = path.display();
        if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml")) {
            return Ok(Self::RunFile);
        }
        let start = start_of(path).with_context(|| format!("cannot read \"{name}\""))?;
        if let Some((_, kind)) = STARTS.into_iter().find(|(bytes, _)| start.starts_with(bytes)) {
            return Ok(kind);
        }
        let json = String::from_utf8_lossy(start.get(LENGTH_BYTES..).unwrap_or_default());
        match HEADER_KEYS.into_iter().find(|(key, _)| json.contains(&format!("\"{key}\""))) {
            Some((_, kind)) => Ok(kind),
            None if results::is_export(path) => Ok(Self::Export),
            None if json.starts_with('{')
                || PYTORCH_STARTS.iter().any(|it| start.starts_with(it)) =>
            {
                bail!(
                    "\"{name}\" is no file of exoflow; for a network from PyTorch, use \
                     `exoflow import`"
                )
            }
            None => bail!(
                "\"{name}\" is no file that exoflow writes, and a run file's name ends in .toml; \
                 to check a spectrum, describe a run file that names it"
            ),
        }
    }
}

fn start_of(path: &Path) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path)?.take(START_BYTES).read_to_end(&mut start)?;
    Ok(start)
}
