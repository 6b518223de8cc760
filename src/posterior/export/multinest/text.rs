//! The text of the files in MultiNest's layouts.

use std::fmt;
use std::io::{self, Write};

use super::{MultinestLayout, Part, Table};
use crate::posterior::Estimate;

/// Readers need three spaces before a number, and the longest has 24 characters.
const WIDTH: usize = 28;
/// Readers take a lighter draw for none.
const LEAST_WEIGHT: f64 = 1e-99;

/// As C's `%28.16E`, which gives back every bit.
struct Number(f64);

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = format!("{:.16E}", self.0);
        let Some((digits, exponent)) = text.split_once('E') else {
            return write!(out, "{text:>WIDTH$}");
        };
        let (sign, size) = exponent.strip_prefix('-').map_or(('+', exponent), |size| ('-', size));
        write!(out, "{:>WIDTH$}", format!("{digits}E{sign}{size:0>2}"))
    }
}

fn write_numbers(out: &mut dyn Write, values: impl IntoIterator<Item = f64>) -> io::Result<()> {
    values.into_iter().try_for_each(|value| write!(out, "{}", Number(value)))?;
    writeln!(out)
}

fn write_evidence(out: &mut dyn Write, label: &str, ln_z: Estimate) -> io::Result<()> {
    writeln!(out, "{label}{}  +/-{}", Number(ln_z.value), Number(ln_z.error))
}

impl Table<'_> {
    /// `.txt`, or one mode of `post_separate.dat`.
    pub(super) fn write_weighted(&self, out: &mut dyn Write, part: &Part) -> io::Result<()> {
        for &row in &part.rows {
            let weight = self.weights[row] / part.share;
            if weight >= LEAST_WEIGHT {
                let leading = [weight, -2.0 * self.ln_likelihoods[row]];
                write_numbers(out, leading.into_iter().chain(self.draw(row)))?;
            }
        }
        Ok(())
    }

    pub(super) fn write_separate(&self, out: &mut dyn Write, modes: &[Part]) -> io::Result<()> {
        for mode in modes {
            write!(out, "\n\n")?;
            self.write_weighted(out, mode)?;
        }
        Ok(())
    }

    pub(super) fn write_equal(&self, out: &mut dyn Write, rows: &[usize]) -> io::Result<()> {
        let write =
            |&row: &usize| write_numbers(out, self.draw(row).chain([self.ln_likelihoods[row]]));
        rows.iter().try_for_each(write)
    }

    pub(super) fn write_summary(
        &self,
        out: &mut dyn Write,
        whole: &Part,
        modes: &[Part],
    ) -> io::Result<()> {
        let summary = |part: &Part| -> Vec<f64> {
            let (means, sigmas): (Vec<f64>, Vec<f64>) = part.moments.iter().copied().unzip();
            let best: Vec<f64> = self.draw(part.best).collect();
            let ending = [part.ln_z.value, self.ln_likelihoods[part.best]];
            [&means[..], &sigmas, &best, &best, &ending].concat()
        };
        let mut first_row = summary(whole);
        if self.layout == MultinestLayout::Importance {
            first_row.extend([whole.ln_z.value, whole.ln_z.error]);
        }
        write_numbers(out, first_row)?;
        modes.iter().try_for_each(|mode| write_numbers(out, summary(mode)))
    }

    pub(super) fn write_stats(
        &self,
        out: &mut dyn Write,
        whole: &Part,
        modes: &[Part],
    ) -> io::Result<()> {
        write_evidence(out, "Nested Sampling Global Log-Evidence           :", whole.ln_z)?;
        if self.layout == MultinestLayout::Importance {
            write_evidence(out, "Nested Importance Sampling Global Log-Evidence:", whole.ln_z)?;
        }
        if self.layout != MultinestLayout::Modes {
            return self.write_tables(out, whole);
        }
        writeln!(out, "\nLocal Mode Properties\n-------------------------------------------")?;
        writeln!(out, "\nTotal Modes Found:{:12}", modes.len())?;
        for (number, mode) in (1..).zip(modes) {
            writeln!(out, "\n\nMode{number:4}")?;
            write_evidence(out, "Strictly Local Log-Evidence", mode.ln_z)?;
            write_evidence(out, "Local Log-Evidence", mode.ln_z)?;
            self.write_tables(out, mode)?;
        }
        Ok(())
    }

    fn write_tables(&self, out: &mut dyn Write, part: &Part) -> io::Result<()> {
        writeln!(out, "\nDim No.       Mean        Sigma")?;
        for (number, &(mean, sigma)) in (1..).zip(&part.moments) {
            writeln!(out, "{number:4}{}{}", Number(mean), Number(sigma))?;
        }
        // MultiNest's "MAP" is its heaviest draw, which says nothing of importance samples.
        for title in ["Maximum Likelihood Parameters", "MAP Parameters"] {
            writeln!(out, "\n{title}\nDim No.        Parameter")?;
            for (number, value) in (1..).zip(self.draw(part.best)) {
                writeln!(out, "{number:4}{}", Number(value))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn any_number_keeps_its_bits_and_three_spaces_before_it() {
        let mut stream = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let random = (0..10_000).map(|_| f64::from_bits(stream.random()));
        for value in random.chain([-0.0, -5e-324, 1e-310, f64::MIN, f64::NEG_INFINITY, f64::NAN]) {
            let text = Number(value).to_string();
            assert!(text.len() == WIDTH && text.starts_with("   "), "{text}");
            let read: f64 = text.trim_start().parse().unwrap();
            assert!(read.to_bits() == value.to_bits() || (read.is_nan() && value.is_nan()));
        }
        assert_eq!(Number(-0.25).to_string().trim_start(), "-2.5000000000000000E-01");
    }
}
