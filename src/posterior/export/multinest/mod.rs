//! The files that MultiNest's readers parse. `docs/multinest.md` is their specification.

mod options;
mod text;

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use ndarray::{ArrayView2, s};

pub use self::options::{MultinestLayout, MultinestOptions};
use super::suffixed;
use crate::error::{Error, Result, ensure};
use crate::formats::file::Draft;
use crate::numerics::memory;
use crate::posterior::modes::Cloud;
use crate::posterior::weights::moments;
use crate::posterior::{Estimate, Posterior};

/// PyMultiNest calls a run complete if its equal weights are newer than its `.txt`, and some file
/// systems count whole seconds.
const AGE_OF_WEIGHTED_FILE: Duration = Duration::from_secs(2);
const UNKNOWN: Estimate = Estimate { value: f64::NAN, error: f64::NAN };

/// What the files hold of each draw.
struct Table<'a> {
    layout: MultinestLayout,
    values: ArrayView2<'a, f64>,
    weights: &'a [f64],
    ln_likelihoods: &'a [f64],
    ln_z: Estimate,
}

/// The whole posterior, or one mode.
#[derive(Clone)]
struct Part {
    rows: Vec<usize>,
    share: f64,
    ln_z: Estimate,
    /// Each column's mean and standard deviation.
    moments: Vec<(f64, f64)>,
    /// The row of the largest ln L.
    best: usize,
}

impl Table<'_> {
    fn draw(&self, row: usize) -> impl Iterator<Item = f64> {
        self.values.row(row).into_iter().copied()
    }

    fn part(&self, rows: Vec<usize>) -> Part {
        let sums = |weights: &mut dyn Iterator<Item = f64>| {
            weights.fold((0.0, 0.0), |(sum, squares), it| (sum + it, squares + it * it))
        };
        let (share, own_squares) = sums(&mut rows.iter().map(|&row| self.weights[row]));
        let (total, all_squares) = sums(&mut self.weights.iter().copied());
        // The delta method's variance of ln(share), which is zero for the whole.
        let variance = own_squares * (total / share - 1.0).powi(2) + (all_squares - own_squares);
        let ln_z = Estimate {
            value: self.ln_z.value + (share / total).ln(),
            error: self.ln_z.error.hypot(variance.max(0.0).sqrt()),
        };

        let moments_of = |column: usize| {
            moments(rows.iter().map(|&row| (self.values[[row, column]], self.weights[row] / share)))
        };
        let moments = (0..self.values.ncols()).map(moments_of).collect();
        let by_ln_l = |&first: &usize, &second: &usize| {
            self.ln_likelihoods[first].total_cmp(&self.ln_likelihoods[second])
        };
        let best = rows.iter().copied().max_by(by_ln_l).unwrap_or_default();
        Part { rows, share, ln_z, moments, best }
    }
}

impl Posterior {
    /// Writes `root` with `.txt`, `post_equal_weights.dat`, `stats.dat`, `summary.txt` and, in the
    /// layout of modes, `post_separate.dat`. None is replaced before all are written. Their ln L is
    /// [`Self::ln_posteriors`], and a missing ln Z is NaN. `periodic` lists the parameters whose
    /// bounds meet.
    pub fn write_multinest(
        &self,
        root: impl AsRef<Path>,
        options: &MultinestOptions,
        periodic: &[usize],
    ) -> Result<()> {
        let table = self.multinest_table(options)?;
        let whole = table.part(memory::collected(0..self.weights.len(), "draws")?);
        let has_modes = options.layout == MultinestLayout::Modes;
        let modes = match has_modes {
            true => self.listed_modes(&table, options, periodic)?,
            false => vec![whole.clone()],
        };
        let seed = self.provenance.as_ref().map_or(0, |provenance| provenance.seed);
        let equal_rows = self.resampled_rows(self.perplexity(), seed)?;

        let [weighted, separate, summary, stats, equal] =
            [".txt", "post_separate.dat", "summary.txt", "stats.dat", "post_equal_weights.dat"]
                .map(|suffix| suffixed(root.as_ref(), suffix));
        let mut drafts = vec![
            Draft::new(&weighted, |out| table.write_weighted(out, &whole))?,
            Draft::new(&summary, |out| table.write_summary(out, &whole, &modes))?,
            Draft::new(&stats, |out| table.write_stats(out, &whole, &modes))?,
            Draft::new(&equal, |out| table.write_equal(out, &equal_rows))?,
        ];
        if has_modes {
            drafts.insert(0, Draft::new(&separate, |out| table.write_separate(out, &modes))?);
        } else if separate.exists() {
            fs::remove_file(&separate).map_err(|cause| Error::io("remove", &separate, &cause))?;
        }
        drafts.into_iter().try_for_each(Draft::commit)?;
        // A file system that refuses this has the results all the same.
        let _ = make_older(&weighted, &equal);
        Ok(())
    }

