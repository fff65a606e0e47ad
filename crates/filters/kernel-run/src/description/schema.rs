//! A description's file, as it is written.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;

use compile::Compiler;
use config::Spanned;
use devices::Kind;
use expr::Value;
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};

/// A number, an expression over the defines, or a list of those.
pub type Formula = Spanned<Value>;

#[derive(Default)]
pub struct File {
    pub flops: Option<Formula>,
    pub bytes: Option<Formula>,
    pub defines: IndexMap<String, Formula>,
    pub kernel: Kernel,
    /// The table for every kind of GPU.
    pub gpu: Option<Kernel>,
    /// The tables that are named after one kind of device, such as `[cpu]`.
    pub by_kind: HashMap<Kind, Kernel>,
    pub reference: Option<Kernel>,
    pub tolerance: Tolerance,
    pub arguments: Vec<Spanned<Argument>>,
}

/// A key at the top of the file.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
enum Key {
    Flops,
    Bytes,
    Defines,
    Kernel,
    Gpu,
    Kind(Kind),
    Reference,
    Tolerance,
    Argument,
}

impl TryFrom<String> for Key {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let mut keys = vec![
            ("flops", Self::Flops),
            ("bytes", Self::Bytes),
            ("defines", Self::Defines),
            ("kernel", Self::Kernel),
            ("reference", Self::Reference),
            ("tolerance", Self::Tolerance),
            ("argument", Self::Argument),
            ("gpu", Self::Gpu),
        ];
        for &kind in Kind::ALL {
            if kind.is_gpu() || kind == Kind::Cpu {
                keys.push((kind.name(), Self::Kind(kind)));
            }
        }
        if let Some(&(_, key)) = keys.iter().find(|(known, _)| *known == name) {
            return Ok(key);
        }
        let names: Vec<String> = keys.iter().map(|(known, _)| format!("`{known}`")).collect();
        Err(format!("unknown field `{}`, expected one of {}", cli::excerpt(&name, 80), names.join(", ")))
    }
}

// This is not derived, because `#[serde(flatten)]` for `by_kind` would lose the line numbers in those tables.
impl<'de> Deserialize<'de> for File {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(FileVisitor)
    }
}

struct FileVisitor;

impl<'de> Visitor<'de> for FileVisitor {
    type Value = File;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a description of a kernel")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<File, M::Error> {
        let mut file = File::default();
        while let Some(key) = map.next_key()? {
            match key {
                Key::Flops => file.flops = Some(map.next_value()?),
                Key::Bytes => file.bytes = Some(map.next_value()?),
                Key::Defines => file.defines = map.next_value()?,
                Key::Kernel => file.kernel = map.next_value()?,
                Key::Gpu => file.gpu = Some(map.next_value()?),
                Key::Kind(kind) => {
                    file.by_kind.insert(kind, map.next_value()?);
                }
                Key::Reference => file.reference = Some(map.next_value()?),
                Key::Tolerance => file.tolerance = map.next_value()?,
                Key::Argument => file.arguments = map.next_value()?,
            }
        }
        Ok(file)
    }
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
    /// In `[reference]`, the defines that state the problem, so that the reference takes their overrides too.
    #[serde(default)]
    pub follows: Vec<Spanned<String>>,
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
            follows: self.follows,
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
    /// An argument with a value is a scalar.
    pub value: Option<Formula>,
    /// An argument with a shape is a buffer.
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
