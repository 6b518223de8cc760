//! The files are those of tests/python/write_fixtures.py.

use std::fs;

use exoflow::{Config, Error, Flow, Threads};
use ndarray::{Array2, array, s};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::common::*;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/import");
const GLOW: &[u8] = include_bytes!("../data/import/glow.pt");
const LEGACY_GLOW: &[u8] = include_bytes!("../data/import/glow_legacy.pt");
const PROTOCOL_5_GLOW: &[u8] = include_bytes!("../data/import/glow_protocol_5.pt");
const EXPORTED_NSF: &[u8] = include_bytes!("../data/import/nsf.safetensors");

const EMBEDDING: &str = "embedding = 'cond_net'";
const SETTINGS: &str = "embedding = 'cond_net'
    embedding_activation = 'silu'
    activation = 'elu'
    clamp = 1.9
    clamp_activation = 'atan'
    gin = false";

fn import(file: &[u8], lines: &str) -> exoflow::Result<Flow> {
    Flow::import_bytes(file, Config::parse(&format!("[import]\n{lines}"))?.import())
}

fn refusal(file: &[u8], lines: &str) -> String {
    import(file, lines).err().expect("it was imported").to_string()
}

fn with_rows(lines: &str) -> String {
    format!("{lines}\ncheck_rows = '{FOLDER}/glow_rows.txt'")
}

fn table(name: &str) -> Array2<f64> {
    number_table(&fs::read_to_string(format!("{FOLDER}/{name}")).unwrap())
}

/// GLOW blocks of old FrEIA with these numbers, which leave two variables as they are.
fn old_identities(numbers: &[usize]) -> Vec<u8> {
    let zeros = TensorView::new(Dtype::F32, vec![2, 1], &[0; 8]).unwrap();
    let names =
        |number| ["s1", "s2"].map(|subnet| format!("module_list.{number}.{subnet}.0.weight"));
    safetensors::serialize(numbers.iter().flat_map(names).map(|name| (name, &zeros)), None).unwrap()
}

fn replaced(file: &[u8], from: &str, to: &str) -> Vec<u8> {
    let start = file.windows(from.len()).position(|bytes| bytes == from.as_bytes()).unwrap();
    [&file[..start], to.as_bytes(), &file[start + from.len()..]].concat()
}

#[test]
fn each_format_gives_the_rows_of_the_model() {
    let rows = table("glow_rows.txt");
    let (x, c, z) = (rows.slice(s![.., ..3]), rows.slice(s![.., 3..7]), rows.slice(s![.., 7..10]));
    for file in [GLOW, LEGACY_GLOW, PROTOCOL_5_GLOW] {
        let flow = Flow::from_bytes(&import(file, SETTINGS).unwrap().to_bytes().unwrap()).unwrap();
        let forward = flow.forward(x, c, Threads::ONE).unwrap();
        assert!(largest_error(&forward.points, z) < 1e-5);
        assert!(largest_error(&forward.ln_dets, rows.column(10)) < 1e-5);
        assert!(largest_error(&flow.inverse(z, c, Threads::ONE).unwrap().points, x) < 1e-5);

        // A condition for all points goes through the embedding only once.
        let shared = flow.forward(x, c.slice(s![..1, ..]), Threads::ONE).unwrap();
        assert_eq!(shared.points.row(0), forward.points.row(0));
    }
}

#[test]
fn the_gradient_reaches_the_embedding() {
    let (rows, config) =
        (table("glow_rows.txt"), Config::load(format!("{FOLDER}/glow.toml")).unwrap());
    let (x, c) = (rows.slice(s![.., ..3]), rows.slice(s![.., 3..7]));
    let found = Flow::import_gradients(format!("{FOLDER}/glow.pt"), config.import(), x, c).unwrap();
    let found: Vec<f64> = found["cond_net.0.weight"].iter().copied().map(f64::from).collect();
    assert!(largest_error(&found, &table("glow_gradient.txt")) < 1e-5);
}

