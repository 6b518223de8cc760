//! Text into a table, with the cause of a slip that TOML's own message would not name.

use std::borrow::Cow;

use toml::Table;

use crate::error::{Error, Result, ensure};

/// A longer line would bury the cause.
const LONGEST_QUOTE_BYTES: usize = 200;
const TYPOGRAPHIC_QUOTES: [char; 6] = ['“', '”', '„', '‘', '’', '‚'];
const TYPOGRAPHIC_MINUS_SIGNS: [char; 2] = ['−', '–'];

pub(super) fn text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    ensure!(
        !bytes.contains(&0),
        Config,
        "it holds zero bytes, so it is UTF-16 or no text at all; give a TOML file, saved as UTF-8"
    );
    Ok(String::from_utf8_lossy(bytes))
}

pub(super) fn parse(toml: &str) -> Result<Table> {
    toml.parse().map_err(|cause: toml::de::Error| {
        let at = cause.span().map_or(0, |span| span.start);
        let start = toml[..toml.floor_char_boundary(at)].rfind('\n').map_or(0, |end| end + 1);
        let line = toml[start..].lines().next().unwrap_or_default();
        let message = if line.len() <= LONGEST_QUOTE_BYTES {
            cause.to_string()
        } else {
            let (before, rest) = toml.split_at(toml.floor_char_boundary(at));
            let (number, column) =
                (before.split('\n').count(), before[start..].chars().count() + 1);
            let rest = rest.lines().next().unwrap_or_default();
            format!(
                "TOML parse error at line {number}, column {column}, before `{rest:.40}`: {}",
                cause.message()
            )
        };
        Error::Config(match remedy(line) {
            Some(remedy) => format!("{}; {remedy}", message.trim_end()),
            None => message.trim_end().to_owned(),
        })
    })
}

fn remedy(line: &str) -> Option<&'static str> {
    let code = line.split('#').next().unwrap_or(line);
    let value = code.split_once('=').map_or("", |(_, value)| value.trim());
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let has_decimal_comma = value.split_once(',').is_some_and(|(whole, rest)| {
        is_digits(whole.trim_start_matches('-')) && rest.starts_with(|it: char| it.is_ascii_digit())
    });
    let remedies = [
        (line.contains('\r'), "the lines end as on an old Mac; save them with LF or CRLF"),
        (code.contains(TYPOGRAPHIC_QUOTES), "a word processor has curled the quotes; type \""),
        (code.contains(TYPOGRAPHIC_MINUS_SIGNS), "a dash stands for a minus sign; type -"),
        (code.contains('\u{a0}'), "the line has a no-break space; type a plain one"),
        (code.contains('\\'), "in a path, write / between folders"),
        (has_decimal_comma, "write a decimal point, and no separator of thousands"),
        (is_miswritten_boolean(value), "write true or false, in lower case"),
        (!code.contains(['=', '[', ']', ',']), "a config is TOML, with lines of key = value"),
    ];
    remedies.into_iter().find_map(|(applies, remedy)| applies.then_some(remedy))
}

fn is_miswritten_boolean(value: &str) -> bool {
    let word = value.trim_matches('.').to_lowercase();
    value.parse::<bool>().is_err() && ["true", "false", "yes", "no"].contains(&word.as_str())
}
