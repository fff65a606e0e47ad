//! `perf-gate`: measures two builds side by side until each case is decided, and gates the new one.
//!
//! `args` and the repository's `defaults` name the `cases` and the two sides, each a `variant`. With `revisions`
//! those are builds of the user's `checkout`. The `gate` takes its samples in rounds, and asks the judge after
//! each. A `sampler` runs one round through the filters, with a journal that `journals` keeps valid for
//! `--resume`. `folder` writes samples and reports, `set_up` stops a run that cannot give an answer, and
//! `summary` says how two commands compare. `command_line` spells the command that repeats the run.
//!
//! perf-bisect uses the gate for its two ends, and the sampler for its search.

mod args;
mod cases;
mod checkout;
mod command_line;
pub mod defaults;
mod folder;
mod gate;
mod journals;
mod options;
mod revisions;
mod sampler;
mod set_up;
mod summary;
mod variant;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use cli::{Exit, Output};
use compare::Side;

use args::Args;
pub use cases::Cases;
pub use checkout::Checkout;
pub use folder::{Folder, LOGS, lock_out_of_git};
pub use gate::Gate;
pub use journals::measured_folders;
pub use options::Options;
pub use sampler::{Round, Sampler};
pub use variant::Variant;

/// Runs the tool as a program, which starts itself again to supervise its builds.
pub fn main() -> ExitCode {
    child::keeper::serve_if_asked().unwrap_or_else(|| defaults::main(run, Folder::withdraw_verdict))
}

fn run(args: Args) -> Result<Exit> {
    let sampler = Sampler::new(&args.options, &args.out);
    let gate = Gate { options: &args.options, sampler: &sampler, samples_per_round: args.samples };
    let mut variants = args.variants();
    let has_two_commands = args.old_command.is_some();
    let read_cases =
        |()| if has_two_commands { Ok(Cases::of_two_commands()) } else { Cases::given(&args.options) };
    let cases = gate.check_options(&variants).and_then(read_cases);
    let cases = cases.inspect_err(|_| Folder::withdraw_verdict(&args.out))?;

    let folder = Folder::open(&args.out, args.options.resume)?;
    let comparison = folder.report(args.options.all, || {
        let mut _loan = None;
        if let Some(revisions) = &args.git {
            let checkout = Checkout::open(args.build.as_deref(), &args.options, &cases, &folder.logs())?;
            _loan = revisions.build(&checkout, &mut variants, &folder.measured_builds()?)?;
        }
        let mut comparison = gate.run(&folder, &variants, &cases)?;
        for side in Side::BOTH {
            comparison.set_label(side, args.label_of(side, &variants[side]));
        }
        Ok(comparison)
    })?;
    let style = compare::Style { lists_all: args.options.all, is_for_terminal: true };
    let answer = compare::conclude(&comparison, compare::Format::Table, style, Output::stdout()?);
    if has_two_commands {
        let (text, mut out) = (summary::describe(&comparison, &folder.sample_files())?, Output::stdout()?);
        cli::ignore_closed_pipe(out.write_all(text.as_bytes()).and_then(|()| out.finish()))?;
    }
    answer
}
