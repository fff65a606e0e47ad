//! Takes samples of a kernel's time until their median is known well enough.

use std::ops::ControlFlow;
use std::time::Duration;

use records::number::significant;
use records::{Record, field};
use watch::Reading;

use crate::args::Sampling;

/// The warm-up is long enough for an idle GPU to raise its clocks.
const WARM_UP: Duration = Duration::from_millis(25);
/// The warm-up of a GPU that is warm already. No candidate is given up before this much is over.
const SHORTEST_LOOK: Duration = Duration::from_millis(5);
/// Only a candidate that is this many times slower than the best is given up within the warm-up. Cold caches and
/// low clocks can explain less.
const HOPELESS: f64 = 10.0;
const FEWEST_SAMPLES: usize = 10;
const MOST_SAMPLES: usize = 1_000_000;
/// Times that have fallen by more than this share have not settled.
const DRIFT: f64 = 0.02;

/// Why sampling ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// The median is known as well as was asked.
    Stable,
    /// The kernel cannot beat the best.
    Outclassed,
    /// The time or the number of samples ran out first.
    AtLimit,
}

/// A kernel's samples, in milliseconds.
pub struct Times {
    sorted: Vec<f64>,
    pub stop: Stop,
    /// The device during the samples.
    pub reading: Reading,
}

impl Times {
    /// These samples, without a claim that they are enough.
    pub fn of(mut samples: Vec<f64>) -> Self {
        samples.sort_by(f64::total_cmp);
        Self { sorted: samples, stop: Stop::AtLimit, reading: Reading::default() }
    }

    /// Warms up and samples. A kernel that is clearly slower than `best_ms` gets few samples.
    pub fn collect<E>(
        sampling: &Sampling,
        best_ms: Option<f64>,
        is_warm: bool,
        mut sample: impl FnMut() -> Result<f64, E>,
        clock: impl Fn() -> Duration,
    ) -> Result<Self, E> {
        let best_ms = best_ms.filter(|_| sampling.samples.is_none()).unwrap_or(f64::INFINITY);
        let launches = match warm_up(sampling, best_ms, is_warm, &mut sample, &clock)? {
            WarmUp::Done { launches } => launches,
            WarmUp::Hopeless(samples) => return Ok(Self::of(samples).ended(Stop::Outclassed)),
        };
        let mut rule = StoppingRule::new(sampling, best_ms, launches, clock());
        loop {
            let time = sample()?;
            if let ControlFlow::Break(stop) = rule.add(time, clock()) {
                return Ok(Self::of(rule.samples).ended(stop));
            }
        }
    }

    fn ended(self, stop: Stop) -> Self {
        Self { stop, ..self }
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    fn quantile(&self, fraction: f64) -> f64 {
        let place = fraction.clamp(0.0, 1.0) * (self.sorted.len() - 1) as f64;
        let (below, above) = (self.sorted[place as usize], self.sorted[place.ceil() as usize]);
        below + (above - below) * place.fract()
    }

    /// The distance between the quantiles that lie `reach` either side of the median, relative to that.
    fn width(&self, reach: f64) -> f64 {
        (self.quantile(0.5 + reach) - self.quantile(0.5 - reach)) / self.median().max(f64::MIN_POSITIVE)
    }

    /// Half the median's 95 % interval. It comes from the order of the samples, so outliers do not widen it.
    fn uncertainty(&self) -> f64 {
        self.width(0.98 / (self.sorted.len() as f64).sqrt()) / 2.0
    }

    pub fn describe(&self, record: &mut Record) {
        for (name, fraction) in [(field::TIME_MS, 0.5), ("min_ms", 0.0), ("max_ms", 1.0)] {
            record.set_number(name, significant(self.quantile(fraction)));
        }
        record.set_number("spread_pct", format_args!("{:.2}", self.width(0.25) * 100.0));
        record.set_number("samples", self.sorted.len());
        record.set_flag("stable", self.stop == Stop::Stable && self.reading.disturbed.is_none());
        self.reading.describe(record);
        if let Some(reason) = &self.reading.disturbed {
            record.warn(&format!("the time is in doubt after several attempts: {reason}"));
        }
    }
}

enum WarmUp {
    Done {
        launches: usize,
    },
    /// These samples are too slow for any warm-up to mend.
    Hopeless(Vec<f64>),
}

fn warm_up<E>(
    sampling: &Sampling,
    best_ms: f64,
    is_warm: bool,
    mut sample: impl FnMut() -> Result<f64, E>,
    clock: impl Fn() -> Duration,
) -> Result<WarmUp, E> {
    let (mut samples, mut least) = (Vec::new(), f64::INFINITY);
    while clock() < sampling.warm_up.unwrap_or(if is_warm { SHORTEST_LOOK } else { WARM_UP }) {
        let time = sample()?;
        samples.push(time);
        least = least.min(time);
        let may_give_up = sampling.warm_up.is_none() && clock() >= SHORTEST_LOOK && samples.len() >= 2;
        if may_give_up && least / best_ms > HOPELESS {
            return Ok(WarmUp::Hopeless(samples));
        }
    }
    Ok(WarmUp::Done { launches: samples.len() })
}

/// Decides after each sample whether another is needed.
struct StoppingRule<'a> {
    sampling: &'a Sampling,
    best_ms: f64,
    /// This count includes the warm-up.
    launches: usize,
    started: Duration,
    /// When the first of `samples` began.
    settled: Duration,
    samples: Vec<f64>,
    least: f64,
    /// The count at which the samples are next judged. Sorting after each one would leave the device idle.
    next_look: usize,
}

