//! The separate modes of weighted draws.
//!
//! The draws are cut along a plane that lies in a valley, and so is each part, until none has a
//! valley. A mode that another wraps around stays joined to it.

mod directions;
#[cfg(test)]
mod tests;
mod valley;

use nalgebra::{DMatrix, DVector};
use ndarray::ArrayView2;

use self::valley::{Draw, Valley};
use crate::error::Result;
use crate::numerics::memory;

/// Lighter draws go with the others, and have no say.
const NEGLIGIBLE_WEIGHT: f64 = 1e-12;
/// A periodic axis is opened in the lightest of so many cells.
const CELLS_PER_PERIOD: usize = 32;
/// That cell may hold this share of a mean one. Otherwise the draws go all the way round.
const MAX_SEAM_DENSITY: f64 = 0.25;

/// The draws of a posterior, in the coordinates that may tell its modes apart.
pub(super) struct Cloud<'a> {
    /// One draw a row.
    pub points: ArrayView2<'a, f64>,
    /// They add up to one.
    pub weights: &'a [f64],
    pub ln_likelihoods: &'a [f64],
    /// For each coordinate, its two ends if they meet.
    pub periods: &'a [Option<[f64; 2]>],
}

impl Cloud<'_> {
    /// The rows of each mode, with the heaviest mode first. Each row is in just one.
    pub(super) fn modes(&self) -> Result<Vec<Vec<usize>>> {
        let mut open = vec![memory::collected(0..self.weights.len(), "modes")?];
        let mut modes = Vec::new();
        while let Some(rows) = open.pop() {
            match self.cut(&rows)? {
                Some(parts) => open.extend(parts),
                None => modes.push(rows),
            }
        }
        modes.sort_by(|first, second| self.weight_of(second).total_cmp(&self.weight_of(first)));
        Ok(modes)
    }

    fn weight_of(&self, rows: &[usize]) -> f64 {
        rows.iter().map(|&row| self.weights[row]).sum()
    }

    /// The two sides of the most significant valley.
    fn cut(&self, rows: &[usize]) -> Result<Option<[Vec<usize>; 2]>> {
        let axes = self.unrolled(rows)?;
        let total = self.weight_of(rows);
        let shares = memory::collected(rows.iter().map(|&row| self.weights[row] / total), "modes")?;
        let oblique = directions::projections(&axes, &DVector::from_vec(shares));

        let mut best: Option<(Valley, _)> = None;
        for positions in axes.column_iter().chain(oblique.column_iter()) {
            if let Some(valley) = valley::find(self.draws_at(rows, positions.as_slice())?)?
                && best.is_none_or(|(known, _)| valley.significance > known.significance)
            {
                best = Some((valley, positions));
            }
        }
        let sides = best.map(|(valley, positions)| {
            [true, false].map(|is_below| {
                let placed = rows.iter().zip(positions.iter());
                let on_side = placed.filter(|&(_, &at)| (at < valley.position) == is_below);
                on_side.map(|(&row, _)| row).collect::<Vec<_>>()
            })
        });
        Ok(sides.filter(|sides| sides.iter().all(|side| !side.is_empty())))
    }

    fn draws_at(&self, rows: &[usize], positions: &[f64]) -> Result<Vec<Draw>> {
        let best_ln_l = rows.iter().map(|&row| self.ln_likelihoods[row]).fold(f64::MIN, f64::max);
        let draw = |(&row, &position): (&usize, &f64)| Draw {
            position,
            weight: self.weights[row],
            ln_l: self.ln_likelihoods[row] - best_ln_l,
        };
        let mut draws = memory::collected(rows.iter().zip(positions).map(draw), "modes")?;
        draws.retain(|draw| draw.weight > NEGLIGIBLE_WEIGHT);
        Ok(draws)
    }

    /// These rows, with each periodic axis opened where it is empty, or else left out.
    fn unrolled(&self, rows: &[usize]) -> Result<DMatrix<f64>> {
        let mut values = Vec::new();
        memory::reserve(&mut values, rows.len() * self.periods.len(), "modes")?;
        for (axis, period) in self.periods.iter().enumerate() {
            let positions = rows.iter().map(|&row| self.points[[row, axis]]);
            let Some([lower, upper]) = *period else {
                values.extend(positions);
                continue;
            };
            let weighted = positions.clone().zip(rows.iter().map(|&row| self.weights[row]));
            let (seam, weight) = valley::lightest_cell::<CELLS_PER_PERIOD>(lower..upper, weighted);
            if weight * CELLS_PER_PERIOD as f64 <= MAX_SEAM_DENSITY * self.weight_of(rows) {
                values.extend(positions.map(|at| (at - seam).rem_euclid(upper - lower)));
            }
        }
        Ok(DMatrix::from_vec(rows.len(), values.len() / rows.len(), values))
    }
}
