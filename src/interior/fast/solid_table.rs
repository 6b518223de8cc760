//! Each solid phase's end members, tabulated by pressure and temperature.

use std::ops::Range;

use once_cell::race::OnceBox;

use super::descent::{Material, Point};
use crate::interior::constants::GPA;
use crate::interior::eos::solid::MolarState;
use crate::interior::phase::{MEMBERS, Matter, SolidPhase};
use crate::interior::planet::Planet;

const PRESSURE_OFFSET_PA: f64 = 32.0 * GPA;
const PRESSURE_NODES_PER_OCTAVE: u32 = 32;
/// The cells of pressure that are tabulated together.
const STRIP_CELLS: usize = 16;
const TEMPERATURES_K: Range<f64> = 96.0..16_384.0;
/// In the order of [`SolidPhase`]: its pressures, which reach past the phase as a step's stages
/// may, and its temperatures per octave. Expansion is furthest from linear at low pressure.
const EXTENTS: [(SolidPhase, Range<f64>, u32); 4] = [
    (SolidPhase::UpperMantle, -GPA..40.0 * GPA, 32),
    (SolidPhase::LowerMantle, -GPA..1e5 * GPA, 16),
    (SolidPhase::ShallowCore, -GPA..500.0 * GPA, 32),
    (SolidPhase::DeepCore, 250.0 * GPA..4e5 * GPA, 4),
];

/// V, alpha V and C_P of each end member. NaN where one has no stable state.
type Node = [[f32; MEMBERS]; 3];

/// A piece of an isotherm. Its last node is the next one's first.
type Strip = [Node; STRIP_CELLS + 1];

pub(super) struct SolidTables([Table; EXTENTS.len()]);

struct Table {
    phase: SolidPhase,
    pressures: OctaveGrid,
    temperatures: OctaveGrid,
    /// By pressure, and then by temperature. Each is built when it is first needed, since planets
    /// reach few of them.
    strips: Vec<OnceBox<Strip>>,
}

/// One planet's mixture of a phase's end members.
pub(super) struct Mixture<'a> {
    table: &'a Table,
    amounts: [f32; MEMBERS],
}

impl SolidTables {
    /// One set serves the whole process. Its cells take no lock, so a `fork` cannot leave one held.
    pub(super) fn shared() -> &'static Self {
        static TABLES: OnceBox<SolidTables> = OnceBox::new();
        TABLES.get_or_init(|| Box::new(Self(EXTENTS.map(Table::new))))
    }

    pub(super) fn mixture(&self, planet: &Planet, phase: SolidPhase) -> Mixture<'_> {
        let amounts = planet.amounts(phase).map(|amount| amount as f32);
        Mixture { table: &self.0[phase as usize], amounts }
    }
}

impl Table {
    fn new((phase, pressures_pa, temperatures_per_octave): (SolidPhase, Range<f64>, u32)) -> Self {
        let shifted_pa =
            pressures_pa.start + PRESSURE_OFFSET_PA..pressures_pa.end + PRESSURE_OFFSET_PA;
        let pressures = OctaveGrid::covering(shifted_pa, PRESSURE_NODES_PER_OCTAVE);
        let temperatures = OctaveGrid::covering(TEMPERATURES_K, temperatures_per_octave);
        let count = pressures.len.div_ceil(STRIP_CELLS) * temperatures.len;
        Self {
            phase,
            pressures,
            temperatures,
            strips: (0..count).map(|_| OnceBox::new()).collect(),
        }
    }

    /// On one isotherm, at this share of the way across a cell of pressure.
    #[inline(always)]
    fn at(&self, row: usize, column: usize, share: f32) -> Node {
        let (strip, cell) = (column / STRIP_CELLS, column % STRIP_CELLS);
        let nodes = self.strips[strip * self.temperatures.len + row]
            .get_or_init(|| self.tabulate(self.temperatures.node(row), strip * STRIP_CELLS));
        blend(&nodes[cell], &nodes[cell + 1], share)
    }

