//! A plan's buffers on a device, with a kernel bound to them.

use anyhow::Result;
use records::Status;
use runtimes::{Kernel, Parameter};
use tensor::{Tensor, Tolerance};

use crate::fault::Fault;
use crate::guarded::{Extreme, Guarded};
use crate::plan::{Argument, Buffer, Call, Plan};
use crate::target::Target;
use crate::worker::Job;

/// How many stretches of each output are read first after a launch, and the bytes in one. That is a multiple of
/// every element's size.
const GLIMPSES: usize = 16;
const GLIMPSE_SIZE: usize = 256;

pub struct Staged<'a> {
    pub plan: &'a Plan,
    /// What each of `buffers` is.
    roles: Vec<&'a Buffer>,
    pub buffers: Vec<Guarded>,
    pub kernel: Box<dyn Kernel>,
}

impl<'a> Staged<'a> {
    pub fn new(job: &Job<'_>, target: &Target, plan: &'a Plan, call: &'a Call) -> Result<Self> {
        job.watched(|| target.device.finish_opening())?;
        let roles: Vec<&Buffer> = plan.buffers.iter().chain(&call.workspaces).collect();
        let buffers =
            roles.iter().enumerate().map(|(number, buffer)| Guarded::new(&*target.device, buffer, number));
        let buffers: Vec<Guarded> = buffers.collect::<Result<_, _>>()?;
        let parameter = |argument: &Argument| match *argument {
            Argument::Buffer(number) => Parameter::pointer(buffers[number].address()),
            Argument::Scalar(scalar) => scalar,
        };
        let parameters: Vec<Parameter> = call.arguments.iter().map(parameter).collect();
        let kernel = job.watched(|| target.device.load(&call.launch, &parameters))?;
        Ok(Self { plan, roles, buffers, kernel })
    }

    /// Launches the kernel once, and gives the plan's outputs.
    pub fn run(&mut self, job: &Job<'_>) -> Result<Vec<Tensor>> {
        job.watched(|| self.kernel.run())?;
        self.outputs()
    }

    /// Makes one timed launch, and gives its milliseconds. See [`Kernel::time`] for `may_repeat`.
    pub fn time(&mut self, job: &Job<'_>, target: &mut Target, may_repeat: bool) -> Result<f64> {
        Ok(job.watched(|| {
            for buffer in &mut self.buffers {
                buffer.restore()?;
            }
            if job.args.sampling.cold {
                target.device.flush_cache()?;
            }
            self.kernel.time(may_repeat)
        })?)
    }

    /// Gives the buffers with these `numbers` their content, rotated to start with the element `first`.
    pub fn rotate(&mut self, numbers: &[usize], first: usize) -> Result<()> {
        for &number in numbers {
            self.buffers[number].fill(self.roles[number], first)?;
        }
        Ok(())
    }

    /// Goes over to a plan that differs in the content of the buffers with these `numbers`. The outputs stay as they are.
    pub fn switch_to(&mut self, plan: &'a Plan, numbers: &[usize]) -> Result<()> {
        self.plan = plan;
        self.roles.splice(..plan.buffers.len(), &plan.buffers);
        self.rotate(numbers, 0)
    }

    /// The plan's outputs, as the last launch left them.
    pub fn outputs(&self) -> Result<Vec<Tensor>> {
        let read = |&output: &usize| self.buffers[output].read(&self.plan.buffers[output]);
        Ok(self.plan.outputs.iter().map(read).collect::<Result<_, _>>()?)
    }

    /// The plan's outputs, unless they have the very bits of `known`.
    pub fn outputs_unlike(&self, known: &[Tensor]) -> Result<Option<Vec<Tensor>>> {
        for (&output, tensor) in self.plan.outputs.iter().zip(known) {
            if !self.buffers[output].holds(tensor)? {
                return self.outputs().map(Some);
            }
        }
        Ok(None)
    }

    /// Makes one timed launch, and gives the outputs as they were when it returned.
    ///
    /// Work that was left to another thread or stream can end sooner than a large output is read. So short
    /// stretches all over each output are read first, from its end backwards, into memory that is ready.
    pub fn outputs_on_return(&mut self, job: &Job<'_>, target: &mut Target) -> Result<Vec<Tensor>> {
        let mut glimpses = Vec::new();
        for (place, &output) in self.plan.outputs.iter().enumerate() {
            let size = self.plan.buffers[output].bytes();
            let step = size.div_ceil(GLIMPSES).max(1).next_multiple_of(GLIMPSE_SIZE);
            for end in (1..=size).rev().step_by(step) {
                let length = end.min(GLIMPSE_SIZE);
                glimpses.push((place, end - length, vec![0xFF; length]));
            }
        }
        self.time(job, target, false)?;
        for (place, offset, bytes) in &mut glimpses {
            self.buffers[self.plan.outputs[*place]].read_at(*offset, bytes)?;
        }
        let mut outputs = self.outputs()?;
        for (place, offset, bytes) in glimpses {
            outputs[place].bytes_mut()[offset..][..bytes.len()].copy_from_slice(&bytes);
        }
        Ok(outputs)
    }

    /// Makes the buffers as they were before the first launch, but with `extreme` in place of the poison.
    pub fn reset(&mut self, extreme: Extreme) -> Result<()> {
        for (guarded, buffer) in self.buffers.iter_mut().zip(&self.roles) {
            guarded.restore()?;
            guarded.saturate(buffer, extreme)?;
        }
        Ok(())
    }

    /// Fails if any launch so far has written where it must not.
    pub fn check_bounds(&self) -> Result<()> {
        for (guarded, buffer) in self.buffers.iter().zip(&self.roles) {
            let name = &buffer.name;
            if let Some(offset) = guarded.overwritten_offset()? {
                let (element, count) =
                    (offset.div_euclid(buffer.dtype.size() as isize), buffer.shape.iter().product::<usize>());
                return Err(Fault::error(
                    Status::Wrong,
                    format!("{name}: a write out of bounds, to element {element} of {count}"),
                ));
            }
            let Some(content) = buffer.content.as_ref().filter(|_| !buffer.is_writable) else { continue };
            if !guarded.holds(content)? {
                let found = guarded.read(buffer)?;
                let exact = Tolerance { accepts_nan: true, ..Tolerance::default() };
                let index = found.index_of(exact.compare(&found, content).worst);
                return Err(Fault::error(
                    Status::Wrong,
                    format!("{name}: the input was changed at {index:?}"),
                ));
            }
        }
        Ok(())
    }
}
