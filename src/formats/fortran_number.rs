//! Numbers in text, which Fortran may have written.

/// The exponent may have a D.
pub(super) fn parse(text: &str) -> Option<f64> {
    text.parse().or_else(|_| text.replace(['d', 'D'], "e").parse()).ok()
}

/// Also `1.5-100`, for Fortran drops the letter from an exponent of three digits. Only for files
/// that programs write: in a table that a person typed, that is a range.
pub(super) fn parse_printed(text: &str) -> Option<f64> {
    parse(text).or_else(|| {
        let (mantissa, exponent) = text.split_at(text.rfind(['+', '-'])?);
        format!("{mantissa}e{exponent}").parse().ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exponent_may_have_a_d() {
        let texts = ["1.5e-30", "1.5D-30", "-1.5d+3", "1,5", "-", "d"];
        let numbers = [Some(1.5e-30), Some(1.5e-30), Some(-1.5e3), None, None, None];
        assert_eq!(texts.map(parse), numbers);
        assert_eq!(texts.map(parse_printed), numbers);
    }

    #[test]
    fn only_a_program_drops_the_letter() {
        let texts = ["1.5-100", "-1.5+100", "1.1-1.7"];
        assert_eq!(texts.map(parse_printed), [Some(1.5e-100), Some(-1.5e100), None]);
        assert_eq!(texts.map(parse), [None; 3]);
    }
}
