//! A function of one point, applied to each row of a batch.

use ndarray::{ArrayView2, ArrayViewMut2, Axis, aview1};

use super::Rejection;
use crate::error::{Result, ensure_finite, ensure_shape};
use crate::numerics::{Threads, memory};

/// Points in one job at most: enough to hide the queue when a point takes microseconds.
const POINTS_PER_JOB: usize = 32;
/// A small batch is cut finer, so that every thread has several jobs.
const JOBS_PER_THREAD: usize = 4;

/// An argument of a batch: its name, the values that a point has in it, and the array.
pub(super) struct Columns<Array>(pub &'static str, pub usize, pub Array);

/// Checks the shapes, and that the inputs are finite. The outputs of a rejected point are NaN, and
/// an output with no array is dropped.
pub(super) fn for_each_point<const INPUTS: usize, const OUTPUTS: usize>(
    inputs: [Columns<ArrayView2<'_, f64>>; INPUTS],
    mut outputs: [Columns<Option<ArrayViewMut2<'_, f64>>>; OUTPUTS],
    threads: Threads,
    function: impl Fn([&[f64]; INPUTS], [&mut [f64]; OUTPUTS]) -> Result<(), Rejection> + Sync,
) -> Result<()> {
    let points = inputs[0].2.nrows();
    for Columns(name, width, array) in &inputs {
        ensure_shape(name, array.dim(), (points, *width))?;
    }
    for Columns(name, width, array) in &outputs {
        array.iter().try_for_each(|array| ensure_shape(name, array.dim(), (points, *width)))?;
    }
    inputs.iter().try_for_each(|Columns(name, _, array)| ensure_finite(name, array))?;

    let job_len = (points / (JOBS_PER_THREAD * threads.count())).clamp(1, POINTS_PER_JOB);
    let input_widths = inputs.each_ref().map(|input| input.1);
    let output_widths = outputs.each_ref().map(|output| output.1);
    let mut output_chunks = (outputs.each_mut())
        .map(|output| output.2.as_mut().map(|array| array.axis_chunks_iter_mut(Axis(0), job_len)));
    let jobs = (0..points).step_by(job_len).map(|first| {
        (
            first..points.min(first + job_len),
            output_chunks.each_mut().map(|chunks| chunks.as_mut()?.next()),
        )
    });

    threads.for_each(jobs, |(rows, mut chunks)| {
        // The caller's arrays may have any strides, so each point goes through a contiguous copy.
        let scratch = |widths: &[usize]| memory::filled(widths.iter().sum(), 0.0, "one point");
        let (mut given, mut found) = (scratch(&input_widths)?, scratch(&output_widths)?);
        for (offset, row) in rows.enumerate() {
            let mut given = split(&mut given, input_widths);
            for (values, input) in given.iter_mut().zip(&inputs) {
                input.2.row(row).assign_to(&mut **values);
            }
            if function(given.map(|values| &*values), split(&mut found, output_widths)).is_err() {
                found.fill(f64::NAN);
            }
            for (values, chunk) in split(&mut found, output_widths).into_iter().zip(&mut chunks) {
                chunk.iter_mut().for_each(|chunk| chunk.row_mut(offset).assign(&aview1(values)));
            }
        }
        Ok(())
    })
}

fn split<const PARTS: usize>(
    mut values: &mut [f64],
    widths: [usize; PARTS],
) -> [&mut [f64]; PARTS] {
    widths.map(|width| values.split_off_mut(..width).unwrap_or_default())
}
