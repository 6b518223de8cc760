//! Temperature profiles: isothermal, N-point, or that of Guillot with two visible channels.

use super::levels::Levels;
use super::parameters::Domain::{Fraction, NonNegative, Positive};
use super::parameters::{Parameters, Slot, Values};
use super::planet::Planet;
use crate::error::{Result, ensure};
use crate::numerics::exponential_integral::e2;
use crate::numerics::order::range_of;
use crate::numerics::real::{Real, neighbours};
use crate::problem::Rejection;

const ISOTHERMAL: &str = "temperature_k";
const GUILLOT: [&str; 6] = [
    "irradiation_temperature_k",
    "internal_temperature_k",
    "kappa_ir_m2_kg",
    "kappa_v1_m2_kg",
    "kappa_v2_m2_kg",
    "visible_2_fraction",
];

pub(super) enum Profile {
    Isothermal(Slot),
    NPoint(NPoint),
    Guillot(Guillot),
}

impl Profile {
    /// The names that were given choose the kind.
    pub(super) fn new(
        parameters: &mut Parameters,
        levels: &Levels,
        smoothing_percent: f64,
    ) -> Result<Self> {
        let first_of = |belongs: fn(&str) -> bool| parameters.names().find(|name| belongs(name));
        let n_point = first_of(|name| node_of(name).is_some());
        let guillot = first_of(|name| GUILLOT.contains(&name));
        let isothermal = first_of(|name| name == ISOTHERMAL);
        let given: Vec<&str> = [isothermal, n_point, guillot].into_iter().flatten().collect();
        ensure!(
            given.len() <= 1,
            Config,
            "model.parameters has {}, which belong to different temperature profiles; keep the \
             names of one",
            given.join(" and ")
        );
        Ok(if n_point.is_some() {
            Self::NPoint(NPoint::new(parameters, levels, smoothing_percent))
        } else if guillot.is_some() {
            Self::Guillot(Guillot::new(parameters))
        } else {
            Self::Isothermal(parameters.required(ISOTHERMAL, "K", Positive))
        })
    }

    pub(super) fn is_isothermal(&self) -> bool {
        matches!(self, Self::Isothermal(_))
    }

    pub(super) fn temperatures_k<R: Real>(
        &self,
        values: &Values<R>,
        levels: &Levels,
        planet: &Planet,
    ) -> Result<Vec<R>, Rejection> {
        match self {
            Self::Isothermal(slot) => Ok(vec![values[*slot]; levels.layers()]),
            Self::NPoint(n_point) => n_point.temperatures_k(values, levels),
            Self::Guillot(guillot) => Ok(guillot.temperatures_k(values, levels, planet)),
        }
    }

    /// The coldest and hottest that the prior allows.
    pub(super) fn range_k(
        &self,
        parameters: &Parameters,
        levels: &Levels,
        planet: &Planet,
    ) -> [f64; 2] {
        let extremes: Vec<f64> = match self {
            Self::Isothermal(slot) => parameters.bounds(*slot).to_vec(),
            Self::NPoint(NPoint { nodes, .. }) => {
                nodes.iter().flat_map(|node| parameters.bounds(node.temperature_k)).collect()
            }
            Self::Guillot(guillot) => {
                let slots = [&guillot.0[..], &[planet.mass_mjup, planet.radius_rjup]].concat();
                let corners = parameters.corners(&slots);
                corners.flat_map(|corner| guillot.temperatures_k(&corner, levels, planet)).collect()
            }
        };
        range_of(&extremes)
    }
}

/// The number in `temperature_3_k` or `pressure_3_pa`.
fn node_of(name: &str) -> Option<u8> {
    let between = |prefix: &str, suffix: &str| name.strip_prefix(prefix)?.strip_suffix(suffix);
    between("temperature_", "_k").or_else(|| between("pressure_", "_pa"))?.parse().ok()
}

struct Node {
    temperature_k: Slot,
    pressure_pa: Slot,
}

/// Linear in ln P between nodes, which count from the bottom up, and then smoothed.
pub(super) struct NPoint {
    nodes: Vec<Node>,
    /// The layers on either side that the running mean takes in.
    reach: usize,
}

