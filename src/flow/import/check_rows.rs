//! Rows of x, c, z and ln |det dz/dx| from the user's own model. Only they can show a wrong clamp
//! or activation, which leaves a flow invertible.

use std::path::Path;

use ndarray::{Array2, ArrayView2, Axis, s};

use super::blueprint::Blueprint;
use super::options::ImportOptions;
use super::questions::Question;
use crate::error::{Error, Result, ensure, rounded};
use crate::flow::chunk::Chunk;
use crate::flow::direction::Direction;
use crate::flow::network::Network;
use crate::formats::table::{self, DecimalMark, LineKind};
use crate::numerics::memory;

/// Single precision on both sides stays well below this, and 2 / pi for 0.636 does not.
const DEFAULT_TOLERANCE: f64 = 2e-4;
/// Room for the widest flow, at full precision.
const MAX_LINE_BYTES: usize = 1 << 20;
/// Fewer could agree by chance.
const MIN_ROWS: usize = 4;
/// Those that a candidate must pass before it is tried on all.
const SCREENING_ROWS: usize = 2;
const MAX_CANDIDATES: usize = 12_000;

pub(super) struct CheckRows(Array2<f64>);

impl CheckRows {
    pub(super) fn new(values: Vec<f64>, columns: usize, blueprint: &Blueprint) -> Result<Self> {
        let (dim, conditions) = (blueprint.dim(), blueprint.condition_dim());
        let rows = values.len().checked_div(columns).unwrap_or(0);
        ensure!(
            columns == 2 * dim + conditions + 1 && rows >= MIN_ROWS,
            Format,
            "there are {rows} check rows of {columns} values; give {MIN_ROWS} or more, each with \
             {dim} of x, {conditions} of c, {dim} of z and the log-determinant"
        );
        Ok(Self(Array2::from_shape_vec((rows, columns), values)?))
    }

    /// From lines of numbers with spaces or commas between them. `#` starts a comment.
    pub(super) fn load(path: &Path, blueprint: &Blueprint) -> Result<Self> {
        let text = table::read_text(path)?;
        let lines = table::lines_within(&text, MAX_LINE_BYTES).map_err(|it| it.in_file(path))?;
        let (mut values, mut columns) = (Vec::new(), 0);
        for line in lines.iter().filter(|line| line.kind != LineKind::Comment) {
            let data = line.text.split('#').next().unwrap_or_default();
            let words = data.split([' ', '\t', ',']).filter(|word| !word.is_empty());
            let before = values.len();
            for word in words {
                memory::grow(&mut values, 1, "check rows")?;
                values.push(DecimalMark::Point.parse(word).unwrap_or(f64::NAN));
            }
            let row = &values[before..];
            columns = if columns == 0 { row.len() } else { columns };
            ensure!(
                [0, columns].contains(&row.len()) && row.iter().all(|value| value.is_finite()),
                Format,
                "line {} of import.check_rows, \"{}\", must hold {columns} finite numbers",
                line.number,
                path.display()
            );
        }
        Self::new(values, columns, blueprint)
    }

    pub(super) fn len(&self) -> usize {
        self.0.nrows()
    }

    /// Completes the options with the one set of answers that reproduces the rows. Also returns its
    /// largest error.
    pub(super) fn identify(
        &self,
        blueprint: &mut Blueprint,
        stated: &ImportOptions,
        questions: &[Question],
    ) -> Result<(ImportOptions, f64)> {
        let tolerance = stated.tolerance.unwrap_or(DEFAULT_TOLERANCE);
        // The columns can be long, and play no part here.
        let settings = ImportOptions { parameters: None, observables: None, ..stated.clone() };
        let mut trials = Vec::new();
        for lines in candidates(questions)? {
            let network = blueprint.assemble(&answered(&settings, &lines)?)?;
            let mut error = largest_error(&network, self.0.slice(s![..SCREENING_ROWS, ..]))?;
            if error <= tolerance {
                error = largest_error(&network, self.0.view())?;
            }
            trials.push((error, lines));
        }
        trials.sort_by(|first, second| first.0.total_cmp(&second.0));

        let (error, best) = &trials[0];
        if *error > tolerance {
            let closest = match &best[..] {
                [] => String::new(),
                lines => format!(
                    " with the closest of the settings that were tried ({})",
                    lines.join(", ")
                ),
            };
            return Err(Error::Config(format!(
                "the flow does not reproduce its check rows: it is off by {} or more{closest}, and \
                 import.tolerance is {tolerance}; check the settings against the model, and \
                 that it is a plain chain of supported layers",
                rounded(*error)
            )));
        }
        if let Some((_, rival)) = trials.get(1).filter(|(error, _)| *error <= tolerance) {
            let differences = best.iter().zip(rival).filter(|(line, other)| line != other);
            let lines: String =
                differences.map(|(line, other)| format!("\n{line}  # or {other}")).collect();
            return Err(Error::Config(format!(
                "its check rows fit more than one setting; state your model's in the \
                 config:\n[import]{lines}"
            )));
        }
        Ok((answered(stated, best)?, *error))
    }
}

/// Every way to answer all the questions. The last answer changes fastest.
fn candidates(questions: &[Question]) -> Result<Vec<Vec<&str>>> {
    let count: usize = questions.iter().map(|question| question.answers.len()).product();
    let keys: Vec<&str> = questions.iter().map(|question| question.key).collect();
    ensure!(
        count <= MAX_CANDIDATES,
        Config,
        "{count} combinations of settings are open, and at most {MAX_CANDIDATES} are tried; state \
         some of {} in [import]",
        keys.join(", ")
    );
    let mut candidates = vec![Vec::new()];
    for Question { answers, .. } in questions {
        let pairs =
            candidates.iter().flat_map(|lines| answers.iter().map(move |answer| (lines, answer)));
        candidates =
            pairs.map(|(lines, answer)| [&lines[..], &[answer.as_str()]].concat()).collect();
    }
    Ok(candidates)
}

fn answered(options: &ImportOptions, lines: &[&str]) -> Result<ImportOptions> {
    let answers = lines.join("\n").parse();
    options.or(answers.map_err(|cause: toml::de::Error| Error::Internal(cause.to_string()))?)
}

/// Of |found - expected| / (1 + |expected|). A NaN counts as infinite.
fn largest_error(network: &Network, rows: ArrayView2<'_, f64>) -> Result<f64> {
    let (dim, mut largest) = (network.dim, 0.0_f64);
    for rows in rows.axis_chunks_iter(Axis(0), network.chunk_points()) {
        let (inputs, expected) = rows.split_at(Axis(1), dim + network.condition_dim);
        let (x, conditions) = inputs.split_at(Axis(1), dim);
        let mut chunk = Chunk::of_rows(x, conditions);
        let ln_dets = network.transform(Direction::Forward, &mut chunk, &mut Vec::new())?;
        for (point, expected) in expected.outer_iter().enumerate() {
            let mut found = vec![ln_dets[point]; dim + 1];
            chunk.get(point, &mut found[..dim]);
            for (found, expected) in found.iter().zip(expected) {
                let error = (found - expected).abs() / (1.0 + expected.abs());
                largest = largest.max(if error.is_nan() { f64::INFINITY } else { error });
            }
        }
    }
    Ok(largest)
}
