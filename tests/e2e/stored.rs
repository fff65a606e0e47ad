//! What a release stored opens in this version.
//!
//! `tests/fixtures/released` has a folder for each release, made by running `store` with that release.

use crate::support::Sandbox;

const RELEASES: [&str; 1] = ["b8a3791"];

#[test]
fn released_journals_and_kernel_caches_open_whole() {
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
        // The compiler is a script, and the release did not note what it runs.
        assert_eq!(compile, "- - false");
        assert_eq!(sandbox.read("kernel.so"), "code made by 2\n");
        let stats = sandbox.sh("KERNEL_CACHE_DIR=kernels KERNEL_CACHE_SHARED=1 kernel-cache --stats").ok();
        assert_eq!(stats.rows("entries"), ["2"]);
    }
}
