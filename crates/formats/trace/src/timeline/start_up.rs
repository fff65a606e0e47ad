//! Which work only sets a job up: uploads, initialisation, and the algorithms that a library tries out.

use super::Timeline;
use super::spans::Span;

/// Work that is launched less often than this is no loop.
const LEAST_LOOP: u64 = 3;
/// A library that looks for its best algorithm launches none more often than this with one shape.
const MOST_TRIES: u64 = 10;
/// So many copies just before the first steady kernel may be the inputs of the first step.
const MOST_INPUTS: u64 = 8;

/// The kernel launches of one name, or the copies of one direction and rough size, in one track.
#[derive(Clone, Copy, Default)]
struct Family {
    track: usize,
    is_kernel: bool,
    span: Span,
    shapes: u64,
    /// The launches of its most frequent shape.
    repeats: u64,
}

/// The main loop of a track.
#[derive(Clone, Copy)]
pub struct Loop {
    /// The family of its main kernel, which weighs most in launches and time together.
    pub family: usize,
    pub span: Span,
}

impl Loop {
    /// Whether the loop had run for less than a quarter when `span` ended for good.
    pub fn outlasts(self, span: Span) -> bool {
        span.last < self.span.first + self.span.length() / 4
    }
}

/// The steady work of a timeline.
pub struct Selection {
    /// For each family, the place from which it is steady, if it ever is.
    pub steady_from: Vec<Option<u64>>,
    /// For each track, its main loop. In a track without one, all work counts.
    pub loops: Vec<Option<Loop>>,
}

pub fn select(timeline: &Timeline, spans: &[Span]) -> Selection {
    let mut families = vec![Family::default(); timeline.kinds.family_count()];
    for (kind, &span) in timeline.kinds.iter().zip(spans) {
        let family = &mut families[kind.family];
        (family.track, family.is_kernel) = (kind.track, kind.is_kernel());
        family.span.add(span);
        family.shapes += 1;
        family.repeats = family.repeats.max(span.launches);
    }
    let kernels =
        || families.iter().enumerate().filter(|(_, family)| family.is_kernel && family.span.launches > 0);

    let weight = |span: Span| u128::from(span.launches) * u128::from(span.nanoseconds);
    let mut loops: Vec<Option<Loop>> = vec![None; timeline.tracks.len()];
    for (family, &Family { track, span, .. }) in kernels() {
        if span.launches >= LEAST_LOOP && loops[track].is_none_or(|main| weight(span) > weight(main.span)) {
            loops[track] = Some(Loop { family, span });
        }
    }
    let mut loop_ns = vec![0.0; loops.len()];
    for (_, family) in kernels() {
        if loops[family.track].is_some_and(|main| !main.outlasts(family.span)) {
            loop_ns[family.track] += family.span.nanoseconds as f64;
        }
    }

    let mut steady_from = vec![Some(0); families.len()];
    let mut first_kernels = vec![u64::MAX; loops.len()];
    for (index, family) in kernels() {
        if loops[family.track].is_some_and(|main| family.prepares(main, loop_ns[family.track])) {
            steady_from[index] = None;
        } else {
            first_kernels[family.track] = first_kernels[family.track].min(family.span.first);
        }
    }
    for (family, from) in families.iter().zip(&mut steady_from) {
        if !family.is_kernel && loops[family.track].is_some() {
            let first_kernel = first_kernels[family.track];
            let is_in_loop = family.span.launches >= LEAST_LOOP && family.span.last > first_kernel;
            *from = is_in_loop.then_some(first_kernel.saturating_sub(MOST_INPUTS));
        }
    }
    Selection { steady_from, loops }
}

impl Family {
    /// Whether these kernels only prepare for the loop `main`, whose kernels take `loop_ns` in all. The more often
    /// early work is repeated, the less time it needs to count as a benchmark of its own.
    fn prepares(&self, main: Loop, loop_ns: f64) -> bool {
        let most_of_loop = if self.span.launches < LEAST_LOOP {
            10.0
        } else if self.repeats <= MOST_TRIES && 4 * self.repeats <= main.span.launches {
            0.5
        } else if self.shapes > 1 || 4 * self.repeats <= main.span.launches {
            0.01
        } else {
            return false;
        };
        main.outlasts(self.span) && (self.span.nanoseconds as f64) < most_of_loop * loop_ns
    }
}
