//! Every picture, from ordinary and from awkward data. Each is also saved under `target/tmp`, to
//! look at.

use std::fs;
use std::path::Path;

use exoflow_plot::*;
use roxmltree::{Document, Node};

const AWKWARD_NAMES: [&str; 5] =
    ["<b>&amp;\"'</text>", "$x_{1}^2$ \\alpha", "]]><!--", "tab\tbell\u{7}\u{ffff}", ""];

/// Evenly spread numbers from 0 to 1 in no order. Each `axis` gives others.
fn scattered(index: usize, axis: usize) -> f64 {
    (index as f64 * [2.0, 3.0, 5.0, 7.0_f64][axis].sqrt()).fract()
}

/// Roughly a standard normal.
fn noise(index: usize) -> f64 {
    2.0 * (1..4).map(|axis| scattered(index, axis) - 0.5).sum::<f64>()
}

/// The corners of a text's digits, from its invisible copy.
fn text_corners(text: Node<'_, '_>) -> [[f64; 2]; 4] {
    let matrix = text.parent().unwrap().attribute("transform").unwrap();
    let [a, b, c, d, e, f] = numbers(matrix)[..] else { panic!("{matrix}") };
    let width = numbers(text.attribute("textLength").unwrap())[0];
    let top = -0.75 * numbers(text.attribute("font-size").unwrap())[0];
    [[0.0, 0.0], [width, 0.0], [width, top], [0.0, top]]
        .map(|[x, y]| [a * x + c * y + e, b * x + d * y + f])
}

fn numbers(text: &str) -> Vec<f64> {
    text.split([' ', '(', ')']).filter_map(|word| word.parse().ok()).collect()
}

/// Whether the line of an edge of `one` has all of `other` outside it.
fn is_apart(one: &[[f64; 2]; 4], other: &[[f64; 2]; 4]) -> bool {
    (0..4).any(|edge| {
        let (start, end) = (one[edge], one[(edge + 1) % 4]);
        let side = |[x, y]: &[f64; 2]| {
            (end[0] - start[0]) * (y - start[1]) - (end[1] - start[1]) * (x - start[0])
        };
        other.iter().all(|corner| side(corner) > 0.0)
    })
}

