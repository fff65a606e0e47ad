//! Made-up jobs, whose steady time is known. Times are in microseconds.

use super::*;
use crate::{Geometry, Memory, Resources, Stretch, What};

/// A program that puts its work on the GPU, one piece after another.
#[derive(Default)]
struct Program {
    timeline: Timeline,
    now: u64,
    process: u32,
    device: u32,
    stream: u64,
}

impl Program {
    fn run(&mut self, what: What<'_>, time: u64) -> &mut Self {
        let Self { process, device, stream, now, .. } = *self;
        let (start_ns, end_ns) = (now * 1000, (now + time) * 1000);
        self.timeline.add(Activity { what, process, device, stream, start_ns, end_ns, is_in_graph: None });
        self.idle(time)
    }

    fn shaped(&mut self, name: &str, grid: u32, block: u32, time: u64) -> &mut Self {
        let geometry = Geometry { grid: [grid, 1, 1], block: [block, 1, 1] };
        self.run(What::kernel(name, Some(geometry), Resources::default()), time)
    }

    fn kernel(&mut self, name: &str, time: u64) -> &mut Self {
        self.run(What::kernel(name, None, Resources::default()), time)
    }

    fn upload(&mut self, bytes: u64, time: u64) -> &mut Self {
        self.run(What::Copy { from: Memory::Pageable, to: Memory::Device, bytes: Some(bytes) }, time)
    }

    fn idle(&mut self, time: u64) -> &mut Self {
        self.now += time;
        self
    }

    fn steps(&mut self, count: u64, step: impl Fn(&mut Self, u64) -> &mut Self) -> &mut Self {
        for number in 0..count {
            step(self, number);
        }
        self
    }

    /// What Triton's `do_bench` does with each variant, after compiling it.
    fn autotune(&mut self, blocks: &[u32]) -> &mut Self {
        for &block in blocks {
            self.idle(300_000).shaped("matmul", 8, block, 700);
            self.steps(5, |gpu, _| gpu.kernel("flush", 80).shaped("matmul", 8, block, 700));
            self.steps(30, |gpu, _| gpu.shaped("matmul", 8, block, 700));
            self.steps(120, |gpu, _| gpu.kernel("flush", 80).shaped("matmul", 8, block, 700));
        }
        self
    }

    fn record(&self, part: &str) -> Record {
        let records = self.timeline.records(&Record::default(), None);
        records.into_iter().find(|record| record.text("part") == Some(part)).unwrap()
    }

    fn number(&self, part: &str, field: &str) -> f64 {
        self.record(part).text(field).unwrap().parse().unwrap()
    }

    #[track_caller]
    fn takes_ms(&self, expected: f64) {
        let job = self.number("job", "time_ms");
        assert!((job / expected - 1.0).abs() < 0.015, "{job} ms, and not {expected}");
    }
}

fn program() -> Program {
    Program::default()
}

#[test]
fn loading_and_initialising_stay_out() {
    program()
        .steps(60, |gpu, layer| {
            gpu.upload(1000 << (layer % 3), 50).shaped("cast", layer as u32 % 3, 32, 5).idle(9000)
        })
        .kernel("initialise", 20_000)
        .steps(100, |gpu, _| gpu.idle(100).upload(1000, 100).kernel("work", 800))
        .takes_ms(100.0);
}

#[test]
fn many_long_gaps_of_one_kind_stay_out_if_they_end() {
    let compiling = |step| if step < 40 { 40_000 } else { 0 };
    program().steps(100, |gpu, step| gpu.idle(100 + compiling(step)).kernel("work", 900)).takes_ms(100.0);
}

#[test]
fn cold_launches_count_as_warm_ones() {
    program().steps(100, |gpu, step| gpu.kernel("work", if step < 3 { 9000 } else { 1000 })).takes_ms(100.0);
}

#[test]
fn a_large_problem_before_small_ones_is_no_warm_up() {
    program().steps(100, |gpu, step| gpu.kernel("work", if step < 20 { 9000 } else { 1000 })).takes_ms(260.0);
}

#[test]
fn a_single_hiccup_stays_out() {
    program()
        .steps(100, |gpu, step| gpu.idle(if step == 90 { 50_000 } else { 100 }).kernel("work", 900))
        .takes_ms(100.0);
}

#[test]
fn a_stall_that_recurs_stays_in() {
    for (period, phase, stalls) in [(5, 4, 19.0), (25, 24, 3.0), (25, 10, 4.0), (25, 0, 4.0)] {
        let stall = |step| if step % period == phase { 10_000 } else { 0 };
        let mut job = program();
        job.steps(100, |gpu, step| gpu.kernel("work", 1000).idle(stall(step)))
            .takes_ms(100.0 + 10.0 * stalls);
    }
}

#[test]
fn a_stall_that_wanders_through_the_step_stays_in() {
    let stall = |launch| if launch % 107 == 53 { 5000 } else { 0 };
    let mut job = program();
    job.steps(2140, |gpu, launch| gpu.idle(stall(launch)).kernel(&format!("k{}", launch % 20), 100))
        .takes_ms(314.0);
}

#[test]
fn autotuning_stays_out_whichever_variant_wins() {
    for winner in [64, 128, 256] {
        let mut alone = program();
        alone
            .autotune(&[64, 128, 256])
            .steps(100, |gpu, _| gpu.shaped("matmul", 8, winner, 700))
            .takes_ms(70.0);
        let mut in_a_step = program();
        in_a_step.autotune(&[64, 128, 256]);
        in_a_step
            .steps(100, |gpu, _| gpu.shaped("matmul", 8, winner, 700).kernel("relu", 300))
            .takes_ms(100.0);
    }
}

