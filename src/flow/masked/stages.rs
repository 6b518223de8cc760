//! A masked subnet, cut up so that drawing costs one pass in all, and not one for each variable.
//!
//! A unit of reach r depends only on the variables of the first r ranks. So stage r computes the
//! units of that reach, once, and they give the controls of the variables of rank r.

use crate::error::Result;
use crate::flow::activation::Activation;
use crate::flow::autoregressive::unit_reaches;
use crate::flow::subnet::{Dense, Subnet};
use crate::numerics::matrix::{Matrix, View};
use crate::numerics::product::{Finish, Product, Start};

pub(super) struct Stages {
    activation: Activation,
    /// The units of the input, and of each hidden layer.
    widths: Vec<usize>,
    stages: Vec<Stage>,
}

struct Stage {
    variables: Vec<usize>,
    /// For each layer, a row for each of this stage's units: its bias, and then its weights on the
    /// units below that are known by now.
    weights: Vec<Matrix>,
}

/// The units of one layer that are known, in the order in which they came, after a row of ones
/// for the biases.
struct Known {
    rows: Matrix,
    len: usize,
}

impl Stages {
    /// The subnet must keep to the order, and give `controls` values for each variable in turn.
    pub(super) fn new(ranks: &[usize], controls: usize, subnet: &Subnet) -> Result<Self> {
        let mut reaches = unit_reaches(ranks, subnet);
        let depth = subnet.layers.len();
        reaches[depth] = ranks.iter().flat_map(|&rank| [rank].repeat(controls)).collect();
        let mut levels = ranks.to_vec();
        levels.sort_unstable();
        levels.dedup();

        let mut known = vec![Vec::new(); depth + 1];
        let (mut stages, mut first_reach) = (Vec::new(), 0);
        for level in levels {
            let mut weights = Vec::new();
            for (index, reaches) in reaches.iter().enumerate() {
                let is_new = |unit: &usize| (first_reach..=level).contains(&reaches[*unit]);
                let units: Vec<usize> = (0..reaches.len()).filter(is_new).collect();
                if let Some(below) = index.checked_sub(1) {
                    weights.push(rows_of(&subnet.layers[below], &known[below], &units)?);
                }
                known[index].extend(units);
            }
            let variables = (0..ranks.len()).filter(|&index| ranks[index] == level).collect();
            stages.push(Stage { variables, weights });
            first_reach = level + 1;
        }
        let widths = subnet.layers.iter().map(Dense::inputs).collect();
        Ok(Self { activation: subnet.activation, widths, stages })
    }

    /// Fills `values`, which is `[variable][point]`. `settle` writes one variable's row, given its
    /// index and the rows of its controls.
    pub(super) fn run(
        &self,
        values: &mut [f32],
        conditions: &[f32],
        points: usize,
        mut settle: impl FnMut(usize, &[&[f32]], &mut [f32]),
    ) -> Result<()> {
        let known = self.widths.iter().map(|&width| Known::new(width, points));
        let mut known = known.collect::<Result<Vec<_>>>()?;
        conditions.chunks_exact(points).for_each(|row| known[0].push(row));

        let mut output = Matrix::default();
        for Stage { variables, weights } in &self.stages {
            for (depth, weights) in weights.iter().enumerate().filter(|(_, it)| it.rows() > 0) {
                output.reshape(weights.rows(), points)?;
                let (start, left, right) = (Start::Zero, weights.view(), known[depth].view());
                if depth + 1 == known.len() {
                    Product { start, left, right, finish: Finish::Nothing }.write(&mut output);
                } else {
                    self.activation.of_product(start, left, right, &mut output);
                    output.iter_rows().for_each(|row| known[depth + 1].push(row));
                }
            }
            let rows: Vec<&[f32]> = output.iter_rows().collect();
            for (&variable, controls) in
                variables.iter().zip(rows.chunks(rows.len() / variables.len()))
            {
                let row = &mut values[variable * points..][..points];
                settle(variable, controls, row);
                known[0].push(row);
            }
        }
        Ok(())
    }
}

fn rows_of(layer: &Dense, inputs: &[usize], units: &[usize]) -> Result<Matrix> {
    Matrix::from_fn(units.len(), 1 + inputs.len(), |row, column| match column.checked_sub(1) {
        None => layer.bias.row(0)[units[row]],
        Some(input) => layer.weights.row(inputs[input])[units[row]],
    })
}

impl Known {
    fn new(width: usize, points: usize) -> Result<Self> {
        let mut rows = Matrix::zeros(1 + width, points)?;
        rows.row_mut(0).fill(1.0);
        Ok(Self { rows, len: 1 })
    }

    fn push(&mut self, row: &[f32]) {
        self.rows.row_mut(self.len).copy_from_slice(row);
        self.len += 1;
    }

    fn view(&self) -> View<'_> {
        self.rows.first_rows(self.len)
    }
}
