//! The five back ends. A [`Plan`] is a request made definite; `program` runs those that are programs, and
//! `library` those that are libraries.

mod arch;
mod depfile;
mod hidden;
mod layout;
mod library;
mod linked;
mod locate;
mod options;
mod plan;
mod planner;
pub mod process;
mod program;
mod rtc;
mod run;
mod wrapper;

pub use layout::Layout;
pub use plan::{Compiled, Plan};
pub use planner::Planner;
pub use program::probe;
pub use rtc::serve_if_asked;
pub use run::{files_read, run};
