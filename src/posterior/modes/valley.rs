//! Whether weighted draws on a line fall into two groups.
//!
//! A gap is a valley if each side is significantly denser than it. That alone would cut an S-shaped
//! ridge, whose shadow has two humps. So each side must also end there: either ln L falls towards
//! the gap, or the gap is empty and far wider than the draws beside it are apart.

use std::ops::{Add, Range};

use crate::error::Result;
use crate::numerics::memory;

/// A valley has at most this share of each side's density.
const DEPTH: f64 = 0.5;
/// The log likelihood ratio that each test must reach, which is four sigma.
const SIGNIFICANCE: f64 = 8.0;
/// What ln L must fall by, from its mean over a side.
const LEAST_DROP: f64 = 0.5;
/// A side's flank is so many effective draws next to the gap, and a side has at least so many.
const FLANK_DRAWS: f64 = 12.0;
/// A side of fewer effective draws is little more than its flank.
const CLUMP_DRAWS: f64 = 3.0 * FLANK_DRAWS;
/// A lighter side would be lost in the rounding of the sums.
const LEAST_SHARE: f64 = 1e-5;
/// Gaps are tried in steps of this part of their draws.
const STEPS_PER_GAP: usize = 8;
/// A valley is cut in the lightest of so many equal cells.
const CELLS_PER_VALLEY: usize = 9;

#[derive(Debug, Clone, Copy)]
pub(super) struct Draw {
    pub position: f64,
    pub weight: f64,
    /// Relative to the best draw.
    pub ln_l: f64,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Valley {
    pub position: f64,
    pub significance: f64,
}

/// The most significant valley, if there is one.
pub(super) fn find(mut draws: Vec<Draw>) -> Result<Option<Valley>> {
    draws.sort_unstable_by(|first, second| first.position.total_cmp(&second.position));
    let count = draws.len();
    let rising = Line::new(draws.iter().copied())?;
    let falling =
        Line::new(draws.iter().rev().map(|&draw| Draw { position: -draw.position, ..draw }))?;
    let [lower_sides, upper_sides] = [rising.sides()?, falling.sides()?];

    let mut best = (SIGNIFICANCE, None);
    let mut span = 1;
    while span < count {
        for below in (0..count - span).step_by(span.div_ceil(STEPS_PER_GAP)) {
            let above = below + span;
            let (Some(lower), Some(upper)) = (&lower_sides[below], &upper_sides[count - 1 - above])
            else {
                continue;
            };
            let significance = significance([lower, upper], rising.between(below, above));
            if significance > best.0 {
                best = (significance, Some((below, above)));
            }
        }
        span += span.div_ceil(2);
    }
    Ok(best.1.map(|(below, above)| {
        let gap = draws[below].position..draws[above].position;
        let inside = draws[below + 1..above].iter().map(|draw| (draw.position, draw.weight));
        Valley { position: lightest_cell::<CELLS_PER_VALLEY>(gap, inside).0, significance: best.0 }
    }))
}

/// Of a gap as the valley between two sides.
fn significance(sides: [&Side; 2], gap: Stretch) -> f64 {
    let thinning = sides[0].core.outweighs(gap).min(sides[1].core.outweighs(gap));
    if thinning <= SIGNIFICANCE {
        return thinning;
    }
    let [lower, upper] = sides.map(|side| side.ends_at(gap));
    // One side may bear half of the other's proof, unless that could be a chance clump in a tail.
    let has_clump = sides.iter().any(|side| side.whole.ess() < CLUMP_DRAWS);
    let weaker = if has_clump { lower.min(upper) } else { 2.0 * lower.min(upper) };
    thinning.min(lower.midpoint(upper)).min(weaker)
}

/// Of equal cells in `range`, the middle and the weight of that which holds the least of these
/// weighted positions. Of empty ones it is the most central.
pub(super) fn lightest_cell<const CELLS: usize>(
    range: Range<f64>,
    weighted_positions: impl Iterator<Item = (f64, f64)>,
) -> (f64, f64) {
    let width = (range.end - range.start) / CELLS as f64;
    let mut weights = [0.0; CELLS];
    for (position, weight) in weighted_positions {
        weights[(((position - range.start) / width) as usize).min(CELLS - 1)] += weight;
    }
    let off_centre = |cell: usize| cell.abs_diff(CELLS / 2);
    let lightest = (0..CELLS).min_by(|&first, &second| {
        weights[first].total_cmp(&weights[second]).then(off_centre(first).cmp(&off_centre(second)))
    });
    let cell = lightest.unwrap_or_default();
    (range.start + (cell as f64 + 0.5) * width, weights[cell])
}

/// Sums over a stretch of the line.
#[derive(Debug, Clone, Copy, Default)]
struct Stretch {
    width: f64,
    weight: f64,
    squared_weight: f64,
    weighted_ln_l: f64,
    weighted_squared_ln_l: f64,
}

impl Add for Stretch {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            width: self.width + other.width,
            weight: self.weight + other.weight,
            squared_weight: self.squared_weight + other.squared_weight,
            weighted_ln_l: self.weighted_ln_l + other.weighted_ln_l,
            weighted_squared_ln_l: self.weighted_squared_ln_l + other.weighted_squared_ln_l,
        }
    }
}

