//! From tokens to a tree, by precedence climbing.

use crate::functions::{self, Named};
use crate::operators::{Arithmetic, Comparison};
use crate::tokens::{self, Token};
use crate::value::Value;

/// How deep a tree may be, so that neither parsing nor evaluating can exhaust the stack.
const DEPTH_LIMIT: usize = 200;
const KEYWORDS: [&str; 7] = ["and", "or", "not", "in", "if", "else", "for"];

// How tightly operators bind; those of `Arithmetic` lie between the last two.
const CHOICE: u8 = 1;
const OR: u8 = 2;
const AND: u8 = 3;
const NOT: u8 = 4;
const COMPARISON: u8 = 5;
const SIGN: u8 = 12;

#[derive(Clone, Debug)]
pub enum Node {
    Literal(Value),
    /// One of the caller's names.
    Name(usize),
    /// The variable of the n-th enclosing `for`, from the outside.
    Local(usize),
    List(Vec<Node>),
    Not(Box<Node>),
    And(Box<[Node; 2]>),
    Or(Box<[Node; 2]>),
    Arithmetic(Arithmetic, Box<[Node; 2]>),
    /// A chain of comparisons, such as `a < b <= c`.
    Chain(Box<Node>, Vec<(Comparison, Node)>),
    /// `a if condition else b`, with its parts in that order.
    Choice(Box<[Node; 3]>),
    Index(Box<[Node; 2]>),
    Call(Named, Vec<Node>),
    Comprehension(Box<Node>, Vec<Clause>),
}

#[derive(Clone, Debug)]
pub enum Clause {
    For(Node),
    If(Node),
}

/// What stands between two brackets.
enum Sequence {
    Comprehension(Node),
    Items(Vec<Node>),
}

impl Sequence {
    fn into_list(self) -> Node {
        match self {
            Self::Comprehension(node) => node,
            Self::Items(items) => Node::List(items),
        }
    }
}

/// The tree, and the places of the `names` that it uses.
pub fn parse(text: &str, names: &[&str]) -> Result<(Node, Vec<usize>), String> {
    let tokens = tokens::split(text)?;
    let mut parser = Parser { tokens: &tokens, at: 0, depth: 0, names, locals: Vec::new(), uses: Vec::new() };
    let root = parser.expression(CHOICE)?;
    if parser.at < tokens.len() {
        return Err(parser.unexpected("an operator"));
    }
    parser.uses.sort_unstable();
    parser.uses.dedup();
    Ok((root, parser.uses))
}

struct Parser<'a> {
    tokens: &'a [Token<'a>],
    at: usize,
    depth: usize,
    names: &'a [&'a str],
    locals: Vec<&'a str>,
    uses: Vec<usize>,
}

