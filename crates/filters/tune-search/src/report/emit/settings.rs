//! A winner's values by name.

use indexmap::IndexMap;
use serde_json::Value;

use crate::report::numbers::typed;
use crate::space::{Parameter, Problem};

/// The arguments of `triton.Config` that are not the kernel's own.
pub const LAUNCH_OPTIONS: [&str; 4] = ["num_warps", "num_stages", "num_ctas", "maxnreg"];

pub type Settings<'a> = IndexMap<&'a str, Value>;

/// The value at each of `indexes`, in the order of `parameters`.
pub fn of<'a>(parameters: &'a [Parameter], indexes: &[u32]) -> Settings<'a> {
    parameters
        .iter()
        .zip(indexes)
        .map(|(parameter, &index)| (&*parameter.name, typed(parameter.field(index))))
        .collect()
}

/// What a Triton kernel is launched with. It would refuse a constant that is none of its arguments, so those
/// are left out. A constant launch option stays, since the winner was measured with it.
pub fn for_triton<'a>(problem: &'a Problem, point: &[u32]) -> Settings<'a> {
    let mut settings = of(&problem.tuned, point);
    let constants = &problem.tuned[problem.chosen().len()..];
    settings.retain(|name, _| {
        LAUNCH_OPTIONS.contains(name) || constants.iter().all(|constant| constant.name != *name)
    });
    settings
}
