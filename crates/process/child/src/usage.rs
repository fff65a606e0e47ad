//! What a command took of the machine.

use std::mem::MaybeUninit;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::Pid;

/// What a command took, together with the descendants that it waited for.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Usage {
    /// The time from just before its start until it ended.
    pub wall: Duration,
    /// The processor's time in the command's own code.
    pub user: Duration,
    /// The most memory that one of its processes held, in KiB.
    pub peak_kib: u64,
}

/// What a look for a child that has ended found.
pub(crate) enum Reaped {
    /// This child has ended. Its usage has no wall time.
    Child(Pid, ExitStatus, Usage),
    StillRunning,
    NoChildren,
}

/// Collects one child that has ended, without waiting. Neither std nor rustix gives its usage.
#[allow(unsafe_code)]
pub(crate) fn reap_one() -> Reaped {
    let (mut status, mut usage) = (0, MaybeUninit::<libc::rusage>::zeroed());
    // SAFETY: both pointers are to locals that outlive the call, and all zeros are a valid `rusage`.
    let (pid, usage) =
        unsafe { (libc::wait4(-1, &raw mut status, libc::WNOHANG, usage.as_mut_ptr()), usage.assume_init()) };
    if pid < 0 {
        return Reaped::NoChildren;
    }
    let Some(pid) = Pid::from_raw(pid) else { return Reaped::StillRunning };
    let user = Duration::new(usage.ru_utime.tv_sec as u64, usage.ru_utime.tv_usec as u32 * 1000);
    Reaped::Child(
        pid,
        ExitStatus::from_raw(status),
        Usage { wall: Duration::ZERO, user, peak_kib: usage.ru_maxrss as u64 },
    )
}
