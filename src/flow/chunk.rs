//! A few points and their conditions as the network takes them: `[features][points]`.

use candle_core::{Device, Tensor};
use ndarray::ArrayView2;

use crate::error::Result;

pub(super) struct Chunk {
    pub points: usize,
    pub values: Vec<f32>,
    /// Of each point, or one for all.
    pub conditions: Vec<f32>,
    condition_count: usize,
}

impl Chunk {
    /// All zeros. `condition_count` is 1 or `points`.
    pub(super) fn new(
        [dim, condition_dim]: [usize; 2],
        points: usize,
        condition_count: usize,
    ) -> Self {
        Self {
            points,
            values: vec![0.0; dim * points],
            conditions: vec![0.0; condition_dim * condition_count],
            condition_count,
        }
    }

    /// From one point a row.
    pub(super) fn of_rows(values: ArrayView2<'_, f64>, conditions: ArrayView2<'_, f64>) -> Self {
        let points = values.nrows();
        let mut chunk = Self::new([values.ncols(), conditions.ncols()], points, points);
        for point in 0..chunk.points {
            chunk.set(point, &values.row(point).to_vec(), &conditions.row(point).to_vec());
        }
        chunk
    }

    /// A condition for all is that of the first point.
    pub(super) fn set(&mut self, point: usize, values: &[f64], condition: &[f64]) {
        let write = |target: &mut [f32], count: usize, source: &[f64]| {
            for (feature, &value) in source.iter().enumerate() {
                target[feature * count + point] = value as f32;
            }
        };
        write(&mut self.values, self.points, values);
        if point < self.condition_count {
            write(&mut self.conditions, self.condition_count, condition);
        }
    }

    pub(super) fn get(&self, point: usize, values: &mut [f64]) {
        for (feature, value) in values.iter_mut().enumerate() {
            *value = self.values[feature * self.points + point].into();
        }
    }

    /// Each feature of the values, and then of the conditions, which must be one for each point.
    #[cfg(feature = "cuda")]
    pub(super) fn features(&self) -> impl Iterator<Item = &[f32]> {
        self.values.chunks_exact(self.points).chain(self.conditions.chunks_exact(self.points))
    }

    /// For each point its condition, or what an embedding made of that.
    pub(super) fn context(&self, embedded: Option<&[f32]>) -> Vec<f32> {
        let given = embedded.unwrap_or(&self.conditions);
        if self.condition_count == self.points {
            given.to_vec()
        } else {
            given.iter().flat_map(|&value| std::iter::repeat_n(value, self.points)).collect()
        }
    }

    /// The values, and the context unless it is empty.
    pub(super) fn tensors(&self, embedded: Option<&[f32]>) -> Result<(Tensor, Option<Tensor>)> {
        let tensor = |values: Vec<f32>| {
            let shape = (values.len() / self.points, self.points);
            Tensor::from_vec(values, shape, &Device::Cpu)
        };
        let context = self.context(embedded);
        let context = (!context.is_empty()).then(|| tensor(context)).transpose()?;
        Ok((tensor(self.values.clone())?, context))
    }

    /// Each point's sum of `[features][points]`.
    pub(super) fn sum_features(&self, terms: &[f32]) -> Vec<f64> {
        let mut sums = vec![0.0; self.points];
        for feature in terms.chunks_exact(self.points) {
            for (sum, &term) in sums.iter_mut().zip(feature) {
                *sum += f64::from(term);
            }
        }
        sums
    }
}
