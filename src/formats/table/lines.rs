//! Text into numbered lines, each of one kind.

use super::number::starts_with_digit;
use crate::error::{Result, ensure};
use crate::numerics::memory;

const MAX_LINES: usize = 1_000_000;
const MAX_LINE_BYTES: usize = 1 << 16;
/// A quote that stays open for longer than this is a stray one.
const MAX_BREAKS_IN_A_ROW: usize = 16;
/// The comma is last, since it loses a tie: it may be a decimal mark.
pub(super) const DELIMITERS: [char; 4] = ['\t', ';', '|', ','];
/// What is left of an empty row in a spreadsheet, and what rules are drawn with.
const PADDING: &str = ",;|\"-=+:_";
const MARKDOWN_FENCE: &str = "```";
/// These are cells, and not comments.
const SPREADSHEET_ERRORS: [&str; 7] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"];

/// A line that is not blank.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Line<'a> {
    /// From 1, as an editor counts.
    pub number: usize,
    pub kind: LineKind,
    /// Without the mark that gives its kind.
    pub text: &'a str,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum LineKind {
    /// After `#`, or IPAC's `\`.
    Comment,
    /// After `@`.
    Section,
    /// A title, a header or a row.
    Content,
}

/// The lines that hold anything, whichever system's line ends they have.
pub(crate) fn lines(text: &str) -> Result<Vec<Line<'_>>> {
    lines_within(text, MAX_LINE_BYTES)
}

/// [`lines`], with another limit on a line's length.
pub(crate) fn lines_within(text: &str, max_line_bytes: usize) -> Result<Vec<Line<'_>>> {
    let mut lines = Vec::new();
    let raw_lines = text.split('\n').flat_map(|line| line.trim_end_matches('\r').split('\r'));
    let mut raw_lines = (1..).zip(raw_lines);
    while let Some((number, mut raw)) = raw_lines.next() {
        if let Some(count) = continuation_len(raw, raw_lines.clone().map(|(_, line)| line))
            && let Some((_, last)) = raw_lines.nth(count - 1)
        {
            let offset = |line: &str| line.as_ptr().addr() - text.as_ptr().addr();
            raw = &text[offset(raw)..offset(last) + last.len()];
        }
        ensure!(
            number <= MAX_LINES && raw.len() <= max_line_bytes,
            Format,
            "line {number} is past the limits of {MAX_LINES} lines and {max_line_bytes} bytes a \
             line; check that it is the right file"
        );
        if let Some((kind, text)) = classify(raw.trim_start_matches('\u{feff}')) {
            if lines.len() == lines.capacity() {
                memory::reserve(&mut lines, number, "a file's lines")?;
            }
            lines.push(Line { number, kind, text });
        }
    }
    Ok(lines)
}

/// How many of the next lines belong to this one, because a quoted cell holds line breaks.
fn continuation_len<'a>(line: &str, next: impl Iterator<Item = &'a str>) -> Option<usize> {
    let has_odd_quotes = |text: &str| text.matches('"').count() % 2 == 1;
    let starts_cell = |before: &str| before.is_empty() || before.ends_with(DELIMITERS);
    let mut quotes = line.match_indices('"');
    if !has_odd_quotes(line) || !quotes.any(|(at, _)| starts_cell(&line[..at])) || is_comment(line)
    {
        return None;
    }
    for (count, line) in (1..=MAX_BREAKS_IN_A_ROW).zip(next) {
        // A doubled quote is one within the cell.
        let line = line.replace("\"\"", "");
        let Some((_, after)) = line.split_once('"') else { continue };
        if !after.is_empty() && !after.starts_with(DELIMITERS) {
            return None;
        }
        if !has_odd_quotes(after) {
            return Some(count);
        }
    }
    None
}

fn classify(raw: &str) -> Option<(LineKind, &str)> {
    // A spreadsheet quotes and pads a comment like any other cell.
    let unquoted = raw.trim_start().trim_start_matches('"');
    let (kind, text) = if is_comment(unquoted) || unquoted.starts_with('\\') {
        (LineKind::Comment, unquoted.trim_start_matches(['#', '\\']))
    } else if let Some(name) = unquoted.strip_prefix('@').filter(|name| !holds_numbers(name)) {
        (LineKind::Section, unpadded(name))
    } else {
        (LineKind::Content, raw)
    };
    let is_blank = text.chars().all(|letter| letter.is_whitespace() || PADDING.contains(letter));
    (!is_blank && !text.starts_with(MARKDOWN_FENCE)).then_some((kind, text))
}

/// Tells a row whose first cell starts with `@` from a section.
fn holds_numbers(text: &str) -> bool {
    text.split(DELIMITERS).filter(|cell| starts_with_digit(cell)).count() > 1
}

pub(super) fn is_comment(text: &str) -> bool {
    text.starts_with('#') && !SPREADSHEET_ERRORS.iter().any(|error| text.starts_with(error))
}

/// Without the quotes and separators that a spreadsheet puts around a lone cell.
pub(super) fn unpadded(text: &str) -> &str {
    text.trim_matches(|letter: char| letter.is_whitespace() || ",;|\"'".contains(letter))
}
