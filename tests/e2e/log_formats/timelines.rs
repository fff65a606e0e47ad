//! The steady time of recorded jobs, beside the times that those jobs took by their own clocks.

use std::fmt::Write;

use crate::support::{Sandbox, data};

struct Recording {
    job_ms: f64,
    /// The time between the two waits for the whole GPU, which the programs put around their timed steps.
    timed_ms: f64,
}

/// Reads a recording in the form of nsys's `cuda_gpu_trace`.
fn read(sandbox: &Sandbox, name: &str) -> Recording {
    sandbox.sh(&format!("xz -dc $DATA/timelines/{name}.csv.xz > recording")).ok();
    let mut trace =
        "Start (ns),Duration (ns),Strm,Bytes (B),Reg/Trd,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,SrcMemKd,DstMemKd,Name\n".to_owned();
    let mut wait_ends = Vec::new();
    for line in sandbox.read("recording").lines() {
        let cells: Vec<&str> = line.split(',').collect();
        let [kind, start, duration, stream, bytes, registers, _, _, grid, block, name] = cells[..] else {
            panic!("{line}")
        };
        let rest = match kind {
            "kernel" => format!("{},{},,,{name}", grid.replace('x', ","), block.replace('x', ",")),
            "copy" => format!(",,,,,,{},[CUDA memcpy]", name.replace(" to ", ",")),
            "memset" => ",,,,,,Device,,[CUDA memset]".to_owned(),
            "sync" if name == "context" => {
                wait_ends.push(start.parse::<f64>().unwrap() + duration.parse::<f64>().unwrap());
                continue;
            }
            _ => continue,
        };
        writeln!(trace, "{start},{duration},{stream},{bytes},{registers},{rest}").unwrap();
    }
    let records = sandbox.write("trace", trace).sh("log-parse --strict --format nsys trace").ok().records();
    let job = records.iter().find(|record| record["part"] == "job").unwrap();
    let [.., first, last] = wait_ends[..] else { panic!("{name} has no timed steps") };
    Recording { job_ms: job["time_ms"].as_f64().unwrap(), timed_ms: (last - first) / 1e6 }
}

fn runs(name: &str, count: usize) -> Vec<Recording> {
    let sandbox = Sandbox::new();
    (1..=count).map(|run| read(&sandbox, &format!("{name}-{run}"))).collect()
}

fn has_recordings() -> bool {
    data("timelines").is_some() && Sandbox::new().has("xz", "command -v xz")
}

/// Checks that `job` changes from `old` to `new` as the timed steps do, within the share `tolerance`.
fn assert_same_ratio(name: &str, old: &[Recording], new: &[Recording], tolerance: f64) {
    let ratio =
        |time: fn(&Recording) -> f64| new.iter().map(time).sum::<f64>() / old.iter().map(time).sum::<f64>();
    let (steady, own) = (ratio(|run| run.job_ms), ratio(|run| run.timed_ms));
    assert!((steady / own - 1.0).abs() < tolerance, "{name}: {steady} against its own {own}");
}

/// The standard deviation of `job`, as a share of its mean.
fn variation(runs: &[Recording]) -> f64 {
    let count = runs.len() as f64;
    let mean = runs.iter().map(|run| run.job_ms).sum::<f64>() / count;
    (runs.iter().map(|run| (run.job_ms / mean - 1.0).powi(2)).sum::<f64>() / (count - 1.0)).sqrt()
}

#[test]
fn each_ordinary_change_has_its_own_size() {
    if !has_recordings() {
        return;
    }
    for change in
        "overlap-lost overlap-won sync host pageable copy graph spill grid memory unchanged".split(' ')
    {
        let [old, new] = ["old", "new"].map(|side| runs(&format!("zoo/{change}-{side}"), 3));
        assert_same_ratio(change, &old, &new, 0.02);
    }
}

#[test]
fn pytorch_jobs_vary_little_and_show_their_changes() {
    if !has_recordings() {
        return;
    }
    for (job, change) in [("train", "sync"), ("vision", "pageable")] {
        let (old, new) = (runs(&format!("jobs/{job}"), 8), runs(&format!("jobs/{job}-{change}"), 8));
        assert_same_ratio(job, &old, &new, 0.01);
        assert!(variation(&old) < 0.004, "{job} varies by {}", variation(&old));
    }
}
