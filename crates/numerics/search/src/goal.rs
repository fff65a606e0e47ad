//! Whether a search looks for low values or high ones.

/// Which values are better.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// Lower ones.
    Minimize,
    /// Higher ones.
    Maximize,
}

impl Goal {
    /// `value` turned so that lower is better.
    pub(crate) fn cost(self, value: Option<f64>) -> Option<f64> {
        value
            .filter(|value| value.is_finite())
            .map(|value| if self == Self::Maximize { -value } else { value })
    }
}
