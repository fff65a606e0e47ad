//! Evaluates a tree.

use crate::functions::too_long;
use crate::parse::{Clause, Node};
use crate::value::{LIST_LIMIT, Value};

/// How many list items one evaluation may make or pass on. It bounds time and memory.
const WORK_LIMIT: usize = 4 * LIST_LIMIT;

pub struct Scope<'a> {
    values: &'a [Value],
    locals: Vec<Value>,
    work: usize,
}

impl<'a> Scope<'a> {
    pub fn new(values: &'a [Value]) -> Self {
        Self { values, locals: Vec::new(), work: 0 }
    }

    pub fn eval(&mut self, node: &Node) -> Result<Value, String> {
        let value = self.value_of(node)?;
        if let Value::List(items) = &value {
            self.count_items(items)?;
        }
        Ok(value)
    }

    /// Counts `items` and the lists inside them against the limits.
    fn count_items(&mut self, items: &[Value]) -> Result<(), String> {
        self.work += items.len();
        if items.len() > LIST_LIMIT || self.work > WORK_LIMIT {
            return Err(too_long());
        }
        for item in items {
            if let Value::List(inner) = item {
                self.count_items(inner)?;
            }
        }
        Ok(())
    }

    fn value_of(&mut self, node: &Node) -> Result<Value, String> {
        match node {
            Node::Literal(value) => Ok(value.clone()),
            Node::Name(place) => self.values.get(*place).cloned().ok_or_else(|| "a name has no value".into()),
            Node::Local(place) => Ok(self.locals[*place].clone()),
            Node::List(items) => {
                items.iter().map(|item| self.eval(item)).collect::<Result<_, _>>().map(Value::List)
            }
            Node::Not(operand) => Ok(Value::Bool(!self.eval(operand)?.is_true())),
            Node::And(sides) | Node::Or(sides) => {
                let left = self.eval(&sides[0])?;
                if left.is_true() == matches!(node, Node::Or(_)) { Ok(left) } else { self.eval(&sides[1]) }
            }
            Node::Arithmetic(operator, sides) => {
                operator.apply(&self.eval(&sides[0])?, &self.eval(&sides[1])?)
            }
            Node::Chain(first, links) => {
                let mut left = self.eval(first)?;
                for (comparison, next) in links {
                    let right = self.eval(next)?;
                    if !comparison.holds(&left, &right)? {
                        return Ok(Value::Bool(false));
                    }
                    left = right;
                }
                Ok(Value::Bool(true))
            }
            Node::Choice(parts) => {
                let holds = self.eval(&parts[1])?.is_true();
                self.eval(&parts[if holds { 0 } else { 2 }])
            }
            Node::Index(parts) => {
                let list = self.eval(&parts[0])?;
                let index = self.eval(&parts[1])?;
                let items = list.items()?;
                let place =
                    index.whole().map(|place| if place < 0 { place + items.len() as i64 } else { place });
                let item = place.and_then(|place| items.get(usize::try_from(place).ok()?));
                item.cloned().ok_or_else(|| format!("{list} has no item {index}"))
            }
            Node::Call((_, function), arguments) => function(
                &arguments.iter().map(|argument| self.eval(argument)).collect::<Result<Vec<_>, _>>()?,
            ),
            Node::Comprehension(item, clauses) => {
                let mut items = Vec::new();
                self.collect(item, clauses, &mut items)?;
                Ok(Value::List(items.into()))
            }
        }
    }

    fn collect(&mut self, item: &Node, clauses: &[Clause], items: &mut Vec<Value>) -> Result<(), String> {
        match clauses.split_first() {
            None => items.push(self.eval(item)?),
            Some((Clause::If(condition), rest)) => {
                if self.eval(condition)?.is_true() {
                    self.collect(item, rest, items)?;
                }
            }
            Some((Clause::For(list), rest)) => {
                for value in self.eval(list)?.items()? {
                    self.locals.push(value.clone());
                    self.collect(item, rest, items)?;
                    self.locals.pop();
                }
            }
        }
        Ok(())
    }
}
