//! Takes samples of a kernel's time until their median is known well enough.

use std::time::{Duration, Instant};

use anyhow::Result;
use records::{Record, field};

use crate::args::Sampling;
use crate::guarded::Guarded;
use crate::staged::Staged;
use crate::target::Target;
use crate::worker::Job;

/// The warm-up is long enough for an idle GPU to raise its clocks.
const WARM_UP: Duration = Duration::from_millis(25);
const FEWEST_SAMPLES: usize = 10;
const MOST_SAMPLES: usize = 1_000_000;

/// A kernel's samples, in milliseconds.
#[derive(Default)]
pub struct Times {
    sorted: Vec<f64>,
    is_stable: bool,
}

pub fn measure(job: &Job<'_>, target: &mut Target, staged: &mut Staged<'_>) -> Result<Times> {
    let sampling = &job.args.sampling;
    let may_repeat = !sampling.cold && !staged.buffers.iter().any(Guarded::changes_at_each_launch);
    let mut sample = || {
        job.watched(|| {
            for buffer in &mut staged.buffers {
                buffer.restore()?;
            }
            if sampling.cold {
                target.device.flush_cache()?;
            }
            staged.kernel.time(may_repeat)
        })
    };
    let started = Instant::now();
    while started.elapsed() < WARM_UP {
        sample()?;
    }
    let started = Instant::now();
    Ok(Times::collect(sampling, sample, || started.elapsed())?)
}

impl Times {
    fn collect<E>(
        sampling: &Sampling,
        mut sample: impl FnMut() -> Result<f64, E>,
        elapsed: impl Fn() -> Duration,
    ) -> Result<Self, E> {
        let (mut times, mut next_look) = (Self::default(), FEWEST_SAMPLES);
        loop {
            times.sorted.push(sample()?);
            let count = times.sorted.len();
            let is_last = sampling
                .samples
                .map_or(elapsed() >= sampling.max_time || count >= MOST_SAMPLES, |all| count >= all as usize);
            // Sorting after each sample would leave the device idle.
            if is_last || (sampling.samples.is_none() && count >= next_look && elapsed() >= sampling.min_time)
            {
                times.sorted.sort_by(f64::total_cmp);
                times.is_stable =
                    count >= FEWEST_SAMPLES && times.uncertainty() * 100.0 <= sampling.precision;
                if is_last || times.is_stable {
                    return Ok(times);
                }
                next_look = count + count / 8 + 1;
            }
        }
    }

    fn quantile(&self, fraction: f64) -> f64 {
        let place = fraction.clamp(0.0, 1.0) * (self.sorted.len() - 1) as f64;
        let (below, above) = (self.sorted[place as usize], self.sorted[place.ceil() as usize]);
        below + (above - below) * place.fract()
    }

    /// The distance between the quantiles that lie `reach` either side of the median, relative to that.
    fn width(&self, reach: f64) -> f64 {
        (self.quantile(0.5 + reach) - self.quantile(0.5 - reach)) / self.quantile(0.5).max(f64::MIN_POSITIVE)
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
        record.set_flag("stable", self.is_stable);
    }
}

/// Rounds to six digits, which is more than any of our clocks gives.
pub fn significant(number: f64) -> f64 {
    format!("{number:.5e}").parse().unwrap_or(number)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use clap::Parser;

    use super::*;

    /// The median, count and stability for a kernel whose n-th launch takes `time(n)`.
    fn outcome(flags: &str, time: fn(u32) -> f64) -> (f64, usize, bool) {
        let args = crate::args::Args::parse_from(format!("x {flags}").split_whitespace());
        let (turn, clock) = (Cell::new(0), Cell::new(0.0));
        let sample = || {
            let time = time(turn.replace(turn.get() + 1));
            clock.set(clock.get() + time);
            Ok::<_, ()>(time)
        };
        let times =
            Times::collect(&args.sampling, sample, || Duration::from_micros((clock.get() * 1e3) as u64))
                .unwrap();
        (times.quantile(0.5), times.sorted.len(), times.is_stable)
    }

    #[test]
    fn sampling_ends_when_stable_or_out_of_time() {
        assert_eq!(outcome("", |_| 2.0), (2.0, 50, true));
        assert_eq!(outcome("", |_| 50.0), (50.0, 10, true));
        assert_eq!(outcome("", |turn| if turn % 10 == 0 { 11.0 } else { 1.0 }), (1.0, 50, true));
        assert_eq!(outcome("", |turn| if turn % 2 == 0 { 1.0 } else { 3.0 }), (2.0, 1000, false));
        assert_eq!(outcome("", |_| 9000.0), (9000.0, 1, false));
        assert_eq!(outcome("--samples 700", |_| 9.0), (9.0, 700, true));
    }
}
