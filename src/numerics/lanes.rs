//! Short single-precision arrays with element-wise arithmetic, which becomes SIMD inside
//! [`vectorised`]. The lanes never mix, so the vector width changes no result.

use std::ops::{Add, Mul, Sub};

use pulp::Arch;

/// The lanes of a [`Tile`]: two of the widest vectors, which hides some of their latency.
pub(crate) const TILE_LANES: usize = 32;

#[derive(Debug, Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Lanes<const COUNT: usize>(pub [f32; COUNT]);

/// Neighbouring points of a spectrum, which are worked on together.
pub(crate) type Tile = Lanes<TILE_LANES>;

/// Runs `work` with the widest vectors that the processor has. The closure, and all that it calls,
/// must be `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    Arch::new().dispatch(work)
}

impl<const COUNT: usize> Lanes<COUNT> {
    pub(crate) const ZERO: Self = Self([0.0; COUNT]);
    pub(crate) const ONE: Self = Self([1.0; COUNT]);

    #[inline(always)]
    pub(crate) fn map(mut self, function: impl Fn(f32) -> f32) -> Self {
        for lane in &mut self.0 {
            *lane = function(*lane);
        }
        self
    }

    #[inline(always)]
    fn zip(mut self, other: Self, function: impl Fn(f32, f32) -> f32) -> Self {
        for index in 0..COUNT {
            self.0[index] = function(self.0[index], other.0[index]);
        }
        self
    }

    #[inline(always)]
    pub(crate) fn add_scaled(&mut self, scale: f32, term: &Self) {
        for index in 0..COUNT {
            self.0[index] = term.0[index].mul_add(scale, self.0[index]);
        }
    }

    /// With fewer lanes than a tile, several products go to each.
    #[inline(always)]
    pub(crate) fn add_product(&mut self, first: &Tile, second: &Tile) {
        let mut sum = *self;
        for part in 0..TILE_LANES / COUNT {
            for index in 0..COUNT {
                let lane = part * COUNT + index;
                sum.0[index] = first.0[lane].mul_add(second.0[lane], sum.0[index]);
            }
        }
        *self = sum;
    }

    /// Adds the lanes in halves, as vectors can.
    #[inline(always)]
    pub(crate) fn total(mut self) -> f32 {
        let mut half = COUNT / 2;
        while half > 0 {
            for index in 0..half {
                self.0[index] += self.0[index + half];
            }
            half /= 2;
        }
        self.0[0]
    }
}

impl Tile {
    /// The lanes of all tiles, end to end.
    pub(crate) fn flat(tiles: &[Self]) -> &[f32] {
        bytemuck::cast_slice(tiles)
    }

    pub(crate) fn flat_mut(tiles: &mut [Self]) -> &mut [f32] {
        bytemuck::cast_slice_mut(tiles)
    }
}

// SAFETY: a tile is two whole cache lines of `f32`, so it has no padding and no invalid value.
#[allow(unsafe_code)]
unsafe impl bytemuck::Zeroable for Tile {}
#[allow(unsafe_code)]
unsafe impl bytemuck::Pod for Tile {}

macro_rules! lane_by_lane {
    ($operator:ident, $method:ident) => {
        impl<const COUNT: usize> $operator for Lanes<COUNT> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f32::$method)
            }
        }

        impl<const COUNT: usize> $operator<f32> for Lanes<COUNT> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.zip(Self([other; COUNT]), f32::$method)
            }
        }
    };
}
lane_by_lane!(Add, add);
lane_by_lane!(Sub, sub);
lane_by_lane!(Mul, mul);

/// The values as tiles. The last value fills the lanes that are left over.
pub(crate) fn tiles_of(values: &[f64]) -> Vec<Tile> {
    let tile_of =
        |chunk: &[f64]| Lanes(std::array::from_fn(|lane| chunk[lane.min(chunk.len() - 1)] as f32));
    values.chunks(TILE_LANES).map(tile_of).collect()
}
