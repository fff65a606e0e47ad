//! A description's file, as it is written.

use std::path::PathBuf;

use compile::Compiler;
use config::Spanned;
use expr::Value;
use indexmap::IndexMap;
use serde::Deserialize;

/// A number, an expression over the defines, or a list of those.
pub type Formula = Spanned<Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub flops: Option<Formula>,
    pub bytes: Option<Formula>,
    #[serde(default)]
    pub defines: IndexMap<String, Formula>,
    #[serde(default)]
    pub kernel: Kernel,
    pub cpu: Option<Kernel>,
    pub gpu: Option<Kernel>,
    pub cuda: Option<Kernel>,
    pub rocm: Option<Kernel>,
    pub reference: Option<Kernel>,
    #[serde(default)]
    pub tolerance: Tolerance,
    #[serde(default, rename = "argument")]
    pub arguments: Vec<Spanned<Argument>>,
}

/// A kernel, or what differs from one.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Kernel {
    pub source: Option<PathBuf>,
    pub entry: Option<String>,
    pub compiler: Option<Compiler>,
    pub arch: Option<String>,
    pub options: Option<Vec<String>>,
    pub include: Option<Vec<PathBuf>>,
    pub convention: Option<Convention>,
    pub grid: Option<Formula>,
    pub block: Option<Formula>,
    pub shared: Option<Formula>,
    #[serde(default)]
    pub defines: IndexMap<String, Formula>,
}

impl Kernel {
    /// This kernel, changed by what `other` says.
    pub fn with(mut self, other: Option<&Self>) -> Self {
        let Some(other) = other.cloned() else { return self };
        self.defines.extend(other.defines);
        Self {
            source: other.source.or(self.source),
            entry: other.entry.or(self.entry),
            compiler: other.compiler.or(self.compiler),
            arch: other.arch.or(self.arch),
            options: other.options.or(self.options),
            include: other.include.or(self.include),
            convention: other.convention.or(self.convention),
            grid: other.grid.or(self.grid),
            block: other.block.or(self.block),
            shared: other.shared.or(self.shared),
            defines: self.defines,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Convention {
    Direct,
    Array,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tolerance {
    pub relative: Option<Formula>,
    pub absolute: Option<Formula>,
    pub nan: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Argument {
    pub name: String,
    #[serde(rename = "type")]
    pub dtype: Spanned<String>,
    /// Makes it a scalar.
    pub value: Option<Formula>,
    /// Makes it a buffer.
    pub shape: Option<Formula>,
    pub direction: Option<Direction>,
    pub fill: Option<Formula>,
    pub range: Option<Formula>,
    pub file: Option<PathBuf>,
    pub expect: Option<PathBuf>,
    pub tolerance: Option<Tolerance>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    #[default]
    In,
    Out,
    InOut,
    Scratch,
}
