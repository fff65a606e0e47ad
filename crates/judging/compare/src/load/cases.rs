//! Tells which spellings name the same case.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use miopen::Command;

/// A case's number among all that were read. Two spellings of one MIOpen command have one number.
pub type CaseId = usize;

/// The distinct cases.
#[derive(Default)]
pub struct Cases {
    by_spelling: HashMap<String, CaseId>,
    /// The MIOpen command behind each key, if it is one.
    by_key: IndexMap<String, Option<Box<Command>>, RandomState>,
}

impl Cases {
    pub fn id(&mut self, spelling: &str) -> CaseId {
        if let Some(&id) = self.by_spelling.get(spelling) {
            return id;
        }
        let command = Command::parse(spelling);
        let key = command.as_ref().map_or_else(|| spelling.to_owned(), Command::key);
        let (id, _) = self.by_key.insert_full(key, command.map(Box::new));
        self.by_spelling.insert(spelling.to_owned(), id);
        id
    }

    pub fn command(&self, id: CaseId) -> Option<&Command> {
        self.by_key[id].as_deref()
    }
}
