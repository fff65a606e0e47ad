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
    child::keeper::serve_if_asked().unwrap_or_else(|| cli::main(run))
}

fn run(args: Args) -> Result<Exit> {
    let sampler = Sampler::new(&args.options, &args.out);
    let gate = Gate { options: &args.options, sampler: &sampler, samples_per_round: args.samples };
    let checked = gate.check_options(&args.variants()).and_then(|()| Cases::from_stdin());
    let cases = checked.inspect_err(|_| Folder::withdraw_verdict(&args.out))?;

    let folder = Folder::open(&args.out, args.options.resume)?;
    let comparison = folder.report(args.options.all, || {
        let variants = args.built_variants(&folder)?;
        let (mut comparison, _) = gate.run(&folder, &variants, &cases)?;
        for side in Side::BOTH {
            comparison.set_label(side, args.label_of(side, &variants[side]));
        }
        Ok(comparison)
    })?;
    let style = compare::Style { lists_all: args.options.all, is_for_terminal: true };
    compare::conclude(&comparison, compare::Format::Table, style, Output::stdout()?)
}
