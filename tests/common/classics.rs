//! The classic tests of a sampler, as ln L on the unit cube. Each is a product of independent
//! blocks, whose evidence and marginals follow from quadrature or from exact draws.

use std::f64::consts::{PI, TAU};

use exoflow::{Config, ModelCall, Prior, Response, Retrieval};
use ndarray::Array2;
use rand::Rng;
use rand::seq::SliceRandom;

use super::known::{QUANTILES, Score, quantiles_of};
use super::{normal, seeded};

const GRID_CELLS: [usize; 2] = [200_000, 1500];
const DRAWS: usize = 40_000;

pub type LnLikelihood = Box<dyn Fn(&[f64]) -> f64>;

pub struct Classic {
    pub ln_l: LnLikelihood,
    pub ln_z: f64,
    /// For each axis, as [`quantiles_of`] gives them.
    pub quantiles: Vec<Vec<f64>>,
    pub periodic: Vec<usize>,
}

impl Classic {
    /// `keys` are those of `[retrieval]`.
    pub fn retrieval(&self, keys: &str) -> Retrieval {
        let (dim, periodic) = (self.quantiles.len(), &self.periodic);
        let prior = Prior::uniform(&vec![0.0; dim], &vec![1.0; dim]).unwrap();
        let config =
            Config::parse(&format!("[retrieval]\nperiodic = {periodic:?}\n{keys}")).unwrap();
        Retrieval::of_likelihood(prior, config.retrieval(), config.threads()).unwrap()
    }

    pub fn finish(&self, mut retrieval: Retrieval) -> Retrieval {
        let respond = |call: ModelCall<'_>| {
            call.y[0] = (self.ln_l)(call.theta);
            Response::Fine
        };
        retrieval.run_callback(respond, None).unwrap();
        retrieval
    }

    pub fn solve(&self, keys: &str) -> Score {
        Score::of(self.ln_z, &self.quantiles, None, || self.finish(self.retrieval(keys)))
    }
}

pub fn named(name: &str) -> Classic {
    let peak = |centre: f64, width: f64| on_a_grid(1, move |u| bell(u[0], centre, width));
    let flat = || on_a_grid(1, |_| 0.0);
    let rosenbrock = || {
        on_a_grid(2, |u| {
            let [x, y] = [10.0 * u[0] - 5.0, 20.0 * u[1] - 5.0];
            -100.0 * (y - x * x).powi(2) - (1.0 - x).powi(2)
        })
    };
    match name {
        "egg_box" => {
            on_a_grid(2, |u| (2.0 + (5.0 * PI * u[0]).cos() * (5.0 * PI * u[1]).cos()).powi(5))
        }
        "shells2" => shells(2),
        "shells10" => shells(10),
        "rosenbrock2" => rosenbrock(),
        "rosenbrock6" => product([rosenbrock(), rosenbrock(), rosenbrock()]),
        "terraces" => terraces(4),
        "plateau" => {
            // Half of the mass lies on the plain around the peak.
            let block = on_a_grid(2, |u| (bell(u[0], 0.3, 0.01) + bell(u[1], 0.6, 0.02)).max(-6.7));
            product([block, peak(0.5, 0.03), peak(0.2, 0.001)])
        }
        "edge" => product([
            peak(0.0, 0.01),
            peak(1.0, 0.001),
            peak(-0.1, 0.01),
            peak(0.01, 0.01),
            peak(0.5, 0.02),
        ]),
        "flat" => product([flat(), peak(0.3, 0.002), flat(), rosenbrock(), flat(), flat(), flat()]),
        "periodic" => {
            let angle = |centre: f64| on_a_grid(1, move |u| 400.0 * (TAU * (u[0] - centre)).cos());
            let blocks = [angle(0.0), peak(0.4, 0.01), angle(0.995), angle(0.004), angle(0.5)];
            Classic { periodic: vec![0, 2, 3, 4], ..product(blocks) }
        }
        "heavy_tails" => {
            let cauchy =
                |centre: f64| on_a_grid(1, move |u| -((u[0] - centre) / 0.005).powi(2).ln_1p());
            product([0.2, 0.4, 0.5, 0.7].map(cauchy))
        }
        "funnel" => {
            let neck = on_a_grid(2, |u| {
                let ln_width = 8.0 * u[0] - 8.0;
                bell(u[0], 0.5, 0.1) + bell(u[1], 0.5, ln_width.exp()) - ln_width
            });
            product([neck, peak(0.5, 0.01), peak(0.7, 0.05)])
        }
        "unequal_peaks" => peaks(6, &[(0.7, 0.3, 0.04), (0.3, 0.75, 0.02)]),
        "spike" => peaks(6, &[(0.5, 0.5, 0.08), (0.5, 0.5, 0.005)]),
        "half_rejected" => {
            let cut = on_a_grid(2, |u| match u[0] + u[1] {
                ..1.0 => bell(u[0], 0.4, 0.02) + bell(u[1], 0.6, 0.01),
                _ => f64::NEG_INFINITY,
            });
            product([cut, peak(0.5, 0.01), peak(0.3, 0.05)])
        }
        "penalised" => {
            let valid = on_a_grid(2, |u| match (u[0] - 0.3).hypot(u[1] - 0.6) {
                ..0.03 => bell(u[0], 0.32, 0.01) + bell(u[1], 0.6, 0.004),
                _ => -1e99,
            });
            product([valid, peak(0.5, 0.01)])
        }
        "many_peaks" => {
            let comb = || on_a_grid(1, |u| 60.0 * (5.0 * TAU * (u[0] - 0.1)).cos());
            product([comb(), comb(), comb()])
        }
        "sharp" => product([peak(0.3, 3e-5), peak(0.5, 1e-4), peak(1e-4, 3e-5), peak(0.5, 0.3)]),
        "one_dimension" => {
            on_a_grid(1, |u| bell(u[0], 0.2, 0.01).max(bell(u[0], 0.7, 0.002) + 1.0))
        }
        "top_hat" => on_a_grid(2, |u| {
            if (u[0] - 0.3).hypot(u[1] - 0.6) < 0.05 { 0.0 } else { f64::NEG_INFINITY }
        }),
        "aliases" => aliases(),
        "swapped_lines" => swapped_lines(),
        "constant" => product([flat(), flat(), flat()]),
        _ => panic!("{name} is no classic"),
    }
}

