//! SOAP (Vyas et al. 2024): Adam in the eigenbases of a weight matrix's gradients. On smooth
//! regression it reaches a far smaller error than Adam in the same time.

use nalgebra::DMatrix;

use super::lanes::vectorised;
use super::matrix::Matrix;
use super::product::multiply;
use crate::error::Result;

const MEAN_DECAY: f32 = 0.95;
const SQUARE_DECAY: f32 = 0.98;
const STEPS_PER_BASIS: u32 = 80;
/// Over the first steps, the bases change at each power of two.
const YOUNG_STEPS: u32 = 32;
/// One gradient in this many goes into the next bases.
const STEPS_PER_SAMPLE: u32 = 4;
/// The weight of earlier gradients at each change of basis.
const SAMPLE_DECAY: f32 = 0.5;
/// It keeps the averages from becoming slow denormal numbers.
const GUARD: f32 = 1e-15;

/// The state for one matrix.
pub(super) struct Soap {
    rows: Basis,
    columns: Basis,
    /// Adam's averages, in the bases.
    means: Matrix,
    squares: Matrix,
    scratch: [Matrix; 2],
    steps: u32,
}

struct Basis {
    products: Matrix,
    /// One vector a column.
    vectors: Matrix,
    transposed: Matrix,
}

impl Soap {
    pub(super) fn new(weights: &Matrix) -> Result<Self> {
        let (rows, columns) = (weights.rows(), weights.columns());
        Ok(Self {
            rows: Basis::new(rows)?,
            columns: Basis::new(columns)?,
            means: Matrix::zeros(rows, columns)?,
            squares: Matrix::zeros(rows, columns)?,
            scratch: Default::default(),
            steps: 0,
        })
    }

    pub(super) fn step(
        &mut self,
        weights: &mut Matrix,
        gradient: &Matrix,
        rate: f32,
    ) -> Result<()> {
        self.steps += 1;
        let is_young = self.steps <= YOUNG_STEPS;
        if is_young || self.steps.is_multiple_of(STEPS_PER_SAMPLE) {
            let [transposed, product] = &mut self.scratch;
            transposed.assign(gradient.view().transposed())?;
            self.rows.sample(gradient, transposed, product)?;
            self.columns.sample(transposed, gradient, product)?;
        }
        if self.steps.is_multiple_of(STEPS_PER_BASIS) || (is_young && self.steps.is_power_of_two())
        {
            self.change_bases()?;
        }

        let [half, update] = &mut self.scratch;
        multiply(self.rows.transposed.view(), gradient, half)?;
        multiply(half.view(), &self.columns.vectors, update)?;
        let unbias = |decay: f32| 1.0 - decay.powi(self.steps as i32);
        let correction = unbias(SQUARE_DECAY).sqrt() / unbias(MEAN_DECAY);
        let averages = self.means.iter_rows_mut().zip(self.squares.iter_rows_mut());
        vectorised(
            #[inline(always)]
            || {
                for (values, (means, squares)) in update.iter_rows_mut().zip(averages) {
                    for (value, (mean, square)) in
                        values.iter_mut().zip(means.iter_mut().zip(squares))
                    {
                        let slope = *value + GUARD;
                        *mean += (1.0 - MEAN_DECAY) * (slope - *mean);
                        *square += (1.0 - SQUARE_DECAY) * (slope * slope - *square);
                        // After a change of basis, the squares can be stale.
                        *value = (correction * *mean / (square.sqrt() + GUARD)).clamp(-1.0, 1.0);
                    }
                }
            },
        );
        multiply(self.rows.vectors.view(), update, half)?;
        multiply(half.view(), &self.columns.transposed, update)?;
        weights.add_scaled(-rate, update);
        Ok(())
    }

    fn change_bases(&mut self) -> Result<()> {
        let [half, plain] = &mut self.scratch;
        multiply(self.rows.vectors.view(), &self.means, half)?;
        multiply(half.view(), &self.columns.transposed, plain)?;
        self.rows.improve(half)?;
        self.columns.improve(half)?;
        multiply(self.rows.transposed.view(), plain, half)?;
        multiply(half.view(), &self.columns.vectors, &mut self.means)
    }
}

impl Basis {
    fn new(len: usize) -> Result<Self> {
        let identity = || Matrix::from_fn(len, len, |row, column| f32::from(row == column));
        Ok(Self {
            products: Matrix::zeros(len, len)?,
            vectors: identity()?,
            transposed: identity()?,
        })
    }

    fn sample(&mut self, left: &Matrix, right: &Matrix, product: &mut Matrix) -> Result<()> {
        multiply(left.view(), right, product)?;
        self.products.add_scaled(1.0, product);
        Ok(())
    }

    /// One step of orthogonal iteration, which keeps each vector near its predecessor.
    fn improve(&mut self, image: &mut Matrix) -> Result<()> {
        multiply(self.products.view(), &self.vectors, image)?;
        let len = image.rows();
        let image = DMatrix::from_fn(len, len, |row, column| f64::from(image.row(row)[column]));
        let vectors = image.qr().q();
        self.vectors = Matrix::from_fn(len, len, |row, column| vectors[(row, column)] as f32)?;
        self.products.iter_rows_mut().flatten().for_each(|product| *product *= SAMPLE_DECAY);
        self.transposed.assign(self.vectors.view().transposed())
    }
}
