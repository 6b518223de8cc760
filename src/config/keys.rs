//! Finding and changing keys, also by the dotted names that a command line gives.

use std::path::Path;

use toml::{Table, Value};

use super::paths::{self, items_of};
use crate::error::{Error, Result, ensure};

/// The one list of tables.
const LIST: &str = "spectrum";
/// More than any key of the schema has.
const MAX_NAMES: usize = 8;

/// Replaces the value of one key. A value that is not TOML is a string, since a shell takes quotes
/// away.
pub(super) fn assign(table: &mut Table, key: &str, value: &str) -> Result<()> {
    let mut names: Vec<&str> = key.split('.').collect();
    ensure!(
        !names.contains(&"") && names.len() <= MAX_NAMES,
        Config,
        "the key is \"{key:.80}\"; write it with dots, such as retrieval.seed"
    );
    let number = match names[..] {
        [LIST, number, _, ..] => number.parse().ok(),
        _ => None,
    };
    if number.is_some() {
        names.remove(1);
    }

    let mut change = Table::new();
    insert(&mut change, &names, value.parse().unwrap_or_else(|_| value.into()));
    paths::anchor(&mut change, Path::new(""))?;
    let anchored = find(&change, &names.join(".")).cloned();
    let value = anchored.ok_or_else(|| Error::Internal(format!("{key} was lost")))?;
    match names[..] {
        [LIST, _, ..] => insert(list_item(table, number)?, &names[1..], value),
        _ => insert(table, &names, value),
    }
    Ok(())
}

fn insert(table: &mut Table, names: &[&str], value: Value) {
    let Some((&name, inner_names)) = names.split_first() else { return };
    match (table.get_mut(name), inner_names) {
        (_, []) => drop(table.insert(name.into(), value)),
        (Some(Value::Table(inner)), _) => insert(inner, inner_names, value),
        _ => {
            let mut inner = Table::new();
            insert(&mut inner, inner_names, value);
            table.insert(name.into(), inner.into());
        }
    }
}

/// The `[[spectrum]]` with this number from 1, or the only one. With none, one is made.
fn list_item(table: &mut Table, number: Option<usize>) -> Result<&mut Table> {
    let items = items_of(table.entry(LIST).or_insert_with(|| vec![Table::new()].into()));
    let count = items.len();
    let number = number.or((count == 1).then_some(1));
    let item = number.and_then(|number| items.get_mut(number.checked_sub(1)?)?.as_table_mut());
    item.ok_or_else(|| {
        Error::Config(format!(
            "say which [[{LIST}]] table to change: {LIST}.N.KEY, with N from 1 to {count}"
        ))
    })
}

pub(super) fn find<'a>(table: &'a Table, key: &str) -> Option<&'a Value> {
    let mut names = key.split('.');
    let first = table.get(names.next()?)?;
    names.try_fold(first, |value, name| value.get(name))
}

pub(super) fn merge(table: &mut Table, changes: Table) {
    for (key, change) in changes {
        match (table.get_mut(&key), change) {
            (Some(Value::Table(inner)), Value::Table(changes)) => merge(inner, changes),
            (_, value) => drop(table.insert(key, value)),
        }
    }
}
