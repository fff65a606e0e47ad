//! Lets the kernels that kernel-run loads find the float16 conversions of `crates/hardware/runtimes`.
#![allow(clippy::print_stdout, reason = "that is how a build script talks to Cargo")]

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for symbol in ["__gnu_h2f_ieee", "__gnu_f2h_ieee"] {
        println!(
            "cargo::rustc-link-arg-bin=kernel-run=-Wl,--undefined={symbol},--export-dynamic-symbol={symbol}"
        );
    }
}
