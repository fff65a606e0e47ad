//! Which formats and rules to look for.

use std::rc::Rc;

use anyhow::Result;

use crate::args::Args;
use crate::formats::rule::Rule;

/// What the command line asks for.
#[derive(Default)]
pub struct Choice {
    pub format: Option<String>,
    pub rules: Vec<Rc<Rule>>,
}

impl Choice {
    pub fn new(args: &Args) -> Result<Self> {
        let files = args.rule.iter().map(|path| Rule::load(path));
        let rules = files.chain(args.r#match.iter().map(|pattern| Rule::of_match(pattern)));
        Ok(Self {
            format: args.format.clone(),
            rules: rules.map(|rule| rule.map(Rc::new)).collect::<Result<_>>()?,
        })
    }

    /// Whether `--format` names `name`.
    pub fn is(&self, name: &str) -> bool {
        self.format.as_ref().is_some_and(|format| format.eq_ignore_ascii_case(name))
    }

    /// What was looked for, as a message that nothing was found names it.
    pub fn describe(&self) -> String {
        let formats = self.format.as_deref().unwrap_or("a known format");
        if self.rules.is_empty() { formats.into() } else { format!("your pattern or {formats}") }
    }
}
