//! What a table is: the rules that csv-merge, perf-diff, log-parse, tune-search and algo-cache-edit share.

use crate::support::{Run, Sandbox};

fn run(content: impl AsRef<[u8]>, command: &str) -> Run {
    Sandbox::new().write("t.csv", content).sh(command)
}

const CUTLASS_HEADER: &str = "Problem;Provider;Operation;Disposition;Status;m;Bytes;Runtime\n";

#[test]
fn a_row_whose_values_are_names_of_fields_stays_a_row() {
    for table in [
        "case,api,memory,time_ms\nmemcpy,runtime,host,1.5\nmemcpy,driver,device,1.2\nmemset,runtime,device,3\n",
        "case,api,memory,time_ms\nmemcpy,driver,device,\ncase,host,log,2\n",
        "case,group_by,then_by\nreport,case,host\nsummary,case,time_ms\n",
        "name,api,memory\nmemcpy,driver,device\nmemcpy,case,host\n",
        "name,kind,size\nupper,case,1\nlower,case,2\n",
        "id,log\n1,\"start\ncase,time_ms\nend\"\n",
        "note\na;b\nc;d\n",
    ] {
        let run = run(table, "csv-merge --to jsonl t.csv | csv-merge").ok();
        let (mut read, mut written) = (Vec::from_iter(run.stdout.lines()), Vec::from_iter(table.lines()));
        read[1..].sort_unstable();
        written[1..].sort_unstable();
        assert_eq!(read, written);
        assert_eq!(run.stderr, "");
    }
}

#[test]
fn tables_joined_by_cat_keep_their_own_headers() {
    let table = "case,status\na,ok\n\u{feff}case,time_ms\nb,1\nDriver,k_time,wall_time\nc,2,3\nDriver,k_time,wall_time\nd,4,5\n";
    let rows = run(table, "csv-merge --to jsonl t.csv").ok().rows("case status time_ms");
    assert_eq!(rows, ["a ok -", "b - 1", "c - 2", "d - 4"]);
    run("case,note\na,b\ncase,host\nc,d\n", "csv-merge t.csv")
        .refuses("t.csv:3: this row could be data or the header");
}

#[test]
fn a_table_without_a_header_does_not_lose_its_first_row_unnoticed() {
    run("gemm,1.5\nconv,2\n", "csv-merge t.csv").refuses("t.csv:1: \"gemm,1.5\" is a row of data");
    run("memcpy,device,1.5\n", "csv-merge t.csv").refuses("is a row of data");
    run("64,128\n32,16\n", "tune-search --count t.csv").refuses("t.csv:1: \"64,128\" is a row of data");
    run("name,1024\ngemm,2\n", "csv-merge t.csv").ok().says("t.csv:1: taking \"name,1024\" as the header");
}

#[test]
fn a_title_with_as_many_cells_as_the_header_is_still_a_title() {
    for title in ["Nightly results, week 12\n", "Report,nightly\nRun,42\n", "\"Two\nlines\",\n", "\"Open\n"] {
        run(format!("{title}case,time_ms\na,1\n"), "csv-merge t.csv")
            .ok()
            .says("as a title")
            .prints("case,time_ms\na,1\n");
    }
}

#[test]
fn a_quoted_header_cell_may_hold_a_line_break() {
    for header in ["\"my\nnote\";case;\"Time\nms\"", "Title\n\"my\nnote\";\"case\";time_ms"] {
        let rows = run(format!("{header}\nx;a;0,5\n"), "csv-merge --to jsonl t.csv")
            .ok()
            .rows("my\nnote case time_ms");
        assert_eq!(rows, ["x a 0.5"]);
    }
    run("m;\"n\n(columns)\"\n1;2\n", "csv-merge t.csv").ok().prints("m,\"n\n(columns)\"\n1,2\n");
    run("case,\"a\nb\"\nx\n", "csv-merge t.csv").refuses("t.csv:3: the row has 1 fields");
}

