//! Writing records as JSON lines and CSV.

use std::io::{self, Write};

use crate::record::{Kind, Value};
use crate::spreadsheet;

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
pub struct CsvWriter<W: Write> {
    writer: csv::Writer<W>,
    /// A whole row is written much faster than its cells one by one.
    row: csv::ByteRecord,
}

impl<W: Write> CsvWriter<W> {
    /// A writer with LF line ends.
    pub fn new(out: W) -> Self {
        Self::ending_in(csv::Terminator::Any(b'\n'), out)
    }

    /// A writer with CRLF line ends, as Python writes them.
    pub fn with_crlf(out: W) -> Self {
        Self::ending_in(csv::Terminator::CRLF, out)
    }

    fn ending_in(terminator: csv::Terminator, out: W) -> Self {
        // The crate searches the rest of a cell again for each buffer that it fills, and a cell can hold a log.
        let writer =
            csv::WriterBuilder::new().terminator(terminator).buffer_capacity(1 << 20).from_writer(out);
        Self { writer, row: csv::ByteRecord::new() }
    }

    /// Writes the column names.
    pub fn header<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) -> io::Result<()> {
        self.row(names.into_iter().map(|name| Some(Value::text(name))))
    }

    /// Writes one row; `None` is an empty cell.
    pub fn row<'a>(&mut self, cells: impl IntoIterator<Item = Option<Value<'a>>>) -> io::Result<()> {
        self.row.clear();
        for cell in cells {
            match cell {
                Some(Value { kind: Kind::Text, text }) if spreadsheet::needs_guard(text) => {
                    self.row.push_field(format!("'{text}").as_bytes());
                }
                _ => self.row.push_field(cell.map_or("", |value| value.text).as_bytes()),
            }
        }
        self.writer.write_byte_record(&self.row).map_err(io_error)
    }

    /// Hands everything to the underlying writer.
    pub fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// The crate's own conversion hides the kind, by which a closed pipe is known.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
