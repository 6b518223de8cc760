//! Allocation that can fail. Anything whose size a user chooses goes through here, because
//! Rust's ordinary allocation aborts the process when memory runs out.

use ndarray::Array2;

use crate::error::{Error, Result};

const BYTES_PER_GIGABYTE: f64 = 1e9;

/// Makes room for `additional` more elements; `what` names them in the error.
pub(crate) fn reserve<T>(values: &mut Vec<T>, additional: usize, what: &str) -> Result<()> {
    values.try_reserve_exact(additional).map_err(|_| {
        let bytes = additional as f64 * size_of::<T>() as f64;
        Error::OutOfMemory(format!(
            "cannot allocate {:.3} GB for {what}; ask for less, or allow the job more memory",
            bytes / BYTES_PER_GIGABYTE
        ))
    })
}

/// As [`reserve`], for a vector that grows by many small steps.
pub(crate) fn grow<T>(values: &mut Vec<T>, additional: usize, what: &str) -> Result<()> {
    values.try_reserve(additional).or_else(|_| reserve(values, additional, what))
}

/// A vector of `len` copies of `value`.
pub(crate) fn filled<T: Clone>(len: usize, value: T, what: &str) -> Result<Vec<T>> {
    let mut values = Vec::new();
    reserve(&mut values, len, what)?;
    values.resize(len, value);
    Ok(values)
}

/// A vector of the items of an iterator.
pub(crate) fn collected<T>(items: impl ExactSizeIterator<Item = T>, what: &str) -> Result<Vec<T>> {
    let mut values = Vec::new();
    reserve(&mut values, items.len(), what)?;
    values.extend(items);
    Ok(values)
}

/// A matrix of zeros.
pub(crate) fn zeros<T>(rows: usize, columns: usize, what: &str) -> Result<Array2<T>>
where
    T: Clone + Default,
{
    let values = filled(rows.saturating_mul(columns), T::default(), what)?;
    Ok(Array2::from_shape_vec((rows, columns), values)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn impossible_sizes_are_errors() {
        for rows in [1 << 50, usize::MAX] {
            let error = zeros::<f64>(rows, 6, "draws").unwrap_err();
            assert!(matches!(error, Error::OutOfMemory(text) if text.contains("GB for draws")));
        }
    }
}