impl<'a> Parser<'a> {
    fn word_at(&self, at: usize) -> &'a str {
        match self.tokens.get(at) {
            Some(Token::Word(word)) => word,
            _ => "",
        }
    }

    fn take(&mut self, word: &str) -> bool {
        let is_next = self.word_at(self.at) == word;
        self.at += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, word: &str) -> Result<(), String> {
        if self.take(word) { Ok(()) } else { Err(self.unexpected(word)) }
    }

    fn unexpected(&self, wanted: &str) -> String {
        match self.tokens.get(self.at) {
            Some(Token::Word(word)) => format!("expected {wanted} before {word:.40}"),
            Some(Token::Literal(value)) => format!("expected {wanted} before {:.40}", value.to_string()),
            None => format!("expected {wanted} at the end"),
        }
    }

    fn descend(&mut self) -> Result<(), String> {
        self.depth += 1;
        if self.depth > DEPTH_LIMIT {
            return Err(format!("more than the limit of {DEPTH_LIMIT} nested or chained operations"));
        }
        Ok(())
    }

    /// An expression of the operators that bind at least as tightly as `least`.
    fn expression(&mut self, least: u8) -> Result<Node, String> {
        let depth = self.depth;
        self.descend()?;
        let mut left = self.operand()?;
        loop {
            let arithmetic = Arithmetic::parse(self.word_at(self.at)).filter(|(_, level)| *level >= least);
            left = if self.take("[") {
                let index = self.expression(CHOICE)?;
                self.expect("]")?;
                Node::Index([left, index].into())
            } else if let Some((operator, level)) = arithmetic {
                self.at += 1;
                let right = self.expression(if operator == Arithmetic::Power { SIGN } else { level + 1 })?;
                Node::Arithmetic(operator, [left, right].into())
            } else if least <= COMPARISON && self.comparison().is_some() {
                let mut links = Vec::new();
                while let Some(comparison) = self.comparison() {
                    self.at += if comparison == Comparison::NotIn { 2 } else { 1 };
                    links.push((comparison, self.expression(COMPARISON + 1)?));
                }
                Node::Chain(left.into(), links)
            } else if least <= AND && self.take("and") {
                Node::And([left, self.expression(AND + 1)?].into())
            } else if least <= OR && self.take("or") {
                Node::Or([left, self.expression(OR + 1)?].into())
            } else if least <= CHOICE && self.take("if") {
                let condition = self.expression(OR)?;
                self.expect("else")?;
                Node::Choice([left, condition, self.expression(CHOICE)?].into())
            } else {
                self.depth = depth;
                return Ok(left);
            };
            self.descend()?;
        }
    }

    fn comparison(&self) -> Option<Comparison> {
        Comparison::parse(self.word_at(self.at), self.word_at(self.at + 1))
    }

    fn operand(&mut self) -> Result<Node, String> {
        if let Some(Token::Literal(value)) = self.tokens.get(self.at) {
            self.at += 1;
            return Ok(Node::Literal(value.clone()));
        }
        let word = self.word_at(self.at);
        self.at += 1;
        let from = |start: i64, operator: Arithmetic, operand: Node| {
            Node::Arithmetic(operator, [Node::Literal(Value::Int(start)), operand].into())
        };
        Ok(match word {
            "not" => Node::Not(self.expression(NOT)?.into()),
            "!" => Node::Not(self.expression(SIGN)?.into()),
            "-" => from(0, Arithmetic::Subtract, self.expression(SIGN)?),
            "+" => from(0, Arithmetic::Add, self.expression(SIGN)?),
            "~" => from(-1, Arithmetic::Xor, self.expression(SIGN)?),
            "[" => self.sequence("]")?.into_list(),
            "(" => match self.sequence(")")? {
                Sequence::Items(mut items) if items.len() == 1 && self.word_at(self.at - 2) != "," => {
                    items.remove(0)
                }
                other => other.into_list(),
            },
            _ if !tokens::is_name(word) || KEYWORDS.contains(&word) => {
                self.at -= 1;
                return Err(self.unexpected("a value"));
            }
            _ if self.take("(") => {
                let function = functions::find(word)?;
                let arguments = match self.sequence(")")? {
                    Sequence::Comprehension(node) => vec![node],
                    Sequence::Items(items) => items,
                };
                Node::Call(function, arguments)
            }
            _ => self.name(word)?,
        })
    }

    fn name(&mut self, word: &str) -> Result<Node, String> {
        if let Some(local) = self.locals.iter().rposition(|local| *local == word) {
            return Ok(Node::Local(local));
        }
        let place = self.names.iter().position(|name| *name == word).ok_or_else(|| {
            match self.names.iter().find(|name| name.eq_ignore_ascii_case(word)) {
                Some(name) => format!("unknown name {word}; letter case counts, and there is {name}"),
                None if self.names.is_empty() => format!("unknown name {word:.60}"),
                None => format!("unknown name {word:.60}; there are {:.300}", self.names.join(", ")),
            }
        })?;
        self.uses.push(place);
        Ok(Node::Name(place))
    }

    /// What stands before the closing bracket: a comprehension, or else its items.
    fn sequence(&mut self, close: &str) -> Result<Sequence, String> {
        if let Some(first_clause) = self.find_for() {
            return self.comprehension(first_clause, close).map(Sequence::Comprehension);
        }
        let mut items = Vec::new();
        while !self.take(close) {
            items.push(self.expression(CHOICE)?);
            if self.word_at(self.at) != close && !self.take(",") {
                return Err(self.unexpected(close));
            }
        }
        Ok(Sequence::Items(items))
    }

    fn find_for(&self) -> Option<usize> {
        let mut open = 0_usize;
        for at in self.at..self.tokens.len() {
            match self.word_at(at) {
                "(" | "[" => open += 1,
                ")" | "]" => open = open.checked_sub(1)?,
                "," if open == 0 => return None,
                "for" if open == 0 => return Some(at),
                _ => {}
            }
        }
        None
    }

    /// The clauses are read first, since they bind the names in the item before them.
    fn comprehension(&mut self, first_clause: usize, close: &str) -> Result<Node, String> {
        let start = self.at;
        let outer = self.locals.len();
        let mut clauses = Vec::new();
        self.at = first_clause;
        while !self.take(close) {
            self.descend()?;
            if self.take("if") {
                clauses.push(Clause::If(self.expression(OR)?));
                continue;
            }
            self.expect("for").map_err(|_| self.unexpected(close))?;
            let variable = self.word_at(self.at);
            if !tokens::is_name(variable) {
                return Err(self.unexpected("a name"));
            }
            self.at += 1;
            self.expect("in")?;
            clauses.push(Clause::For(self.expression(OR)?));
            self.locals.push(variable);
        }
        let end = std::mem::replace(&mut self.at, start);
        let item = self.expression(CHOICE)?;
        self.expect("for")?;
        self.at = end;
        self.locals.truncate(outer);
        Ok(Node::Comprehension(item.into(), clauses))
    }
}
