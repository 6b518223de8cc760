//! A line of text, with italics, subscripts and superscripts.
//!
//! There is no markup: a style comes only from the method that added the characters, so nothing in
//! a user's name can change one.

mod font;
mod numbers;
mod quantity;

use std::fmt;

pub(crate) use font::{Glyph, Setting, UNITS_PER_EM};
pub(crate) use numbers::{decimal_exponent, fixed};
pub(crate) use quantity::Label;
pub use quantity::Quantity;

/// More than fits on any line. It bounds the work on a name of any length.
const MAX_LETTERS: usize = 1000;
const ELLIPSIS: Letter = Letter { character: '…', style: Style::Upright };

#[derive(Debug, Clone, Copy, PartialEq)]
enum Style {
    Upright,
    Italic,
    /// Straight after a superscript, it stands under it.
    Subscript,
    Superscript,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Letter {
    character: char,
    style: Style,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Text(Vec<Letter>);

impl Text {
    pub(crate) fn new(text: &str) -> Self {
        Self::default().then(text)
    }

    pub(crate) fn symbol(text: &str) -> Self {
        Self::default().with(text, Style::Italic)
    }

    pub(crate) fn then(self, text: &str) -> Self {
        self.with(text, Style::Upright)
    }

    pub(crate) fn sub(self, text: &str) -> Self {
        self.with(text, Style::Subscript)
    }

    pub(crate) fn sup(self, text: &str) -> Self {
        self.with(text, Style::Superscript)
    }

    pub(crate) fn join(mut self, other: &Self) -> Self {
        self.0.extend(&other.0);
        self
    }

    /// A character that the font lacks, which includes every control character, is spelt as in
    /// Rust.
    fn with(mut self, text: &str, style: Style) -> Self {
        let letter = |character| Letter { character, style };
        for character in text.chars().take(MAX_LETTERS) {
            if letter(character).is_in_font() {
                self.0.push(letter(character));
            } else {
                self.0.extend(character.escape_default().map(letter));
            }
        }
        self
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn width(&self, size: f64) -> f64 {
        Setting::of(self).width / UNITS_PER_EM * size
    }

    /// With an ellipsis in place of as much of its middle as must go. Names tend to differ at an
    /// end.
    pub(crate) fn shortened(&self, size: f64, width: f64) -> Self {
        if self.width(size) <= width {
            return self.clone();
        }
        let keeping = |count: usize| {
            let (head, tail) = (&self.0[..count.div_ceil(2)], &self.0[self.0.len() - count / 2..]);
            Self([head, &[ELLIPSIS], tail].concat())
        };
        let fitting = (0..self.0.len()).map(keeping).take_while(|text| text.width(size) <= width);
        fitting.last().unwrap_or_else(|| keeping(0))
    }

    /// Broken into lines at its spaces.
    pub(crate) fn wrapped(&self, size: f64, width: f64) -> Vec<Self> {
        let words = self.0.split(|letter| letter.character == ' ');
        let words = words.map(|word| Self(word.to_vec()).shortened(size, width));
        Self::flowed(words.collect(), size, width)
    }

    /// The words with spaces between them, on as few lines as they fit.
    pub(crate) fn flowed(words: Vec<Self>, size: f64, width: f64) -> Vec<Self> {
        let mut lines: Vec<Self> = Vec::new();
        for word in words {
            match lines.last_mut() {
                Some(line) if line.clone().then(" ").join(&word).width(size) <= width => {
                    *line = line.clone().then(" ").join(&word);
                }
                _ => lines.push(word),
            }
        }
        lines
    }
}

impl fmt::Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|letter| write!(out, "{}", letter.character))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_font_lacks_is_spelt_out() {
        let text = Text::new("α⊕♃☉ <&> $x_1$\n\0\u{202e}中");
        assert_eq!(text.to_string(), r"α⊕♃☉ <&> $x_1$\n\u{0}\u{202e}\u{4e2d}");
    }

    #[test]
    fn a_long_text_keeps_its_ends() {
        let short = Text::new(&format!("first{}last", "-".repeat(500))).shortened(10.0, 80.0);
        assert!((70.0..=80.0).contains(&short.width(10.0)));
        assert!(short.to_string().starts_with("first") && short.to_string().ends_with("last"));
    }

    #[test]
    fn wrapping_loses_no_word() {
        let sentence = "the budget ended before there were enough draws";
        let lines = Text::new(sentence).wrapped(10.0, 90.0);
        assert!(lines.len() > 2 && lines.iter().all(|line| line.width(10.0) <= 90.0));
        assert_eq!(lines.iter().map(Text::to_string).collect::<Vec<_>>().join(" "), sentence);
    }
}
