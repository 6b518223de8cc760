//! Water from a user's AQUA table, bilinear in ln P and ln T.

use super::WaterState;
use crate::formats::aqua::AquaTable;

/// `None` outside the table, or where its values are not physical.
pub(super) fn interpolate(
    table: &AquaTable,
    pressure_pa: f64,
    temperature_k: f64,
) -> Option<WaterState> {
    let rows = neighbours(&table.pressures_pa, pressure_pa)?;
    let columns = neighbours(&table.temperatures_k, temperature_k)?;
    let (mut ln_density, mut nabla_ad) = (0.0, 0.0);
    for (row, row_weight) in rows {
        for (column, column_weight) in columns {
            let weight = row_weight * column_weight;
            ln_density += weight * table.densities_kg_m3[[row, column]].ln();
            nabla_ad += weight * table.nabla_ad[[row, column]];
        }
    }
    let state = WaterState { density_kg_m3: ln_density.exp(), nabla_ad };
    (ln_density + nabla_ad).is_finite().then_some(state)
}

/// The two nodes around `value`, with their weights.
fn neighbours(nodes: &[f64], value: f64) -> Option<[(usize, f64); 2]> {
    let above = nodes.partition_point(|&node| node < value).max(1);
    let (low, high) = (nodes[above - 1], *nodes.get(above)?);
    let share = (value / low).ln() / (high / low).ln();
    (share >= 0.0).then_some([(above - 1, 1.0 - share), (above, share)])
}
