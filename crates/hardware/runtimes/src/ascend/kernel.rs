//! An Ascend kernel as bishengir-compile makes it: a shared object with a host function that queues it, or device code.

use std::ptr;
use std::rc::Rc;

use super::driver::{Handle, Queue};
use super::memory::Allocation;
use super::object::Object;
use crate::device::{Kernel, Memory};
use crate::error::{Error, Result};
use crate::launch::{Convention, Launch, Parameter, Tiles, layout};
use crate::library::{Library, call};

type Host = unsafe extern "C" fn(blocks: u32, l2_control: Handle, stream: Handle, arguments: *mut u64);

/// The limit on a kernel's tiling data, a thousand times what AKG's own runtime has room for.
const MOST_TILING_WORDS: usize = 1 << 20;

enum Code {
    Host(Host),
    Object(Object),
}

pub struct Loaded {
    queue: Rc<Queue>,
    code: Code,
    blocks: u32,
    words: Vec<u64>,
    events: [Handle; 2],
    _tiling: Option<Allocation>,
}

impl Loaded {
    pub fn new(queue: &Rc<Queue>, launch: &Launch, parameters: &[Parameter]) -> Result<Self> {
        let mut events = [ptr::null_mut(); 2];
        for event in &mut events {
            // SAFETY: the pointer is to a live variable.
            unsafe { call!(queue.driver, create_event(event)) }.map_err(Error::Driver)?;
        }
        let mut words: Vec<u64> = parameters.iter().map(|parameter| parameter.bits).collect();
        let mut tiling = None;
        let code = if launch.image.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("o")) {
            if let Convention::Shaped(_) = launch.convention {
                return Err(Error::Launch(format!("a dynamic kernel needs its lib{}.so", launch.symbol)));
            }
            Code::Object(Object::of(&queue.driver, launch)?)
        } else {
            let (library, name) = (Library::of_kernel(&launch.image)?, &launch.symbol);
            // SAFETY: this is what the compiler generates.
            let function = unsafe { find(library, name) }?;
            if let Convention::Shaped(shapes) = &launch.convention {
                words =
                    words.iter().zip(shapes).flat_map(|(&address, shape)| memref(address, shape)).collect();
                tiling = append_tiling(queue, library, name, &mut words, launch.tiles)?;
            }
            Code::Host(function)
        };
        Ok(Self { queue: Rc::clone(queue), code, blocks: launch.grid[0], words, events, _tiling: tiling })
    }

    fn enqueue(&mut self) -> Result<()> {
        let Queue { driver, stream } = &*self.queue;
        match &self.code {
            Code::Object(object) => object.enqueue(driver, self.blocks, &mut self.words, *stream),
            Code::Host(function) => {
                // SAFETY: a kernel can do anything, so it runs in a process of its own that may crash.
                unsafe { function(self.blocks, ptr::null_mut(), *stream, self.words.as_mut_ptr()) };
                Ok(())
            }
        }
    }
}

/// # Safety
/// As for [`Library::function`].
unsafe fn find<F: Copy>(library: Library, name: &str) -> Result<F> {
    // SAFETY: the caller vouches for the type.
    unsafe { library.function(name) }.map_err(|_| Error::Launch(format!("there is no function {name}")))
}

fn memref(address: u64, shape: &[usize]) -> Vec<u64> {
    [vec![address; 2], layout(shape)].concat()
}

/// Has the kernel's tiling function choose its tiles on the host, and adds its key and data to `words`.
fn append_tiling(
    queue: &Rc<Queue>,
    library: Library,
    name: &str,
    words: &mut Vec<u64>,
    tiles: Tiles,
) -> Result<Option<Allocation>> {
    // SAFETY: this is what the compiler generates.
    let count = unsafe {
        find::<unsafe extern "C" fn() -> usize>(library, &format!("{name}_get_tiling_struct_size_function"))?(
        )
    };
    if count == 0 {
        return Ok(None);
    }
    if count > MOST_TILING_WORDS {
        return Err(Error::Launch(format!("the kernel asks for {count} words of tiling data")));
    }
    // It is never freed, since a host function that gets its address reads it at each launch.
    let key = Box::into_raw(Box::new(0_u64));
    let (key_address, mut data) = (key.expose_provenance() as u64, vec![0_u64; count]);
    let data_layout = memref(data.as_mut_ptr().expose_provenance() as u64, &[count]);
    let mut on_host = [words.clone(), vec![key_address], data_layout].concat();
    // SAFETY: as above, and `data` has the size that the kernel asked for.
    unsafe {
        find::<unsafe extern "C" fn(*mut u64)>(library, &format!("{name}_tiling_function"))?(
            on_host.as_mut_ptr(),
        )
    };
    if tiles == Tiles::ByValue {
        // SAFETY: the key is a live box.
        words.push(unsafe { *key });
        words.extend(data);
        return Ok(None);
    }
    let bytes: Vec<u8> = data.iter().flat_map(|word| word.to_ne_bytes()).collect();
    let mut tiling = Allocation::new(queue, bytes.len())?;
    tiling.write(0, &bytes)?;
    words.push(key_address);
    words.extend(memref(tiling.address, &[count]));
    Ok(Some(tiling))
}

impl Kernel for Loaded {
    fn run(&mut self) -> Result<()> {
        self.enqueue()?;
        // SAFETY: the handle is the runtime's own.
        unsafe { call!(self.queue.driver, synchronize(self.queue.stream)) }.map_err(Error::Crash)
    }

    fn time(&mut self, _may_repeat: bool) -> Result<f64> {
        let (queue, [start, end], mut milliseconds) = (Rc::clone(&self.queue), self.events, 0.0);
        let Queue { driver, stream } = &*queue;
        // SAFETY: the handles are the runtime's own, and the pointer is to a live variable.
        unsafe {
            call!(driver, record_event(start, *stream)).map_err(Error::Crash)?;
            self.enqueue()?;
            call!(driver, record_event(end, *stream))
                .and_then(|()| call!(driver, synchronize(*stream)))
                .and_then(|()| call!(driver, elapsed(&mut milliseconds, start, end)))
                .map_err(Error::Crash)?;
        }
        Ok(milliseconds.into())
    }
}
