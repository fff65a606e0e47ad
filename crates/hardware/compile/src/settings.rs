//! Where the store is and how it is kept.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};

/// How a [`crate::Cache`] behaves.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The store's folder. With `None` every request is compiled and nothing is kept.
    pub folder: Option<PathBuf>,
    /// The bytes above which the least recently used results go.
    pub size_limit: u64,
    /// How long after its last use a result is spared, so that a later pipeline stage finds its path.
    pub grace: Duration,
    /// Whether other users may write to the store.
    pub is_shared: bool,
}

impl Settings {
    /// Reads the settings from the `KERNEL_CACHE_` variables `DIR`, `SIZE`, `GRACE`, `SHARED` and `BYPASS`.
    pub fn from_env() -> Result<Self> {
        let path = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let folder = path("KERNEL_CACHE_DIR").or_else(|| cli::paths::cache_folder("kernels"));
        let is_bypassed = variable("KERNEL_CACHE_BYPASS", parse_switch)?.unwrap_or(false);
        if folder.is_none() && !is_bypassed {
            bail!("there is no home folder for the kernel cache; set KERNEL_CACHE_DIR");
        }
        let seconds = |text: &str| text.parse().map_err(|_| "expected whole seconds".to_owned());
        Ok(Self {
            folder: folder.filter(|_| !is_bypassed),
            size_limit: variable("KERNEL_CACHE_SIZE", cli::values::size)?.unwrap_or(5 << 30),
            grace: Duration::from_secs(variable("KERNEL_CACHE_GRACE", seconds)?.unwrap_or(60)),
            is_shared: variable("KERNEL_CACHE_SHARED", parse_switch)?.unwrap_or(false),
        })
    }
}

fn variable<T>(name: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<Option<T>> {
    let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else { return Ok(None) };
    let value = value.to_string_lossy();
    parse(value.trim()).map(Some).map_err(|cause| anyhow!("{name}={}: {cause}", cli::excerpt(&value, 80)))
}

fn parse_switch(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Ok(true),
        "0" | "false" | "no" | "off" => Ok(false),
        _ => Err("expected 1 or 0".into()),
    }
}