impl Stretch {
    fn of(Draw { weight, ln_l, .. }: Draw) -> Self {
        Self {
            width: 0.0,
            weight,
            squared_weight: weight * weight,
            weighted_ln_l: weight * ln_l,
            weighted_squared_ln_l: weight * ln_l * ln_l,
        }
    }

    /// The weight of one effective draw.
    fn grain(self) -> f64 {
        self.squared_weight / self.weight
    }

    fn ess(self) -> f64 {
        self.weight / self.grain()
    }

    fn mean_ln_l(self) -> f64 {
        self.weighted_ln_l / self.weight
    }

    /// The binomial log likelihood ratio against the gap's having [`DEPTH`] of this density or
    /// more.
    fn outweighs(self, gap: Self) -> f64 {
        if gap.weight * self.width >= DEPTH * gap.width * self.weight {
            return 0.0;
        }
        let both = self + gap;
        let expected_share = self.width / (self.width + DEPTH * gap.width);
        let term = |weight: f64, expected: f64| {
            let share = weight / both.weight;
            if share > 0.0 { share * (share / expected).ln() } else { 0.0 }
        };
        both.ess() * (term(self.weight, expected_share) + term(gap.weight, 1.0 - expected_share))
    }
}

/// All that lies on one side of a gap.
struct Side {
    whole: Stretch,
    /// Between its quartiles.
    core: Stretch,
    flank: Stretch,
}

impl Side {
    /// The log likelihood ratio against its going on across the gap.
    fn ends_at(&self, gap: Stretch) -> f64 {
        let is_empty = gap.weight < self.whole.grain();
        let cliff = if is_empty { self.flank.outweighs(gap) } else { 0.0 };
        cliff + self.fall_of_ln_l(self.flank + gap)
    }

    /// The Gaussian log likelihood ratio against a fall of [`LEAST_DROP`] or less.
    fn fall_of_ln_l(&self, edge: Stretch) -> f64 {
        let mean = self.whole.mean_ln_l();
        let variance = self.whole.weighted_squared_ln_l / self.whole.weight - mean * mean;
        let excess = (mean - edge.mean_ln_l() - LEAST_DROP).max(0.0);
        0.5 * excess * excess * edge.ess() / variance.max(f64::EPSILON)
    }
}

/// Draws in rising order.
struct Line {
    positions: Vec<f64>,
    /// The sums over the draws before each, and then over all.
    before: Vec<Stretch>,
}

impl Line {
    fn new(draws: impl ExactSizeIterator<Item = Draw> + Clone) -> Result<Self> {
        let positions = memory::collected(draws.clone().map(|draw| draw.position), "modes")?;
        let mut before = memory::filled(positions.len() + 1, Stretch::default(), "modes")?;
        for (index, draw) in draws.enumerate() {
            before[index + 1] = before[index] + Stretch::of(draw);
        }
        Ok(Self { positions, before })
    }

    /// Without the two draws themselves.
    fn between(&self, below: usize, above: usize) -> Stretch {
        let (start, end) = (self.before[above.min(below + 1)], self.before[above]);
        Stretch {
            width: self.positions[above] - self.positions[below],
            weight: end.weight - start.weight,
            squared_weight: end.squared_weight - start.squared_weight,
            weighted_ln_l: end.weighted_ln_l - start.weighted_ln_l,
            weighted_squared_ln_l: end.weighted_squared_ln_l - start.weighted_squared_ln_l,
        }
    }

    /// For each draw, the side that ends with it, if that could be a mode.
    fn sides(&self) -> Result<Vec<Option<Side>>> {
        let side = |last: usize| {
            let whole = self.before[last + 1];
            let draw_at =
                |weight: f64| self.before[1..=last].partition_point(|sums| sums.weight < weight);
            (whole.weight >= LEAST_SHARE && whole.ess() >= FLANK_DRAWS).then(|| Side {
                whole,
                core: self.between(draw_at(0.25 * whole.weight), draw_at(0.75 * whole.weight)),
                flank: self.between(draw_at(whole.weight - FLANK_DRAWS * whole.grain()), last),
            })
        };
        memory::collected((0..self.positions.len()).map(side), "modes")
    }
}
