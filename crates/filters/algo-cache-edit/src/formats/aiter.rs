//! AITER's and vLLM's tables of tuned GEMMs: ordinary CSV, read with pandas.

use records::{Record, number};

use super::gemm::Gemm;
use crate::cache::{Cache, Role};
use crate::consumer::Consumer;
use crate::fault::{Effect, Fault};
use crate::format::{Format, Measured, has_columns, replace_present};
use crate::header::Header;
use crate::row::Row;
use crate::rule::Rule;

const ALGORITHM: [&str; 5] = ["libtype", "solidx", "kernelId", "splitK", "kernelName"];
const TIMES: [&str; 2] = ["us", "soltimes"];
/// These columns are part of the key wherever they stand.
const ALWAYS_KEY: [&str; 11] =
    ["M", "N", "K", "cu_num", "gfx", "_tag", "bias", "dtype", "outdtype", "scaleAB", "bpreshuffle"];

static CONSUMER: Consumer = Consumer { knows_quotes: true, ..Consumer::plain("AITER", "AITER") };

pub struct Aiter;

impl Format for Aiter {
    fn consumer(&self) -> &'static Consumer {
        &CONSUMER
    }

    fn is_header(&self, line: &str) -> bool {
        has_columns(line, &ALWAYS_KEY[..3])
    }

    fn lay_out(&self, header: &mut Header) -> Result<(), String> {
        header.algorithm = ALGORITHM.iter().filter_map(|name| header.find(name)).collect();
        header.time = TIMES.iter().find_map(|name| header.find(name));
        let end = header.algorithm.iter().copied().chain(header.time).min().unwrap_or(header.names.len());
        let is_key = |&(column, name): &(usize, &String)| {
            column < end || ALWAYS_KEY.iter().any(|key| key.eq_ignore_ascii_case(name))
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
            "m" | "n" | "k" | "cu_num" => Rule::SIZE,
            "solidx" | "kernelid" => Rule::Integer(i64::MIN.into(), i64::MAX.into()),
            "us" | "soltimes" | "splitk" | "tflops" | "bw" | "err_ratio" => Rule::Float,
            _ => Rule::Any,
        }
    }

    fn duplicate_effect(&self) -> Effect {
        Effect::Throws
    }

    fn line_fault(&self, cache: &Cache, index: usize) -> Option<Fault> {
        let (header, is_first) =
            (cache.header_of(index), || cache.with_role(Role::Header).next() == Some(index));
        let cause = match cache.lines[index].role {
            Role::Text => "it knows neither titles nor comments",
            Role::Header if !is_first() => "a repeated header makes every column text",
            Role::Header if header.delimiter != b',' => "the delimiter is not a comma",
            Role::Header
                if !ALWAYS_KEY[..3].iter().all(|name| header.names.iter().any(|own| own == name)) =>
            {
                "M, N and K must be capitals"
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
            batch: "1",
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
