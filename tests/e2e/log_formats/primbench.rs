use super::parse;

fn report(is_dry: bool, batch_ms: f64) -> String {
    format!(
        r#"{{"context": {{"results_version": "4.0.0", "general": {{"algorithm": "copy", "gpu": {{"arch": "gfx942"}}}},
            "settings": {{"size": 64, "dry": {is_dry}}}}},
            "specializations": [{{"name": "type: int", "bytes_per_second": 4e3,
                "calls": {{"kernel_calls_per_batch": 16, "ms_per_batch": {batch_ms}}}}}]}}"#
    )
}

#[test]
fn a_sample_is_one_call_of_a_batch() {
    let fields = "case time_ms bytes_per_second arch run_size";
    assert_eq!(parse(&report(false, 12.0), fields), ["copy type: int 0.75 4000 gfx942 64"]);
}

#[test]
fn what_measured_nothing_is_not_ok() {
    assert_eq!(parse(&report(true, 12.0), "status"), ["failed"]);
    assert_eq!(parse(&report(false, 0.0), "status"), ["failed"]);
    assert_eq!(parse(report(false, 12.0).trim_end_matches([']', '}']), "status"), ["incomplete"]);
}
