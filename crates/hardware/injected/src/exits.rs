//! Catches `_exit`, which runs no exit handlers. Every worker of Python's `multiprocessing` ends in it.
//!
//! The loaded objects call it through the addresses that the loader has filled in for them, and those are
//! replaced. `LD_PRELOAD` would do the same, but in every process, and sanitizers refuse to run under it. An exit
//! that is not caught leaves the report unfinished, so it is never taken for a whole one.

use std::ffi::{CStr, c_char, c_int};
use std::slice;
use std::sync::OnceLock;

use crate::system::{self, Library, Object};

const DYNAMIC_SEGMENT: u32 = 2;
/// The part of an object that the loader makes read-only once it has filled in the addresses.
const RELRO_SEGMENT: u32 = 0x6474_e552;
const STRING_TABLE: usize = 5;
const SYMBOL_TABLE: usize = 6;
/// The tags of the two tables of relocations, each with the tag of its size.
const RELOCATION_TABLES: [(usize, usize); 2] = [(23, 2), (7, 8)];
/// The kinds of relocation that hold a function's address: GLOB_DAT and JUMP_SLOT, on x86-64 and on AArch64.
const ADDRESS_KINDS: [u32; 2] = if cfg!(target_arch = "x86_64") { [6, 7] } else { [1025, 1026] };
const READ: c_int = 1;
const WRITE: c_int = 2;

/// `Elf64_Rela`, in little-endian order.
#[repr(C)]
struct Relocation {
    offset: usize,
    kind: u32,
    symbol: u32,
    _addend: isize,
}

/// `Elf64_Sym`.
#[repr(C)]
struct Symbol {
    name: u32,
    _rest: [u32; 5],
}

type Exit = extern "C" fn(c_int) -> !;

/// What to run first, and the C library's own `_exit`.
static HANDLER: OnceLock<(extern "C" fn(), Exit)> = OnceLock::new();

unsafe extern "C" {
    fn mprotect(page: usize, size: usize, protection: c_int) -> c_int;
    safe fn getpagesize() -> c_int;
}

/// Has `handler` run when an object that is now loaded calls `_exit` or `_Exit`.
pub fn before_immediate_exit(handler: extern "C" fn()) {
    if !cfg!(all(target_endian = "little", any(target_arch = "x86_64", target_arch = "aarch64"))) {
        return;
    }
    // SAFETY: that is the function's type.
    let exit = Library::loaded("libc.so.6").and_then(|library| unsafe { library.function(c"_exit") }.ok());
    let Some(exit) = exit else { return };
    HANDLER.get_or_init(|| (handler, exit));
    system::for_each_object(|object| {
        for slot in slots(object, &[c"_exit", c"_Exit"]) {
            redirect(object, slot);
        }
    });
}

extern "C" fn exit_after_handler(status: c_int) -> ! {
    let Some((handler, exit)) = HANDLER.get() else { std::process::abort() };
    handler();
    exit(status)
}

/// The places where `object` keeps the addresses of the functions with these names.
fn slots(object: &Object, names: &[&CStr]) -> Vec<usize> {
    let mut slots = Vec::new();
    let Some(dynamic) = object.segment(DYNAMIC_SEGMENT) else { return slots };
    // SAFETY: the segment is mapped, and is a list of tags with their values.
    let entries: &[[usize; 2]] =
        unsafe { slice::from_raw_parts((object.base + dynamic.offset) as *const _, dynamic.size / 16) };
    let value = |tag| {
        entries.iter().take_while(|entry| entry[0] != 0).find(|entry| entry[0] == tag).map(|entry| entry[1])
    };
    // The loader has made these addresses absolute, unless the segment is read-only.
    let address = |tag| value(tag).map(|place| if place < object.base { object.base + place } else { place });
    let (Some(strings), Some(symbols)) = (address(STRING_TABLE), address(SYMBOL_TABLE)) else { return slots };
    for (table_tag, size_tag) in RELOCATION_TABLES {
        let (Some(table), Some(size @ 1..)) = (address(table_tag), value(size_tag)) else { continue };
        // SAFETY: the loader has read these same tables, and they stay mapped.
        unsafe {
            for relocation in
                slice::from_raw_parts(table as *const Relocation, size / size_of::<Relocation>())
            {
                if !ADDRESS_KINDS.contains(&relocation.kind) {
                    continue;
                }
                let symbol = &*(symbols as *const Symbol).add(relocation.symbol as usize);
                if names.contains(&system::text((strings + symbol.name as usize) as *const c_char)) {
                    slots.push(object.base + relocation.offset);
                }
            }
        }
    }
    slots
}

fn redirect(object: &Object, slot: usize) {
    let page_size = getpagesize() as usize;
    let page_of = |address: usize| address - address % page_size;
    let is_read_only = object.segment(RELRO_SEGMENT).is_some_and(|segment| {
        let start = object.base + segment.offset;
        (page_of(start)..page_of(start + segment.size)).contains(&slot)
    });
    // SAFETY: the slot holds the address of a function of this type, and its page is writable when it is written.
    unsafe {
        if mprotect(page_of(slot), page_size, READ | WRITE) == 0 {
            (slot as *mut Exit).write_volatile(exit_after_handler);
            if is_read_only {
                mprotect(page_of(slot), page_size, READ);
            }
        }
    }
}