impl<'a> StoppingRule<'a> {
    fn new(sampling: &'a Sampling, best_ms: f64, launches: usize, now: Duration) -> Self {
        let (samples, least, next_look) = (Vec::new(), f64::INFINITY, FEWEST_SAMPLES);
        Self { sampling, best_ms, launches, started: now, settled: now, samples, least, next_look }
    }

    fn add(&mut self, time: f64, now: Duration) -> ControlFlow<Stop> {
        self.samples.push(time);
        self.least = self.least.min(time);
        self.launches += 1;
        let (sampling, count, spent) = (self.sampling, self.samples.len(), now - self.started);
        if is_clearly_slower(self.least / self.best_ms, count, self.launches) && !is_falling(&self.samples) {
            return ControlFlow::Break(Stop::Outclassed);
        }
        if sampling
            .samples
            .map_or(spent >= sampling.max_time || count >= MOST_SAMPLES, |all| count >= all as usize)
        {
            return ControlFlow::Break(if self.is_stable() { Stop::Stable } else { Stop::AtLimit });
        }
        if sampling.samples.is_some() || count < self.next_look || now - self.settled < sampling.min_time {
            return ControlFlow::Continue(());
        }
        self.next_look = count + count / 8 + 1;
        if sampling.warm_up.is_none() && spent < sampling.max_time / 2 && is_falling(&self.samples) {
            // All that came so far was warm-up.
            *self = Self { started: self.started, ..Self::new(sampling, self.best_ms, self.launches, now) };
        }
        if self.is_stable() { ControlFlow::Break(Stop::Stable) } else { ControlFlow::Continue(()) }
    }

    fn is_stable(&self) -> bool {
        self.samples.len() >= FEWEST_SAMPLES
            && !is_falling(&self.samples)
            && Times::of(self.samples.clone()).uncertainty() * 100.0 <= self.sampling.precision
    }
}

/// Whether a kernel cannot be the best if the least of its `count` samples is `ratio` times the best time.
/// `launches` includes the warm-up, which is too few launches for a long kernel to settle.
fn is_clearly_slower(ratio: f64, count: usize, launches: usize) -> bool {
    (count >= 2 && ratio > 4.0)
        || (count >= 3 && launches >= FEWEST_SAMPLES && ratio > 1.5)
        || (count == FEWEST_SAMPLES && ratio > 1.1)
}

