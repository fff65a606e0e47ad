//! A description's arguments, as buffers with their content and as scalars.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use config::Spanned;
use expr::Value;
use rand::Rng;
use rand_distr::StandardNormal;
use runtimes::{Class, Parameter};
use tensor::{DType, Tensor, npy};

use super::defines::Defines;
use super::schema::{Argument, Direction, Formula};
use crate::plan::{self, Buffer, Plan};
use crate::worker::Job;

/// Refuses keys that contradict each other.
pub fn validate(argument: &Argument) -> Result<(), String> {
    let Argument { name, value, shape, direction, fill, range, file, expect, tolerance, .. } = argument;
    let (is_filled, is_checked) =
        (fill.is_some() || range.is_some(), expect.is_some() || tolerance.is_some());
    Err(match direction.unwrap_or_default() {
        _ if value.is_some() == shape.is_some() => {
            format!("{name} needs either a value (a scalar) or a shape (a buffer)")
        }
        _ if value.is_some()
            && (is_filled
                || is_checked
                || file.is_some()
                || direction.is_some_and(|own| own != Direction::In)) =>
        {
            format!("the scalar {name} takes only a type and a value")
        }
        _ if is_filled && file.is_some() => format!("{name} has both a file and a fill or range"),
        Direction::Out if is_filled || file.is_some() => {
            format!("{name} is poisoned, being out; to fill it, make it inout")
        }
        Direction::In | Direction::Scratch if is_checked => {
            format!("{name} is no result; make it out or inout")
        }
        _ => return Ok(()),
    })
}

fn dtype_of(argument: &Argument, defines: &Defines<'_>) -> Result<DType> {
    DType::parse(&defines.expand(argument.dtype.get_ref()))
        .map_err(|cause| defines.source.error(&argument.dtype, cause))
}

/// The numbers of the buffers that hold random numbers.
pub fn random_buffers(job: &Job<'_>, arguments: &[Spanned<Argument>], plan: &Plan) -> Vec<usize> {
    let buffers = arguments.iter().map(Spanned::get_ref).filter(|argument| argument.shape.is_some());
    let mut numbers = Vec::new();
    for (number, argument) in buffers.enumerate() {
        let is_given = job.args.inputs.is_some() || argument.file.is_some();
        let is_random = matches!(&*fill_word(argument), "uniform" | "random" | "normal");
        if is_random && !is_given && plan.buffers[number].content.is_some() {
            numbers.push(number);
        }
    }
    numbers
}

fn fill_word(argument: &Argument) -> String {
    argument.fill.as_ref().map_or_else(|| "uniform".into(), |fill| fill.get_ref().to_string().to_lowercase())
}

/// The buffers among `arguments`, filled from `seed` but without expected results.
pub fn plan(
    job: &Job<'_>,
    arguments: &[Spanned<Argument>],
    defines: &Defines<'_>,
    folder: &Path,
    seed: u64,
) -> Result<Plan> {
    let (mut layouts, mut bytes) = (Vec::new(), 0_usize);
    for (argument, formula) in
        arguments.iter().filter_map(|argument| Some((argument, argument.get_ref().shape.as_ref()?)))
    {
        let dtype = dtype_of(argument.get_ref(), defines)?;
        let shape: Vec<usize> = defines.counts(formula)?.into_iter().map(|extent| extent as usize).collect();
        let size = tensor::size_of(dtype, &shape)
            .ok_or_else(|| defines.fault(formula, format!("the shape {shape:?} is beyond any limit")))?;
        bytes = bytes.saturating_add(size);
        layouts.push((argument, dtype, shape));
    }
    plan::check_memory(job.args, &job.case(), bytes)?;
    let mut plan = Plan { buffers: Vec::new(), outputs: Vec::new() };
    for (spanned, dtype, shape) in layouts {
        let (argument, direction) = (spanned.get_ref(), spanned.get_ref().direction.unwrap_or_default());
        let is_filled = argument.fill.is_some() || argument.range.is_some() || argument.file.is_some();
        let number = plan.buffers.iter().filter(|buffer| buffer.content.is_some()).count();
        let content = if !is_filled && matches!(direction, Direction::Out | Direction::Scratch) {
            None
        } else if let Some(given) = plan::given_input(job.args, number, dtype, &shape)? {
            Some(given)
        } else if let Some(file) = &argument.file {
            Some(
                npy::read(&folder.join(file), dtype, &shape)
                    .map_err(|error| defines.source.error(spanned, format!("{error:#}")))?,
            )
        } else {
            Some(fill(argument, defines, dtype, &shape, tensor::mix(seed, number as u64))?)
        };
        if matches!(direction, Direction::Out | Direction::InOut) {
            plan.outputs.push(plan.buffers.len());
        }
        let (name, is_writable) = (argument.name.clone(), direction != Direction::In);
        plan.buffers.push(Buffer {
            name,
            dtype,
            shape,
            content,
            unpacked: None,
            is_writable,
            expected: None,
        });
    }
    Ok(plan)
}

