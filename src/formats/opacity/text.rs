//! A text file line by line, so that its size does not matter.

use std::fmt::Display;
use std::io::{BufRead, BufReader, Read};

use super::location::{Input, Location};
use crate::error::{Error, Result};
use crate::formats::damage::{truncated, unreadable};
use crate::formats::fortran_number;

/// Room for thousands of numbers.
const MAX_LINE_BYTES: u64 = 1 << 20;
const BUFFER_BYTES: usize = 1 << 16;
const BYTE_ORDER_MARK: char = '\u{feff}';

/// A cursor over the lines that are not blank.
pub(super) struct Lines {
    input: BufReader<Box<dyn Input>>,
    bytes: Vec<u8>,
    text: String,
    number: usize,
}

impl Lines {
    pub(super) fn open(location: &Location) -> Result<Self> {
        let input = BufReader::with_capacity(BUFFER_BYTES, location.open()?);
        Ok(Self { input, bytes: Vec::new(), text: String::new(), number: 0 })
    }

    /// Moves to the next line; false at the end of the file.
    pub(super) fn advance(&mut self) -> Result<bool> {
        loop {
            self.bytes.clear();
            let mut limited = self.input.by_ref().take(MAX_LINE_BYTES);
            if limited.read_until(b'\n', &mut self.bytes).map_err(unreadable)? == 0 {
                return Ok(false);
            }
            self.number += 1;
            if limited.limit() == 0 {
                return Err(self.fault("is too long for a line of a table"));
            }
            let text = String::from_utf8_lossy(&self.bytes);
            text.trim_start_matches(BYTE_ORDER_MARK).trim_end().clone_into(&mut self.text);
            if !self.text.is_empty() {
                return Ok(true);
            }
        }
    }

    /// Moves to the next line, which must be there to hold `what`.
    pub(super) fn advance_to(&mut self, what: &str) -> Result<()> {
        if self.advance()? {
            return Ok(());
        }
        Err(truncated(format_args!("{what} should follow line {}", self.number)))
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// Replaces `numbers` by the line's fields.
    pub(super) fn read_numbers(&self, numbers: &mut Vec<f64>) -> Result<()> {
        numbers.clear();
        for field in self.text.split_ascii_whitespace() {
            let refusal = || self.fault(format_args!("has \"{field:.24}\" in place of a number"));
            numbers.push(fortran_number::parse_printed(field).ok_or_else(refusal)?);
        }
        Ok(())
    }

    /// An error about the line.
    pub(super) fn fault(&self, fault: impl Display) -> Error {
        Error::Format(format!("line {} {fault}", self.number))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_line_is_refused() {
        let mut lines = Lines::open(&Location::File("/dev/zero".into())).unwrap();
        assert!(lines.advance().unwrap_err().to_string().contains("line 1 is too long"));
    }
}