    fn multinest_table(&self, options: &MultinestOptions) -> Result<Table<'_>> {
        let first = if options.derived_only { self.dim } else { 0 };
        ensure!(
            first < self.columns.len(),
            Config,
            "multinest.derived_only is true, and the posterior has no derived values; leave it out"
        );
        Ok(Table {
            layout: options.layout,
            values: self.samples.slice(s![.., first..]),
            weights: &self.weights,
            ln_likelihoods: self.known_ln_posteriors()?,
            ln_z: self.evidence.unwrap_or(UNKNOWN),
        })
    }

    fn listed_modes(
        &self,
        table: &Table<'_>,
        options: &MultinestOptions,
        periodic: &[usize],
    ) -> Result<Vec<Part>> {
        ensure!(
            self.chains.is_none(),
            Config,
            "multinest.layout is \"modes\", and Metropolis chains cannot weigh separate modes; use \
             \"plain\""
        );
        let axes = match options.clustered_parameters {
            0 => self.dim,
            count => count.min(self.dim),
        };
        let periods: Vec<_> =
            (0..axes).map(|axis| periodic.contains(&axis).then(|| self.extent(axis))).collect();
        let cloud = Cloud {
            points: self.samples.slice(s![.., ..axes]),
            weights: table.weights,
            ln_likelihoods: table.ln_likelihoods,
            periods: &periods,
        };
        let heaviest = cloud.modes()?.into_iter().take(options.max_modes.max(1));
        let mut modes: Vec<Part> = heaviest.map(|rows| table.part(rows)).collect();
        let too_light = modes.iter().position(|mode| mode.ln_z.value <= options.least_mode_ln_z);
        modes.truncate(too_light.map_or(usize::MAX, |count| count.max(1)));
        Ok(modes)
    }

    /// A parameter's bounds or, where those are open, the range of its draws.
    fn extent(&self, column: usize) -> [f64; 2] {
        if self.bounds[column].iter().all(|bound| bound.is_finite()) {
            return self.bounds[column];
        }
        let widen = |[least, most]: [f64; 2], &value: &f64| [least.min(value), most.max(value)];
        self.samples.column(column).iter().fold([f64::MAX, f64::MIN], widen)
    }

    /// The exponential of the weights' entropy.
    fn perplexity(&self) -> usize {
        let present = self.weights.iter().filter(|&&weight| weight > 0.0);
        let entropy: f64 = present.map(|weight| -weight * weight.ln()).sum();
        entropy.exp().round() as usize
    }
}

fn make_older(path: &Path, other: &Path) -> io::Result<()> {
    let time = fs::metadata(other)?.modified()?.checked_sub(AGE_OF_WEIGHTED_FILE);
    File::open(path)?.set_modified(time.unwrap_or(SystemTime::UNIX_EPOCH))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::posterior::tests::ramp;

    #[test]
    fn the_parts_of_a_posterior_share_its_evidence() {
        let ln_z = Estimate { value: -3.0, error: 0.01 };
        let ln_posteriors = Some(ramp().weights.iter().map(|weight| weight.ln()).collect());
        let posterior = Posterior { evidence: Some(ln_z), ln_posteriors, ..ramp() };
        let table = posterior.multinest_table(&MultinestOptions::default()).unwrap();
        let below = |end: f64| (0..1000).filter(|&row| table.values[[row, 0]] < end).collect();

        assert_eq!(table.part(below(1.0)).ln_z, ln_z);
        let half = table.part(below(0.5));
        assert!((half.ln_z.value - (-3.0 + 0.25_f64.ln())).abs() < 1e-9);
        // The integrals of the squared weights give it.
        assert!((half.ln_z.error - 0.01_f64.hypot((8.0_f64 / 3000.0).sqrt())).abs() < 1e-4);
        assert!((half.moments[0].0 - 1.0 / 3.0).abs() < 1e-5);
        assert_eq!(table.values[[half.best, 0]], 0.4995);
    }

    #[test]
    fn a_refusal_writes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let write = |derived_only| {
            let options = MultinestOptions { derived_only, ..MultinestOptions::default() };
            ramp().write_multinest(folder.path().join("1-"), &options, &[])
        };
        assert!(matches!(write(false), Err(Error::Unavailable(text)) if text.contains("ln L")));
        assert!(matches!(write(true), Err(Error::Config(text)) if text.contains("derived_only")));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
