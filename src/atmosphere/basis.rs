//! The few spectra of which every layer's extinction is a blend.
//!
//! In general each layer needs one of its own. But what does not depend on temperature, and
//! everything in an isothermal atmosphere, needs only one for each pressure of its table. A ray
//! then adds up some 20 spectra instead of one a layer.

use super::absorbers::Absorber;
use super::clouds::HAZE_ROWS;
use super::column::{Column, Structure};
use super::lookup::Lookup;
use super::parameters::Values;
use super::settings::GasOverlap;
use super::table::{CIA_DENSITY_PER_M3, Table, UNIT_M2};
use crate::numerics::real::{Real, neighbours};
use crate::numerics::sparse::Groups;

/// What turns a basis spectrum's cross-section into a layer's extinction.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Scale {
    Density,
    DensitySquared,
    HazyDensity,
}

#[derive(PartialEq)]
enum Kind {
    OfLayer(usize),
    /// A node of a table's pressures, which tables with the same pressures share.
    OfNode {
        scale: Scale,
        ln_pressures: Vec<f64>,
        node: usize,
    },
}

/// An absorber's part in a basis spectrum.
struct Ingredient {
    absorber: usize,
    /// Where the temperature is taken, and for collisions that are scaled by one density, the
    /// other.
    layer: usize,
    needs_second_density: bool,
    /// Nodes and their weights.
    pressures: Vec<(usize, f64)>,
}

/// Absorbers whose opacities add. The transmittances of different mixes multiply.
pub(super) struct Mix {
    pub g_weights: Vec<f64>,
    /// For each basis spectrum.
    ingredients: Vec<Vec<Ingredient>>,
}

/// A row of an absorber's table.
#[derive(Debug, Clone, Copy)]
pub(super) struct Row {
    pub absorber: usize,
    pub index: usize,
}

pub(super) struct Basis {
    kinds: Vec<Kind>,
    /// For each layer, the basis spectra in it, with their scales and weights.
    pub of_layers: Vec<Vec<(usize, Scale, f64)>>,
    pub mixes: Vec<Mix>,
    pub overlap: GasOverlap,
    pub lookup: Lookup,
}

impl Basis {
    pub(super) fn new(
        absorbers: &[Absorber],
        structure: &Structure,
        overlap: GasOverlap,
        lookup: Lookup,
    ) -> Self {
        let of_layers = vec![Vec::new(); structure.levels.layers()];
        let mut basis = Self { kinds: Vec::new(), of_layers, mixes: Vec::new(), overlap, lookup };
        for (index, absorber) in absorbers.iter().enumerate() {
            let g_weights = absorber.table().map_or(&[1.0][..], |table| &table.g_weights);
            let mix = basis.mix_for(g_weights);
            basis.add(index, absorber, mix, structure);
        }
        if basis.mixes.is_empty() {
            basis.mix_for(&[1.0]);
        }
        let len = basis.len();
        basis.mixes.iter_mut().for_each(|mix| mix.ingredients.resize_with(len, Vec::new));
        basis
    }

    pub(super) fn len(&self) -> usize {
        self.kinds.len()
    }

    fn mix_for(&mut self, g_weights: &[f64]) -> usize {
        let may_share = g_weights.len() == 1 || self.overlap == GasOverlap::SameG;
        let shared =
            self.mixes.iter().position(|mix| may_share && mix.g_weights.len() == g_weights.len());
        shared.unwrap_or_else(|| {
            self.mixes.push(Mix { g_weights: g_weights.to_vec(), ingredients: Vec::new() });
            self.mixes.len() - 1
        })
    }

    fn add(&mut self, index: usize, absorber: &Absorber, mix: usize, structure: &Structure) {
        let scale = match absorber {
            Absorber::Lines { .. } | Absorber::Rayleigh { .. } => Scale::Density,
            Absorber::Collisions { .. } => Scale::DensitySquared,
            Absorber::Haze { .. } => Scale::HazyDensity,
        };
        let table = absorber.table();
        let nodes = table.map_or(&[0.0][..], |table| &table.ln_pressures);
        let has_one_temperature = structure.profile.is_isothermal()
            || table.is_none_or(|table| table.temperatures_k.len() == 1);

        for (layer, &ln_pressure) in structure.levels.ln_pressures.iter().enumerate() {
            let pressures = neighbours(nodes, self.lookup.ln_pressure(nodes, ln_pressure));
            let ingredient = |pressures, needs_second_density| Ingredient {
                absorber: index,
                layer,
                needs_second_density,
                pressures,
            };
            if has_one_temperature {
                for (node, weight) in pressures {
                    let kind = Kind::OfNode { scale, ln_pressures: nodes.to_vec(), node };
                    let spectrum = self.place(kind, layer, scale, weight);
                    self.mixes[mix].include(spectrum, ingredient(vec![(node, 1.0)], false));
                }
            } else {
                let spectrum = self.place(Kind::OfLayer(layer), layer, Scale::Density, 1.0);
                self.mixes[mix].include(
                    spectrum,
                    ingredient(pressures.collect(), scale == Scale::DensitySquared),
                );
            }
        }
    }

