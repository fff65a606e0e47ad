//! `ctest -V` numbers the lines of each test as srun numbers those of a rank. Ranks run one benchmark, but tests
//! do not.

use crate::text::file_name;

/// Follows the lines with which ctest starts its tests.
#[derive(Default)]
pub struct Tests {
    /// The name in the latest line such as `Start 3: name`.
    announced: Option<String>,
}

impl Tests {
    /// If `line` is the first of a test: its name, or else its command without the folders of this build.
    pub fn started_by(&mut self, line: &str) -> Option<String> {
        if let Some(command) = line.strip_prefix("Test command: ") {
            let words: Vec<String> =
                command.replace('"', "").split_whitespace().filter_map(file_name).collect();
            return Some(self.announced.take().unwrap_or_else(|| words.join(" ")));
        }
        let (number, name) = line.trim_start().strip_prefix("Start ")?.split_once(": ")?;
        if number.trim().parse::<u32>().is_ok() {
            self.announced = Some(name.into());
        }
        None
    }
}