impl NPoint {
    fn new(parameters: &mut Parameters, levels: &Levels, smoothing_percent: f64) -> Self {
        let last = parameters.names().filter_map(node_of).fold(1, u8::max);
        let ends = [(0, levels.pressures_pa[0]), (last, levels.pressures_pa[levels.layers() - 1])];
        let claim = |index: u8| {
            let pressure = format!("pressure_{index}_pa");
            Node {
                temperature_k: parameters.required(
                    &format!("temperature_{index}_k"),
                    "K",
                    Positive,
                ),
                pressure_pa: match ends.iter().find(|(end, _)| *end == index) {
                    Some(&(_, default)) => parameters.or(default, &pressure, "Pa", Positive),
                    None => parameters.required(&pressure, "Pa", Positive),
                },
            }
        };
        let window = (levels.layers() as f64 * (smoothing_percent / 100.0)) as usize;
        Self { nodes: (0..=last).map(claim).collect(), reach: window / 2 }
    }

    fn temperatures_k<R: Real>(
        &self,
        values: &Values<R>,
        levels: &Levels,
    ) -> Result<Vec<R>, Rejection> {
        let heights: Vec<R> =
            self.nodes.iter().map(|node| -values[node.pressure_pa].ln()).collect();
        if let Some(below) = heights.windows(2).position(|pair| pair[0].value() >= pair[1].value())
        {
            let [first, second] =
                [below, below + 1].map(|at| values[self.nodes[at].pressure_pa].value());
            return Err(Rejection::Unphysical(format!(
                "pressure_{below}_pa is {first:?} and pressure_{}_pa is {second:?}; the nodes count \
                 from the bottom up, so their pressures must fall",
                below + 1
            )));
        }

        let interpolate = |&ln_pressure: &f64| -> R {
            let around = neighbours::<R, R>(&heights, R::from(-ln_pressure));
            around.map(|(at, weight)| weight * values[self.nodes[at].temperature_k]).sum()
        };
        let sharp: Vec<R> = levels.ln_pressures.iter().map(interpolate).collect();
        let mut smooth = sharp.clone();
        for (first, window) in sharp.windows(2 * self.reach + 1).enumerate() {
            smooth[first + self.reach] = window.iter().copied().sum::<R>() / window.len() as f64;
        }
        Ok(smooth)
    }
}

/// The quantities of [`GUILLOT`].
pub(super) struct Guillot([Slot; GUILLOT.len()]);

impl Guillot {
    fn new(parameters: &mut Parameters) -> Self {
        let [irradiation, internal, infrared, visible_1, visible_2, fraction] = GUILLOT;
        let visible_1 = parameters.required(visible_1, "m^2/kg", Positive);
        let has_two_channels = parameters.names().any(|name| name == visible_2 || name == fraction);
        let [visible_2, fraction] = if has_two_channels {
            [
                parameters.required(visible_2, "m^2/kg", Positive),
                parameters.required(fraction, "", Fraction),
            ]
        } else {
            [visible_1, parameters.or(0.0, fraction, "", Fraction)]
        };
        Self([
            parameters.required(irradiation, "K", Positive),
            parameters.required(internal, "K", NonNegative),
            parameters.required(infrared, "m^2/kg", Positive),
            visible_1,
            visible_2,
            fraction,
        ])
    }

    fn temperatures_k<R: Real>(
        &self,
        values: &Values<R>,
        levels: &Levels,
        planet: &Planet,
    ) -> Vec<R> {
        let [irradiation_k, internal_k, infrared, visible_1, visible_2, fraction] =
            self.0.map(|slot| values[slot]);
        let [irradiation, internal] = [irradiation_k, internal_k].map(|kelvin| kelvin.powf(4.0));
        let [gamma_1, gamma_2] = [visible_1, visible_2].map(|visible| visible / infrared);
        let tau_per_pa = infrared / planet.gravity_m_s2(values);

        let at_pressure = |&pressure_pa: &f64| {
            let tau = tau_per_pa * pressure_pa;
            let (first, second) = (xi(gamma_1, tau), xi(gamma_2, tau));
            let from_outside = irradiation * (first + (second - first) * fraction);
            let from_inside = internal * (tau + 2.0 / 3.0);
            ((from_outside + from_inside) * 0.75).sqrt().sqrt()
        };
        levels.pressures_pa.iter().map(at_pressure).collect()
    }
}

/// The heating by one visible channel, whose opacity is `gamma` times the infrared one.
fn xi<R: Real>(gamma: R, tau: R) -> R {
    let depth = gamma * tau;
    let absorbed = (depth * 0.5 * (-depth).exp() - (-depth).exp_m1()) / gamma;
    let slanted = gamma * (-tau * tau * 0.5 + 1.0) * e2(depth);
    (absorbed + slanted + 1.0) * (2.0 / 3.0)
}
