//! zuko's masked autoregressive transforms, and its base distribution.

use super::blueprint::{Blueprint, Step};
use super::source::{Source, indices};
use crate::error::{Error, Result, ensure};
use crate::flow::masked::{MAX_BINS, Univariate};

const SUPPORTED: &str = "zuko's supported flows are MAF and NSF, of two or more features, without \
                         `adjacency` or `residual`";
/// The names of the base distribution's arguments, now and in older releases, and their values.
const STANDARD_NORMAL: [(&str, f32); 4] = [("loc", 0.0), ("scale", 1.0), ("_0", 0.0), ("_1", 1.0)];

pub(super) fn read_layer(
    blueprint: &mut Blueprint,
    source: &mut Source<'_>,
    name: &str,
) -> Result<()> {
    let (order, hyper) = (format!("{name}.order"), format!("{name}.hyper"));
    let is_flat = source.under(&hyper).all(|rest| rest.matches('.').count() == 2);
    let (Some(&[dim]), true) = (source.shape(&order), is_flat) else {
        return Err(Error::Format(format!("{name} is not a plain masked transform; {SUPPORTED}")));
    };
    blueprint.agree_on_dim(name, dim)?;
    let ranks = indices(&source.take(&order, &[dim])?).ok_or_else(|| {
        Error::Format(format!("{order} is not an order; check that it is the right file"))
    })?;
    let subnet = blueprint.take_subnet(source, &hyper)?;
    source.ensure_used(name, SUPPORTED)?;

    let controls = blueprint.subnets[subnet].outputs() / dim;
    ensure!(
        Univariate::with_controls(controls, 1.0).is_some(),
        Format,
        "{hyper} gives {controls} values for each feature, where a MAF has 2 and an NSF 3 K - 1 \
         for 2 to {MAX_BINS} bins; {SUPPORTED}"
    );
    blueprint.agree_on_ends(subnet, [dim, controls * dim])?;
    blueprint.steps.push(Step::Masked { name: name.to_owned(), ranks, controls, subnet });
    Ok(())
}

pub(super) fn read_base(source: &mut Source<'_>, prefix: &str, dim: usize) -> Result<()> {
    const STANDARD: &str = "the base distribution must be a standard normal";
    for (part, standard) in STANDARD_NORMAL {
        let name = format!("{prefix}base.{part}");
        for value in source.take_if_present(&name, &[dim])?.unwrap_or_default() {
            ensure!(value == standard, Format, "{name} holds {value}; {STANDARD}");
        }
    }
    source.ensure_used(&format!("{prefix}base"), STANDARD)
}
