//! csv-merge, and the record reader that every filter shares.

use crate::support::{Run, Sandbox};

const RUNS: &str = "case,part,status,time_ms,n\nb,fwd,,10,1\na,fwd,wrong,1,2\na,fwd,ok,9.50,3\na,bwd,,3,4\na,fwd,,20,5\nb,fwd,crashed,,6\n";

fn merge(input: impl AsRef<[u8]>, options: &str) -> Run {
    Sandbox::new().write("in", input).sh(&format!("csv-merge {options} in"))
}

#[test]
fn columns_are_joined_by_name_and_numbers_keep_their_digits() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "time_ms,case,unused\n1.500,b,\n");
    sandbox
        .write("b.txt", r#"{"case":"a","id":12345678901234567890123,"time_ms":1e-3,"hit":true,"no":null}"#);
    sandbox.write("c.txt", "Driver,k_time,wall_time\r\nc,0.10,2\r\n");
    let table = "time_ms,case,unused,id,hit,wall_ms\n1e-3,a,,12345678901234567890123,true,\n1.500,b,,,,\n0.10,c,,,,2\n";
    sandbox.sh("csv-merge a.csv - c.txt < b.txt").ok().prints(table);
    sandbox.sh("csv-merge --to jsonl a.csv").ok().prints("{\"time_ms\":1.500,\"case\":\"b\"}\n");
    sandbox.sh("csv-merge").ok().prints("");
}

#[test]
fn a_bad_row_is_an_error_with_its_line() {
    for (input, message) in [
        (&b"case,x\n\"a\nb\",1\n\nc\n"[..], "in:5: the row has 1 fields, but the header has 2"),
        (b"case,x\r\na,1,2\r\n", "in:2: the row has 3 fields"),
        (b"case,x\n\"a,1\nb,2\n", "in:2: a quote opens"),
        (b"case,x,x\n", "in:1: the header has the column \"x\" twice"),
        (b"case,time_ms\na,nan\n", "in:2: column \"time_ms\""),
        (b"case,x\n\xb5,1\n", "in:2: the row is not UTF-8"),
        (b"case;time_ms\na;1,234\n", "in:2: \"1,234\" could be 1.234 or 1234"),
        (b"{\"case\":\"a\"}\n{\"case\":\n", "in:2: not a JSON record"),
        (b"{\"case\":\"a\",\"gpupipe_format\":99}\n", "format version 99"),
    ] {
        merge(input, "").refuses(message).prints("");
    }
}

#[test]
fn tables_are_read_as_spreadsheets_save_them() {
    for input in [
        "\u{feff}case,time_ms\r\na,0.5",
        "sep=;\nCase;Time ms\na;0,5\n;\n",
        "Nightly results\n\ncase\ttime_ms\na\t.5\n",
        "case, time_ms,\n# note\na, 0.5,\n",
        "case,time_ms\ntime_ms,case\n0.5,a\n",
    ] {
        merge(input, "").ok().prints("case,time_ms\na,0.5\n");
    }
}

#[test]
fn formulas_are_guarded_and_all_text_round_trips() {
    let texts = ["=1+1", "'=x", "'plain", "-5", "@a", "\tb", "a,\"b\"\r\nc", " pad ", "#c", "007", "12"];
    let records: String =
        texts.iter().map(|text| format!("{}\n", serde_json::json!({"case": text, "change": -5}))).collect();
    let sandbox = Sandbox::new();
    sandbox
        .write("in", &records)
        .sh("csv-merge --sort change in | tee csv")
        .ok()
        .shows("'=1+1,-5\n''=x,-5\n'plain,-5\n'-5,-5\n");
    sandbox.sh("csv-merge --sort change --to jsonl csv").ok().prints(&records);
}

#[test]
fn rows_are_selected_and_sorted() {
    for (options, rows) in [
        ("", "4 2 3 5 1 6"),
        ("--sort time_ms", "2 4 3 1 5 6"),
        ("--sort -case,-time_ms", "1 6 5 3 4 2"),
        ("--keep first", "4 2 1"),
        ("--keep last --by case", "5 6"),
        ("--keep min:time_ms", "4 3 1"),
        ("--keep max:k_time --by part", "4 5"),
        ("--where status=ok --where part=fwd", "3 5 1"),
        ("--where status!=ok", "2 6"),
        ("--where time_ms=9.5", "3"),
        ("--where time_ms=", "6"),
        ("--where case=b --set case=z --keep last", "6"),
    ] {
        assert_eq!(merge(RUNS, &format!("--to jsonl {options}")).ok().rows("n").join(" "), rows, "{options}");
    }
}

#[test]
fn set_adds_replaces_and_removes_columns() {
    merge("case,a,b\nx,1,2\n", "--set a= --set b=new --set c=3 --set host=4 --to jsonl")
        .ok()
        .prints("{\"case\":\"x\",\"b\":\"new\",\"c\":3,\"host\":\"4\"}\n");
}

#[test]
fn a_misspelt_column_is_an_error() {
    for options in ["--sort tmie", "--where tmie=1", "--keep min:tmie", "--keep first --by tmie"] {
        merge(RUNS, options).refuses("no input has a column \"tmie\"; there are: case, part");
    }
    merge("case,latency\na,1\n", "--keep min:time_ms").refuses("no input has a column \"time_ms\"");
}

#[test]
fn a_column_that_depends_on_how_the_runs_went_may_be_absent() {
    let failed = "case,status\na,crashed\n";
    for options in ["--keep min:time_ms", "--sort -k_time", "--keep max:gflops --by case,solver_name"] {
        merge(failed, options).ok().prints(failed);
    }
    merge("case\na\n", "--where error= --where warning=").ok().prints("case\na\n");
}