    /// Makes sure that a layer has this basis spectrum, and returns its index.
    fn place(&mut self, kind: Kind, layer: usize, scale: Scale, weight: f64) -> usize {
        let spectrum = self.kinds.iter().position(|known| *known == kind).unwrap_or_else(|| {
            self.kinds.push(kind);
            self.kinds.len() - 1
        });
        if self.of_layers[layer].iter().all(|(known, ..)| *known != spectrum) {
            self.of_layers[layer].push((spectrum, scale, weight));
        }
        spectrum
    }
}

impl Scale {
    /// In each layer, per metre and per unit of a table.
    pub(super) fn all_of<R: Real>(density_per_m3: R, hazy_share: R) -> [R; 3] {
        let density = density_per_m3 * UNIT_M2;
        [density, density * density_per_m3 / CIA_DENSITY_PER_M3, density * hazy_share]
    }
}

/// How much of each absorber's table a molecule of the mixture stands for.
pub(super) fn amounts<R: Real>(
    absorbers: &[Absorber],
    structure: &Structure,
    values: &Values<R>,
    column: &Column<R>,
) -> Vec<R> {
    let ratios = &column.mixture.ratios;
    let haze = structure.clouds.haze.as_ref();
    let haze_m2 = haze.map_or([R::from(0.0); HAZE_ROWS], |haze| haze.amounts_m2(values));
    let amount = |absorber: &Absorber| match *absorber {
        Absorber::Lines { gas, .. } | Absorber::Rayleigh { gas, .. } => ratios[gas],
        Absorber::Collisions { pair: [first, second], .. } => ratios[first] * ratios[second],
        Absorber::Haze { row } => haze_m2[row] / UNIT_M2,
    };
    absorbers.iter().map(amount).collect()
}

impl Mix {
    fn include(&mut self, spectrum: usize, ingredient: Ingredient) {
        if self.ingredients.len() <= spectrum {
            self.ingredients.resize_with(spectrum + 1, Vec::new);
        }
        let known = &mut self.ingredients[spectrum];
        if known.iter().all(|other| other.absorber != ingredient.absorber) {
            known.push(ingredient);
        }
    }

    /// The rows that make up each basis spectrum, by bilinear interpolation in ln P and T. Their
    /// weights are appended to `weights`.
    #[inline(always)]
    pub(super) fn rows<R: Real>(
        &self,
        absorbers: &[Absorber],
        amounts: &[R],
        column: &Column<R>,
        lookup: Lookup,
        weights: &mut Vec<R>,
    ) -> Groups<Row> {
        let mut rows = Groups::with_capacity(self.ingredients.len(), self.most_rows());
        for ingredients in &self.ingredients {
            for &Ingredient { absorber, layer, needs_second_density, ref pressures } in ingredients
            {
                let mut amount = amounts[absorber];
                if needs_second_density {
                    amount = amount * column.densities_per_m3[layer] / CIA_DENSITY_PER_M3;
                }
                let table = absorbers[absorber].table();
                let nodes = table.map_or(&[0.0][..], |table| &table.temperatures_k);
                let temperature_k = lookup.temperature_k(nodes, column.temperatures_k[layer]);
                for (temperature, share) in neighbours(nodes, temperature_k) {
                    let part = amount * share;
                    for &(pressure, weight) in pressures {
                        let index =
                            table.map_or(0, |table: &Table| table.row(temperature, pressure));
                        rows.push(Row { absorber, index });
                        weights.push(part * weight);
                    }
                }
            }
            rows.close_group();
        }
        rows
    }

    /// Two temperatures for each pressure.
    pub(super) fn most_rows(&self) -> usize {
        self.ingredients.iter().flatten().map(|ingredient| 2 * ingredient.pressures.len()).sum()
    }
}
