//! Input that is compressed, or is a spreadsheet's own file and not text.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use flate2::bufread::MultiGzDecoder;

const GZIP_START: u8 = 0x1f;
/// How the files start that people mistake for a table, and what each is.
const NOT_TEXT: [(&[u8], &str); 2] = [
    (b"PK\x03\x04", "a spreadsheet (.xlsx, .ods) or another zip archive"),
    (b"\xd0\xcf\x11\xe0", "a spreadsheet in Excel's old format (.xls)"),
];

/// The bytes of `source`, unpacked if it is gzipped. Nothing is read until they are asked for.
pub fn unpack<'a>(source: impl Read + Send + 'a) -> impl Read + Send + 'a {
    Unpacked { unread: Some(BufReader::new(source)), reader: Box::new(io::empty()) }
}

struct Unpacked<'a, R> {
    /// The source, until its first bytes have shown what it is.
    unread: Option<BufReader<R>>,
    reader: Box<dyn Read + Send + 'a>,
}

impl<'a, R: Read + Send + 'a> Read for Unpacked<'a, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(source) = &mut self.unread {
            let start = source.fill_buf()?;
            if let Some((_, what)) = NOT_TEXT.iter().find(|(mark, _)| start.starts_with(mark)) {
                return Err(io::Error::new(
                    ErrorKind::InvalidData,
                    format!("it is {what}; save the table as CSV"),
                ));
            }
            // A slow pipe may have given only the first byte, which starts no text.
            let is_gzip = matches!(start, [GZIP_START] | [GZIP_START, 0x8b, ..]);
            if let Some(source) = self.unread.take() {
                self.reader = if is_gzip { Box::new(MultiGzDecoder::new(source)) } else { Box::new(source) };
            }
        }
        self.reader.read(buffer)
    }
}
