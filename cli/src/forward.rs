//! `exoflow forward`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use clap::Args;
use exoflow::{Config, Model, Quantity, VERSION};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, aview1};
use serde_json::{Value, json};

use crate::assignment::name_and_number;
use crate::ending::Outcome;
use crate::output;
use crate::shared::{self, Shared, provenance};
use crate::table::{Table, number};

const EXAMPLES: &str = "\
Examples:
  exoflow forward k2_111b.toml m_tot=1 w_core=0.325 w_vol=0 x_s=0 x_sio2=0.423 x_mgo=0.519
  exoflow forward my_planet.toml temperature_k=1400 log10_vmr_H2O=-4 --output spectrum.csv

`exoflow describe RUN_FILE` lists the free parameters. A CSV file starts with # lines that record
how it was made.";

/// Run a run file's model for one set of parameters
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The model, as TOML
    run_file: PathBuf,
    /// A value for each free parameter
    #[arg(value_name = "NAME=VALUE", value_parser = name_and_number)]
    parameters: Vec<(String, f64)>,
    /// Also write the spectrum, or an interior's observables, as CSV
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write the planet's pressure, temperature and density at each level, as CSV
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
}

/// Columns of numbers.
struct Columns {
    quantities: Vec<Quantity>,
    rows: Array2<f64>,
}

pub fn run(arguments: &Arguments, shared: &Shared) -> Result<Outcome> {
    let config = shared.load(&arguments.run_file)?;
    let claim = |path: &Option<PathBuf>| path.as_deref().map(|path| shared.claim(path)).transpose();
    let (output_file, profile_file) = (claim(&arguments.output)?, claim(&arguments.profile)?);
    ensure!(
        arguments.output.is_none() || arguments.output != arguments.profile,
        "--output and --profile are the same file; give each its own"
    );
    let model = shared::model(&config)?;

    let theta = theta(&*model, &arguments.parameters)?;
    if let Some(rejection) = model.rejection(&theta)? {
        bail!("the model rejects these parameters: {rejection}");
    }
    let evaluation = model.evaluate(aview1(&theta).insert_axis(Axis(0)), config.threads())?;
    let quantities = model.quantities();
    let parameters = Columns::of_row(&quantities.parameters, aview1(&theta));
    let derived = Columns::of_row(&quantities.derived, evaluation.derived.row(0));
    let derived = derived.without(&quantities.observables);
    let observables = Columns::of_observables(&*model, evaluation.y.row(0));

    let record = record(&config, &parameters);
    if let Some(file) = profile_file {
        file.write(Columns::of_profile(&*model, &theta)?.csv(&record).as_bytes())?;
    }
    if let Some(file) = output_file {
        file.write(observables.csv(&record).as_bytes())?;
    }

    let extrapolation = model.extrapolation(&theta);
    let json = json!({
        "parameters": parameters.json(),
        "observables": observables.json(),
        "derived": derived.json(),
        "extrapolation": extrapolation,
        "warnings": model.warnings(),
        "provenance": provenance(&config, config.retrieval().seed),
    });
    shared.report(format_args!("{}\n\n{}", observables.table(), derived.table()), &json)?;
    let Some(extrapolation) = extrapolation else { return Ok(Outcome::Done) };
    output::tell(format_args!(
        "warning: it rests on values held at a table's edge: {extrapolation}"
    ));
    Ok(Outcome::Doubtful)
}

