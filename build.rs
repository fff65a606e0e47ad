//! Lets the kernels that kernel-run loads find the float16 conversions of `crates/hardware/runtimes`.
#![allow(clippy::print_stdout, reason = "that is how a build script talks to Cargo")]

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Zig, which links the archive's binaries, can export only all symbols or none.
    let is_zig = std::env::var("RUSTC_LINKER").is_ok_and(|linker| linker.contains("zig"));
    for symbol in ["__gnu_h2f_ieee", "__gnu_f2h_ieee"] {
        let export =
            if is_zig { "--export-dynamic".into() } else { format!("--export-dynamic-symbol={symbol}") };
        println!("cargo::rustc-link-arg-bin=kernel-run=-Wl,-u,{symbol},{export}");
    }
}
