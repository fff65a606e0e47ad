//! One run of a benchmark: the settings that it states, and its results.

use std::collections::BTreeMap;

use records::{Settings, Status, number};
use serde_json::Value;

use crate::formats::units;
use crate::parser::Found;
use crate::text::{items, text};

/// The latencies of a serving benchmark. Each is a result, whose time is its mean.
const LATENCIES: [&str; 4] = ["ttft", "tpot", "itl", "e2el"];
/// The time of the result `throughput` is the inverse of the first of these that the report has.
const RATES: [&str; 6] = [
    "output_throughput",
    "tokens_per_second",
    "total_token_throughput",
    "request_throughput",
    "requests_per_second",
    "request_goodput",
];
/// The results of SGLang's benchmarks of one batch, and their keys, which are in seconds.
const BATCH_TIMES: [(&str, &str); 4] = [
    ("prefill", "prefill_latency"),
    ("decode", "median_decode_latency"),
    ("total", "total_latency"),
    ("total", "latency"),
];

/// These say what was measured.
const SETTINGS: [&str; 9] = [
    "model",
    "dataset_name",
    "request_rate",
    "burstiness",
    "max_concurrency",
    "num_prompts",
    "batch_size",
    "input_len",
    "output_len",
];
/// So do these behind the name of the data set, as in `random_input_len`. Those of other data sets are printed too.
const OF_DATASET: [&str; 5] = ["input_len", "output_len", "prefix_len", "range_ratio", "context_len"];
/// These say how. So does what the user has added to the JSON, which is text.
const OPTIONS: [&str; 5] = ["backend", "tensor_parallel_size", "tp_size", "quantization", "dtype"];
/// These keys are other names for those on the right.
const SYNONYMS: [(&str, &str); 4] = [
    ("model_id", "model"),
    ("model_path", "model"),
    ("successful_requests", "completed"),
    ("num_requests", "completed"),
];

/// Whether the argument `name` can tell two runs apart.
pub fn is_argument(name: &str) -> bool {
    let is_of_dataset = OF_DATASET.iter().any(|ending| name.ends_with(ending));
    SETTINGS.contains(&name) || OPTIONS.contains(&name) || is_of_dataset || name == "model_path"
}

#[derive(Default)]
pub struct Report {
    figures: BTreeMap<String, String>,
    /// The time of each iteration of a latency benchmark, in seconds.
    latencies: Vec<String>,
    labels: Settings,
}

impl Report {
    pub fn of_json(document: &Value) -> Option<Self> {
        let kinds = [
            ["avg_latency", "latencies"],
            ["request_throughput", "completed"],
            ["request_throughput", "successful_requests"],
            ["requests_per_second", "num_requests"],
            ["overall_throughput", "batch_size"],
        ];
        kinds.iter().find(|keys| keys.iter().all(|key| document.get(key).is_some()))?;
        let mut report =
            Self { latencies: items(&document["latencies"]).map(text).collect(), ..Self::default() };
        for (key, value) in
            document.as_object()?.iter().filter(|(_, value)| !value.is_array() && !value.is_object())
        {
            report.set(key, &text(value));
            let is_known = is_argument(key)
                || ["date", "time", "_id", "_ms", "_throughput"].iter().any(|part| key.contains(part));
            if let Some(label) = value.as_str().filter(|_| !is_known) {
                report.labels.set(key, label);
            }
        }
        report.set("model", &text(&document["server_info"]["model_path"]));
        Some(report)
    }

    /// Sets a figure or an argument, unless it has no value.
    pub fn set(&mut self, key: &str, value: &str) {
        if !["", "None", "not set"].contains(&value) {
            let key = SYNONYMS.iter().find(|(other, _)| *other == key).map_or(key, |(_, ours)| ours);
            self.figures.insert(key.replace("_e2e_latency_", "_e2el_"), value.into());
        }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.figures.get(key).map(String::as_str)
    }

    fn number(&self, key: &str) -> Option<f64> {
        number::to_f64(self.get(key)?)
    }

    /// Whether `saved` is this printed report as JSON. The console has two decimals or more.
    pub fn is_same_run(&self, saved: &Self) -> bool {
        let keys = RATES.into_iter().chain(["avg_latency", "overall_throughput", "mean_ttft_ms"]);
        let pairs: Vec<(f64, f64)> = keys.filter_map(|key| self.number(key).zip(saved.number(key))).collect();
        !pairs.is_empty() && pairs.iter().all(|(printed, exact)| (printed - exact).abs() < 0.0051)
    }