#[test]
fn the_output_file_is_replaced_whole_or_not_at_all() {
    let sandbox = Sandbox::new();
    sandbox.write("all", "case\nb\n").write("more", "case\na\n").write("bad", "case,x\nc\n");
    sandbox.sh("chmod 640 all; csv-merge all more -o all && stat -c %a all").ok().prints("640\n");
    sandbox.sh("csv-merge more bad -o all").refuses("bad:2: the row has 1 fields");
    sandbox.sh("cat all; ls -A").prints("case\na\nb\nall\nbad\nmore\n");
    sandbox.sh("csv-merge absent").refuses("cannot read absent");
    sandbox.sh("csv-merge all > /dev/full").refuses("No space left");
    assert_eq!(sandbox.sh("csv-merge <(echo case; seq 50000) | head -n 1").ok().stderr, "");
}

/// test_perf.py pairs rows by position, so header, order and the spelling of `Driver` must be its own.
#[test]
fn to_miopen_writes_test_perfs_file() {
    let input = "case,part,status,time_ms,wall_ms,solver_id,solver_name,fdb_key,host
./bin/MIOpenDriver conv  -n 9 -F 0,wrw,,0.30,5,139,ConvWinoFuryRxS<2-3>,3-32-W,h
./bin/MIOpenDriver conv  -n 9 -F 0,wrw,,0.9,7,1,Slow,3-32-W,h
./bin/MIOpenDriver conv  -n 9 -F 0,wrw,,0.1,6,2,Fast,3-32-W,h
./bin/MIOpenDriver conv  -n 9 -F 0,fwd,,8,9,3,Other,3-32-F,h
MIOpenDriver conv -n 10,fwd,,1.0,,,,,h
MIOpenDriver conv -n 10,fwd,,1.5,,,,,h
MIOpenDriver conv -H 1,fwd,wrong,2,,,,,h
MIOpenDriver conv -H 1,wrw,ok,2,,,,,h
MIOpenDriver conv -H 2,fwd,skipped,,,,,,h
";
    let file = "Driver,k_time,wall_time,solver_id,solver_name,fdb_key\r
MIOpenDriver conv -H 1 -V 0 -i 10 -w 1 -t 1 -G 1,,,,,\r
MIOpenDriver conv -n 10 -V 0 -i 10 -w 1 -t 1 -G 1,1.25,,,,\r
MIOpenDriver conv -n 9 -F 0 -V 0 -i 10 -w 1 -t 1 -G 1,0.30,6,139,ConvWinoFuryRxS,3-32-W\r
";
    merge(input, "--to miopen").ok().prints(file);
    merge(file, "--to miopen").ok().prints(file);
}

#[test]
fn an_output_that_cannot_be_written_is_exit_2_in_every_format() {
    let sandbox = Sandbox::new();
    let rows: String = (0..500).map(|number| format!("case{number},1.5\n")).collect();
    sandbox.write("in.csv", format!("case,time_ms\n{rows}")).write("out", "earlier result");
    for format in ["csv", "jsonl", "miopen", "gbench"] {
        let merge = format!("csv-merge --to {format} in.csv");
        sandbox.sh(&format!("{merge} > /dev/full")).refuses("No space left");
        sandbox.sh(&format!("{merge} -o missing/out")).refuses("cannot write missing/out");
        // A limit on the size of files stands for a disk that fills up halfway.
        sandbox.sh(&format!("trap '' XFSZ; ulimit -f 1; {merge} -o out")).refuses("cannot write out");
        assert_eq!(sandbox.read("out"), "earlier result");
    }
}

#[test]
fn columns_are_selected_ordered_and_renamed_after_the_other_steps() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "case,time_ms,host\nx,2.50,one\ny,1,two\nz,3,\n");
    let merge = |options: &str| sandbox.sh(&format!("csv-merge {options} a.csv"));
    merge("--columns 'TIME_MS=ms, Case' --sort time_ms --where host!=").ok().prints("ms,case\n1,y\n2.50,x\n");
    merge("--columns case=host,host=case --columns error --where case=x")
        .ok()
        .prints("host,case,error\nx,one,\n");
    merge("--columns host,n,time_ms=ms --set n=7 --where case=z --to jsonl")
        .ok()
        .prints("{\"n\":7,\"ms\":3}\n");
    merge("--columns case,tme_ms").refuses("no input has a column \"tme_ms\"").prints("");
    merge("--columns case,host=CASE").refuses("two columns would be named");
    merge("--columns case=").refuses("expected COL or COL=NEW");
    merge("--columns case --to miopen").refuses("--to csv");
}

#[test]
fn a_disturbed_time_is_not_chosen_and_never_loses_its_mark() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "case,time_ms,disturbed\na,1,busy\na,2,\nb,3,busy\n");
    let kept = sandbox.sh("csv-merge --keep min:time_ms --to jsonl in.csv").ok();
    assert_eq!(kept.rows("case time_ms disturbed"), ["a 2 -", "b 3 busy"]);
    let miopen = sandbox.sh("csv-merge --to miopen in.csv").exits(1).shows("a,2,,,,\r\nb,,,,,\r\n");
    let gbench = sandbox.sh("csv-merge --to gbench -o out.json in.csv").exits(1);
    for run in [miopen, gbench] {
        assert_eq!(run.says("b: every sample was disturbed").stderr.lines().count(), 1);
    }
    assert_eq!(sandbox.sh("log-parse out.json").ok().rows("case time_ms"), ["a 2"]);
}
