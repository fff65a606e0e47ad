//! Finds JSON documents in a log, as benchmark tools really leave them: with bare `NaN`, with the program's
//! own prints before, inside and after them, or cut off. No JSON library reads that.

use serde_json::{Map, Value};

const DEPTH_LIMIT: usize = 64;
/// A key that marks an object whose end never came.
const CUT: &str = "\0cut";
/// How Google Benchmark opens an entry, right after a print that has no newline.
const ENTRY_START: &str = "    {";
/// A document that starts with one of these keys is a benchmark tool's.
const KNOWN_KEYS: [&str; 6] = ["context", "benchmarks", "results", "meta", "devices", "machine_info"];

/// Whether the log ended inside `object`.
pub fn is_cut(object: &Value) -> bool {
    object.get(CUT).is_some()
}

enum Token {
    Open(Value),
    Close,
    Key(String),
    Scalar(Value),
}

/// A container that is being filled, and the key of the value to come.
struct Open(Value, Option<String>);

#[derive(Default)]
pub struct Documents {
    open: Vec<Open>,
    is_known: bool,
    is_indented: bool,
    /// A tool's document, set aside until it shows whether a brace began the program's own print.
    interrupted: Option<Box<Self>>,
}

impl Documents {
    /// Takes a line, adds the documents that it ends to `done`, and says whether it is a tool's JSON.
    pub fn line(&mut self, line: &str, done: &mut Vec<Value>) -> bool {
        // Either a print, or the next run's document after one that was cut off.
        if line.starts_with('{')
            && !line.ends_with(ENTRY_START)
            && (self.is_indented || line.starts_with("{\"context\""))
        {
            if self.is_known && !self.open.is_empty() {
                self.interrupted = Some(Box::new(std::mem::take(self)));
            }
            self.cut(done);
        }
        let first = done.len();
        let is_tools = self.read(line, done);
        match self.interrupted.take_if(|_| self.is_known || self.open.is_empty()) {
            Some(mut earlier) if self.is_known => {
                let later = done.split_off(first);
                earlier.cut(done);
                done.extend(later);
            }
            Some(earlier) => *self = *earlier,
            None => {}
        }
        is_tools
    }

    fn read(&mut self, line: &str, done: &mut Vec<Value>) -> bool {
        if self.open.is_empty() {
            let Some(start) = start_of_document(line) else { return false };
            (self.is_known, self.is_indented) = (false, false);
            self.apply(tokens(&line[start..]).0, done);
            return self.is_known;
        }
        let (all, is_json) = tokens(line);
        if is_json {
            self.is_indented |= line.starts_with([' ', '\t']);
            self.apply(all, done);
            return self.is_known;
        }
        if self.is_known {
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
        self.interrupted.take().into_iter().for_each(|mut earlier| earlier.cut(done));
        self.cut(done);
    }

    fn cut(&mut self, done: &mut Vec<Value>) {
        while let Some(Open(container, _)) = self.open.last_mut() {
            container.as_object_mut().map(|object| object.insert(CUT.into(), Value::Null));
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
                    self.is_known |= self.open.len() == 1 && KNOWN_KEYS.contains(&key.as_str());
                    self.open.last_mut().map(|open| open.1.replace(key));
                    continue;
                }
                Token::Close => self.open.pop().map_or(Value::Null, |open| open.0),
                Token::Scalar(value) => value,
            };
            match self.open.last_mut() {
                Some(Open(Value::Array(items), _)) => items.push(value),
                Some(Open(Value::Object(fields), key)) => fields.extend(key.take().map(|key| (key, value))),
                _ => done.extend(Some(value).filter(Value::is_object)),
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

/// The tokens up to the first thing that is none, and whether that is the end of the line.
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

/// A number that is not finite is kept as its word.
fn bare_word(text: &str) -> Option<(Token, &str)> {
    let (word, rest) = text.split_at(text.find([' ', '\t', ',', '}', ']']).unwrap_or(text.len()));
    let value = match word {
        "true" | "false" => Value::Bool(word == "true"),
        "null" => Value::Null,
        _ => serde_json::Number::from_f64(word.parse().ok()?).map_or_else(|| word.into(), Value::Number),
    };
    Some((Token::Scalar(value), rest))
}
