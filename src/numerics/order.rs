//! Order statistics.

/// That of the finite values, interpolated between two of them, or NaN if there are none. `level`
/// is from 0 to 1.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, level: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    let rank = level * last as f64;
    let (_, &mut below, above) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
    let above = above.iter().copied().reduce(f64::min).unwrap_or(below);
    below + rank.fract() * (above - below)
}

/// That of the finite values, if there are any.
pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    Some(quantile(values, 0.5)).filter(|median| !median.is_nan())
}

/// The standard deviation of the finite values if they are normal, unmoved by a few outliers.
pub(crate) fn spread(values: impl Iterator<Item = f64> + Clone) -> f64 {
    /// From a normal's 10th percentile to its 90th.
    const NORMAL_SPAN: f64 = 2.563;
    let [low, high] = [0.1, 0.9].map(|level| quantile(values.clone(), level));
    (high - low) / NORMAL_SPAN
}

/// The least and the greatest.
pub(crate) fn range_of<'a>(values: impl IntoIterator<Item = &'a f64>) -> [f64; 2] {
    let widen = |[low, high]: [f64; 2], &value: &f64| [low.min(value), high.max(value)];
    values.into_iter().fold([f64::INFINITY, f64::NEG_INFINITY], widen)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_interpolate_and_leave_out_what_is_not_finite() {
        let values = [8.0, f64::NAN, 1.0, 4.0, f64::NEG_INFINITY, 2.0];
        assert_eq!(
            [0.0, 0.5, 0.75, 1.0].map(|level| quantile(values, level)),
            [1.0, 3.0, 5.0, 8.0]
        );
        assert_eq!(median([f64::INFINITY]), None);
    }
}
