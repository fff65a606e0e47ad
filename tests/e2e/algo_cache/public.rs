//! The published caches and their labels.

use serde_json::Value;

use super::{ranges, sandbox};
use crate::support::{data, json_lines};

fn labels(name: &str) -> Vec<Value> {
    data("algo-cache")
        .map_or_else(Vec::new, |folder| json_lines(&std::fs::read_to_string(folder.join(name)).unwrap()))
}

fn summary(label: &Value) -> String {
    let [entries, distinct, repeated, conflicting] =
        ["entries", "distinct_keys", "duplicate_keys", "conflicting_keys"].map(|name| &label[name]);
    format!(
        "{entries} entries became {distinct}; {repeated} keys were repeated, {conflicting} with conflicting"
    )
}

#[test]
fn each_file_gives_its_expected_values() {
    let sandbox = sandbox();
    for label in labels("expected.jsonl") {
        let file = format!("$DATA/algo-cache/{}", label["file"].as_str().unwrap());
        let shown = sandbox.sh(&format!("ace show -f {file}"));
        assert_eq!(shown.records().len(), label["entries"], "{file}");
        sandbox.sh(&format!("ace show -f {file} | ace update -f {file} >same; cmp same {file}")).ok();
        for (name, value) in label["validators"].as_object().into_iter().flatten() {
            assert!(
                shown.rows("stamp")[0].contains(&format!("{name}={}", value.as_str().unwrap())),
                "{file}"
            );
        }
        if let Some(outcome) = label["te_on_904"].as_str() {
            let outcome = match outcome {
                "loads" => format!("uses {}", label["te_loaded_entries"]),
                other => other.replace("ignores-file", "drops the file"),
            };
            sandbox
                .sh(&format!("ace check --dev-cap 904 {file}"))
                .says(&format!("TransformerEngine {outcome}\n"));
        } else {
            sandbox.sh(&format!("ace check {file}")).exits((label["duplicate_keys"] != 0).into());
        }
        if label["origin"] == "real" {
            sandbox.sh(&format!("ace merge {file} | ace check")).ok().says(&summary(&label));
            let commands = sandbox.sh(&format!("ace bench --retune -f {file}"));
            // vLLM's table names no types.
            assert_eq!(commands.records().is_empty(), file.contains("vllm-tuned"), "{file}");
        }
    }
}

#[test]
fn each_merge_gives_its_expected_values() {
    let sandbox = sandbox();
    for label in labels("expected-merges.jsonl") {
        let merge = format!("cd $DATA/algo-cache; ace merge {} {}", label["files"][0], label["files"][1]);
        sandbox.sh(&merge).exits(if label["same_stamp"] == true { 0 } else { 2 });
        sandbox.sh(&format!("{merge} --force | ace check")).ok().says(&summary(&label));
    }
}

#[test]
fn merge_and_update_store_ranges_as_transformer_engine_does() {
    let sandbox = sandbox();
    let cache = |rows: &[Value]| {
        let rows: Vec<String> = rows.iter().map(|row| row.to_string().replace(['[', ']'], "")).collect();
        ranges(&rows.iter().map(String::as_str).collect::<Vec<_>>())
    };
    // In these cases TransformerEngine forgets sizes that had an entry.
    let losses = ["contained: replaces, range shrinks", "ws_min raised"];
    for label in labels("te-store-cases.jsonl") {
        if losses.iter().any(|note| label["note"] == *note) {
            continue;
        }
        let [before, after] = ["before", "after"].map(|name| cache(label[name].as_array().unwrap()));
        sandbox.write("before", before).write("store", cache(&[label["store"].clone()]));
        sandbox.sh("ace merge before store").ok().prints(&after);
        sandbox.sh("ace show -f store | ace update -f before").ok().prints(&after);
    }
}
