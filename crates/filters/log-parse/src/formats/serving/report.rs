//! One run of a benchmark: the settings that it states, and its results.

use std::collections::BTreeMap;

use records::{Settings, Status, number};
use serde_json::Value;

use crate::formats::units;
use crate::parser::Found;
use crate::text::{file_name, items, text};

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
    ("num_requests", "num_prompts"),
];
/// An argument with one of these words in its name changes nothing of what is measured.
const INCIDENTAL: [&str; 10] =
    ["seed", "host", "port", "url", "id", "dir", "file", "filename", "json", "tqdm"];
/// The tokens of a request vary with the seed and the tokenizer, by up to this share to either side.
const LENGTH_SPREAD: f64 = 0.025;

/// Whether the argument `name` can tell two runs apart.
pub fn is_argument(name: &str) -> bool {
    let is_of_dataset = OF_DATASET.iter().any(|ending| name.ends_with(ending));
    SETTINGS.contains(&name)
        || OPTIONS.contains(&name)
        || is_of_dataset
        || ["model_path", "dataset_path"].contains(&name)
}

#[derive(Default)]
pub struct Report {
    figures: BTreeMap<String, String>,
    /// The time of each iteration of a latency benchmark, in seconds.
    latencies: Vec<String>,
    labels: Settings,
    /// The arguments whose meaning is not known here. Runs that differ in them may be no repetitions.
    pub other_arguments: Settings,
    pub skip_reason: Option<String>,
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

    /// Sets an argument of the command that made this report.
    pub fn set_argument(&mut self, name: &str, value: &str) {
        if is_argument(name) {
            self.set(name, value);
        }
        // Of the data set's path, only the file's name is a setting, since each machine has its own folder.
        let is_other = !is_argument(name) || name == "dataset_path";
        if is_other && !name.split('_').any(|word| INCIDENTAL.contains(&word)) {
            self.other_arguments.set(name, value);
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
        self.other_arguments = printed.other_arguments;
        for (key, value) in printed.figures {
            self.figures.entry(key).or_insert(value);
        }
    }

    /// Whether it states enough for a second report with the same settings to be a repetition.
    pub fn states_its_work(&self) -> bool {
        let settings = self.settings();
        let has = |name| settings.get(name).is_some();
        has("model")
            && (has("request_rate") || has("max_concurrency") || (has("input_len") && has("output_len")))
    }

    fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        let dataset = self.get("dataset_name").and_then(|name| name.split('-').next());
        let of_dataset =
            OF_DATASET.map(|name| (name, self.get(&format!("{}_{name}", dataset.unwrap_or("random")))));
        for (name, value) in of_dataset.into_iter().chain(SETTINGS.map(|name| (name, self.get(name)))) {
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
        if let Some(file) = self.get("dataset_path").and_then(|path| file_name(path.trim_end_matches('/'))) {
            settings.set("dataset_file", &file);
        }
        if let (None, Some(completed), Some(failed)) =
            (self.get("num_prompts"), self.number("completed"), self.number("failed"))
        {
            settings.set("num_prompts", &(completed + failed).to_string());
        }
        settings
    }

    /// The settings, and in the place of those that are not stated, the amounts of work that were measured.
    fn settings_and_amounts(&self) -> Settings {
        let mut settings = self.settings();
        let completed = self.number("completed");
        if let Some(completed) = completed.filter(|_| settings.get("num_prompts").is_none()) {
            settings.set_amount("successful_requests", completed as u64, completed as u64);
        }
        let requests = completed.or(self.number("batch_size")).unwrap_or(1.0);
        for (name, total) in [("input_len", "total_input_tokens"), ("output_len", "total_output_tokens")] {
            let length = self.number(total).map(|total| total / requests).filter(|length| length.is_normal());
            if let Some(length) = length.filter(|_| settings.get(name).is_none()) {
                let [low, high] =
                    [-LENGTH_SPREAD, LENGTH_SPREAD].map(|share| (length * (1.0 + share)).round() as u64);
                settings.set_amount(name, low, high);
            }
        }
        settings
    }

    fn options(&self) -> Settings {
        let mut options = self.labels.clone();
        for name in OPTIONS {
            options.set(name, self.get(name).unwrap_or_default());
        }
        options
    }

    pub fn results(&self) -> Vec<Found> {
        let mut results = if let Some(reason) = &self.skip_reason {
            let skipped = |name: &str| Found::failure(Some(name.into()), Status::Skipped, reason);
            ["prefill", "decode", "total"].map(skipped).into()
        } else if let Some(mean) = self.get("avg_latency") {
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
        let (settings, options) = (self.settings_and_amounts(), self.options());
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
