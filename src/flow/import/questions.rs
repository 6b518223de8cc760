//! The settings that a flow needs and nobody has stated, and the answers that check rows can try.

use super::blueprint::{Blueprint, Step};
use super::options::ImportOptions;
use crate::error::{Error, Result, ensure};
use crate::flow::coupling::Wiring;

const ACTIVATIONS: [&str; 8] = [
    "relu",
    "leaky_relu(0.01)",
    "leaky_relu(0.1)",
    "leaky_relu(0.2)",
    "elu",
    "tanh",
    "silu",
    "gelu",
];
const ACTIVATION_HINT: &str = "or \"leaky_relu(0.01)\", \"elu\", \"tanh\", \"silu\", \"gelu\"";
/// Clamps are tried in steps of a tenth up to the first, and of one up to the second.
const FINE_CLAMPS_END: u32 = 5;
const COARSE_CLAMPS_END: u32 = 10;

pub(super) struct Question {
    pub key: &'static str,
    /// Lines of TOML. The usual one comes first.
    pub answers: Vec<String>,
    hint: &'static str,
}

impl Question {
    fn new(
        key: &'static str,
        values: impl IntoIterator<Item: AsRef<str>>,
        hint: &'static str,
    ) -> Self {
        let line = |value: &str| format!("{key} = {value}");
        Self { key, answers: values.into_iter().map(|it| line(it.as_ref())).collect(), hint }
    }

    fn of_words(key: &'static str, words: &[&str], hint: &'static str) -> Self {
        Self::new(key, words.iter().map(|word| format!("\"{word}\"")), hint)
    }
}

/// The activations come first, since changing one copies the weights.
pub(super) fn open_questions(blueprint: &Blueprint, options: &ImportOptions) -> Vec<Question> {
    let has_block = |is_meant: fn(Wiring, bool) -> bool| {
        blueprint.steps.iter().any(|step| match *step {
            Step::Coupling { wiring, is_old, .. } => is_meant(wiring, is_old),
            _ => false,
        })
    };
    let is_freia = has_block(|_, _| true);
    let has_all_in_one = has_block(|wiring, _| wiring == Wiring::OneSided);
    let has_clamp_activation = has_block(|wiring, is_old| wiring != Wiring::OneSided && !is_old);
    let could_be_gin = has_block(|wiring, _| wiring != Wiring::Rnvp);
    let has_permutations = options.permutations.is_some() || options.permutation_seeds.is_some();

    let all = [
        (
            blueprint.has_activation(false) && options.activation.is_none(),
            Question::of_words("activation", &ACTIVATIONS, ACTIVATION_HINT),
        ),
        (
            blueprint.has_activation(true) && options.embedding_activation.is_none(),
            Question::of_words("embedding_activation", &ACTIVATIONS, ACTIVATION_HINT),
        ),
        (
            is_freia && options.clamp.is_none(),
            Question::new("clamp", clamps(), "FrEIA's default was 5 until 2021, and is now 2"),
        ),
        (
            has_clamp_activation && options.clamp_activation.is_none(),
            Question::of_words(
                "clamp_activation",
                &["atan", "tanh", "sigmoid"],
                "or \"tanh\", \"sigmoid\"",
            ),
        ),
        (
            could_be_gin && options.gin.is_none(),
            Question::new(
                "gin",
                ["false"],
                "GIN blocks have the same tensors, and are not supported",
            ),
        ),
        (
            has_all_in_one && options.generation.or(blueprint.generation).is_none(),
            Question::of_words(
                "generation",
                &["release", "git"],
                "FrEIA from PyPI; or \"git\" since August 2023",
            ),
        ),
        (
            has_all_in_one && options.global_affine_type.is_none(),
            Question::of_words(
                "global_affine_type",
                &["softplus", "exp", "sigmoid"],
                "or \"exp\", \"sigmoid\"",
            ),
        ),
        (
            has_all_in_one && options.reverse_permutation.is_none(),
            Question::new("reverse_permutation", ["false", "true"], "or true"),
        ),
        (
            blueprint.old_blocks() > 0 && !has_permutations,
            Question::new(
                "permutation_seeds",
                block_numbers(blueprint.old_blocks()),
                "of the PermuteRandom after each block; or permutations = [[...], ...]",
            ),
        ),
        (
            !is_freia && options.slope.is_none(),
            Question::new(
                "slope",
                ["1e-3", "1e-2", "1e-4"],
                "of a MAF or NSF; zuko's other flows are not supported",
            ),
        ),
    ];
    all.into_iter().filter_map(|(is_open, question)| is_open.then_some(question)).collect()
}

fn clamps() -> Vec<String> {
    const USUAL: f64 = 2.0;
    let fine = (1..10 * FINE_CLAMPS_END).map(|tenths| f64::from(tenths) / 10.0);
    let all = fine.chain((FINE_CLAMPS_END..=COARSE_CLAMPS_END).map(f64::from));
    let usual_first = std::iter::once(USUAL).chain(all.filter(|clamp| *clamp != USUAL));
    usual_first.map(|clamp| format!("{clamp:?}")).collect()
}

/// The usual seeds: after every block, between the blocks, or none.
fn block_numbers(blocks: usize) -> Vec<String> {
    let mut counts = vec![blocks, blocks.saturating_sub(1), 0];
    counts.dedup();
    counts.into_iter().map(|count| format!("{:?}", Vec::from_iter(0..count))).collect()
}

/// The error that asks for them.
pub(super) fn asking(questions: &[Question]) -> Error {
    let line = |Question { answers, hint, .. }: &Question| format!("\n{}  # {hint}", answers[0]);
    Error::Config(format!(
        "its weights do not record these settings, and a wrong one still gives plausible draws; \
         add them to the config with your model's values, or give check_rows to identify \
         them:\n[import]{}",
        questions.iter().map(line).collect::<String>()
    ))
}

/// Old FrEIA left a gap in its numbering wherever it permuted.
pub(super) fn check_permutation_count(
    blueprint: &Blueprint,
    options: &ImportOptions,
    least: usize,
) -> Result<()> {
    let most = blueprint.old_blocks();
    for (key, count) in [
        ("permutations", options.permutations.as_ref().map(Vec::len)),
        ("permutation_seeds", options.permutation_seeds.as_ref().map(Vec::len)),
    ] {
        let Some(count) = count.filter(|_| most > 0) else { continue };
        ensure!(
            (least..=most).contains(&count),
            Config,
            "import.{key} has {count} entries; the file's numbering needs {least} to {most}, one \
             for each block from the first on"
        );
    }
    Ok(())
}
