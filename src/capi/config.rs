//! The config handle.

use std::borrow::Cow;
use std::mem::MaybeUninit;

use super::arguments::{Text, as_path, as_str, give, give_copy, required};
use super::boundary::{Status, boundary};
use crate::Config;

/// Options, as TOML; docs/config.md lists the keys. Each call reads the keys that concern it, and
/// keeps no reference to the config. Threads may share one while none updates it.
#[derive(Clone)]
pub struct ConfigHandle(pub(super) Config);

/// A null config means the defaults.
pub(super) fn or_default(config: Option<&ConfigHandle>) -> Cow<'_, Config> {
    config.map_or_else(|| Cow::Owned(Config::default()), |handle| Cow::Borrowed(&handle.0))
}

/// Makes a config from TOML text, which may be empty. An unknown key is refused. Relative paths
/// in it start from the working directory of this moment. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_config_new(
    toml: Text<'_>,
    out_config: Option<&mut MaybeUninit<Box<ConfigHandle>>>,
) -> Status {
    let parse = || Ok(Box::new(ConfigHandle(Config::parse(as_str("toml", toml)?)?)));
    boundary(|| give("out_config", out_config, parse))
}

/// Reads a config from a TOML file. Relative paths in it start from the file's folder. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_config_load(
    path: Text<'_>,
    out_config: Option<&mut MaybeUninit<Box<ConfigHandle>>>,
) -> Status {
    let load = || Ok(Box::new(ConfigHandle(Config::load(as_path("path", path)?)?)));
    boundary(|| give("out_config", out_config, load))
}

/// Sets the keys that `toml` gives, such as "retrieval.seed = 2", and keeps the others. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_config_update(
    config: Option<&mut ConfigHandle>,
    toml: Text<'_>,
) -> Status {
    boundary(|| required("config", config)?.0.update(as_str("toml", toml)?))
}

/// Makes an independent copy of a config. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_config_copy(
    config: Option<&ConfigHandle>,
    out_config: Option<&mut MaybeUninit<Box<ConfigHandle>>>,
) -> Status {
    boundary(|| give_copy("config", config, out_config))
}

/// Frees a config. Since 0.1.
#[unsafe(no_mangle)]
pub extern "C" fn exoflow_config_free(config: Option<Box<ConfigHandle>>) {
    drop(config);
}
