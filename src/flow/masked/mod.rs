//! The masked autoregressive layer (Papamakarios et al. 2017), which is the inverse autoregressive
//! layer turned round. From the side of the parameters x to the latent side y,
//!
//! ```text
//! controls = subnet([x, c])    y = map(x; controls)
//! ```
//!
//! where the controls of each variable depend only on the variables before it.

mod number;
mod stages;
mod univariate;

use std::sync::Arc;

use candle_core::{CpuStorage, CustomOp2, Device, Layout, Shape, Tensor};

use self::stages::Stages;
use super::autoregressive::keeps_order;
use super::direction::Direction;
use super::features::{Features, Subnets};
use super::ops;
use super::subnet::Subnet;
use crate::error::Result;
use crate::numerics::dual::{Dual, SLOPES};
use crate::numerics::lanes::{Lanes, vectorised};

pub(super) use univariate::{MAX_BINS, Univariate};

/// Points that are mapped together: the widest vector.
const LANES: usize = 16;

#[derive(Clone)]
pub(super) struct Masked {
    /// Each variable's place in the order, from 0. Several may share one.
    pub ranks: Vec<usize>,
    pub map: Univariate,
    /// Its masks are zeros among its weights, and its outputs are grouped by variable.
    pub subnet: usize,
    stages: Arc<Stages>,
}

impl Masked {
    /// `None` if the subnet, which is to have this index, breaks the order.
    pub(super) fn new(
        ranks: &[usize],
        map: Univariate,
        index: usize,
        subnet: &Subnet,
    ) -> Result<Option<Self>> {
        let allowed = ranks.iter().flat_map(|&rank| std::iter::repeat_n(rank, map.controls()));
        if !keeps_order(ranks, subnet, allowed) {
            return Ok(None);
        }
        let stages = Arc::new(Stages::new(ranks, map.controls(), subnet)?);
        Ok(Some(Self { ranks: ranks.to_vec(), map, subnet: index, stages }))
    }

    /// Only the forward direction has a gradient.
    pub(super) fn apply(
        &self,
        direction: Direction,
        input: &Tensor,
        condition: Option<&Tensor>,
        subnets: &mut Subnets<'_>,
    ) -> Result<(Tensor, Tensor)> {
        if direction == Direction::Inverse {
            return self.undo(input, condition);
        }
        let controls = subnets(self.subnet, &input.conditioned(condition)?)?;
        let both = input.apply_op2(&controls, ForwardMap(self.map))?;
        Ok(both.split(self.ranks.len())?.into())
    }

    fn undo(&self, input: &Tensor, condition: Option<&Tensor>) -> Result<(Tensor, Tensor)> {
        let copy = |tensor: &Tensor| ops::with_values(tensor, <[f32]>::to_vec);
        let (mut values, points) = (copy(input)?, input.dim(1)?);
        let conditions = condition.map(copy).transpose()?.unwrap_or_default();
        let mut ln_slopes = vec![0.0; values.len()];
        self.stages.run(&mut values, &conditions, points, |variable, controls, values| {
            let ln_slopes = &mut ln_slopes[variable * points..][..points];
            map_row(self.map, Direction::Inverse, controls, values, ln_slopes);
        })?;
        let tensor = |values| Tensor::from_vec(values, input.shape(), &Device::Cpu);
        Ok((tensor(values)?, tensor(ln_slopes)?))
    }
}

/// Maps one variable of every point in place.
fn map_row(
    map: Univariate,
    direction: Direction,
    controls: &[&[f32]],
    values: &mut [f32],
    ln_slopes: &mut [f32],
) {
    let mut lanes = vec![Lanes::<LANES>::ZERO; controls.len()];
    let blocks = values.chunks_mut(LANES).zip(ln_slopes.chunks_mut(LANES));
    vectorised(
        #[inline(always)]
        || {
            for (block, (values, ln_slopes)) in blocks.enumerate() {
                for (lanes, row) in lanes.iter_mut().zip(controls) {
                    *lanes = first_lanes(&row[block * LANES..]);
                }
                let [output, ln_slope] = map.apply(direction, first_lanes(values), &mut lanes);
                values.copy_from_slice(&output.0[..values.len()]);
                ln_slopes.copy_from_slice(&ln_slope.0[..values.len()]);
            }
        },
    );
}

