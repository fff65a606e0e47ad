//! Runs MIOpenDriver the way test_perf.py does.

use std::path::Path;

use miopen::{Command, MEASURING_FLAGS, PROGRAM};

use crate::invocation::Invocation;

/// Gives a driver command its program, environment and measuring flags.
pub fn set_up(invocation: &mut Invocation, install: &Path) {
    invocation.program = install.join("bin").join(PROGRAM);
    invocation.environment.extend([
        ("LD_LIBRARY_PATH".into(), install.join("lib").into()),
        ("MIOPEN_LOG_LEVEL".into(), "6".into()),
        ("MIOPEN_SYSTEM_DB_PATH".into(), install.join("share/miopen/db").into()),
    ]);
    let op = invocation.arguments.first().cloned().unwrap_or_default();
    let verifies_with = |appended: &[String]| {
        let words = [&[PROGRAM.to_owned()], &invocation.arguments[..], appended].concat();
        Command::from_words(&words).is_some_and(|command| command.is_on("verify"))
    };
    let (line_verifies, verifies) = (verifies_with(&[]), verifies_with(&invocation.appended));
    let applies = |&(flag, _): &(&str, &str)| match flag {
        // A wrong result must not pass for a fast one when the line asks for a check.
        "-V" => !line_verifies,
        // Only convolutions have `-G` for filling buffers on the GPU, and not when they verify.
        "-G" => op.starts_with("conv") && !verifies,
        // This one aborts if it is to verify more than one iteration.
        "-i" => !(op.starts_with("rnn_seq") && verifies),
        _ => true,
    };
    invocation.measuring = MEASURING_FLAGS.into_iter().filter(applies).collect();
}

/// Drops the measuring flag that the driver says it does not know, and says whether there was one.
///
/// Which flags exist depends on version and operation. Asking costs a start of the driver for every job,
/// while a rejection comes before any work and only from the drivers concerned.
pub fn drop_rejected_flag(invocation: &mut Invocation, log: &str) -> bool {
    let is_rejected = |flag: &str| log.contains(&format!("Input Flag: {} Not Found", &flag[1..]));
    let Some(position) = invocation.measuring.iter().position(|(flag, _)| is_rejected(flag)) else {
        return false;
    };
    invocation.measuring.remove(position);
    true
}
