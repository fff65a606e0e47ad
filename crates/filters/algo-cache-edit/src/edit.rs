//! Changes to a cache, which leave every other byte as it was.

use std::collections::HashMap;
use std::io::{self, Write};

use crate::cache::Cache;

pub struct Edit<'a> {
    cache: &'a Cache,
    /// The new text of each changed line, or `None` if it is removed.
    changes: HashMap<usize, Option<String>>,
    appended: Vec<String>,
}

impl<'a> Edit<'a> {
    pub fn new(cache: &'a Cache) -> Self {
        Self { cache, changes: HashMap::new(), appended: Vec::new() }
    }

    pub fn replace(&mut self, index: usize, line: String) {
        self.changes.insert(index, Some(line));
    }

    pub fn remove(&mut self, index: usize) {
        self.changes.insert(index, None);
    }

    pub fn append(&mut self, line: String) {
        self.appended.push(line);
    }

    /// Whether the line is to have other bytes.
    pub fn changes(&self, index: usize) -> bool {
        let old = Some(self.cache.content(index));
        self.changes.get(&index).is_some_and(|new| new.as_deref().map(str::as_bytes) != old)
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let cache = self.cache;
        let usual_end =
            cache.lines.first().map(|_| cache.line_end(0)).filter(|end| !end.is_empty()).unwrap_or(b"\n");
        if cache.has_mark {
            out.write_all(input::MARK.as_bytes())?;
        }
        for index in 0..cache.lines.len() {
            match self.changes.get(&index) {
                Some(None) => continue,
                Some(Some(line)) => out.write_all(line.as_bytes())?,
                None => out.write_all(cache.content(index))?,
            }
            let end = cache.line_end(index);
            out.write_all(if end.is_empty() && !self.appended.is_empty() { usual_end } else { end })?;
        }
        for line in &self.appended {
            out.write_all(line.as_bytes())?;
            out.write_all(usual_end)?;
        }
        Ok(())
    }
}