/// The values in the model's order.
fn theta(model: &dyn Model, given: &[(String, f64)]) -> Result<Vec<f64>> {
    let parameters = &model.quantities().parameters;
    let refusal = |problem: String| {
        let bounds = model.prior().map(|prior| prior.bounds()).unwrap_or_default();
        let table = Table::of_ranges("parameter", parameters, &bounds);
        anyhow!("{problem}; give NAME=VALUE once for each free parameter:\n{table}")
    };
    let mut theta = vec![None; parameters.len()];
    for (name, value) in given {
        let index = parameters.iter().position(|parameter| parameter.name == *name);
        let index = index.ok_or_else(|| refusal(format!("\"{name}\" is not a free parameter")))?;
        if theta[index].replace(*value).is_some() {
            return Err(refusal(format!("{name} is given twice")));
        }
    }
    let values = theta.into_iter().zip(parameters);
    values
        .map(|(value, of)| value.ok_or_else(|| refusal(format!("{} is missing", of.name))))
        .collect()
}

/// Comment lines that say how a file was made.
fn record(config: &Config, parameters: &Columns) -> String {
    let values = parameters.quantities.iter().zip(&parameters.rows);
    let values: String = values.map(|(of, value)| format!(" {}={value:?}", of.name)).collect();
    let text = format!("exoflow {VERSION} forward{values}\n{}", config.to_toml());
    text.lines().filter(|line| !line.is_empty()).map(|line| format!("# {line}\n")).collect()
}

impl Columns {
    fn of_row(quantities: &[Quantity], values: ArrayView1<'_, f64>) -> Self {
        Self { quantities: quantities.to_vec(), rows: values.insert_axis(Axis(0)).to_owned() }
    }

    /// A spectrum has a row for each bin.
    fn of_observables(model: &dyn Model, y: ArrayView1<'_, f64>) -> Self {
        let Ok(bins_um) = model.bins_um() else {
            return Self::of_row(&model.quantities().observables, y);
        };
        let names = [("wavelength", "um"), ("full_width", "um"), ("depth", "fraction")];
        let bins = bins_um.iter().zip(y);
        let rows: Vec<_> = bins.map(|(&[centre, width], &depth)| [centre, width, depth]).collect();
        Self {
            quantities: names.map(|(name, unit)| Quantity::new(name, unit)).into(),
            rows: ArrayView2::from(rows.as_slice()).to_owned(),
        }
    }

    fn of_profile(model: &dyn Model, theta: &[f64]) -> Result<Self> {
        let quantities = model.quantities().profile.clone();
        let mut rows = Array2::zeros((model.profile_levels()?, quantities.len()));
        model.profile(theta, rows.view_mut())?;
        Ok(Self { quantities, rows })
    }

    fn without(&self, others: &[Quantity]) -> Self {
        let columns = self.quantities.iter().cloned().enumerate();
        let (kept, quantities): (Vec<_>, _) =
            columns.filter(|(_, it)| !others.contains(it)).unzip();
        Self { quantities, rows: self.rows.select(Axis(1), &kept) }
    }

    fn labels(&self) -> Vec<String> {
        let label = |Quantity { name, unit }: &Quantity| match unit.as_str() {
            "" => name.clone(),
            unit => format!("{name} ({unit})"),
        };
        self.quantities.iter().map(label).collect()
    }

    /// A lone row is turned into a list.
    fn table(&self) -> Table {
        let mut table = Table::default();
        if self.rows.nrows() == 1 {
            for (Quantity { name, unit }, &value) in self.quantities.iter().zip(&self.rows) {
                table.add([name, &number(value), unit]);
            }
        } else {
            table.add(self.labels());
            self.rows.outer_iter().for_each(|row| table.add(row.iter().copied().map(number)));
        }
        table
    }

    fn json(&self) -> Value {
        let columns = self.quantities.iter().zip(self.rows.columns());
        columns
            .map(|(of, values)| {
json!({ "name": of.name, "unit": of.unit, "values": values.to_vec() })
})
            .collect()
    }

    /// The built-in models' names hold nothing that would need quotes.
    fn csv(&self, record: &str) -> String {
        let mut text = format!("{record}{}\n", self.labels().join(","));
        for row in self.rows.outer_iter() {
            let cells: Vec<String> = row.iter().map(|value| format!("{value:?}")).collect();
            text += &(cells.join(",") + "\n");
        }
        text
    }
}
