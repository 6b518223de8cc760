//! A posterior as files that other tools read. `docs/posteriors.md` is their specification.

mod getdist;
mod multinest;
mod summary;
mod tables;

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use multinest::{MultinestLayout, MultinestOptions};

/// The name of one of a root's files. The root may end in the middle of a name, or in a `/`.
fn suffixed(root: &Path, suffix: &str) -> PathBuf {
    let mut path = root.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

/// One line of numbers, each with the fewest digits that give back its bits.
fn write_row(
    out: &mut dyn Write,
    separator: &str,
    values: impl IntoIterator<Item = f64>,
) -> io::Result<()> {
    let mut digits = zmij::Buffer::new();
    for (index, value) in values.into_iter().enumerate() {
        if index > 0 {
            out.write_all(separator.as_bytes())?;
        }
        out.write_all(digits.format(value).as_bytes())?;
    }
    out.write_all(b"\n")
}

/// The names, with a number after each that an earlier one has taken.
fn distinct(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut taken = HashSet::new();
    let rename = |(position, mut name): (usize, String)| {
        while !taken.insert(name.clone()) {
            name = format!("{name}_{position}");
        }
        name
    };
    names.into_iter().enumerate().map(rename).collect()
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn any_number_comes_back_with_its_bits() {
        let mut stream = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let random = (0..10_000).map(|_| f64::from_bits(stream.random()));
        let values: Vec<f64> = random.chain([-0.0, 5e-324, f64::MAX, f64::NEG_INFINITY]).collect();
        let mut line = Vec::new();
        write_row(&mut line, ",", values.iter().copied()).unwrap();

        let words: Vec<_> = str::from_utf8(&line).unwrap().trim_end().split(',').collect();
        assert_eq!(words.len(), values.len());
        for (word, value) in words.into_iter().zip(values) {
            let read: f64 = word.parse().unwrap();
            assert!(read.to_bits() == value.to_bits() || (read.is_nan() && value.is_nan()));
        }
    }

    #[test]
    fn a_new_name_is_not_taken_either() {
        assert_eq!(distinct(["a", "a_2", "a"].map(String::from)), ["a", "a_2", "a_2_2"]);
    }
}
