//! Our figures beside those of Haldemann et al. 2023.

mod calibration;
mod triangle;
