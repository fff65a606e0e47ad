//! Finds the JSON documents that the ordinary parser refuses, as benchmark tools really leave them: with bare `NaN`, with the program's
//! own prints before, inside and after them, or cut off. No JSON library reads that.

use serde_json::{Map, Value};

const DEPTH_LIMIT: usize = 64;
/// A key that marks an object whose end never came.
const CUT: &str = "\0cut";
/// How Google Benchmark opens an entry, right after a print that has no newline.
const ENTRY_START: &str = "    {";

/// Whether the log ended inside `object`.
pub fn is_cut(object: &Value) -> bool {
    object.get(CUT).is_some()
}

/// An object of which nothing is left.
pub fn cut_object() -> Value {
    Map::from_iter([(CUT.into(), Value::Null)]).into()
}

enum Token {
    Open(Value),
    Close,
    Key(String),
    Scalar(Value),
}

/// A container that is being filled, and the key of the value to come.
struct Open(Value, Option<String>);

/// Assembles the JSON documents of one log from its lines.
pub struct Documents {
    /// Whether a top-level key marks a document as a benchmark tool's.
    is_tool_key: fn(&str) -> bool,
    /// The containers that have begun and not ended, from the outermost.
    open: Vec<Open>,
    /// Whether the open document has shown a key of a benchmark tool.
    is_from_tool: bool,
    is_indented: bool,
    /// A tool's document, set aside until it is clear whether a new brace starts a print or the next document.
    interrupted: Option<Box<Self>>,
}

impl Documents {
    pub fn new(is_tool_key: fn(&str) -> bool) -> Self {
        Self { is_tool_key, open: Vec::new(), is_from_tool: false, is_indented: false, interrupted: None }
    }
    /// Takes a line, adds the documents that it ends to `done`, and says whether it is a tool's JSON.
    pub fn line(&mut self, line: &str, done: &mut Vec<Value>) -> bool {
        // A brace at the start of a line begins a print, or the next run's document after one that was cut off.
        let is_entry =
            matches!(self.open.last(), Some(Open(Value::Array(_), _))) && line.contains("\"real_time\":");
        if line.starts_with('{')
            && !line.ends_with(ENTRY_START)
            && ((self.is_indented && !is_entry) || line.starts_with("{\"context\""))
        {
            if self.is_from_tool && !self.open.is_empty() {
                let earlier = std::mem::replace(self, Self::new(self.is_tool_key));
                self.interrupted = Some(Box::new(earlier));
            }
            self.cut(done);
        }
        let first = done.len();
        let is_tool_line = self.read(line, done);
        match self.interrupted.take_if(|_| self.is_from_tool || self.open.is_empty()) {
            Some(mut earlier) if self.is_from_tool => {
                let later = done.split_off(first);
                earlier.cut(done);
                done.extend(later);
            }
            Some(earlier) => *self = *earlier,
            None => {}
        }
        is_tool_line
    }

    fn read(&mut self, line: &str, done: &mut Vec<Value>) -> bool {
        if self.open.is_empty() {
            let Some(start) = start_of_document(line) else { return false };
            self.is_from_tool = false;
            self.is_indented = false;
            self.apply(tokens(&line[start..]).0, done);
            return self.is_from_tool;
        }
        let (all, is_json) = tokens(line);
        if is_json {
            self.is_indented |= line.starts_with([' ', '\t']);
            self.apply(all, done);
            return self.is_from_tool;
        }
        if self.is_from_tool {
            self.apply(salvage(line), done);
        } else {
            self.open.clear();
        }
        false
    }

    /// Whether a document has begun and not ended.
    pub fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    /// Takes the end of the log.
    pub fn finish(&mut self, done: &mut Vec<Value>) {
        if let Some(mut earlier) = self.interrupted.take() {
            earlier.cut(done);
        }
        self.cut(done);
    }

    /// Ends every open container, and marks the objects among them as cut off.
    fn cut(&mut self, done: &mut Vec<Value>) {
        while let Some(Open(container, _)) = self.open.last_mut() {
            if let Value::Object(fields) = container {
                fields.insert(CUT.into(), Value::Null);
            }
            self.apply(vec![Token::Close], done);
        }
    }

