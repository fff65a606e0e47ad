//! One module for each tool whose output we read.
//!
//! To add a format, write a module that defines a [`Format`], declare it here, and add it to [`FORMATS`].

mod blas;
mod criterion;
mod cutlass;
mod gbench;
mod go;
mod hyperfine;
mod miopen;
pub mod names;
mod nvbench;
mod primbench;
mod pytest;
pub mod rule;
mod table;
mod units;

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
];

/// Whether a JSON document with this top-level key comes from a benchmark tool.
pub fn is_document_key(key: &str) -> bool {
    FORMATS.iter().any(|format| format.document_keys.contains(&key))
}

/// The names that `--format` takes.
pub fn names() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().map(|format| format.name)
}

/// The format called `name`, or all.
pub fn chosen(name: Option<&str>) -> impl Iterator<Item = &'static Format> {
    FORMATS.iter().filter(move |format| name.is_none_or(|name| name.eq_ignore_ascii_case(format.name)))
}