/// Whether most of the last quarter of `samples` is faster than most of the first.
fn is_falling(samples: &[f64]) -> bool {
    if samples.len() < FEWEST_SAMPLES {
        return false;
    }
    let quarter = samples.len().div_ceil(4);
    let [first, last] =
        [&samples[..quarter], &samples[samples.len() - quarter..]].map(|part| Times::of(part.into()));
    last.quantile(0.75) < (1.0 - DRIFT) * first.quantile(0.25)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use clap::Parser;

    use super::*;

    /// The median, count and stability for a kernel whose n-th launch takes `time(n)`.
    fn against(best_ms: Option<f64>, flags: &str, time: fn(u32) -> f64) -> (f64, usize, bool) {
        let args = crate::args::Args::parse_from(format!("x {flags}").split_whitespace());
        let (turn, clock) = (Cell::new(0), Cell::new(0.0));
        let sample = || {
            let time = time(turn.replace(turn.get() + 1));
            clock.set(clock.get() + time);
            Ok::<_, ()>(time)
        };
        let now = || Duration::from_micros((clock.get() * 1e3) as u64);
        let times = Times::collect(&args.sampling, best_ms, false, sample, now).unwrap();
        (times.median(), times.sorted.len(), times.stop == Stop::Stable)
    }

    #[test]
    fn sampling_ends_when_stable_or_out_of_time() {
        let outcome = |flags: &str, time| against(None, &format!("--warm-up 0 {flags}"), time);
        assert_eq!(outcome("", |_| 2.0), (2.0, 50, true));
        assert_eq!(outcome("", |_| 50.0), (50.0, 10, true));
        assert_eq!(outcome("", |turn| if turn % 10 == 0 { 11.0 } else { 1.0 }), (1.0, 50, true));
        assert_eq!(outcome("", |turn| if turn % 2 == 0 { 1.0 } else { 3.0 }), (2.0, 1000, false));
        assert_eq!(outcome("", |_| 9000.0), (9000.0, 1, false));
        assert_eq!(outcome("--samples 700", |_| 9.0), (9.0, 700, true));
    }

    #[test]
    fn the_warm_up_lasts_until_times_settle_or_as_long_as_asked() {
        let ramp = |turn: u32| 1.0 + f64::from(300_u32.saturating_sub(turn)) / 1000.0;
        assert_eq!(against(None, "", ramp).0, 1.0);
        assert!(!against(None, "--samples 100", ramp).2);
        let step = |turn| if turn < 240 { 1.25 } else { 1.0 };
        assert_eq!(against(None, "--warm-up 0.3", step), (1.0, 100, true));
    }

    #[test]
    fn a_warm_device_gets_a_shorter_warm_up() {
        let args = crate::args::Args::parse_from(["x", "--samples", "10"]);
        let launches = |is_warm| {
            let count = Cell::new(0);
            let sample = || {
                count.set(count.get() + 1);
                Ok::<_, ()>(1.0)
            };
            Times::collect(&args.sampling, None, is_warm, sample, || Duration::from_millis(count.get()))
                .unwrap();
            count.get()
        };
        assert_eq!([false, true].map(launches), [25 + 10, 5 + 10]);
    }

    #[test]
    fn a_kernel_that_warms_up_slowly_can_still_win() {
        assert_eq!(against(Some(1.0), "", |turn| if turn < 6 { 2.0 } else { 0.25 }).0, 0.25);
        assert_eq!(against(Some(1.0), "", |turn| if turn < 4 { 6.0 } else { 0.25 }).0, 0.25);
        assert_eq!(against(Some(10.0), "", |turn| if turn < 6 { 20.0 } else { 3.0 }).0, 3.0);
        assert_eq!(against(Some(0.1), "", |_| 2.0), (2.0, 3, false));
    }

    #[test]
    fn only_a_clearly_slower_kernel_gets_few_samples() {
        assert_eq!(against(Some(1.0), "", |_| 5.0), (5.0, 2, false));
        assert_eq!(against(Some(1.0), "", |_| 2.0), (2.0, 3, false));
        assert_eq!(against(Some(1.0), "", |_| 1.25), (1.25, 10, false));
        assert_eq!(against(Some(1.0), "--serve", |_| 1.0625), (1.0625, 10, true));
        assert_eq!(against(Some(1.0), "", |turn| if turn == 0 { 99.0 } else { 1.0 }), (1.0, 100, true));
        assert_eq!(against(Some(1.0), "--samples 20", |_| 5.0), (5.0, 20, true));
    }
}
