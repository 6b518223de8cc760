//! What a host declares of its own model before the start.

use super::Retrieval;
use super::engine::Want;
use super::interface::{Interface, Strides};
use crate::error::{Result, ensure};
use crate::problem::Quantity;

impl Retrieval {
    /// The parameters, which are `theta_0` and so on until they are named.
    pub fn parameters(&self) -> &[Quantity] {
        &self.interface.parameters
    }

    /// The derived values that each answer must hold.
    pub fn derived(&self) -> &[Quantity] {
        &self.interface.derived
    }

    /// The length of a point's `y`, which is 1 if that holds ln L.
    pub fn observables(&self) -> usize {
        self.interface.observables
    }

    /// The length of a point's slopes of this kind, which is 0 if they were not offered.
    pub fn slopes_len(&self, want: Want) -> usize {
        self.interface.slopes_len(want)
    }

    /// The parameters, to be named before the start.
    pub fn parameters_mut(&mut self) -> Result<&mut [Quantity]> {
        Ok(&mut self.declared()?.parameters)
    }

    /// The derived values, to be named before the start.
    pub fn derived_mut(&mut self) -> Result<&mut [Quantity]> {
        Ok(&mut self.declared()?.derived)
    }

    /// Declares that each answer holds so many derived values, named `derived_0` and so on.
    pub fn set_derived_count(&mut self, count: usize) -> Result<()> {
        self.declared()?.set_derived_count(count)
    }

    /// Declares that the host can give the Jacobian of `y`, laid out with these strides.
    pub fn offer_jacobians(&mut self, strides: Strides) -> Result<()> {
        self.observation_for("a Jacobian")?;
        self.declared()?.set_jacobian(strides)
    }

    /// Declares that the host can give the gradient of ln L, as a vector-Jacobian product does.
    pub fn offer_gradients(&mut self) -> Result<()> {
        self.observation_for("a gradient")?;
        self.declared()?.has_gradients = true;
        Ok(())
    }

    fn declared(&mut self) -> Result<&mut Interface> {
        ensure!(
            self.task.is_none(),
            Argument,
            "retrieval has started; declare names, derived values and derivatives before the first \
             ask or run"
        );
        Ok(&mut self.interface)
    }
}
