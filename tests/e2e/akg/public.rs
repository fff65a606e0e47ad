use std::fs;

use serde_json::Value;
use tensor::{DType, Tolerance, npy};

use crate::support::{Sandbox, data};

#[test]
fn all_golden_folders_match() {
    let Some(golden) = data("akg/golden") else { return };
    let (sandbox, mut count) = (Sandbox::new(), 0);
    for folder in
        fs::read_dir(golden).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir())
    {
        sandbox
            .sh(&format!(
                "rm -rf out; kernel-run --reference --inputs {0} --dump out {0}/case.info",
                folder.display()
            ))
            .ok();
        let meta: Value =
            serde_json::from_str(&fs::read_to_string(folder.join("meta.json")).unwrap()).unwrap();
        let (case, outputs) =
            (akg::Case::read(&folder.join("case.info")).unwrap(), meta["outputs"].as_array().unwrap());
        assert_eq!(case.outcomes.len(), outputs.len());
        for ((outcome, akgs), output) in case.outcomes.iter().zip(case.akg_tolerances()).zip(outputs) {
            let (argument, name) = (&case.arguments()[outcome.argument], output["file"].as_str().unwrap());
            let [got, want] = [sandbox.path("out"), folder.clone()]
                .map(|folder| npy::read(&folder.join(name), argument.dtype, &argument.shape).unwrap());
            let (relative, absolute) = match argument.dtype.lane() {
                DType::F32 => (1e-6, 1e-6),
                other => (other.epsilon(), 0.0),
            };
            let mismatches =
                Tolerance { relative, absolute, ..Tolerance::default() }.compare(&got, &want).mismatches;
            assert_eq!(
                (mismatches, outcome.argument.into(), akgs.relative.into()),
                (0, output["arg"].clone(), output["akg_tolerance"].clone()),
                "{folder:?} {name}"
            );
        }
        count += 1;
    }
    assert_eq!(count, 29);
}

#[test]
fn real_cases_evaluate_within_their_operators_domains() {
    let Some(cases) = data("akg/cases") else { return };
    // `make bench` evaluates the larger ones.
    let names = "awk -F'\t' 'NR > 1 && $4 < 3e7 { print $1 }' index.tsv";
    let run = Sandbox::new().sh(&format!("cd {}; {names} | kernel-run --reference", cases.display())).ok();
    let odd: Vec<String> =
        run.rows("status warning case").into_iter().filter(|row| !row.starts_with("ok - ")).collect();
    assert!(
        run.records().len() > 100
            && odd.iter().all(|row| row.starts_with("skipped") && row.contains("Custom")),
        "{odd:?}"
    );
}
