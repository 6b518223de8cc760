//! The linker's version script, which gives each symbol the release that added it.

use std::fmt::Write;

use crate::Result;
use crate::api::Api;

pub fn write(api: &Api) -> Result<String> {
    let mut out = String::from("/* Generated from src/capi by `make generate`; do not edit. */\n");
    let mut previous = None;
    for ((major, minor), functions) in &api.releases {
        let node = format!("EXOFLOW_{major}.{minor}");
        writeln!(out, "{node} {{\n  global:")?;
        for function in functions {
            writeln!(out, "    {function};")?;
        }
        match previous.replace(node) {
            None => writeln!(out, "  local:\n    *;\n}};")?,
            Some(parent) => writeln!(out, "}} {parent};")?,
        }
    }
    Ok(out)
}
