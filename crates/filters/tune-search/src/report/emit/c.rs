//! `--emit c`: a header for C and C++, with a table of the winners and a look-up by shape.

use std::io::{self, Write};
use std::path::Path;

use cli::Output;
use expr::{C_HELPERS, COperand, Value};

use crate::report::format::{Purpose, Report, Results};
use crate::space::{Parameter, Problem};

/// The words of C and C++ that cannot name a field, and those that the header itself uses.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t \
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue \
    decltype default delete do double dynamic_cast else enum errno explicit export extern false float for friend goto if \
    inline int linux long mutable namespace new noexcept not not_eq NULL nullptr operator or or_eq private protected \
    public register reinterpret_cast requires restrict return short signed size_t sizeof static static_assert \
    static_cast strcmp struct switch template this thread_local throw true try typedef typeid typename typeof \
    typeof_unqual union unix unsigned using virtual void volatile wchar_t while xor xor_eq";

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Whole,
    Real,
    Text,
}

/// A parameter as a member of the header's structure.
struct Field<'a> {
    parameter: &'a Parameter,
    name: String,
    kind: Type,
}

pub struct Header {
    /// What every name in the header starts with, so that a program can include several.
    prefix: String,
}

/// The file's name as the start of names in C.
pub fn prefix_of(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    if stem == "-" { "tuned".into() } else { identifier(&stem) }
}

impl Header {
    pub fn named_after(path: &Path) -> Self {
        Self { prefix: prefix_of(path) }
    }

    fn write_lookup(
        &self,
        keys: &[Field<'_>],
        refusals: &str,
        checks: &str,
        out: &mut Output,
    ) -> io::Result<()> {
        let prefix = &self.prefix;
        if keys.is_empty() {
            return writeln!(
                out,
                "static inline const {prefix}_config *{prefix}_lookup(void) {{ return {prefix}_configs; }}"
            );
        }
        let arguments: Vec<String> = keys.iter().map(Field::declaration).collect();
        let arguments = arguments.join(", ");
        let mut comparisons = String::new();
        for Field { name, kind, .. } in keys {
            comparisons += &match kind {
                Type::Text => format!("        if (strcmp(tune_row->{name}, {name}) != 0) continue;\n"),
                _ => format!(
                    "        tune_distance *= {prefix}_ratio((double)tune_row->{name}, (double){name});\n"
                ),
            };
        }
        // No parameter's name starts with `tune_`, so the local names cannot hide an argument.
        writeln!(
            out,
            "\
/* The larger of two sizes over the smaller. Numbers that are not positive count by their difference. */
static inline double {prefix}_ratio(double a, double b) {{
    double low = a < b ? a : b, high = a < b ? b : a;
    return low > 0 ? high / low : 1 + high - low;
}}

/* The nearest tuned shape's winner that the constraints allow for this shape, or NULL if there is none. Numbers are
   compared by their ratios, and text must be equal. */
static inline const {prefix}_config *{prefix}_lookup({arguments}) {{
    const {prefix}_config *tune_nearest = NULL;
    double tune_least = 0;
{refusals}    for (size_t tune_index = 0; tune_index < sizeof {prefix}_configs / sizeof *{prefix}_configs; tune_index++) {{
        const {prefix}_config *tune_row = &{prefix}_configs[tune_index];
        double tune_distance = 1;
{comparisons}{checks}        if (tune_nearest == NULL || tune_distance < tune_least) {{
            tune_nearest = tune_row;
            tune_least = tune_distance;
        }}
    }}
    return tune_nearest;
}}"
        )
    }
}

impl Report for Header {
    fn purpose(&self) -> Purpose {
        Purpose::Code
    }

