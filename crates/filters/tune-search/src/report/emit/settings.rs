//! A winner's values by name.

use indexmap::IndexMap;
use serde_json::Value;

use crate::report::numbers::typed;
use crate::space::{Parameter, Problem};

/// The arguments of `triton.Config` that are not the kernel's own.
pub const LAUNCH_OPTIONS: [&str; 4] = ["num_warps", "num_stages", "num_ctas", "maxnreg"];
/// The arguments without which vLLM's fused MoE kernel cannot be launched.
pub const MOE_KEYS: [&str; 4] = ["BLOCK_SIZE_M", "BLOCK_SIZE_N", "BLOCK_SIZE_K", "GROUP_SIZE_M"];
/// The keys that newer versions of vLLM, and Triton on ROCm, take as well.
const FURTHER_KEYS: [&str; 4] = ["SPLIT_K", "waves_per_eu", "matrix_instr_nonkdim", "kpack"];

pub type Settings<'a> = IndexMap<&'a str, Value>;

/// The value at each of `indexes`, in the order of `parameters`.
pub fn of<'a>(parameters: &'a [Parameter], indexes: &[u32]) -> Settings<'a> {
    parameters
        .iter()
        .zip(indexes)
        .map(|(parameter, &index)| (&*parameter.name, typed(parameter.field(index))))
        .collect()
}

/// The values of the chosen parameters at `point`, and of the constants that `is_wanted`.
pub fn with_constants<'a>(
    problem: &'a Problem,
    point: &[u32],
    is_wanted: impl Fn(&str) -> bool,
) -> Settings<'a> {
    let mut settings = of(&problem.tuned, point);
    let is_chosen = |name: &str| problem.chosen().iter().any(|parameter| parameter.name == name);
    settings.retain(|name, _| is_chosen(name) || is_wanted(name));
    settings
}

/// Whether `name` is known to belong in a Triton kernel's configuration.
pub fn is_for_triton(name: &str) -> bool {
    [&LAUNCH_OPTIONS[..], &MOE_KEYS, &FURTHER_KEYS].iter().any(|names| names.contains(&name))
}
