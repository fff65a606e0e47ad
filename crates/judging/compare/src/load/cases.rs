//! Tells which spellings name the same case.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;

use foldhash::HashMap;
use miopen::Command;

/// A case's number among all that were read. Two spellings of one MIOpen command have one number.
pub type CaseId = usize;

/// The distinct cases.
#[derive(Default)]
pub struct Cases {
    by_spelling: HashMap<Rc<str>, CaseId>,
    /// The MIOpen commands, by a hash of what they measure. 64 bits tell a million apart without keeping their text.
    by_key: HashMap<u64, CaseId>,
}

impl Cases {
    /// The number of the case, and its spelling as all series share it.
    pub fn named(&mut self, spelling: &str) -> (CaseId, Rc<str>) {
        if let Some((known, &id)) = self.by_spelling.get_key_value(spelling) {
            return (id, Rc::clone(known));
        }
        let mut id = self.by_spelling.len();
        if let Some(command) = Command::parse(spelling) {
            id = *self
                .by_key
                .entry(BuildHasherDefault::<DefaultHasher>::new().hash_one(command.key()))
                .or_insert(id);
        }
        let spelling: Rc<str> = spelling.into();
        self.by_spelling.insert(Rc::clone(&spelling), id);
        (id, spelling)
    }
}
