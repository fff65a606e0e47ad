//! The names of the fields that filters know.

/// What was measured: a command, or a benchmark's name.
pub const CASE: &str = "case";
/// Which result of the case, if it can have several.
pub const PART: &str = "part";
/// What became of the measurement, such as `ok` or `crashed`.
pub const STATUS: &str = "status";
/// Why the status is not ok, in a line.
pub const ERROR: &str = "error";
/// A doubt about a run that did not fail it.
pub const WARNING: &str = "warning";
/// The kernel's or benchmark's time in milliseconds.
pub const TIME_MS: &str = "time_ms";
/// The time seen by the host in milliseconds.
pub const WALL_MS: &str = "wall_ms";
/// The library's number for the algorithm that ran.
pub const SOLVER_ID: &str = "solver_id";
/// The name of the algorithm that ran.
pub const SOLVER_NAME: &str = "solver_name";
/// MIOpen's find-db key.
pub const FDB_KEY: &str = "fdb_key";
/// The physical device, such as `cuda:1`.
pub const DEVICE: &str = "device";
/// The device's model.
pub const DEVICE_NAME: &str = "device_name";
/// The processor's model, for a run on the CPU. Unlike a device's model, it does not keep results apart.
pub const CPU_NAME: &str = "cpu_name";
/// The device's architecture, such as `gfx942`.
pub const ARCH: &str = "arch";
/// The problem size that a whole run of a benchmark program was given.
pub const RUN_SIZE: &str = "run_size";
/// The machine.
pub const HOST: &str = "host";
/// The name of the `drv-run --prefix` that ran.
pub const BUILD: &str = "build";
/// The command's exit status.
pub const EXIT: &str = "exit";
/// How long the command ran.
pub const SECONDS: &str = "seconds";
/// The processor's time in the command's own code, in milliseconds.
pub const USER_MS: &str = "user_ms";
/// The most memory that one of the command's processes held, in MiB.
pub const PEAK_MIB: &str = "peak_mib";
/// What the command printed.
pub const LOG: &str = "log";
/// A file that holds what the command printed.
pub const LOG_FILE: &str = "log_file";
/// The process that made the sample. Samples of one case that share it are repetitions inside that process.
pub const RUN_ID: &str = "run_id";
/// When the run began: UTC, in RFC 3339.
pub const STARTED: &str = "started";
/// The commit that was built.
pub const COMMIT: &str = "commit";
/// The date of that commit, in RFC 3339.
pub const COMMIT_DATE: &str = "commit_date";
/// The first line of that commit's message.
pub const COMMIT_SUBJECT: &str = "commit_subject";
/// The files of its own build that a run used.
pub const OWN_CODE: &str = "own_code";
/// What a run used in place of its own build's files.
pub const FOREIGN_CODE: &str = "foreign_code";
/// A flag: the command could not be started, so the record says nothing about its speed or results.
pub const NOT_STARTED: &str = "not_started";
/// The command that ran, where the case has a name of its own.
pub const COMMAND: &str = "case_command";
/// The settings that say what was measured, such as a model and a request rate. They also end the result's name.
pub const SETTINGS: &str = "case_settings";
/// The settings that say how it was measured, such as the threads. They only tell results of one name apart.
pub const OPTIONS: &str = "case_options";
/// A flag: another benchmark has the same name, and the log states nothing that tells the two apart.
pub const AMBIGUOUS: &str = "ambiguous_name";
/// In a line for `drv-run`, the parts that are worth running, one a line.
pub const ONLY_PARTS: &str = "only_parts";
/// Why the sample is in doubt, such as another process on the device.
pub const DISTURBED: &str = "disturbed";
/// The clock of the device's cores during the run.
pub const SM_CLOCK_MHZ: &str = "sm_clock_mhz";
/// The energy that the device used during the run, in joules.
pub const ENERGY_J: &str = "energy_j";
/// In a trace, the kernel's name.
pub const KERNEL: &str = "kernel";
/// In a trace, the number of blocks of a launch, as in `6144x1x1`.
pub const GRID: &str = "grid";
/// In a trace, the number of threads of a block, as in `128x1x1`.
pub const BLOCK: &str = "block";
/// In a trace, how often the kernel was launched.
pub const LAUNCHES: &str = "launches";
/// In a trace, the time of all those launches in milliseconds.
pub const TOTAL_MS: &str = "total_ms";
/// In a trace, the kind of copy or memset.
pub const COPY: &str = "copy";
/// In a trace, what all copies of a kind moved.
pub const BYTES: &str = "bytes";
/// In a trace, the registers of one of the kernel's threads.
pub const REGISTERS: &str = "registers";
/// In a trace, the shared memory of one of the kernel's blocks.
pub const SHARED_BYTES: &str = "shared_bytes";
/// In a trace, the stack of one of the kernel's threads.
pub const STACK_BYTES: &str = "stack_bytes";
/// In a trace, a hash of the kernel's machine code.
pub const CODE: &str = "code";
/// In a trace, the launches that belong to the steady time.
pub const STEADY_LAUNCHES: &str = "steady_launches";
/// In a trace, a kernel's or copy's share of the part `busy`.
pub const STEADY_MS: &str = "steady_ms";
/// In a trace, the recurring idle time of the job, or that just before a kernel or copy.
pub const IDLE_MS: &str = "idle_ms";
/// In a trace, the part that ran before most of that idle time.
pub const IDLE_AFTER: &str = "idle_after";
/// In a trace, the steady time that a kernel or copy ran beside other work.
pub const OVERLAP_MS: &str = "overlap_ms";
/// In a trace, the part that most of that other work belongs to.
pub const OVERLAPS: &str = "overlaps";
/// In a trace, how often the host waited for the GPU.
pub const SYNCS: &str = "syncs";
/// In a trace, the most memory that was held on one GPU.
pub const PEAK_DEVICE_MIB: &str = "peak_device_mib";
/// In a trace, the steady launches that came from a graph.
pub const GRAPH_LAUNCHES: &str = "graph_launches";
/// In a trace, how many multiprocessors the GPU has.
pub const MULTIPROCESSORS: &str = "multiprocessors";
/// In a trace, the driver's version.
pub const DRIVER: &str = "driver";
/// In a trace, the GPU libraries and their versions.
pub const LIBRARIES: &str = "libraries";
/// In a trace, a typical short piece of the timeline.
pub const STRETCH: &str = "stretch";
/// The version of the record format.
pub const FORMAT_VERSION: &str = "gpupipe_format";

