//! The columns of an entry.

use std::borrow::Cow;

use records::{dialect, field};

use crate::consumer::Consumer;
use crate::rule::{Rule, Shape};
use crate::workspace::Workspace;

const COLUMN_LIMIT: usize = 4096;

pub struct KeyPart {
    /// The name is the same in every generation of a format.
    pub name: String,
    pub column: Option<usize>,
    /// The value where a header has no such column.
    pub default: &'static str,
}

pub struct Header {
    pub consumer: &'static Consumer,
    pub delimiter: u8,
    pub names: Vec<String>,
    pub rules: Vec<Rule>,
    /// How many cells a row must have.
    pub required: usize,
    pub key: Vec<KeyPart>,
    /// The columns that decide whether a solution can run the problem, though the consumer does not look them up.
    /// It tries the entries of a key in turn, so those that differ here are all needed.
    pub features: Vec<usize>,
    pub algorithm: Vec<usize>,
    pub time: Option<usize>,
    /// The columns `ws_min` and `ws_max`.
    pub workspace: Option<[usize; 2]>,
}

impl Header {
    /// The columns that `line` names. They take any value and have no key until a format lays them out.
    pub fn parse(consumer: &'static Consumer, line: &str) -> Result<Self, String> {
        let delimiter = dialect::delimiter_of(line);
        let cells = dialect::split_line(line, delimiter, COLUMN_LIMIT + 1);
        let mut names: Vec<String> = cells.into_iter().map(|cell| cell.value.into()).collect();
        while names.pop_if(|name| name.is_empty()).is_some() {}
        if names.len() > COLUMN_LIMIT {
            return Err(format!("more than the limit of {COLUMN_LIMIT} columns"));
        }
        for (index, name) in names.iter().enumerate() {
            if !name.is_empty() && names[..index].contains(name) {
                return Err(format!("the header has the column \"{}\" twice", cli::excerpt(name, 40)));
            }
        }
        Ok(Self {
            consumer,
            delimiter,
            rules: vec![Rule::Any; names.len()],
            required: names.len(),
            names,
            key: Vec::new(),
            features: Vec::new(),
            algorithm: Vec::new(),
            time: None,
            workspace: None,
        })
    }

    /// The column `name`, in any letter case; `time` is whichever holds the time.
    pub fn find(&self, name: &str) -> Option<usize> {
        let exact = self.names.iter().position(|own| own == name);
        exact
            .or_else(|| self.names.iter().position(|own| field::same_name(own, name)))
            .or(self.time.filter(|_| name == "time"))
    }

    pub fn require(&self, name: &str) -> Result<usize, String> {
        self.find(name).ok_or_else(|| format!("the header has no column \"{name}\""))
    }

    pub fn key_part(&self, name: &str, default: &'static str) -> KeyPart {
        KeyPart { name: name.to_lowercase(), column: self.find(name), default }
    }

    pub fn has_key_of(&self, other: &Self) -> bool {
        self.key.iter().map(|part| &part.name).eq(other.key.iter().map(|part| &part.name))
    }

    /// The key of the entry with these cells. It is in lower case, since a spreadsheet turns `False` into `FALSE`.
    pub fn key_of<'a>(&self, cell: impl Fn(usize) -> &'a str) -> Vec<u8> {
        let mut key = Vec::with_capacity(96);
        self.write_key(cell, &mut key);
        key
    }

    /// Appends the key of the entry with these cells to `out`.
    pub fn write_key<'a>(&self, cell: impl Fn(usize) -> &'a str, out: &mut Vec<u8>) {
        let start = out.len();
        for part in &self.key {
            out.extend_from_slice(part.column.map_or(part.default, &cell).as_bytes());
            out.push(b',');
        }
        out[start..].make_ascii_lowercase();
    }

    /// The names and values of the features that the entry with these cells uses.
    pub fn features_of<'a>(&self, cell: impl Fn(usize) -> &'a str) -> impl Iterator<Item = (&str, &'a str)> {
        let features = self.features.iter().map(move |&column| (self.names[column].as_str(), cell(column)));
        // One factor for a whole matrix, which is scaling of kind 1, takes the same solutions as none.
        let is_scalar = |name: &str, value: &str| name.starts_with("scale") && value == "1";
        features.filter(move |(name, value)| !["", "0", "none"].contains(value) && !is_scalar(name, value))
    }

    pub fn workspace_of<'a>(&self, cell: impl Fn(usize) -> &'a str) -> Workspace {
        // TransformerEngine reads -1 as the largest size.
        let size = |column: usize| cell(column).parse().unwrap_or(u64::MAX);
        let [min, max] = self.workspace.map_or([0, u64::MAX], |columns| columns.map(size));
        Workspace { min, max }
    }

    /// Why the consumer could not use `value` in `column`.
    pub fn complaint(&self, column: usize, value: &str) -> Option<String> {
        let expected = match self.rules[column] {
            rule if rule.allows(value) => return None,
            Rule::Any | Rule::Tail => return None,
            Rule::Integer(least, most) => format!("a whole number from {least} to {most}"),
            Rule::Float => "a number, with \".\" for decimals".into(),
            Rule::OneOf(words) => format!("one of {}", words.join(" ")),
            Rule::Like(Shape(expected, _)) => (*expected).into(),
        };
        Some(format!("{} is \"{}\", and must be {expected}", self.names[column], cli::excerpt(value, 60)))
    }

    /// Why `value` must not be written to `column`. It has to be usable, and also to stay in its cell.
    pub fn complaint_on_writing(&self, column: usize, value: &str) -> Option<String> {
        let may_separate = self.consumer.knows_quotes || self.rules[column] == Rule::Tail;
        let breaks = |c: char| {
            c.is_control() || (!may_separate && (c == ',' || c == '"' || c == char::from(self.delimiter)))
        };
        if value.contains(breaks) || value.trim() != value {
            let (name, consumer) = (&self.names[column], self.consumer.name);
            return Some(format!(
                "{name} is \"{}\", which {consumer} would not read as one cell",
                cli::excerpt(value, 60)
            ));
        }
        // Keys are compared as text, so 032 would shadow 32 unnoticed.
        if let (Rule::Integer(..), Ok(number)) = (self.rules[column], value.parse::<i128>())
            && number.to_string() != value
        {
            return Some(format!("{} is \"{value}\"; write it as {number}", self.names[column]));
        }
        self.complaint(column, value).filter(|_| column < self.required || !value.is_empty())
    }

    /// `value` as a cell, in quotes if it needs them.
    pub fn spell<'a>(&self, value: &'a str) -> Cow<'a, str> {
        let needs_quotes =
            self.consumer.knows_quotes && value.contains([',', '"', char::from(self.delimiter)]);
        if needs_quotes { format!("\"{}\"", value.replace('"', "\"\"")).into() } else { value.into() }
    }

    /// A new line, without the optional cells that are empty.
    pub fn line(&self, values: &[String], delimiter: u8) -> String {
        let used =
            values.iter().rposition(|value| !value.is_empty()).map_or(0, |last| last + 1).max(self.required);
        let cells: Vec<Cow<'_, str>> = values.iter().take(used).map(|value| self.spell(value)).collect();
        format!("{}{}", self.consumer.indent, cells.join(&char::from(delimiter).to_string()))
    }
}
