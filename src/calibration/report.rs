//! A calibration as a table for people to read.

use std::fmt;

use super::Calibration;
use super::coverage::noise_floor;
use crate::posterior::number;

impl fmt::Display for Calibration {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let observables = self.recalculation.iter().flat_map(|it| &it.observables);
        let names = self.parameters.iter().chain(observables).map(|it| it.name.chars().count());
        let width = names.max().unwrap_or(0);
        let line = |out: &mut fmt::Formatter<'_>, name: &str, cells: &[String]| {
            write!(out, "{:width$}", name.escape_debug().to_string())?;
            cells.iter().try_for_each(|cell| write!(out, " {cell:>11}"))?;
            writeln!(out)
        };

        line(out, "", &["error, %", "68 % width", "RMSE", "NRMSE"].map(String::from))?;
        for (at, parameter) in self.parameters.iter().enumerate() {
            let error_percent = 100.0 * self.calibration_error[at];
            let figures = [error_percent, self.width_68[at], self.rmse[at], self.nrmse[at]];
            line(out, &parameter.name, &figures.map(number))?;
        }
        if let Some(recalculation) = &self.recalculation {
            let rejected_percent = 100.0 * recalculation.rejected.mean().unwrap_or(0.0);
            writeln!(out, "\nrecalculation error, %; {rejected_percent:.2} % of draws rejected")?;
            line(out, "", &["16 %", "median", "84 %"].map(String::from))?;
            let rows = recalculation.percentiles_percent.rows();
            for (observable, row) in recalculation.observables.iter().zip(rows) {
                line(out, &observable.name, &row.mapv(number).to_vec())?;
            }
        }

        let largest = |most: f64, value: f64| most.max(value.abs());
        let covariances = self.latent.covariance.indexed_iter();
        let misses = covariances.map(|((row, column), value)| value - f64::from(row == column));
        writeln!(
            out,
            "\nlatent  at worst, a mean of {:.4}, a covariance off by {:.4} and a KS distance of {:.4}",
            self.latent.mean.iter().copied().fold(0.0, largest),
            misses.fold(0.0, largest),
            self.latent.distance.iter().copied().fold(0.0, largest)
        )?;
        let rows = self.ranks.nrows();
        let floor_percent = 100.0 * noise_floor(rows);
        write!(out, "rows    {rows}, where a perfect network's error averages {floor_percent:.2} %")
    }
}
