//! Writes an expression in C. All numbers become doubles, which hold every size that a kernel can have.

use crate::operators::{Arithmetic, Comparison};
use crate::parse::Node;
use crate::value::Value;

/// Python's arithmetic, without the need to link the mathematical library.
pub const C_HELPERS: &str = "\
#ifndef TUNE_ARITHMETIC
#define TUNE_ARITHMETIC
static inline double tune_floor(double a) { double whole = (double)(long long)a; return whole > a ? whole - 1 : whole; }
static inline double tune_divide(double a, double b, int *error) { *error |= b == 0; return b == 0 ? 0 : a / b; }
static inline double tune_modulo(double a, double b, int *error) { return a - b * tune_floor(tune_divide(a, b, error)); }
static inline double tune_min(double a, double b) { return a < b ? a : b; }
static inline double tune_max(double a, double b) { return a > b ? a : b; }
static inline double tune_power(double a, double b, int *error) {
    double result = 1;
    *error |= b < 0 || b > 1024 || b != tune_floor(b);
    for (int count = 0; count < b && !*error; count++) result *= a;
    return result;
}
#endif
";

/// What stands for a name in C.
#[derive(Clone)]
pub enum COperand {
    /// An integer or a double.
    Number(String),
    /// A `const char *`.
    Text(String),
    /// The name's values are of both kinds, so nothing that uses it can be written.
    Mixed,
}

pub struct Writer<'a> {
    pub operands: &'a [COperand],
}

impl Writer<'_> {
    pub fn condition(&self, node: &Node) -> Option<String> {
        Some(match node {
            Node::Not(operand) => format!("!{}", self.condition(operand)?),
            Node::And(sides) => format!("({} && {})", self.condition(&sides[0])?, self.condition(&sides[1])?),
            Node::Or(sides) => format!("({} || {})", self.condition(&sides[0])?, self.condition(&sides[1])?),
            Node::Chain(first, links) => {
                let (mut left, mut tests) = (&**first, Vec::new());
                for (comparison, right) in links {
                    tests.push(self.comparison(*comparison, left, right)?);
                    left = right;
                }
                format!("({})", tests.join(" && "))
            }
            other => format!("({} != 0)", self.number(other)?),
        })
    }

    fn comparison(&self, comparison: Comparison, left: &Node, right: &Node) -> Option<String> {
        let sign = match comparison {
            Comparison::Equal => "==",
            Comparison::NotEqual => "!=",
            Comparison::Less => "<",
            Comparison::AtMost => "<=",
            Comparison::Greater => ">",
            Comparison::AtLeast => ">=",
            Comparison::NotIn => return Some(format!("!{}", self.comparison(Comparison::In, left, right)?)),
            Comparison::In => {
                let Node::List(items) = right else { return None };
                let tests = items.iter().map(|item| self.comparison(Comparison::Equal, left, item));
                return Some(format!(
                    "(0{})",
                    tests.map(|test| Some(format!(" || {}", test?))).collect::<Option<String>>()?
                ));
            }
        };
        match (self.text(left), self.text(right)) {
            (Some(left), Some(right)) => Some(format!("strcmp({left}, {right}) {sign} 0")),
            _ => Some(format!("{} {sign} {}", self.number(left)?, self.number(right)?)),
        }
    }

    fn text(&self, node: &Node) -> Option<String> {
        match node {
            Node::Literal(Value::Text(text)) => Some(COperand::string(text)),
            Node::Name(place) => match self.operands.get(*place)? {
                COperand::Text(operand) => Some(operand.clone()),
                _ => None,
            },
            _ => None,
        }
    }

    fn number(&self, node: &Node) -> Option<String> {
        Some(match node {
            Node::Literal(value) => format!("({:?})", value.number()?),
            Node::Name(place) => match self.operands.get(*place)? {
                COperand::Number(operand) => format!("(double){operand}"),
                _ => return None,
            },
            Node::Not(_) | Node::Chain(..) => format!("(double){}", self.condition(node)?),
            Node::Arithmetic(operator, sides) => {
                arithmetic(*operator, &self.number(&sides[0])?, &self.number(&sides[1])?)
            }
            Node::Choice(parts) => {
                let (then, otherwise) = (self.number(&parts[0])?, self.number(&parts[2])?);
                format!("({} ? {then} : {otherwise})", self.condition(&parts[1])?)
            }
            Node::Call((name, _), arguments) => call(
                name,
                &arguments.iter().map(|argument| self.number(argument)).collect::<Option<Vec<_>>>()?,
            )?,
            _ => return None,
        })
    }
}

fn arithmetic(operator: Arithmetic, a: &str, b: &str) -> String {
    let on_bits = |sign: &str| format!("(double)((long long){a} {sign} (long long){b})");
    let power_of_two = || arithmetic(Arithmetic::Power, "2", b);
    match operator {
        Arithmetic::Add => format!("({a} + {b})"),
        Arithmetic::Subtract => format!("({a} - {b})"),
        Arithmetic::Multiply => format!("({a} * {b})"),
        Arithmetic::Divide => format!("tune_divide({a}, {b}, &tune_error)"),
        Arithmetic::FloorDivide => format!("tune_floor({})", arithmetic(Arithmetic::Divide, a, b)),
        Arithmetic::Modulo => format!("tune_modulo({a}, {b}, &tune_error)"),
        Arithmetic::Power => format!("tune_power({a}, {b}, &tune_error)"),
        Arithmetic::ShiftLeft => arithmetic(Arithmetic::Multiply, a, &power_of_two()),
        Arithmetic::ShiftRight => arithmetic(Arithmetic::FloorDivide, a, &power_of_two()),
        Arithmetic::BitOr => on_bits("|"),
        Arithmetic::Xor => on_bits("^"),
        Arithmetic::BitAnd => on_bits("&"),
    }
}

fn call(name: &str, arguments: &[String]) -> Option<String> {
    let ceil = |a: &str| format!("(0 - tune_floor(0 - {a}))");
    Some(match (name, arguments) {
        ("abs", [a]) => format!("tune_max({a}, 0 - {a})"),
        ("ceil", [a]) => ceil(a),
        ("ceil_div", [a, b]) => ceil(&arithmetic(Arithmetic::Divide, a, b)),
        ("float", [a]) => a.clone(),
        ("floor", [a]) => format!("tune_floor({a})"),
        ("int", [a]) => format!("(double)(long long){a}"),
        ("pow", [a, b]) => arithmetic(Arithmetic::Power, a, b),
        ("min" | "max", [first, rest @ ..]) => {
            rest.iter().fold(first.clone(), |so_far, next| format!("tune_{name}({so_far}, {next})"))
        }
        _ => return None,
    })
}

impl COperand {
    /// A string literal. A question mark is escaped too, since two of them can start a trigraph.
    pub fn string(text: &str) -> String {
        let mut literal = String::from('"');
        for byte in text.bytes() {
            match byte {
                b'"' | b'\\' | b'?' => literal.extend(['\\', byte.into()]),
                b' '..=b'~' => literal.push(byte.into()),
                _ => literal += &format!("\\{byte:03o}"),
            }
        }
        literal + "\""
    }
}
