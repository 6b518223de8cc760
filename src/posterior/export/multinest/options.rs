//! The settings of the files in MultiNest's layouts.

use serde::Deserialize;

use crate::numerics::whole_number;

/// What `stats.dat` holds. Its readers know these three, and go by position.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MultinestLayout {
    /// ln Z, and the tables of the whole posterior.
    #[default]
    Plain,
    /// The same, with ln Z once more as that of importance sampling.
    Importance,
    /// ln Z and the tables of each separate mode, whose draws go to `post_separate.dat`.
    Modes,
}

/// The `[multinest]` table.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MultinestOptions {
    /// What `stats.dat` holds.
    pub layout: MultinestLayout,
    /// Whether the files leave out the parameters, as when those are the unit cube.
    pub derived_only: bool,
    /// How many leading parameters can tell modes apart; 0 means all.
    #[serde(deserialize_with = "whole_number")]
    pub clustered_parameters: usize,
    /// So many of the heaviest modes are listed, and at least one.
    #[serde(deserialize_with = "whole_number")]
    pub max_modes: usize,
    /// A mode but the heaviest is listed only if its own ln Z is above this.
    pub least_mode_ln_z: f64,
}

impl Default for MultinestOptions {
    fn default() -> Self {
        Self {
            layout: MultinestLayout::default(),
            derived_only: false,
            clustered_parameters: 0,
            max_modes: 100,
            least_mode_ln_z: f64::NEG_INFINITY,
        }
    }
}
