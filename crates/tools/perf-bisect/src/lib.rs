//! `perf-bisect`: finds the commit at which each case got slower, however noisy its measurements are.
//!
//! perf-gate compares the two ends. Then `culprits` chooses two commits for each round, `rounds` builds and
//! measures them, and `folder` keeps the result, until `culprits` has its answer.

mod args;
mod culprits;
mod folder;
mod rounds;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use builds::Builder;
use cli::{Exit, Output};
use compare::{Side, Sides};
use git::{Commit, Repository};
use perf_gate::{Cases, Gate, Sampler, Variant};

use args::Args;
use culprits::Search;
use folder::Folder;
use rounds::Rounds;

/// Runs the tool as a program, which starts itself again to supervise its builds.
pub fn main() -> ExitCode {
    child::keeper::serve_if_asked().unwrap_or_else(|| {
        if let Some(out) = perf_gate::out_of_rejected::<Args>() {
            Folder::withdraw_answer(&out);
        }
        cli::main(run)
    })
}

fn run(args: Args) -> Result<Exit> {
    let sampler = Sampler::new(&args.options, &args.out);
    let gate = Gate { options: &args.options, sampler: &sampler, samples_per_round: args.samples };
    let repository = Repository::here();
    let mut variants = Sides { old: Variant::default(), new: Variant::default() };
    let check = || -> Result<_> {
        gate.check_options(&variants)?;
        Ok((resolve_ends(&args, &repository)?, Cases::from_stdin()?))
    };
    let (ends, cases) = check().inspect_err(|_| Folder::withdraw_answer(&args.out))?;

    let folder = Folder::open(&args.out, args.options.resume)?;
    let builder = Builder::new(&repository, &args.build, args.options.build_timeout, &folder.logs())?;
    let compared = folder.ends.report(args.options.all, || {
        folder.begin(&builder.toolchain)?;
        let measured = folder.ends.measured_builds()?;
        variants.old.build(&args.good, &ends.old, &builder, &measured)?;
        variants.new.build(&args.bad, &ends.new, &builder, &measured)?;
        let mut comparison = gate.run(&folder.ends, &variants, &cases)?;
        for side in Side::BOTH {
            comparison.set_label(side, variants[side].label());
        }
        Ok(comparison)
    });
    compared.context("the two ends could not be compared")?;

    let range = format!("{}..{}", ends.old.hash, ends.new.hash);
    let listed = repository.ask(&[
        "rev-list",
        "--topo-order",
        "--reverse",
        "--parents",
        "--boundary",
        &range,
        "--",
    ])?;
    let listed: Vec<String> = listed.lines().map(str::to_owned).collect();
    let files = folder.ends.sample_files();
    let files = Sides { old: files.old.as_path(), new: files.new.as_path() };
    let mut search = Search::new(&args.options.judging, files, &ends.old.hash, &listed, args.max_rounds)?;
    Rounds { repository: &repository, builder: &builder, sampler: &sampler, folder: &folder }
        .run(&mut search)?;

    let mut records = Vec::new();
    let answer = search.answer(&mut records);
    folder.write_answer(&records)?;
    // As a gate's verdict does, the answer stands when the reader of a pipe leaves.
    let mut out = Output::stdout()?;
    cli::ignore_closed_pipe(out.write_all(&records).and_then(|()| out.finish()))?;
    answer
}

fn resolve_ends(args: &Args, repository: &Repository) -> Result<Sides<Commit>> {
    let Args { good, bad, .. } = args;
    let ends = Sides { old: repository.commit(good)?, new: repository.commit(bad)? };
    ensure!(ends.old.hash != ends.new.hash, "{good} and {bad} are the same commit");
    ensure!(
        repository.ask(&["merge-base", "--is-ancestor", &ends.old.hash, &ends.new.hash]).is_ok(),
        "{good} is not an ancestor of {bad}; give the older commit first, or their merge base, and fetch the \
         history between them if the clone is shallow"
    );
    Ok(ends)
}
