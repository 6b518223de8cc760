//! The words that column names are made of.

use super::units::{DepthUnit, WavelengthUnit};

/// No longer name is a column's; the rest of one is not read.
const MAX_NAME_CHARS: usize = 200;
/// `R_p/R_s` is four pieces.
const MAX_PIECES_PER_PHRASE: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Word {
    Wavelength,
    Bin,
    Width,
    Half,
    Full,
    Depth,
    Transit,
    Eclipse,
    /// Rp/Rs.
    RadiusRatio,
    /// Fp/Fs.
    FluxRatio,
    Squared,
    Error,
    Lower,
    Upper,
    Instrument,
    Bad,
    /// A flag that does not say which of its values is the bad one.
    Flag,
    Limit,
    /// Part of the planet's disc.
    Limb,
    /// A column of the NASA Exoplanet Archive.
    Archive,
    Length(WavelengthUnit),
    Scale(DepthUnit),
}

use Word::*;

/// Phrases in lower case, without their spaces and punctuation.
const PHRASES: &[(&str, &[Word])] = &[
    ("wavelength wavelengths wave wavel wav wl wv wvl lambda lam", &[Wavelength]),
    ("bin bins band edge", &[Bin]),
    ("width widths wdth bandwidth binwidth binsize", &[Width]),
    ("dwave dwl dlambda dlam deltawavelength deltawave deltawl deltalambda", &[Width]),
    ("half", &[Half]),
    ("halfwidth hwidth", &[Half, Width]),
    ("full", &[Full]),
    ("fullwidth", &[Full, Width]),
    ("depth depths", &[Depth]),
    ("dppm", &[Depth, Scale(DepthUnit::Ppm)]),
    ("transit transmission tran tr", &[Transit]),
    ("eclipse emission occultation secondary ecl", &[Eclipse]),
    ("transitdepth rpsquared", &[Transit, Depth]),
    ("eclipsedepth fp", &[Eclipse, Depth]),
    ("rprs rprstar ror radiusratio", &[Transit, RadiusRatio]),
    ("rprs2 rp2rs2 rpsquaredrssquared", &[Transit, RadiusRatio, Squared]),
    ("fpfs fpfstar fluxratio", &[Eclipse, FluxRatio]),
    ("squared sq", &[Squared]),
    ("error errors err yerr sigma 1sigma unc uncert uncertainty uncertainties std", &[Error]),
    ("errneg errorneg errlow errlo errminus", &[Error, Lower]),
    ("errpos errorpos errhigh errhi errup errplus", &[Error, Upper]),
    ("lower low lo min minus neg down start left", &[Lower]),
    ("upper high hi max plus pos up end right", &[Upper]),
    ("instrument inst", &[Instrument]),
    ("bad isbad badpixel badpixelcolumn badcolumn outlier", &[Bad]),
    ("flag flags mask masked quality dq good valid use", &[Flag]),
    ("morning evening limb hemisphere leading trailing east west", &[Limb]),
    ("um micron microns micrometer micrometers micrometre micrometres mum", &[UM]),
    ("nm nanometer nanometers nanometre nanometres", &[Length(WavelengthUnit::Nm)]),
    ("angstrom angstroms aa", &[Length(WavelengthUnit::Angstrom)]),
    ("m meter meters metre metres", &[Length(WavelengthUnit::M)]),
    ("fraction fractional dimensionless unitless", &[Scale(DepthUnit::Fraction)]),
    ("percent pct", &[Scale(DepthUnit::Percent)]),
    ("ppt", &[Scale(DepthUnit::Ppt)]),
    ("ppm", &[Scale(DepthUnit::Ppm)]),
    ("center centre central mid value observed obs measured of in on the", &[]),
    ("centralwavelng", &[Archive, Wavelength]),
];
const UM: Word = Length(WavelengthUnit::Um);

