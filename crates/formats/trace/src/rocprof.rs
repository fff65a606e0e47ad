//! The rows of rocprofv3's `*_kernel_trace.csv` and `*_memory_copy_trace.csv`, whose columns differ from release to release.

use anyhow::{Result, bail};
use input::{Input, Line};
use records::dialect::{self, Cell};

use crate::activity::{Activity, Memory, Resources, What};
use crate::geometry::Geometry;

const KERNEL: &str = "Kernel_Name";
const DIRECTION: &str = "Direction";
const DISPATCH: &str = "Dispatch_ID";
const START: &str = "Start_Timestamp";
const END: &str = "End_Timestamp";
const WORK_ITEMS: [&str; 3] = ["Grid_Size_X", "Grid_Size_Y", "Grid_Size_Z"];
const BLOCK: [&str; 3] = ["Workgroup_Size_X", "Workgroup_Size_Y", "Workgroup_Size_Z"];

/// What the rows of a table are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    /// Launches of kernels.
    Kernels,
    /// Copies, whose sizes the file does not have.
    Copies,
    /// Launches that rocprof-compute has run one at a time, so that only their durations mean anything.
    Dispatches,
}

/// One launch of a kernel, or one copy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The kernel's name as the file has it, which is empty for a copy.
    pub kernel: String,
    /// The memory that a copy read, and that which it wrote.
    pub copy: Option<(Memory, Memory)>,
    /// The number of the GPU's agent.
    pub device: u32,
    /// The stream, or in older files the queue.
    pub stream: u64,
    /// What the kernel needs of a compute unit.
    pub resources: Resources<&'static str>,
    /// The launch's shape, with the grid in blocks, if the file has it.
    pub geometry: Option<Geometry>,
    /// When the kernel began, in nanoseconds.
    pub start_ns: u64,
    /// When the kernel ended, which is not before it began.
    pub end_ns: u64,
    /// The number that the launch shares with the call that made it, if the file has it.
    pub correlation_id: Option<u64>,
    /// The number of the launch itself, if the file has it.
    pub dispatch_id: Option<u64>,
}

impl Launch {
    /// The row as a timeline takes it. The file does not say which `process` it is of.
    pub fn activity(&self, process: u32) -> Activity<'_> {
        let what = match self.copy {
            Some((from, to)) => What::Copy { from, to, bytes: None },
            None => What::kernel(&self.kernel, self.geometry, self.resources),
        };
        let Self { device, stream, start_ns, end_ns, .. } = *self;
        Activity { what, process, device, stream, start_ns, end_ns, is_in_graph: None }
    }

    /// How long the kernel ran.
    pub fn nanoseconds(&self) -> u64 {
        self.end_ns.saturating_sub(self.start_ns)
    }
}

/// The header of a trace, for a caller that has the rows a line at a time.
pub struct Columns {
    delimiter: u8,
    names: Vec<String>,
}

impl Columns {
    /// The columns that `line` names, if it is the header of a trace of kernels or copies.
    pub fn of(line: &str) -> Option<Self> {
        let delimiter = [KERNEL, DIRECTION]
            .iter()
            .find_map(|what| dialect::header_delimiter(line, &[what, START, END]))?;
        let names = records::split_row(input::without_mark(line).as_bytes(), delimiter);
        let columns = Self { delimiter, names };
        // rocprofv3's table of counters has the same columns, and repeats the launches of its trace.
        (columns.position("Counter_Name").is_none() || columns.contents() == Contents::Dispatches)
            .then_some(columns)
    }

    /// What the rows below this header are.
    pub fn contents(&self) -> Contents {
        match [KERNEL, "GPU_ID", DISPATCH].map(|name| self.position(name).is_some()) {
            [true, true, true] => Contents::Dispatches,
            [true, ..] => Contents::Kernels,
            _ => Contents::Copies,
        }
    }

    /// The launch in the row `line`. The error is the cause, without file and line.
    pub fn launch(&self, line: &str) -> Result<Launch, String> {
        let cells = dialect::split_line(line, self.delimiter, self.names.len() + 1);
        if cells.len() != self.names.len() {
            let side = if cells.len() < self.names.len() { "fewer" } else { "more" };
            return Err(format!("the row has {side} fields than the header's {}", self.names.len()));
        }
        let (start_ns, end_ns) = (self.time_stamp(&cells, START)?, self.time_stamp(&cells, END)?);
        if end_ns < start_ns {
            return Err(format!("the launch ends at {end_ns}, before its start at {start_ns}"));
        }
        // Releases name these columns differently, and an agent is `4` or `Agent 4`.
        let number = |names: &[&str]| {
            names
                .iter()
                .find_map(|name| self.cell(&cells, name).trim_start_matches("Agent ").parse::<u64>().ok())
        };
        let copy = (self.contents() == Contents::Copies).then(|| {
            let direction = self.cell(&cells, DIRECTION).trim_start_matches("MEMORY_COPY_");
            let (from, to) = direction.split_once("_TO_").unwrap_or_default();
            (Memory::named(from), Memory::named(to))
        });
        let agent = match copy {
            None => "Agent_Id",
            Some((Memory::Device, _)) => "Source_Agent_Id",
            Some(_) => "Destination_Agent_Id",
        };
        Ok(Launch {
            copy,
            device: number(&[agent]).unwrap_or(0) as u32,
            stream: number(&["Stream_Id", "Queue_Id"]).unwrap_or(0),
            resources: Resources {
                registers: number(&["VGPR_Count"]),
                shared_bytes: number(&["LDS_Block_Size", "Group_Segment_Size"]),
                stack_bytes: number(&["Scratch_Size", "Private_Segment_Size"]),
                code: None,
            },
            kernel: self.cell(&cells, KERNEL).to_owned(),
            geometry: self.geometry(&cells)?,
            start_ns,
            end_ns,
            correlation_id: self.cell(&cells, "Correlation_Id").parse().ok(),
            dispatch_id: number(&[DISPATCH]),
        })
    }

