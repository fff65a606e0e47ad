//! `--emit`: the winners in the forms that users' code reads.

mod c;
mod defines;
mod json;
mod python;
mod settings;
mod vllm;

use std::path::Path;

use super::format::Report;
use crate::args::Format;

/// The report that writes `format` to `path`.
pub fn report(format: Format, path: &Path) -> Box<dyn Report> {
    match format {
        Format::C => Box::new(c::Header::named_after(path)),
        Format::Defines => Box::new(defines::Defines::named_after(path)),
        Format::Json => Box::new(json::Json),
        Format::Python => Box::new(python::Python),
        Format::Vllm => Box::new(vllm::Vllm::going_to(path)),
    }
}
