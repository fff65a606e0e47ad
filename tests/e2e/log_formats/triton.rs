//! Triton's printed tables, when they are not in one piece.

use super::parse;

#[test]
fn columns_of_text_are_sizes() {
    let log = "mm:\n     p     layout  causal    Triton  Torch\n0  0.5  row major    True  1.234567    NaN\n";
    let name = |provider: &str| format!("mm {provider} p=0.5 layout=row major causal=True");
    assert_eq!(parse(log, "case value"), [name("Triton") + " 1.234567", name("Torch") + " -"]);
}

#[test]
fn rows_go_on_below_other_output() {
    let table = |between: &str| {
        format!("mm:\n       N  Triton (ms)\n0  256.0  1.5\n{between}\n2  768.0  3.5\n3 tests passed\n")
    };
    assert_eq!(parse(&table("compiling a kernel\n1  512.0  2.5"), "time_ms"), ["1.5", "2.5", "3.5"]);
    for damaged in ["1  512.0", "a print without its end1  512.0  2.5"] {
        assert_eq!(parse(&table(damaged), "time_ms status"), ["1.5 ok", "3.5 ok", "- incomplete"]);
    }
}

#[test]
fn a_wide_table_is_joined_or_incomplete() {
    let first = "mm:\n       N  A (ms)  \\\n0  256.0     1.5\n1  512.0     2.5\n";
    let rows = parse(&format!("{first}\n   B (ms)\n0     3.5\n1     4.5\n"), "case time_ms");
    assert_eq!(rows, ["mm A N=256 1.5", "mm B N=256 3.5", "mm A N=512 2.5", "mm B N=512 4.5"]);
    assert_eq!(parse(first, "status"), ["ok", "ok", "incomplete"]);
    let elided = "mm:\n       N  A (ms)  ...  Z (ms)\n0  256.0     1.5  ...     2.5\n";
    assert_eq!(parse(elided, "time_ms status"), ["1.5 ok", "2.5 ok", "- incomplete"]);
}

#[test]
fn tables_of_one_name_are_told_apart_by_the_line_above() {
    let tables = |captions: [&str; 2]| {
        captions.map(|caption| format!("{caption}\nmm:\n     M  A (ms)\n0  1.0     1.5\n")).concat()
    };
    assert_eq!(
        parse(&tables(["N=8 K=4:", "N=9 K=4:"]), "case status"),
        ["mm A M=1 N=8 ok", "mm A M=1 N=9 ok"]
    );
    assert_eq!(parse(&tables(["small model", "large model"]), "status"), ["ok", "incomplete"]);
    for captions in [["", ""], ["done", "done"], ["run 1 small", "run 2 large"]] {
        assert_eq!(parse(&tables(captions), "status"), ["ok", "incomplete"], "{captions:?}");
    }
    for captions in [["run 1", "run 2"], ["run=1", "run=2"], ["N=8", "N=8"]] {
        assert_eq!(parse(&tables(captions), "case status"), ["mm A M=1 ok"; 2], "{captions:?}");
    }
}
