//! Mathematics and machinery that know nothing of planets or flows.

pub(crate) mod cash_karp;
pub(crate) mod dual;
pub(crate) mod exponential_integral;
mod fourier;
pub(crate) mod hermite;
pub(crate) mod lanes;
pub(crate) mod least_squares;
pub(crate) mod matrix;
pub(crate) mod memory;
pub(crate) mod mixing;
pub(crate) mod mixture;
pub(crate) mod normal;
pub(crate) mod order;
pub(crate) mod perceptron;
pub(crate) mod polynomial;
pub(crate) mod processor;
pub(crate) mod product;
pub(crate) mod quadrature;
pub(crate) mod random;
pub(crate) mod real;
pub(crate) mod roots;
mod soap;
pub(crate) mod sparse;
pub(crate) mod spelling;
mod threads;
pub(crate) mod vector_math;
mod whole_number;

pub use threads::Threads;
pub(crate) use whole_number::whole_number;
