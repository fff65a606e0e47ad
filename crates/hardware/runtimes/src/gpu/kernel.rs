//! Launching and timing a kernel on a GPU.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::driver::Handle;
use super::queue::Queue;
use super::vendor;
use crate::device::Kernel;
use crate::error::{Error, Result};
use crate::launch::{Launch, Parameter};
use crate::library::call;

/// Holds the stream until both events and the kernel are queued. Without it, the first event is stamped at
/// once and the time includes the host's work on the launch. nvbench holds the stream with a spinning
/// kernel; a host callback does the same without code for each architecture.
#[derive(Default)]
struct Gate {
    is_open: AtomicBool,
    has_given_up: AtomicBool,
}

/// How long the gate holds the stream at most. Under a profiler or
/// `CUDA_LAUNCH_BLOCKING`, a launch waits for the stream, and so for the gate.
const LONGEST_HOLD: Duration = Duration::from_secs(1);

extern "C" fn hold(_stream: Handle, _status: c_int, gate: *mut c_void) {
    // SAFETY: the pointer is to a leaked `Gate`.
    let (gate, started) = (unsafe { &*gate.cast::<Gate>() }, Instant::now());
    while !gate.is_open.load(Ordering::Acquire) {
        if started.elapsed() > LONGEST_HOLD {
            gate.has_given_up.store(true, Ordering::Release);
            return;
        }
        std::thread::yield_now();
    }
}

pub struct Loaded {
    queue: Rc<Queue>,
    function: Handle,
    launch: Launch,
    values: Vec<u64>,
    events: [Handle; 2],
    gate: &'static Gate,
}

impl Loaded {
    pub fn new(queue: Rc<Queue>, launch: &Launch, parameters: &[Parameter]) -> Result<Self> {
        let driver = &queue.driver;
        let (mut image, symbol) = launch.read()?;
        // PTX is a C string. HIP may read the image again at the first launch, so it is kept.
        image.push(0);
        let (mut module, mut function, mut events) = (ptr::null_mut(), ptr::null_mut(), [ptr::null_mut(); 2]);
        // SAFETY: the pointers are to live variables, and the handles are the driver's own.
        unsafe {
            call!(driver, load_module(&mut module, image.leak().as_ptr()))
                .map_err(|cause| launch.bad_image(cause))?;
            call!(driver, find_function(&mut function, module, symbol.as_ptr()))
                .map_err(|cause| launch.no_kernel(cause))?;
            for event in &mut events {
                call!(driver, create_event(event, 0)).map_err(Error::Driver)?;
            }
        }
        vendor::prepare(driver, function, launch.shared, parameters).map_err(Error::Launch)?;
        let values = parameters.iter().map(|parameter| parameter.bits).collect();
        Ok(Self { queue, function, launch: launch.clone(), values, events, gate: Box::leak(Box::default()) })
    }

    fn enqueue(&mut self) -> Result<()> {
        let Launch { grid: grid @ [x, y, z], block: block @ [width, height, depth], shared, .. } =
            self.launch;
        let mut pointers: Vec<*mut u64> = self.values.iter_mut().map(ptr::from_mut).collect();
        let Queue { driver, stream, .. } = &*self.queue;
        // SAFETY: there is a pointer to each value, which the driver copies during the call.
        unsafe {
            call!(
                driver,
                launch(
                    self.function,
                    x,
                    y,
                    z,
                    width,
                    height,
                    depth,
                    shared,
                    *stream,
                    pointers.as_mut_ptr(),
                    ptr::null_mut()
                )
            )
        }
        .map_err(|cause| {
            Error::Launch(format!("{cause}, with grid {grid:?}, block {block:?} and {shared} bytes shared"))
        })
    }

    fn record_event(&self, event: usize) -> Result<()> {
        // SAFETY: the handles are the driver's own.
        unsafe { call!(self.queue.driver, record_event(self.events[event], self.queue.stream)) }
            .map_err(Error::Crash)
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the handle is the driver's own.
        unsafe { call!(self.queue.driver, synchronize(self.queue.stream)) }.map_err(Error::Crash)
    }
}

impl Kernel for Loaded {
    fn run(&mut self) -> Result<()> {
        self.enqueue()?;
        self.wait()
    }

    fn time(&mut self, _may_repeat: bool) -> Result<f64> {
        let is_gated = self.doubt().is_none();
        if is_gated {
            self.gate.is_open.store(false, Ordering::Release);
            let gate = ptr::from_ref(self.gate).cast_mut().cast();
            // SAFETY: the gate is never freed, and `hold` only reads and writes atomics.
            unsafe { call!(self.queue.driver, add_callback(self.queue.stream, hold, gate, 0)) }
                .map_err(Error::Crash)?;
        }
        let queued = self.record_event(0).and_then(|()| self.enqueue()).and_then(|()| self.record_event(1));
        self.gate.is_open.store(true, Ordering::Release);
        queued.and_then(|()| self.wait())?;
        let mut milliseconds = 0.0;
        // SAFETY: the pointer is to a live variable, and both events are over.
        unsafe { call!(self.queue.driver, elapsed(&mut milliseconds, self.events[0], self.events[1])) }
            .map_err(Error::Crash)?;
        Ok(milliseconds.into())
    }

    fn doubt(&self) -> Option<&'static str> {
        self.gate
            .has_given_up
            .load(Ordering::Acquire)
            .then_some("launches block, so the times include the launch gap")
    }
}
