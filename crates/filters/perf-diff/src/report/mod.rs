//! Writes what judging found, with one file for each format.
//!
//! To add a format, implement `format::Report` in a new file, add its name to `args::Format`, and add it to
//! [`choose`]. `sheet` has the rows of text that the formats for people share, with what `heading` says of the
//! sides and `breakdown` of a trace's kernels. `numbers` spells numbers.

mod breakdown;
mod format;
mod heading;
mod html;
mod jsonl;
mod junit;
mod markdown;
mod numbers;
mod plots;
mod sheet;
mod table;
mod test_perf;
mod undecided;

pub use format::{HISTORY_UNSUPPORTED, Report};
pub use undecided::Undecided;

use crate::args::{Args, Format};

/// The report that the command line asks for.
pub fn choose(args: &Args) -> Box<dyn Report> {
    if args.undecided || args.undecided_parts {
        return Box::new(undecided::Undecided { names_parts: args.undecided_parts });
    }
    let lists_all = args.all;
    match args.format {
        Format::Table => Box::new(table::Table::new(lists_all, args.output.is_none())),
        Format::Jsonl => Box::new(jsonl::Jsonl { lists_all }),
        Format::Markdown => Box::new(markdown::Markdown { lists_all }),
        Format::Junit => Box::new(junit::Junit),
        Format::Html => Box::new(html::Html { lists_all }),
        Format::TestPerf => Box::new(test_perf::TestPerf),
    }
}
