//! The adaptive fifth-order Runge-Kutta method of Cash & Karp (1990, ACM TOMS 16, 201).

const STAGES: usize = 6;
const NODES: [f64; STAGES] = [0.0, 1.0 / 5.0, 3.0 / 10.0, 3.0 / 5.0, 1.0, 7.0 / 8.0];
#[rustfmt::skip]
const STAGE_WEIGHTS: [&[f64]; STAGES] = [
    &[],
    &[1.0 / 5.0],
    &[3.0 / 40.0, 9.0 / 40.0],
    &[3.0 / 10.0, -9.0 / 10.0, 6.0 / 5.0],
    &[-11.0 / 54.0, 5.0 / 2.0, -70.0 / 27.0, 35.0 / 27.0],
    &[1631.0 / 55296.0, 175.0 / 512.0, 575.0 / 13824.0, 44275.0 / 110592.0, 253.0 / 4096.0],
];
#[rustfmt::skip]
const FIFTH_ORDER: [f64; STAGES] =
    [37.0 / 378.0, 0.0, 250.0 / 621.0, 125.0 / 594.0, 0.0, 512.0 / 1771.0];
#[rustfmt::skip]
const FOURTH_ORDER: [f64; STAGES] =
    [2825.0 / 27648.0, 0.0, 18575.0 / 48384.0, 13525.0 / 55296.0, 277.0 / 14336.0, 1.0 / 4.0];

const ERROR_ORDER: f64 = 5.0;
const SAFETY: f64 = 0.9;
const MAX_GROWTH: f64 = 5.0;
const MAX_SHRINKING: f64 = 0.1;
/// Shrinkings of one step before it is given up: enough to span the range of `f64` digits.
const MAX_RETRIES: usize = 40;

/// A solution in progress. Errors are relative, so no component of `y` may reach zero.
pub(crate) struct Integrator<const N: usize> {
    pub x: f64,
    pub y: [f64; N],
    /// The size of the next step.
    pub step: f64,
    pub tolerance: f64,
}

/// Why no step could be taken.
pub(crate) enum Stall<E> {
    /// The derivative does not exist, however short the step.
    Derivative(E),
    /// The solution is singular here.
    Singular,
}

impl<const N: usize> Integrator<N> {
    /// Takes one step toward `end`, and lands on it exactly if it is in reach.
    pub(crate) fn step_toward<E>(
        &mut self,
        end: f64,
        derivative: impl Fn(f64, [f64; N]) -> Result<[f64; N], E>,
    ) -> Result<(), Stall<E>> {
        let first_slope = derivative(self.x, self.y).map_err(Stall::Derivative)?;
        let mut stall = Stall::Singular;
        for _ in 0..MAX_RETRIES {
            let distance = end - self.x;
            let lands = distance.abs() <= self.step;
            let step = if lands { distance } else { self.step.copysign(distance) };
            if self.x + step == self.x {
                break;
            }
            match self.try_step(step, first_slope, &derivative) {
                Ok((y, error)) if error <= 1.0 => {
                    self.y = y;
                    self.x = if lands { end } else { self.x + step };
                    if !lands {
                        self.step *= resizing(error);
                    }
                    return Ok(());
                }
                Ok((_, error)) => self.step = step.abs() * resizing(error),
                Err(cause) => {
                    stall = Stall::Derivative(cause);
                    self.step = step.abs() * MAX_SHRINKING;
                }
            }
        }
        Err(stall)
    }

    /// The new `y`, and its error in units of the tolerance.
    fn try_step<E>(
        &self,
        step: f64,
        first_slope: [f64; N],
        derivative: impl Fn(f64, [f64; N]) -> Result<[f64; N], E>,
    ) -> Result<([f64; N], f64), E> {
        let mut slopes = [first_slope; STAGES];
        let advance = |weights: &[f64], slopes: &[[f64; N]]| -> [f64; N] {
            std::array::from_fn(|index| {
                let terms = weights.iter().zip(slopes);
                let slope: f64 = terms.map(|(weight, slope)| weight * slope[index]).sum();
                self.y[index] + step * slope
            })
        };
        for stage in 1..STAGES {
            let y = advance(STAGE_WEIGHTS[stage], &slopes);
            slopes[stage] = derivative(self.x + NODES[stage] * step, y)?;
        }
        let fifth = advance(&FIFTH_ORDER, &slopes);
        let fourth = advance(&FOURTH_ORDER, &slopes);
        let squares = (0..N).map(|index| ((fifth[index] - fourth[index]) / self.y[index]).powi(2));
        Ok((fifth, squares.sum::<f64>().sqrt() / self.tolerance))
    }
}

/// The factor on a step that gave this error. NaN shrinks it as far as is allowed.
fn resizing(error: f64) -> f64 {
    let ideal = SAFETY * error.powf(-1.0 / ERROR_ORDER);
    if ideal > MAX_SHRINKING { ideal.min(MAX_GROWTH) } else { MAX_SHRINKING }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn integrate(end: f64, slope: impl Fn(f64, f64) -> f64) -> Option<f64> {
        let mut integrator = Integrator { x: 0.0, y: [1.0], step: 1e-3, tolerance: 1e-11 };
        while integrator.x != end {
            let derivative = |x, [y]: [f64; 1]| Ok::<_, ()>([slope(x, y)]);
            integrator.step_toward(end, derivative).ok()?;
        }
        Some(integrator.y[0])
    }

    #[test]
    fn smooth_and_discontinuous_problems() {
        let gaussian = integrate(-2.0, |x, y| -x * y).unwrap();
        assert!((gaussian - (-2.0_f64).exp()).abs() < 1e-10);
        let kinked = integrate(1.0, |x, _| if x < 0.37 { 1.0 } else { 2.0 }).unwrap();
        assert!((kinked - 2.63).abs() < 1e-8);
    }

    #[test]
    fn a_singularity_stalls() {
        assert_eq!(integrate(2.0, |_, y| y * y), None);
    }
}
