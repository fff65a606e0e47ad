//! Our declarations of CUDA's and HIP's functions and constants, compiled against the vendors' own headers.
//!
//! The declarations are read from the source of `runtimes`, so a call that is added there is checked too.

use crate::support::{ROOT, Sandbox};

/// `sizes(function)` is the size of each of its parameters, as decimal digits.
const PRELUDE: &str = "
#include <cstddef>
template <class Result, class... Parameters> constexpr unsigned long long sizes(Result (*)(Parameters...)) {
    static_assert(sizeof(Result) == sizeof(int));
    unsigned long long digits = 0;
    ((digits = 10 * digits + sizeof(Parameters)), ...);
    return digits;
}
";

fn source() -> String {
    let folder = std::path::Path::new(ROOT).join("crates/hardware/runtimes/src/gpu");
    folder.read_dir().unwrap().map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

fn size_of(rust_type: &str) -> char {
    match rust_type.trim() {
        "u8" => '1',
        "c_int" | "c_uint" => '4',
        "u64" | "usize" | "Handle" | "Callback" => '8',
        pointer if pointer.starts_with('*') => '8',
        other => panic!("the size of {other} is not known"),
    }
}

/// An assertion for each function whose name starts with `prefix`, in the table of calls or in `call_own!`.
fn signatures(prefix: &str) -> Vec<String> {
    let source = source();
    let mut assertions = Vec::new();
    for (at, _) in source.match_indices(&format!("\"{prefix}")) {
        let (name, rest) = source[at + 1..].split_once('"').unwrap();
        let types: Vec<&str> = if source[..at].ends_with("call_own!(driver, ") {
            rest.lines()
                .next()
                .unwrap()
                .split("=>")
                .skip(1)
                .filter_map(|own| own.split([',', ')']).next())
                .collect()
        } else if rest.trim_start().starts_with(['(', '"']) {
            rest.split(['(', ')']).nth(1).unwrap().split(',').collect()
        } else {
            continue;
        };
        let digits: String = types.into_iter().map(size_of).collect();
        assertions.push(format!("static_assert(sizes({name}) == {digits});"));
    }
    assertions
}

/// An assertion that each of our constants has the value of the vendor's.
fn constants(pairs: &[(&str, &str)]) -> String {
    let source = source();
    let assertion = |(ours, theirs): &(&str, &str)| {
        let declaration = source.split(&format!("const {ours}:")).nth(1).unwrap();
        format!("static_assert({theirs} == {});\n", declaration.split(['=', ';']).nth(1).unwrap())
    };
    pairs.iter().map(assertion).collect()
}

fn assert_compiles(header: &str, flags: &str, assertions: &str) {
    let sandbox = Sandbox::new();
    let compile = format!("c++ -std=c++17 -fsyntax-only {flags} -include {header}");
    if sandbox.has(header, &format!("{compile} -xc++ /dev/null")) {
        sandbox
            .write("checks.cpp", format!("{PRELUDE}{assertions}"))
            .sh(&format!("{compile} checks.cpp"))
            .ok();
    }
}

#[test]
fn cuda() {
    let signatures = signatures("cu");
    assert!(signatures.len() >= 24, "{signatures:?}");
    let constants = constants(&[
        ("L2_SIZE", "CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE"),
        ("MAJOR", "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR"),
        ("MINOR", "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR"),
        ("MAX_DYNAMIC_SHARED", "CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES"),
        ("NO_DEVICE", "CUDA_ERROR_NO_DEVICE"),
        ("INVALID_DEVICE", "CUDA_ERROR_INVALID_DEVICE"),
    ]);
    let flags = "-I $ROOT/build/toolchains/cuda/nvidia/cu13/include -I /usr/local/cuda/include";
    assert_compiles("cuda.h", flags, &(constants + &signatures.join("\n")));
}

#[test]
fn hip() {
    let signatures = signatures("hip");
    assert!(signatures.len() >= 22, "{signatures:?}");
    let constants =
        constants(&[("NO_DEVICE", "hipErrorNoDevice"), ("INVALID_DEVICE", "hipErrorInvalidDevice")]);
    // The architecture is sought after the name, in a buffer of 8 KiB.
    let properties = "
        #if HIP_VERSION_MAJOR < 6
        #define hipGetDevicePropertiesR0600 hipGetDeviceProperties
        #endif
        static_assert(sizeof(hipDeviceProp_t) <= 8192 && offsetof(hipDeviceProp_t, gcnArchName) >= 256);
        static_assert(offsetof(hipDeviceProp_t, name) == 0 && sizeof(hipDeviceProp_t::name) == 256);\n";
    let flags = "-D__HIP_PLATFORM_AMD__ -D__HIP_DISABLE_CPP_FUNCTIONS__ -I ${ROCM_PATH:-/opt/rocm}/include";
    assert_compiles("hip/hip_runtime_api.h", flags, &(constants + properties + &signatures.join("\n")));
}
