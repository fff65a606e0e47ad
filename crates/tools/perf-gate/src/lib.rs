//! `perf-gate`: measures two builds side by side until each case is decided, and gates the new one.
//!
//! `args` names the two sides, each a `variant`. The `gate` takes its samples in rounds, and asks the judge after
//! each. A `sampler` runs one round through the filters, with a journal that `journals` keeps valid for
//! `--resume`. `folder` writes samples and reports, and `set_up` stops a run that cannot give an answer.
//!
//! perf-bisect uses the gate for its two ends, and the sampler for its search.

mod args;
mod folder;
mod gate;
mod journals;
mod options;
mod sampler;
mod set_up;
mod variant;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use cli::{Exit, Output};
use compare::Side;

use args::Args;
pub use folder::{Folder, LOGS};
pub use gate::Gate;
pub use journals::measured_folders;
pub use options::Options;
pub use sampler::{Cases, Round, Sampler};
pub use variant::Variant;

/// Runs the tool as a program, which starts itself again to supervise its builds.
pub fn main() -> ExitCode {
    child::keeper::serve_if_asked().unwrap_or_else(|| {
        if let Some(out) = out_of_rejected::<Args>() {
            Folder::withdraw_verdict(&out);
        }
        cli::main(run)
    })
}

/// The folder of `--out`, if the command line is one that `A` rejects. The verdict there is an earlier run's.
pub fn out_of_rejected<A: clap::Parser>() -> Option<PathBuf> {
    let words: Vec<String> = std::env::args_os().map(cli::paths::to_text).collect();
    if !A::try_parse().is_err_and(|error| error.use_stderr()) || words.iter().any(|word| word == "--generate")
    {
        return None;
    }
    let mut out = format!("{}-out", A::command().get_name());
    for pair in words.windows(2).take_while(|pair| pair[1] != "--") {
        match pair[1].strip_prefix("--out=") {
            Some(joined) => out = joined.into(),
            None if pair[0] == "--out" => out.clone_from(&pair[1]),
            None => {}
        }
    }
    Some(cli::paths::from_text(&out))
}

fn run(args: Args) -> Result<Exit> {
    let sampler = Sampler::new(&args.options, &args.out);
    let gate = Gate { options: &args.options, sampler: &sampler, samples_per_round: args.samples };
    let checked = gate.check_options(&args.variants()).and_then(|()| Cases::from_stdin());
    let cases = checked.inspect_err(|_| Folder::withdraw_verdict(&args.out))?;

    let folder = Folder::open(&args.out, args.options.resume)?;
    let comparison = folder.report(args.options.all, || {
        let variants = args.built_variants(&folder)?;
        let mut comparison = gate.run(&folder, &variants, &cases)?;
        for side in Side::BOTH {
            comparison.set_label(side, args.label_of(side, &variants[side]));
        }
        Ok(comparison)
    })?;
    let style = compare::Style { lists_all: args.options.all, is_for_terminal: true };
    compare::conclude(&comparison, compare::Format::Table, style, Output::stdout()?)
}
