//! One module for each tool whose output we read.
//!
//! To add a format, write a module that defines a [`Format`], declare it here, and add it to [`FORMATS`].
//! `table` reads CSV and `printed` the tables that are drawn for people. `units` reads the units, and
//! `wording` a program's own words. `saved` finds the results that a log has both on the console and as JSON.

mod blas;
mod catch2;
mod criterion;
mod cutlass;
mod gbench;
mod go;
mod hyperfine;
mod libtest;
mod llama;
mod miopen;
mod nccl;
mod nvbench;
pub mod own_records;
mod primbench;
mod printed;
mod profilers;
mod pytest;
pub mod rule;
mod saved;
mod serving;
mod table;
mod timeit;
mod torch_benchmark;
mod triton;
pub mod units;
mod wording;

pub use self::profilers::copy_trace_of;
use crate::parser::Format;

/// Every format, in the order in which a line is first offered to them.
pub const FORMATS: &[Format] = &[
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
    serving::FORMAT,
    catch2::FORMAT,
    timeit::FORMAT,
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
    FORMATS.iter().map(|format| format.name).chain([serving::OTHER_NAME, own_records::NAME, WALL])
}

/// The format called `name`, or all.
pub fn chosen(name: Option<&str>) -> impl Iterator<Item = &'static Format> {
    let name = name
        .map(|name| if name.eq_ignore_ascii_case(serving::OTHER_NAME) { serving::FORMAT.name } else { name });
    FORMATS.iter().filter(move |format| name.is_none_or(|name| name.eq_ignore_ascii_case(format.name)))
}
