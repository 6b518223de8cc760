//! What a retrieval is asked: a [`Model`], its [`Prior`] and an [`Observation`].

mod batch;
mod correlation;
mod derivatives;
mod identity;
mod inflation;
mod likelihood;
mod measurement;
mod model;
mod observation;
mod prior;
mod quantity;

pub use derivatives::Differentiable;
pub(crate) use identity::fingerprint;
pub(crate) use inflation::Inflation;
pub(crate) use likelihood::Likelihood;
pub(crate) use measurement::Measurement;
pub use model::{Evaluation, Model, ModelQuantities, Rejection};
pub use observation::Observation;
pub use prior::{Factor, Factors, Prior};
pub use quantity::Quantity;
pub(crate) use quantity::list_names;
