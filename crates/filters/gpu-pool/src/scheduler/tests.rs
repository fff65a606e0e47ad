//! Runs whole pools in simulated time, so that no result depends on how fast this machine is.

use std::sync::Arc;

use super::*;
use crate::job::Line;

const LINES: u64 = 60;
const MILLISECOND: Duration = Duration::from_millis(1);
/// A failure takes a millisecond. A success takes about as long, longer, or much longer than a device backs off.
const JOB_LENGTHS: [Duration; 5] = [
    MILLISECOND,
    Duration::from_millis(30),
    Duration::from_secs(2),
    Duration::from_secs(12),
    Duration::from_secs(18),
];

fn scheduler(devices: usize, lines: u64) -> Scheduler {
    let mut scheduler = Scheduler::new(1, devices, devices);
    for number in 1..=lines {
        scheduler.backlog.push(&Arc::new(Line { number, ..Line::default() }));
    }
    scheduler.backlog.end_input();
    scheduler
}

/// What a simulated pool reported. The lines are given by number, in ascending order.
#[derive(Debug, Default, PartialEq)]
struct Report {
    succeeded: Vec<u64>,
    failed: Vec<u64>,
    set_aside: Vec<String>,
}

/// Runs [`LINES`] lines with one lane on each device. `fails` is given a line's number and a device.
fn simulate(
    devices: usize,
    retries: u32,
    job_length: Duration,
    fails: impl Fn(u64, usize) -> bool,
) -> Report {
    let (mut scheduler, mut report) = (scheduler(devices, LINES), Report::default());
    let mut running: Vec<(Instant, usize, Job)> = Vec::new();
    let mut now = Instant::now();
    let deadline = now + Duration::from_secs(3600);
    while !running.is_empty() || !scheduler.counts().is_closed {
        assert!(now < deadline, "the pool is stuck");
        for device in 0..devices {
            if running.iter().any(|&(_, busy, _)| busy == device) {
                continue;
            }
            if let Some(job) = scheduler.take(device, now) {
                let length = if fails(job.line.number, device) { MILLISECOND } else { job_length };
                running.push((now + length, device, job));
            }
        }

        now += RECHECK;
        running.sort_by_key(|&(end, ..)| end);
        if running.first().is_some_and(|&(end, ..)| end <= now) {
            let (end, device, mut job) = running.remove(0);
            now = end;
            let name = format!("gpu:{device}");
            if !fails(job.line.number, device) {
                report.set_aside.extend(scheduler.health.note_success(device, &job.failures));
                report.succeeded.push(job.line.number);
            } else if scheduler.note_failure(device, &name, &mut job, retries, now) {
                assert!(scheduler.put_back(job).is_ok());
            } else if let Some((job, _)) = scheduler.hold(job, Outcome::new(&name)) {
                report.failed.push(job.line.number);
            }
        }
        for (job, _) in scheduler.review_held() {
            report.failed.push(job.line.number);
        }
    }
    report.succeeded.sort_unstable();
    report.failed.sort_unstable();
    report
}

#[test]
fn a_device_that_fails_at_once_is_set_aside_and_costs_no_result() {
    let expected =
        Report { succeeded: (1..=LINES).collect(), failed: Vec::new(), set_aside: vec!["gpu:1".into()] };
    for devices in [2, 3, 4] {
        for retries in [0, 1] {
            for length in JOB_LENGTHS {
                let report = simulate(devices, retries, length, |_, device| device == 1);
                assert_eq!(report, expected, "{devices} devices, {retries} retries, jobs of {length:?}");
            }
        }
    }
}

#[test]
fn jobs_that_fail_everywhere_set_no_device_aside() {
    let patterns: [fn(u64) -> bool; 3] = [|_| true, |line| line % 2 == 1, |line| (11..40).contains(&line)];
    for fails in patterns {
        let (failed, succeeded) = (1..=LINES).partition(|&line| fails(line));
        let expected = Report { succeeded, failed, set_aside: Vec::new() };
        for devices in [1, 2, 3] {
            for length in JOB_LENGTHS {
                let report = simulate(devices, 0, length, |line, _| fails(line));
                assert_eq!(report, expected, "{devices} devices, jobs of {length:?}");
            }
        }
    }
}

#[test]
fn a_run_of_bad_lines_with_retries_sets_no_device_aside() {
    let fails = |line: u64| (11..40).contains(&line);
    let (failed, succeeded) = (1..=LINES).partition(|&line| fails(line));
    let expected = Report { succeeded, failed, set_aside: Vec::new() };
    for length in JOB_LENGTHS {
        assert_eq!(simulate(3, 2, length, |line, _| fails(line)), expected, "jobs of {length:?}");
    }
}

#[test]
fn a_retry_is_left_to_another_device_until_the_back_off_is_over() {
    let (mut scheduler, start) = (scheduler(2, 2), Instant::now());
    let mut job = scheduler.take(0, start).unwrap();
    scheduler.take(1, start).unwrap();
    assert!(scheduler.note_failure(0, "gpu:0", &mut job, 1, start));
    assert!(scheduler.put_back(job).is_ok());

    assert_eq!(scheduler.turn(1, start, start), Some(Turn::Work));
    assert_eq!(scheduler.turn(0, start, start + BACK_OFF - MILLISECOND), None);
    assert!(scheduler.take(0, start + BACK_OFF - MILLISECOND).is_none());
    assert_eq!(scheduler.turn(0, start, start + BACK_OFF), Some(Turn::Work));
    assert_eq!(scheduler.take(0, start + BACK_OFF).unwrap().line.number, 1);
}

#[test]
fn a_lane_without_work_is_idle_after_the_limit_and_leaves_at_a_stop() {
    let (mut scheduler, start) = (scheduler(1, 0), Instant::now());
    assert_eq!(scheduler.turn(0, start, start + IDLE_LIMIT - MILLISECOND), None);
    assert_eq!(scheduler.turn(0, start, start + IDLE_LIMIT), Some(Turn::Idle));
    scheduler.stop();
    assert_eq!(scheduler.turn(0, start, start), Some(Turn::Leave));
}
