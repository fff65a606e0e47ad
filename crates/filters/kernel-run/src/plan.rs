//! What a case comes down to, whatever described it: buffers, and what they must hold afterwards.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use cli::Output;
use runtimes::{Launch, Parameter};
use tensor::{DType, Tensor, Tolerance, npy};

use crate::args::Args;

pub struct Plan {
    pub buffers: Vec<Buffer>,
    /// The buffers that hold results, in the order in which they are dumped.
    pub outputs: Vec<usize>,
}

pub struct Buffer {
    pub name: String,
    pub dtype: DType,
    pub shape: Vec<usize>,
    /// What it holds at each launch. Without it, the buffer is poisoned.
    pub content: Option<Tensor>,
    /// The content as a user gives and gets it, if the kernel takes it in another order.
    pub unpacked: Option<Tensor>,
    /// Whether the kernel may change it.
    pub is_writable: bool,
    pub expected: Option<Expected>,
}

pub struct Expected {
    pub tensor: Tensor,
    pub tolerance: Tolerance,
}

/// A kernel and its arguments.
pub struct Call {
    pub launch: Launch,
    pub arguments: Vec<Argument>,
    /// Scratch buffers of the kernel's own, which are numbered after the plan's.
    pub workspaces: Vec<Buffer>,
}

#[derive(Clone, Copy)]
pub enum Argument {
    /// The address of this one of the plan's buffers.
    Buffer(usize),
    Scalar(Parameter),
}

impl Buffer {
    /// Its size in bytes.
    pub fn bytes(&self) -> usize {
        self.dtype.size() * self.shape.iter().product::<usize>()
    }
}

impl Plan {
    /// The size of all buffers together.
    pub fn bytes(&self) -> usize {
        self.buffers.iter().map(Buffer::bytes).sum()
    }
    pub fn dump_inputs(&self, folder: &Path) -> Result<()> {
        dump(
            folder,
            "input",
            self.buffers.iter().filter_map(|buffer| buffer.unpacked.as_ref().or(buffer.content.as_ref())),
        )
    }

    pub fn dump_expected(&self, folder: &Path, kind: &str) -> Result<()> {
        let expected = self.outputs.iter().filter_map(|&output| self.buffers[output].expected.as_ref());
        dump(folder, kind, expected.map(|expected| &expected.tensor))
    }
}

/// Writes `KIND_0.npy` and so on.
pub fn dump<'a>(folder: &Path, kind: &str, tensors: impl IntoIterator<Item = &'a Tensor>) -> Result<()> {
    let unwritable = |error: std::io::Error| {
        child::machine_trouble(format!("cannot write to the folder {}: {error}", folder.display()))
    };
    std::fs::create_dir_all(folder).map_err(unwritable)?;
    for (number, tensor) in tensors.into_iter().enumerate() {
        let mut out = Output::create(Some(&file_in(folder, kind, number))).map_err(unwritable)?;
        npy::write(&mut out, tensor).and_then(|()| out.finish()).map_err(unwritable)?;
    }
    Ok(())
}

/// Refuses a dump of up to `count` tensors of each kind that could replace `input`.
pub fn refuse_to_dump_over(folder: &Path, count: usize, input: &Path) -> Result<()> {
    for kind in ["input", "output", "expected"] {
        for number in 0..count {
            cli::refuse_to_overwrite(Some(&file_in(folder, kind, number)), [input])?;
        }
    }
    Ok(())
}

fn file_in(folder: &Path, kind: &str, number: usize) -> PathBuf {
    folder.join(format!("{kind}_{number}.npy"))
}

/// The numbered input from `--inputs`, if that is given.
pub fn given_input(args: &Args, number: usize, dtype: DType, shape: &[usize]) -> Result<Option<Tensor>> {
    args.inputs.as_ref().map(|folder| npy::read(&file_in(folder, "input", number), dtype, shape)).transpose()
}

/// Refuses tensors of `bytes` in all if `--max-memory` does not allow them.
pub fn check_memory(args: &Args, case: &Path, bytes: usize) -> Result<()> {
    let gibibytes = bytes as f64 / f64::from(1 << 30);
    ensure!(
        gibibytes <= args.max_memory,
        "{}: the tensors take {gibibytes:.3} GiB, above the limit of {} GiB; --max-memory raises it",
        case.display(),
        args.max_memory
    );
    Ok(())
}
