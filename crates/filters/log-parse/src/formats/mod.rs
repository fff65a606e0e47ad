//! One module for each tool whose output we read.
//!
//! To add a format, write a module that defines a [`Format`], declare it here, and add it to [`FORMATS`].

mod blas;
mod criterion;
mod cutlass;
mod gbench;
mod go;
mod hyperfine;
mod libtest;
mod llama;
mod miopen;
pub mod names;
mod nccl;
mod nvbench;
pub mod own_records;
mod primbench;
mod profilers;
mod pytest;
pub mod rule;
mod rule_table;
mod table;
mod torch_benchmark;
mod triton;
mod units;
mod vllm;

pub use self::profilers::copy_trace_of;
use crate::parser::Format;

/// Every format, in the order in which a line is first offered to them.
const FORMATS: &[Format] = &[
    miopen::FORMAT,
    blas::HIPBLASLT,
    blas::ROCBLAS,
    gbench::FORMAT,
    nvbench::FORMAT,
    cutlass::FORMAT,
    hyperfine::FORMAT,
    go::FORMAT,
    criterion::FORMAT,
    pytest::FORMAT,
    primbench::FORMAT,
    libtest::FORMAT,
    nccl::FORMAT,
    llama::FORMAT,
    vllm::FORMAT,
    triton::FORMAT,
    torch_benchmark::FORMAT,
    profilers::TORCH,
    profilers::NSYS,
    profilers::NCU,
    profilers::ROCPROF,
];

/// The format of a run's own duration, which is read from its record and not from its log.
pub const WALL: &str = "wall";

/// Whether a JSON document with this top-level key comes from a benchmark tool.
pub fn is_document_key(key: &str) -> bool {
    FORMATS.iter().any(|format| format.document_keys.contains(&key))
}

/// The names that `--format` takes.
pub fn names() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().map(|format| format.name).chain([own_records::NAME, WALL])
}

/// The format called `name`, or all.
pub fn chosen(name: Option<&str>) -> impl Iterator<Item = &'static Format> {
    FORMATS.iter().filter(move |format| name.is_none_or(|name| name.eq_ignore_ascii_case(format.name)))
}