    fn geometry(&self, cells: &[Cell<'_>]) -> Result<Option<Geometry>, String> {
        if self.position(WORK_ITEMS[0]).is_none() {
            return Ok(None);
        }
        let mut geometry = Geometry { grid: [1; 3], block: [1; 3] };
        for axis in 0..3 {
            let work_items: u32 = self.integer(cells, WORK_ITEMS[axis])?;
            geometry.block[axis] = self.integer(cells, BLOCK[axis])?;
            geometry.grid[axis] = work_items.div_ceil(geometry.block[axis].max(1));
        }
        Ok(Some(geometry))
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|own| own.eq_ignore_ascii_case(name))
    }

    fn cell<'a>(&self, cells: &'a [Cell<'_>], name: &str) -> &'a str {
        self.position(name).map_or("", |position| &cells[position].value)
    }

    /// rocprof-compute gives the mean of several passes, which has a fraction and more digits than a double.
    fn time_stamp(&self, cells: &[Cell<'_>], name: &str) -> Result<u64, String> {
        self.integer(cells, name).or_else(|cause| {
            let exact = records::number::to_decimal(self.cell(cells, name));
            exact.and_then(|time| u64::try_from(time.round()).ok()).ok_or(cause)
        })
    }

    fn integer<T: std::str::FromStr>(&self, cells: &[Cell<'_>], name: &str) -> Result<T, String> {
        let cell = self.cell(cells, name);
        cell.parse().map_err(|_| format!("{name} \"{}\" is not a whole number", cli::excerpt(cell, 40)))
    }
}

/// The rows of a trace, read one at a time.
pub struct Reader<'a> {
    input: Input<'a>,
    line: Line,
    columns: Option<Columns>,
}

impl<'a> Reader<'a> {
    /// Starts on `input`. Lines above the header are passed over.
    pub fn new(input: Input<'a>) -> Self {
        Self { input, line: Line::default(), columns: None }
    }

    /// The next launch, or `None` at the end. After the error of a bad row, the next rows can still be read.
    pub fn read(&mut self) -> Result<Option<Launch>> {
        while self.input.read(&mut self.line)? {
            if dialect::is_blank(self.line.content()) {
                continue;
            }
            let text = String::from_utf8_lossy(self.line.content());
            match self.columns.as_ref().map(|columns| columns.launch(&text)) {
                Some(Ok(launch)) => return Ok(Some(launch)),
                _ if let Some(columns) = Columns::of(&text) => self.columns = Some(columns),
                Some(Err(cause)) => return Err(self.input.error(self.line.number, cause)),
                None => {}
            }
        }
        if self.columns.is_none() {
            bail!("{}: there is no header with {KERNEL}, {START} and {END}", self.input.name());
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "\"Kernel_Name\",\"Correlation_Id\",\"Start_Timestamp\",\"End_Timestamp\",Workgroup_Size_X,\
        Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z\r\n";

    #[test]
    fn a_launch_has_exact_times_and_a_grid_in_blocks() {
        let text = format!(
            "{HEADER}\n\"f(int, int)\",7,9007199254740993,9007199254741000,64,2,1,1000,8,1\n{HEADER}"
        );
        let mut reader = Reader::new(Input::new("t.csv", text.as_bytes()));
        let launch = reader.read().unwrap().unwrap();
        assert_eq!(
            (&*launch.kernel, launch.nanoseconds(), launch.correlation_id),
            ("f(int, int)", 7, Some(7))
        );
        assert_eq!(launch.geometry, Some(Geometry { grid: [16, 4, 1], block: [64, 2, 1] }));
        assert_eq!(reader.read().unwrap(), None);
    }

    #[test]
    fn bad_rows_and_other_tables_are_refused() {
        let text = format!("{HEADER}f,1,9,5,1,1,1,1,1,1\nf,1,5,x,1,1,1,1,1,1\nf,1,5");
        let mut reader = Reader::new(Input::new("t.csv", text.as_bytes()));
        for expected in [
            "t.csv:2: the launch ends at 5, before its start at 9",
            "t.csv:3: End_Timestamp \"x\" is not a whole number",
            "t.csv:4: the row has fewer fields than the header's 10",
        ] {
            assert_eq!(reader.read().unwrap_err().to_string(), expected);
        }
        assert!(Reader::new(Input::new("t.csv", &b"Name,Calls\nf,2\n"[..])).read().is_err());
    }
}