#[test]
fn tuning_of_the_grid_alone_stays_out_if_the_last_one_wins() {
    let mut job = program();
    for grid in [10, 20, 30, 132] {
        job.steps(40, |gpu, _| gpu.shaped("matmul", grid, 64, 700));
    }
    job.steps(100, |gpu, _| gpu.shaped("matmul", 132, 64, 700).kernel("relu", 300));
    assert!((job.number("job", "time_ms") - 100.0).abs() < 1.0);
}

#[test]
fn algorithms_that_a_library_tries_stay_out() {
    program()
        .steps(8, |gpu, number| {
            gpu.idle(30_000).steps(3, |gpu, _| gpu.kernel(&format!("try{number}"), 2000).idle(500))
        })
        .steps(100, |gpu, _| gpu.kernel("convolve", 1000))
        .takes_ms(100.0);
}

#[test]
fn a_suite_keeps_every_benchmark() {
    program()
        .steps(100, |gpu, _| gpu.idle(400).kernel("a", 100))
        .idle(500_000)
        .steps(100, |gpu, _| gpu.kernel("b", 1000))
        .takes_ms(150.0);
}

#[test]
fn a_sweep_over_variants_is_no_autotuning() {
    program().autotune(&[64, 128, 256]).takes_ms(3.0 * (156.0 * 0.7 + 125.0 * 0.08));
    program().steps(300, |gpu, launch| gpu.shaped("k", 1, 32 << (launch / 10 % 3), 1000)).takes_ms(300.0);
}

#[test]
fn kernels_that_run_once_or_twice_are_the_job_of_a_program_without_a_loop() {
    program().kernel("a", 1000).idle(70_000).kernel("b", 2000).kernel("b", 2000).takes_ms(5.0);
    program().steps(4, |gpu, _| gpu.kernel("fill", 5)).kernel("solve", 9000).takes_ms(9.02);
    program().kernel("solve", 9000).steps(4, |gpu, _| gpu.kernel("check", 5)).takes_ms(9.02);
}

#[test]
fn shapes_that_never_repeat_stay_in() {
    program()
        .steps(100, |gpu, step| gpu.idle(200).shaped("attend", step as u32, 32, 700).kernel("sample", 100))
        .takes_ms(100.0);
}

#[test]
fn overlapping_work_counts_once_and_shares_its_time() {
    let mut job = program();
    job.steps(10, |gpu, step| {
        (gpu.now, gpu.stream) = (step * 1000, 0);
        gpu.kernel("a", 600);
        (gpu.now, gpu.stream) = (step * 1000 + 200, 1);
        gpu.kernel("b", 700)
    });
    let fields = |part, names: [&str; 3]| names.map(|name| job.number(part, name));
    assert_eq!(fields("a", ["steady_ms", "overlap_ms", "idle_ms"]), [4.0, 4.0, 1.0]);
    assert_eq!(fields("b", ["steady_ms", "overlap_ms", "idle_ms"]), [5.0, 4.0, 0.0]);
    assert_eq!(["job", "busy", "gpu"].map(|part| job.number(part, "time_ms")), [10.0, 9.0, 13.0]);
    let a = job.record("a");
    assert_eq!((a.text("overlaps"), a.text("idle_after")), (Some("b"), Some("b")));
    let stretch = Stretch::parse(job.record("job").text("stretch").unwrap()).unwrap();
    assert_eq!((stretch.lanes(), stretch.bars[0].name.as_str()), (2, "b"));
}

#[test]
fn a_slowdown_on_one_of_eight_gpus_shows_in_full() {
    let mut job = program();
    for device in 0..8 {
        (job.device, job.process, job.now) = (device, device, u64::from(device) * 3000);
        let time = if device == 5 { 1050 } else { 1000 };
        job.steps(100, |gpu, _| gpu.kernel("work", time).idle(1050 - time));
    }
    job.takes_ms(105.0);
    assert_eq!(job.number("busy", "time_ms"), 105.0);
}

#[test]
fn processes_and_gpus_that_take_turns_add_up() {
    let mut job = program();
    for process in 0..6 {
        (job.process, job.device) = (process, process / 4);
        job.idle(900_000)
            .kernel("initialise", 3000)
            .idle(50_000)
            .steps(20, |gpu, _| gpu.kernel("work", 1000));
    }
    job.takes_ms(120.0);
}

#[test]
fn launches_beyond_one_run_of_the_sorter_may_come_in_any_order() {
    const LAUNCHES: u64 = 600_000;
    let mut job = program();
    job.steps(LAUNCHES, |gpu, launch| {
        gpu.now = launch * 7919 % LAUNCHES * 10;
        gpu.kernel("work", 6)
    });
    let record = job.record("job");
    assert_eq!((record.text("time_ms"), record.text("idle_ms")), (Some("6000"), Some("2400")));
}

#[test]
fn a_launch_that_was_not_timed_makes_the_trace_incomplete() {
    let record = program().kernel("work", 0).kernel("work", 10).record("gpu");
    assert!(record.text("error").unwrap().contains("not timed"));
}

#[test]
fn a_launch_that_covers_later_ones_of_its_stream_makes_the_trace_incomplete() {
    let mut job = program();
    job.steps(4, |gpu, step| {
        gpu.now = step * 105;
        gpu.kernel("work", if step == 1 { 900_000 } else { 100 })
    });
    assert!(job.record("gpu").text("error").unwrap().contains("work lasts 900 ms"));
}
