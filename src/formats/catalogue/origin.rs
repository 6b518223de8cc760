//! What a column of kinds, such as `mass_provenance`, says of a value.

use super::vocabulary::joined;

/// Whole cells, in lower case and without their spaces and punctuation.
const WORDS: [(Origin, &str); 7] = [
    (Origin::True, "mass truemass msinisini"),
    (
        Origin::Measured,
        "measured measurement observed detection radius radialvelocity rv rvs ttv ttvs rvttv \
         timing dynamical photodynamical astrometry microlensing transit primarytransit",
    ),
    (Origin::Minimum, "msini mpsini masssini minimum minimummass minmass"),
    // The last three are exoplanet.eu's.
    (
        Origin::Calculated,
        "mrrelationship mrrelation massradiusrelation calculated calculatedvalue predicted \
         estimated model theoretical spectrum flux controversial",
    ),
    (Origin::Limit("an upper"), "upper upperlimit upperbound ul"),
    (Origin::Limit("a lower"), "lower lowerlimit lowerbound ll"),
    (Origin::Limit("a"), "limit lim"),
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// A mass that is said to be no minimum.
    True,
    /// By a method that may give only M sin i.
    Measured,
    Minimum,
    Calculated,
    /// With the words that stand before "limit".
    Limit(&'static str),
}

impl Origin {
    /// `None` if the words are not known.
    pub(super) fn of(cell: &str) -> Option<Self> {
        if cell.starts_with(super::cell::UPPER_LIMIT_SIGNS) {
            return Some(Self::Limit("an upper"));
        } else if cell.starts_with(super::cell::LOWER_LIMIT_SIGNS) {
            return Some(Self::Limit("a lower"));
        }
        let word = joined(cell);
        let entry = WORDS.iter().find(|(_, all)| all.split_whitespace().any(|one| one == word));
        entry.map(|(origin, _)| *origin)
    }
}