/// Checks that the SVG is well-formed, and that no text is cut off or meets another. Gives its
/// texts.
fn inspect(name: &str, figure: &Figure) -> Vec<String> {
    let (svg, path) = (figure.svg(), Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
    fs::write(path.with_extension("svg"), &svg).unwrap();
    fs::write(path.with_extension("png"), figure.png(110).unwrap()).unwrap();
    assert!(!svg.contains("NaN") && !svg.contains("inf"), "{name}");

    let document = Document::parse(&svg).unwrap();
    let view = numbers(document.root_element().attribute("viewBox").unwrap());
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    let texts = texts.filter_map(|node| Some((node.text()?.trim().to_owned(), text_corners(node))));
    let texts: Vec<_> = texts.collect();
    for (index, (text, corners)) in texts.iter().enumerate() {
        let is_within = |axis: usize| {
            corners.iter().all(|at| (0.0..view[axis + 2]).contains(&(at[axis] - view[axis])))
        };
        assert!(is_within(0) && is_within(1), "{name}: {text} is cut off");
        for (other, others) in &texts[..index] {
            let are_apart = is_apart(corners, others) || is_apart(others, corners);
            assert!(are_apart, "{name}: {text} meets {other}");
        }
    }
    texts.into_iter().map(|(text, _)| text).collect()
}

#[track_caller]
fn assert_shows(texts: &[String], expected: &[&str]) {
    for wanted in expected {
        assert!(texts.iter().any(|text| text.contains(wanted)), "no {wanted} in {texts:?}");
    }
}

fn quantities(count: usize) -> Vec<Quantity> {
    let name = |index: usize| format!("temperature_{index}_k");
    (0..count).map(|index| Quantity::new(&name(index), "K")).collect()
}

/// A round Gaussian that is `shift` of the way along each range.
fn bell_regions(ranges: [[f64; 2]; 2], shift: f64) -> Regions {
    const SIDE: usize = 40;
    let distance = |index: usize| (index as f64 / (SIDE - 1) as f64 - shift) / 0.13;
    let level =
        |at: usize| 1.0 - (-0.5 * distance(at / SIDE).hypot(distance(at % SIDE)).powi(2)).exp();
    let regions = Regions::trace(&(0..SIDE * SIDE).map(level).collect::<Vec<_>>());
    regions.moved(|at| [0, 1].map(|it| ranges[it][0] + at[it] * (ranges[it][1] - ranges[it][0])))
}

fn bell(name: &str, ranges: &[[f64; 2]], shift: f64) -> CornerPosterior {
    let histogram = |&range: &[f64; 2]| {
        let height =
            |bin: u8| (-0.5 * (((f64::from(bin) + 0.5) / 30.0 - shift) / 0.13).powi(2)).exp();
        let spread = [-0.21, -0.13, 0.0, 0.13, 0.21]
            .map(|it| range[0] + (shift + it) * (range[1] - range[0]));
        Some(Histogram { range, shares: (0..30).map(height).collect(), spread })
    };
    let row = |&y: &[f64; 2]| ranges.iter().map(|&x| bell_regions([x, y], shift)).collect();
    CornerPosterior {
        name: name.into(),
        histograms: ranges.iter().map(histogram).collect(),
        regions: ranges.iter().map(row).collect(),
    }
}

#[test]
fn a_corner_has_room_for_any_number_of_quantities() {
    for count in [1, 2, 3, 5, 30] {
        let range = |index| [-3000.0 * scattered(index, 0), 10.0 + 3000.0 * scattered(index, 1)];
        let ranges: Vec<_> = (0..count).map(range).collect();
        let overlays = if count < 30 { MAX_POSTERIORS } else { 1 };
        let posterior = |it| bell(&format!("run {it}"), &ranges, 0.5 - 0.06 * it as f64);
        let posteriors = (0..overlays).map(posterior).collect();
        let corner =
            Corner { quantities: quantities(count), posteriors, truths: vec![Some(0.0); count] };
        let texts = inspect(&format!("corner_{count}"), &corner.draw());
        assert_shows(&texts, &[&format!("T{} [K]", count - 1), "True value"]);
    }
}

#[test]
fn any_size_of_value_has_an_axis() {
    let ranges = [
        [1e-200, 5e-200],
        [-4e250, 9e250],
        [2459000.12341, 2459000.12349],
        [7.0, 7.0],
        [0.0, 0.0],
        [-1.00002e-9, -1.00001e-9],
    ];
    let posteriors = vec![bell("", &ranges, 0.5)];
    let corner = Corner { quantities: quantities(6), posteriors, truths: vec![None; 6] };
    let texts = inspect("corner_sizes", &corner.draw());
    assert_shows(&texts, &["[10−200 K]", "[10250 K]", "− 2459000.123", "T3 = 7"]);
}

#[test]
fn names_stay_text() {
    let long = "W".repeat(100_000);
    let names = AWKWARD_NAMES.into_iter().chain([long.as_str()]);
    let quantities: Vec<_> = names.map(|name| Quantity::new(name, name)).collect();
    let posteriors = [AWKWARD_NAMES[0], &long].map(|it| bell(it, &[[0.0, 1.0]; 6], 0.5)).to_vec();
    let figure = Corner { quantities, posteriors, truths: vec![None; 6] }.draw();
    let figure = figure.warning(&"A doubt. ".repeat(40)).titled(&AWKWARD_NAMES.join(" "));
    let texts = inspect("corner_names", &figure);
    assert_shows(&texts, &AWKWARD_NAMES[..3]);
    assert_shows(&texts, &[r"tab\tbell\u{7}\u{ffff}", "WW…WW", "A doubt."]);
}

#[test]
fn a_spectrum_may_have_one_point_or_thousands() {
    for (count, size, unit) in [(1, 1e-3, "[ppm]"), (60, 1e-3, "[ppm]"), (4411, 0.021, "[%]")] {
        let bin = |index: usize| {
            let wavelength_um = 0.6 * 20_f64.powf(index as f64 / count as f64);
            let (model, sigma) = (size + 3e-4 * (7.0 * wavelength_um.ln()).sin(), 1e-4);
            Bin {
                wavelength_um,
                full_width_um: wavelength_um * (3.0 / count as f64).min(0.2),
                measured: [-1.0, 0.0, 1.0].map(|it| model + sigma * (it + noise(index))),
                predicted: [-1.6, -1.0, 0.0, 1.0, 1.6].map(|it| model + 0.3 * sigma * it),
            }
        };
        let parts = [("NIRSpec", 0..count * 2 / 3), ("MIRI", count * 2 / 3..count)];
        let instruments = parts
            .map(|(name, part)| Instrument { name: name.into(), bins: part.map(bin).collect() });
        let spectrum = Spectrum { depth_name: "Depth".into(), instruments: instruments.to_vec() };
        let texts = inspect(&format!("spectrum_{count}"), &spectrum.draw());
        assert_shows(&texts, &[unit, "Wavelength [μm]", "MIRI"]);
    }
}

#[test]
fn a_profile_may_be_known_exactly() {
    for width_k in [0.0, 200.0] {
        let profile = Temperatures {
            pressures_pa: (0..20).map(|layer| 1e6 * 0.3_f64.powi(layer)).collect(),
            temperatures_k: vec![[-1.6, -1.0, 0.0, 1.0, 1.6].map(|it| 1500.0 + width_k * it); 20],
        };
        let texts = inspect(&format!("temperature_{width_k}"), &profile.draw());
        assert_shows(&texts, &["Temperature [K]", "Pressure [Pa]", "1400"]);
    }
}

#[test]
fn a_triangle_names_its_three_shares() {
    let triangle = Triangle {
        shares: ["w_vol", "w_core", "w_mantle"].map(|name| Quantity::new(name, "")),
        regions: [0.5, 0.3].map(|shift| bell_regions([[0.0, 0.7], [0.0, 0.4]], shift)).to_vec(),
    };
    let ternary =
        Ternary { names: vec!["one".into(), "other".into()], triangles: vec![triangle; 2] };
    assert_shows(&inspect("ternary", &ternary.draw()), &["wvol", "wcore", "wmantle", "other"]);
}

#[test]
fn only_a_few_planets_are_named() {
    for count in [0, 20, 1000] {
        let planet = |index: usize| {
            let (mass, water) = (20_f64.powf(scattered(index, 0)), 0.7 * scattered(index, 1));
            Planet {
                name: format!("Planet {index}"),
                mass_mearth: [-0.1, 1.0, 1.2].map(|it| it * mass),
                radius_rearth: [0.95, 1.0, 1.05]
                    .map(|it| it * (0.9 + 0.6 * water) * mass.powf(0.27)),
                water: (!index.is_multiple_of(5)).then_some(water),
            }
        };
        let points = [0.1, 1.0, 3.0, 10.0, 100.0_f64].map(|mass| [mass, mass.powf(0.27)]).to_vec();
        let curves = vec![Curve { name: "Rock".into(), points }];
        let diagram = MassRadius { curves, planets: (0..count).map(planet).collect() };
        let texts = inspect(&format!("mass_radius_{count}"), &diagram.draw());
        assert_shows(&texts, &["Mass [M⊕]", "Rock"]);
        assert_eq!(texts.iter().any(|text| text.starts_with("Planet")), count == 20);
    }
}

#[test]
fn the_best_epoch_is_marked_among_losses_that_are_not_finite() {
    let training: Vec<f64> = (1..200).map(|epoch| 30.0 / f64::from(epoch) - 4.0).collect();
    let mut validation = training.clone();
    (validation[50], validation[60], validation[150]) = (f64::NAN, f64::NEG_INFINITY, -4.25);
    assert_shows(&inspect("losses", &Losses { training, validation }.draw()), &["Best: −4.25"]);
    let lone = Losses { training: vec![1.0], validation: Vec::new() };
    assert!(!inspect("losses_1", &lone.draw()).contains(&"Validation".to_owned()));
}

#[test]
fn each_yardstick_has_a_chart_for_each_quantity() {
    for count in [1, 7] {
        let rows = || 0..5000;
        let coverage = Coverage {
            parameters: quantities(count),
            errors: vec![(1..100).map(|at| 0.01 * (f64::from(at) / 16.0).sin()).collect(); count],
            calibration_errors: vec![0.0071; count],
            rows: 5000,
        };
        let ranks = vec![rows().map(|row| scattered(row, 0).powf(1.1)).collect(); count];
        let ranks = Ranks { parameters: quantities(count), ranks };
        let point = |row| [0.0, 0.1].map(|blur| 3e4 * (scattered(row, 0) + blur * noise(row)));
        let recovery =
            |quantity| Recovery { quantity, points: rows().map(point).collect(), nrmse: Some(0.1) };
        let estimates =
            Estimates { parameters: quantities(count).into_iter().map(recovery).collect() };
        let misses = |quantity| Misses {
            quantity,
            errors_percent: rows().map(|row| noise(row) + scattered(row, 0)).collect(),
            estimate_percent: [-0.5, 0.5, 1.5],
        };
        let recalculation = Recalculation {
            axes: [Quantity::new("m_tot", "M_Earth"), Quantity::new("r_tot", "R_Earth")],
            places: rows()
                .map(|row| [1.0 + 14.0 * scattered(row, 0), 1.0 + scattered(row, 1)])
                .collect(),
            observables: quantities(count).into_iter().map(misses).collect(),
        };
        let by_lag: Vec<f64> = (0..100).map(|lag| 0.9_f64.powi(lag)).collect();
        let column = |quantity| Correlations { quantity, by_lag: by_lag.clone(), time_steps: 19.0 };
        let chains =
            Autocorrelation { columns: quantities(count).into_iter().map(column).collect() };

        for (name, figure, remark) in [
            ("coverage", coverage.draw(), "error 0.71 %"),
            ("ranks", ranks.draw(), "Rank of the truth"),
            ("estimates", estimates.draw(), "NRMSE 0.1"),
            ("recalculation", recalculation.draw(), ": 0.5+1.0−1.0 %"),
            ("autocorrelation", chains.draw(), "τ = 19"),
        ] {
            let texts = inspect(&format!("{name}_{count}"), &figure);
            assert_eq!(texts.iter().filter(|text| text.contains(remark)).count(), count, "{name}");
        }
    }
}

#[test]
fn a_png_has_the_svgs_size_and_its_shades_in_place() {
    let ranges = [[0.0, 1.0]; 2];
    let posteriors = vec![bell("", &ranges, 0.5)];
    let figure = Corner { quantities: quantities(2), posteriors, truths: vec![None; 2] }.draw();
    let svg = figure.svg();
    let document = Document::parse(&svg).unwrap();
    let view = numbers(document.root_element().attribute("viewBox").unwrap());
    let image = lodepng::decode24(figure.png(144).unwrap()).unwrap();
    // The SVG is in hundredths of a point, and a pixel is half a point.
    assert_eq!(
        [image.width, image.height],
        [view[2], view[3]].map(|it| (it / 50.0).ceil() as usize)
    );

    let outer = document.descendants().filter(|node| node.attribute("fill") == Some("#cce3f0"));
    let outline = outer.filter_map(|node| node.attribute("d")).max_by_key(|d| d.len()).unwrap();
    let start = numbers(&outline.replace(['M', 'l'], " "));
    let [x, y] = [0, 1].map(|axis| ((start[axis] - view[axis]) / 50.0) as usize);
    let near = (y - 3..=y + 3).flat_map(|row| &image.buffer[row * image.width + x - 3..][..7]);
    let reds: Vec<u8> = near.map(|pixel| pixel.r).collect();
    assert!(reds.contains(&0xcc) && reds.contains(&0xff), "not the region's edge: {reds:?}");
    assert!(reds.iter().any(|red| ![0, 0xcc, 0xff].contains(red)), "not smoothed: {reds:?}");

    let error = figure.png(100_000).unwrap_err().to_string();
    assert!(error.starts_with("dpi is 100000"), "{error}");
}

#[test]
fn both_formats_give_back_their_record() {
    let figure = Losses { training: vec![2.0, 1.0], validation: Vec::new() }.draw();
    assert_eq!(record_of(figure.svg().as_bytes()), None);
    let figure = figure.recording("</metadata> &amp; \"⊕\"\n\u{7}\u{ffff}");
    for file in [figure.svg().into_bytes(), figure.png(20).unwrap()] {
        assert_eq!(record_of(&file).unwrap(), "</metadata> &amp; \"⊕\"\n\u{fffd}\u{fffd}");
    }
}
