//! Calls a C function whose signature is known only at run time.

use super::callbacks;
use crate::error::{Error, Result};
use crate::launch::{Class, Convention, Launch, Parameter, layout};
use crate::library::Library;

const FLOATS: usize = 8;
const WORDS: usize = 32;

/// On x86-64 and AArch64, floats and other arguments go in separate registers, each in their own order;
/// words that do not fit go on the stack in order, and the caller removes them. So this one signature calls
/// every function with at most as many of each.
#[rustfmt::skip]
type Direct = unsafe extern "C" fn(
    f64, f64, f64, f64, f64, f64, f64, f64,
    u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64,
    u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64,
);

/// A function with its arguments laid out.
pub struct Call(Box<dyn FnMut() -> Result<()>>);

impl Call {
    pub fn bind(launch: &Launch, parameters: &[Parameter]) -> Result<Self> {
        let library = Library::of_kernel(&launch.image)?;
        let missing = |_| {
            Error::Launch(format!("there is no function {}; in C++ declare it extern \"C\"", launch.symbol))
        };
        match &launch.convention {
            Convention::Direct => {
                // SAFETY: see `Direct`.
                direct(unsafe { library.function(&launch.symbol) }.map_err(missing)?, parameters)
            }
            Convention::Array => {
                // SAFETY: the description says that this is the signature.
                let function: unsafe extern "C" fn(*mut u64) =
                    unsafe { library.function(&launch.symbol) }.map_err(missing)?;
                let mut pointers = pointers_to(parameters);
                Ok(Self(Box::new(move || {
                    // SAFETY: a kernel can do anything, so it runs in a process of its own that may crash.
                    unsafe { function(pointers.as_mut_ptr()) };
                    Ok(())
                })))
            }
            Convention::Callbacks => {
                // SAFETY: this is what classic AKG generates.
                let function: unsafe extern "C" fn(*mut u64) -> i32 =
                    unsafe { library.function(&launch.symbol) }.map_err(missing)?;
                let mut pointers = [vec![callbacks::table()?], pointers_to(parameters)].concat();
                // SAFETY: as above.
                Ok(Self(Box::new(move || match unsafe { function(pointers.as_mut_ptr()) } {
                    0 => Ok(()),
                    code => Err(Error::Launch(format!("the kernel returned {code}"))),
                })))
            }
            Convention::Shaped(shapes) => {
                // SAFETY: this is what AKG-MLIR generates.
                let function: unsafe extern "C" fn(*mut u64, *mut *mut u64) =
                    unsafe { library.function(&launch.symbol) }.map_err(missing)?;
                let mut pointers = pointers_to(parameters);
                let mut layouts: Vec<_> =
                    shapes.iter().map(|shape| layout(shape).leak().as_mut_ptr()).collect();
                Ok(Self(Box::new(move || {
                    // SAFETY: as above.
                    unsafe { function(pointers.as_mut_ptr(), layouts.as_mut_ptr()) };
                    Ok(())
                })))
            }
        }
    }

    pub fn make(&mut self) -> Result<()> {
        (self.0)()
    }
}

/// A buffer's address, or that of a copy of a scalar, which lasts as long as the process.
fn pointers_to(parameters: &[Parameter]) -> Vec<u64> {
    let pointer = |parameter: &Parameter| match parameter.class {
        Class::Pointer => parameter.bits,
        _ => Box::into_raw(Box::new(parameter.bits)).expose_provenance() as u64,
    };
    parameters.iter().map(pointer).collect()
}

fn direct(function: Direct, parameters: &[Parameter]) -> Result<Call> {
    let (floats, words): (Vec<&Parameter>, Vec<&Parameter>) =
        parameters.iter().partition(|each| each.class == Class::Float);
    if floats.len() > FLOATS
        || words.len() > WORDS
        || !cfg!(any(target_arch = "x86_64", target_arch = "aarch64"))
    {
        return Err(Error::Launch(format!(
            "a direct call takes up to {FLOATS} floats and {WORDS} other arguments, on x86-64 and AArch64; use convention = \"array\""
        )));
    }
    let f: [f64; FLOATS] =
        std::array::from_fn(|at| f64::from_bits(floats.get(at).map_or(0, |float| float.bits)));
    let w: [u64; WORDS] = std::array::from_fn(|at| words.get(at).map_or(0, |word| word.bits));
    #[rustfmt::skip]
    let call = move || {
        // SAFETY: a kernel can do anything, so it runs in a process of its own that may crash.
        unsafe {
            function(
                f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7],
                w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13], w[14], w[15],
                w[16], w[17], w[18], w[19], w[20], w[21], w[22], w[23], w[24], w[25], w[26], w[27], w[28], w[29], w[30], w[31],
            );
        }
        Ok(())
    };
    Ok(Call(Box::new(call)))
}
