use super::{CACHES, ranges, sandbox};

#[test]
fn an_edit_changes_only_its_own_bytes() {
    let sandbox = sandbox();
    for (file, column, value, second) in CACHES {
        let clean = sandbox.read(file);
        for saved in
            [clean.clone(), format!("\u{feff}{}", clean.replace('\n', "\r\n")), clean.trim_end().into()]
        {
            let edited =
                saved.replace(",1000,12,3", ",1000,99,65535").replace(",12,", ",99,").replace("_12,", "_99,");
            sandbox
                .write("f", &saved)
                .sh(&format!("ace set -f f --where {second} {column}={value}"))
                .ok()
                .prints(&edited);
            sandbox.sh("ace show -f f | ace update -f f").ok().prints(&saved);
        }
        sandbox
            .sh(&format!(
                "ace set --where {second} {column}={value} <{file} | ace get {column} --where {second}"
            ))
            .prints(&format!("{value}\n"));
    }
}

#[test]
fn what_show_prints_rebuilds_the_cache() {
    let sandbox = sandbox();
    for (file, ..) in CACHES {
        let entries = sandbox.read(file).replace("# tuned overnight\n", "");
        sandbox
            .sh(&format!("rm -f new; ace show -f {file} | ace update -f new --in-place && cat new"))
            .ok()
            .prints(&entries);
        sandbox
            .sh(&format!("ace show -f {file} | csv-merge | ace update -f {file}"))
            .ok()
            .prints(&sandbox.read(file));
    }
}

#[test]
fn delete_takes_an_entrys_own_header_along() {
    let sandbox = sandbox();
    for (file, _, _, second) in CACHES {
        let gone = if file == "override.txt" { 2 } else { 1 };
        sandbox.sh(&format!("ace delete -f {file} --where {second} | cmp - <(head -n -{gone} {file})")).ok();
    }
    sandbox.sh("ace delete -f te.csv").refuses("delete needs --where");
}

#[test]
fn a_bad_edit_is_refused_and_changes_nothing() {
    let sandbox = sandbox();
    for (edit, cause) in [
        ("te.csv --where m=33 aidx=1", "no entry matches m=33"),
        ("te.csv --where mm=32 aidx=1", "no column \"mm\""),
        ("te.csv algo=1", "no column \"algo\""),
        ("te.csv type_a=half", "te.csv:2: type_a is \"half\""),
        ("te.csv m=2147483648", "whole number"),
        ("te.csv ws_min+=1001", "ws_min is above ws_max"),
        ("te.csv trans_a+=1", "takes whole numbers"),
        ("tunableop.csv solution=fast", "like Gemm_Hipblaslt_1285"),
        ("tunableop.csv params=tn_1,2", "as one cell"),
        ("override.txt solution_index=0", "from 1"),
        (
            "override.txt transA=N transB=N m=1 k=1 a_type=f16_r b_type=f16_r c_type=f16_r",
            "shadows the entry",
        ),
        ("aiter.csv us=1,5", "for decimals"),
    ] {
        sandbox.sh(&format!("ace set --in-place -f {edit}")).refuses(cause);
    }
    sandbox.sh("diff -r $FIXTURES/algo-cache . | grep -v '^Only in'").prints("");
    sandbox.sh("echo a,b | ace show").refuses("<stdin>:1: not a TransformerEngine");
    sandbox.sh("ace show -f /dev/zero").refuses("limit of 1 MiB");
}

#[test]
fn twenty_concurrent_edits_all_land() {
    let sandbox = sandbox();
    sandbox.sh("seq 20 | xargs -P20 -I{} ace set -f te.csv --in-place --where m=32 aidx+=1").ok();
    sandbox.sh("ace get aidx -f te.csv").prints("20\n3\n");
    let add =
        "ace show -f aiter.csv --where line=2 | csv-merge --set M={} | ace update -f new.csv --in-place";
    sandbox
        .sh(&format!(
            "seq 20 | xargs -P20 -I{{}} sh -c '{add}' && ace get M -f new.csv | sort -n | cmp - <(seq 20)"
        ))
        .ok();
}

#[test]
fn a_kill_or_a_full_disk_leaves_the_old_file() {
    let sandbox = sandbox();
    let rows: Vec<String> = (0..500).map(|row| format!("{row},{row},7,0")).collect();
    let old = ranges(&rows.iter().map(String::as_str).collect::<Vec<_>>());
    sandbox.write("big.csv", &old);
    // Past the limit on file size a write kills the process, or fails if that signal is ignored.
    assert_ne!(sandbox.sh("ulimit -f 8; ace set -f big.csv --in-place aidx=1").status, 0);
    sandbox.sh("trap '' XFSZ; ulimit -f 8; ace set -f big.csv --in-place aidx=1").refuses("big.csv");
    assert_eq!(sandbox.read("big.csv"), old);
    sandbox.sh("ace set -f big.csv aidx=1 >/dev/full").refuses("cannot write standard output");
}

#[test]
fn in_place_keeps_links_and_modes() {
    let edit = "chmod 640 te.csv; ln -s te.csv link; ace set -f link --in-place aidx=5";
    sandbox()
        .sh(&format!("{edit} && ace get aidx -f te.csv && stat -c %a te.csv"))
        .ok()
        .prints("5\n5\n640\n");
}

#[test]
fn migrate_goes_up_and_down_without_losing_a_value() {
    let sandbox = sandbox();
    sandbox
        .sh("ace migrate -f te.csv --to H4 | tee h4")
        .ok()
        .shows("float16,-,-,32,32,32,0,-,f32,float32,0,0,1000,11,0\n#");
    sandbox.sh("ace migrate -f h4 --to H2 | ace migrate --to h3 | ace migrate --to H1 | cmp - te.csv").ok();
    sandbox.sh("ace check h4 && ace diff te.csv h4").ok();
    sandbox
        .sh("ace set -f h4 --where m=64 scale_mode=2 | ace migrate --to H1")
        .refuses("<stdin>:4: scale_mode is 2");
    sandbox.sh("ace migrate -f aiter.csv --to H1").refuses("only TransformerEngine");
}

#[test]
fn a_job_that_fails_leaves_the_folder_as_it_was() {
    let sandbox = sandbox();
    sandbox.sh(r#"echo '{"a":1}' | ace update -f new --in-place"#).refuses("the record is no entry of new");
    assert!(!sandbox.path("new").exists());
    sandbox
        .sh(r"sed 's/$/\r/' te.csv >crlf; ace check crlf --fix --in-place --against absent")
        .refuses("cannot read absent");
    assert!(sandbox.read("crlf").contains('\r'));
}

#[test]
fn a_row_with_a_bad_number_is_shown_as_failed_and_found_by_line() {
    let sandbox = sandbox();
    sandbox
        .sh("sed -i s/,12,3/,1E+2,3/ te.csv; ace show -f te.csv")
        .exits(1)
        .says("te.csv:4: algo_id")
        .shows("failed");
    sandbox.sh("ace get line -f te.csv --where m=64").ok().prints("4\n");
}

#[test]
fn a_number_is_written_in_one_spelling() {
    sandbox().sh("ace set -f te.csv m=032").refuses("write it as 32").prints("");
}
