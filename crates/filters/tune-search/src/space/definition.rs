//! A space as a file describes it, before its constraints are solved.

use records::Record;
use search::Point;

use super::parameter::Parameter;

pub const PARAMETER_LIMIT: usize = 256;

/// What a file says.
#[derive(Default)]
pub struct Definition {
    /// The parameters that make groups: each combination of their values is tuned separately.
    pub separate: Vec<Parameter>,
    pub tuned: Vec<Parameter>,
    pub constraints: Vec<Placed<String>>,
    /// The candidates, if they are listed.
    pub rows: Option<Vec<Point>>,
    /// The configuration in use today. It has its `file:line` if a default outside the space is an error.
    pub default: Option<(Record, Option<String>)>,
    pub budget: Option<u64>,
}

/// Something that was read, and its `file:line`.
pub struct Placed<T>(pub T, pub String);
