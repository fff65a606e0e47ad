//! TransformerEngine's cache.

use records::Record;
use records::dialect::Cell;

use super::gemm::{Gemm, type_name};
use crate::cache::{Cache, Role};
use crate::consumer::Consumer;
use crate::fault::{Effect, Fault, Mark, first_line_fault};
use crate::format::{Format, Measured, has_columns, replace_present};
use crate::header::{Header, KeyPart};
use crate::row::Row;
use crate::rule::Rule;

/// The known headers, by name. A build accepts only its own, byte for byte.
pub const HEADERS: [(&str, &str); 4] = [
    (
        "H1",
        "dev_cap,m,n,k,trans_a,trans_b,type_a,type_b,type_d,bias_type,lda,ldb,ldd,epi,comp,scale,ws_min,ws_max,algo_id,aidx",
    ),
    (
        "H2",
        "dev_cap,m,n,k,trans_a,trans_b,type_a,type_b,type_d,bias_type,lda,ldb,ldd,fp8_scale,epi,comp,scale,ws_min,ws_max,algo_id,aidx",
    ),
    (
        "H3",
        "dev_cap,m,n,k,trans_a,trans_b,type_a,type_b,type_d,bias_type,aux_type,lda,ldb,ldd,scale_mode,epi,comp,scale_type,ws_min,ws_max,algo_id,aidx",
    ),
    (
        "H4",
        "dev_cap,m,n,k,trans_a,trans_b,type_a,type_b,type_d,bias_type,aux_type,lda,ldb,ldd,scale_mode,epi,comp,scale_type,fp4_alpha,ws_min,ws_max,algo_id,aidx",
    ),
];
const NOT_KEY: [&str; 4] = ["ws_min", "ws_max", "algo_id", "aidx"];
const TYPES: [&str; 6] = ["-", "float32", "float16", "bfloat16", "float8e4m3", "float8e5m2"];

/// The `aidx` for an id whose place among the heuristic's candidates is not known. Older builds ask for
/// `aidx` + 1 candidates, search them all if there are fewer, and then store the true place.
const BEYOND_ALL_CANDIDATES: u32 = 65535;
/// The column with an id's place among the candidates.
pub const INDEX: &str = "aidx";

/// Keeps a row that gets another id from keeping the place of the old one, where older builds would never find it.
pub fn keep_findable(header: &Header, old: &[String], new: &mut [String]) {
    if let (Some(id), Some(index)) = (header.find("algo_id"), header.find(INDEX))
        && old[id] != new[id]
        && old[index] == new[index]
    {
        new[index] = BEYOND_ALL_CANDIDATES.to_string();
    }
}

/// A column's name in the newest header.
pub fn newest_name(name: &str) -> String {
    match name.to_lowercase().as_str() {
        "fp8_scale" => "scale_mode".into(),
        "scale" => "scale_type".into(),
        name => name.into(),
    }
}

/// The value of a column in the headers that lack it.
pub fn default_of(name: &str) -> Option<&'static str> {
    match newest_name(name).as_str() {
        "aux_type" => Some("-"),
        "scale_mode" | "fp4_alpha" => Some("0"),
        _ => None,
    }
}

/// The column under any of its names.
pub fn find(header: &Header, name: &str) -> Option<usize> {
    header.names.iter().position(|own| newest_name(own) == newest_name(name))
}

/// The known header with just these columns, in whatever order and letter case.
pub fn known_header(names: &[impl AsRef<str>]) -> Option<&'static str> {
    let has = |wanted: &str| names.iter().any(|name| name.as_ref().eq_ignore_ascii_case(wanted));
    HEADERS
        .into_iter()
        .map(|(_, line)| line)
        .find(|line| line.split(',').count() == names.len() && line.split(',').all(has))
}

pub static CONSUMER: Consumer = Consumer {
    knows_comments: true,
    ignores_extra_cells: true,
    ..Consumer::plain("TransformerEngine", "TransformerEngine")
};

pub struct Te;

