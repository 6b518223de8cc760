//! Short single-precision arrays with element-wise arithmetic, which becomes SIMD inside
//! [`vectorised`]. The lanes never mix, so the vector width changes no result.

#![allow(unsafe_code)]

use std::hint::black_box;
use std::ops::{Add, Div, Mul, Sub};

use super::processor;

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
    processor::widest().dispatch(work)
}

/// An array that is meant to be one or a few vectors.
#[inline(always)]
pub(crate) fn side_by_side<T: Copy + Default, const COUNT: usize>(
    lane: impl Fn(usize) -> T,
) -> [T; COUNT] {
    let mut lanes = [T::default(); COUNT];
    for (index, value) in lanes.iter_mut().enumerate() {
        *value = lane(index);
    }
    // This costs no instruction. Without it the compiler may vectorise the loop around the caller
    // instead, with gathers, which is ten times slower.
    black_box(());
    lanes
}

impl<const COUNT: usize> Lanes<COUNT> {
    pub(crate) const ZERO: Self = Self([0.0; COUNT]);
    pub(crate) const ONE: Self = Self([1.0; COUNT]);

    #[inline(always)]
    pub(crate) fn map(self, function: impl Fn(f32) -> f32) -> Self {
        Self(side_by_side(
            #[inline(always)]
            |at| function(self.0[at]),
        ))
    }

    #[inline(always)]
    pub(crate) fn zip(self, other: Self, function: impl Fn(f32, f32) -> f32) -> Self {
        Self(side_by_side(|at| function(self.0[at], other.0[at])))
    }

    #[inline(always)]
    pub(crate) fn add_scaled(&mut self, scale: f32, term: &Self) {
        *self = self.zip(*term, |sum, term| term.mul_add(scale, sum));
    }

    /// With fewer lanes than a tile, several products go to each.
    #[inline(always)]
    pub(crate) fn add_product(&mut self, first: &Tile, second: &Tile) {
        let mut sum = self.0;
        for part in 0..TILE_LANES / COUNT {
            let start = part * COUNT;
            sum = side_by_side(|at| first.0[start + at].mul_add(second.0[start + at], sum[at]));
        }
        self.0 = sum;
    }

    #[inline(always)]
    pub(crate) fn is_zero(&self) -> bool {
        let mut bits = 0;
        for lane in &self.0 {
            bits |= lane.to_bits();
        }
        f32::from_bits(bits) == 0.0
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
unsafe impl bytemuck::Zeroable for Tile {}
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
lane_by_lane!(Div, div);

/// Starts to bring a tile into the cache. The index may lie past the end.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn prefetch(tiles: &[Tile], index: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in (0..size_of::<Tile>()).step_by(align_of::<Tile>()) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        let address = tiles.as_ptr().wrapping_add(index).wrapping_byte_add(line);
        // SAFETY: a prefetch gives no value, and cannot fault.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) };
    }
}

/// The values as tiles. The last value fills the lanes that are left over.
pub(crate) fn tiles_of(values: &[f64]) -> Vec<Tile> {
    let tile_of =
        |chunk: &[f64]| Lanes(std::array::from_fn(|lane| chunk[lane.min(chunk.len() - 1)] as f32));
    values.chunks(TILE_LANES).map(tile_of).collect()
}