/// The Archive joins one of these stems and one of these endings.
const ARCHIVE_STEMS: &[(&str, &[Word])] = &[
    ("pltrandep plntransdep", &[Archive, Transit, Depth]),
    ("plratror plnratror", &[Archive, Transit, RadiusRatio]),
    ("especlipdep", &[Archive, Eclipse, Depth]),
];
const ARCHIVE_ENDINGS: [(&str, &[Word]); 4] =
    [("", &[]), ("err1", &[Error, Upper]), ("err2", &[Error, Lower]), ("lim", &[Limit])];

/// Signs that stand for words, in the order in which they are replaced.
const SYMBOLS: [(&str, &str); 17] = [
    ("\u{b5}", "u"),
    ("\u{3bc}", "u"),
    ("λ", " wavelength "),
    ("δ", " delta "),
    ("σ", " sigma "),
    ("å", " angstrom "),
    ("%", " percent "),
    ("**2", " squared "),
    ("^2", " squared "),
    ("²", " squared "),
    ("r*", "rs"),
    ("r_*", "rs"),
    ("f*", "fs"),
    ("f_*", "fs"),
    ("+/-", " error "),
    ("±", " error "),
    ("+", " plus "),
];

/// A name's words, and the pieces of it that are not in the vocabulary.
#[derive(Debug, Clone, Default)]
pub(super) struct Wording {
    pub words: Vec<Word>,
    pub unknown: Vec<String>,
}

impl Wording {
    pub(super) fn of(name: &str) -> Self {
        let spelled_out = spell_out(name);
        // A letter that could not be decoded must spoil its word: "?m" is not metres.
        let separates = |c: char| !c.is_alphanumeric() && c != char::REPLACEMENT_CHARACTER;
        let pieces: Vec<&str> = spelled_out.split(separates).filter(|p| !p.is_empty()).collect();

        let mut wording = Self::default();
        let mut rest = pieces.as_slice();
        while let Some(first) = rest.first() {
            let (len, words) = longest_phrase(rest).unwrap_or_else(|| {
                wording.unknown.push((*first).to_owned());
                (1, Vec::new())
            });
            // "Morning" and "evening" are one word, yet tell two columns apart.
            if words.contains(&Limb) {
                wording.unknown.push((*first).to_owned());
            }
            wording.words.extend(words);
            rest = &rest[len..];
        }
        wording
    }
}

/// Whether the text is a unit and nothing else.
pub(super) fn is_unit(text: &str) -> bool {
    let wording = Wording::of(text);
    wording.unknown.is_empty() && matches!(wording.words[..], [Length(_) | Scale(_)])
}

fn spell_out(name: &str) -> String {
    let mut text = name.trim().chars().take(MAX_NAME_CHARS).collect::<String>().to_lowercase();
    for (symbol, words) in SYMBOLS {
        text = text.replace(symbol, words);
    }
    // Elsewhere it is a hyphen.
    if text.starts_with('-') || text.ends_with('-') {
        text.push_str(" minus");
    }
    text
}

/// The number of pieces in the longest phrase that they start with, and its words.
fn longest_phrase(pieces: &[&str]) -> Option<(usize, Vec<Word>)> {
    // A number of its own is a serial number: "rprs_2" is not a square.
    let joinable = pieces[1..].iter().take_while(|piece| piece.parse::<u64>().is_err());
    let longest = (1 + joinable.count()).min(MAX_PIECES_PER_PHRASE);
    (1..=longest).rev().find_map(|len| Some((len, meaning(&pieces[..len].concat())?)))
}

fn meaning(phrase: &str) -> Option<Vec<Word>> {
    let look_up = |list: &[(&str, &'static [Word])], phrase: &str| {
        let entry = list.iter().find(|(phrases, _)| phrases.split(' ').any(|one| one == phrase));
        entry.map(|(_, words)| *words)
    };
    let archive_name = |(ending, words): &(&str, &[Word])| {
        Some([look_up(ARCHIVE_STEMS, phrase.strip_suffix(ending)?)?, words].concat())
    };
    look_up(PHRASES, phrase)
        .map(Vec::from)
        .or_else(|| ARCHIVE_ENDINGS.iter().find_map(archive_name))
}