#[test]
fn each_gap_of_old_freia_needs_its_permutation() {
    let (file, settings) = (old_identities(&[1, 3, 5]), "clamp = 5\ngin = false\n");
    assert!(refusal(&file, settings).contains("\npermutation_seeds = [0, 1, 2]"));
    let with = |permutations: &str| format!("{settings}permutations = {permutations}");
    assert!(refusal(&file, &with("[[1, 0]]")).contains("needs 2 to 3"));
    assert!(refusal(&file, &with("[[1, 0], [1, 1]]")).contains("permutations[1] is [1, 1]"));
    assert!(refusal(&old_identities(&[1, 4]), &with("[[1, 0]]")).contains("list.2 saved nothing"));

    let flow = import(&file, &with("[[1, 0], [0, 1]]")).unwrap();
    let z = flow.forward(array![[1.0, 2.0]].view(), Array2::zeros((1, 0)).view(), Threads::ONE);
    assert_eq!(z.unwrap().points, array![[2.0, 1.0]]);
}

#[test]
fn what_is_missing_is_asked_for_in_lines_that_a_config_accepts() {
    assert!(refusal(GLOW, "").contains("[import]\nembedding = \"cond_net\""));
    let message = refusal(GLOW, EMBEDDING);
    let (_, lines) = message.split_once("[import]").unwrap();
    let keys: Vec<&str> = lines.lines().filter_map(|line| line.split_whitespace().next()).collect();
    assert_eq!(keys, ["activation", "embedding_activation", "clamp", "clamp_activation", "gin"]);
    assert!(import(GLOW, &format!("{EMBEDDING}{lines}")).is_ok());
}

#[test]
fn check_rows_identify_the_settings() {
    let flow = import(GLOW, &with_rows(EMBEDDING)).unwrap();
    let record: toml::Table = flow.description().training.parse().unwrap();
    assert_eq!(record["import"].as_table(), Some(&SETTINGS.parse().unwrap()));
    assert_eq!(record["verification"]["check_rows"].as_integer(), Some(8));
}

#[test]
fn the_way_check_rows_were_saved_does_not_matter() {
    let clean = fs::read_to_string(format!("{FOLDER}/glow_rows.txt")).unwrap();
    let expected = import(GLOW, &with_rows(SETTINGS)).unwrap().description().training.clone();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows.csv");
    let lines = format!("{SETTINGS}\ncheck_rows = {path:?}");
    for text in [
        format!("\u{feff}{}", clean.replace(' ', ",").replace('\n', "\r\n")),
        clean.replace('e', "D").replace('\n', " # a row\r"),
        clean.replace(' ', &" ".repeat(20_000)),
    ] {
        fs::write(&path, text).unwrap();
        assert_eq!(import(GLOW, &lines).unwrap().description().training, expected);
    }
    fs::write(&path, clean.replace("", "\0")).unwrap();
    assert!(refusal(GLOW, &lines).contains("UTF-8"));
}

#[test]
fn check_rows_refuse_a_wrong_or_ambiguous_setting() {
    for (right, wrong) in
        [("1.9", "1.902"), ("'elu'", "'relu'"), ("'silu'", "'gelu'"), ("atan", "tanh")]
    {
        let lines = SETTINGS.replace(right, wrong);
        assert!(import(GLOW, &lines).is_ok());
        assert!(refusal(GLOW, &with_rows(&lines)).contains("does not reproduce"), "{wrong}");
    }
    let loose = with_rows(&SETTINGS.replace("clamp = 1.9", "tolerance = 0.9"));
    assert!(refusal(GLOW, &loose).contains("more than one setting"));
    assert!(refusal(EXPORTED_NSF, "slope = 0.01").contains("does not reproduce"));
}

#[test]
fn an_exported_file_needs_no_options() {
    let flow = Flow::import(format!("{FOLDER}/nsf.safetensors"), &Default::default()).unwrap();
    let description = flow.description();
    assert_eq!(description.parameters[0], exoflow::Quantity::new("mass", "M_earth"));
    assert!(description.training.contains("check_rows = 8"));

    // Far into the tails, where the spline is the identity.
    let z =
        Array2::from_shape_fn((999, 2), |(row, column)| 6.0 * ((row + 7 * column) as f64).sin());
    let drawn = flow.inverse(z.view(), array![[2.0]].view(), Threads::ONE).unwrap();
    let back = flow.forward(drawn.points.view(), array![[2.0]].view(), Threads::ONE).unwrap();
    assert!(largest_error(&back.points, &z) < 5e-5);
    assert!(largest_error(&back.ln_dets, &-drawn.ln_dets) < 5e-5);
}