    fn apply(&mut self, tokens: Vec<Token>, done: &mut Vec<Value>) {
        for token in tokens {
            let value = match token {
                Token::Open(_) if self.open.len() == DEPTH_LIMIT => return self.cut(done),
                Token::Open(container) => {
                    self.open.push(Open(container, None));
                    continue;
                }
                Token::Key(key) => {
                    self.is_from_tool |= self.open.len() == 1 && (self.is_tool_key)(&key);
                    if let Some(Open(_, next_key)) = self.open.last_mut() {
                        *next_key = Some(key);
                    }
                    continue;
                }
                Token::Close => self.open.pop().map_or(Value::Null, |open| open.0),
                Token::Scalar(value) => value,
            };
            match self.open.last_mut() {
                Some(Open(Value::Array(items), _)) => items.push(value),
                Some(Open(Value::Object(fields), key)) => {
                    if let Some(key) = key.take() {
                        fields.insert(key, value);
                    }
                }
                _ if value.is_object() => done.push(value),
                _ => {}
            }
        }
    }
}

/// Whether a brace that `rest` follows could start a document.
pub fn could_start(rest: &[u8]) -> bool {
    rest.iter().find(|&&byte| byte != b' ').is_none_or(|&byte| byte == b'"' || !byte.is_ascii_graphic())
}

fn start_of_document(line: &str) -> Option<usize> {
    let first = memchr::memchr(b'{', line.as_bytes())?;
    let opens = |&(at, _): &(usize, &str)| {
        matches!(line[first + at + 1..].trim_start().bytes().next(), None | Some(b'"'))
    };
    line[first..].match_indices('{').find(opens).map(|(at, _)| first + at)
}

/// The JSON in a line that is not all JSON. Google Benchmark leaves an entry's last line open, so a print
/// lands right after the brace; and before version 1.5 it did not escape quotes.
fn salvage(line: &str) -> Vec<Token> {
    let text = line.trim().trim_end_matches(',');
    let field = text.strip_prefix('"').and_then(|text| text.strip_suffix('"')?.split_once("\": \""));
    match field {
        Some((key, value)) => vec![Token::Key(key.into()), Token::Scalar(value.into())],
        None if line.starts_with("    }") => vec![Token::Close],
        None if line.ends_with(ENTRY_START) => vec![Token::Open(Map::new().into())],
        None => Vec::new(),
    }
}

/// The JSON tokens at the start of a line, and whether they make up the whole line.
fn tokens(mut rest: &str) -> (Vec<Token>, bool) {
    let mut tokens = Vec::new();
    loop {
        rest = rest.trim_start_matches([' ', '\t', ',']);
        let token = match rest.bytes().next() {
            None => return (tokens, true),
            Some(b'{') => Some((Token::Open(Map::new().into()), &rest[1..])),
            Some(b'[') => Some((Token::Open(Value::Array(Vec::new())), &rest[1..])),
            Some(b'}' | b']') => Some((Token::Close, &rest[1..])),
            Some(b'"') => string(rest),
            Some(_) => bare_word(rest),
        };
        let Some((token, after)) = token else { return (tokens, false) };
        tokens.push(token);
        rest = after;
    }
}

fn string(text: &str) -> Option<(Token, &str)> {
    let mut is_escaped = false;
    let length = text.bytes().skip(1).position(|byte| {
        let is_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    })?;
    let (quoted, rest) = text.split_at(length + 2);
    let content = serde_json::from_str(quoted).unwrap_or_else(|_| quoted[1..=length].to_owned());
    Some(match rest.trim_start().strip_prefix(':') {
        Some(rest) => (Token::Key(content), rest),
        None => (Token::Scalar(content.into()), rest),
    })
}

/// Reads a number, `true`, `false` or `null`. A number that is not finite, such as `NaN`, becomes a string.
fn bare_word(text: &str) -> Option<(Token, &str)> {
    let (word, rest) = text.split_at(text.find([' ', '\t', ',', '}', ']']).unwrap_or(text.len()));
    let value = match word {
        "true" | "false" => Value::Bool(word == "true"),
        "null" => Value::Null,
        _ => serde_json::Number::from_f64(word.parse().ok()?).map_or_else(|| word.into(), Value::Number),
    };
    Some((Token::Scalar(value), rest))
}
