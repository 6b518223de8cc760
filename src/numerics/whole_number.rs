//! Counts as scientists write them.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// Reads a count that may be written as a float, such as `1e4`.
pub(crate) fn whole_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    let number = f64::deserialize(deserializer)?;
    if number >= 0.0 && number.fract() == 0.0 {
        Ok(number as usize)
    } else {
        Err(D::Error::custom(format!("{number} is not a count; give a positive whole number")))
    }
}