/// The fields that are text even when they look like a number.
const TEXT: [&str; 20] = [
    CASE,
    PART,
    STATUS,
    ERROR,
    WARNING,
    SOLVER_NAME,
    FDB_KEY,
    DEVICE,
    DEVICE_NAME,
    CPU_NAME,
    HOST,
    BUILD,
    LOG,
    LOG_FILE,
    RUN_ID,
    STARTED,
    COMMIT,
    COMMIT_DATE,
    COMMIT_SUBJECT,
    DISTURBED,
];
const NUMBERS: [&str; 8] =
    [TIME_MS, WALL_MS, SOLVER_ID, EXIT, SECONDS, "gflops", "bytes_per_second", "items_per_second"];

/// test_perf.py's names for our fields.
pub const MIOPEN_ALIASES: [(&str, &str); 3] = [("Driver", CASE), ("k_time", TIME_MS), ("wall_time", WALL_MS)];

/// Whether two spellings name one column: letter case, and `_` against a space or `-`, do not count.
pub fn same_name(a: &str, b: &str) -> bool {
    let fold = |byte: u8| if matches!(byte, b' ' | b'-') { b'_' } else { byte.to_ascii_lowercase() };
    a.len() == b.len() && a.bytes().map(fold).eq(b.bytes().map(fold))
}

/// The known field that `name` spells, as `Time ms` spells `time_ms`.
pub fn known(name: &str) -> Option<&'static str> {
    TEXT.into_iter().chain(NUMBERS).find(|known| same_name(known, name.trim()))
}

/// The field that says which way `metric` improves: `higher` or `lower`.
pub fn better(metric: &str) -> String {
    format!("{metric}_better")
}

/// Whether the field is always text.
pub fn is_text(name: &str) -> bool {
    TEXT.contains(&name)
}

/// Whether the name is that of a measurement, in which `1,5` is a number and not a list.
pub fn is_measurement(name: &str) -> bool {
    is_time(name)
        || matches!(name, SECONDS | "gflops")
        || ["_per_second", "_pct"].iter().any(|end| name.ends_with(end))
}

/// Whether the field holds a time in milliseconds.
pub fn is_time(name: &str) -> bool {
    name.ends_with("_ms")
}
