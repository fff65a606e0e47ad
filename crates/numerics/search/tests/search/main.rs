//! The library as the filter uses it.

#[allow(dead_code, reason = "the benchmark uses the rest")]
#[path = "../../../../../benches/search/families.rs"]
mod families;
mod joint;
#[path = "../../../../../benches/search/measured.rs"]
mod measured;
mod quality;
mod spaces;

use std::io::Write;
use std::sync::Arc;

use gpupipe_search::{Axis, Constraint, Space};

/// Whether the measured spaces are there. If not, it says that a test is skipped.
fn has_measured_spaces() -> bool {
    let is_there = measured::folder().exists();
    if !is_there {
        assert!(std::env::var_os("CI").is_none(), "CI must have ../shared/data/spaces");
        // This writes to stderr directly, since the test harness hides what `eprintln!` prints.
        let _ = writeln!(
            std::io::stderr(),
            "skipped the search of measured spaces: it needs ../shared/data/spaces"
        );
    }
    is_there
}

fn numbers(values: impl IntoIterator<Item = u32>) -> Axis {
    Axis::Numbers(values.into_iter().map(f64::from).collect())
}

fn rule(axes: &[usize], holds: impl Fn(&[u32]) -> bool + Send + Sync + 'static) -> Constraint {
    Constraint { axes: axes.to_vec(), holds: Box::new(holds) }
}

fn space(axes: Vec<Axis>, constraints: Vec<Constraint>) -> Arc<Space> {
    Arc::new(Space::constrained(axes, constraints).unwrap())
}
