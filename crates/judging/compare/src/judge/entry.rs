//! The judge that programs call.

use std::path::Path;

use anyhow::Result;

use super::suite;
use crate::load::{Loader, Results};
use crate::metric::{self, Metric};
use crate::model::{Comparison, Sides};
use crate::options::Options;
use crate::policy::Policy;

/// Compares results under options that have been checked. It keeps nothing from one comparison to the next.
pub struct Judge {
    options: Options,
    metrics: Vec<Metric>,
}

impl Judge {
    /// Checks the options, as a program should before it spends hours measuring.
    pub fn new(options: &Options) -> Result<Self> {
        Ok(Self { options: options.clone(), metrics: metric::chosen(options)? })
    }

    /// Reads a file or folder for each side, and compares them. It is an error if there is nothing to compare.
    pub fn compare(&self, paths: Sides<&Path>) -> Result<Comparison> {
        let mut loader = self.loader();
        let results = loader.read_sides(paths)?;
        self.compare_loaded(results, &loader)
    }

    /// A loader for the chosen metrics, for a caller that needs the samples too.
    pub fn loader(&self) -> Loader {
        Loader::new(self.metrics.clone())
    }

    /// Compares the `results` that `loader` has read.
    pub fn compare_loaded(&self, results: Sides<Results>, loader: &Loader) -> Result<Comparison> {
        suite::compare(results, loader, &Policy::new(&self.options))
    }
}
