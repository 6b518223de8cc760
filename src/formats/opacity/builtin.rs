//! The opacities inside the library. `data/opacity/README.md` has their credits.

use super::cia::CiaTable;
use super::location::Location;
use super::table::{GasTable, StoredTable};
use super::{hitran, kta, units};
use crate::error::Result;

/// A gas or a pair, and its file.
pub(super) type Embedded = (&'static str, &'static [u8]);

pub(super) static GASES: [Embedded; 4] = [
    ("CH4", include_bytes!("../../../data/opacity/ch4wasp43.kta")),
    ("CO", include_bytes!("../../../data/opacity/cowasp43.kta")),
    ("CO2", include_bytes!("../../../data/opacity/co2wasp43.kta")),
    ("H2O", include_bytes!("../../../data/opacity/h2owasp43.kta")),
];

pub(super) static PAIRS: [Embedded; 2] = [
    ("H2-H2", include_bytes!("../../../data/opacity/H2-H2_2011.cia")),
    ("H2-He", include_bytes!("../../../data/opacity/H2-He_2011.cia")),
];

// The files list only the centres of their channels. Spitzer's limits are nominal.
const WFC3_EDGES_UM: [f64; 16] = [
    1.125, 1.160, 1.195, 1.230, 1.265, 1.300, 1.335, 1.370, 1.405, 1.440, 1.475, 1.510, 1.545,
    1.580, 1.615, 1.650,
];
const SPITZER_EDGES_UM: [f64; 3] = [3.2, 4.0, 5.0];

pub(super) fn gas(&(gas, bytes): &Embedded) -> Result<GasTable> {
    let location = Location::Builtin(bytes);
    GasTable::open(gas, &location, || {
        let channels_um = WFC3_EDGES_UM.array_windows().chain(SPITZER_EDGES_UM.array_windows());
        let channel_edges_per_cm = Some(channels_um.copied().map(units::edges_per_cm).collect());
        Ok(StoredTable { channel_edges_per_cm, ..kta::open(&location, units::PA_PER_ATM)? })
    })
}

pub(super) fn cia(&(pair, bytes): &Embedded) -> Result<CiaTable> {
    let location = Location::Builtin(bytes);
    CiaTable::read(&location, || hitran::read(&location, pair))
}
