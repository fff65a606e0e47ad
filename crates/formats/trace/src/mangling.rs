//! A kernel's name as its source spells it.

use std::{fmt, panic, thread};

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

/// Template libraries such as CUTLASS nest deeper than the demangler's default allows.
const DEPTH_LIMIT: u32 = 512;
/// That depth takes more stack than a caller's thread may have, so the demangler gets a thread of its own.
const STACK_SIZE: usize = 32 << 20;
/// A mangled name can refer to its own pieces, so a short one may stand for gigabytes.
const LENGTH_LIMIT: usize = 1 << 16;

/// Each of `names` demangled, and without the `.kd` of a kernel descriptor. A name that cannot be read stays as
/// it is.
pub fn demangle<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let without_suffix = |name: &'a str| {
        name.strip_suffix(" [clone .kd]").or_else(|| name.strip_suffix(".kd")).unwrap_or(name)
    };
    let names: Vec<&str> = names.into_iter().map(without_suffix).collect();
    // A name that makes the demangler panic must not change how the others are spelt.
    let read_or_keep =
        |&name: &&str| panic::catch_unwind(|| read(name)).ok().flatten().unwrap_or_else(|| name.into());
    let demangled = thread::scope(|scope| {
        let read_all = || names.iter().map(read_or_keep).collect();
        thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, read_all).ok()?.join().ok()
    });
    demangled.unwrap_or_else(|| names.into_iter().map(str::to_owned).collect())
}

fn read(name: &str) -> Option<String> {
    // Without the prefix the demangler would read a type, and call the kernel `f` "float".
    if !name.starts_with("_Z") {
        return None;
    }
    let symbol =
        Symbol::new_with_options(name, &ParseOptions::default().recursion_limit(DEPTH_LIMIT)).ok()?;
    let mut text = Bounded(String::new());
    symbol.structured_demangle(&mut text, &DemangleOptions::new().recursion_limit(DEPTH_LIMIT)).ok()?;
    Some(text.0)
}

/// Text that refuses to grow beyond [`LENGTH_LIMIT`].
struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > LENGTH_LIMIT {
            return Err(fmt::Error);
        }
        self.0.push_str(text);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mangled_names_are_read_with_or_without_a_descriptor_suffix() {
        for name in ["_Z5scaleIfEvPT_i", "_Z5scaleIfEvPT_i.kd", "void scale<float>(float*, int) [clone .kd]"]
        {
            assert_eq!(demangle([name]), ["void scale<float>(float*, int)"]);
        }
        assert_eq!(demangle(["fill.kd"]), ["fill"]);
    }

    #[test]
    fn other_names_stay_as_they_are() {
        let deep = format!("_Z1f{}i", "P".repeat(100_000));
        for name in ["f", "i", "", "triton_poi_fused_0", "_Z", "_Z99short", "_Zµ", &deep] {
            assert_eq!(demangle([name]), [name]);
        }
    }
}