#[test]
fn a_number_that_could_mean_two_things_is_an_error() {
    for (table, message) in [
        ("case;time_ms\r\na;1.900\r\nb;800\r\n", "t.csv:2: \"1.900\" could be 1.900 or 1900; save the file"),
        ("case;time_ms\na;1.900\n", "t.csv:2: \"1.900\" could be 1.900 or 1900"),
        ("case\ttime_ms\nb\t800\na\t1.900\n", "t.csv:3: \"1.900\" could be 1.900 or 1900"),
        ("case;rocm;time_ms\na;6.2;1.900\nb;6.2;800\n", "t.csv:2: \"1.900\" could be 1.900 or 1900"),
        ("case;m;time_ms\na;512;1\nb;1.024;2\n", "t.csv:3: \"1.024\" could be 1.024 or 1024"),
        ("case|time_ms\na|0.5\nb|1,234\n", "t.csv:3: \"1,234\" could be 1.234 or 1234"),
        ("case,time_ms\na,\"1,234\"\n", "it could be 1.234 or 1234"),
    ] {
        run(table, "perf-diff t.csv t.csv").refuses(message);
    }
}

#[test]
fn the_rest_of_the_table_settles_the_decimal_mark() {
    for table in [
        "case;time_ms\na;1.900\nb;800\nc;0.5\n",
        "case;time_ms;wall_ms\na;1,900;2,5\n",
        "case,time_ms\na,1.900\nb,800\n",
        "case\tm\ttime_ms\na\t64\t1.900\nb\t64\t2.100\n",
    ] {
        assert_eq!(run(table, "csv-merge --to jsonl t.csv").ok().rows("time_ms")[0], "1.9", "{table}");
    }
}

#[test]
fn a_table_in_a_log_has_the_same_decimal_rules() {
    let log = |times: &[&str]| {
        let rows = times.iter().map(|time| format!("1;CUTLASS;k;passed;success;8;1;{time}\n"));
        run(CUTLASS_HEADER.to_owned() + &rows.collect::<String>(), "log-parse t.csv")
    };
    assert_eq!(log(&["0,5", "1,250"]).rows("status time_ms"), ["ok 0.5", "ok 1.25"]);
    assert_eq!(log(&["800", "1.900"]).shows("could be 1.900 or 1900").rows("status"), ["ok", "failed"]);
}

#[test]
fn candidates_have_the_same_decimal_rules() {
    run("B;W\n512;1\n1.024;2\n", "tune-search --count t.csv").refuses("t.csv:3: \"1.024\" could be");
    run("B,W\n512,1\n\"1,024\",2\n", "tune-search --count t.csv")
        .refuses("t.csv:3: B is \"1,024\", which could be 1.024 or 1024");
    run("TILE;W\n16,128;1\n32,128;2\n", "tune-search --count t.csv").ok().prints("2\n");
}

#[test]
fn a_cache_has_the_same_decimal_rules() {
    let get = |times: [&str; 2]| {
        run(
            format!("M;N;K;solidx;us\n1;1;1;7;{}\n2;2;2;8;{}\n", times[0], times[1]),
            "algo-cache-edit get us -f t.csv",
        )
    };
    get(["1,234", "0,5"]).ok().prints("1.234\n0.5\n");
    get(["800", "1,234"]).refuses("t.csv:3: \"1,234\" could be 1.234 or 1234");
    get(["1.900", "800"]).refuses("t.csv:2: \"1.900\" could be 1.900 or 1900");
}

#[test]
fn an_update_that_would_mix_the_decimal_marks_of_a_cache_is_refused() {
    let update = r#"echo '{"M":3,"N":3,"K":3,"solidx":9,"us":0.25}' | algo-cache-edit update -f t.csv"#;
    run("M;N;K;solidx;us\n1;1;1;7;1,234\n2;2;2;8;0,5\n", update).refuses("check --fix").prints("");
}

#[test]
fn a_cache_in_utf_16_is_read_and_its_mark_is_reported() {
    let text = format!("\u{feff}{}", include_str!("../fixtures/algo-cache/te.csv"));
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    run(&bytes, "algo-cache-edit get algo_id -f t.csv").ok().prints("11\n12\n");
    run(&bytes, "algo-cache-edit check t.csv").exits(1).shows("starts with a byte-order mark");
}
