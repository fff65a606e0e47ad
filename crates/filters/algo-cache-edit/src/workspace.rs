//! Ranges of workspace sizes, and how TransformerEngine stores one among others of its key.

/// A range of workspace sizes, including both of its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Workspace {
    pub min: u64,
    pub max: u64,
}

/// What becomes of a new range.
pub enum Stored {
    /// The new range takes the place of the row at this position, with this range. What the row had
    /// [around](Workspace::around) it becomes new rows.
    Replaces(usize, Workspace),
    /// The row at this position, which has the same algorithm, grows to this range.
    Extends(usize, Workspace),
    /// The new range is a new row, with what was still free.
    Appended(Workspace),
}

impl Workspace {
    pub fn overlaps(self, other: Self) -> bool {
        self.min <= other.max && other.min <= self.max
    }

    /// What is left of this range below and above `inner`, which lies within it.
    pub fn around(self, inner: Self) -> impl Iterator<Item = Self> {
        let below = (self.min < inner.min).then(|| Self { max: inner.min - 1, ..self });
        let above = (inner.max < self.max).then(|| Self { min: inner.max + 1, ..self });
        below.into_iter().chain(above)
    }

    /// Stores this range among `rows`, in their order. Where TransformerEngine would replace a row and so
    /// overlap another, which it skips when it next loads, the range stays trimmed.
    pub fn store(mut self, rows: &[Self], has_same_algorithm: impl Fn(usize) -> bool) -> Stored {
        while let Some(position) = rows.iter().position(|row| row.overlaps(self)) {
            let row = rows[position];
            match (row.min <= self.min, self.max <= row.max) {
                (true, true) if has_same_algorithm(position) => return Stored::Replaces(position, row),
                (true, true) => return Stored::Replaces(position, self),
                (_, false) => self.min = row.max + 1,
                (false, true) => self.max = row.min - 1,
            }
        }
        match rows.iter().position(|row| Some(row.max) == self.min.checked_sub(1)) {
            Some(below) if has_same_algorithm(below) => {
                Stored::Extends(below, Self { min: rows[below].min, ..self })
            }
            _ => Stored::Appended(self),
        }
    }
}
