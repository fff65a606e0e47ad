//! `perf-bisect`: finds the commit at which each case got slower, however noisy its measurements are.
//!
//! perf-gate compares the two ends. Then `culprits` chooses two of the `suspects` for each round, `rounds` builds and
//! measures them, and `folder` keeps the result, until `culprits` has its answer.

mod args;
mod culprits;
mod folder;
mod rounds;
mod suspects;

use std::collections::HashSet;
use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use cli::{Exit, Output};
use compare::{Side, Sides};
use git::{Commit, Repository};
use perf_gate::{Cases, Checkout, Gate, Sampler, Variant};
use records::{Record, field};

use args::Args;
use culprits::Search;
use folder::Folder;
use rounds::Rounds;

/// Runs the tool as a program, which starts itself again to supervise its builds.
pub fn main() -> ExitCode {
    child::keeper::serve_if_asked().unwrap_or_else(|| perf_gate::defaults::main(run, Folder::withdraw_answer))
}

fn run(args: Args) -> Result<Exit> {
    let sampler = Sampler::new(&args.options, &args.out);
    let gate = Gate { options: &args.options, sampler: &sampler, samples_per_round: args.samples };
    let repository = Repository::here();
    let mut variants = Sides { old: Variant::default(), new: Variant::default() };
    let check = || -> Result<_> {
        gate.check_options(&variants)?;
        let ends = resolve_ends(&args, &repository)?;
        Ok((suspects::list(&repository, &ends, &args)?, ends, Cases::given(&args.options)?))
    };
    let (suspects, ends, cases) = check().inspect_err(|_| Folder::withdraw_answer(&args.out))?;

    let folder = Folder::open(&args.out, args.options.resume)?;
    let mut checkout = Checkout::open(args.build.as_deref(), &args.options, &cases, &folder.logs())?;
    if args.incremental {
        checkout.builder.make_incremental();
    }
    let compared = folder.ends.report(args.options.all, || {
        folder.begin(&checkout.builder.toolchain)?;
        let measured = folder.ends.measured_builds()?;
        checkout.build(&mut variants.old, &args.good, &ends.old, &measured)?;
        checkout.build(&mut variants.new, &args.bad, &ends.new, &measured)?;
        let _loan = checkout.lend(&variants, &[])?;
        let mut comparison = gate.run(&folder.ends, &variants, &cases)?;
        for side in Side::BOTH {
            comparison.set_label(side, variants[side].label());
        }
        Ok(comparison)
    });
    compared.context("the two ends could not be compared")?;

    let files = folder.ends.sample_files();
    let files = Sides { old: files.old.as_path(), new: files.new.as_path() };
    let mut search =
        Search::new(&args.options.judging, files, &ends.old.hash, &suspects.listed, args.max_rounds)?;
    for hash in &suspects.passed_over {
        search.mark_unbuildable(hash);
    }
    if args.options.timeout.is_none() {
        sampler.timeout.set(rounds::time_limit(&files)?.min(sampler.timeout.get()));
    }
    Rounds { checkout: &checkout, sampler: &sampler, folder: &folder }.run(&mut search)?;

    let mut records = Vec::new();
    let answer = search.answer(&mut records);
    let records = with_authors(&records, &repository)?;
    folder.write_answer(&records)?;
    // As a gate's verdict does, the answer stands when the reader of a pipe leaves.
    let mut out = Output::stdout()?;
    cli::ignore_closed_pipe(out.write_all(&records).and_then(|()| out.finish()))?;
    answer
}

/// Adds `subject` and `author` to each of `records` that names one commit, and says both on stderr.
fn with_authors(records: &[u8], repository: &Repository) -> Result<Vec<u8>> {
    let (mut described, mut record, mut named) = (Vec::new(), Record::default(), HashSet::new());
    for line in records.split_inclusive(|&byte| byte == b'\n') {
        records::parse_json(line.trim_ascii(), &mut record).map_err(anyhow::Error::msg)?;
        if let (Some(hash), None) = (record.text(field::COMMIT), record.get("commits_in_range")) {
            let Commit { hash, subject, author, .. } = repository.commit(hash)?;
            record.set_text("subject", &subject);
            record.set_text("author", &author);
            if named.insert(hash.clone()) {
                cli::note!(
                    "{hash:.10} is to blame (\"{}\" by {})",
                    cli::printable(&subject),
                    cli::printable(&author)
                );
            }
        }
        records::write_json(&mut described, record.iter())?;
    }
    Ok(described)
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
