//! What a release promised to scripts, and what it stored, holds in this version.
//!
//! `tests/fixtures/released` has a folder for each release, made by running its two scripts with that release.

use std::fs;

use crate::support::{ROOT, Sandbox};

const RELEASES: [&str; 1] = ["b8a3791"];

#[test]
fn released_flags_fields_and_exit_codes_hold() {
    let today = Sandbox::new().sh("$FIXTURES/released/surface").ok().stdout;
    let today: Vec<&str> = today.lines().collect();
    for release in RELEASES {
        let promised = fs::read_to_string(format!("{ROOT}/tests/fixtures/released/{release}/surface.txt"));
        let promised = promised.unwrap();
        assert!(promised.lines().count() > 500, "{release} lists too little");
        let broken: Vec<&str> = promised.lines().filter(|fact| !today.contains(fact)).collect();
        assert!(broken.is_empty(), "{release} promised:\n{}", broken.join("\n"));
    }
}

#[test]
fn released_journals_and_kernel_caches_are_used_whole() {
    for release in RELEASES {
        let sandbox = Sandbox::new();
        sandbox.sh(&format!("cp -r $FIXTURES/released/{release}/stored/. .")).ok();
        // The release ran with MAKER=1, so whatever is done again shows a 2.
        let run = sandbox.sh("MAKER=2 $FIXTURES/released/store").ok();
        let rows = run.rows("case time_ms hit");
        assert_eq!(rows[..4], ["a 1 -", "b 1 -", "a 1 -", "b 1 -"]);
        let (compile, tuned) = rows[4..].split_last().unwrap();
        for time in ["18", "116", "132"] {
            assert!(tuned.contains(&format!("- {time} -")), "{tuned:?}");
        }
        assert!(!tuned.iter().any(|row| row.starts_with("- 2")), "{tuned:?}");
        assert_eq!(compile, "- - true");
        assert_eq!(sandbox.read("kernel.so"), "code made by 1\n");
    }
}
