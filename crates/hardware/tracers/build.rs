//! Compiles the `injected` crate into a shared library, for this crate to embed. Cargo cannot yet depend on such
//! a library, and `cargo install` installs nothing but binaries.

use std::env;
use std::path::PathBuf;
use std::process::Command;

const SOURCES: &str = "../injected/src";

fn main() {
    let variable = |name| env::var_os(name).unwrap_or_else(|| panic!("cargo did not set {name}"));
    println!("cargo::rerun-if-changed={SOURCES}");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(format!("{SOURCES}/lib.rs")).arg("--target").arg(variable("TARGET"));
    rustc.args(["--crate-name=injected", "--crate-type=cdylib", "--edition=2024", "--cap-lints=allow"]);
    // It runs at every launch of the traced program, so it is optimised in every profile.
    rustc.args(["-Copt-level=3", "-Cpanic=abort", "-Cstrip=symbols"]);
    // NVTX closes the library when it lacks an extension, while its functions are still in use.
    rustc.arg("-Clink-arg=-Wl,-z,nodelete");
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    rustc.arg("-o").arg(PathBuf::from(variable("OUT_DIR")).join("injected.so"));
    let status = rustc.status().expect("cannot run rustc");
    assert!(status.success(), "cannot compile the injected library");
}
