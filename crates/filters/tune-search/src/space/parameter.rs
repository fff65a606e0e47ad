//! A name and the values that it can take.

use expr::{Expr, LIST_LIMIT, Value};
use indexmap::IndexMap;
use records::{Kind, Record, number};
use search::{Axis, Point};

pub struct Parameter {
    pub name: String,
    /// The values by their spelling, which is what a command gets.
    values: IndexMap<String, Value>,
}

/// A space may have this many values in all its parameters. Each takes over 100 bytes, however short its formula.
const VALUE_LIMIT: usize = 2_000_000;

/// Counts the values of a space's parameters as they are made.
#[derive(Default)]
pub struct ValueCount(std::cell::Cell<usize>);

impl ValueCount {
    /// Hands `parameter` back unless it takes the space past the limit.
    pub fn admit(&self, parameter: Parameter) -> Result<Parameter, String> {
        self.0.set(self.0.get() + parameter.len());
        if self.0.get() > VALUE_LIMIT {
            return Err(format!("the parameters have more than the limit of {VALUE_LIMIT} values together"));
        }
        Ok(parameter)
    }
}

impl Parameter {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), values: IndexMap::new() }
    }

    /// A parameter with the items of a list, or with the one value.
    pub fn with_values(name: &str, values: &Value) -> Result<Self, String> {
        let mut parameter = Self::new(name);
        let items = if let Value::List(items) = values { items } else { std::slice::from_ref(values) };
        for item in items {
            if matches!(item, Value::List(_)) {
                return Err(format!(
                    "a value of {name} is a list; write it as text, or as several parameters"
                ));
            }
            parameter.add(&item.to_string(), item.clone())?;
        }
        if items.is_empty() { Err(format!("{name} has no values")) } else { Ok(parameter) }
    }

    /// A parameter with the values of an expression over the `constants`.
    pub fn with_formula(name: &str, formula: &str, constants: &[Self]) -> Result<Self, String> {
        let (names, values): (Vec<&str>, Vec<Value>) = constants
            .iter()
            .filter(|other| other.len() == 1)
            .map(|other| (&*other.name, other.value(0).clone()))
            .unzip();
        Self::with_values(name, &Expr::parse(formula, &names)?.eval(&values)?)
    }

    /// The index of the value, which is added if it is new.
    pub fn add(&mut self, text: &str, value: Value) -> Result<u32, String> {
        if self.len() >= LIST_LIMIT || text.len() > 1 << 16 || text.contains('\0') {
            return Err(format!(
                "{} may have {LIST_LIMIT} values, each of up to 64 KiB and without NUL",
                self.name
            ));
        }
        let index = match self.values.get_index_of(text) {
            Some(index) => index,
            None => self.values.insert_full(text.into(), value).0,
        };
        Ok(index as u32)
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn value(&self, index: u32) -> &Value {
        &self.values[index as usize]
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    /// The ways in which a command can ask for this parameter's value.
    pub fn placeholders(&self) -> [String; 3] {
        let name = &self.name;
        [format!("${{TUNE_{name}}}"), format!("$TUNE_{name}"), format!("{{{name}}}")]
    }

    /// A value as a record has it.
    pub fn field(&self, index: u32) -> records::Value<'_> {
        match self.values.get_index(index as usize) {
            Some((text, Value::Int(_) | Value::Float(_))) => records::Value { kind: Kind::Number, text },
            Some((text, Value::Bool(_))) => records::Value { kind: Kind::Json, text },
            other => records::Value::text(other.map_or("", |(text, _)| text)),
        }
    }

    pub fn axis(&self) -> Axis {
        Axis::of_values(self.values.values().filter_map(Value::number).collect(), self.len())
    }

    /// Whether every value is a whole number.
    pub fn is_whole(&self) -> bool {
        self.values.values().all(|value| matches!(value, Value::Int(_)))
    }

    /// What `record` has for this parameter. Its name may be in another letter case, unless that would fit
    /// another of `all` too.
    pub fn text_in<'a>(&self, record: &'a Record, all: &[Self]) -> Option<&'a str> {
        record.text(&self.name).or_else(|| {
            let (_, value) = record.iter().find(|(name, _)| name.eq_ignore_ascii_case(&self.name))?;
            let namesakes = all.iter().filter(|other| other.name.eq_ignore_ascii_case(&self.name)).count();
            (namesakes == 1).then_some(value.text)
        })
    }

    /// The index of the value that `text` spells.
    pub fn index_of(&self, text: &str) -> Option<u32> {
        let by_value = || {
            let number = number::to_f64(text)?;
            self.values.values().position(|own| own.number() == Some(number))
        };
        let index = self.values.get_index_of(text).or_else(by_value);
        index.or_else(|| self.values.get_index_of(text.trim())).map(|index| index as u32)
    }
}

/// The values that `record` has of `parameters`. The error reads on from the record's name: "has no TILE".
pub fn find_all(parameters: &[Parameter], record: &Record) -> Result<Point, String> {
    let find = |parameter: &Parameter| {
        let (name, text) = (&parameter.name, parameter.text_in(record, parameters));
        // Constants need not be given, and may have been others on another device.
        let index = parameter.index_of(text.unwrap_or_default()).or((parameter.len() == 1).then_some(0));
        index.ok_or_else(|| match text {
            Some(text) => format!("has {name}={}, which the space does not", cli::excerpt(text, 60)),
            None => format!("has no {name}"),
        })
    };
    parameters.iter().map(find).collect()
}

/// Settings as `NAME=value` words.
pub fn spell<'a>(settings: impl Iterator<Item = (&'a Parameter, &'a u32)>) -> String {
    let pairs: Vec<String> = settings
        .map(|(parameter, &index)| format!("{}={}", parameter.name, parameter.field(index).text))
        .collect();
    cli::printable(&pairs.join(" "))
}
