//! Keeps different benchmarks of one name apart.

use std::collections::HashMap;

#[derive(Default)]
pub struct Names {
    numbers: HashMap<(String, String), usize>,
    counts: HashMap<String, usize>,
}

impl Names {
    /// `name` for the first benchmark so called, then `name #2` and so on. Equal `identity` is the same benchmark.
    pub fn of(&mut self, name: &str, identity: impl ToString) -> String {
        let number = *self.numbers.entry((name.into(), identity.to_string())).or_insert_with(|| {
            let count = self.counts.entry(name.into()).or_default();
            *count += 1;
            *count
        });
        if number == 1 { name.into() } else { format!("{name} #{number}") }
    }
}
