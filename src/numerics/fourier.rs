//! The fast Fourier transform, for lengths that are powers of two.

use std::f64::consts::TAU;

use nalgebra::Complex;

use super::memory;
use crate::error::Result;

pub(super) struct Fourier {
    /// The first half of the roots of unity.
    roots: Vec<Complex<f64>>,
}

impl Fourier {
    /// For the least power of two that is at least `len`, and at least 2.
    pub(super) fn covering(len: usize) -> Result<Self> {
        let len = len.next_power_of_two().max(2);
        let root = |index: usize| {
            let (sine, cosine) = libm::sincos(-TAU * index as f64 / len as f64);
            Complex::new(cosine, sine)
        };
        Ok(Self { roots: memory::collected((0..len / 2).map(root), "a Fourier transform")? })
    }

    pub(super) fn len(&self) -> usize {
        2 * self.roots.len()
    }

    /// In place, and unnormalised.
    pub(super) fn transform(&self, values: &mut [Complex<f64>]) {
        let levels = self.len().ilog2();
        for index in 0..self.len() {
            let mirrored = index.reverse_bits() >> (usize::BITS - levels);
            if index < mirrored {
                values.swap(index, mirrored);
            }
        }
        for half in (0..levels).map(|level| 1 << level) {
            for block in values.chunks_exact_mut(2 * half) {
                let (evens, odds) = block.split_at_mut(half);
                let roots = self.roots.iter().step_by(self.roots.len() / half);
                for ((even, odd), root) in evens.iter_mut().zip(odds).zip(roots) {
                    let turned = *odd * root;
                    (*even, *odd) = (*even + turned, *even - turned);
                }
            }
        }
    }
}
