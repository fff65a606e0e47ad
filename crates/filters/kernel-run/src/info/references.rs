//! A case's reference results, which `--prepare` computes ahead so that the run holds its device for less time.
//!
//! They wait in the folder of `--prepared`, a file for each round, until the run has used them. A round
//! that is not there, or cannot be read, is computed by the run itself.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use akg::{Case, Expected};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tensor::{DType, Tensor, Tolerance};

use crate::args::Args;

/// The folder takes no more than this share of its disk's free space.
const DISK_SHARE: f64 = 0.25;

pub struct References<'a> {
    args: &'a Args,
    case: &'a Case,
    /// The folder of this case and these options.
    folder: Option<PathBuf>,
}

/// The first line of a file has one of these for each output. The bytes of the tensors follow, in that order.
#[derive(Serialize, Deserialize)]
struct Header {
    tensor: Layout,
    slack: Option<Layout>,
    /// The bits of the tolerance's two numbers, which text could round.
    relative: u64,
    absolute: u64,
    accepts_nan: bool,
}

#[derive(Serialize, Deserialize)]
struct Layout {
    dtype: String,
    shape: Vec<usize>,
}

impl<'a> References<'a> {
    pub fn new(args: &'a Args, case: &'a Case) -> Self {
        let parent = args.prepared.as_ref().filter(|_| args.inputs.is_none() && !args.no_check);
        let folder = parent.map(|parent| {
            let options = (env!("CARGO_PKG_VERSION"), args.seed, args.looseness, args.akg_rule);
            let key =
                format!("{options:?} {} {}", case.text, case.static_text.as_deref().unwrap_or_default());
            parent.join(blake3::hash(key.as_bytes()).to_hex())
        });
        Self { args, case, folder }
    }

    /// Whether there is a folder, with room for at least one round of this case.
    pub fn can_be_kept(&self) -> bool {
        let bytes = self.case.peak_bytes() as u64;
        self.folder.as_deref().and_then(Path::parent).is_some_and(|parent| room_in(parent) >= bytes)
    }

    /// The results for `inputs`, which are those of the round with this name.
    pub fn of(&self, round: &str, inputs: &[Arc<Tensor>]) -> Vec<Expected> {
        let path = self.folder.as_ref().map(|folder| folder.join(round));
        if let Some(Ok(kept)) = path.as_deref().map(read)
            && self.fit(&kept)
        {
            return kept;
        }
        let computed = self.case.evaluate(inputs, self.args.looseness);
        if let Some(path) = path.filter(|_| self.args.prepare.is_some()) {
            // Without the file, the run only takes longer.
            let _ = write(&path, &computed);
        }
        computed
    }

    /// Whether `results` have the shapes of the case's outputs.
    fn fit(&self, results: &[Expected]) -> bool {
        let wanted = self.case.outcomes.iter().map(|outcome| &self.case.arguments()[outcome.argument].shape);
        results.iter().map(|result| result.tensor.shape()).eq(wanted)
    }
}

impl Drop for References<'_> {
    fn drop(&mut self) {
        if let Some(folder) = self.folder.as_ref().filter(|_| self.args.prepare.is_none() && !self.args.list)
        {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

/// How many more bytes `parent` may take.
fn room_in(parent: &Path) -> u64 {
    let free = rustix::fs::statvfs(parent).map_or(0, |disk| disk.f_bavail.saturating_mul(disk.f_frsize));
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let files = entries(parent).flat_map(|case| entries(&case.path()));
    let used: u64 = files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
    ((free as f64 * DISK_SHARE) as u64).saturating_sub(used)
}

fn write(path: &Path, results: &[Expected]) -> Result<()> {
    let layout = |tensor: &Tensor| Layout { dtype: tensor.dtype().to_string(), shape: tensor.shape().into() };
    let header = |Expected { tensor, tolerance }: &Expected| Header {
        tensor: layout(tensor),
        slack: tolerance.slack.as_ref().map(layout),
        relative: tolerance.relative.to_bits(),
        absolute: tolerance.absolute.to_bits(),
        accepts_nan: tolerance.accepts_nan,
    };
    let folder = path.parent().context("a round has no folder")?;
    // An earlier round may have made it. If it cannot be made, neither can the file.
    let _ = fs::create_dir(folder);
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{}", serde_json::to_string(&results.iter().map(header).collect::<Vec<_>>())?)?;
    for result in results {
        file.write_all(result.tensor.bytes())?;
        if let Some(slack) = &result.tolerance.slack {
            file.write_all(slack.bytes())?;
        }
    }
    file.persist(path)?;
    Ok(())
}

fn read(path: &Path) -> Result<Vec<Expected>> {
    let mut file = BufReader::new(File::open(path)?);
    let size = file.get_ref().metadata()?.len();
    let mut line = String::new();
    file.read_line(&mut line)?;
    let mut next_tensor = |Layout { dtype, shape }: Layout| -> Result<Tensor> {
        let dtype = DType::parse(&dtype).map_err(anyhow::Error::msg)?;
        ensure!(tensor::size_of(dtype, &shape).is_some_and(|bytes| bytes as u64 <= size), "a cut-off file");
        let mut tensor = Tensor::zeros(dtype, &shape);
        file.read_exact(tensor.bytes_mut())?;
        Ok(tensor)
    };
    let mut results = Vec::new();
    for header in serde_json::from_str::<Vec<Header>>(&line)? {
        let tensor = next_tensor(header.tensor)?;
        let tolerance = Tolerance {
            relative: f64::from_bits(header.relative),
            absolute: f64::from_bits(header.absolute),
            slack: header.slack.map(&mut next_tensor).transpose()?,
            accepts_nan: header.accepts_nan,
        };
        results.push(Expected { tensor, tolerance });
    }
    Ok(results)
}
