//! Compiles the target that is written in C.

fn main() {
    let source = "src/targets/c_calls.c";
    println!("cargo::rerun-if-changed={source}");
    println!("cargo::rerun-if-changed=../include/exoflow.h");
    cc::Build::new().file(source).include("../include").opt_level(1).compile("c_calls");
}
