//! An AKG case's tensors as a plan.

use std::sync::Arc;

use akg::Case;
use anyhow::Result;
use tensor::Tensor;

use crate::plan::{self, Buffer, Expected, Plan};
use crate::worker::Job;

/// The inputs in the folder of `--inputs`, if that is given.
pub fn given_inputs(job: &Job<'_>, case: &Case) -> Result<Option<Vec<Arc<Tensor>>>> {
    let read = |(number, input): (usize, &akg::Argument)| {
        let given = plan::given_input(job.args, number, input.dtype, &input.shape)?;
        Ok(given.map(|given| {
            Arc::new(if input.is_accumulated { Tensor::zeros(input.dtype, &input.shape) } else { given })
        }))
    };
    case.inputs()
        .iter()
        .enumerate()
        .map(read)
        .collect::<Result<Option<_>>>()
        .map(|inputs| inputs.filter(|_| job.args.inputs.is_some()))
}

pub fn of(
    job: &Job<'_>,
    case: &Case,
    inputs: Vec<Arc<Tensor>>,
    expected: Vec<akg::Expected>,
    is_cpu: bool,
) -> Plan {
    let mut inputs = inputs.into_iter().map(Arc::unwrap_or_clone);
    let buffer = |(place, argument): (usize, &akg::Argument)| {
        let (name, dtype, shape) = (argument.name.clone(), argument.dtype, argument.shape.clone());
        let mut buffer = Buffer {
            name,
            dtype,
            shape,
            content: inputs.next(),
            unpacked: None,
            is_writable: !argument.is_input,
            expected: None,
        };
        if let Some(packed) =
            buffer.content.as_ref().filter(|_| is_cpu).and_then(|plain| case.packed(place, plain))
        {
            buffer.unpacked = buffer.content.replace(packed);
        }
        buffer
    };
    let mut buffers: Vec<Buffer> = case.arguments().iter().enumerate().map(buffer).collect();
    let outputs: Vec<usize> = case.outcomes.iter().map(|outcome| outcome.argument).collect();
    for &output in &outputs {
        buffers[output].is_writable = true;
    }
    for ((&output, own), akgs) in outputs.iter().zip(expected).zip(case.akg_tolerances()) {
        buffers[output].expected = Some(Expected {
            tensor: own.tensor,
            tolerance: if job.args.akg_rule { akgs } else { own.tolerance },
        });
    }
    Plan { buffers, outputs }
}