fn bell(value: f64, centre: f64, width: f64) -> f64 {
    -0.5 * ((value - centre) / width).powi(2)
}

fn product<const COUNT: usize>(blocks: [Classic; COUNT]) -> Classic {
    Classic {
        ln_z: blocks.iter().map(|block| block.ln_z).sum(),
        quantiles: blocks.iter().flat_map(|block| block.quantiles.clone()).collect(),
        periodic: Vec::new(),
        ln_l: Box::new(move |mut rest| {
            let terms = blocks.iter().map(|block| {
                let own = rest.split_off(..block.quantiles.len()).unwrap();
                (block.ln_l)(own)
            });
            terms.sum()
        }),
    }
}

/// In one or two dimensions, by the midpoint rule.
pub fn on_a_grid(dim: usize, ln_l: impl Fn(&[f64]) -> f64 + 'static) -> Classic {
    let cells = GRID_CELLS[dim - 1];
    let indices = |cell: usize| [cell % cells, cell / cells];
    let centre = |cell| indices(cell).map(|index| (index as f64 + 0.5) / cells as f64);
    let values: Vec<f64> = (0..cells.pow(dim as u32)).map(|cell| ln_l(&centre(cell))).collect();
    let top = values.iter().copied().fold(f64::MIN, f64::max);

    let mut marginals = vec![vec![0.0; cells]; dim];
    for (cell, value) in values.iter().enumerate() {
        for (marginal, index) in marginals.iter_mut().zip(indices(cell)) {
            marginal[index] += (value - top).exp();
        }
    }
    let total: f64 = marginals[0].iter().sum();
    let quantiles = |marginal: &Vec<f64>| {
        let (mut index, mut below) = (0, 0.0);
        let quantile = |rank: usize| {
            let mass = total * rank as f64 / (QUANTILES + 1) as f64;
            while below + marginal[index] < mass {
                below += marginal[index];
                index += 1;
            }
            (index as f64 + (mass - below) / marginal[index]) / cells as f64
        };
        (1..=QUANTILES).map(quantile).collect()
    };
    Classic {
        ln_l: Box::new(ln_l),
        ln_z: top + (total / values.len() as f64).ln(),
        quantiles: marginals.iter().map(quantiles).collect(),
        periodic: Vec::new(),
    }
}

fn from_draws(ln_l: LnLikelihood, ln_z: f64, mut draw: impl FnMut() -> Vec<f64>) -> Classic {
    let values: Vec<f64> = (0..DRAWS).flat_map(|_| draw()).collect();
    let draws = Array2::from_shape_vec((DRAWS, values.len() / DRAWS), values).unwrap();
    Classic { ln_l, ln_z, quantiles: quantiles_of(draws.view()), periodic: Vec::new() }
}

/// Those of Feroz et al. 2009, in a box from -6 to 6.
fn shells(dim: usize) -> Classic {
    const BOX: f64 = 12.0;
    const CENTRES: [f64; 2] = [-3.5, 3.5];
    let ln_profile = |radius: f64| bell(radius, 2.0, 0.1) - (0.1 * TAU.sqrt()).ln();
    let radial = on_a_grid(1, move |u| ln_profile(BOX * u[0]) + (dim - 1) as f64 * u[0].ln());
    let ln_sphere = (2.0 * PI.powf(0.5 * dim as f64)).ln() - libm::lgamma(0.5 * dim as f64);

    let ln_l = move |u: &[f64]| {
        let across: f64 = u[1..].iter().map(|level| (BOX * (level - 0.5)).powi(2)).sum();
        let radius = |centre: f64| (across + (BOX * (u[0] - 0.5) - centre).powi(2)).sqrt();
        ln_sum(CENTRES.map(|centre| ln_profile(radius(centre))).into_iter())
    };
    let mut stream = seeded(1);
    from_draws(Box::new(ln_l), radial.ln_z + ln_sphere + 2_f64.ln(), || {
        let direction: Vec<f64> = (0..dim).map(|_| normal(&mut stream)).collect();
        let length = direction.iter().map(|it| it * it).sum::<f64>().sqrt();
        let radius = radial.quantiles[0][stream.random_range(0..QUANTILES)];
        let mut point: Vec<f64> = direction.iter().map(|it| 0.5 + radius * it / length).collect();
        point[0] += CENTRES[stream.random_range(0..2)] / BOX;
        point
    })
}

