//! What stands for the GPU in a build without the feature `cuda`. Nothing here can be made.

use std::sync::Arc;

use crate::error::Result;
use crate::flow::adam::{Adam, Stride};
use crate::flow::chunk::Chunk;
use crate::flow::device::not_built;
use crate::flow::direction::Direction;
use crate::flow::network::Network;
use crate::flow::subnet::Subnet;

#[derive(Default)]
pub(in crate::flow) struct Transformers {}

pub(in crate::flow) enum Transformer {}

pub(in crate::flow) enum Learner {}

pub(in crate::flow) fn ensure_usable() -> Result<()> {
    Err(not_built())
}

impl Transformers {
    pub(in crate::flow) fn get(&self, _: &Network, _: Direction) -> Result<&Transformer> {
        Err(not_built())
    }
}

impl Transformer {
    pub(in crate::flow) fn chunk_points(&self) -> usize {
        match *self {}
    }

    pub(in crate::flow) fn transform(&self, _: &mut Chunk) -> Result<Vec<f64>> {
        match *self {}
    }
}

impl Learner {
    pub(in crate::flow) fn new<'a>(_: &Network, _: impl Iterator<Item = &'a Adam>) -> Result<Self> {
        Err(not_built())
    }

    pub(in crate::flow) fn start_step(&mut self, _: &[Chunk], _: Stride) -> Result<()> {
        match *self {}
    }

    pub(in crate::flow) fn take_loss(&mut self) -> Result<f64> {
        match *self {}
    }

    pub(in crate::flow) fn loss_of(&mut self, _: &[Chunk]) -> Result<f64> {
        match *self {}
    }

    pub(in crate::flow) fn subnets(&self, _: &Network) -> Result<Vec<Arc<Subnet>>> {
        match *self {}
    }

    pub(in crate::flow) fn copy_optimisers<'a>(
        &self,
        _: impl Iterator<Item = &'a mut Adam>,
    ) -> Result<()> {
        match *self {}
    }
}
