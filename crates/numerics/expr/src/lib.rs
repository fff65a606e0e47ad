//! Expressions in Python's syntax and with its arithmetic, which is what T1 files contain and what
//! kernel engineers know. Nothing here can loop for ever, touch a file or call anything but the
//! functions in `functions.rs`.

mod c;
mod eval;
mod functions;
mod operators;
mod parse;
mod tokens;
mod value;

pub use c::{C_HELPERS, COperand};
pub use tokens::is_name;
pub use value::{LIST_LIMIT, Value};

/// A parsed expression whose names are all known.
#[derive(Clone, Debug)]
pub struct Expr {
    text: String,
    root: parse::Node,
    uses: Vec<usize>,
}

impl Expr {
    /// Parses `text`, in which `names` may occur. The error is the cause, without file and line.
    pub fn parse(text: &str, names: &[impl AsRef<str>]) -> Result<Self, String> {
        let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
        let (root, uses) = parse::parse(text, &names).map_err(|cause| quoting(text, &cause))?;
        Ok(Self { text: text.trim().to_owned(), root, uses })
    }

    /// The text as it was written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The places, among the names given to [`Expr::parse`], of those that occur; in ascending order.
    pub fn uses(&self) -> &[usize] {
        &self.uses
    }

    /// The value, given one for each of the names.
    pub fn eval(&self, values: &[Value]) -> Result<Value, String> {
        eval::Scope::new(values).eval(&self.root).map_err(|cause| quoting(&self.text, &cause))
    }

    /// The expression as a condition in C, given an operand for each of the names, or `None` if it uses what
    /// C has no plain form of, such as a comprehension. The condition needs [`C_HELPERS`] and an `int tune_error`,
    /// which it sets after a division by zero.
    pub fn to_c(&self, operands: &[COperand]) -> Option<String> {
        c::Writer { operands }.condition(&self.root)
    }

    /// The value as a whole number that is not negative.
    pub fn count(&self, values: &[Value]) -> Result<u64, String> {
        let value = self.eval(values)?;
        value.whole().and_then(|whole| u64::try_from(whole).ok()).ok_or_else(|| {
            let is_fraction = matches!(value, Value::Float(number) if number > 0.0);
            let hint = if is_fraction { "; // rounds down, and ceil_div(a, b) up" } else { "" };
            quoting(&self.text, &format!("{value} is not a whole number from 0{hint}"))
        })
    }
}

fn quoting(text: &str, cause: &str) -> String {
    let start: String = text.trim().chars().take(200).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("in \"{start}\": {cause}")
}