    /// Takes what only `printed` has, such as the arguments.
    pub fn fill_from(&mut self, printed: Self) {
        for (key, value) in printed.figures {
            self.figures.entry(key).or_insert(value);
        }
    }

    /// Whether it states enough for a second report with the same settings to be a repetition.
    pub fn states_its_work(&self) -> bool {
        let settings = self.settings();
        let has = |name| settings.get(name).is_some();
        has("request_rate") || has("max_concurrency") || (has("input_len") && has("output_len"))
    }

    fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        let dataset = self.get("dataset_name").and_then(|name| name.split('-').next());
        let of_dataset =
            OF_DATASET.map(|name| (name, self.get(&format!("{}_{name}", dataset.unwrap_or("random")))));
        // The requests that completed are those that were asked for, in a run that lost none.
        let stated = [("num_prompts", self.get("completed"))].into_iter().chain(of_dataset);
        for (name, value) in stated.chain(SETTINGS.map(|name| (name, self.get(name)))) {
            // `4.0` is `4`, and `Infinity` is `inf`.
            let Some(value) =
                value.map(|text| text.parse::<f64>().map_or(text.into(), |number| number.to_string()))
            else {
                continue;
            };
            // Older releases lack the settings that do nothing by default.
            if !matches!((name, value.as_str()), ("burstiness", "1") | ("prefix_len" | "range_ratio", "0")) {
                settings.set(name, &value);
            }
        }
        if settings.get("input_len").is_none() {
            settings.set("input_len", &self.rough_length("total_input_tokens"));
        }
        settings
    }

    fn options(&self) -> Settings {
        let mut options = self.labels.clone();
        for name in OPTIONS {
            options.set(name, self.get(name).unwrap_or_default());
        }
        if self.settings().get("output_len").is_none() {
            options.set("output_len", &self.rough_length("total_output_tokens"));
        }
        options
    }

    /// The tokens of a request, where only their `total` is stated. That varies a little with the seed and the
    /// tokenizer, so it is rounded to a power of the square root of two, as in `~512`.
    fn rough_length(&self, total: &str) -> String {
        let requests = self.number("completed").or(self.number("batch_size")).unwrap_or(1.0);
        let length = self.number(total).map(|total| total / requests).filter(|length| length.is_normal());
        length.map_or_else(String::new, |length| {
            format!("~{:.0}", ((2.0 * length.log2()).round() / 2.0).exp2())
        })
    }

    pub fn results(&self) -> Vec<Found> {
        let mut results = if let Some(mean) = self.get("avg_latency") {
            let times = if self.latencies.is_empty() { &[mean.to_owned()][..] } else { &self.latencies };
            times.iter().map(|time| Found::timed("latency", time, "s")).collect()
        } else if self.get("overall_throughput").is_some() {
            BATCH_TIMES
                .iter()
                .filter_map(|&(name, key)| Some(Found::timed(name, self.get(key)?, "s")))
                .collect()
        } else {
            self.throughput_and_latencies()
        };
        let (settings, options) = (self.settings(), self.options());
        for result in &mut results {
            units::set_text(&mut result.record, "model", self.get("model"));
            (result.settings, result.options) = (settings.clone(), options.clone());
        }
        results
    }

    fn throughput_and_latencies(&self) -> Vec<Found> {
        // The requests that fail are the slow ones, so the figures of the others prove nothing.
        let completed = self.number("completed");
        let unanswered = self.number("num_prompts").zip(completed).map_or(0.0, |(all, done)| all - done);
        let lost = self.number("failed").unwrap_or(0.0).max(unanswered);
        if lost > 0.0 || completed == Some(0.0) {
            let reason = format!("{lost} requests failed, and {} completed", completed.unwrap_or(0.0));
            return vec![Found::failure(Some("throughput".into()), Status::Failed, &reason)];
        }
        let rate = RATES.into_iter().find_map(|key| self.number(key)).unwrap_or(0.0);
        let mut throughput = Found::timed("throughput", &format!("{:.9}", 1000.0 / rate), "ms");
        for key in RATES {
            throughput.record.set_number(key, self.get(key).unwrap_or_default());
        }
        let mut results = vec![throughput];
        for name in LATENCIES {
            // A request of one token has no time between tokens.
            let mean = self.get(&format!("mean_{name}_ms")).filter(|mean| number::to_f64(mean) != Some(0.0));
            let Some(mut latency) = mean.map(|mean| Found::timed(name, mean, "ms")) else { continue };
            for (key, value) in self.figures.iter().filter(|(key, _)| key.ends_with(&format!("_{name}_ms"))) {
                latency.record.set_number(key, value);
            }
            results.push(latency);
        }
        results
    }
}
