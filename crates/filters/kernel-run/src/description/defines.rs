//! The defines in force, and the formulas that depend on them.

use std::fmt::Display;

use anyhow::{Result, bail, ensure};
use config::Source;
use expr::{Expr, Value};
use indexmap::IndexMap;
use records::{Kind, Status, field};

use super::schema::Formula;
use crate::fault::Fault;
use crate::worker::Job;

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

    /// Applies the flags and the request, and names the configuration in the record. `code` is the kernel's.
    pub fn override_by(&mut self, job: &mut Job<'_>, code: &str) -> Result<()> {
        let is_in_code = |name: &str| mentions(code, name);
        let mut overrides: IndexMap<String, Value> = IndexMap::new();
        for (name, text) in &job.args.defines {
            ensure!(expr::is_name(name), "-D {}: that is no name for a macro", cli::printable(name));
            if !self.values.contains_key(name) && !is_in_code(name) {
                job.record.warn(&format!("neither the description nor its source has {name}"));
            }
            overrides.insert(name.clone(), Value::typed(text));
        }
        let is_result = job.is_rerun();
        for (name, value) in job.request.iter().filter(|(name, _)| *name != field::CASE) {
            if self.values.contains_key(name) {
                ensure!(
                    value.kind != Kind::Json || value.text.parse::<bool>().is_ok(),
                    "{name} needs one value, not {}",
                    cli::excerpt(value.text, 40)
                );
                overrides.insert(name.into(), Value::typed(value.text));
            } else if !is_result {
                if is_in_code(name) || self.values.keys().any(|own| own.eq_ignore_ascii_case(name)) {
                    bail!(
                        "{}: {name} is not under [defines]; add it there, with its default",
                        self.source.name
                    );
                }
                job.record.set(name, value);
                job.record.warn(&format!("{} is no define, and changes nothing", cli::excerpt(name, 40)));
            }
        }
        overrides.sort_keys();
        let pairs: Vec<String> = overrides.iter().map(|(name, value)| format!("{name}={value}")).collect();
        if !pairs.is_empty() {
            job.record.set_text(field::PART, &pairs.join(" "));
        }
        for (name, value) in &overrides {
            job.record.set(name, records::Value::infer(name, &value.to_string()));
        }
        self.is_overridden = !overrides.is_empty();
        self.values.extend(overrides);
        Ok(())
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
