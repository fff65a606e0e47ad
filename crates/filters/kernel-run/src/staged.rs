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

pub struct Staged<'a> {
    pub plan: &'a Plan,
    /// What each of `buffers` is.
    roles: Vec<&'a Buffer>,
    pub buffers: Vec<Guarded>,
    pub kernel: Box<dyn Kernel>,
}

impl<'a> Staged<'a> {
    pub fn new(job: &Job<'_>, target: &Target, plan: &'a Plan, call: &'a Call) -> Result<Self> {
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
            let found = guarded.read(buffer)?;
            if found.bytes() != content.bytes() {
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
