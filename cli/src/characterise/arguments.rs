//! The command line of `exoflow characterise`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, Args, ValueEnum};
use exoflow::catalogue::{
    AbundanceUnit, Catalogue, CatalogueOptions, Cause, MassUnit, RadiusUnit, Sun,
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::assignment::name_and_meaning;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  exoflow characterise PSCompPars.csv
  exoflow characterise mine.csv --mass-unit jupiter --radius-unit jupiter --posteriors draws
  exoflow characterise --mass 5.29+0.76-0.77 --radius 1.82+-0.10 --si-fe 1.82+-0.43

A table is the NASA Exoplanet Archive's or exoplanet.eu's, as downloaded, or CSV such as:
  name,mass_earth,mass_err,radius_earth,radius_err_minus,radius_err_plus,[Si/H],err,[Fe/H],err
  Mine b,5.29,0.77,1.82,0.09,0.11,-0.25,0.04,-0.46,0.05

After Ctrl-C, the same command goes on.";

/// Find the interior of one planet, or of each in a table
#[derive(Args)]
#[command(alias = "characterize", after_help = EXAMPLES)]
#[command(group(ArgGroup::new("planets").args(["catalogue", "mass"]).required(true)))]
pub struct Arguments {
    /// A table of planets, with a mass and a radius for each
    #[arg(conflicts_with = "OnePlanet")]
    pub catalogue: Option<PathBuf>,
    /// The table of results, as CSV [default: CATALOGUE_interiors.csv, or none for one planet]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Keep each planet's posterior in this folder
    #[arg(long, value_name = "FOLDER")]
    pub posteriors: Option<PathBuf>,
    /// A run file with the settings of the model and the retrieval
    #[arg(long, value_name = "FILE")]
    pub run_file: Option<PathBuf>,
    #[command(flatten)]
    planet: OnePlanet,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args)]
#[command(next_help_heading = "One planet, each value as 5.3+-0.8 or 5.3+0.8-0.7")]
#[command(group(ArgGroup::new("elements").args(["si_h", "mg_h"]).multiple(true)))]
struct OnePlanet {
    /// Its name
    #[arg(long, default_value = "planet")]
    name: String,
    /// In Earth masses, unless --mass-unit says otherwise
    #[arg(long, requires = "radius", value_name = "VALUE")]
    mass: Option<String>,
    /// In Earth radii, unless --radius-unit says otherwise
    #[arg(long, value_name = "VALUE")]
    radius: Option<String>,
    /// Si/Fe, as a ratio of atoms unless --abundance-unit says otherwise
    #[arg(long, allow_hyphen_values = true, conflicts_with = "si_h", value_name = "VALUE")]
    si_fe: Option<String>,
    /// Mg/Fe, likewise
    #[arg(long, allow_hyphen_values = true, conflicts_with = "mg_h", value_name = "VALUE")]
    mg_fe: Option<String>,
    /// The star's [Si/H], in dex
    #[arg(long, allow_hyphen_values = true, requires = "fe_h", value_name = "VALUE")]
    si_h: Option<String>,
    /// The star's [Mg/H], in dex
    #[arg(long, allow_hyphen_values = true, requires = "fe_h", value_name = "VALUE")]
    mg_h: Option<String>,
    /// The star's [Fe/H], in dex
    #[arg(long, allow_hyphen_values = true, requires = "elements", value_name = "VALUE")]
    fe_h: Option<String>,
}

