//! A case's kernel, compiled and ready to call in the way that its compiler intended.

use std::path::Path;

use akg::Case;
use anyhow::{Context, Result, ensure};
use compile::akg::Backend;
use compile::{Compiler, Request};
use devices::Kind;
use records::Status;
use runtimes::{Convention, Launch, Parameter, Tiles};
use tensor::DType;

use super::compiler;
use super::metadata::Metadata;
use super::origin::Origin;
use crate::artifact::Built;
use crate::fault::Fault;
use crate::plan::{Argument, Buffer, Call};
use crate::target::Target;
use crate::worker::Job;

pub fn build(job: &mut Job<'_>, target: &Target, case: &Case, origin: Origin<'_>) -> Result<(Call, Built)> {
    let mut shapes: Vec<Vec<usize>> =
        case.arguments().iter().map(|argument| argument.shape.clone()).collect();
    let mut launch = Launch::new(case.name.clone(), Convention::Array);
    let (path, built) = match origin {
        Origin::Command(command) => {
            let (path, built) = compiler::compile(job, &compiler::Goal::of(target), case, command)?;
            launch.image.clone_from(&path);
            (path, built)
        }
        Origin::File(path) => {
            let built = Built::new(job, target, request(&path, target.kind), &mut launch, || ())?;
            (path, built)
        }
    };
    built.describe(&case.name, &mut job.record);
    let metadata = Metadata::beside(&path, &case.name)?;
    let place = || metadata.path.display().to_string();
    let is_dynamic = metadata.is_dynamic.unwrap_or(case.is_dynamic);
    let mut sizes =
        if is_dynamic { metadata.bind(&mut shapes).with_context(place)? } else { Default::default() };
    let scratch = metadata.workspace.size.iter().fold(0_usize, |sum, &size| sum.saturating_add(size));
    crate::plan::check_memory(job.args, &metadata.path, scratch.saturating_add(case.peak_bytes()))?;
    shapes.extend(metadata.workspace.size.iter().map(|&size| vec![size]));
    let mut arguments: Vec<Argument> = (0..shapes.len()).map(Argument::Buffer).collect();
    if target.kind.is_gpu() {
        ensure!(metadata.exists, "there is no {} with the kernel's launch sizes", place());
        if is_dynamic {
            metadata.choose_tiles(&job.args.tiles, &mut sizes).with_context(place)?;
            arguments = memrefs(&shapes);
            arguments.extend(sizes.tiles.iter().map(|&(_, size)| word(size as u64)));
        }
        launch.grid = metadata.extents("blockIdx", &sizes).with_context(place)?;
        launch.block = metadata.extents("threadIdx", &sizes).with_context(place)?;
        launch.symbol = metadata.kernel_name.clone().unwrap_or_else(|| format!("{}_kernel", case.name));
    } else {
        if is_dynamic {
            launch.convention = Convention::Shaped(shapes);
        }
        if target.kind == Kind::Cpu {
            let detected = detect_convention(job, &metadata, &mut launch);
            built.discard_if_refused(&detected);
            detected?;
        } else {
            launch.grid[0] = metadata.block_dim.unwrap_or(Backend::of(target.kind).default_blocks());
        }
    }
    let workspaces = metadata.workspace.size.iter().enumerate().map(|(number, &size)| Buffer {
        name: format!("workspace {number}"),
        dtype: DType::U8,
        shape: vec![size],
        content: None,
        unpacked: None,
        is_writable: true,
        expected: None,
    });
    // The AKG-MLIR that passes tiles by value is the one that calls its kernels object files, the dynamic ones too.
    if metadata.bin_file_suffix.as_deref() == Some(".o") {
        launch.tiles = Tiles::ByValue;
    }
    Ok((Call { launch, arguments, workspaces: workspaces.collect() }, built))
}

fn request(source: &Path, kind: Kind) -> Request {
    let options = if kind == Kind::Cpu { vec!["-O2".into(), "-lm".into()] } else { Vec::new() };
    Request { compiler: Compiler::default_for(kind), source: source.into(), options, ..Request::default() }
}

/// AKG-MLIR exports `K`, although its JSON says `K_kernel`. Only classic AKG exports that alone.
fn detect_convention(job: &Job<'_>, metadata: &Metadata, launch: &mut Launch) -> Result<()> {
    job.enter("loading the kernel")?;
    let exports = |symbol: &str| job.watched(|| runtimes::exports(&launch.image, symbol));
    if exports(&launch.symbol)? {
        return Ok(());
    }
    let classic = metadata.kernel_name.clone().unwrap_or_else(|| format!("{}_kernel", launch.symbol));
    if !exports(&classic)? {
        let reason =
            format!("there is no function {} or {classic}; in C++ declare it extern \"C\"", launch.symbol);
        return Err(Fault::error(Status::Failed, reason));
    }
    (launch.symbol, launch.convention) = (classic, Convention::Callbacks);
    Ok(())
}

/// For each buffer, the address that was allocated and the aligned one, which are the same, and its layout.
fn memrefs(shapes: &[Vec<usize>]) -> Vec<Argument> {
    let memref = |(number, shape): (usize, &Vec<usize>)| {
        [Argument::Buffer(number); 2].into_iter().chain(runtimes::layout(shape).into_iter().map(word))
    };
    shapes.iter().enumerate().flat_map(memref).collect()
}

fn word(bits: u64) -> Argument {
    Argument::Scalar(Parameter::word(bits))
}
