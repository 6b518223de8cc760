//! Si/Fe and Mg/Fe as plain ratios, however a row gives them.

use std::ops::RangeInclusive;

use super::measure::Cells;
use super::options::Sun;
use super::planet::{Measured, Omission, Ratio};
use super::vocabulary::{Fact, Part, Quantity, Unit, joined};

/// Stars with planets lie well within this. A value on the scale where hydrogen is 12 does not.
const ABUNDANCES_DEX: RangeInclusive<f64> = -3.0..=1.5;
const LARGEST_ERROR_DEX: f64 = 1.0;
/// Stars have ratios above this, and values in dex below it. The Sun's ratios are 1.1 and 1.2.
const LEAST_UNSTATED_RATIO: f64 = 0.6;

#[derive(Default)]
pub(super) struct Abundances {
    pub si_fe: Option<Ratio>,
    pub mg_fe: Option<Ratio>,
    pub correlation: f64,
}

pub(super) fn read(
    cells: Cells,
    sun: Sun,
    notes: &mut Vec<String>,
) -> Result<Abundances, Omission> {
    let elements =
        [(Quantity::SiFe, Quantity::SiH, sun.si), (Quantity::MgFe, Quantity::MgH, sun.mg)];
    let mut ratios = [None; 2];
    // The share of each ratio's error that comes from iron.
    let mut iron_shares = [0.0; 2];
    for (index, (over_iron, over_hydrogen, solar)) in elements.into_iter().enumerate() {
        let solar_dex = solar - sun.fe;
        ratios[index] = stated_ratio(cells, over_iron, solar_dex)?;
        if ratios[index].is_some() {
            continue;
        }
        let Some(element) = in_dex(cells, over_hydrogen)? else { continue };
        let iron = if has_iron(cells) { in_dex(cells, Quantity::FeH)? } else { None };
        let Some(iron) = iron else {
            notes.push(format!("{over_hydrogen} is not used, for there is no [Fe/H]"));
            continue;
        };
        let dex = element.minus(iron);
        ratios[index] = Some(from_dex(dex, solar_dex));
        iron_shares[index] = iron.mean_sigma() / dex.mean_sigma();
    }
    if ratios.iter().flatten().any(|ratio| ratio.is_from_dex) {
        let Sun { si, mg, fe } = sun;
        notes.push(format!("dex count from a Sun of Si {si}, Mg {mg} and Fe {fe}"));
    }
    let [si_fe, mg_fe] = ratios;
    Ok(Abundances { si_fe, mg_fe, correlation: iron_shares.iter().product() })
}

/// The Archive's `st_met` counts only where `st_metratio` says that it is of iron.
fn has_iron(Cells { layout, row }: Cells) -> bool {
    !layout.is_iron_a_metallicity || joined(layout.cell_of(row, Fact::MetallicityKind)) == "feh"
}

fn stated_ratio(
    cells: Cells,
    quantity: Quantity,
    solar_dex: f64,
) -> Result<Option<Ratio>, Omission> {
    let unit = cells.layout.field(quantity, Part::Value).and_then(|field| field.unit);
    if unit == Some(Unit::Dex) {
        return Ok(in_dex(cells, quantity)?.map(|dex| from_dex(dex, solar_dex)));
    }
    if unit.is_none() && cells.measured(quantity)?.is_some_and(|it| it.value < LEAST_UNSTATED_RATIO)
    {
        let cause = "so small a value could be in dex; end the column's name with _dex or _ratio, \
                     or give the abundance unit (--abundance-unit)";
        return Err(cells.impossible(quantity, cause));
    }
    let measured = cells.positive(quantity)?;
    Ok(measured.map(|measured| Ratio { measured: measured.rounded(), is_from_dex: false }))
}

fn in_dex(cells: Cells, quantity: Quantity) -> Result<Option<Measured>, Omission> {
    let Some(dex) = cells.measured(quantity)? else { return Ok(None) };
    if !ABUNDANCES_DEX.contains(&dex.value)
        || dex.sigma_minus.max(dex.sigma_plus) > LARGEST_ERROR_DEX
    {
        let (least, most) = ABUNDANCES_DEX.into_inner();
        let cause = format!(
            "in dex from the Sun it must be from {least} to {most}, with errors of at most \
             {LARGEST_ERROR_DEX}"
        );
        return Err(cells.impossible(quantity, &cause));
    }
    Ok(Some(dex))
}

fn from_dex(dex: Measured, solar_dex: f64) -> Ratio {
    let ratio_at = |step: f64| 10_f64.powf(solar_dex + dex.value + step);
    let value = ratio_at(0.0);
    let measured = Measured {
        value,
        sigma_minus: value - ratio_at(-dex.sigma_minus),
        sigma_plus: ratio_at(dex.sigma_plus) - value,
    };
    Ratio { measured: measured.rounded(), is_from_dex: true }
}