    #[cold]
    fn tabulate(&self, temperature_k: f64, first_column: usize) -> Box<Strip> {
        let mut nodes = Box::<Strip>::default();
        for (member, solid) in self.phase.members().iter().enumerate() {
            let mut last_m3 = None;
            for (column, node) in (first_column..).zip(nodes.iter_mut()) {
                let pressure_pa = self.pressures.node(column) - PRESSURE_OFFSET_PA;
                let state = solid.state(pressure_pa, temperature_k, last_m3);
                last_m3 = state.map(|state| state.volume_m3);
                let values = state.map_or([f64::NAN; 3], |state| {
                    [state.volume_m3, state.expansion_m3_per_k, state.c_p_j_per_k]
                });
                for (members, value) in node.iter_mut().zip(values) {
                    members[member] = value as f32;
                }
            }
        }
        nodes
    }
}

impl Material for Mixture<'_> {
    const PRESSURE_OFFSET_PA: f64 = PRESSURE_OFFSET_PA;

    #[inline(always)]
    fn at(&self, pressure_pa: f64, temperature_k: f64) -> Option<Matter> {
        let table = self.table;
        let (column, along_pressure) = table.pressures.locate(pressure_pa + PRESSURE_OFFSET_PA)?;
        let (row, along_temperature) = table.temperatures.locate(temperature_k)?;
        let cooler = table.at(row, column, along_pressure);
        let warmer = table.at(row + 1, column, along_pressure);
        let node = blend(&cooler, &warmer, along_temperature);
        let sum = |members: [f32; MEMBERS]| {
            let [a, b, c, d] = std::array::from_fn(|member| members[member] * self.amounts[member]);
            f64::from((a + c) + (b + d))
        };
        let sums = MolarState {
            volume_m3: sum(node[0]),
            expansion_m3_per_k: sum(node[1]),
            c_p_j_per_k: sum(node[2]),
        };
        Some(Matter::of_mixture(sums, temperature_k))
    }

    #[inline(always)]
    fn end_pa(&self, point: &Point, matter: Matter) -> f64 {
        self.table.phase.end_pa(point.pressure_pa, point.temperature_k, matter.kelvin_per_pa)
    }
}

#[inline(always)]
fn blend(low: &Node, high: &Node, share: f32) -> Node {
    let mut node = *low;
    for (value, high) in node.as_flattened_mut().iter_mut().zip(high.as_flattened()) {
        *value += share * (high - *value);
    }
    node
}

/// Nodes that are evenly spaced within each power of two. That is how floating-point numbers are
/// spaced, so a value's leading bits are its cell, and no logarithm is needed.
struct OctaveGrid {
    /// The trailing bits, which give the way across a cell.
    cell_bits: u32,
    share_per_bit: f32,
    first: u64,
    len: usize,
}

impl OctaveGrid {
    /// `per_octave` is a power of two.
    fn covering(range: Range<f64>, per_octave: u32) -> Self {
        let cell_bits = f64::MANTISSA_DIGITS - 1 - per_octave.ilog2();
        let cell = 1_u64 << cell_bits;
        let (first, last) = (range.start.to_bits() / cell, range.end.to_bits().div_ceil(cell));
        Self {
            cell_bits,
            share_per_bit: (cell as f32).recip(),
            first,
            len: (last - first + 1) as usize,
        }
    }

    fn node(&self, index: usize) -> f64 {
        f64::from_bits((self.first + index as u64) << self.cell_bits)
    }

    /// The cell, and the way across it. A negative value or NaN lies outside.
    #[inline(always)]
    fn locate(&self, value: f64) -> Option<(usize, f32)> {
        let bits = value.to_bits();
        let cell = (bits >> self.cell_bits).wrapping_sub(self.first) as usize;
        let trailing = (bits & ((1 << self.cell_bits) - 1)).cast_signed();
        (cell < self.len - 1).then_some((cell, trailing as f32 * self.share_per_bit))
    }
}
