//! The files of training, by their headers. Their checksums are verified when they are used.

use std::path::Path;

use anyhow::Result;
use exoflow::header_keys;
use serde_json::Value;

use super::{Description, quoted};
use crate::header;
use crate::table::Table;

pub fn shard(path: &Path) -> Result<Description> {
    let json = header::read(path, header_keys::SHARD)?;
    let (shard, columns) = (&json["shard"], &json["columns"]);
    let mut table = Table::default();
    table.add(["shard", &format!("{} of {}, counted from 0", shard["index"], shard["count"])]);
    table.add(["simulations", &format!("{} in the whole set", json["simulations"])]);
    table.add(["seed", &json["seed"].to_string()]);
    table.add(["parameters", &names(&columns["parameters"])]);
    table.add(["observables", &names(&columns["observables"])]);
    table.add(["made by", &format!("exoflow {}", text(&json["exoflow_version"]))]);
    let paragraphs =
        vec![table.to_string(), quoted("The model's settings", text(&columns["model_settings"]))];
    Ok(Description { kind: "shard of simulations", paragraphs, json })
}

pub fn checkpoint(path: &Path) -> Result<Description> {
    let json = header::read(path, header_keys::TRAINING_CHECKPOINT)?;
    let recipe = &json["recipe"];
    let mut table = Table::default();
    table.add([
        "epochs",
        &format!("{} of at most {}", json["epochs_done"], recipe["training"]["epochs"]),
    ]);
    table.add(["rows of the next", &json["rows_done"].to_string()]);
    table.add(["made by", &format!("exoflow {}", text(&json["exoflow_version"]))]);
    let mut keys = Table::default();
    for name in ["network", "training"] {
        let given = recipe[name].as_object().into_iter().flatten().filter(|(_, it)| !it.is_null());
        given.for_each(|(key, value)| keys.add([format!("{name}.{key}"), value.to_string()]));
    }
    let paragraphs = vec![table.to_string(), keys.to_string()];
    Ok(Description { kind: "training checkpoint", paragraphs, json })
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A spectrum's would fill the screen.
fn names(quantities: &Value) -> String {
    const MAX_LISTED: usize = 20;
    let names: Vec<&str> =
        quantities.as_array().into_iter().flatten().map(|it| text(&it["name"])).collect();
    match names[..] {
        [first, .., last] if names.len() > MAX_LISTED => {
            format!("{}, from {first} to {last}", names.len())
        }
        _ => names.join(", "),
    }
}
