//! Reads result files into a series of samples per case and part, and matches the series of two sides.
//!
//! `files` finds the files, `loader` reads them, and `sample` says what each record adds to its series.
//! `reading` keeps what a trace says besides the metric. `copies` then drops what was read twice, and
//! `namesakes` tells results of one name apart by their settings.

mod cases;
mod copies;
pub mod files;
mod loader;
mod namesakes;
pub mod pairing;
mod places;
mod provenance;
mod reading;
mod sample;
mod series;
mod twins;

pub use cases::CaseId;
pub use loader::Loader;
pub use places::{PlaceId, Places};
pub use provenance::Collector;
pub use reading::Reading;
pub use series::{Results, RunKey, Sample, Series, SeriesByCase};
