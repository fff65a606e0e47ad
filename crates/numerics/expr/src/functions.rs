//! The functions that an expression may call.

use std::cmp::Ordering;

use crate::operators::Arithmetic;
use crate::value::{LIST_LIMIT, Value, number, order};

type Function = fn(&[Value]) -> Result<Value, String>;
pub type Named = (&'static str, Function);

const ALL: [Named; 18] = [
    ("abs", |values| {
        let [value] = exactly(values)?;
        Arithmetic::Multiply.apply(value, &Value::Int(if number(value)? < 0.0 { -1 } else { 1 }))
    }),
    ("all", |values| Ok(Value::Bool(items_or_arguments(values).iter().all(Value::is_true)))),
    ("any", |values| Ok(Value::Bool(items_or_arguments(values).iter().any(Value::is_true)))),
    ("ceil", |values| rounded(values, f64::ceil)),
    ("ceil_div", |values| {
        let [a, b] = exactly(values)?;
        let rest = Value::Bool(Arithmetic::Modulo.apply(a, b)?.is_true());
        Arithmetic::Add.apply(&Arithmetic::FloorDivide.apply(a, b)?, &rest)
    }),
    ("float", |values| real(values, std::convert::identity)),
    ("floor", |values| rounded(values, f64::floor)),
    ("int", |values| rounded(values, f64::trunc)),
    ("len", |values| Ok(Value::Int(exactly::<1>(values)?[0].items()?.len() as i64))),
    ("list", |values| Ok(Value::List(exactly::<1>(values)?[0].items()?.into()))),
    ("log2", |values| real(values, f64::log2)),
    ("max", |values| extreme(values, Ordering::Greater)),
    ("min", |values| extreme(values, Ordering::Less)),
    ("pow", |values| exactly(values).and_then(|[a, b]| Arithmetic::Power.apply(a, b))),
    ("range", range),
    ("round", |values| rounded(values, f64::round_ties_even)),
    ("sqrt", |values| real(values, f64::sqrt)),
    ("sum", |values| {
        items_or_arguments(values)
            .iter()
            .try_fold(Value::Int(0), |sum, next| Arithmetic::Add.apply(&sum, next))
    }),
];

pub fn find(name: &str) -> Result<Named, String> {
    let found = ALL.into_iter().find(|(own, _)| *own == name);
    found.ok_or_else(|| {
        format!("unknown function {name:.60}; there are {}", ALL.map(|(name, _)| name).join(", "))
    })
}

fn exactly<const N: usize>(values: &[Value]) -> Result<&[Value; N], String> {
    values.try_into().map_err(|_| format!("a function that takes {N} arguments is given {}", values.len()))
}

/// The items of the one list, or else the arguments themselves.
fn items_or_arguments(values: &[Value]) -> &[Value] {
    match values {
        [Value::List(items)] => items,
        _ => values,
    }
}

fn real(values: &[Value], function: fn(f64) -> f64) -> Result<Value, String> {
    Value::float(function(number(&exactly::<1>(values)?[0])?))
}

fn rounded(values: &[Value], round: fn(f64) -> f64) -> Result<Value, String> {
    let whole =
        exactly::<1>(values)?[0].integer().map_or_else(|| real(values, round), |own| Ok(Value::Int(own)))?;
    whole.whole().map(Value::Int).ok_or_else(|| "the result does not fit 64 bits".into())
}

fn extreme(values: &[Value], wanted: Ordering) -> Result<Value, String> {
    let (first, rest) =
        items_or_arguments(values).split_first().ok_or("min and max need at least one value")?;
    rest.iter()
        .try_fold(first, |best, next| Ok(if order(next, best)? == wanted { next } else { best }))
        .cloned()
}

fn range(values: &[Value]) -> Result<Value, String> {
    let bounds: Option<Vec<i128>> = values.iter().map(|value| value.whole().map(i128::from)).collect();
    let (start, stop, step) = match bounds.as_deref() {
        Some(&[stop]) => (0, stop, 1),
        Some(&[start, stop]) => (start, stop, 1),
        Some(&[start, stop, step]) if step != 0 => (start, stop, step),
        _ => return Err("range takes one to three whole numbers, and a step other than 0".into()),
    };
    let count = (stop - start + step - step.signum()) / step;
    if count > LIST_LIMIT as i128 {
        return Err(too_long());
    }
    Ok(Value::List((0..count).map(|index| Value::Int((start + index * step) as i64)).collect()))
}

pub fn too_long() -> String {
    format!("lists of more than the limit of {LIST_LIMIT} items")
}
