//! `exoflow plot corner`.

use anyhow::{Result, ensure};
use clap::Args;
use exoflow::Quantity;
use exoflow_plot::{Corner, CornerPosterior, Figure};

use super::distribution::Distribution;
use super::source::{Columns, Overlays, Source, index_of};
use super::{Notes, plain};
use crate::assignment::name_and_number;
use crate::shared::Shared;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    overlays: Overlays,
    #[command(flatten)]
    columns: Columns,
    /// True values to mark, with commas between: --truth w_core=0.3,w_vol=0.1
    #[arg(long = "truth", value_name = "NAME=VALUE", value_delimiter = ',')]
    #[arg(value_parser = name_and_number)]
    truths: Vec<(String, f64)>,
}

pub fn draw(arguments: &Arguments, shared: &Shared, notes: &mut Notes) -> Result<Figure> {
    shared.refuse_set()?;
    let sources = arguments.overlays.load(notes)?;
    let all = sources[0].posterior.columns();
    let chosen = arguments.columns.among(all, sources[0].posterior.dim())?;
    let quantities: Vec<&Quantity> = chosen.iter().map(|&index| &all[index]).collect();
    let mut truths = vec![None; all.len()];
    for (name, value) in &arguments.truths {
        truths[index_of("--truth", name, all)?] = Some(*value);
    }

    let mut posteriors = vec![summarise(&sources[0], chosen.iter().copied().map(Some), notes)?];
    for source in &sources[1..] {
        posteriors.push(summarise(source, matching_columns(source, &quantities)?, notes)?);
    }
    let quantities = quantities.into_iter().map(plain).collect();
    let truths = chosen.iter().map(|&index| truths[index]).collect();
    Ok(Corner { quantities, posteriors, truths }.draw())
}

/// An overlay may lack some, as a simpler model's does.
fn matching_columns(source: &Source, quantities: &[&Quantity]) -> Result<Vec<Option<usize>>> {
    let Source { name, posterior } = source;
    let columns: Vec<_> = quantities.iter().map(|it| posterior.column(&it.name).ok()).collect();
    ensure!(
        columns.iter().any(Option::is_some),
        "{name} has none of the first posterior's quantities; choose shared ones with --columns"
    );
    for (column, quantity) in columns.iter().zip(quantities) {
        let unit = column.map_or(&quantity.unit, |index| &posterior.columns()[index].unit);
        ensure!(
            *unit == quantity.unit,
            "{:?} has the unit {unit:?} in {name}, and {:?} in the first posterior; leave it out \
             of --columns",
            quantity.name,
            quantity.unit
        );
    }
    Ok(columns)
}

fn summarise(
    source: &Source,
    columns: impl IntoIterator<Item = Option<usize>>,
    notes: &mut Notes,
) -> Result<CornerPosterior> {
    let distribution = Distribution::new(source, &Vec::from_iter(columns), notes)?;
    let row_of = |row: usize| (0..row).map(|column| distribution.regions([column, row])).collect();
    let regions = (0..distribution.columns.len()).map(row_of).collect::<Result<_>>()?;
    let histograms = distribution.columns.into_iter().map(|it| Some(it?.histogram)).collect();
    Ok(CornerPosterior { name: source.name.clone(), histograms, regions })
}
