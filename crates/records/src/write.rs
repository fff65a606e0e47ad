//! Writing records as JSON lines and CSV.

use std::io::{self, Write};

use crate::{Kind, Value, spreadsheet};

/// Writes fields as one JSON object and a newline.
pub fn write_json<'a>(
    out: &mut impl Write,
    fields: impl IntoIterator<Item = (&'a str, Value<'a>)>,
) -> io::Result<()> {
    out.write_all(b"{")?;
    for (index, (name, value)) in fields.into_iter().enumerate() {
        if index > 0 {
            out.write_all(b",")?;
        }
        serde_json::to_writer(&mut *out, name)?;
        out.write_all(b":")?;
        match value.kind {
            Kind::Text => serde_json::to_writer(&mut *out, value.text)?,
            Kind::Number | Kind::Json => out.write_all(value.text.as_bytes())?,
        }
    }
    out.write_all(b"}\n")
}

/// Writes CSV rows in which text is safe to open in a spreadsheet.
pub struct CsvWriter<W: Write>(csv::Writer<W>);

impl<W: Write> CsvWriter<W> {
    /// A writer with LF line ends.
    pub fn new(out: W) -> Self {
        Self(csv::Writer::from_writer(out))
    }

    /// A writer with CRLF line ends, as Python writes them.
    pub fn with_crlf(out: W) -> Self {
        Self(csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(out))
    }

    /// Writes the column names.
    pub fn header<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) -> io::Result<()> {
        self.row(names.into_iter().map(|name| Some(Value::text(name))))
    }

    /// Writes one row; `None` is an empty cell.
    pub fn row<'a>(&mut self, cells: impl IntoIterator<Item = Option<Value<'a>>>) -> io::Result<()> {
        for cell in cells {
            match cell {
                Some(Value { kind: Kind::Text, text }) if spreadsheet::needs_guard(text) => {
                    self.0.write_field(format!("'{text}"))
                }
                _ => self.0.write_field(cell.map_or("", |value| value.text)),
            }
            .map_err(io_error)?;
        }
        self.0.write_record(None::<&[u8]>).map_err(io_error)
    }

    /// Hands everything to the underlying writer.
    pub fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// The crate's own conversion hides the kind, by which a closed pipe is known.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
