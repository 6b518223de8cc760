//! Files to and from plain arrays.

pub(crate) mod aqua;
pub(crate) mod file;
