//! PyTorch's TunableOp results, and its lists of untuned GEMMs.

use records::{Record, dialect, field};

use super::gemm::{Gemm, type_name};
use crate::cache::{Cache, Role};
use crate::consumer::{Consumer, Headers};
use crate::fault::{Effect, Fault};
use crate::format::{Format, Measured};
use crate::header::Header;
use crate::row::Row;
use crate::rule::{Rule, Shape};

const COLUMNS: [&str; 5] = ["op", "params", "solution", field::TIME_MS, "blas_params"];
const VALIDATOR: &str = "Validator";
const HIPBLASLT: &str = "Gemm_Hipblaslt_";

static OP: Shape = Shape("like GemmTunableOp_Half_TN", |op| op.contains("TunableOp") && !has(op, b' '));
static PARAMS: Shape = Shape("like tn_64_64_64", |params| has(params, b'_') && !has(params, b' '));
static SOLUTION: Shape = Shape("Default, or like Gemm_Hipblaslt_1285", |solution| {
    let is_numbered = |(family, index): (&str, &str)| {
        (family.starts_with("Gemm_") || family.contains("Gemm_"))
            && !has(family, b' ')
            && index.parse::<i64>().is_ok()
    };
    // Solutions of cuBLASLt are named by more than a number.
    solution == "Default"
        || solution.rsplit_once('_').is_some_and(is_numbered)
        || solution.to_lowercase().starts_with("gemm_cublaslt_")
});

/// Whether `text` has `byte`. Every row is tested, and this is several times as fast as `str::contains`.
fn has(text: &str, byte: u8) -> bool {
    memchr::memchr(byte, text.as_bytes()).is_some()
}

static CONSUMER: Consumer = Consumer {
    headers: Headers::Implied,
    checks_last_stamp: true,
    ..Consumer::plain("PyTorch", "TunableOp")
};

pub struct TunableOp;

/// Whether `cache` lists GEMMs that are still to be tuned.
fn is_untuned(cache: &Cache) -> bool {
    cache.headers.first().is_some_and(|header| header.required == 2)
}