fn fill(
    argument: &Argument,
    defines: &Defines<'_>,
    dtype: DType,
    shape: &[usize],
    seed: u64,
) -> Result<Tensor> {
    let word = fill_word(argument);
    let (low, high) = match &argument.range {
        Some(range) => {
            let [low, high] = defines.values(range)?.map(|bound| bound.number().unwrap_or_default());
            ensure!(
                matches!(&*word, "uniform" | "random"),
                defines.source.error(range, "a range is for fill = \"uniform\"")
            );
            ensure!(
                low <= high && (high - low).is_finite(),
                defines.fault(range, format!("the range from {low} to {high} is empty"))
            );
            (representable(dtype, low, range, defines)?, representable(dtype, high, range, defines)?)
        }
        None if dtype.is_float() => (-1.0, 1.0),
        None if dtype == DType::Bool => (0.0, 1.0),
        None => (if dtype.is_signed() { -100.0 } else { 0.0 }, 100.0),
    };
    let constant = |number: f64| Tensor::from_chunks(dtype, shape, |_, numbers| numbers.fill(number));
    let random = |draw: &(dyn Fn(&mut rand::rngs::SmallRng) -> f64 + Sync)| {
        Tensor::random(dtype, shape, seed, |source, _, numbers| numbers.fill_with(|| draw(source)))
    };
    Ok(match (&*word, &argument.fill) {
        ("zeros", _) => constant(0.0),
        ("ones", _) => constant(1.0),
        ("index", _) => Tensor::from_chunks(dtype, shape, |start, numbers| {
            for (place, number) in (start..).zip(numbers) {
                *number = place as f64;
            }
        }),
        ("normal", _) => random(&|source| source.sample(StandardNormal)),
        ("uniform" | "random", _) | (_, None) if dtype.is_float() => {
            random(&|source| low + (high - low) * source.random::<f64>())
        }
        ("uniform" | "random", _) | (_, None) => {
            random(&|source| (low + (high - low + 1.0) * source.random::<f64>()).floor())
        }
        (_, Some(formula)) => match defines.number(formula) {
            Ok(number) => constant(representable(dtype, number, formula, defines)?),
            Err(error) => bail!("{error}; a fill is uniform, normal, zeros, ones, index or a number"),
        },
    })
}

/// `number`, unless `dtype` would wrap it, cut it or make it infinite.
fn representable(dtype: DType, number: f64, formula: &Formula, defines: &Defines<'_>) -> Result<f64> {
    let stored = Tensor::from_numbers(dtype.lane(), &[1], &[number]).number(0);
    let fits = if dtype.is_float() { stored.is_finite() == number.is_finite() } else { stored == number };
    ensure!(fits, defines.fault(formula, format!("{dtype} cannot hold {number}")));
    Ok(number)
}

/// What a kernel is called with, given the buffers of [`plan`].
pub fn of_call(arguments: &[Spanned<Argument>], defines: &Defines<'_>) -> Result<Vec<plan::Argument>> {
    let mut buffers = 0..;
    let resolve = |argument: &Spanned<Argument>| match &argument.get_ref().value {
        Some(formula) => {
            scalar(dtype_of(argument.get_ref(), defines)?, formula, defines).map(plan::Argument::Scalar)
        }
        None => Ok(plan::Argument::Buffer(buffers.next().unwrap_or_default())),
    };
    arguments.iter().map(resolve).collect()
}

fn scalar(dtype: DType, formula: &Formula, defines: &Defines<'_>) -> Result<Parameter> {
    ensure!(
        dtype.lanes() == 1,
        defines.source.error(formula, "a scalar cannot be complex; pass two numbers")
    );
    let [value]: [Value; 1] = defines.values(formula)?;
    let (mut stored, size) = (Tensor::zeros(DType::U64, &[1]), dtype.size());
    if dtype.is_float() {
        dtype.encode(
            &[representable(dtype, value.number().unwrap_or_default(), formula, defines)?],
            stored.bytes_mut(),
        );
        let bits = u64::from_le_bytes(stored.bytes().try_into()?);
        return Ok(Parameter { bits, size, class: Class::Float });
    }
    let fits = |&whole: &i64| {
        let mut back = [0];
        dtype.encode_integers(&[whole], stored.bytes_mut());
        dtype.decode_integers(stored.bytes(), &mut back);
        back == [whole] && (whole >= 0 || dtype.is_signed())
    };
    let whole = value
        .whole()
        .filter(fits)
        .ok_or_else(|| defines.fault(formula, format!("{dtype} cannot hold {value}")))?;
    Ok(Parameter { bits: whole.cast_unsigned(), size, class: Class::Integer })
}
