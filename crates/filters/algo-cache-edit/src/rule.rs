//! The values that a column takes.

#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    Any,
    /// Any value will do, and it runs to the end of the line.
    Tail,
    Integer(i128, i128),
    /// A number, `inf` or `nan`.
    Float,
    OneOf(&'static [&'static str]),
    Like(&'static Shape),
}

/// A description of what is expected, and the test for it.
pub struct Shape(pub &'static str, pub fn(&str) -> bool);

impl PartialEq for Shape {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Rule {
    pub const SIZE: Self = Self::Integer(0, i32::MAX as i128);
    pub const INT32: Self = Self::Integer(i32::MIN as i128, i32::MAX as i128);

    #[inline]
    pub fn allows(&self, value: &str) -> bool {
        match *self {
            Self::Any | Self::Tail => true,
            // Parsing 128 bits is slow, and seldom needed.
            Self::Integer(least, most) => (value.parse::<u64>().map(i128::from).or_else(|_| value.parse()))
                .is_ok_and(|number| (least..=most).contains(&number)),
            Self::Float => value.is_empty() || value.parse::<f64>().is_ok(),
            Self::OneOf(words) => words.contains(&value),
            Self::Like(Shape(_, fits)) => fits(value),
        }
    }
}
