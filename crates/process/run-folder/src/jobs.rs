//! The fingerprints of many jobs of one command, for the entries of a journal.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use journal::Time;

use crate::fingerprint::Fingerprint;
use crate::indirect;
use crate::named::{self, Name, Names};
use crate::subject::Subject;

/// The state of all the programs that a job depends on.
#[derive(Clone, Default)]
pub struct JobPrint {
    /// The hash of each file's state, in no particular order, added up.
    sum: u128,
    /// The same for the files that those lead to. It is kept apart, since older entries have none.
    indirect_sum: u128,
    /// When the youngest of the files was written.
    pub youngest: Time,
}

impl JobPrint {
    fn of(fingerprint: &Fingerprint) -> Self {
        let mut print = Self::default();
        for (path, stamp) in fingerprint.stamps() {
            let sum = hash(&format!("{path}\0{}", stamp.state()));
            print.add(&Self { sum, indirect_sum: 0, youngest: stamp.mtime });
        }
        print
    }

    fn add(&mut self, other: &Self) {
        self.sum = self.sum.wrapping_add(other.sum);
        self.indirect_sum = self.indirect_sum.wrapping_add(other.indirect_sum);
        self.youngest = self.youngest.max(other.youngest);
    }

    /// A hash that stays the same for as long as all the files do.
    pub fn digest(&self) -> String {
        format!("{:032x}", self.sum)
    }

    /// A hash that stays the same for as long as the files that they lead to do.
    pub fn indirect_digest(&self) -> String {
        format!("{:032x}", self.indirect_sum)
    }
}

fn hash(text: &str) -> u128 {
    let hash = blake3::hash(text.as_bytes());
    u128::from_le_bytes(std::array::from_fn(|index| hash.as_bytes()[index]))
}

/// Takes the fingerprints of a command's jobs. It looks at each name once, so that many tiny jobs stay cheap.
pub struct JobPrints {
    builds: Vec<PathBuf>,
    of_command: JobPrint,
    by_name: HashMap<Name, JobPrint>,
    /// The hash of each file that a name leads to. Many programs load the same large libraries.
    by_file: HashMap<PathBuf, u128>,
}

impl JobPrints {
    /// Looks at the programs and the builds that the words of `command` name.
    pub fn new(command: &[String]) -> Self {
        let builds = named::builds(command);
        let subject = Subject { builds: builds.clone(), ..Subject::default() };
        let of_command = JobPrint::of(&Fingerprint::take(&subject, &[]));
        let mut prints = Self { builds, of_command, by_name: HashMap::new(), by_file: HashMap::new() };
        prints.of_command = prints.of_job(&shell::join(command));
        prints
    }

    /// The fingerprint of the command together with the programs that a job's `line` names.
    pub fn of_job(&mut self, line: &str) -> JobPrint {
        let mut print = self.of_command.clone();
        for name in Names::of(line).with_folders() {
            let look = |name: &Name| {
                let mut print = JobPrint::of(&Fingerprint::of_files(&name.files(&self.builds)));
                for file in indirect::files(name, &self.builds) {
                    let hash = self.by_file.entry(file).or_insert_with_key(|file| hash_of_state(file));
                    print.indirect_sum = print.indirect_sum.wrapping_add(*hash);
                }
                print
            };
            print.add(self.by_name.entry(name).or_insert_with_key(look));
        }
        print
    }
}

/// The path is left out, because it is absolute and the work may be resumed in another folder.
fn hash_of_state(file: &Path) -> u128 {
    let fingerprint = Fingerprint::of_files(&[file.into()]);
    fingerprint.stamps().next().map_or(0, |(_, stamp)| hash(&stamp.state()))
}