#[test]
fn an_impossible_option_is_named() {
    for (line, cause) in [
        ("prefix = 'net'", "has flows at \"model.inn.module\""),
        ("parameters = [{ name = 'mass' }]", "lists 1 columns; the network has 3"),
        ("parameters = [{ name = 'a', sd = 0 }, { name = 'b' }, { name = 'c' }]", "the sd 0.0"),
        ("slope = 2", "import.slope is 2.0"),
        ("permutations = []\npermutation_seeds = []", "remove one"),
    ] {
        let message = refusal(GLOW, &format!("{SETTINGS}\n{line}"));
        assert!(message.contains(cause), "{message}");
    }
    for (line, cause) in [
        ("gin = true", "GIN blocks are not supported"),
        ("activation = 'softplus'", "\"softplus\" is not supported"),
        ("activation = 'leaky_relu(-1)'", "the slope must be"),
        ("embedding = 'features'", "no tensor's name starts so"),
    ] {
        let message = refusal(GLOW, line);
        assert!(message.contains(cause), "{message}");
    }
    assert!(refusal(GLOW, &with_rows("embedding = ''")).contains("8 check rows of 11 values"));
}

#[test]
fn a_layer_that_is_unknown_or_saved_nothing_is_not_skipped() {
    let renamed = |changes: &[(&str, &str)]| {
        changes.iter().fold(LEGACY_GLOW.to_vec(), |file, (from, to)| replaced(&file, from, to))
    };
    let unknown = renamed(&[("list.1.perm_inv", "list.1.log_gain")]);
    assert!(refusal(&unknown, SETTINGS).contains("module_list.1 has \"log_gain\""));
    let gap = renamed(&[("list.1.perm", "list.4.perm"); 2]);
    assert!(refusal(&gap, SETTINGS).contains("module_list.1 saved nothing"));
    let two = renamed(&[("module.module_list.1.perm", "second.module_list.1.perm"); 2]);
    assert!(refusal(&two, SETTINGS).contains("[import]\nprefix = \"model.inn.module\""));
}

#[test]
fn a_damaged_file_is_refused_or_gives_a_flow_that_can_be_saved() {
    for (file, lines) in [(GLOW, SETTINGS), (LEGACY_GLOW, SETTINGS), (EXPORTED_NSF, "")] {
        let whole = import(file, lines).unwrap().to_bytes().unwrap();
        for (trial, bytes) in damaged_copies(file).enumerate() {
            match import(&bytes, lines) {
                // Only the zip format has checksums.
                Ok(flow) if file == GLOW => assert!(flow.to_bytes().unwrap() == whole, "{trial}"),
                Ok(flow) => drop(Flow::from_bytes(&flow.to_bytes().unwrap()).unwrap()),
                Err(error) => {
                    assert!(
                        matches!(error, Error::Format(_) | Error::Config(_)),
                        "{trial}: {error}"
                    )
                }
            }
        }
    }
}

#[test]
fn an_impossible_header_of_an_imported_layer_is_refused() {
    let [glow, nsf] = [(GLOW, SETTINGS), (EXPORTED_NSF, "")]
        .map(|(file, lines)| import(file, lines).unwrap().to_bytes().unwrap());
    for (file, from, to, cause) in [
        (&glow, "\"wiring\":\"glow\"", "\"wiring\":\"rnvp\"", "impossible shape"),
        (&glow, "\"scale_gain\":1.0", "\"scale_gain\":0.0", "impossible shape"),
        (&glow, "\"outputs\":2", "\"outputs\":0", "impossible shape"),
        (&glow, "\"kind\":\"linear\"", "\"kind\":\"mixing\"", "not orthogonal"),
        (&nsf, "\"bins\":3", "\"bins\":1", "impossible shape"),
        (&nsf, "\"ranks\":[0,1]", "\"ranks\":[1,0]", "breaks its own order"),
    ] {
        let error = Flow::from_bytes(&with_changed_header(file, from, to)).err().unwrap();
        assert!(matches!(&error, Error::Format(text) if text.contains(cause)), "{to}: {error}");
    }
}

/// Any other factor could overflow a weight, and the flow's own file would then not load.
#[test]
fn a_mask_must_hold_zeros_and_ones() {
    let (header_len, contents) = safetensors::SafeTensors::read_metadata(EXPORTED_NSF).unwrap();
    let (_, mask) =
        contents.tensors().into_iter().find(|(name, _)| name.ends_with(".mask")).unwrap();
    let mut file = EXPORTED_NSF.to_vec();
    file[size_of::<u64>() + header_len + mask.data_offsets.0] = u8::MAX;
    assert!(refusal(&file, "").contains("more than zeros and ones"));
}
