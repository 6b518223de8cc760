//! The units that opacity files use, and their spellings.

use crate::error::{Error, Result};

pub(super) const PA_PER_ATM: f64 = 101_325.0;
pub(super) const M2_PER_CM2: f64 = 1e-4;
const UM_PER_CM: f64 = 1e4;

/// The spellings of a quantity's units, each with its size in the unit that exoflow uses.
pub(super) struct Units(&'static [(&'static str, f64)]);

pub(super) const PRESSURE: Units =
    Units(&[("bar", 1e5), ("Pa", 1.0), ("atm", PA_PER_ATM), ("mbar", 1e2), ("hPa", 1e2)]);
pub(super) const TEMPERATURE: Units = Units(&[("K", 1.0), ("kelvin", 1.0)]);
pub(super) const WAVENUMBER: Units =
    Units(&[("cm^-1", 1.0), ("1/cm", 1.0), ("wavenumbers", 1.0), ("wavenumber", 1.0)]);
pub(super) const CROSS_SECTION: Units = Units(&[
    ("cm^2/molecule", M2_PER_CM2),
    ("cm^2/molec", M2_PER_CM2),
    ("cm^2", M2_PER_CM2),
    ("m^2/molecule", 1.0),
    ("m^2/molec", 1.0),
    ("m^2", 1.0),
]);

impl Units {
    /// The size of the unit that the dataset `name` states.
    pub(super) fn size_of(&self, name: &str, stated: Option<&str>) -> Result<f64> {
        let plain = |unit: &str| unit.to_lowercase().replace(['^', '*', ' '], "");
        let is_stated = |unit: &str| stated.is_some_and(|stated| plain(stated) == plain(unit));
        if let Some(&(_, size)) = self.0.iter().find(|(unit, _)| is_stated(unit)) {
            return Ok(size);
        }
        let fault = match stated {
            Some(unit) => format!("is in the unknown unit {unit:?}"),
            None => "states no unit".to_owned(),
        };
        let known: Vec<_> = self.0.iter().map(|&(unit, _)| unit).collect();
        Err(Error::Format(format!(
            "`{name}` {fault}; its attribute `units` must be one of {}",
            known.join(", ")
        )))
    }
}

pub(super) fn wavenumber_per_cm(wavelength_um: f64) -> f64 {
    UM_PER_CM / wavelength_um
}

/// The low and high wavenumbers of a channel.
pub(super) fn edges_per_cm([short_um, long_um]: [f64; 2]) -> [f64; 2] {
    [long_um, short_um].map(wavenumber_per_cm)
}
