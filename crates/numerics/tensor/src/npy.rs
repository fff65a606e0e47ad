//! NumPy's `.npy` files, versions 1 to 3, in either byte order and either axis order.

use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use regex::bytes::Regex;

use crate::{DType, Tensor};

const MAGIC: &[u8] = b"\x93NUMPY";
const HEADER_LIMIT: usize = 1 << 16;

/// Reads the file as an array of `dtype` and `shape`. Its own type may differ if that changes no integer,
/// and its shape by axes of extent 1, or by being flat.
pub fn read(path: &Path, dtype: DType, shape: &[usize]) -> Result<Tensor> {
    let load = || {
        let stored = parse(BufReader::new(File::open(path)?), shape)?;
        if stored.dtype() == dtype {
            return Ok(stored);
        }
        let is_whole = |cast: &Tensor| dtype.is_float() || cast.numbers() == stored.numbers();
        let cast = stored.cast(dtype).filter(is_whole);
        cast.with_context(|| format!("it holds {} values that {dtype} cannot", stored.dtype()))
    };
    load().with_context(|| format!("cannot read {}", path.display()))
}

fn parse(mut source: impl Read, wanted: &[usize]) -> Result<Tensor> {
    let (mut start, mut length) = ([0; 8], [0; 4]);
    ensure!(source.read_exact(&mut start).is_ok() && start.starts_with(MAGIC), "it is no .npy file");
    source.read_exact(&mut length[..if start[6] == 1 { 2 } else { 4 }]).context("it is cut off")?;
    let length = u32::from_le_bytes(length) as usize;
    ensure!(length <= HEADER_LIMIT, "its header is longer than the limit of {HEADER_LIMIT} bytes");
    let mut header = vec![0; length];
    source.read_exact(&mut header).context("it is cut off")?;
    let field = |name: &str, pattern: &str| -> Result<String> {
        let found = Regex::new(&format!(r#"(?-u)['"]{name}['"]\s*:\s*{pattern}"#))?.captures(&header);
        Ok(String::from_utf8_lossy(&found.with_context(|| format!("its header has no plain {name}"))?[1])
            .into())
    };
    let code = field("descr", r#"['"]([<>|=]\w+)['"]"#)?;
    let Some(dtype) = DType::from_code(&code[1..]) else { bail!("its type {code} is no number") };
    let extents = field("shape", r"\(([\d, L]*)\)")?;
    let extents = extents.split([',', ' ', 'L']).filter(|extent| !extent.is_empty());
    let mut shape: Vec<usize> =
        extents.map(str::parse).collect::<Result<_, _>>().context("its shape is too large")?;
    let stated = shape.clone();
    shape.retain(|&extent| extent != 1);
    ensure!(
        shape.iter().eq(wanted.iter().filter(|&&extent| extent != 1))
            || shape == [wanted.iter().product::<usize>()],
        "its shape is {stated:?}, not {wanted:?}"
    );
    let is_reversed = field("fortran_order", "(True|False)")? == "True";
    if is_reversed {
        shape.reverse();
    }
    let mut tensor = Tensor::zeros(dtype, &shape);
    source.read_exact(tensor.bytes_mut()).context("it is cut off")?;
    if code.starts_with('>') {
        tensor.bytes_mut().chunks_mut(dtype.lane().size()).for_each(<[u8]>::reverse);
    }
    if is_reversed {
        tensor = tensor.transposed(&(0..shape.len()).rev().collect::<Vec<_>>());
    }
    tensor.reshaped(wanted).context("its size differs")
}

/// Replaces the file. NumPy has no bfloat16, so that is written as float32.
pub fn write(path: &Path, tensor: &Tensor) -> Result<()> {
    let widened = (tensor.dtype() == DType::BF16).then(|| tensor.cast(DType::F32)).flatten();
    let tensor = widened.as_ref().unwrap_or(tensor);
    let shape: String = tensor.shape().iter().map(|extent| format!("{extent},")).collect();
    let order = if tensor.dtype().size() == 1 { '|' } else { '<' };
    let header = format!(
        "{{'descr': '{order}{}', 'fortran_order': False, 'shape': ({shape}), }}",
        tensor.dtype().code()
    );
    // The data starts at a multiple of 64, after 10 bytes, the header and a newline.
    let width = (header.len() + 11).next_multiple_of(64) - 11;
    let mut out = cli::Output::create(Some(path))?;
    out.write_all(&[MAGIC, &[1, 0], &(width as u16 + 1).to_le_bytes()].concat())?;
    writeln!(out, "{header:width$}")?;
    out.write_all(tensor.bytes())?;
    Ok(out.finish()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(header: &str, data: &[u8]) -> Vec<u8> {
        [MAGIC, &[1, 0, header.len() as u8, 0], header.as_bytes(), data].concat()
    }

    #[test]
    fn big_endian_columns_read_as_rows() {
        let data: Vec<u8> = [1, 4, 2, 5, 3, 6].into_iter().flat_map(i16::to_be_bytes).collect();
        let bytes = file("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }", &data);
        assert_eq!(parse(&bytes[..], &[1, 2, 3]).unwrap().numbers(), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        assert_eq!(parse(&bytes[..], &[3, 2]).unwrap_err().to_string(), "its shape is [2, 3], not [3, 2]");
        assert!((0..bytes.len()).all(|end| parse(&bytes[..end], &[2, 3]).is_err()));
    }

    #[test]
    fn objects_are_never_loaded() {
        let bytes = file("{'descr': '|O', 'fortran_order': False, 'shape': (1,), }", b"pickle");
        assert_eq!(parse(&bytes[..], &[1]).unwrap_err().to_string(), "its type |O is no number");
    }
}
