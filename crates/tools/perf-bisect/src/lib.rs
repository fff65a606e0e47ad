//! `perf-bisect`: finds the commits that made a benchmark slower.

pub mod culprits;