impl Format for Te {
    fn consumer(&self) -> &'static Consumer {
        &CONSUMER
    }

    fn is_header(&self, line: &str) -> bool {
        has_columns(line, &["dev_cap", "m", "n", "k"])
    }

    fn header_for(&self, names: &[&str]) -> Option<String> {
        known_header(names)
            .map(str::to_owned)
            .or_else(|| Some(names.join(",")).filter(|line| self.is_header(line)))
    }

    fn lay_out(&self, header: &mut Header) -> Result<(), String> {
        let workspace = [header.require("ws_min")?, header.require("ws_max")?];
        let known: Vec<&str> = HEADERS[3].1.split(',').collect();
        let mut unknown: Vec<String> = header.names[..workspace[0]]
            .iter()
            .map(|name| newest_name(name))
            .filter(|name| !known.contains(&name.as_str()))
            .collect();
        unknown.sort();
        let names = known
            .iter()
            .copied()
            .filter(|name| !NOT_KEY.contains(name))
            .chain(unknown.iter().map(String::as_str));
        header.key = names
            .map(|name| KeyPart {
                name: name.into(),
                column: find(header, name),
                default: default_of(name).unwrap_or(""),
            })
            .collect();
        (header.workspace, header.algorithm) = (Some(workspace), vec![header.require("algo_id")?]);
        Ok(())
    }

    fn rule(&self, column: &str) -> Rule {
        match column {
            "dev_cap" | "m" | "n" | "k" | "lda" | "ldb" | "ldd" => Rule::SIZE,
            "trans_a" | "trans_b" => Rule::OneOf(&["N", "T"]),
            "type_a" | "type_b" | "type_d" => Rule::OneOf(&TYPES[1..]),
            "bias_type" | "aux_type" => Rule::OneOf(&TYPES),
            "epi" => Rule::OneOf(&["-", "bias", "geluaux", "geluauxbias", "dgelu", "dgelubgrad", "bgradb"]),
            "comp" => Rule::OneOf(&["f32"]),
            "scale" | "scale_type" => Rule::OneOf(&["float32"]),
            "scale_mode" | "fp8_scale" => Rule::Integer(0, 5),
            "fp4_alpha" => Rule::Integer(0, 1),
            "ws_min" => Rule::Integer(0, u64::MAX.into()),
            "ws_max" => Rule::Integer(-1, u64::MAX.into()),
            "algo_id" => Rule::Integer(i64::MIN.into(), i64::MAX.into()),
            "aidx" => Rule::INT32,
            _ => Rule::Any,
        }
    }

    fn line_fault(&self, cache: &Cache, index: usize) -> Option<Fault> {
        if let Some(fault) = first_line_fault(cache, index, Role::Header, "header", Mark::Fatal) {
            return Some(fault);
        }
        let (header, is_first) =
            (cache.header_of(index), || cache.with_role(Role::Header).next() == Some(index));
        let (effect, cause) = match cache.lines[index].role {
            Role::Header if !is_first() => (Effect::SkipsRow, "a repeated header"),
            Role::Header if cache.content(index) != header.names.join(",").as_bytes() => {
                (Effect::DropsFile, "the header has quotes, spaces or other delimiters than commas")
            }
            Role::Header
                if known_header(&header.names).is_some_and(|known| known != header.names.join(",")) =>
            {
                (Effect::DropsFile, "the header's columns are in another order or letter case")
            }
            Role::Entry if header.names != cache.headers[0].names => {
                (Effect::Torn, "it is read by the first header, and has another")
            }
            _ => return None,
        };
        Some((effect, cause.into()))
    }

    fn row_fault(&self, row: &Row<'_>) -> Option<Fault> {
        let is_word = |column: usize| matches!(row.header.rules.get(column), Some(Rule::OneOf(_)));
        let is_padded = |(column, cell): (usize, &Cell<'_>)| {
            is_word(column)
                && (row.text[..cell.span.start].ends_with([' ', '\t'])
                    || row.text[cell.span.end..].starts_with([' ', '\t']))
        };
        if row.text.trim_start().starts_with('"') || row.header.delimiter != b',' {
            return Some((
                Effect::SkipsRow,
                "with quotes or without commas, dev_cap matches no device".into(),
            ));
        }
        if row.workspace().min > row.workspace().max && row.damage().is_none() {
            return Some((Effect::SkipsRow, "ws_min is above ws_max".into()));
        }
        if row.text.contains('"') || row.cells.iter().enumerate().any(is_padded) {
            return Some((Effect::Throws, "a name has quotes or spaces around it".into()));
        }
        match (row.bad_value(), row.shape_error()) {
            (Some((_, cause)), None) if cause.starts_with("dev_cap") || cause.contains("scale_mode") => {
                Some((Effect::SkipsRow, cause))
            }
            (Some((Rule::OneOf(["float32"]), cause)), None)
                if TYPES.iter().any(|name| cause.contains(&format!("\"{name}\""))) =>
            {
                Some((Effect::SkipsRow, cause))
            }
            (Some((Rule::OneOf(_), cause)), None) => Some((Effect::Throws, cause)),
            (_, Some(cause)) if (row.cells.len() - 1..row.header.required).any(is_word) => {
                Some((Effect::Throws, format!("torn: {cause}")))
            }
            (_, Some(cause)) | (Some((_, cause)), None) => Some((Effect::Torn, cause)),
            (None, None) => None,
        }
    }

    fn problem_flags(&self, row: &Row<'_>) -> Result<String, String> {
        let get = |name: &str| find(row.header, name).map_or("-", |column| row.at(column));
        let gemm = Gemm {
            transposed: ["trans_a", "trans_b"].map(get),
            sizes: ["m", "n", "k"].map(get),
            leading: Some(["lda", "ldb", "ldd"].map(get)),
            batch: "1",
            types: ["type_a", "type_b", "type_d"].map(get),
        };
        let mut flags = gemm.flags()?;
        if get("scale_mode") == "2" {
            flags = flags.replace("--scaleA 1 --scaleB 1", "--scaleA 3 --scaleB 3");
        }
        let epilogue = get("epi");
        let has_bias = epilogue.ends_with("bias") || epilogue.contains("bgrad");
        if epilogue.contains("gelu") {
            flags += " --activation_type gelu --use_e";
        }
        if epilogue.starts_with("dgelu") || epilogue == "bgradb" {
            flags += " --gradient";
        }
        if has_bias {
            let source = if epilogue == "bgradb" { "b" } else { "d" };
            flags += &format!(" --bias_vector --bias_source {source}");
        }
        for (name, applies) in [("bias_type", has_bias), ("aux_type", true)] {
            if applies && get(name) != "-" {
                flags += &format!(" --{name} {}", type_name(get(name))?);
            }
        }
        Ok(format!("{flags} --workspace {}", row.workspace().max))
    }

    fn solution<'a>(&self, entry: &'a Record) -> Option<&'a str> {
        entry.text("algo_id")
    }

    fn apply(&self, measured: &Measured<'_>, entry: &mut Record, _: &Cache) {
        if let Some(solution) = measured.solution.filter(|&solution| self.solution(entry) != Some(solution)) {
            entry.set_number("algo_id", solution);
            replace_present(entry, [(INDEX, Some(BEYOND_ALL_CANDIDATES.to_string()))]);
        }
    }
}
