//! TOML errors, with a suggestion for a mistyped key or word.

use crate::error::Error;
use crate::numerics::spelling::closest;

/// `home_of` names the table that a misplaced key belongs in.
pub(super) fn explain(
    cause: &toml::de::Error,
    home_of: impl Fn(&str) -> Option<&'static str>,
) -> Error {
    let mut message = cause.to_string().trim_end().replace("\nin `", " (in `");
    if message.contains(" (in `") {
        message.push(')');
    }
    // serde words these errors as "unknown field `typed`, expected one of `this`, `that`".
    let unknown = cause.message().strip_prefix("unknown ").unwrap_or_default();
    let mut quoted = unknown.split('`').skip(1).step_by(2);
    if let Some(typed) = quoted.next() {
        if let Some(home) = home_of(typed).filter(|_| is_unknown_key(cause)) {
            message += &format!("; `{typed}` belongs in {home}");
        } else if let Some(choice) = closest(typed, quoted) {
            message += &format!("; did you mean `{choice}`?");
        }
    }
    Error::Config(message)
}

pub(super) fn is_unknown_key(cause: &toml::de::Error) -> bool {
    cause.message().starts_with("unknown field")
}
