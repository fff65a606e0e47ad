//! Gathers the reports on the console, with the arguments that were printed above each.

use std::sync::LazyLock;

use records::{Status, number};
use regex::Regex;

use super::report::{Report, is_argument};
use crate::parser::Found;
use crate::text::pattern;

/// The console's words for the keys of the JSON, where they are not the same.
const KEYS: [(&str, &str); 14] = [
    ("successful_requests", "completed"),
    ("failed_requests", "failed"),
    ("total_generated_tokens", "total_output_tokens"),
    ("request_throughput_req/s", "request_throughput"),
    ("output_token_throughput_tok/s", "output_throughput"),
    ("total_token_throughput_tok/s", "total_token_throughput"),
    ("traffic_request_rate", "request_rate"),
    ("request_rate_configured_rps", "request_rate"),
    ("burstiness_factor", "burstiness"),
    ("maximum_request_concurrency", "max_concurrency"),
    ("max_request_concurrency", "max_concurrency"),
    ("max_reqeuest_concurrency", "max_concurrency"),
    ("backend", "backend"),
    ("first_model_name", "model"),
];

/// What `bench_one_batch` says behind `skipping (64, 4096, 16)`.
pub const SKIPPED_BATCH: &str = ") due to max batch size limit";

#[derive(Default)]
pub struct Console {
    /// What has been printed of the coming report.
    coming: Report,
    /// Whether its figures have begun, below their banner.
    is_open: bool,
    reports: Vec<Report>,
    /// How many reports came before the latest warm-up of SGLang's `bench_one_batch`, if that is still going on.
    warm_up_from: Option<usize>,
    is_cut_off: bool,
}

impl Console {
    /// Takes a trimmed line, and says whether it was certainly of a report.
    pub fn line(&mut self, line: &str) -> bool {
        if line.starts_with('=') && line.contains(" Benchmark Result ") {
            self.is_cut_off |= std::mem::replace(&mut self.is_open, true);
        } else if self.is_open && line.starts_with("=====") {
            self.end_report();
        } else if line.contains("Namespace(") || line.contains("Args(") {
            self.take_arguments(line);
            return false;
        } else if let Some(time) =
            line.strip_prefix("Avg latency: ").and_then(|rest| rest.strip_suffix(" seconds"))
        {
            self.coming.set("avg_latency", time);
            self.end_report();
        } else if let Some((requests, tokens)) = offline_throughput(line) {
            self.coming.set("requests_per_second", requests);
            self.coming.set("tokens_per_second", tokens);
            self.end_report();
        } else if let Some(sizes) =
            line.strip_prefix("skipping (").and_then(|rest| rest.strip_suffix(SKIPPED_BATCH))
        {
            for (name, size) in ["batch_size", "input_len", "output_len"].into_iter().zip(sizes.split(", ")) {
                self.coming.set(name, size);
            }
            self.coming.skip_reason = Some(line.into());
            self.end_report();
        } else {
            return self.take_batch_line(line) || self.take_figure(line);
        }
        true
    }

    /// The reports, after a failure for one that is cut off.
    pub fn finish(&mut self, found: &mut Vec<Found>) -> Vec<Report> {
        if self.is_open || self.is_cut_off || self.coming.get("prefill_latency").is_some() {
            found.push(Found::failure(None, Status::Incomplete, "a report is cut off"));
        }
        std::mem::take(&mut self.reports)
    }

    fn end_report(&mut self) {
        self.is_open = false;
        self.reports.push(std::mem::take(&mut self.coming));
    }

    /// Reads Python's `Namespace(model='m', request_rate=inf)`. SGLang prints a second one, with the model filled in.
    fn take_arguments(&mut self, line: &str) {
        static ARGUMENT: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"[( ]([a-z0-9_]+)=(?:'([ -&(-~]*)'|([!-(*+.-~-]*))"));
        for argument in ARGUMENT.captures_iter(line) {
            let value = argument.get(2).or(argument.get(3)).map_or("", |value| value.as_str());
            self.coming.set_argument(&argument[1], value);
        }
    }

    /// Reads `Mean TTFT (ms): 30.50`. Above the banner, only the known settings count.
    fn take_figure(&mut self, line: &str) -> bool {
        let Some((label, value)) = line.split_once(':').filter(|(label, _)| label.len() < 60) else {
            return false;
        };
        let key = label.to_lowercase().replace(['(', ')'], "").replace(' ', "_");
        let known = KEYS.iter().find(|(words, _)| *words == key).map(|(_, ours)| *ours);
        if self.is_open || known.is_some_and(is_argument) {
            let value = value.split([',', '(']).next().unwrap_or_default();
            self.coming.set(known.unwrap_or(&key), value.trim());
        }
        self.is_open
    }

    /// Reads the lines of SGLang's `bench_one_batch`, such as `Prefill. latency: 0.27 s, throughput: 30222.82 token/s`.
    fn take_batch_line(&mut self, line: &str) -> bool {
        let after =
            |label: &str| Some(line.split_once(label)?.1.split_whitespace().next()?.trim_end_matches(','));
        match line {
            "Warmup ..." => self.warm_up_from = Some(self.reports.len()),
            "Benchmark ..." => {
                // Older releases do not announce their warm-up, which is one batch.
                let last_batch = self.reports.len().saturating_sub(1);
                let is_batch =
                    self.reports.last().is_some_and(|report| report.get("prefill_latency").is_some());
                if let Some(first) = self.warm_up_from.take().or(is_batch.then_some(last_batch)) {
                    self.reports.truncate(first);
                }
            }
            _ => {}
        }
        let Some((latency, rate)) = after("latency:").zip(after("throughput:")) else { return false };
        let tokens =
            number::to_f64(latency).zip(number::to_f64(rate)).map_or(0.0, |(time, rate)| time * rate);
        if line.starts_with("Prefill. ") {
            self.coming.set("prefill_latency", latency);
            self.coming.set("total_input_tokens", &tokens.to_string());
        } else if line.starts_with("Decode") && line.contains(" median latency:") {
            self.coming.set("median_decode_latency", latency);
        } else if line.starts_with("Decode") {
            self.coming.set("batch_size", after("Batch size:").unwrap_or_default());
        } else if line.starts_with("Total. ") {
            self.coming.set("total_latency", latency);
            self.coming.set("overall_throughput", rate);
            self.end_report();
        } else {
            return false;
        }
        true
    }
}

/// The first two rates of `Throughput: 12.3 requests/s, 4567.8 total tokens/s, 890.1 output tokens/s`.
fn offline_throughput(line: &str) -> Option<(&str, &str)> {
    let mut rates = line.strip_prefix("Throughput: ")?.split(", ").filter_map(|rate| rate.split_once(' '));
    let (requests, "requests/s") = rates.next()? else { return None };
    let (tokens, _) = rates.next().filter(|(_, unit)| unit.ends_with("tokens/s"))?;
    Some((requests, tokens))
}
