//! The affine coupling blocks, with FrEIA's conventions (Haldemann et al. 2023, Eqs. 1 to 4). For
//! x = [x1, x2] and a condition c:
//!
//! ```text
//! [u, t] = subnet2([x2, c])    y1 = x1 exp(s(u)) + t
//! [u, t] = subnet1([y1, c])    y2 = x2 exp(s(u)) + t
//! ```

use serde::{Deserialize, Serialize};

use super::direction::Direction;
use super::features::{Features, Subnets};
use super::limits::CLAMPS;
use crate::error::Result;

/// FrEIA's rounding of 2 / pi.
pub(super) const ATAN_NORMALISATION: f32 = 0.636;

#[derive(Clone)]
pub(super) struct Coupling {
    pub wiring: Wiring,
    /// The size of x1.
    pub split: usize,
    pub affine: Affine,
    /// The index of the first of its subnets. The others follow it.
    pub first_subnet: usize,
}

/// Which subnets give u and t.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Wiring {
    /// One for each half.
    Glow,
    /// One for each half's u, and one for its t.
    Rnvp,
    /// One for the second half. The first stays as it is.
    OneSided,
}

/// `y = x exp(s) + shift_gain t`, with `s = clamp * squash(scale_gain u)`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Affine {
    pub clamp: f32,
    pub squash: Squash,
    pub scale_gain: f32,
    pub shift_gain: f32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Squash {
    /// 0.636 atan.
    Atan,
    Tanh,
}

#[derive(Clone, Copy)]
enum Half {
    First,
    Second,
}

impl Wiring {
    /// Those that move the second half come first.
    pub(super) fn subnet_names(self) -> &'static [&'static str] {
        match self {
            Self::Glow => &["subnet1", "subnet2"],
            Self::Rnvp => &["subnet_s1", "subnet_t1", "subnet_s2", "subnet_t2"],
            Self::OneSided => &["subnet"],
        }
    }

    /// For each subnet, how many variables it sees and how many values it gives.
    pub(super) fn subnet_ends(self, first_len: usize, second_len: usize) -> Vec<[usize; 2]> {
        let (first, second) = (first_len, second_len);
        match self {
            Self::Glow => vec![[first, 2 * second], [second, 2 * first]],
            Self::Rnvp => vec![[first, second], [first, second], [second, first], [second, first]],
            Self::OneSided => vec![[first, 2 * second]],
        }
    }
}

impl Coupling {
    pub(super) fn apply<F: Features>(
        &self,
        direction: Direction,
        x: &F,
        condition: Option<&F>,
        subnets: &mut Subnets<'_, F>,
    ) -> Result<(F, F)> {
        let mut couple = |half: Half, moved: &F, held: &F| {
            let mut subnet =
                |offset: usize| subnets(self.first_subnet + offset, &held.conditioned(condition)?);
            let [u, t] = match (self.wiring, half) {
                (Wiring::OneSided, Half::First) => return Ok((moved.clone(), moved.filled(0.0)?)),
                (Wiring::OneSided | Wiring::Glow, Half::Second) => {
                    subnet(0)?.split(moved.feature_count()?)?
                }
                (Wiring::Glow, Half::First) => subnet(1)?.split(moved.feature_count()?)?,
                (Wiring::Rnvp, Half::Second) => [subnet(0)?, subnet(1)?],
                (Wiring::Rnvp, Half::First) => [subnet(2)?, subnet(3)?],
            };
            self.affine.apply(direction, moved, &u, &t)
        };
        let [x1, x2] = x.split(self.split)?;
        let ((y1, s1), (y2, s2)) = match direction {
            Direction::Forward => {
                let first = couple(Half::First, &x1, &x2)?;
                let second = couple(Half::Second, &x2, &first.0)?;
                (first, second)
            }
            Direction::Inverse => {
                let second = couple(Half::Second, &x2, &x1)?;
                (couple(Half::First, &x1, &second.0)?, second)
            }
        };
        Ok((y1.join(&y2)?, s1.join(&s2)?))
    }
}

impl Affine {
    /// The one that exoflow trains with.
    pub(super) fn atan(clamp: f32) -> Self {
        Self { clamp, squash: Squash::Atan, scale_gain: 1.0, shift_gain: 1.0 }
    }

    pub(super) fn is_valid(&self) -> bool {
        let gains = [self.scale_gain, self.shift_gain];
        (CLAMPS[0]..=CLAMPS[1]).contains(&self.clamp)
            && gains.iter().all(|gain| gain.is_finite() && *gain > 0.0)
    }

    /// Scales and shifts `x`, or undoes that. Also returns the log scales.
    fn apply<F: Features>(&self, direction: Direction, x: &F, u: &F, t: &F) -> Result<(F, F)> {
        let u = amplified(u, self.scale_gain)?;
        let clamp = direction.sign() * self.clamp;
        let ln_scale = match self.squash {
            Squash::Atan => u.scaled_atan(clamp * ATAN_NORMALISATION)?,
            Squash::Tanh => u.scaled_tanh(clamp)?,
        };
        let y = scale_and_shift(direction, x, &ln_scale, &amplified(t, self.shift_gain)?)?;
        Ok((y, ln_scale))
    }
}

/// `ln_scale` is that of this direction.
pub(super) fn scale_and_shift<F: Features>(
    direction: Direction,
    x: &F,
    ln_scale: &F,
    shift: &F,
) -> Result<F> {
    match direction {
        Direction::Forward => x.times(&ln_scale.exponential()?)?.plus(shift),
        Direction::Inverse => x.minus(shift)?.times(&ln_scale.exponential()?),
    }
}

fn amplified<F: Features>(features: &F, gain: f32) -> Result<F> {
    if gain == 1.0 { Ok(features.clone()) } else { features.scaled(gain) }
}
