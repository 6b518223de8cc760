//! Spectra, catalogues, and the tables and shards that a flow is trained on.

use std::fs;
use std::sync::LazyLock;

use exoflow::Config;
use exoflow::catalogue::{AbundanceUnit, Catalogue, CatalogueOptions, Cause, MassUnit, RadiusUnit};
use exoflow::flow::{Shard, Source, Trainer};

use super::decay::Decay;
use super::{TINY_TRAINING, config, put, stop_after};
use crate::findings::Judged;

const FILE: &str = "table";

pub fn read_spectrum(input: &[u8]) -> Option<()> {
    static SOURCES: LazyLock<[Config; 5]> = LazyLock::new(|| {
        let units = "wavelength_unit = 'um'\ndepth_unit = 'fraction'";
        let keys = [
            "",
            &format!("{units}\nskip_invalid_rows = true\nwavelength_range_um = [1, 5]"),
            "format = 'taurex'\nfilter_widths_um = { Spz3 = 0.75 }",
            &format!("{units}\nformat = 'spx'\nblock = 1"),
            &format!("{units}\ncolumns = {{ wavelength = 1, depth = 'depth', half_width = 4 }}"),
        ];
        keys.map(|keys| config(&[&format!("[[spectrum]]\nfile = '{FILE}'\n{keys}")]))
    });

    put(FILE, input);
    SOURCES.iter().find_map(|config| config.observation().judged()).map(drop)
}

pub fn read_catalogue(input: &[u8]) -> Option<()> {
    put(FILE, input);
    let lenient = CatalogueOptions {
        mass_unit: Some(MassUnit::Jupiter),
        radius_unit: Some(RadiusUnit::Earth),
        abundance_unit: Some(AbundanceUnit::Dex),
        accepted: vec![Cause::OtherSolution, Cause::MinimumMass, Cause::Calculated],
        ..CatalogueOptions::default()
    };
    let read = |options: &CatalogueOptions| {
        let entries = Catalogue::read(FILE, options).judged()?.entries.into_iter();
        let planets = entries.filter_map(|entry| entry.planet.ok());
        planets.for_each(|planet| drop(planet.observation().judged()));
        Some(())
    };
    read(&lenient).or(read(&CatalogueOptions::default()))
}

pub fn read_simulations(input: &[u8]) -> Option<()> {
    static TRAINERS: LazyLock<[Trainer; 5]> = LazyLock::new(|| {
        let named = "parameters = ['mass', 'age']";
        let keys = [
            "",
            &format!("{named}\nobservables = ['flux*']"),
            &format!("{named}\nobservables = ['grid/spectra']"),
            &format!("{named}\nobservables = ['*']"),
            named,
        ];
        let table = format!("[training]\ntables = '{FILE}'\nscratch = '.'\nepochs = 1");
        keys.map(|keys| config(&[TINY_TRAINING, &format!("{table}\n{keys}")]).trainer())
    });

    put(FILE, input);
    let mut readers = TRAINERS.iter().filter(|it| it.read(Source::Tables).judged().is_some());
    let flow = readers.next()?.train_from(Source::Tables, &mut stop_after(usize::MAX));
    flow.judged().and_then(|flow| super::flows::load(&flow.to_bytes().judged()?));
    Some(())
}

pub fn shards() -> Vec<Vec<u8>> {
    let source = Source::Model(&Decay::new(2));
    let trainer = config(&[TINY_TRAINING]).trainer();
    trainer.simulate(source, Shard::WHOLE, FILE, &mut stop_after(usize::MAX)).unwrap();
    vec![fs::read(FILE).unwrap()]
}
