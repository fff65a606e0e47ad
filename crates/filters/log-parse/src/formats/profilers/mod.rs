//! The kernel times that profilers write, as the records that kernel-trace gives.

mod ncu;
mod nsys;
mod rocprof;
mod sums;

use records::Record;

pub use self::rocprof::copy_trace_of;
use crate::json::Document;
use crate::parser::{Format, Found, Parse};

pub const TORCH: Format = Format::json::<Torch>("torch-trace", &[], &[trace::torch::EVENTS_KEY]);
pub const NSYS: Format = Format::text::<nsys::Parser>("nsys", &["Instances", "GrdX", "Num Calls", "CorrID"]);
pub const NCU: Format = Format::text::<ncu::Parser>("ncu", &["Kernel Name", "==ERROR=="]);
pub const ROCPROF: Format =
    Format::text::<rocprof::Parser>("rocprof", &["Start_Timestamp", "TotalDurationNs"]);

/// PyTorch's traces, whose events go into a timeline as the JSON is read.
#[derive(Default)]
struct Torch {
    traces: usize,
}

impl Parse for Torch {
    fn whole_document(&mut self, document: &mut Document, found: &mut Vec<Found>) {
        if let Some((trace, flaw)) = document.trace.take() {
            self.traces += 1;
            let records = trace.finish(&document.head).records(&Record::default(), flaw.as_deref());
            sums::add_records(records, self.traces, found);
        }
    }
}
