//! AITER's and vLLM's tables of tuned kernels: ordinary CSV, read with pandas.

use records::{Record, number};

use super::gemm::Gemm;
use crate::cache::{Cache, Role};
use crate::consumer::Consumer;
use crate::fault::{Effect, Fault};
use crate::format::{Format, Measured, has_columns, replace_present};
use crate::header::Header;
use crate::row::Row;
use crate::rule::Rule;

/// The table of one family of kernels.
struct Family {
    /// The columns by which its header is known.
    shape: &'static [&'static str],
    /// The columns that say what to run.
    algorithm: &'static [&'static str],
}

const FUSED_MOE: Family = Family {
    shape: &["token", "model_dim", "inter_dim", "expert", "topk"],
    algorithm: &["block_m", "ksplit", "kernelName", "kernelName1", "kernelName2", "run_1stage"],
};
/// The state update of a gated delta network.
const GDN: Family = Family { shape: &["H", "Hg", "V", "is_varlen"], algorithm: &["BV"] };
const GEMM: Family =
    Family { shape: &["M", "N", "K"], algorithm: &["libtype", "solidx", "kernelId", "splitK", "kernelName"] };
const FAMILIES: [&Family; 3] = [&FUSED_MOE, &GDN, &GEMM];

const TIMES: [&str; 2] = ["us", "soltimes"];
/// These columns are part of the key wherever they stand.
const ALWAYS_KEY: &str = "B M N K cu_num gfx _tag bias dtype outdtype scaleAB bpreshuffle token model_dim inter_dim \
    expert topk act_type q_dtype_a q_dtype_w q_type use_g1u1 doweight_stage1 H Hg V is_varlen use_h0 store_fs \
    snapshot_bf16 state_bf16 total_chunks max_seq_chunks";

static CONSUMER: Consumer = Consumer { knows_quotes: true, ..Consumer::plain("AITER", "AITER") };

pub struct Aiter;

fn family_of(header: &Header) -> &'static Family {
    let fits = |family: &&Family| family.shape.iter().all(|name| header.find(name).is_some());
    FAMILIES.into_iter().find(fits).unwrap_or(&GEMM)
}

/// Whether the shape's columns are spelt as their reader looks them up. The readers of some batched GEMMs
/// want `b`, `m`, `n` and `k` in lower case.
fn has_shape_as_read(header: &Header) -> bool {
    let has_all = |names: &[&str]| names.iter().all(|name| header.names.iter().any(|own| own == name));
    has_all(family_of(header).shape) || has_all(&["b", "m", "n", "k"])
}

impl Format for Aiter {
    fn consumer(&self) -> &'static Consumer {
        &CONSUMER
    }

    fn is_header(&self, line: &str) -> bool {
        FAMILIES.iter().any(|family| has_columns(line, family.shape))
    }

    fn lay_out(&self, header: &mut Header) -> Result<(), String> {
        header.algorithm = family_of(header).algorithm.iter().filter_map(|name| header.find(name)).collect();
        header.time = TIMES.iter().find_map(|name| header.find(name));
        let end = header.algorithm.iter().copied().chain(header.time).min().unwrap_or(header.names.len());
        let is_key = |&(column, name): &(usize, &String)| {
            column < end || ALWAYS_KEY.split(' ').any(|key| key.eq_ignore_ascii_case(name))
        };
        header.key = header
            .names
            .iter()
            .enumerate()
            .filter(is_key)
            .map(|(_, name)| header.key_part(name, ""))
            .collect();
        header.key.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(())
    }

    fn rule(&self, column: &str) -> Rule {
        match column {
            "m" | "n" | "k" | "cu_num" | "token" | "model_dim" | "inter_dim" | "expert" | "topk" => {
                Rule::SIZE
            }
            "solidx" | "kernelid" => Rule::Integer(i64::MIN.into(), i64::MAX.into()),
            "us" | "us1" | "us2" | "soltimes" | "splitk" | "tflops" | "bw" | "err_ratio" => Rule::Float,
            _ => Rule::Any,
        }
    }

    fn duplicate_effect(&self, first: &Row<'_>, second: &Row<'_>) -> Option<Effect> {
        // The readers drop rows that are equal in every cell before they look at keys.
        (first.values() != second.values()).then_some(Effect::Throws)
    }

    fn line_fault(&self, cache: &Cache, index: usize) -> Option<Fault> {
        let (header, is_first) =
            (cache.header_of(index), || cache.with_role(Role::Header).next() == Some(index));
        let cause = match cache.lines[index].role {
            Role::Text => "it knows neither titles nor comments",
            Role::Header if !is_first() => "a repeated header makes every column text",
            Role::Header if header.delimiter != b',' => "the delimiter is not a comma",
            Role::Header if !has_shape_as_read(header) => {
                let names = family_of(header).shape.join(", ");
                return Some((Effect::Throws, format!("{names} must have just these capitals")));
            }
            _ => return None,
        };
        Some((Effect::Throws, cause.into()))
    }

    fn row_fault(&self, row: &Row<'_>) -> Option<Fault> {
        let effect = if row.cells.len() > row.header.required { Effect::Throws } else { Effect::Torn };
        row.damage().map(|cause| (effect, cause))
    }

    fn problem_flags(&self, row: &Row<'_>) -> Result<String, String> {
        if family_of(row.header).shape != GEMM.shape {
            return Err("the table is not one of GEMMs".into());
        }
        if row.get("dtype").is_empty() || row.get("bpreshuffle").eq_ignore_ascii_case("true") {
            return Err("the table has no dtype, or B is preshuffled".into());
        }
        let output = Some(row.get("outdtype")).filter(|name| !name.is_empty()).unwrap_or(row.get("dtype"));
        // The table is row-major.
        let sizes = ["N", "M", "K"].map(|name| row.get(name));
        let gemm = Gemm {
            transposed: ["T", "N"],
            sizes,
            leading: None,
            batch: Some(row.get("B")).filter(|count| !count.is_empty()).unwrap_or("1"),
            types: [row.get("dtype"), row.get("dtype"), output],
        };
        Ok(gemm.flags()? + if row.get("bias").eq_ignore_ascii_case("true") { " --bias_vector" } else { "" })
    }

    fn solution<'a>(&self, entry: &'a Record) -> Option<&'a str> {
        entry.text("solidx").filter(|_| entry.text("libtype").is_none_or(|library| library == "hipblaslt"))
    }

    fn apply(&self, measured: &Measured<'_>, entry: &mut Record, _: &Cache) {
        if let Some(solution) = measured.solution.filter(|&solution| self.solution(entry) != Some(solution)) {
            let name = measured.record.text("solver_name").unwrap_or_default();
            let choice =
                [("libtype", "hipblaslt"), ("solidx", solution), ("splitK", "0"), ("kernelName", name)];
            replace_present(entry, choice.map(|(name, value)| (name, Some(value.to_owned()))));
        }
        let scaled = |name: &str, power: i32| number::shift(measured.record.text(name)?, power);
        let times = TIMES.map(|name| (name, number::shift(measured.time_ms, 3)));
        replace_present(
            entry,
            times
                .into_iter()
                .chain([("tflops", scaled("gflops", -3)), ("bw", scaled("bytes_per_second", -9))]),
        );
    }
}
