//! What follows each layer of a subnet but the last.

use std::f32::consts::FRAC_1_SQRT_2;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::numerics::lanes::vectorised;
use crate::numerics::matrix::{Matrix, View};
use crate::numerics::product::{Finish, Product, Start};
use crate::numerics::vector_math::{erfc, exp, tanh};

/// A subnet's activation function, as PyTorch defines it. In a config it is its name, such as
/// `"relu"` or `"leaky_relu(0.01)"`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub enum Activation {
    /// max(x, 0), which exoflow trains with.
    #[default]
    Relu,
    /// With its slope below zero.
    LeakyRelu(f32),
    /// exp(x) - 1 below zero.
    Elu,
    /// tanh(x).
    Tanh,
    /// x sigmoid(x).
    Silu,
    /// x times the normal distribution function.
    Gelu,
}

impl Activation {
    const PLAIN: [Self; 5] = [Self::Relu, Self::Elu, Self::Tanh, Self::Silu, Self::Gelu];

    pub(super) fn is_valid(self) -> bool {
        match self {
            Self::LeakyRelu(slope) => (0.0..1.0).contains(&slope),
            _ => true,
        }
    }

    /// `target = activation(start + left * right)`.
    pub(super) fn of_product(
        self,
        start: Start<'_>,
        left: View<'_>,
        right: View<'_>,
        target: &mut Matrix,
    ) {
        let finish = if self == Self::Relu { Finish::Relu } else { Finish::Nothing };
        Product { start, left, right, finish }.write(target);
        match self {
            Self::Relu => {}
            Self::LeakyRelu(slope) => replace(target, |x| if x < 0.0 { slope * x } else { x }),
            Self::Elu => replace(target, elu),
            Self::Tanh => replace(target, tanh),
            Self::Silu => replace(target, silu),
            Self::Gelu => replace(target, gelu),
        }
    }

    pub(super) fn slope(self, x: f32) -> f32 {
        const NORMAL_PEAK: f32 = 0.398_942_3;
        match self {
            Self::Relu => f32::from(x > 0.0),
            Self::LeakyRelu(slope) => {
                if x > 0.0 {
                    1.0
                } else {
                    slope
                }
            }
            Self::Elu => exp(x.min(0.0)),
            Self::Tanh => 1.0 - tanh(x).powi(2),
            Self::Silu => sigmoid(x) * (1.0 + x * sigmoid(-x)),
            Self::Gelu => normal_cdf(x) + x * NORMAL_PEAK * exp(-0.5 * x * x),
        }
    }
}

impl Display for Activation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::LeakyRelu(slope) => return write!(formatter, "leaky_relu({slope})"),
            Self::Relu => "relu",
            Self::Elu => "elu",
            Self::Tanh => "tanh",
            Self::Silu => "silu",
            Self::Gelu => "gelu",
        })
    }
}

impl From<Activation> for String {
    fn from(activation: Activation) -> Self {
        activation.to_string()
    }
}

impl TryFrom<String> for Activation {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let slope = name.strip_prefix("leaky_relu(").and_then(|rest| rest.strip_suffix(')'));
        let leaky = slope.and_then(|slope| slope.parse().ok()).map(Self::LeakyRelu);
        let plain = Self::PLAIN.into_iter().find(|plain| plain.to_string() == name);
        leaky.or(plain).ok_or_else(|| {
            let names = Self::PLAIN.map(String::from).join(", ");
            format!(
                "the activation \"{name}\" is not supported; choose {names}, or leaky_relu with \
                 its slope, as in \"leaky_relu(0.01)\""
            )
        })
    }
}

#[inline(always)]
fn replace(matrix: &mut Matrix, function: impl Fn(f32) -> f32) {
    vectorised(
        #[inline(always)]
        || {
            for row in matrix.iter_rows_mut() {
                for value in row {
                    *value = function(*value);
                }
            }
        },
    );
}

#[inline(always)]
fn elu(x: f32) -> f32 {
    if x < 0.0 { exp(x) - 1.0 } else { x }
}

#[inline(always)]
fn silu(x: f32) -> f32 {
    x * sigmoid(x)
}

#[inline(always)]
fn gelu(x: f32) -> f32 {
    x * normal_cdf(x)
}

#[inline(always)]
fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + exp(-x))
}

#[inline(always)]
fn normal_cdf(x: f32) -> f32 {
    0.5 * erfc(-x * FRAC_1_SQRT_2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_slope_is_that_of_its_function_and_each_name_reads_back() {
        const STEP: f32 = 0.01;
        let identity = Matrix::from_fn(2, 2, |row, column| f32::from(row == column)).unwrap();
        for activation in Activation::PLAIN.into_iter().chain([Activation::LeakyRelu(0.2)]) {
            assert_eq!(activation.to_string().try_into(), Ok(activation));
            for x in [-3.0, -0.7, 0.4, 2.5] {
                let (ends, mut y) = ([x - STEP, x + STEP], Matrix::zeros(1, 2).unwrap());
                activation.of_product(Start::Zero, View::of(&ends, 2), identity.view(), &mut y);
                let slope = (y.row(0)[1] - y.row(0)[0]) / (2.0 * STEP);
                assert!((slope - activation.slope(x)).abs() < 1e-4, "{activation} at {x}");
            }
        }
    }
}
