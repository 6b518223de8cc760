//! A flow's posterior for each held-out row, which is reduced to a few numbers and dropped.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut1, Axis, aview1};
use rand::Rng;

use super::coverage::{CONFIDENCES, calibration_error, coverage_errors};
use super::recalculation::Recalculator;
use super::{Calibration, CalibrationOptions, Latent, Recalculation};
use crate::error::{Error, Result, ensure};
use crate::flow::Flow;
use crate::numerics::order::{quantile, range_of};
use crate::numerics::random::{self, Purpose, Stream};
use crate::numerics::{Threads, memory, normal};
use crate::posterior::Marginal;
use crate::problem::Model;

const WHAT: &str = "the calibration";

impl Flow {
    /// Judges the network on rows that it was not trained on: `theta` holds their true parameters.
    /// A model adds the recalculation error, at one call for each draw.
    pub fn calibrate(
        &self,
        theta: ArrayView2<'_, f64>,
        conditions: ArrayView2<'_, f64>,
        model: Option<&dyn Model>,
        options: &CalibrationOptions,
        threads: Threads,
    ) -> Result<Calibration> {
        options.check()?;
        let (description, (rows, dim)) = (self.description(), theta.dim());
        ensure!(rows > 0, Argument, "theta is empty; give the parameters of the held-out rows");
        let recalculator = model.map(|model| Recalculator::new(model, description)).transpose()?;
        let latent = self.latent(theta, conditions, threads)?;

        let recalculated = if model.is_some() { description.observables.len() } else { 0 };
        let table = |width: usize| memory::zeros(rows, width, WHAT);
        let (mut ranks, mut modes, mut widths) = (table(dim)?, table(dim)?, table(dim)?);
        let (mut errors, mut rejected) = (table(recalculated)?, memory::filled(rows, 0.0, WHAT)?);
        let jobs =
            (ranks.outer_iter_mut().zip(modes.outer_iter_mut()).zip(widths.outer_iter_mut()))
                .zip(errors.outer_iter_mut().zip(&mut rejected))
                .enumerate();
        threads.for_each(jobs, |(row, (((ranks, modes), widths), (errors, rejected)))| {
            let stream = &mut random::stream(options.seed, Purpose::Calibration, row);
            let condition = conditions.row(row.min(conditions.nrows() - 1));
            let draws = self.draws_for_row(row, condition, options.draws, stream)?;
            summarise(&draws, theta.row(row), stream, [ranks, modes, widths])?;
            if let Some(recalculator) = &recalculator {
                *rejected = recalculator.fill(draws.view(), condition, errors)?;
            }
            Ok(())
        })?;

        let mut curves = Array2::zeros((dim, CONFIDENCES));
        for (mut curve, ranks) in curves.outer_iter_mut().zip(ranks.columns()) {
            curve.assign(&aview1(&coverage_errors(ranks)?));
        }
        let rmse: Array1<f64> =
            (0..dim).map(|at| rmse(modes.column(at), theta.column(at))).collect();
        let ranges = description.parameter_ranges.iter().zip(theta.columns());
        let spans = ranges.map(|(&[least, most], truths)| {
            // An imported flow may not know its training range.
            let [least, most] =
                if (most - least).is_finite() { [least, most] } else { range_of(truths) };
            most - least
        });
        let recalculation =
            model.map(|_| Recalculation::of(&description.observables, errors, rejected.into()));
        Ok(Calibration {
            parameters: description.parameters.clone(),
            calibration_error: ranks
                .columns()
                .into_iter()
                .map(calibration_error)
                .collect::<Result<_>>()?,
            coverage_errors: curves,
            width_68: widths.map_axis(Axis(0), |widths| quantile(widths.iter().copied(), 0.5)),
            nrmse: rmse.iter().zip(spans).map(|(rmse, span)| rmse / span).collect(),
            rmse,
            modes,
            ranks,
            latent,
            recalculation: recalculation.transpose()?,
        })
    }

    /// It also checks every row, before the long part of the work.
    fn latent(
        &self,
        theta: ArrayView2<'_, f64>,
        conditions: ArrayView2<'_, f64>,
        threads: Threads,
    ) -> Result<Latent> {
        let z = self.forward(theta, conditions, threads)?;
        match z.ln_dets.iter().position(|ln_det| !ln_det.is_finite()) {
            None => Latent::of(z.points),
            Some(row) => Err(Error::Argument(format!(
                "row {row} of theta is {}, which is outside the flow's prior; draw the held-out \
                 rows from the prior that it was trained on",
                theta.row(row)
            ))),
        }
    }

    /// The few draws that overflow are left out, as a posterior leaves them out.
    fn draws_for_row(
        &self,
        row: usize,
        condition: ArrayView1<'_, f64>,
        count: usize,
        stream: &mut Stream,
    ) -> Result<Array2<f64>> {
        let z = normal::draw_rows(count, self.description().parameters.len(), stream)?;
        let draws = self.inverse_or_nan(z.view(), condition.insert_axis(Axis(0)))?;
        let finite: Vec<usize> = (0..count).filter(|&draw| !draws.ln_dets[draw].is_nan()).collect();
        ensure!(
            2 * finite.len() > count,
            Numerical,
            "the network overflows for most draws of held-out row {row}; its condition lies far \
             outside the training range"
        );
        Ok(draws.points.select(Axis(0), &finite))
    }
}

fn summarise(
    draws: &Array2<f64>,
    truth: ArrayView1<'_, f64>,
    stream: &mut Stream,
    [mut ranks, mut modes, mut widths]: [ArrayViewMut1<'_, f64>; 3],
) -> Result<()> {
    let count = draws.nrows() as f64;
    for (index, column) in draws.columns().into_iter().enumerate() {
        let marginal = Marginal::new(column)?;
        // A random place in the truth's gap between two draws makes the rank exactly uniform.
        let draws_below = count * marginal.rank(truth[index])?;
        ranks[index] = (draws_below + stream.random::<f64>()) / (count + 1.0);
        modes[index] = marginal.mode();
        widths[index] = marginal.width_68();
    }
    Ok(())
}

fn rmse(estimates: ArrayView1<'_, f64>, truths: ArrayView1<'_, f64>) -> f64 {
    let squares = estimates.iter().zip(truths).map(|(estimate, truth)| (estimate - truth).powi(2));
    (squares.sum::<f64>() / truths.len() as f64).sqrt()
}
