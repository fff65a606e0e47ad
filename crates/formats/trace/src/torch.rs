//! The timeline in the `traceEvents` that PyTorch's profiler writes.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, SeqAccess, Visitor};
use serde_json::Value;

use crate::activity::{Activity, Memory, Resources, What};
use crate::geometry::Geometry;
use crate::timeline::Timeline;

/// The top-level key of the events.
pub const EVENTS_KEY: &str = "traceEvents";

/// The calls in which the host waits for the GPU end in one of these.
const WAITING_CALLS: [&str; 4] =
    ["DeviceSynchronize", "CtxSynchronize", "StreamSynchronize", "EventSynchronize"];

/// A trace as it is read. As a seed, it takes the array of events, one event at a time.
#[derive(Debug, Default)]
pub struct Trace {
    timeline: Timeline,
    /// The GPU of the first activity.
    device: Option<u64>,
    has_waiting_calls: bool,
    /// The profiler's own records of waits repeat the calls, so they count only in a trace without those.
    recorded_waits: Vec<u64>,
}

/// Each kind of event puts its own types into these fields.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    ph: Value,
    cat: Value,
    name: Value,
    pid: Value,
    tid: Value,
    ts: Value,
    dur: Value,
    args: Option<Arguments>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    device: Value,
    stream: Value,
    grid: Value,
    block: Value,
    bytes: Value,
    #[serde(rename = "registers per thread")]
    registers: Value,
    #[serde(rename = "shared memory")]
    shared_bytes: Value,
    #[serde(rename = "graph id")]
    graph: Value,
    #[serde(rename = "Device Type")]
    device_type: Value,
    #[serde(rename = "Total Reserved")]
    reserved_bytes: Value,
}

impl Trace {
    /// The timeline. `head` is the document without its events, which describes the machine.
    pub fn finish(mut self, head: &Value) -> Timeline {
        if !self.has_waiting_calls {
            for at_ns in self.recorded_waits {
                self.timeline.add_wait(at_ns);
            }
        }
        let facts = &mut self.timeline.facts;
        let mut devices = head["deviceProperties"].as_array().into_iter().flatten();
        if let Some(device) = devices.find(|device| device["id"].as_u64() == self.device) {
            facts.device_name = device["name"].as_str().filter(|name| !name.is_empty()).map(str::to_owned);
            facts.multiprocessors = device["numSms"].as_u64();
        }
        let version = |key: &str| head[key].as_u64().map(|number| (number / 1000, number % 1000 / 10));
        facts.driver = version("cuda_driver_version").map(|(major, minor)| format!("CUDA {major}.{minor}"));
        facts.libraries =
            version("cuda_runtime_version").map(|(major, minor)| format!("cudart {major}.{minor}"));
        self.timeline
    }

    fn add(&mut self, mut event: Event) -> Result<(), &'static str> {
        /// PyTorch's number for a CUDA or ROCm device.
        const GPU: u64 = 1;
        let arguments = event.args.take().unwrap_or_default();
        let name = event.name.as_str().unwrap_or_default();
        if name == "[memory]" && arguments.device_type == GPU {
            let peak = &mut self.timeline.facts.peak_device_bytes;
            *peak = arguments.reserved_bytes.as_u64().max(*peak);
        }
        if event.ph != "X" {
            return Ok(());
        }
        let bytes = arguments.bytes.as_u64();
        // The annotations that span kernels have a category of their own, and are no work.
        let what = match event.cat.as_str().unwrap_or_default().to_ascii_lowercase().as_str() {
            "kernel" if name.is_empty() => return Err("a kernel lacks its name"),
            "kernel" => What::kernel(name, arguments.geometry(), arguments.resources()),
            "gpu_memcpy" | "memcpy" => {
                let (from, to) = ends_of_copy(name);
                What::Copy { from, to, bytes }
            }
            "gpu_memset" | "memset" => What::Memset { bytes },
            category => {
                self.add_if_wait(category, name, &event.ts);
                return Ok(());
            }
        };
        let (Some(start_ns), Some(duration_ns)) = (nanoseconds(&event.ts), nanoseconds(&event.dur)) else {
            return Err("a kernel or copy lacks its start or duration");
        };
        let device = arguments.device.as_u64().or(event.pid.as_u64()).unwrap_or(0);
        self.device.get_or_insert(device);
        self.timeline.add(Activity {
            what,
            process: 0,
            device: device as u32,
            stream: arguments.stream.as_u64().or(event.tid.as_u64()).unwrap_or(0),
            start_ns,
            end_ns: start_ns.saturating_add(duration_ns),
            is_in_graph: arguments.graph.as_u64().map(|graph| graph != 0),
        });
        Ok(())
    }

    fn add_if_wait(&mut self, category: &str, name: &str, start: &Value) {
        let Some(at_ns) = nanoseconds(start) else { return };
        match category {
            "cuda_runtime" | "cuda_driver" | "runtime"
                if WAITING_CALLS.iter().any(|end| name.ends_with(end)) =>
            {
                self.has_waiting_calls = true;
                self.timeline.add_wait(at_ns);
            }
            // "Stream Wait Event" holds up a stream, and not the host.
            "cuda_sync" if name.ends_with("Sync") && !self.has_waiting_calls => {
                self.recorded_waits.push(at_ns)
            }
            _ => {}
        }
    }
}

impl Arguments {
    fn geometry(&self) -> Option<Geometry> {
        let sizes = |value: &Value| Deserialize::deserialize(value).ok();
        Some(Geometry { grid: sizes(&self.grid)?, block: sizes(&self.block)? })
    }

    fn resources(&self) -> Resources<&str> {
        let (registers, shared_bytes) = (self.registers.as_u64(), self.shared_bytes.as_u64());
        Resources { registers, shared_bytes, ..Resources::default() }
    }
}

/// The fraction is scaled apart, because a float has too few digits for the nanoseconds since 1970.
fn nanoseconds(microseconds: &Value) -> Option<u64> {
    let time = microseconds.as_f64().filter(|time| *time >= 0.0)?;
    (time as u64).checked_mul(1000)?.checked_add((time.fract() * 1000.0).round() as u64)
}

/// Reads a name such as `Memcpy HtoD (Pageable -> Device)`, or on ROCm `CopyHostToDevice`.
fn ends_of_copy(name: &str) -> (Memory, Memory) {
    let named = name.split_once('(').and_then(|(_, rest)| rest.trim_end_matches(')').split_once(" -> "));
    let (from, to) = named.or_else(|| name.strip_prefix("Copy")?.split_once("To")).unwrap_or_default();
    (Memory::named(from), Memory::named(to))
}

impl<'de> DeserializeSeed<'de> for &mut Trace {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for &mut Trace {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list of events")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut events: A) -> Result<(), A::Error> {
        while let Some(event) = events.next_element()? {
            self.add(event).map_err(de::Error::custom)?;
        }
        Ok(())
    }
}
