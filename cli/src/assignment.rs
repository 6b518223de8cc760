//! Arguments that are written as `NAME=VALUE`.

/// A config key, and its value, which may hold `=` too.
pub fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(trimmed).ok_or("write KEY=VALUE, such as retrieval.seed=7")
}

/// A column's name, which may hold `=`, and what it stands for.
pub fn name_and_meaning(text: &str) -> Result<(String, String), &'static str> {
    text.rsplit_once('=').map(trimmed).ok_or("write NAME=MEANING, such as Mp=mass_earth")
}

/// A quantity's name, which may hold `=`, and its value.
pub fn name_and_number(text: &str) -> Result<(String, f64), &'static str> {
    let (name, value) =
        text.rsplit_once('=').map(trimmed).ok_or("write NAME=VALUE, such as w_vol=0.1")?;
    let value = value.parse().ok().filter(|value: &f64| value.is_finite());
    Ok((name, value.ok_or("the value must be a finite number, such as 5.3 or 1e-4")?))
}

fn trimmed((name, value): (&str, &str)) -> (String, String) {
    (name.trim().to_owned(), value.trim().to_owned())
}
