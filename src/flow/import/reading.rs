//! Walks through a state_dict's layers, and hands each to the reader of its library.

use std::collections::BTreeSet;

use super::blueprint::{Blueprint, Step};
use super::options::ImportOptions;
use super::source::{Library, Source, bare};
use super::{freia, zuko};
use crate::error::{Result, ensure};
use crate::flow::limits::{MAX_LAYERS, MAX_OBSERVABLES};

impl Blueprint {
    pub(super) fn read(source: &mut Source<'_>, options: &ImportOptions) -> Result<Self> {
        let (prefix, library) = source.find_flow(options.prefix.as_deref())?;
        let list = format!("{prefix}{}", library.list_name());
        let number = |name: &str| name.split('.').next()?.parse::<usize>().ok();
        let numbers: BTreeSet<usize> = source.under(&list).filter_map(number).collect();

        let mut blueprint = Self::default();
        // Old FrEIA gave the first numbers to the nodes of the input and the conditions.
        let first = numbers.first().copied().unwrap_or(0);
        let mut expected =
            if freia::is_old_block(source, &format!("{list}{first}")) { first } else { 0 };
        for &number in &numbers {
            if number != expected && !blueprint.explains_gap(number - expected) {
                source.doubt =
                    Some(format!("{list}{expected} saved nothing, so what it does is unknown"));
            }
            expected = number.saturating_add(1);
            let name = format!("{list}{number}");
            match library {
                Library::Freia => freia::read_layer(&mut blueprint, source, &name)?,
                Library::Zuko => zuko::read_layer(&mut blueprint, source, &name)?,
            }
            ensure!(
                blueprint.steps.len() <= MAX_LAYERS,
                Format,
                "with {name}, the flow has more than the limit of {MAX_LAYERS} layers"
            );
        }
        source.ensure_used(bare(&list), "the layers must be numbered")?;
        ensure!(
            blueprint.context_dim.is_some(),
            Format,
            "{} has no coupling block; check that it is the right file",
            bare(&list)
        );
        if library == Library::Zuko {
            zuko::read_base(source, &prefix, blueprint.dim())?;
        }

        blueprint.read_embedding(source, options.embedding.as_deref())?;
        Ok(blueprint)
    }

    /// Whether so many unsaved layers after the last one can be a permutation of old FrEIA.
    fn explains_gap(&mut self, len: usize) -> bool {
        let (Some(Step::Unsaved(block)), 1) = (self.steps.last(), len) else { return false };
        self.least_permutations = block + 1;
        true
    }

    fn read_embedding(&mut self, source: &mut Source<'_>, stated: Option<&str>) -> Result<()> {
        let context_dim = self.condition_dim();
        match stated.map(bare) {
            None if context_dim > 0 => source.ensure_no_other_network()?,
            None | Some("") => {}
            Some(name) => {
                ensure!(
                    source.has_module(name),
                    Config,
                    "import.embedding is \"{name}\", and no tensor's name starts so; remove it to \
                     be shown a name that does"
                );
                let index = self.take_subnet(source, name)?;
                let outputs = self.subnets[index].outputs();
                ensure!(
                    outputs == context_dim,
                    Config,
                    "import.embedding is \"{name}\", which gives {outputs} values; the flow takes \
                     {context_dim}, and all of them must come from it"
                );
                self.embedding = Some(index);
            }
        }
        let widest = context_dim.max(self.condition_dim());
        ensure!(
            widest <= MAX_OBSERVABLES,
            Format,
            "the flow has {widest} conditions; the limit is {MAX_OBSERVABLES}"
        );
        Ok(())
    }
}
