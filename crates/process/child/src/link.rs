//! The conversation with a process that runs jobs for us: a request goes out, and output and an end come back.
//!
//! A frame is a tag, a length, the bytes and a newline. Without the newline Slurm would hold it back.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::end::End;
use crate::request::Request;
use crate::trouble::machine_trouble;
use crate::usage::Usage;
use crate::wiring::Event;

const REQUEST: u8 = b'r';
const STDOUT: u8 = b'o';
const STDERR: u8 = b'e';
const ENDED: u8 = b'x';
const TROUBLE: u8 = b't';
const ALIVE: u8 = b'a';
/// Far above any request, so that a longer frame is foreign text in the stream.
const FRAME_LIMIT: usize = 128 << 20;

/// The side that sends requests.
pub struct Link {
    pub socket: Arc<UnixStream>,
    pub replies: BufReader<Incoming>,
    /// Whether anything has come back since the last request.
    pub has_answered: bool,
    /// Whether to answer output with a sign of life. Slurm relays over TCP with Nagle's algorithm, which holds
    /// each frame until the one before is acknowledged; without a reply to ride on, that takes 40 ms.
    pub acknowledges: bool,
    /// What the last job took, by the clock of the process that ran it.
    pub usage: Usage,
}

/// The reading half of a socket. It sleeps in `poll`, because a blocked `read` is also woken whenever the
/// other side takes in what we sent.
pub struct Incoming {
    socket: Arc<UnixStream>,
    /// After this long without a byte, a read fails with [`ErrorKind::WouldBlock`].
    pub silence_limit: Option<Duration>,
}

impl Incoming {
    pub fn buffered(socket: &Arc<UnixStream>) -> BufReader<Self> {
        BufReader::new(Self { socket: Arc::clone(socket), silence_limit: None })
    }
}

impl Read for Incoming {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let limit = self.silence_limit.and_then(|limit| Timespec::try_from(limit).ok());
        match poll(&mut [PollFd::new(&*self.socket, PollFlags::IN)], limit.as_ref())? {
            0 => Err(ErrorKind::WouldBlock.into()),
            _ => (&*self.socket).read(buffer),
        }
    }
}

/// Stops a job from another thread. The process that ran it takes no more jobs after that.
pub struct Canceller(Arc<UnixStream>);

impl Canceller {
    /// Asks for the stop; the job's last output is still delivered.
    pub fn cancel(&self) {
        let _ = self.0.shutdown(Shutdown::Write);
    }
}

impl Link {
    pub fn new(socket: UnixStream) -> Self {
        let socket = Arc::new(socket);
        Self {
            replies: Incoming::buffered(&socket),
            socket,
            has_answered: false,
            acknowledges: false,
            usage: Usage::default(),
        }
    }

    pub fn canceller(&self) -> Canceller {
        Canceller(Arc::clone(&self.socket))
    }

    pub fn converse(&mut self, request: &Request, mut sink: impl FnMut(Event<'_>)) -> io::Result<End> {
        self.has_answered = false;
        write_frame(&*self.socket, REQUEST, &postcard::to_stdvec(request).map_err(garbled)?)?;
        let mut bytes = Vec::new();
        loop {
            match read_frame(&mut self.replies, &mut bytes)? {
                STDOUT => sink(Event::Stdout(&bytes)),
                STDERR => sink(Event::Stderr(&bytes)),
                ENDED => {
                    let (end, usage) = postcard::from_bytes(&bytes).map_err(garbled)?;
                    self.usage = usage;
                    return Ok(end);
                }
                TROUBLE => return Err(machine_trouble(String::from_utf8_lossy(&bytes))),
                ALIVE => {}
                _ => return Err(garbled(())),
            }
            self.has_answered = true;
            if self.acknowledges && self.replies.buffer().is_empty() {
                // This fails after a cancel, when the end is still to come.
                let _ = write_alive(&*self.socket);
            }
        }
    }
}

pub fn read_request(source: &mut impl Read) -> io::Result<Request> {
    let mut bytes = Vec::new();
    loop {
        match read_frame(source, &mut bytes)? {
            REQUEST => return postcard::from_bytes(&bytes).map_err(garbled),
            ALIVE => {}
            _ => return Err(garbled(())),
        }
    }
}

pub fn write_event(out: impl Write, event: Event<'_>) -> io::Result<()> {
    match event {
        Event::Stdout(bytes) => write_frame(out, STDOUT, bytes),
        Event::Stderr(bytes) => write_frame(out, STDERR, bytes),
    }
}

pub fn write_end(out: impl Write, end: &End, usage: Usage) -> io::Result<()> {
    write_frame(out, ENDED, &postcard::to_stdvec(&(end, usage)).map_err(garbled)?)
}

pub fn write_trouble(out: impl Write, error: &io::Error) -> io::Result<()> {
    write_frame(out, TROUBLE, error.to_string().as_bytes())
}

pub fn write_alive(out: impl Write) -> io::Result<()> {
    write_frame(out, ALIVE, &[])
}

fn write_frame(mut out: impl Write, tag: u8, bytes: &[u8]) -> io::Result<()> {
    out.write_all(&[&[tag], &(bytes.len() as u32).to_le_bytes()[..], bytes, b"\n"].concat())
}

fn read_frame(source: &mut impl Read, bytes: &mut Vec<u8>) -> io::Result<u8> {
    let mut head = [0; 5];
    source.read_exact(&mut head)?;
    let [tag, length @ ..] = head;
    let length = u32::from_le_bytes(length) as usize;
    if length > FRAME_LIMIT {
        return Err(garbled(()));
    }
    bytes.resize(length + 1, 0);
    source.read_exact(bytes)?;
    if bytes.pop() == Some(b'\n') { Ok(tag) } else { Err(garbled(())) }
}

fn garbled<T>(_cause: T) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "its answer was garbled")
}
