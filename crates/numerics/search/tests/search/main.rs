//! The library as the filter uses it.

#[path = "../../../../../benches/search/measured.rs"]
mod measured;
mod quality;
mod spaces;

use std::sync::Arc;

use gpupipe_search::{Axis, Constraint, Space};

fn numbers(values: impl IntoIterator<Item = u32>) -> Axis {
    Axis::Numbers(values.into_iter().map(f64::from).collect())
}

fn rule(axes: &[usize], holds: impl Fn(&[u32]) -> bool + Send + Sync + 'static) -> Constraint {
    Constraint { axes: axes.to_vec(), holds: Box::new(holds) }
}

fn space(axes: Vec<Axis>, constraints: Vec<Constraint>) -> Arc<Space> {
    Arc::new(Space::constrained(axes, constraints).unwrap())
}