#[derive(Args, Serialize)]
#[serde(rename_all = "kebab-case")]
#[command(next_help_heading = "How to read the values")]
struct Reading {
    /// The unit of masses that state none
    #[arg(long, value_name = "UNIT")]
    mass_unit: Option<MassChoice>,
    /// The unit of radii that state none: earth is 6371 km, and earth-equatorial 6378.1 km
    #[arg(long, value_name = "UNIT")]
    radius_unit: Option<RadiusChoice>,
    /// The unit of Si/Fe and Mg/Fe where they state none
    #[arg(long, value_name = "UNIT")]
    abundance_unit: Option<AbundanceChoice>,
    /// The Sun that dex are counted from [default: 7.51,7.55,7.46, of Asplund et al. 2021]
    #[arg(long, value_name = "SI,MG,FE", value_parser = sun)]
    #[serde(skip)]
    sun: Option<Sun>,
    /// Read a column by another name: --column "Heft=mass_earth"
    #[arg(long, value_name = "NAME=MEANING", value_parser = name_and_meaning)]
    column: Vec<(String, String)>,
    /// Fit rows of these kinds too, with a remark
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    accept: Vec<Doubt>,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
enum MassChoice {
    Earth,
    Jupiter,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
enum RadiusChoice {
    Earth,
    EarthEquatorial,
    Jupiter,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
enum AbundanceChoice {
    Ratio,
    Dex,
}

/// Spelled as the column `status` spells them.
#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
enum Doubt {
    OtherSolution,
    MinimumMass,
    Calculated,
}

impl Arguments {
    /// The file's planets, or the one of the flags.
    pub fn read(&self) -> Result<Catalogue> {
        let mut options = self.reading.options();
        if let Some(path) = &self.catalogue {
            return Ok(Catalogue::read(path, &options)?);
        }
        options.mass_unit.get_or_insert(MassUnit::Earth);
        options.radius_unit.get_or_insert(RadiusUnit::Earth);
        Ok(Catalogue::of_one(&self.planet.cells(), &options)?)
    }

    pub fn output(&self) -> Option<PathBuf> {
        let by_default = || Some(output::named_after(self.catalogue.as_ref()?, "_interiors.csv"));
        self.output.clone().or_else(by_default)
    }

    /// Where the planets came from and how they were read, under the names of the options.
    pub fn record(&self) -> Value {
        let mut record = json!(self.reading);
        let Sun { si, mg, fe } = self.reading.options().sun;
        record["sun"] = json!([si, mg, fe]);
        match &self.catalogue {
            Some(path) => record["catalogue"] = json!(path.to_string_lossy()),
            None => record["planet"] = self.planet.cells().into_iter().collect(),
        }
        record
    }
}

impl OnePlanet {
    fn cells(&self) -> Vec<(&str, &str)> {
        let values = [
            ("mass", &self.mass),
            ("radius", &self.radius),
            ("si-fe", &self.si_fe),
            ("mg-fe", &self.mg_fe),
            ("si-h", &self.si_h),
            ("mg-h", &self.mg_h),
            ("fe-h", &self.fe_h),
        ];
        let given = values.into_iter().filter_map(|(flag, value)| Some((flag, value.as_deref()?)));
        given.chain([("name", self.name.as_str())]).collect()
    }
}

impl Reading {
    fn options(&self) -> CatalogueOptions {
        let cause = |doubt: &Doubt| match doubt {
            Doubt::OtherSolution => Cause::OtherSolution,
            Doubt::MinimumMass => Cause::MinimumMass,
            Doubt::Calculated => Cause::Calculated,
        };
        CatalogueOptions {
            mass_unit: self.mass_unit.map(|unit| match unit {
                MassChoice::Earth => MassUnit::Earth,
                MassChoice::Jupiter => MassUnit::Jupiter,
            }),
            radius_unit: self.radius_unit.map(|unit| match unit {
                RadiusChoice::Earth => RadiusUnit::Earth,
                RadiusChoice::EarthEquatorial => RadiusUnit::EarthEquatorial,
                RadiusChoice::Jupiter => RadiusUnit::Jupiter,
            }),
            abundance_unit: self.abundance_unit.map(|unit| match unit {
                AbundanceChoice::Ratio => AbundanceUnit::Ratio,
                AbundanceChoice::Dex => AbundanceUnit::Dex,
            }),
            sun: self.sun.unwrap_or_default(),
            renamed: self.column.clone(),
            accepted: self.accept.iter().map(cause).collect(),
        }
    }
}

fn sun(text: &str) -> Result<Sun, &'static str> {
    let numbers: Result<Vec<f64>, _> = text.split(',').map(|piece| piece.trim().parse()).collect();
    match numbers.as_deref() {
        Ok(&[si, mg, fe]) => Ok(Sun { si, mg, fe }),
        _ => Err("write three numbers, such as 7.51,7.60,7.50"),
    }
}
