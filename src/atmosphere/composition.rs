//! The gases, well mixed. Hydrogen and helium fill what the others leave.

use super::parameters::Domain::{Fraction, NonNegative};
use super::parameters::{Parameters, Slot, Values};
use crate::error::{Error, Result, ensure};
use crate::numerics::real::Real;
use crate::problem::Rejection;

const PREFIX: &str = "vmr_";
const FILLERS: [&str; 2] = ["H2", "He"];
const USUAL_HE_H2: f64 = 0.175;
/// Ratios that should add up to one may pass it by rounding.
const ROUNDING: f64 = 1e-12;

/// Standard atomic weights. The first ten have the digits that TauREx uses, and the rest are
/// IUPAC's abridged values.
#[rustfmt::skip]
const ATOMIC_MASSES_AMU: [(&str, f64); 38] = [
    ("H", 1.00794), ("He", 4.002602), ("C", 12.011), ("N", 14.00674), ("O", 15.9994),
    ("Na", 22.989768), ("S", 32.066), ("K", 39.0983), ("Ti", 47.88), ("V", 50.9415),
    ("D", 2.0141), ("Li", 6.94), ("Be", 9.0122), ("B", 10.81), ("F", 18.998), ("Ne", 20.180),
    ("Mg", 24.305), ("Al", 26.982), ("Si", 28.085), ("P", 30.974), ("Cl", 35.45), ("Ar", 39.95),
    ("Ca", 40.078), ("Sc", 44.956), ("Cr", 51.996), ("Mn", 54.938), ("Fe", 55.845), ("Ni", 58.693),
    ("Cu", 63.546), ("Zn", 65.38), ("Ge", 72.630), ("As", 74.922), ("Br", 79.904), ("Rb", 85.468),
    ("Y", 88.906), ("Zr", 91.224), ("Cs", 132.91), ("La", 138.91),
];

pub(super) struct Composition {
    /// The fillers, and then the trace gases.
    pub gases: Vec<String>,
    masses_amu: Vec<f64>,
    traces: Vec<Slot>,
    he_h2: Slot,
}

/// A composition at one point.
pub(super) struct Mixture<R> {
    /// By volume, for each of [`Composition::gases`].
    pub ratios: Vec<R>,
    pub mean_mass_amu: R,
}

impl Composition {
    pub(super) fn new(parameters: &mut Parameters) -> Result<Self> {
        let mut gases = FILLERS.map(String::from).to_vec();
        for gas in parameters.names().filter_map(|name| name.strip_prefix(PREFIX)) {
            ensure!(
                !FILLERS.contains(&gas),
                Config,
                "model.parameters has {PREFIX}{gas}, but H2 and He fill what the other gases leave; \
                 set their ratio with he_h2"
            );
            gases.push(gas.to_owned());
        }
        let weigh = |gas: &String| {
            mass_amu(gas).ok_or_else(|| {
                Error::Config(format!(
                    "model.parameters has {PREFIX}{gas}, which is no formula of known elements; \
                     write it as in H2O or TiO, and mind the capitals"
                ))
            })
        };
        let masses_amu = gases.iter().map(weigh).collect::<Result<_>>()?;
        let claim = |gas: &String| parameters.required(&format!("{PREFIX}{gas}"), "", Fraction);
        let traces = gases[FILLERS.len()..].iter().map(claim).collect();
        let he_h2 = parameters.or(USUAL_HE_H2, "he_h2", "", NonNegative);
        Ok(Self { gases, masses_amu, traces, he_h2 })
    }

    /// The gases that were named, each with its index.
    pub(super) fn trace_gases(&self) -> impl Iterator<Item = (usize, &String)> {
        self.gases.iter().enumerate().skip(FILLERS.len())
    }

    pub(super) fn mixture<R: Real>(&self, values: &Values<R>) -> Result<Mixture<R>, Rejection> {
        let traces = self.traces.iter().map(|&slot| values[slot]);
        let taken: R = traces.clone().sum();
        if taken.value() > 1.0 + ROUNDING {
            let reason =
                format!("the mixing ratios add up to {:?}, which is above 1", taken.value());
            return Err(Rejection::Unphysical(reason));
        }
        let hydrogen = (-taken + taken.value().max(1.0)) / (values[self.he_h2] + 1.0);
        let fillers = [hydrogen, hydrogen * values[self.he_h2]];
        let ratios: Vec<R> = fillers.into_iter().chain(traces).collect();
        let masses = ratios.iter().zip(&self.masses_amu).map(|(&ratio, &mass)| ratio * mass);
        Ok(Mixture { mean_mass_amu: masses.sum(), ratios })
    }
}

/// The mass of a formula such as `C2H2`.
fn mass_amu(formula: &str) -> Option<f64> {
    let mut total = 0.0;
    let mut rest = formula;
    while let Some(start) = rest.rfind(|letter: char| letter.is_ascii_uppercase()) {
        let element = rest[start..].trim_end_matches(|digit: char| digit.is_ascii_digit());
        let digits = &rest[start + element.len()..];
        // In C02 and H20, the zero stands for the letter O.
        let is_slip = digits.starts_with('0') || digits == "20";
        let count: u8 =
            if digits.is_empty() { 1 } else { digits.parse().ok().filter(|_| !is_slip)? };
        let (_, mass) = ATOMIC_MASSES_AMU.iter().find(|(symbol, _)| *symbol == element)?;
        total += mass * f64::from(count);
        rest = &rest[..start];
    }
    (rest.is_empty() && total > 0.0).then_some(total)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_weighed_and_slips_are_not() {
        for (formula, expected) in
            [("H2O", 18.015), ("C2H2", 26.038), ("TiO", 63.879), ("Na", 22.99)]
        {
            assert!((mass_amu(formula).unwrap() - expected).abs() < 1e-3, "{formula}");
        }
        for slip in ["", "h2o", "H2o", "H20", "C02", "2H", "Xx", "H-", "H99999999999"] {
            assert_eq!(mass_amu(slip), None, "{slip}");
        }
    }
}
