use super::{SPACE, sandbox};
use crate::support::data;

#[test]
fn the_public_t1_files_have_their_measured_sizes() {
    let Some(folder) = data("gbench") else { return };
    for (name, count) in [
        ("convolution", 4362),
        ("dedispersion", 11130),
        ("pnpoly", 4092),
        ("gemm", 116_928),
        ("hotspot", 82984),
    ] {
        sandbox()
            .sh(&format!("tune-search --count {}/t1-{name}.json", folder.display()))
            .ok()
            .prints(&format!("{count}\n"));
    }
}

#[test]
fn the_three_formats_as_people_save_them_give_one_space() {
    let sandbox = sandbox();
    let t1 = r#"{"ConfigurationSpace": {"TuningParameters": [
        {"Name": "X", "Type": "int", "Values": "[2**i for i in range(2)]", "Default": 9},
        {"Name": "F", "Type": "float", "Values": [0.5]}, {"Name": "T", "Type": "string", "Values": "['a', 'b']"}],
        "Conditions": [{"Expression": "X == 1 or T == 'b'", "Parameters": []}]}}"#;
    let toml =
        "[parameters]\nX = [1, 2, 2]\nF = 0.5\nT = ['a', 'b']\nconstraints = [\"X == 1 || T == 'b'\"]\n";
    for text in [
        t1,
        toml,
        "X,F,T\n1,0.5,a\n1,0.5,b\n2,0.5,b\n",
        "X;F;T;time_ms\n\n1;0.5;a;3\n1;0.5;b;4\n2;0.5;b;\n1;0.5;a;5\n",
    ] {
        for saved in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            sandbox
                .write("s", saved)
                .sh("tune-search --list s | csv-merge")
                .ok()
                .prints("X,F,T\n1,0.5,a\n1,0.5,b\n2,0.5,b\n");
        }
    }
}

#[test]
fn a_bad_space_is_an_error_before_any_run() {
    let sandbox = sandbox();
    for (from, to, message) in [
        ("X + Y", "X + Z", "s.toml:1: in \"X + Z <= LIMIT\": unknown name Z"),
        ("<= LIMIT", "< 0", "s.toml:1: no configuration is left after the constraint \"X + Y < 0\""),
        ("<= LIMIT", "<= 'a'", "a is not a number"),
        ("range(20)", "float", "s.toml:7: in \"float\": unknown name float"),
        ("\"range(20)\"", "[]", "s.toml:7: X has no values"),
        ("range(20)", "range(10 ** 9)", "limit"),
        ("[constants]", "[constant]", "s.toml:3: unknown field `constant`"),
        ("LIMIT = 30", "LIMIT = 30\nX = 1", "X is defined twice"),
        ("LIMIT = 30", "LIMIT = 30\nWORKER = 1", "cannot be called \"WORKER\""),
        (
            "[constants]",
            "[default]\nX = 19\nY = 28\n[constants]",
            "s.toml:4: the default breaks a constraint",
        ),
    ] {
        sandbox.write("s.toml", SPACE.replace(from, to)).sh("tune-search s.toml -- bowl").refuses(message);
    }
    sandbox.write("s.csv", "X,Y\n1,2\n3\n").sh("tune-search s.csv -- bowl").refuses("s.csv:3");
    sandbox
        .write("s.json", "{\n\"General\": {}\n}")
        .sh("tune-search s.json -- bowl")
        .refuses("s.json:3: not a T1 file");
    assert!(!sandbox.path("calls").exists());
}

#[test]
fn a_space_of_a_billion_points_is_searched_without_listing_it() {
    let sandbox = sandbox();
    let axes: String = "XYABCDEFG".chars().map(|name| format!("{name} = 'range(10)'\n")).collect();
    sandbox.write("big.toml", format!("constraints = ['X + A != 3']\n[parameters]\n{axes}"));
    assert_eq!(
        sandbox.sh("ulimit -v 2000000; tune-search big.toml --budget 20 -- bowl").ok().records().len(),
        20
    );
    sandbox.sh("tune-search --count big.toml").ok().prints("960000000\n");
}

#[test]
fn text_that_was_likely_meant_as_a_number_is_pointed_out() {
    let run = sandbox().write("s.csv", "X;F;T\n1;0,5;a\nn/a;1,5;b\n").sh("tune-search --count s.csv").ok();
    let run = run
        .says("s.csv:2: F is \"0,5\", which is passed on as text")
        .says("s.csv:3: X is \"n/a\" among numbers");
    assert_eq!(run.prints("2\n").stderr.lines().count(), 2);
}
