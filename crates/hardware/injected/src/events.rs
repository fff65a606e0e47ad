//! What happened in one process, as a stream of about eight bytes for each launch.
//!
//! An event is a tag and some numbers. A number takes seven bits a byte, and a time is stored as its distance from
//! the time before it.

use std::io::{self, BufRead};

/// The extension of the file of events that lies beside each report.
pub const EVENTS_EXTENSION: &str = "events";

const WAIT: u8 = 0;
const MEMORY: u8 = 1;
const KERNEL: u8 = 2;
const COPY: u8 = 3;
const MEMSET: u8 = 4;
/// The bit of a tag which says that a graph launched the work.
const IN_GRAPH: u8 = 0x80;

/// Something that happened at one time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The GPU began some work.
    Work(Work),
    /// The host began to wait for the GPU.
    Wait,
    /// The process took or gave back device memory.
    Memory {
        /// The GPU's number within the process.
        device: u32,
        /// How much it took. What it gave back is negative.
        bytes: i64,
    },
}

/// A kernel, a copy or a memset on the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Work {
    /// Which of them it was.
    pub task: Task,
    /// The GPU's number within the process.
    pub device: u32,
    /// The stream's number within the process.
    pub stream: u32,
    /// How long it ran.
    pub nanoseconds: u64,
    /// Whether a graph launched it.
    pub is_in_graph: bool,
}

/// What the GPU did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// It ran the kernel at this place in the report's list.
    Kernel(u32),
    /// It copied memory.
    Copy {
        /// The source, as a `CUpti_ActivityMemoryKind`.
        from: u8,
        /// The target, likewise.
        to: u8,
        /// How much was copied.
        bytes: u64,
    },
    /// It filled this many bytes.
    Memset(u64),
}

/// Turns events into bytes.
#[derive(Default)]
pub(crate) struct EventWriter {
    /// What has been written since the caller last emptied it.
    pub bytes: Vec<u8>,
    last_ns: u64,
}

impl EventWriter {
    pub fn write(&mut self, at_ns: u64, event: Event) {
        let time = fold_sign(at_ns.wrapping_sub(self.last_ns).cast_signed());
        self.last_ns = at_ns;
        match event {
            Event::Wait => self.put(WAIT, &[time]),
            Event::Memory { device, bytes } => self.put(MEMORY, &[time, device.into(), fold_sign(bytes)]),
            Event::Work(work) => {
                let graph = if work.is_in_graph { IN_GRAPH } else { 0 };
                match work.task {
                    Task::Kernel(index) => self.put(KERNEL | graph, &[time, index.into()]),
                    Task::Copy { from, to, bytes } => {
                        self.put(COPY | graph, &[time, from.into(), to.into(), bytes])
                    }
                    Task::Memset(bytes) => self.put(MEMSET | graph, &[time, bytes]),
                }
                self.put_numbers(&[work.device.into(), work.stream.into(), work.nanoseconds]);
            }
        }
    }

    fn put(&mut self, tag: u8, numbers: &[u64]) {
        self.bytes.push(tag);
        self.put_numbers(numbers);
    }

    fn put_numbers(&mut self, numbers: &[u64]) {
        for mut number in numbers.iter().copied() {
            while number >= 0x80 {
                self.bytes.push(number as u8 | 0x80);
                number >>= 7;
            }
            self.bytes.push(number as u8);
        }
    }
}

/// Reads the events of one process.
pub struct EventReader<R> {
    bytes: io::Bytes<R>,
    last_ns: u64,
}

impl<R: BufRead> EventReader<R> {
    /// Starts at the beginning of a file of events.
    pub fn new(input: R) -> Self {
        Self { bytes: input.bytes(), last_ns: 0 }
    }

    /// The next event with its time in nanoseconds, or `None` at the end.
    pub fn read(&mut self) -> io::Result<Option<(u64, Event)>> {
        let Some(tag) = self.bytes.next().transpose()? else { return Ok(None) };
        self.last_ns = self.last_ns.wrapping_add_signed(unfold_sign(self.number()?));
        let task = match tag & !IN_GRAPH {
            WAIT => return Ok(Some((self.last_ns, Event::Wait))),
            MEMORY => {
                let (device, bytes) = (self.number()? as u32, unfold_sign(self.number()?));
                return Ok(Some((self.last_ns, Event::Memory { device, bytes })));
            }
            KERNEL => Task::Kernel(self.number()? as u32),
            COPY => {
                Task::Copy { from: self.number()? as u8, to: self.number()? as u8, bytes: self.number()? }
            }
            MEMSET => Task::Memset(self.number()?),
            _ => return Err(io::ErrorKind::InvalidData.into()),
        };
        let (device, stream, nanoseconds) = (self.number()? as u32, self.number()? as u32, self.number()?);
        let work = Work { task, device, stream, nanoseconds, is_in_graph: tag & IN_GRAPH != 0 };
        Ok(Some((self.last_ns, Event::Work(work))))
    }

    fn number(&mut self) -> io::Result<u64> {
        let (mut number, mut shift) = (0, 0);
        while shift < u64::BITS {
            let byte = self.bytes.next().ok_or(io::ErrorKind::UnexpectedEof)??;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
            shift += 7;
        }
        Err(io::ErrorKind::InvalidData.into())
    }
}

/// Moves the sign to the lowest bit, so that a small negative number is short too.
fn fold_sign(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)).cast_unsigned()
}

fn unfold_sign(number: u64) -> i64 {
    (number >> 1).cast_signed() ^ -(number & 1).cast_signed()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn work(task: Task, is_in_graph: bool) -> Event {
        Event::Work(Work { task, device: 1, stream: 7, nanoseconds: 2000, is_in_graph })
    }

    #[test]
    fn events_read_back_in_any_order_of_time() {
        let events = [
            (u64::MAX, work(Task::Kernel(300), true)),
            (5, work(Task::Copy { from: 1, to: 3, bytes: 1 << 40 }, false)),
            (1 << 60, work(Task::Memset(4), false)),
            (9, Event::Wait),
            (8, Event::Memory { device: 2, bytes: -(1 << 33) }),
        ];
        let mut writer = EventWriter::default();
        for (at_ns, event) in events {
            writer.write(at_ns, event);
        }
        let mut reader = EventReader::new(&writer.bytes[..]);
        for expected in events {
            assert_eq!(reader.read().unwrap(), Some(expected));
        }
        assert_eq!(reader.read().unwrap(), None);
        assert!(EventReader::new(&writer.bytes[..3]).read().is_err());
    }

    #[test]
    fn a_short_kernel_takes_eight_bytes() {
        let mut writer = EventWriter::default();
        writer.write(4000, work(Task::Kernel(100), false));
        assert_eq!(writer.bytes.len(), 8);
    }
}
