//! Finds or compiles an AKG case's kernel.

use std::path::PathBuf;

use akg::Case;
use anyhow::Result;
use compile::Request;
use runtimes::{Convention, Launch};

use crate::artifact::Built;
use crate::plan::{Argument, Call};
use crate::target::Target;
use crate::worker::Job;

pub fn build(job: &Job<'_>, target: &Target, case: &Case) -> Result<(Call, Built)> {
    let source = job.args.kernel.clone().unwrap_or_else(|| case.path.with_extension("c"));
    let symbol = case.name.clone();
    let mut launch = Launch {
        image: PathBuf::new(),
        symbol,
        grid: [1; 3],
        block: [1; 3],
        shared: 0,
        convention: Convention::Array,
    };
    let request = Request { source, options: vec!["-O2".into(), "-lm".into()], ..Request::default() };
    let built = Built::new(job, target, request, &mut launch)?;
    Ok((Call { launch, arguments: (0..case.arguments().len()).map(Argument::Buffer).collect() }, built))
}
