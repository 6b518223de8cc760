//! The keys whose values are paths.

use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::error::{Error, Result};

/// Each is a path or a list of them, and any table on the way may be a list of tables.
const PATH_KEYS: [&str; 10] = [
    "model.water_table",
    "model.opacities",
    "spectrum.file",
    "retrieval.checkpoint",
    "retrieval.predictive",
    "retrieval.proposal",
    "training.tables",
    "training.checkpoint",
    "training.scratch",
    "import.check_rows",
];

/// Makes each path absolute, since a host may change its directory before one is used.
pub(super) fn anchor(table: &mut Table, folder: &Path) -> Result<()> {
    for key in PATH_KEYS {
        for value in values_at(table, key) {
            if let Value::String(text) = value {
                *text = absolute(text, folder)
                    .map_err(|problem| Error::Config(format!("{key} is {text:?}, {problem}")))?;
            }
        }
    }
    Ok(())
}

fn values_at<'a>(table: &'a mut Table, key: &str) -> Vec<&'a mut Value> {
    let (name, rest) = key.split_once('.').map_or((key, None), |(name, rest)| (name, Some(rest)));
    let items = table.get_mut(name).into_iter().flat_map(items_of);
    let Some(rest) = rest else { return items.collect() };
    items.filter_map(Value::as_table_mut).flat_map(|inner| values_at(inner, rest)).collect()
}

fn absolute(text: &str, folder: &Path) -> Result<String, &'static str> {
    let path = folder.join(text);
    // Such a name is legal, so a file that has it is still found.
    if let Some(problem) = foreign_notation(text).filter(|_| !path.exists()) {
        return Err(problem);
    }
    let absolute = std::path::absolute(path).map(PathBuf::into_os_string);
    let absolute = absolute.ok().and_then(|path| path.into_string().ok());
    absolute.ok_or("which cannot be resolved; give an absolute path")
}

fn foreign_notation(text: &str) -> Option<&'static str> {
    let has_drive = matches!(text.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', b'/', ..]);
    // Between double quotes, the `\t` of `data\transit.csv` has become a tab.
    let had_backslash = text.contains(|letter: char| letter == '\\' || letter.is_control());
    if has_drive || had_backslash {
        Some("which is written for Windows; give its place on this system, with / between folders")
    } else if text.starts_with("~/") {
        Some("and only a shell knows what ~ means; write the home folder out")
    } else {
        None
    }
}

/// The items of a list, or a lone value.
pub(super) fn items_of(value: &mut Value) -> &mut [Value] {
    match value {
        Value::Array(items) => items,
        lone => std::slice::from_mut(lone),
    }
}