/// Three nested boxes, on each of which ln L is constant. Each adds a third of the evidence.
fn terraces(dim: usize) -> Classic {
    const SIDES: [f64; 3] = [1.0, 0.4, 0.2];
    let ln_l = move |u: &[f64]| {
        let reach = u.iter().map(|level| 2.0 * (level - 0.5).abs()).fold(0.0, f64::max);
        let heights = SIDES.iter().filter(|&&side| reach <= side);
        ln_sum(heights.map(|side| -(dim as f64) * side.ln()))
    };
    let mut stream = seeded(1);
    from_draws(Box::new(ln_l), 3_f64.ln(), || {
        let side = SIDES[stream.random_range(0..SIDES.len())];
        (0..dim).map(|_| 0.5 + side * stream.random_range(-0.5..0.5)).collect()
    })
}

/// Two round normals, each with its mass, the level of its centre on every axis, and its width.
fn peaks(dim: usize, peaks: &'static [(f64, f64, f64); 2]) -> Classic {
    let ln_l = move |u: &[f64]| {
        ln_sum(peaks.iter().map(|&(mass, centre, width)| {
            let terms =
                u.iter().map(|&level| bell(level, centre, width) - (width * TAU.sqrt()).ln());
            mass.ln() + terms.sum::<f64>()
        }))
    };
    let mut stream = seeded(1);
    from_draws(Box::new(ln_l), 0.0, || {
        let (_, centre, width) = peaks[usize::from(!stream.random_bool(peaks[0].0))];
        (0..dim).map(|_| centre + width * normal(&mut stream)).collect()
    })
}

/// The frequency and phase of a wave that is seen once a night, among hundreds of lesser peaks.
fn aliases() -> Classic {
    const CYCLES: f64 = 150.0;
    let stream = &mut seeded(1);
    let mut measure = |_| {
        let time = (stream.random_range(-20..20) as f64 + 0.05 * normal(stream)) / 40.0;
        (time, 2.0 * (TAU * 0.31 * CYCLES * time + 1.0).cos() + normal(stream))
    };
    let data: [(f64, f64); 20] = std::array::from_fn(&mut measure);
    let wave = on_a_grid(2, move |u| {
        let fit = |time: f64| 2.0 * (TAU * (u[0] * CYCLES * time + u[1])).cos();
        data.iter().map(|&(time, value)| bell(value, fit(time), 1.0)).sum()
    });
    product([wave, on_a_grid(1, |u| bell(u[0], 0.4, 0.05))])
}

/// The places and heights of four lines in a noiseless spectrum, which fit in any of 24 orders.
/// They lie far apart and are well measured, so Laplace's approximation holds.
fn swapped_lines() -> Classic {
    const LINES: [[f64; 2]; 4] = [[0.15, 0.3], [0.38, 0.45], [0.61, 0.6], [0.84, 0.75]];
    const CHANNELS: usize = 80;
    const WIDTH: f64 = 0.03;
    const NOISE: f64 = 0.03;
    let spectrum = |lines: &[f64], channel: usize| -> f64 {
        let place = channel as f64 / CHANNELS as f64;
        lines.chunks(2).map(|line| line[1] * bell(place, line[0], WIDTH).exp()).sum()
    };
    let data: [f64; CHANNELS] =
        std::array::from_fn(|channel| spectrum(LINES.as_flattened(), channel));
    let ln_l =
        move |u: &[f64]| (0..CHANNELS).map(|at| bell(data[at], spectrum(u, at), NOISE)).sum();

    let height_sd = NOISE / (CHANNELS as f64 * WIDTH * PI.sqrt()).sqrt();
    let place_sd = move |height: f64| height_sd * WIDTH * 2_f64.sqrt() / height;
    let ln_volumes = LINES.map(|[_, height]| (TAU * height_sd * place_sd(height)).ln());
    let mut stream = seeded(1);
    from_draws(Box::new(ln_l), 24_f64.ln() + ln_volumes.iter().sum::<f64>(), || {
        let mut lines = LINES;
        lines.shuffle(&mut stream);
        let scattered = lines.map(|[place, height]| {
            [
                place + place_sd(height) * normal(&mut stream),
                height + height_sd * normal(&mut stream),
            ]
        });
        scattered.concat()
    })
}

fn ln_sum(terms: impl Iterator<Item = f64> + Clone) -> f64 {
    let top = terms.clone().fold(f64::MIN, f64::max);
    top + terms.map(|term| (term - top).exp()).sum::<f64>().ln()
}
