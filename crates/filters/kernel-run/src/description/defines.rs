//! The defines in force, and the formulas that depend on them.

use std::fmt::Display;

use anyhow::{Result, ensure};
use config::Source;
use expr::{Expr, Value};
use indexmap::IndexMap;
use records::Status;

use super::schema::Formula;
use crate::fault::Fault;

/// The defines that flags and a request set.
pub type Overrides = IndexMap<String, Value>;

#[derive(Clone)]
pub struct Defines<'a> {
    pub source: &'a Source,
    values: IndexMap<String, Value>,
    /// Whether a flag or request changed a define. If so, a formula without a value is the fault of that
    /// configuration, and not of the file.
    is_overridden: bool,
}

impl<'a> Defines<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, values: IndexMap::new(), is_overridden: false }
    }

    /// These defines, with those that the file gives in one of its tables.
    pub fn with(mut self, table: &IndexMap<String, Formula>) -> Result<Self> {
        for (name, value) in table {
            ensure!(
                expr::is_name(name),
                self.source.error(value, format!("{name:?} is no name for a macro"))
            );
            ensure!(
                !matches!(value.get_ref(), Value::List(_)),
                self.source.error(value, format!("{name} needs one value; tune-search takes lists"))
            );
            self.values.insert(name.clone(), value.get_ref().clone());
        }
        Ok(self)
    }

    /// These defines, with those of `overrides` that are `wanted`.
    pub fn overridden(mut self, overrides: &Overrides, wanted: impl Fn(&str) -> bool) -> Self {
        for (name, value) in overrides.iter().filter(|(name, _)| wanted(name)) {
            self.values.insert(name.clone(), value.clone());
            self.is_overridden = true;
        }
        self
    }

    /// The defines for the compiler. Truth values become 1 and 0, which the preprocessor of any C understands.
    pub fn macros(&self) -> Vec<(String, Option<String>)> {
        let spell = |value: &Value| {
            if let Value::Bool(flag) = value { u8::from(*flag).to_string() } else { value.to_string() }
        };
        self.values.iter().map(|(name, value)| (name.clone(), Some(spell(value)))).collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    /// Whether a define has this name in any letter case.
    pub fn resembles(&self, name: &str) -> bool {
        self.values.keys().any(|own| own.eq_ignore_ascii_case(name))
    }

    /// The value of the define `word`, or else the word itself.
    pub fn expand(&self, word: &str) -> String {
        self.values.get(word).map_or_else(|| word.into(), Value::to_string)
    }

    /// The error for a formula whose value is unusable.
    pub fn fault(&self, formula: &Formula, cause: impl Display) -> anyhow::Error {
        let error = self.source.error(formula, cause);
        if self.is_overridden { Fault::error(Status::Failed, error.to_string()) } else { error }
    }

    fn each<T>(
        &self,
        formula: &Formula,
        eval: impl Fn(&Expr, &[Value]) -> Result<T, String>,
    ) -> Result<Vec<T>> {
        let (names, values): (Vec<&String>, Vec<Value>) =
            self.values.iter().map(|(name, value)| (name, value.clone())).unzip();
        let items = if let Value::List(items) = formula.get_ref() {
            items
        } else {
            std::slice::from_ref(formula.get_ref())
        };
        let item = |item: &Value| {
            let expression =
                Expr::parse(&item.to_string(), &names).map_err(|cause| self.source.error(formula, cause))?;
            eval(&expression, &values).map_err(|cause| self.fault(formula, cause))
        };
        items.iter().map(item).collect()
    }

    /// The formula's values, which must be whole numbers from 0.
    pub fn counts(&self, formula: &Formula) -> Result<Vec<u64>> {
        self.each(formula, Expr::count)
    }

    /// The formula's values, which must be exactly `N` numbers.
    pub fn values<const N: usize>(&self, formula: &Formula) -> Result<[Value; N]> {
        let numeric = |value: Value| {
            value
                .number()
                .map(|_| value.clone())
                .ok_or_else(|| format!("the text \"{value}\" is not a number"))
        };
        let values = self.each(formula, |expression, values| numeric(expression.eval(values)?))?;
        values.try_into().map_err(|found: Vec<Value>| {
            self.source.error(formula, format!("expected {N} values, not {}", found.len()))
        })
    }

    pub fn number(&self, formula: &Formula) -> Result<f64> {
        self.values(formula).map(|[value]| value.number().unwrap_or_default())
    }
}

/// Whether `name` is a word of `code`.
pub fn mentions(code: &str, name: &str) -> bool {
    code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').any(|word| word == name)
}
