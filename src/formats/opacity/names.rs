//! The names of gases and of colliding pairs, as files spell them.

const WORD_BREAKS: [char; 3] = ['_', '.', ' '];
/// Elements that only letter case tells from a molecule.
const ELEMENTS_LIKE_MOLECULES: [&str; 6] = ["Co", "Cs", "Hf", "Os", "Po", "Sn"];
/// petitRADTRANS's mark for a natural mix of isotopes, as in `C-O-NatAbund`.
const NATURAL_ABUNDANCE: &str = "-NatAbund";
/// HITRAN's marks for equilibrium and normal hydrogen, as in `eq-H2 -- eq-H2`.
const SPIN_MIXTURES: [&str; 2] = ["eq", "n"];

/// The plain formula at the start of a file's name or of the name stored in it.
pub(super) fn formula(name: &str) -> String {
    let mut words = name.trim().split(WORD_BREAKS);
    let species = words.next().unwrap_or_default();
    let charge = match words.next() {
        Some("p" | "+") => "+",
        Some("m" | "-") => "-",
        _ if species.ends_with('-') => "-",
        _ => "",
    };
    let has_mass_number = |atoms: &&str| atoms.starts_with(|first: char| first.is_ascii_digit());
    let atoms: String = if let Some(atoms) = species.strip_suffix(NATURAL_ABUNDANCE) {
        atoms.replace('-', "")
    } else if has_mass_number(&species) {
        species.split('-').take_while(has_mass_number).map(without_mass_number).collect()
    } else {
        species.split('-').take(1).collect()
    };
    atoms + charge
}

/// Deuterium keeps its own letter: HDO's spectrum is nothing like H2O's.
fn without_mass_number(atoms: &str) -> String {
    match atoms.strip_prefix("2H") {
        Some(count) => format!("D{count}"),
        None => atoms.trim_start_matches(|first: char| first.is_ascii_digit()).to_owned(),
    }
}

/// The pair at the start of a file's name.
pub(super) fn pair(name: &str) -> &str {
    name.split(WORD_BREAKS).next().unwrap_or_default()
}

/// Equal for two spellings of one formula.
pub(super) fn gas_key(formula: &str) -> String {
    if ELEMENTS_LIKE_MOLECULES.contains(&formula) {
        return formula.to_owned();
    }
    formula.to_ascii_uppercase()
}

/// Equal for two spellings of one pair, in either order.
pub(super) fn pair_key(pair: &str) -> String {
    let is_gas = |word: &&str| !word.is_empty() && !SPIN_MIXTURES.contains(word);
    let mut gases: Vec<_> = pair.split(['-', ' ']).filter(is_gas).map(gas_key).collect();
    gases.sort();
    gases.join("-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_plain_formulae() {
        let cases = [
            ("1H2-16O__POKAZATEL__R15000_0.3-50mu.xsec.TauREx.h5", "H2O"),
            ("12C-1H4.h5", "CH4"),
            ("48Ti-16O__Toto", "TiO"),
            ("14N-1H3-CoYuTe", "NH3"),
            ("1H-2H-16O__VTT", "HDO"),
            ("1H3_p__MiZATeP", "H3+"),
            ("C-O-NatAbund__Li2015", "CO"),
            ("H2O_pokazatel_main_iso", "H2O"),
            ("H2O-R1000.h5", "H2O"),
            ("48TiO", "TiO"),
            ("H-", "H-"),
            ("", ""),
        ];
        for (name, expected) in cases {
            assert_eq!(formula(name), expected, "{name}");
        }
    }

    #[test]
    fn letter_case_matters_only_where_it_must() {
        assert_eq!(gas_key("tio"), gas_key("TiO"));
        assert_eq!(gas_key("co"), gas_key("CO"));
        assert_ne!(gas_key("Co"), gas_key("CO"));
    }

    #[test]
    fn a_pair_has_no_order() {
        assert_eq!(pair_key("He-H2"), pair_key("H2-He"));
        assert_eq!(pair_key("eq-H2 -- eq-H2"), pair_key("H2-H2"));
        assert_ne!(pair_key("H2-H"), pair_key("H2-H2"));
    }
}
