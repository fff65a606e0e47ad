//! `kernel-cache`: compiles kernels through the cache of the `compile` crate, and prints a record for each.

mod args;
mod job;
mod request;
mod serve;

use std::process::ExitCode;

use anyhow::{Context, Result};
use cli::{Exit, Output};
use compile::{Cache, Settings};
use records::Record;

use args::Args;
use job::Job;

/// Runs the filter as a program, which at a stopping signal waits until its compilers are gone.
pub fn main() -> ExitCode {
    compile::serve_if_asked().unwrap_or_else(|| {
        cli::main(|args| {
            child::group::end_before_this_process().context("cannot watch for signals")?;
            run(args)
        })
    })
}

fn run(args: Args) -> Result<Exit> {
    let mut settings = Settings::from_env()?;
    settings.size_limit = args.max_size.unwrap_or(settings.size_limit);
    if args.no_cache {
        settings.folder = None;
    }
    let cache = Cache::new(&settings)?;
    if args.stats || args.trim || args.clear || !args.discard.is_empty() {
        return maintain_store(&args, &settings, &cache);
    }
    let request = args.request();
    if request.source.as_os_str().is_empty() {
        anyhow::ensure!(
            args.output.is_none(),
            "-o needs a SOURCE; a request on stdin has the field \"output\""
        );
        return serve::run(&args, cache);
    }
    let mut job = Job::new(request, args.output.clone());
    // The copy may go to a pipe, and is not whole if that was closed.
    cli::verdict_if_reader_left(job.run(&cache, args.dump.as_deref()).map(|()| Exit::Good), false)?;
    job.print_log();
    let mut out = Output::stdout()?;
    cli::ignore_closed_pipe(job.report(&mut out).and_then(|()| out.finish()))?;
    Ok(Exit::bad_if(job.has_failed()))
}

fn maintain_store(args: &Args, settings: &Settings, cache: &Cache) -> Result<Exit> {
    let Some(folder) = &settings.folder else {
        anyhow::bail!("KERNEL_CACHE_BYPASS is set, so there is no store")
    };
    for key in &args.discard {
        anyhow::ensure!(cache.discard_key(key), "no result has the key {}", cli::excerpt(key, 80));
    }
    if args.clear {
        cache.clear()?;
    }
    if args.trim {
        cache.trim()?;
    }
    if args.stats {
        let (mut record, counts) = (Record::default(), cache.statistics());
        record.set_text("folder", &folder.to_string_lossy());
        for (name, count) in [
            ("hits", counts.hits),
            ("misses", counts.misses),
            ("evictions", counts.evictions),
            ("entries", counts.entries),
            ("bytes", counts.bytes),
            ("max_bytes", settings.size_limit),
        ] {
            record.set_number(name, count);
        }
        let mut out = Output::stdout()?;
        records::write_json(&mut out, record.iter())?;
        out.finish()?;
    }
    Ok(Exit::Good)
}
