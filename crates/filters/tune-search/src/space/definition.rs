//! A space as a file describes it, before its constraints are solved.

use records::Record;
use search::Point;

use super::parameter::Parameter;

pub const PARAMETER_LIMIT: usize = 256;
pub const GROUP_LIMIT: usize = 4096;

/// What a file says.
#[derive(Default)]
pub struct Definition {
    /// The parameters that make groups: each combination of their values gets a winner of its own.
    pub separate: Vec<Parameter>,
    /// The combinations of the first separate parameters, if a table lists them.
    pub listed_groups: Option<Vec<Point>>,
    pub tuned: Vec<Parameter>,
    /// How many of the last `tuned` are declared as constants.
    pub constants: usize,
    pub constraints: Vec<Placed<String>>,
    /// The formulas that stand for lists of values.
    pub formulas: Vec<String>,
    /// The candidates, if they are listed.
    pub rows: Option<Vec<Point>>,
    /// The configuration in use today. It has its `file:line` if a default outside the space is an error.
    pub default: Option<(Record, Option<String>)>,
    pub budget: Option<u64>,
}

/// Something that was read, and its `file:line`.
pub struct Placed<T>(pub T, pub String);
