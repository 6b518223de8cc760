//! What all commands share.

use std::fs::File;
use std::io;

use super::*;

#[test]
fn every_command_has_help_with_the_shared_options() {
    let folder = Folder::with_example("k2_111b");
    let help = folder.run(DONE, "--help").out;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names: Vec<&str> = listed.map_while(|line| line.split_whitespace().next()).collect();
    assert!(names.contains(&"retrieve"), "{help}");
    for name in names.into_iter().filter(|name| *name != "help") {
        let help = folder.run(DONE, &format!("{name} --help")).out;
        assert!(
            help.contains(&format!("  exoflow {name} "))
                || help.contains(&format!("&& exoflow {name} ")),
            "{help}"
        );
        assert!(help.contains("--threads") || name == "plot", "{help}");
    }
}

#[test]
fn wrong_usage_has_its_own_status() {
    let folder = Folder::with_example("k2_111b");
    for line in [
        "",
        "retrieve",
        "retrieve k2_111b.toml --threads 0",
        "retrieve k2_111b.toml --set retrieval.seed",
        "--set retrieval.seed=2 retrieve k2_111b.toml --set retrieval.target_ess=2000",
        "forward k2_111b.toml m_tot=nan",
        "simulate k2_111b.toml --shard 1",
    ] {
        assert!(folder.run(WRONG_USAGE, line).out.is_empty(), "{line}");
    }
}

#[test]
fn an_error_is_json_too() {
    let folder = Folder::with_example("k2_111b");
    let error = &folder.json(FAILED, "retrieve k2_111b.toml --set retrieval.sead=2")["error"];
    assert!(error.as_str().unwrap().contains("did you mean `seed`?"), "{error}");
    folder.refuses("example --set retrieval.seed=2", "leave out --set");
}

#[test]
fn a_file_is_replaced_only_when_asked() {
    let folder = Folder::with_example("k2_111b");
    let original = folder.read("k2_111b.toml");
    folder.run(DONE, "example k2_111b");
    folder.write("k2_111b.toml", "# mine");
    folder.refuses("example k2_111b", "add --force");
    assert_eq!(folder.read("k2_111b.toml"), b"# mine");
    folder.run(DONE, "example k2_111b --force");
    assert_eq!(folder.read("k2_111b.toml"), original);
}

#[test]
fn outputs_are_refused_before_any_work() {
    // The run file's data are missing, which the work would be the first to notice.
    let folder = Folder::with_example("wasp43b");
    fs::remove_dir_all(folder.path("data")).unwrap();
    fs::create_dir(folder.path("old")).unwrap();
    folder.write("old/getdist.ranges", "mine");
    for command in ["retrieve wasp43b.toml -o old", "export none -o old"] {
        folder.refuses(command, "getdist.ranges\" exists");
    }
    for command in ["train", "calibrate", "forward", "import"] {
        folder.refuses(&format!("{command} wasp43b.toml -o old/getdist.ranges"), "add --force");
    }
    folder.refuses("retrieve wasp43b.toml -o wasp43b.toml/inside", "cannot write");
    folder.refuses("retrieve wasp43b.toml -o new", "cannot read");
    assert!(!folder.path("new").exists());
    assert_eq!(folder.read("old/getdist.ranges"), b"mine");
}

#[test]
fn a_closed_pipe_is_no_error_and_a_full_disk_is() {
    let folder = Folder::with_example("k2_111b");
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let mut command = folder.command("retrieve k2_111b.toml");
    command.stdout(writer.try_clone().unwrap()).stderr(writer);
    assert_eq!(command.status().unwrap().code(), Some(DONE));

    let full = File::options().write(true).open("/dev/full").unwrap();
    let output = folder.command("describe k2_111b_results").stdout(full).output().unwrap();
    assert!(Printed::expecting(FAILED, output).err.contains("standard output"));
}

#[test]
fn every_file_of_a_release_is_described() {
    let folder = Folder::with_example("import");
    for (file, kind) in [
        ("flow_v1.safetensors", "weight file"),
        ("flow_v2.safetensors", "weight file"),
        ("variational_v1.safetensors", "weight file"),
        ("posterior_v1.safetensors", "posterior"),
        ("posterior_v2.safetensors", "posterior"),
        ("shard_v1.safetensors", "shard of simulations"),
        ("calibration_v1.json", "calibration"),
        ("checkpoints/training_v1.safetensors", "training checkpoint"),
        ("checkpoints/emulated_v1.ckpt", "retrieval's checkpoint"),
        ("checkpoints/metropolis_v1.ckpt", "retrieval's checkpoint"),
        ("checkpoints/variational_v1.ckpt", "retrieval's checkpoint"),
    ] {
        let bytes =
            fs::read(format!("{}/../tests/data/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        fs::write(folder.path("file"), &bytes).unwrap();
        assert_eq!(folder.json(DONE, "describe file")["kind"], kind);
        assert_eq!(folder.read("file"), bytes);
        for len in [0, 20, 200, bytes.len() / 2] {
            fs::write(folder.path("file"), &bytes[..len]).unwrap();
            folder.refuses("describe file", "\"file\"");
        }
    }
    folder.refuses("describe data/glow.pt", "exoflow import");
}
