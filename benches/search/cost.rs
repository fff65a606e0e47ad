//! The time and memory that choosing takes, in spaces far too large to list.

use std::fs;
use std::io::{self, Write};
use std::sync::Arc;

use gpupipe_search::{Axis, Constraint, Goal, Groups, JointSearch, Point, Sharing, Space, Strategy};
use rustix::time::{ClockId, clock_gettime};

use crate::measured::alone;
use crate::table::verdict;

/// Unlike the wall clock, this leaves out the turns of other programs.
fn cpu_seconds() -> f64 {
    let now = clock_gettime(ClockId::ThreadCPUTime);
    now.tv_sec as f64 + now.tv_nsec as f64 / 1e9
}

fn axes(count: usize, values: u32) -> Vec<Axis> {
    vec![Axis::Numbers((1..=values).map(f64::from).collect()); count]
}

fn over(axes: std::ops::Range<usize>, holds: fn(&[u32]) -> bool) -> Constraint {
    Constraint { axes: axes.clone().collect(), holds: Box::new(move |point| holds(&point[axes.clone()])) }
}

fn time_of(point: &Point) -> Option<f64> {
    let misfit = |(axis, &index): (usize, &u32)| (f64::from(index + 1) / (2 + axis % 7) as f64).ln().powi(2);
    Some(1.0 + point.iter().enumerate().map(misfit).sum::<f64>())
}

/// Of the 20 asks up to `evaluations`, the mean and the longest, in milliseconds.
fn asks(space: Arc<Space>, evaluations: usize) -> (f64, f64) {
    // Long searches are resumed from random results, to keep the benchmark short.
    let resumed = if evaluations > 200 { evaluations - 40 } else { 0 };
    let [mut earlier, mut search] = [Strategy::Random, Strategy::Model]
        .map(|strategy| alone(&space, strategy, Goal::Minimize, 0, evaluations));
    for point in std::iter::from_fn(|| earlier.ask(0)).take(resumed) {
        search.tell(0, &point, time_of(&point));
    }
    let timed = |_| {
        let start = cpu_seconds();
        let point = search.ask(0).expect("the space is larger than the budget");
        let elapsed = (cpu_seconds() - start) * 1e3;
        search.tell(0, &point, time_of(&point));
        elapsed
    };
    let times: Vec<f64> = (resumed..evaluations).map(timed).collect();
    let last = &times[times.len() - 20..];
    (last.iter().sum::<f64>() / 20.0, last.iter().copied().fold(0.0, f64::max))
}

/// Of a round of asks for 100 shapes that have 20 random results each, the mean and the longest, in milliseconds.
fn shared_asks() -> (f64, f64) {
    let space = Arc::new(Space::constrained(axes(9, 10), Vec::new()).expect("the space has points"));
    let shapes = (0..100).map(|shape| (vec![shape / 10, shape % 10], space.clone()));
    let groups = Groups::new(axes(2, 10), shapes.collect());
    let [mut earlier, mut search] = [Strategy::Random, Strategy::Model]
        .map(|strategy| JointSearch::new(&groups, strategy, Sharing::Together, Goal::Minimize, 0, 21));
    let mut times = Vec::new();
    for (round, shape) in (0..21).flat_map(|round| (0..100).map(move |shape| (round, shape))) {
        let start = cpu_seconds();
        let point =
            if round < 20 { earlier.ask(shape) } else { search.ask(shape) }.expect("there are points");
        times.extend((round == 20).then(|| (cpu_seconds() - start) * 1e3));
        search.tell(
            shape,
            &point,
            time_of(&point).map(|time| time + f64::from(point[0].abs_diff(shape as u32 / 10))),
        );
    }
    (times.iter().sum::<f64>() / times.len() as f64, times.iter().copied().fold(0.0, f64::max))
}

