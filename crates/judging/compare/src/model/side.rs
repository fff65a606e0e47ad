//! The two sides of a comparison.

use std::ops::{Index, IndexMut};
use std::str::FromStr;

/// One of the two things that are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The baseline.
    Old,
    /// What is held against the baseline.
    New,
}

impl Side {
    /// The old side, and then the new one.
    pub const BOTH: [Self; 2] = [Self::Old, Self::New];

    /// Its name in records and options.
    pub fn name(self) -> &'static str {
        Sides { old: "old", new: "new" }[self]
    }

    /// Its name in a sentence.
    pub fn in_capitals(self) -> &'static str {
        Sides { old: "OLD", new: "NEW" }[self]
    }

    /// The side that it is compared with.
    pub fn other(self) -> Self {
        Sides { old: Self::New, new: Self::Old }[self]
    }
}

impl FromStr for Side {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::BOTH.into_iter().find(|side| side.name() == text).ok_or("expected old or new")
    }
}

/// A value for each side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sides<T> {
    /// The baseline's value.
    pub old: T,
    /// The other side's value.
    pub new: T,
}

impl<T> Sides<T> {
    /// Asks `value_of` for the old value, and then for the new one.
    pub fn from_fn(value_of: impl FnMut(Side) -> T) -> Self {
        Side::BOTH.map(value_of).into()
    }

    /// Converts the old value, and then the new one.
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Sides<U> {
        Sides { old: convert(self.old), new: convert(self.new) }
    }

    /// Borrows both values.
    pub fn as_ref(&self) -> Sides<&T> {
        Sides { old: &self.old, new: &self.new }
    }
}

impl<T> Sides<Option<T>> {
    /// Both values, if both are there.
    pub fn both(self) -> Option<Sides<T>> {
        Some(Sides { old: self.old?, new: self.new? })
    }
}

impl Sides<f64> {
    /// How much greater the new value is.
    pub fn difference(self) -> f64 {
        self.new - self.old
    }
}

impl std::iter::Sum for Sides<f64> {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, one| Self::from_fn(|side| sum[side] + one[side]))
    }
}

/// The numerical crates know no sides, and give the old value first.
impl<T> From<[T; 2]> for Sides<T> {
    fn from([old, new]: [T; 2]) -> Self {
        Self { old, new }
    }
}

impl<T> Index<Side> for Sides<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Old => &self.old,
            Side::New => &self.new,
        }
    }
}

impl<T> IndexMut<Side> for Sides<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        match side {
            Side::Old => &mut self.old,
            Side::New => &mut self.new,
        }
    }
}
