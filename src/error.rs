//! The one error type. A message names the argument, its value and the remedy.

use std::path::Path;

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each variant is one status of the C API.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument has the wrong shape or an impossible value.
    #[error("{0}")]
    Argument(String),
    /// A config has an unknown key or an impossible setting.
    #[error("{0}")]
    Config(String),
    /// A file could not be read or written.
    #[error("{0}")]
    Io(String),
    /// A file is damaged, or is not of the expected format.
    #[error("{0}")]
    Format(String),
    /// The job needs more memory than can be had.
    #[error("{0}")]
    OutOfMemory(String),
    /// The object does not hold what was asked for.
    #[error("{0}")]
    Unavailable(String),
    /// A computation on valid input found no answer.
    #[error("{0}")]
    Numerical(String),
    /// A retrieval has no point to hand out until it is told those that are owed.
    #[error("{0}")]
    Pending(String),
    /// A callback asked to stop.
    #[error("{0}")]
    Stopped(String),
    /// A checkpoint is of another problem.
    #[error("{0}")]
    Mismatch(String),
    /// A checkpoint has another writer.
    #[error("{0}")]
    Locked(String),
    /// A fault in exoflow itself.
    #[error("internal error: {0}; please report this as a bug in exoflow")]
    Internal(String),
}

impl Error {
    pub(crate) fn io(action: &str, path: &Path, cause: &std::io::Error) -> Self {
        Self::Io(format!(
            "cannot {action} \"{}\": {cause}; check the path and its permissions",
            path.display()
        ))
    }

    /// Puts the name of the file that is at fault before the message.
    pub(crate) fn in_file(self, path: &Path) -> Self {
        match self {
            Self::Format(message) => Self::Format(format!("\"{}\": {message}", path.display())),
            Self::Config(message) => Self::Config(format!("\"{}\": {message}", path.display())),
            other => other,
        }
    }
}

// Shapes are checked before they reach candle or ndarray, so their errors are our faults.
impl From<candle_core::Error> for Error {
    fn from(cause: candle_core::Error) -> Self {
        Self::Internal(cause.to_string())
    }
}

impl From<ndarray::ShapeError> for Error {
    fn from(cause: ndarray::ShapeError) -> Self {
        Self::Internal(cause.to_string())
    }
}

/// Returns the given variant of [`Error`], with a formatted message, unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $variant:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Error::$variant(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;

/// To three significant digits, for a message.
pub(crate) fn rounded(value: f64) -> f64 {
    to_digits(value, 3)
}

/// To so many significant digits, which are at least one.
pub(crate) fn to_digits(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// Refuses NaN and infinity, naming the first such element.
pub(crate) fn ensure_finite<'a>(
    name: &str,
    values: impl IntoIterator<Item = &'a f64>,
) -> Result<()> {
    for (index, value) in values.into_iter().enumerate() {
        ensure!(
            value.is_finite(),
            Argument,
            "{name}[{index}] is {value:?}; every value must be finite"
        );
    }
    Ok(())
}

/// Refuses a matrix of points that does not have the expected rows and columns.
pub(crate) fn ensure_shape(
    name: &str,
    (rows, columns): (usize, usize),
    expected: (usize, usize),
) -> Result<()> {
    ensure!(
        (rows, columns) == expected,
        Argument,
        "{name} holds {rows} points of {columns} values; it must hold {} points of {}",
        expected.0,
        expected.1
    );
    Ok(())
}
