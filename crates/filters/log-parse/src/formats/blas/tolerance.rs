//! How large a relative error rounding can explain.

use super::tool::Tool;
use crate::formats::table::Row;

/// The bound where the types are not known, and for 16-bit sums, whose error grows with their length.
const LOOSE: f64 = 0.05;
/// The bound for a result of each type, by a part of the type's name. The first that fits counts.
///
/// Those for float16 and narrower types are the ones of hipBLASLt's own tests. Those for float32 and float64 are a
/// hundred times theirs, since a benchmark's sums are much longer than a test's.
const BOUNDS: [(&str, f64); 11] = [
    ("f64", 1e-10),
    ("f4", 0.5),
    ("f6", 0.5),
    ("bf8", 0.25),
    ("f8", 0.125),
    ("bf16", LOOSE),
    ("f16", 0.01),
    ("xf32", 0.01),
    ("i8", 0.01),
    ("f32", 1e-3),
    ("i32", 1e-3),
];
/// Parts of the names of solvers and reductions, whose error depends on the data more than on the type.
const ILL_CONDITIONED: [&str; 6] = ["sv", "trsm", "trtri", "dot", "asum", "nrm2"];
/// Both tools add up the errors of a batch. A bound has room for this many right results.
const RESULTS_PER_BOUND: f64 = 10.0;

/// The largest `norm_error` of a right result. What `row` does not say is taken from its `command`.
pub fn largest_error(tool: Tool, row: &Row<'_>, command: &str) -> f64 {
    // The flags say nothing of a row that may come from another call, or from a file of problems.
    let is_one_problem = command.matches(tool.program()).count() == 1 && !command.contains("--yaml");
    let command = if is_one_problem { command } else { "" };
    let flag = |names: &[&str]| tool.last_value(command, names);
    let stated = |name: &str| {
        Some(row.get(name)).filter(|cell| !cell.is_empty()).or_else(|| flag(&[&format!("--{name}")]))
    };
    let precision = flag(&["-r", "--precision"]).or_else(|| tool.default_precision(command));
    let type_of = |name: &str| stated(name).or(precision);

    let mut largest = type_of("d_type").or(stated("c_type")).or(stated("a_type")).map_or(LOOSE, bound);
    // The CPU gets the same rounded inputs, so a narrow input explains less than a narrow result.
    let inputs =
        [type_of("a_type"), type_of("b_type"), stated("compute_input_typeA"), stated("compute_input_typeB")];
    for input in inputs.into_iter().flatten() {
        largest = largest.max(bound(input).min(LOOSE));
    }
    let sums = if tool == Tool::RocBlas { type_of("compute_type") } else { stated("compute_type") };
    largest =
        largest.max(sums.map_or(0.0, |name| if bound(name) > bound("f32") { LOOSE } else { bound(name) }));

    let function = stated("function").or(flag(&["-f"])).unwrap_or_default();
    let has_reduced_precision = flag(&["--math_mode"]).is_some_and(|mode| mode != "0");
    if has_reduced_precision || ILL_CONDITIONED.iter().any(|part| function.contains(part)) {
        return largest.max(LOOSE);
    }
    let batch = stated("batch_count").and_then(|count| count.parse().ok()).unwrap_or(1.0);
    largest.max((largest * batch / RESULTS_PER_BOUND).min(LOOSE))
}

fn bound(type_name: &str) -> f64 {
    // rocblas-bench also takes BLAS's letters.
    let name = match type_name {
        "h" => "f16",
        "s" | "c" => "f32",
        "d" | "z" => "f64",
        name => name,
    };
    BOUNDS.iter().find(|(part, _)| name.contains(part)).map_or(LOOSE, |(_, bound)| *bound)
}
