//! What a retrieval is asked: a [`Model`], its [`Prior`] and an [`Observation`].

mod correlation;
mod identity;
mod inflation;
mod likelihood;
mod measurement;
mod model;
mod observation;
mod prior;
mod quantity;

pub(crate) use identity::fingerprint;
pub(crate) use inflation::Inflation;
pub(crate) use likelihood::Likelihood;
pub(crate) use measurement::Measurement;
pub use model::{Differentiable, Evaluation, Model, ModelQuantities, Rejection};
pub use observation::Observation;
pub use prior::{Factor, Factors, Prior};
pub use quantity::Quantity;
pub(crate) use quantity::list_names;
