//! The likeliest word behind a typing slip.

/// The Jaro-Winkler similarity from which a choice is taken to be what was meant.
const MIN_SIMILARITY: f64 = 0.7;

pub(crate) fn closest<'a>(typed: &str, choices: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let scored = choices.map(|choice| (strsim::jaro_winkler(&typed, choice), choice));
    let (similarity, choice) = scored.max_by(|first, second| first.0.total_cmp(&second.0))?;
    (similarity >= MIN_SIMILARITY).then_some(choice)
}
