//! Named values.

use serde::{Deserialize, Serialize};

/// The name and unit of a parameter, an observable or a derived value.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Quantity {
    /// The name by which a column is asked for.
    pub name: String,
    /// Empty for a pure number, or if no unit was given.
    #[serde(default)]
    pub unit: String,
}

impl Quantity {
    /// A quantity with this name and unit.
    pub fn new(name: &str, unit: &str) -> Self {
        Self { name: name.to_owned(), unit: unit.to_owned() }
    }

    /// From pairs of a name and a unit.
    pub(crate) fn list(pairs: &[(&str, &str)]) -> Vec<Self> {
        pairs.iter().map(|(name, unit)| Self::new(name, unit)).collect()
    }
}

/// The names with commas between them, for a message.
pub(crate) fn list_names(quantities: &[Quantity]) -> String {
    let names: Vec<&str> = quantities.iter().map(|quantity| quantity.name.as_str()).collect();
    names.join(", ")
}
