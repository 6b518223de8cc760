//! Roots of increasing functions, and a quick cube root.

const MAX_ITERATIONS: usize = 100;

/// A function's value at a point, and its slope or an estimate of that.
#[derive(Clone, Copy)]
pub(crate) struct Tangent {
    pub value: f64,
    pub slope: f64,
}

/// Newton's method inside a bracket, with bisection wherever it would leave or stagnate.
///
/// Returns the last point evaluated, whose Newton step is within `tolerance`, and what `function`
/// gave with it. `None` means that the function does not cross zero smoothly in the bracket.
pub(crate) fn newton<Extra>(
    [mut lower, mut upper]: [f64; 2],
    guess: f64,
    tolerance: f64,
    mut function: impl FnMut(f64) -> (Tangent, Extra),
) -> Option<(f64, Extra)> {
    let mut x = guess.clamp(lower, upper);
    let mut earlier_steps = [upper - lower; 2];
    for _ in 0..MAX_ITERATIONS {
        let (Tangent { value, slope }, extra) = function(x);
        let step = -value / slope;
        if slope > 0.0 && step.abs() <= tolerance {
            return Some((x, extra));
        }
        if value < 0.0 {
            lower = x;
        } else {
            upper = x;
        }
        let converges = step.abs() <= 0.5 * earlier_steps[0];
        let next = if lower < x + step && x + step < upper && converges {
            x + step
        } else {
            0.5 * (lower + upper)
        };
        if next == x {
            return None;
        }
        earlier_steps = [earlier_steps[1], (next - x).abs()];
        x = next;
    }
    None
}

/// Estimates slopes for [`newton`] from the last two points, which makes it the secant method.
pub(crate) struct Secant {
    slope: f64,
    last: Option<(f64, f64)>,
}

impl Secant {
    pub(crate) fn new(first_slope: f64) -> Self {
        Self { slope: first_slope, last: None }
    }

    pub(crate) fn tangent(&mut self, x: f64, value: f64) -> Tangent {
        if let Some((last_x, last_value)) = self.last.replace((x, value)) {
            self.slope = (value - last_value) / (x - last_x);
        }
        Tangent { value, slope: self.slope }
    }
}

/// The cube root of a positive number, good to 1e-11 and several times faster than `f64::cbrt`.
#[inline(always)]
pub(crate) fn cube_root(x: f64) -> f64 {
    // A float's bits are nearly its logarithm, so a third of them is within 6 % of the root.
    let mut root = f64::from_bits(x.to_bits() / 3 + 1.0_f64.to_bits() / 3 * 2);
    for _ in 0..2 {
        let cube = root.powi(3);
        root *= (cube + 2.0 * x) / (2.0 * cube + x);
    }
    root
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bisection_rescues_a_divergent_start() {
        let function = |x: f64| {
            let slope = 1.0 / (1.0 + (x - 1.0).powi(2));
            (Tangent { value: (x - 1.0).atan(), slope }, ())
        };
        let (root, ()) = newton([-50.0, 50.0], 30.0, 1e-12, function).unwrap();
        assert!((root - 1.0).abs() < 1e-11);
    }

    #[test]
    fn the_quick_cube_root_is_accurate() {
        for step in -3000..6000 {
            let x = (f64::from(step) * 0.0123).exp();
            assert!((cube_root(x) / x.cbrt() - 1.0).abs() < 1e-11, "x = {x}");
        }
    }

    #[test]
    fn a_root_outside_the_bracket_is_not_clamped() {
        let mut secant = Secant::new(1.0);
        let function = |x: f64| (secant.tangent(x, x - 3.0), ());
        assert!(newton([0.0, 1.0], 0.5, 1e-9, function).is_none());
    }
}
