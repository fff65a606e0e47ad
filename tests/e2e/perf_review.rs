//! What a report gives a reviewer: its heading, names that can be found, and a table that sorts.

use crate::support::Sandbox;

const GATE: &str = "perf-gate --devices cpu:0 --max-samples 2 --pass-on-undecided";

fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script("repo/bench", "echo 'BenchmarkK 1 5 ns/op'");
    let commit = "git -c user.name=a -c user.email=a@b commit -qm 'Use <b> & *more*'";
    sandbox.sh(&format!("cd repo && git init -q && git add . && {commit}")).ok();
    sandbox
}

#[test]
fn the_heading_has_the_subjects_and_says_that_edits_come_on_top() {
    let sandbox = repository();
    sandbox
        .sh(&format!("export GPUPIPE_BUILDS=$PWD/builds; cd repo; echo >>bench; {GATE} --out ../out --git HEAD -- ./bench"))
        .ok()
        .shows(" (Use <b> & *more*), on cpu")
        .shows(" (uncommitted edits on top of: Use <b> & *more*), on cpu");
    sandbox.sh("cat out/report.md").shows(r"(Use &lt;b&gt; &amp; \*more\*)");
    sandbox.sh("cat out/report.html").shows("(Use &lt;b&gt; &amp; *more*)");
}

#[test]
fn the_command_in_the_heading_repeats_the_run() {
    let sandbox = repository();
    let gate = format!(
        r"printf 'a: bench\nb: bench \x27x y\x27\n' | {GATE} --old repo --new repo --prepare $'true\ntrue'"
    );
    let command_of = |line: &str| sandbox.sh(&format!("{line} | sed -n 's/^command: //p'")).ok().stdout;
    let command = command_of(&gate);
    assert!(
        command.starts_with(r"printf '%s\n' 'a: bench' ") && command.contains(r"$'true\ntrue'"),
        "{command}"
    );
    assert_eq!(command_of(command.trim()), command);
    assert_eq!(command_of(&format!("{gate} --resume")), command);
}

#[test]
fn the_command_in_the_heading_has_no_secret() {
    let sandbox = repository();
    let settings = "--old-env 'API_TOKEN=sesame sesame' '--new-env=API_TOKEN=sesame sesame'";
    sandbox
        .sh(&format!("{GATE} {settings} <<< 'repo/bench --password sesame'"))
        .ok()
        .shows("<<< 'repo/bench --password hidden-");
    sandbox.sh("grep sesame perf-gate-out/report.*").exits(1);
}

#[test]
fn a_run_on_the_cpu_names_its_model_and_matches_a_baseline_of_another() {
    let sandbox = Sandbox::new();
    let model = sandbox.sh("sed -n 's/^model name.*: //p' /proc/cpuinfo | head -1").stdout;
    let earlier =
        r#"{"case":"true","run_id":"r","seconds":1,"commit":"a","commit_subject":"b","cpu_name":"Z80"}"#;
    let run = sandbox.sh(&format!("GPU_POOL_DEVICE=cpu:0 drv-run <<<'{earlier}'")).ok();
    assert_eq!(run.records()[0]["cpu_name"].as_str().unwrap_or_default(), model.trim());
    let run = sandbox.sh(&format!("GPU_POOL_DEVICE=cuda:0 drv-run <<<'{earlier}'")).ok();
    assert_eq!(run.rows("cpu_name commit_subject"), ["- -"]);
    for name in ["Z80", "6502"] {
        sandbox.write(name, format!("case,time_ms,device,cpu_name\nk,1,cpu:0,{name}\n"));
    }
    sandbox.sh("perf-diff Z80 6502").ok().shows("on cpu (Z80)").shows("on cpu (6502)");
}

#[test]
fn a_benchmark_leads_its_long_command_which_is_shown_once() {
    let sandbox = Sandbox::new();
    let case = "python -m pytest --benchmark-only --benchmark-json=out.json bench/sorting.py";
    sandbox.write("old", format!("case,part,time_ms\n{case},test_a,1\n{case},test_b,1\n"));
    for format in ["table", "markdown", "html"] {
        let run = sandbox.sh(&format!("perf-diff --format {format} old old")).ok();
        let report = run.shows("[test_a] python -m pytest --b...son bench/sorting.py").stdout;
        assert!(format == "html" || report.matches(case).count() == 1, "{report}");
    }
    sandbox.sh("perf-diff --format junit old old").ok().shows(&format!("{case} [test_a]"));
}

#[test]
fn commands_that_differ_only_in_the_middle_stay_whole() {
    let sandbox = Sandbox::new();
    let case = |size: u32| format!("./bin/MIOpenDriver conv -n 2 -c {size} -H 24 -W 24 -k 16 -y 3 -x 3");
    let rows = [16, 32].map(|size| format!("{0},fwd,1\n{0},bwd,1\n", case(size)));
    sandbox.write("old", format!("case,part,time_ms\n{}", rows.concat()));
    sandbox.sh("perf-diff old old").ok().shows(&format!("[fwd] {}", case(32)));
}

#[test]
fn a_pass_with_a_clear_gain_hides_no_slowdown() {
    let sandbox = Sandbox::new();
    sandbox
        .write("old", "case,time_ms\nk,20\nk,20.1\nk,19.9\n")
        .write("new", "case,time_ms\nk,1\nk,1.01\nk,0.99\n");
    sandbox
        .sh("perf-diff old new")
        .ok()
        .shows("geometric mean 1/20.0x; the samples leave no room for a slowdown");
}

/// Uses the page as a reader would, and replaces it by the cases that are visible after each step.
const READER: &str = r#"<script>
const seen = [];
const look = (step) => seen.push(step + " " + [...document.querySelectorAll("td.case code")]
  .filter((name) => name.checkVisibility()).map((name) => name.textContent).join(""));
for (const name of ["new", "change", "change", "change"]) {
  [...document.querySelectorAll("th button")].find((button) => button.textContent === name).click();
  look(name);
}
const input = document.querySelector("input");
input.value = "IMPROVED us";
input.dispatchEvent(new Event("input"));
look("filter");
document.querySelector("svg a").dispatchEvent(new Event("click", { bubbles: true }));
look("link");
document.body.textContent = seen.join("; ");
</script>"#;

#[test]
fn a_browser_sorts_and_filters_a_long_table() {
    let sandbox = Sandbox::new();
    if !sandbox.has("chromium", "command -v chromium") {
        return;
    }
    let times = ["0.0005", "0.1", "0.5", "1", "1.5", "3", "9", "20", "200", "2000"];
    let new: String = ('a'..).zip(times).map(|(case, time)| format!("{case},{time}\n")).collect();
    let old: String = ('a'..='k').map(|case| format!("{case},1\n")).collect();
    sandbox.write("old", format!("case,time_ms\n{old}")).write("new", format!("case,time_ms\n{new}"));
    let page = sandbox.sh("perf-diff --format html old new").exits(1).stdout;
    let order: String = page.split("<td class=\"case\"><code>").skip(1).map(|rest| &rest[..1]).collect();
    sandbox.write("page.html", page + READER);
    let browser = "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --user-data-dir=$PWD/profile $( ((EUID)) || echo --no-sandbox)";
    let improved: String = order.matches(['b', 'c']).collect();
    sandbox.sh(&format!("{browser} --dump-dom file://$PWD/page.html")).ok().shows(&format!(
        "new abcdefghijk; change abcdefghijk; change jihgfedcbak; change {order}; filter {improved}; link {order}"
    ));
}
