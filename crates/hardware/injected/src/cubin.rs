//! The machine code of each kernel in a cubin, which is the ELF file that the driver loads for a module.

use std::collections::HashMap;
use std::ffi::CStr;

const ELF_64: &[u8] = b"\x7fELF\x02";
const SECTION_HEADER_BYTES: usize = 64;
const SYMBOL_BYTES: usize = 24;
/// The format of the entries in `.nv.info` that have a size and a content. Those of other formats take four bytes.
const SIZED_ENTRY: u8 = 4;
const STACK_SIZE: u8 = 0x12;
const REGISTER_COUNT: u8 = 0x2f;

/// What a cubin says of one kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Code {
    /// A hash of its instructions.
    pub hash: u64,
    pub registers: Option<u32>,
    /// The stack of one thread, which holds the registers that spill.
    pub stack_bytes: Option<u32>,
}

/// The kernels of all modules that have been loaded, by mangled name.
#[derive(Default)]
pub struct Modules(HashMap<String, Vec<Code>>);

impl Modules {
    pub fn add(&mut self, kernels: Vec<(&str, Code)>) {
        for (name, code) in kernels {
            let variants = self.0.entry(name.to_owned()).or_default();
            if !variants.contains(&code) {
                variants.push(code);
            }
        }
    }

    /// A property of a launched kernel's code, if it is certain. CUPTI does not name a launch's module, and
    /// Triton's variants of a kernel share one name, so all variants with these registers must agree.
    pub fn agreed<T: PartialEq>(&self, name: &str, registers: u32, get: fn(&Code) -> Option<T>) -> Option<T> {
        let variants = self.0.get(name)?;
        // A launch is given at least 16 registers, however few its code needs.
        let fits = |code: &&Code| code.registers.is_none_or(|own| own.max(16) == registers.max(16));
        let mut values = variants.iter().filter(|code| variants.len() == 1 || fits(code)).map(get);
        let first = values.next()?;
        if values.all(|value| value == first) { first } else { None }
    }
}

/// The kernels of a cubin with their mangled names, or `None` if it cannot be read.
pub fn kernels(cubin: &[u8]) -> Option<Vec<(&str, Code)>> {
    let sections = sections(cubin)?;
    let mut by_section = HashMap::new();
    for (index, &(name, content)) in sections.iter().enumerate() {
        if let Some(kernel) = name.strip_prefix(".text.") {
            by_section.insert(index, (kernel, Code { hash: hash(content), ..Code::default() }));
        }
    }
    let section = |wanted| sections.iter().find(|(name, _)| *name == wanted).map_or(&[][..], |found| found.1);
    let (symbols, mut entries) = (section(".symtab"), section(".nv.info"));
    while let [format, attribute, ..] = *entries {
        let size = if format == SIZED_ENTRY { number::<2>(entries, 2)? } else { 0 };
        if matches!(attribute, STACK_SIZE | REGISTER_COUNT) && size == 8 {
            let (symbol, value) = (number::<4>(entries, 4)?, number::<4>(entries, 8)? as u32);
            if let Some((_, code)) = by_section.get_mut(&number::<2>(symbols, symbol * SYMBOL_BYTES + 6)?) {
                match attribute {
                    REGISTER_COUNT => code.registers = Some(value),
                    // A kernel that recurses has a stack of unknown size.
                    _ => code.stack_bytes = Some(value).filter(|&bytes| bytes != u32::MAX),
                }
            }
        }
        entries = entries.get(4 + size..)?;
    }
    Some(by_section.into_values().collect())
}

/// The name and content of each section.
fn sections(elf: &[u8]) -> Option<Vec<(&str, &[u8])>> {
    if !elf.starts_with(ELF_64) {
        return None;
    }
    let (table, count, names) = (number::<8>(elf, 40)?, number::<2>(elf, 60)?, number::<2>(elf, 62)?);
    let headers: Vec<&[u8]> = elf.get(table..)?.chunks_exact(SECTION_HEADER_BYTES).take(count).collect();
    let content = |header| elf.get(number::<8>(header, 24)?..)?.get(..number::<8>(header, 32)?);
    let names = content(headers.get(names)?)?;
    let mut sections = Vec::new();
    for header in headers {
        let name = CStr::from_bytes_until_nul(names.get(number::<4>(header, 0)?..)?).ok()?.to_str().ok()?;
        // A section of shared memory has a size, but no content in the file.
        sections.push((name, content(header).unwrap_or_default()));
    }
    Some(sections)
}

/// The little-endian number of `BYTES` bytes at `offset`.
fn number<const BYTES: usize>(bytes: &[u8], offset: usize) -> Option<usize> {
    let digits = bytes.get(offset..)?.first_chunk::<BYTES>()?;
    Some(digits.iter().rev().fold(0, |number, &digit| number << 8 | usize::from(digit)))
}

/// It runs on the program's thread over as much as 100 MB, so it takes one multiplication for 16 bytes, which is
/// one instruction. Stored traces hold its values, so it must never change.
fn hash(code: &[u8]) -> u64 {
    // The first digits of the fractions of pi and the golden ratio keep a word of zeros from erasing the state.
    const KEYS: [u64; 2] = [0x243f_6a88_85a3_08d3, 0x9e37_79b9_7f4a_7c15];
    let mix = |state: u64, instruction: [u8; 16]| {
        let words = u128::from_le_bytes(instruction);
        let product = u128::from(state ^ words as u64 ^ KEYS[0]) * u128::from((words >> 64) as u64 ^ KEYS[1]);
        product as u64 ^ (product >> 64) as u64
    };
    let (instructions, rest) = code.as_chunks::<16>();
    let mut last = [0; 16];
    last[..rest.len()].copy_from_slice(rest);
    instructions.iter().copied().chain([last]).fold(code.len() as u64, mix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bit_of_the_code_changes_the_hash() {
        let mut hashes = std::collections::HashSet::from([hash(&[0; 40])]);
        for bit in 0..320 {
            let mut code = [0; 40];
            code[bit / 8] = 1 << (bit % 8);
            assert!(hashes.insert(hash(&code)), "{bit}");
        }
    }

    #[test]
    fn variants_of_one_name_are_told_apart_by_their_registers_or_not_at_all() {
        let variant =
            |hash, registers| ("k", Code { hash, registers: Some(registers), stack_bytes: Some(0) });
        let mut modules = Modules::default();
        modules.add(vec![variant(1, 32), variant(1, 32), variant(2, 48), variant(3, 48)]);
        assert_eq!(modules.agreed("k", 32, |code| Some(code.hash)), Some(1));
        assert_eq!(modules.agreed("k", 48, |code| Some(code.hash)), None);
        assert_eq!(modules.agreed("k", 48, |code| code.stack_bytes), Some(0));
    }

    #[test]
    fn what_is_no_whole_cubin_has_no_kernels() {
        assert_eq!(kernels(b".version 8.0"), None);
        assert_eq!(kernels(&[ELF_64, &[0xff; 100]].concat()), None);
    }
}
