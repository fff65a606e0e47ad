//! Arithmetic and comparisons, by Python's rules.

use crate::value::{Value, number, order};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    BitOr,
    Xor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
}

impl Arithmetic {
    /// The operator, and how tightly it binds.
    pub fn parse(word: &str) -> Option<(Self, u8)> {
        Some(match word {
            "|" => (Self::BitOr, 6),
            "^" => (Self::Xor, 7),
            "&" => (Self::BitAnd, 8),
            "<<" => (Self::ShiftLeft, 9),
            ">>" => (Self::ShiftRight, 9),
            "+" => (Self::Add, 10),
            "-" => (Self::Subtract, 10),
            "*" => (Self::Multiply, 11),
            "/" => (Self::Divide, 11),
            "//" => (Self::FloorDivide, 11),
            "%" => (Self::Modulo, 11),
            "**" => (Self::Power, 13),
            _ => return None,
        })
    }

    pub fn apply(self, a: &Value, b: &Value) -> Result<Value, String> {
        if let (Self::Add, Value::List(a), Value::List(b)) = (self, a, b) {
            return Ok(Value::List(a.iter().chain(&**b).cloned().collect()));
        }
        let (x, y) = (number(a)?, number(b)?);
        if y == 0.0 && matches!(self, Self::Divide | Self::FloorDivide | Self::Modulo) {
            return Err("division by zero".into());
        }
        let stays_whole = self != Self::Divide && (self != Self::Power || y >= 0.0);
        if let Some((a, b)) = a.integer().zip(b.integer()).filter(|_| stays_whole) {
            return self
                .on_integers(a, b)
                .map(Value::Int)
                .ok_or_else(|| "the result does not fit 64 bits".into());
        }
        let modulo = || x % y + if x % y != 0.0 && (x < 0.0) != (y < 0.0) { y } else { 0.0 };
        Value::float(match self {
            Self::Add => x + y,
            Self::Subtract => x - y,
            Self::Multiply => x * y,
            Self::Divide => x / y,
            Self::FloorDivide => ((x - modulo()) / y).round(),
            Self::Modulo => modulo(),
            Self::Power => x.powf(y),
            _ => return Err(format!("bit operators need integers, not {a} and {b}")),
        })
    }

    fn on_integers(self, a: i64, b: i64) -> Option<i64> {
        let rounds_down = || a.checked_rem(b).map(|rest| rest != 0 && (a < 0) != (b < 0));
        match self {
            Self::BitOr => Some(a | b),
            Self::Xor => Some(a ^ b),
            Self::BitAnd => Some(a & b),
            Self::ShiftLeft => a.checked_mul(2_i64.checked_pow(b.try_into().ok()?)?),
            Self::ShiftRight => Some(a >> u64::try_from(b).ok()?.min(63)),
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::Divide | Self::FloorDivide => Some(a.checked_div(b)? - i64::from(rounds_down()?)),
            Self::Modulo => Some(a.checked_rem(b)? + if rounds_down()? { b } else { 0 }),
            Self::Power => a.checked_pow(b.try_into().ok()?),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    NotIn,
}

impl Comparison {
    pub fn parse(word: &str, next: &str) -> Option<Self> {
        Some(match (word, next) {
            ("==", _) => Self::Equal,
            ("!=", _) => Self::NotEqual,
            ("<", _) => Self::Less,
            ("<=", _) => Self::AtMost,
            (">", _) => Self::Greater,
            (">=", _) => Self::AtLeast,
            ("in", _) => Self::In,
            ("not", "in") => Self::NotIn,
            _ => return None,
        })
    }

    pub fn holds(self, a: &Value, b: &Value) -> Result<bool, String> {
        Ok(match self {
            Self::Equal | Self::NotEqual => a.equals(b) == (self == Self::Equal),
            Self::In | Self::NotIn => b.items()?.iter().any(|item| item.equals(a)) == (self == Self::In),
            Self::Less => order(a, b)?.is_lt(),
            Self::AtMost => order(a, b)?.is_le(),
            Self::Greater => order(a, b)?.is_gt(),
            Self::AtLeast => order(a, b)?.is_ge(),
        })
    }
}
