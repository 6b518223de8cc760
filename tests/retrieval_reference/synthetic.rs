//! The five synthetic problems of the reference folder, whose README gives their formulas.

use std::f64::consts::{PI, TAU};

const BOLTZMANN: f64 = 1.380649e-23;
const AMU_KG: f64 = 1.66053907e-27;
const GRAVITATION: f64 = 6.6743e-11;
const JUPITER_RADIUS_M: f64 = 7.1492e7;
const PLANET_MASS_KG: f64 = 0.73 * 1.898e27;
const STAR_RADIUS_M: f64 = 1.155 * 6.957e8;
const BACKGROUND_AMU: f64 = 2.3;
const EXP_EULER: f64 = 1.781072418;

/// A mass in amu, and bands of a centre, a width and a log strength.
type Gas = (f64, &'static [[f64; 3]]);

#[rustfmt::skip]
const GASES: [Gas; 5] = [
    (18.0, &[[0.95, 0.03, -27.0], [1.15, 0.035, -26.0], [1.4, 0.05, -24.8], [1.88, 0.05, -24.6],
             [2.7, 0.07, -23.8], [6.3, 0.12, -23.7]]),
    (16.0, &[[1.16, 0.025, -26.0], [1.68, 0.035, -25.2], [2.32, 0.05, -24.6], [3.32, 0.06, -23.4],
             [7.6, 0.07, -23.6]]),
    (44.0, &[[2.02, 0.02, -25.8], [2.75, 0.025, -24.0], [4.32, 0.03, -22.2]]),
    (17.0, &[[1.51, 0.03, -25.2], [2.0, 0.035, -24.8], [3.0, 0.04, -24.6], [6.1, 0.08, -24.0]]),
    (28.0, &[[2.35, 0.025, -25.6], [4.7, 0.045, -23.6]]),
];

/// A wavelength in micrometres, with each gas's cross-section there.
pub struct Channel {
    x: f64,
    cross_sections: [f64; 5],
}

impl Channel {
    pub fn at(x: f64) -> Self {
        let cross_section =
            |(_, bands): Gas| 1e-31 + bands.iter().map(|&it| band(x, it)).sum::<f64>();
        Self { x, cross_sections: GASES.map(cross_section) }
    }
}

pub fn predict(problem: &str, theta: &[f64], channels: &[Channel], y: &mut [f64]) {
    let mut ratios = [0.0; 5];
    let mut mix = |gases: &[usize], log_ratios: &[f64]| {
        gases.iter().zip(log_ratios).for_each(|(&gas, log)| ratios[gas] = 10_f64.powf(*log));
        ratios
    };
    let ratios = match problem {
        "clear7" => mix(&[0, 1, 2, 3, 4], &theta[2..]),
        "cloudy6" => mix(&[0], &theta[2..]),
        "bimodal7" => mix(&[0, 2], &theta[2..]),
        "emission16" => mix(&[0, 1, 2, 3, 4], &theta[theta.len() - 6..]),
        _ => [0.0; 5],
    };
    for (y, Channel { x, cross_sections }) in y.iter_mut().zip(channels) {
        let opacity: f64 =
            ratios.iter().zip(cross_sections).map(|(ratio, area)| ratio * area).sum();
        let transit = |extra: f64| transit(theta, &ratios, *x, opacity + extra);
        *y = match problem {
            "linear12" => bumps(theta, *x),
            "clear7" => transit(0.0),
            "cloudy6" => transit(haze(&theta[3..], *x)),
            "bimodal7" => transit(band(*x, [theta[5], theta[6], theta[4]])),
            "emission16" => {
                emission(&theta[..theta.len() - 6], opacity, *x) * theta[theta.len() - 1]
            }
            _ => panic!("{problem} is no synthetic problem"),
        };
    }
}

fn band(x: f64, [centre, width, log_strength]: [f64; 3]) -> f64 {
    10_f64.powf(log_strength) * (-0.5 * ((x / centre).ln() / width).powi(2)).exp()
}

fn bumps(heights: &[f64], x: f64) -> f64 {
    let bump = |(index, height): (usize, &f64)| {
        height * (-0.5 * ((x - index as f64 / 11.0) / 0.135).powi(2)).exp()
    };
    heights.iter().enumerate().map(bump).sum()
}

fn haze(cloud: &[f64], x: f64) -> f64 {
    let radius_um = 10_f64.powf(cloud[2]);
    let size = TAU * radius_um / x;
    10_f64.powf(cloud[0]) * PI * (1e-6 * radius_um).powi(2) * 5.0
        / (cloud[1] / size.powi(4) + size.powf(0.2))
}

fn transit(theta: &[f64], ratios: &[f64; 5], x: f64, opacity: f64) -> f64 {
    let (energy, radius_m) = (BOLTZMANN * theta[0], theta[1] * JUPITER_RADIUS_M);
    let excess = ratios.iter().zip(GASES).map(|(ratio, (mass, _))| ratio * (mass - BACKGROUND_AMU));
    let mass_kg = (BACKGROUND_AMU + excess.sum::<f64>()) * AMU_KG;
    let height_m = energy * radius_m.powi(2) / (mass_kg * GRAVITATION * PLANET_MASS_KG);
    let opacity = opacity + 2.5e-31 * (0.35 / x).powi(4) + 1e-30;
    let depth = opacity * 1e6 / energy * (TAU * radius_m * height_m).sqrt();
    1e6 * ((radius_m + height_m * (EXP_EULER * depth).ln_1p()) / STAR_RADIUS_M).powi(2)
}

fn emission(temperatures_k: &[f64], opacity: f64, x: f64) -> f64 {
    let planck = |temperature_k: f64| (14387.77 / (x * temperature_k)).exp_m1().recip();
    let last = temperatures_k.len() - 1;
    let (mut flux, mut above) = (0.0, 1.0);
    for (layer, &temperature_k) in temperatures_k.iter().enumerate() {
        let pressure_pa = 10_f64.powf(2.0 + 4.0 * layer as f64 / (last - 1) as f64);
        let depth = (opacity + 2e-30) * pressure_pa / (BACKGROUND_AMU * AMU_KG * 47.0);
        let below = if layer == last { 0.0 } else { (-depth.min(50.0)).exp() };
        flux += (above - below) * planck(temperature_k);
        above = below;
    }
    25_000.0 * flux / planck(4400.0)
}