/// The seconds that choosing takes for 10 evaluations of each of `count` shapes, whose optima move with the shape.
fn seconds_for_shapes(count: u32, seed: u32) -> f64 {
    let space = Arc::new(Space::constrained(axes(6, 5), Vec::new()).expect("the space has points"));
    let columns = count / 4;
    let shapes = (0..count).map(|shape| (vec![shape / 4, shape % 4], space.clone()));
    let groups = Groups::new([axes(1, columns), axes(1, 4)].concat(), shapes.collect());
    let start = cpu_seconds();
    let mut search =
        JointSearch::new(&groups, Strategy::Model, Sharing::Together, Goal::Minimize, seed.into(), 10);
    for shape in (0..10).flat_map(|_| 0..count) {
        let point = search.ask(shape as usize).expect("the space is larger than the budget");
        let misfit = point[0].abs_diff(shape * 5 / count) + point[1].abs_diff(shape % 4);
        search.tell(shape as usize, &point, time_of(&point).map(|time| time + f64::from(misfit) / 2.0));
    }
    cpu_seconds() - start
}

/// Prints what ten times the shapes cost. The two sizes take turns, so that a busy machine slows both alike.
fn report_scaling() -> io::Result<()> {
    const TURNS: u32 = 3;
    const SHORT_SEARCHES: u32 = 5;
    let (mut few, mut many) = (0.0, 0.0);
    for turn in 0..TURNS {
        many += seconds_for_shapes(240, turn) / f64::from(TURNS);
        for seed in turn * SHORT_SEARCHES..(turn + 1) * SHORT_SEARCHES {
            few += seconds_for_shapes(24, seed) / f64::from(TURNS * SHORT_SEARCHES);
        }
    }
    let ratio = many / few;
    writeln!(
        io::stdout(),
        "240 shapes take {many:.2} s and 24 take {few:.2} s: {ratio:.1} times, at most 12 {}",
        verdict(ratio <= 12.0)
    )
}

pub fn report() -> io::Result<()> {
    let out = &mut io::stdout();
    let pairs = (0..6).map(|axis| over(axis..axis + 2, |pair| (pair[0] * 3 + 1) % 10 == pair[1])).collect();
    let rare_sum = vec![over(0..9, |all| all.iter().sum::<u32>() == 5)];
    let cases = [
        ("10^9 points", axes(9, 10), Vec::new(), 200, 20.0),
        ("10^18 points", axes(18, 10), Vec::new(), 200, 20.0),
        ("10^18 points on 3 axes", axes(3, 1_000_000), Vec::new(), 200, 20.0),
        ("10^18, 1 in 10^6 by six rules", axes(18, 10), pairs, 200, 20.0),
        ("10^9, 1 in 10^6 by one sum", axes(9, 10), rare_sum, 200, 20.0),
        ("10^9 points", axes(9, 10), Vec::new(), 10_000, 1000.0),
    ];
    writeln!(
        out,
        "{:30} {:>11} {:>9} {:>9} {:>11}",
        "space", "evaluations", "set-up s", "ask ms", "longest ms"
    )?;
    for (name, axes, constraints, evaluations, most) in cases {
        let start = cpu_seconds();
        let space = Arc::new(Space::constrained(axes, constraints).expect("the space has points"));
        let set_up = cpu_seconds() - start;
        let (mean, longest) = asks(space, evaluations);
        writeln!(
            out,
            "{name:30} {evaluations:11} {set_up:9.2} {mean:9.1} {longest:11.1}  under {most} {}",
            verdict(longest < most)
        )?;
    }
    let (mean, longest) = shared_asks();
    let name = "10^9 points, 100 shapes";
    writeln!(
        out,
        "{name:30} {:11} {:9} {mean:9.1} {longest:11.1}  under 50 {}",
        2000,
        "",
        verdict(longest < 50.0)
    )?;
    report_scaling()?;
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<u64>().ok());
    let megabytes = peak.ok_or_else(|| io::Error::other("/proc/self/status has no VmHWM"))? / 1024;
    writeln!(out, "peak memory {megabytes} MB, under 200 {}", verdict(megabytes < 200))
}
