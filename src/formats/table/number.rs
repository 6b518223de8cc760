//! Cells as numbers.

use crate::formats::fortran_number;

const WORDS_FOR_MISSING: [&str; 12] =
    ["", "nan", "null", "none", "na", "n/a", "#n/a", "-", "--", "\u{2013}", "\u{2014}", "..."];
const DIGITS_PER_THOUSAND: usize = 3;
const TYPESET_MINUS: char = '\u{2212}';

/// What a table writes before the decimals. One table has one mark, so that `21,000` beside `1.5`
/// is never read as 21.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum DecimalMark {
    #[default]
    Point,
    Comma,
}

impl DecimalMark {
    /// The mark that most cells show. A comma that could mark thousands shows nothing.
    pub(super) fn of<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let (mut points, mut commas) = (0_usize, 0_usize);
        for cell in cells {
            if cell.contains('.') && Self::Point.parse(cell).is_some() {
                points += 1;
            } else if shows_decimal_comma(cell) {
                commas += 1;
            }
        }
        if commas > points { Self::Comma } else { Self::Point }
    }

    /// The cell's number, which may be NaN or infinite.
    pub(crate) fn parse(self, cell: &str) -> Option<f64> {
        let other_mark = if self == Self::Point { ',' } else { '.' };
        if cell.contains(other_mark) {
            return None;
        }
        let plain_letter = |letter| match letter {
            ',' => '.',
            TYPESET_MINUS => '-',
            other => other,
        };
        let plain = || cell.chars().map(plain_letter).collect::<String>();
        cell.parse().ok().or_else(|| fortran_number::parse(&plain()))
    }

    /// The cell's finite number, or why it has none.
    pub(crate) fn finite_number(self, cell: &str) -> Result<f64, &'static str> {
        match self.parse(cell) {
            Some(value) if value.is_finite() => Ok(value),
            None if is_number(cell) => Err("its point or comma could mark decimals or thousands; \
                                            write every number with a decimal point only"),
            _ => Err("it must be a finite number"),
        }
    }
}

/// Whether a cell stands for no value.
pub(crate) fn is_missing(cell: &str) -> bool {
    WORDS_FOR_MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// With either mark.
pub(super) fn is_number(cell: &str) -> bool {
    DecimalMark::Point.parse(cell).is_some()
        || (!cell.ends_with(',') && DecimalMark::Comma.parse(cell).is_some())
}

/// After any signs, so that `<9.1` and `5 +- 1` count too.
pub(super) fn starts_with_digit(cell: &str) -> bool {
    cell.chars().find(|letter| letter.is_alphanumeric()).is_some_and(char::is_numeric)
}

fn shows_decimal_comma(cell: &str) -> bool {
    let Some((whole, decimals)) = cell.trim_start_matches(['+', '-']).split_once(',') else {
        return false;
    };
    let could_mark_thousands = decimals.len() == DIGITS_PER_THOUSAND
        && (1..=DIGITS_PER_THOUSAND).contains(&whole.len())
        && !whole.starts_with('0');
    !could_mark_thousands && is_number(cell)
}