impl Format for TunableOp {
    fn consumer(&self) -> &'static Consumer {
        &CONSUMER
    }

    fn implied_header(&self, line: &str) -> Option<Header> {
        let delimiter = dialect::delimiter_of(line);
        let cells = dialect::split_line(line, delimiter, 4);
        if cells.len() < 2 || !Rule::Like(&OP).allows(&cells[0].value) {
            return None;
        }
        let is_tuned =
            cells.get(2).is_some_and(|cell| !cell.value.is_empty() && !cell.value.starts_with("BLAS_PARAMS"));
        let columns = if is_tuned { COLUMNS.to_vec() } else { vec![COLUMNS[0], COLUMNS[1], COLUMNS[4]] };
        self.parse_header(&columns.join(&char::from(delimiter).to_string())).ok()
    }

    fn header_for(&self, names: &[&str]) -> Option<String> {
        let columns = if names.contains(&COLUMNS[2]) {
            COLUMNS.to_vec()
        } else {
            vec![COLUMNS[0], COLUMNS[1], COLUMNS[4]]
        };
        COLUMNS[..2].iter().all(|name| names.contains(name)).then(|| columns.join(","))
    }

    fn lay_out(&self, header: &mut Header) -> Result<(), String> {
        header.key = vec![header.key_part("op", ""), header.key_part("params", "")];
        header.algorithm.extend(header.find("solution"));
        (header.time, header.required) = (header.find(field::TIME_MS), 2 + header.algorithm.len());
        Ok(())
    }

    fn rule(&self, column: &str) -> Rule {
        match column {
            "op" => Rule::Like(&OP),
            "params" => Rule::Like(&PARAMS),
            "solution" => Rule::Like(&SOLUTION),
            field::TIME_MS => Rule::Float,
            _ => Rule::Tail,
        }
    }

    fn stamp_in(&self, line: &str) -> Option<(String, String)> {
        let start = input::without_mark(line).trim_start_matches([' ', '"']).get(..VALIDATOR.len())?;
        if !start.eq_ignore_ascii_case(VALIDATOR) {
            return None;
        }
        match dialect::split_line(line, dialect::delimiter_of(line), 4).as_slice() {
            [_, name, value, ..] => Some((name.value.to_uppercase(), value.value.to_string())),
            _ => None,
        }
    }

    fn stamp_line(&self, name: &str, value: &str) -> String {
        format!("{VALIDATOR},{name},{value}")
    }

    fn line_fault(&self, cache: &Cache, index: usize) -> Option<Fault> {
        let cause = match cache.lines[index].role {
            _ if index == 0 && cache.has_mark => "the file starts with a byte-order mark",
            _ if index == 0 && cache.stamp().is_empty() && !is_untuned(cache) => "there is no Validator line",
            _ if index == 0 && !cache.stamp().is_empty() && !cache.stamp().contains_key("PT_VERSION") => {
                "PT_VERSION has no Validator line"
            }
            Role::Stamp if cache.line_end(index).contains(&b'\r') => {
                "a Validator ends in CR (CRLF line ends), so its value differs"
            }
            Role::Stamp => {
                let (text, (name, value)) = (cache.text(index)?, self.stamp_in(cache.text(index)?)?);
                if !cache.stamp().contains_key(&name) {
                    return Some((
                        Effect::DropsFile,
                        format!("{name} is a validator of an earlier version only"),
                    ));
                }
                if text.trim_end_matches(',') == self.stamp_line(&name, &value) {
                    return None;
                }
                "a Validator has quotes, spaces or no commas"
            }
            _ => return None,
        };
        Some((Effect::DropsFile, cause.into()))
    }

    fn row_fault(&self, row: &Row<'_>) -> Option<Fault> {
        let (cache, has_time) = (row.cache, row.cells.len() > 3);
        let start = row.values().into_iter().take(row.header.required).collect::<Vec<_>>().join(",");
        let is_cut = || {
            cache.line_end(row.index).is_empty()
                && Row::all(cache).next().is_some_and(|first| first.cells.len() > 3)
        };
        match (row.shape_error(), row.bad_value()) {
            (Some(cause), _) => Some((Effect::SkipsRow, format!("torn: {cause}"))),
            _ if !row.text.starts_with(&start) => {
                Some((Effect::SkipsRow, "with quotes, spaces or no commas, its key matches no GEMM".into()))
            }
            (_, Some((rule, cause))) if rule == Rule::Like(&SOLUTION) => Some((Effect::Throws, cause)),
            (_, Some((Rule::Float, cause))) => Some((Effect::Torn, cause)),
            (_, Some((_, cause))) => Some((Effect::SkipsRow, cause)),
            _ if !has_time && cache.line_end(row.index).contains(&b'\r') => {
                Some((Effect::Throws, "the last name ends in CR (CRLF line ends)".into()))
            }
            _ if !has_time && is_cut() => Some((
                Effect::Torn,
                "the file ends before this row's time, perhaps within its solution".into(),
            )),
            // 12.5 cut to 1 would win every merge. Cut after its point, a time is still about right.
            _ if row.cells.len() == 4 && row.at(3).bytes().all(|byte| byte.is_ascii_digit()) && is_cut() => {
                Some((Effect::Torn, "the file ends in a time without decimals, perhaps within it".into()))
            }
            _ => None,
        }
    }

    fn problem_flags(&self, row: &Row<'_>) -> Result<String, String> {
        let (op, params) = (row.get("op"), row.get("params"));
        let unknown = || format!("{op},{params} is not a GEMM that we know");
        let (family, rest) = op.split_once("TunableOp_").ok_or_else(unknown)?;
        let types = type_names(rest.rsplit_once('_').ok_or_else(unknown)?.0);
        let words: Vec<&str> = params.split('_').collect();
        let after = |label: &str| words.iter().position(|word| *word == label).map(|at| &words[at + 1..]);
        let (layout, &sizes) = (words[0].to_uppercase(), words[1..].first_chunk().ok_or_else(unknown)?);
        let gemm = Gemm {
            transposed: layout.split_at_checked(1).ok_or_else(unknown)?.into(),
            sizes,
            leading: after("ld").and_then(<[&str]>::first_chunk).copied(),
            batch: after("B").and_then(<[&str]>::first).unwrap_or(&"1"),
            types: [0, 1, 2].map(|index| types.get(index).or(types.first()).map_or("", String::as_str)),
        };
        let mut flags = gemm.flags()?;
        if after("rw").is_some_and(|rest| rest.first() == Some(&"1")) {
            flags = flags.replace("--scaleA 1 --scaleB 1", "--scaleA 2 --scaleB 2");
        }
        match after("bias").map(|rest| rest.join("_")).filter(|bias| bias != "None") {
            Some(bias) => flags += &format!(" --bias_vector --bias_type {}", type_name(&bias)?),
            None if family == "GemmAndBias" => flags += " --bias_vector",
            None => {}
        }
        Ok(flags)
    }

    fn solution<'a>(&self, entry: &'a Record) -> Option<&'a str> {
        entry.text("solution")?.strip_prefix(HIPBLASLT)?.rsplit('_').next()
    }

    fn apply(&self, measured: &Measured<'_>, entry: &mut Record, cache: &Cache) {
        if let Some(index) = measured.solution {
            // Older builds have the layout in the name.
            let sample = Row::all(cache)
                .find_map(|row| Some(row.get("solution").strip_prefix(HIPBLASLT)?.contains('_')));
            let layout =
                entry.text("op").and_then(|op| op.rsplit('_').next()).filter(|_| sample == Some(true));
            let name = layout.map_or_else(
                || format!("{HIPBLASLT}{index}"),
                |layout| format!("{HIPBLASLT}{layout}_{index}"),
            );
            entry.set_text("solution", &name);
        }
        entry.set_number(field::TIME_MS, measured.time_ms);
    }
}

/// The types in an operator's name. `Float8_e4m3fnuz_Float8_e5m2_BFloat16` has three.
fn type_names(joined: &str) -> Vec<String> {
    joined.replace("Float8_", "Float8").split('_').map(str::to_owned).collect()
}