/// Zeros make up for any that are missing.
#[inline(always)]
fn first_lanes(values: &[f32]) -> Lanes<LANES> {
    if let Some(whole) = values.first_chunk() {
        return Lanes(*whole);
    }
    let mut lanes = Lanes::ZERO;
    lanes.0[..values.len()].copy_from_slice(values);
    lanes
}

/// From x and its controls to the rows of y, and then those of the log slopes.
struct ForwardMap(Univariate);

impl ForwardMap {
    /// For one variable of one point: from the gradient by y and the log slope, to that by x and
    /// each control.
    fn pull_back(&self, inputs: &[f32], by_outputs: [f32; 2]) -> Vec<f32> {
        let mut gradient = Vec::new();
        for first in (0..inputs.len()).step_by(SLOPES) {
            // An index past the slopes makes a constant.
            let seed = |(index, &value): (usize, &f32)| {
                Dual::variable(value.into(), index.checked_sub(first).unwrap_or(SLOPES))
            };
            let mut duals: Vec<Dual> = inputs.iter().enumerate().map(seed).collect();
            let [y, ln_slope] = self.0.apply(Direction::Forward, duals[0], &mut duals[1..]);
            let total = y * f64::from(by_outputs[0]) + ln_slope * f64::from(by_outputs[1]);
            gradient.extend(total.slopes.map(|slope| slope as f32));
        }
        gradient
    }
}

impl CustomOp2 for ForwardMap {
    fn name(&self) -> &'static str {
        "univariate"
    }

    fn cpu_fwd(
        &self,
        x: &CpuStorage,
        x_layout: &Layout,
        controls: &CpuStorage,
        controls_layout: &Layout,
    ) -> candle_core::Result<(CpuStorage, Shape)> {
        let (dim, points) = x_layout.shape().dims2()?;
        let controls: Vec<&[f32]> =
            ops::values(controls, controls_layout)?.chunks(points).collect();
        let mut both = ops::values(x, x_layout)?.repeat(2);
        let (values, ln_slopes) = both.split_at_mut(dim * points);
        let rows = values.chunks_mut(points).zip(ln_slopes.chunks_mut(points));
        for (controls, (values, ln_slopes)) in controls.chunks(self.0.controls()).zip(rows) {
            map_row(self.0, Direction::Forward, controls, values, ln_slopes);
        }
        Ok((CpuStorage::F32(both), (2 * dim, points).into()))
    }

    fn bwd(
        &self,
        x: &Tensor,
        controls: &Tensor,
        _output: &Tensor,
        gradient: &Tensor,
    ) -> candle_core::Result<(Option<Tensor>, Option<Tensor>)> {
        let ((dim, points), count) = (x.dims2()?, self.0.controls());
        let (mut x, mut controls) = (x.to_vec2::<f32>()?, controls.to_vec2::<f32>()?);
        let gradient = gradient.to_vec2::<f32>()?;
        // Each input gives way to its gradient.
        for (variable, point) in ndarray::indices((dim, points)) {
            let rows = controls[variable * count..][..count].iter_mut();
            let cells: Vec<&mut f32> =
                std::iter::once(&mut x[variable]).chain(rows).map(|row| &mut row[point]).collect();
            let inputs: Vec<f32> = cells.iter().map(|cell| **cell).collect();
            let by_outputs = [variable, dim + variable].map(|row| gradient[row][point]);
            for (cell, slope) in cells.into_iter().zip(self.pull_back(&inputs, by_outputs)) {
                *cell = slope;
            }
        }
        Ok((Some(Tensor::new(x, &Device::Cpu)?), Some(Tensor::new(controls, &Device::Cpu)?)))
    }
}
