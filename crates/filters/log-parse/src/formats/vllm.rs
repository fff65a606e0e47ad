//! vLLM's serving, latency and throughput benchmarks, from their JSON or their console.

use std::collections::BTreeMap;

use records::{Record, Status, field, number};
use serde_json::Value;

use super::units;
use crate::json::is_cut;
use crate::parser::{Format, Found, Parse};
use crate::text::{items, text};

pub const FORMAT: Format =
    Format::json::<Parser>("vllm", &["request_throughput", "avg_latency", "requests_per_second"]);

/// The latencies of a serving benchmark. Each is a part, whose time is its mean.
const LATENCIES: [&str; 4] = ["ttft", "tpot", "itl", "e2el"];
/// The time of the part `throughput` is the inverse of the first of these that the report has.
const RATES: [&str; 6] = [
    "output_throughput",
    "tokens_per_second",
    "total_token_throughput",
    "request_throughput",
    "requests_per_second",
    "request_goodput",
];
/// The console's words for the keys of the JSON, where they are not the same.
const CONSOLE_KEYS: [(&str, &str); 5] = [
    ("successful_requests", "completed"),
    ("failed_requests", "failed"),
    ("request_throughput_req/s", "request_throughput"),
    ("output_token_throughput_tok/s", "output_throughput"),
    ("total_token_throughput_tok/s", "total_token_throughput"),
];

type Figures = BTreeMap<String, String>;

#[derive(Default)]
pub struct Parser {
    /// The serving report that the console is printing.
    report: Option<Figures>,
    /// The console's results wait for the end of the log, since JSON with more digits may follow.
    console: Vec<Found>,
    /// The number of requests that the arguments of the coming report ask for.
    prompts: Option<String>,
    runs: usize,
    has_json: bool,
}

impl Parse for Parser {
    fn line(&mut self, line: &str, _: &mut Vec<Found>) -> bool {
        let line = line.trim();
        if line.starts_with("Namespace(") {
            let prompts = line.split(['(', ' ', ',', ')']).find_map(|word| word.strip_prefix("num_prompts="));
            self.prompts = prompts.map(str::to_owned);
        }
        let results = if line.starts_with('=') && line.contains(" Serving Benchmark Result ") {
            self.report =
                Some(self.prompts.take().map(|count| ("num_prompts".into(), count)).into_iter().collect());
            Vec::new()
        } else if let Some(figures) = self.report.take_if(|_| line.starts_with("=====")) {
            throughput_and_latencies(&figures)
        } else if let (Some(figures), Some((label, value))) = (&mut self.report, line.rsplit_once(':')) {
            let key = label.to_lowercase().replace(['(', ')'], "").replace(' ', "_");
            let known = CONSOLE_KEYS.iter().find(|(words, _)| *words == key);
            figures.insert(known.map_or(key, |(_, ours)| (*ours).into()), value.trim().into());
            return true;
        } else if let Some(time) =
            line.strip_prefix("Avg latency: ").and_then(|rest| rest.strip_suffix(" seconds"))
        {
            vec![latency(time)]
        } else if let Some(figures) = offline_throughput(line) {
            throughput_and_latencies(&figures)
        } else {
            return false;
        };
        self.runs += 1;
        self.console.extend(results.into_iter().map(|one| Found { process: Some(self.runs), ..one }));
        true
    }

    fn document(&mut self, document: &Value, found: &mut Vec<Found>) {
        let has = |keys: [&str; 2]| keys.iter().all(|key| document.get(key).is_some());
        let results = if has(["avg_latency", "latencies"]) {
            items(&document["latencies"]).map(|time| latency(&text(time))).collect()
        } else if has(["request_throughput", "completed"]) || has(["requests_per_second", "num_requests"]) {
            let fields = document.as_object().into_iter().flatten().filter(|(_, value)| !value.is_array());
            throughput_and_latencies(&fields.map(|(key, value)| (key.clone(), text(value))).collect())
        } else {
            return;
        };
        self.runs += 1;
        self.has_json = true;
        let identity = document["model_id"]
            .as_str()
            .map(|model| format!("{model} {} {}", document["request_rate"], document["max_concurrency"]));
        for one in results {
            found.push(Found { identity: identity.clone(), process: Some(self.runs), ..one });
        }
        if is_cut(document) {
            found.push(Found::cut_off());
        }
    }

    fn finish(&mut self, found: &mut Vec<Found>) {
        if !self.has_json {
            found.append(&mut self.console);
        }
        if self.report.is_some() {
            found.push(Found::failure(None, Status::Incomplete, "the serving report is cut off"));
        }
    }
}

/// Reads `Throughput: 12.3 requests/s, 4567.8 total tokens/s, 890.1 output tokens/s`.
fn offline_throughput(line: &str) -> Option<Figures> {
    let mut rates = line.strip_prefix("Throughput: ")?.split(", ").filter_map(|rate| rate.split_once(' '));
    let (requests, "requests/s") = rates.next()? else { return None };
    let (tokens, _) = rates.next().filter(|(_, unit)| unit.ends_with("tokens/s"))?;
    Some(
        [("requests_per_second".into(), requests.into()), ("tokens_per_second".into(), tokens.into())].into(),
    )
}

fn latency(seconds: &str) -> Found {
    let mut record = Record::default();
    units::set_time(&mut record, field::TIME_MS, seconds, "s");
    Found::named("latency", record)
}

fn throughput_and_latencies(figures: &Figures) -> Vec<Found> {
    // SGLang has another name for the latency from end to end.
    let renamed = figures.iter().map(|(key, value)| (key.replace("_e2e_latency_", "_e2el_"), value.clone()));
    let figures: Figures = renamed.collect();
    let figure = |key: &str| number::to_f64(figures.get(key)?);
    // The requests that fail are the slow ones, so the figures of the others prove nothing.
    let lost = figure("failed")
        .unwrap_or(0.0)
        .max(figure("num_prompts").zip(figure("completed")).map_or(0.0, |(all, done)| all - done));
    if lost > 0.0 || figure("completed") == Some(0.0) {
        let completed = figure("completed").unwrap_or(0.0);
        let reason = format!("{lost} requests failed, and {completed} completed");
        return vec![Found::failure(Some("throughput".into()), Status::Failed, &reason)];
    }
    let mut throughput = Record::default();
    let rate = RATES.into_iter().find_map(figure).unwrap_or(0.0);
    units::set_time(&mut throughput, field::TIME_MS, &format!("{:.9}", 1000.0 / rate), "ms");
    for key in RATES {
        throughput.set_number(key, figures.get(key).map_or("", String::as_str));
    }
    let mut results = vec![Found::named("throughput", throughput)];
    for name in LATENCIES {
        // A request of one token has no time between tokens.
        let Some(mean) =
            figures.get(&format!("mean_{name}_ms")).filter(|mean| number::to_f64(mean) != Some(0.0))
        else {
            continue;
        };
        let mut record = Record::default();
        units::set_time(&mut record, field::TIME_MS, mean, "ms");
        for (key, value) in figures.iter().filter(|(key, _)| key.ends_with(&format!("_{name}_ms"))) {
            record.set_number(key, value);
        }
        results.push(Found::named(name, record));
    }
    for result in &mut results {
        units::set_text(&mut result.record, "model", figures.get("model_id").map(String::as_str));
    }
    results
}
