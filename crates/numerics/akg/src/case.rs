//! A case: what a kernel is called with, and what it must leave there.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use config::Source;
use input::Input;

use crate::argument::{Argument, Outcome};
use crate::file::{File, Port, excerpt};
use crate::lower;
use crate::program::Program;

const OPERATOR_LIMIT: usize = 10_000;

/// A fused operator.
pub struct Case {
    /// The kernel's name. It is safe in a file name, but not unique.
    pub name: String,
    /// The kind of device that the case is for: `cpu`, `cuda` or `aicore`.
    pub process: String,
    /// Whether its kernel learns some extents only when it is called.
    pub is_dynamic: bool,
    /// The file to compile.
    pub path: PathBuf,
    /// The text of the file to compile.
    pub text: String,
    /// For a dynamic case, the text of the static file that gives it its shapes.
    pub static_text: Option<String>,
    /// The kernel's results, in AKG's order: the real outputs, then the inputs that it overwrites.
    pub outcomes: Vec<Outcome>,
    pub(crate) arguments: Vec<Argument>,
    /// The parsed file, or for a dynamic case the static one that gives it concrete shapes.
    pub(crate) file: File,
    pub(crate) program: Program,
}

/// The error for a well-formed case that has no reference.
#[derive(Debug)]
pub struct Unsupported(String);

impl fmt::Display for Unsupported {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Unsupported {}

impl Case {
    /// Reads the file, and for a dynamic case the `_static.info` beside it.
    pub fn read(path: &Path) -> Result<Self> {
        Self::read_telling_name(path, |_| ())
    }

    /// Like [`Case::read`], but hands over the kernel's name first, which a faulty case has too.
    pub fn read_telling_name(path: &Path, tell: impl FnOnce(&str)) -> Result<Self> {
        Self::of(path, Source::read(path)?, tell)
    }

    /// Like [`Case::read`], with this text in place of the file's.
    pub fn from_text(path: &Path, text: &str) -> Result<Self> {
        Self::of(path, Source::from_input(Input::new(path.display().to_string(), text.as_bytes()))?, |_| ())
    }

    fn of(path: &Path, source: Source, tell: impl FnOnce(&str)) -> Result<Self> {
        let declared = File::parse(&source)?;
        let name = &source.name;
        let is_safe =
            declared.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
        ensure!(
            is_safe && (1..=200).contains(&declared.name.len()) && !declared.name.starts_with(['.', '-']),
            "{name}: \"{}\" is no name for a kernel",
            excerpt(&declared.name)
        );
        tell(&declared.name);
        ensure!(
            declared.operators.len().max(declared.arguments().count()) <= OPERATOR_LIMIT,
            "{name}: more than the limit of {OPERATOR_LIMIT} operators or arguments"
        );
        if declared.operators.iter().any(|operator| operator.name == "Custom") {
            return Err(
                Unsupported("a Custom operator is Python source, which is never executed".into()).into()
            );
        }
        let is_dynamic =
            declared.arguments().any(|port| port.shape.iter().any(|&extent| matches!(extent, -2 | -1)));
        let companion =
            path.with_file_name(format!("{}_static.info", path.file_stem().unwrap_or_default().display()));
        let concrete = if is_dynamic {
            let hint = || format!("{name}: a dynamic case takes its shapes from a static one beside it");
            Some(Source::read(&companion).with_context(hint)?)
        } else {
            None
        };
        let static_text = concrete.as_ref().map(|source| source.text.clone());
        let concrete = concrete.as_ref().unwrap_or(&source);
        let file = File::parse(concrete)?;
        let counts = |file: &File| (file.inputs.len(), file.outputs.len());
        ensure!(counts(&file) == counts(&declared), "{}: it has other arguments than {name}", concrete.name);
        if is_dynamic {
            check_instance(&file, &declared)
                .map_err(|cause| anyhow!("{}: {cause} in {name}", concrete.name))?;
        }
        let pairs = file.arguments().zip(declared.arguments()).enumerate();
        let arguments =
            pairs.map(|(place, (port, declared))| argument(port, declared, place < file.inputs.len()));
        let mut arguments: Vec<Argument> =
            arguments.collect::<Result<_, _>>().map_err(|cause| anyhow!("{}: {cause}", concrete.name))?;
        let (program, outcomes) = lower::lower(concrete, &file, &mut arguments)?;
        let File { name, process, .. } = declared;
        Ok(Self {
            name,
            process,
            is_dynamic,
            path: path.into(),
            text: source.text,
            static_text,
            outcomes,
            arguments,
            file,
            program,
        })
    }

    /// All inputs and then all outputs, as every back end passes them.
    pub fn arguments(&self) -> &[Argument] {
        &self.arguments
    }

    /// The inputs, with which [`Case::arguments`] starts.
    pub fn inputs(&self) -> &[Argument] {
        &self.arguments[..self.file.inputs.len()]
    }
}

/// Whether the static `file` computes what the `dynamic` one does, with one extent for each symbol.
fn check_instance(file: &File, dynamic: &File) -> Result<(), String> {
    if !file.operators.iter().map(|own| &own.name).eq(dynamic.operators.iter().map(|own| &own.name)) {
        return Err("it has other operators than are".into());
    }
    let mut extents = HashMap::new();
    for (port, open) in file.arguments().zip(dynamic.arguments()) {
        for (symbol, extent) in open.symbolic_shape.iter().flatten().zip(&port.shape) {
            let first = *extents.entry(symbol).or_insert(extent);
            if first != extent {
                let [name, symbol] = [&port.tensor_name, symbol].map(|text| excerpt(text));
                return Err(format!(
                    "{name} has {extent} and an earlier tensor {first} for the extent that is {symbol}"
                ));
            }
        }
    }
    Ok(())
}

fn argument(port: &Port, declared: &Port, is_input: bool) -> Result<Argument, String> {
    let (dtype, shape) = port.layout()?;
    let name = port.tensor_name.clone();
    let mut extents = declared.shape.iter().zip(&port.shape);
    let fits = declared.shape == [-2]
        || (declared.shape.len() == port.shape.len()
            && extents.all(|(&open, &own)| open == -1 || open == own));
    if !fits || declared.data_type != port.data_type {
        return Err(format!(
            "{name}: {dtype} {shape:?} is no instance of the dynamic case's {} {:?}",
            declared.data_type, declared.shape
        ));
    }
    Ok(Argument { name, dtype, shape, is_input, is_accumulated: false })
}
