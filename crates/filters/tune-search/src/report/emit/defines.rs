//! `--emit defines`: the winners as the macros that the tuned kernel takes.

use std::io::{self, Write};
use std::path::Path;

use cli::Output;
use expr::Value;

use super::c;
use crate::report::format::{Purpose, Report, Results};
use crate::space::{Parameter, Problem};
use crate::winners::Winner;

pub struct Defines {
    /// What the header's own macros start with.
    prefix: String,
}

impl Defines {
    pub fn named_after(path: &Path) -> Self {
        Self { prefix: c::prefix_of(path).to_uppercase() }
    }
}

/// The name and the text of each macro of `winner`: its group's values, its parameters and the constants.
fn macros<'a>(problem: &'a Problem, winner: &Winner) -> Vec<(&'a str, String)> {
    let indexes = problem.groups[winner.group].values.iter().chain(&winner.point);
    let spell = |parameter: &Parameter, index: u32| match parameter.value(index) {
        Value::Bool(flag) => u8::from(*flag).to_string(),
        _ => parameter.field(index).text.to_owned(),
    };
    let parameters = problem.separate.iter().chain(&problem.tuned);
    parameters.zip(indexes).map(|(parameter, &index)| (&*parameter.name, spell(parameter, index))).collect()
}

fn write_defines(macros: &[(&str, String)], out: &mut Output) -> io::Result<()> {
    macros.iter().try_for_each(|(name, text)| writeln!(out, "#define {name} {text}"))
}

impl Report for Defines {
    fn check(&self, problem: &Problem) -> Result<(), String> {
        // In a list, a comma would start the next macro's value.
        let separator = if problem.groups.len() > 1 { "," } else { "\n" };
        let is_unfit =
            |text: &&str| ["\n", "\r", "\\", "/*", "//", separator].iter().any(|part| text.contains(part));
        for parameter in problem.separate.iter().chain(&problem.tuned) {
            let name = cli::excerpt(&parameter.name, 60);
            if !expr::is_name(&parameter.name) {
                return Err(format!("{name} is no name for a macro"));
            }
            if let Some(text) = parameter.texts().find(is_unfit) {
                return Err(format!("{name}={} cannot be written as a macro", cli::excerpt(text, 60)));
            }
        }
        Ok(())
    }

    fn purpose(&self) -> Purpose {
        Purpose::Code
    }

    fn write(&self, Results { problem, winners, .. }: Results<'_>, out: &mut Output) -> io::Result<()> {
        let all: Vec<_> = winners.of_groups.iter().map(|winner| macros(problem, winner)).collect();
        if problem.groups.len() == 1 {
            writeln!(out, "/* The winner that tune-search measured. Include this before the kernel. */")?;
            return write_defines(&all[0], out);
        }
        let prefix = &self.prefix;
        let names: Vec<&str> = all[0].iter().map(|(name, _)| *name).collect();
        writeln!(
            out,
            "/* The winners that tune-search measured, each as X(index, {}). */",
            names.join(", ")
        )?;
        write!(out, "#define {prefix}_COUNT {}\n#define {prefix}_WINNERS(X)", all.len())?;
        for (index, macros) in all.iter().enumerate() {
            let values: Vec<&str> = macros.iter().map(|(_, text)| text.as_str()).collect();
            write!(out, " \\\n    X({index}, {})", values.join(", "))?;
        }
        writeln!(out, "\n\n/* To compile the kernel for one of them, set {prefix}_WINNER to its index. */")?;
        writeln!(out, "#if !defined({prefix}_WINNER)")?;
        for (index, macros) in all.iter().enumerate() {
            writeln!(out, "#elif {prefix}_WINNER == {index}")?;
            write_defines(macros, out)?;
        }
        writeln!(out, "#else\n#error \"there is no such {prefix}_WINNER\"\n#endif")
    }
}