    fn write(&self, Results { problem, winners, .. }: Results<'_>, out: &mut Output) -> io::Result<()> {
        let (prefix, fields) = (&self.prefix, fields(problem));
        let guard = format!("TUNED_{}_H", prefix.to_uppercase());
        writeln!(out, "/* The winners that tune-search measured. */\n#ifndef {guard}\n#define {guard}\n")?;
        writeln!(out, "#include <stddef.h>\n#include <string.h>\n")?;
        let checks = constraint_checks(problem, &fields);
        if checks.contains("tune_error") {
            writeln!(out, "{C_HELPERS}")?;
        }
        writeln!(out, "typedef struct {{")?;
        for field in &fields {
            writeln!(out, "    {};", field.declaration())?;
        }
        writeln!(out, "}} {prefix}_config;\n\nstatic const {prefix}_config {prefix}_configs[] = {{")?;
        for winner in &winners.of_groups {
            let indexes = problem.groups[winner.group].values.iter().chain(&winner.point);
            let values: Vec<String> =
                fields.iter().zip(indexes).map(|(field, &index)| field.literal(index)).collect();
            writeln!(out, "    {{{}}},", values.join(", "))?;
        }
        writeln!(out, "}};\n")?;
        let keys = &fields[..problem.separate.len()];
        // The nearest winner may be the very one that failed for such a shape.
        let mut refusals = String::new();
        for (index, group) in problem.groups.iter().enumerate() {
            if winners.of_group(index).is_none() {
                let tests: Vec<String> =
                    keys.iter().zip(&group.values).map(|(key, &value)| key.equals(value)).collect();
                refusals +=
                    &format!("    if ({}) return NULL; /* It has no winner. */\n", tests.join(" && "));
            }
        }
        self.write_lookup(keys, &refusals, &checks, out)?;
        writeln!(out, "\n#endif")
    }
}

/// The statements that pass over a row which the constraints forbid for the shape that is looked up.
fn constraint_checks(problem: &Problem, fields: &[Field<'_>]) -> String {
    let key_count = problem.separate.len();
    let operands: Vec<COperand> = fields
        .iter()
        .enumerate()
        .map(|(place, field)| field.operand(if place < key_count { "" } else { "tune_row->" }))
        .collect();
    let on_shapes =
        problem.constraints.iter().filter(|rule| rule.uses().first().is_some_and(|&at| at < key_count));
    match on_shapes.map(|rule| rule.to_c(&operands)).collect::<Option<Vec<String>>>() {
        Some(conditions) if conditions.is_empty() => String::new(),
        Some(conditions) => format!(
            "        int tune_error = 0;\n        if (!({}) || tune_error) continue;\n",
            conditions.join("\n            && ")
        ),
        None => "        if (tune_distance != 1) continue; /* A constraint has no form in C, so only tuned shapes are served. */\n".into(),
    }
}

/// The separate parameters and then the tuned ones, each under a distinct name that C allows.
fn fields(problem: &Problem) -> Vec<Field<'_>> {
    let mut fields: Vec<Field<'_>> = Vec::new();
    for parameter in problem.separate.iter().chain(&problem.tuned) {
        let mut name = identifier(&parameter.name);
        while RESERVED.split(' ').any(|word| word == name) || fields.iter().any(|field| field.name == name) {
            name.push('_');
        }
        let values = || (0..parameter.len() as u32).map(|index| parameter.value(index));
        let kind = if values().all(|value| matches!(value, Value::Int(_) | Value::Bool(_))) {
            Type::Whole
        } else if values().all(|value| value.number().is_some()) {
            Type::Real
        } else {
            Type::Text
        };
        fields.push(Field { parameter, name, kind });
    }
    fields
}

impl Field<'_> {
    fn declaration(&self) -> String {
        let kind = match self.kind {
            Type::Whole => "long long ",
            Type::Real => "double ",
            Type::Text => "const char *",
        };
        format!("{kind}{}", self.name)
    }

    /// This field in a constraint, after `owner`.
    fn operand(&self, owner: &str) -> COperand {
        let is_text = |index: usize| self.parameter.value(index as u32).number().is_none();
        match self.kind {
            Type::Whole | Type::Real => COperand::Number(format!("{owner}{}", self.name)),
            Type::Text if (0..self.parameter.len()).all(is_text) => {
                COperand::Text(format!("{owner}{}", self.name))
            }
            Type::Text => COperand::Mixed,
        }
    }

    /// The condition that the argument of this name has the value at `index`.
    fn equals(&self, index: u32) -> String {
        let (name, value) = (&self.name, self.literal(index));
        if self.kind == Type::Text {
            format!("strcmp({name}, {value}) == 0")
        } else {
            format!("{name} == {value}")
        }
    }

    fn literal(&self, index: u32) -> String {
        let value = self.parameter.value(index);
        match self.kind {
            Type::Whole => value.whole().unwrap_or_default().to_string(),
            Type::Real => format!("{:?}", value.number().unwrap_or_default()),
            Type::Text => COperand::string(self.parameter.field(index).text),
        }
    }
}

fn identifier(text: &str) -> String {
    let name = text.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    if name.starts_with(|first: char| first.is_ascii_alphabetic()) { name } else { format!("x{name}") }
}
