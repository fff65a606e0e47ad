//! The pipes to one command, served without blocking so that none can deadlock it.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use rustix::event::{PollFd, PollFlags};
use rustix::io::ioctl_fionbio;

use crate::wiring::{Event, Wiring};

#[derive(Default)]
pub struct Pipes<'a> {
    input: Option<(PipeWriter, &'a [u8])>,
    /// Stdout, then stderr.
    outputs: [Option<PipeReader>; 2],
}

impl<'a> Pipes<'a> {
    /// Connects `command`, which holds the other ends until it is dropped.
    pub fn connect(command: &mut Command, wiring: Wiring<'a>) -> io::Result<Self> {
        let mut pipes = Self::default();
        if let Wiring::Inherit = wiring {
            return Ok(pipes);
        }
        let mut output = |index: usize| -> io::Result<PipeWriter> {
            let (reader, writer) = io::pipe()?;
            ioctl_fionbio(&reader, true)?;
            pipes.outputs[index] = Some(reader);
            Ok(writer)
        };
        let stdout = output(0)?;
        let stderr = if let Wiring::Merged = wiring { stdout.try_clone()? } else { output(1)? };
        // In a group of its own, the command's `kill 0` does not reach us.
        command.process_group(0).stdin(Stdio::null()).stdout(stdout).stderr(stderr);
        if let Wiring::Separate { input: bytes @ [_, ..] } = wiring {
            let (reader, writer) = io::pipe()?;
            ioctl_fionbio(&writer, true)?;
            command.stdin(reader);
            pipes.input = Some((writer, bytes));
        }
        Ok(pipes)
    }

    pub fn to_poll(&self) -> impl Iterator<Item = PollFd<'_>> {
        let outputs = self.outputs.iter().flatten().map(|reader| PollFd::new(reader, PollFlags::IN));
        outputs.chain(self.input.iter().map(|(writer, _)| PollFd::new(writer, PollFlags::OUT)))
    }

    /// Moves what can move now, and says whether any output came.
    pub fn pump(&mut self, buffer: &mut [u8], mut report: impl FnMut(Event<'_>)) -> bool {
        if let Some((writer, rest)) = &mut self.input {
            match writer.write(rest) {
                Ok(count) if count < rest.len() => *rest = &rest[count..],
                Err(error) if is_temporary(&error) => {}
                // All is written, or the command does not want the rest.
                _ => self.input = None,
            }
        }
        let mut moved = false;
        for (index, output) in self.outputs.iter_mut().enumerate() {
            match output.as_mut().map(|reader| reader.read(buffer)) {
                Some(Ok(count @ 1..)) => {
                    report(if index == 0 {
                        Event::Stdout(&buffer[..count])
                    } else {
                        Event::Stderr(&buffer[..count])
                    });
                    moved = true;
                }
                Some(Err(error)) if is_temporary(&error) => {}
                _ => *output = None,
            }
        }
        moved
    }
}

fn is_temporary(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}
