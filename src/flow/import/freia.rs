//! FrEIA's layers, known by the names of their tensors.

use ndarray::Array2;

use super::blueprint::{Blueprint, Mixer, Step};
use super::options::Generation;
use super::source::{Source, indices};
use crate::error::{Error, Result, ensure};
use crate::flow::coupling::Wiring;

const SUPPORTED: &str = "FrEIA's supported layers are GLOWCouplingBlock, RNVPCouplingBlock, \
                         AllInOneBlock, PermuteRandom and FixedLinearTransform";
/// Until February 2021 the subnets had these names. RNVP's come first, as they include GLOW's.
const OLD_NAMES: [(Wiring, &[&str]); 2] =
    [(Wiring::Rnvp, &["s1", "t1", "s2", "t2"]), (Wiring::Glow, &["s1", "s2"])];

pub(super) fn read_layer(
    blueprint: &mut Blueprint,
    source: &mut Source<'_>,
    name: &str,
) -> Result<()> {
    let is_current = |wiring: &Wiring| has_all(source, name, wiring.subnet_names());
    let current = [Wiring::Glow, Wiring::Rnvp].into_iter().find(is_current);
    let old = OLD_NAMES.into_iter().find(|(_, subnets)| has_all(source, name, subnets));

    let mut layer = Reader { blueprint, source, name };
    if let Some(wiring) = current {
        layer.two_sided(wiring, wiring.subnet_names(), false)?;
    } else if let Some((wiring, subnets)) = old {
        layer.two_sided(wiring, subnets, true)?;
        layer.push(Step::Unsaved(layer.blueprint.old_blocks()));
    } else if layer.shape("global_scale").is_some() {
        layer.all_in_one()?;
    } else if layer.shape("perm").is_some() {
        layer.permute_random()?;
    } else if layer.shape("M").is_some() {
        layer.fixed_linear_transform()?;
    }
    source.ensure_used(name, SUPPORTED)
}

pub(super) fn is_old_block(source: &Source<'_>, name: &str) -> bool {
    OLD_NAMES.iter().any(|(_, subnets)| has_all(source, name, subnets))
}

fn has_all(source: &Source<'_>, name: &str, subnets: &[&str]) -> bool {
    subnets.iter().all(|subnet| source.has_module(&format!("{name}.{subnet}")))
}

/// Reads the layer of this name.
struct Reader<'r, 'a> {
    blueprint: &'r mut Blueprint,
    source: &'r mut Source<'a>,
    name: &'r str,
}

impl Reader<'_, '_> {
    fn two_sided(&mut self, wiring: Wiring, subnets: &[&str], is_old: bool) -> Result<()> {
        let first_subnet = self.blueprint.subnets.len();
        for subnet in subnets {
            self.blueprint.take_subnet(self.source, &self.path(subnet))?;
        }
        // The rule for the split has changed over the years, so the shapes must tell.
        let outputs_per_variable = wiring.subnet_ends(1, 1)[0][1];
        let [rest, split] = [first_subnet, first_subnet + subnets.len() - 1]
            .map(|index| self.blueprint.subnets[index].outputs().div_ceil(outputs_per_variable));
        self.blueprint.agree_on_dim(self.name, split + rest)?;
        self.coupling(wiring, split, first_subnet, is_old)
    }

    fn coupling(
        &mut self,
        wiring: Wiring,
        split: usize,
        first_subnet: usize,
        is_old: bool,
    ) -> Result<()> {
        let all_ends = wiring.subnet_ends(split, self.blueprint.dim() - split);
        for (subnet, ends) in (first_subnet..).zip(all_ends) {
            self.blueprint.agree_on_ends(subnet, ends)?;
        }
        self.push(Step::Coupling { wiring, split, first_subnet, is_old });
        Ok(())
    }

    fn all_in_one(&mut self) -> Result<()> {
        ensure!(
            self.shape("vk_householder").is_none(),
            Format,
            "{} has a learned Householder permutation, which is not supported; train with \
             learned_householder_permutation=0",
            self.name
        );
        let dim = self.dim_along("global_scale", 1)?;
        let raw_scales = self.take("global_scale", &[1, dim])?;
        let shifts = self.take("global_offset", &[1, dim])?;
        let (mixer, unmixer) = (self.block_mixer("w_perm")?, self.block_mixer("w_perm_inv")?);
        let subnet = self.blueprint.take_subnet(self.source, &self.path("subnet"))?;

        self.push(Step::Unmixing(unmixer));
        self.coupling(Wiring::OneSided, dim.div_ceil(2), subnet, false)?;
        self.push(Step::Global { name: self.name.to_owned(), raw_scales, shifts });
        self.push(Step::Mixing(mixer));
        Ok(())
    }

    fn block_mixer(&mut self, part: &str) -> Result<Mixer> {
        if self.shape(part).is_some_and(|shape| shape.len() == 1) {
            self.blueprint.generation = Some(Generation::Git);
            return self.permutation(part);
        }
        let matrix = self.matrix(part)?;
        if matrix.iter().all(|value| [0.0, 1.0].contains(value)) {
            self.blueprint.generation = Some(Generation::Release);
        }
        Mixer::matrix(&self.path(part), matrix)
    }

    fn permute_random(&mut self) -> Result<()> {
        self.dim_along("perm", 0)?;
        let mixer = self.permutation("perm")?;
        self.push(Step::Mixing(mixer));
        self.source.discard(&self.path("perm_inv"));
        Ok(())
    }

    /// y = x M + b.
    fn fixed_linear_transform(&mut self) -> Result<()> {
        let dim = self.dim_along("M", 0)?;
        let mixer = Mixer::matrix(&self.path("M"), self.matrix("M")?.reversed_axes())?;
        self.push(Step::Mixing(mixer));
        let shifts = match self.shape("b") {
            None => Vec::new(),
            Some([]) => self.take("b", &[])?.repeat(dim),
            Some(_) => self.take("b", &[1, dim])?,
        };
        if shifts.iter().any(|shift| *shift != 0.0) {
            self.push(Step::Shift(shifts));
        }
        // They follow from M.
        self.source.discard(&self.path("M_inv"));
        self.source.discard(&self.path("logDetM"));
        Ok(())
    }

    fn permutation(&mut self, part: &str) -> Result<Mixer> {
        let picks = indices(&self.take(part, &[self.blueprint.dim()])?);
        picks.and_then(|picks| Mixer::permutation(&picks)).ok_or_else(|| {
            let name = self.path(part);
            Error::Format(format!("{name} is not a permutation; check that it is the right file"))
        })
    }

    fn matrix(&mut self, part: &str) -> Result<Array2<f32>> {
        let shape = [self.blueprint.dim(); 2];
        Ok(Array2::from_shape_vec(shape, self.take(part, &shape)?)?)
    }

    /// Takes the number of variables from one axis of a tensor.
    fn dim_along(&mut self, part: &str, axis: usize) -> Result<usize> {
        let dim = self.shape(part).and_then(|shape| shape.get(axis)).copied().unwrap_or(0);
        self.blueprint.agree_on_dim(self.name, dim)?;
        Ok(dim)
    }

    fn push(&mut self, step: Step) {
        self.blueprint.steps.push(step);
    }

    fn take(&mut self, part: &str, shape: &[usize]) -> Result<Vec<f32>> {
        self.source.take(&self.path(part), shape)
    }

    fn shape(&self, part: &str) -> Option<&[usize]> {
        self.source.shape(&self.path(part))
    }

    fn path(&self, part: &str) -> String {
        format!("{}.{part}", self.name)
    }
}
