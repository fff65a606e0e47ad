//! Whole searches on made-up histories.

use std::collections::BTreeSet;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;

use crate::{Difference, Evidence, Graph, Progress, advance};

/// The commits at which a case changes, and by how much.
type Steps = Vec<(usize, f64)>;

/// Searches with normal `noise` in each difference. Returns the progress, and the number of builds tried.
fn search(graph: &Graph, cases: &[Steps], broken: &[usize], noise: f64, seed: u64) -> (Vec<Progress>, usize) {
    let mut random = SmallRng::seed_from_u64(seed);
    let mut measure = |steps: &Steps, commits: [usize; 2]| {
        let [first, second] = commits.map(|tip| {
            let is_contained = graph.contained_in(tip);
            steps.iter().filter(|(commit, _)| is_contained[*commit]).map(|(_, size)| size).sum::<f64>()
        });
        Difference { commits, change: second - first + noise * random.sample::<f64, _>(StandardNormal) }
    };
    let ends = [graph.good(), graph.bad()];
    let mut evidence = Vec::new();
    for steps in cases {
        let differences: Vec<Difference> = (0..5).map(|_| measure(steps, ends)).collect();
        let whole_change = stats::median(differences.iter().map(|one| one.change)).max(0.03);
        evidence.push(Evidence { differences, whole_change, tolerance: 0.03, ..Evidence::default() });
    }
    let mut built = BTreeSet::from(ends);
    loop {
        let next = advance(graph, &evidence, &built);
        let Some(round) = next.round else { return (next.progress, built.len() - 2) };
        built.extend(round.commits);
        let failing = round.commits.into_iter().find(|commit| broken.contains(commit));
        for (index, case) in evidence.iter_mut().enumerate() {
            case.broken.extend(failing);
            if failing.is_none() && round.cases.contains(&index) {
                case.differences.push(measure(&cases[index], round.commits));
                case.is_out_of_rounds = case.differences.len() > 150;
            }
        }
    }
}

fn named(progress: &Progress) -> Vec<Vec<usize>> {
    progress.findings.iter().map(|finding| finding.suspects.clone()).collect()
}

#[test]
fn without_noise_any_commit_is_found_with_the_builds_of_a_bisection() {
    for (commits, most_builds) in [(1, 0), (2, 1), (32, 6)] {
        for culprit in 1..=commits {
            let (progress, builds) =
                search(&Graph::line(commits).unwrap(), &[vec![(culprit, 0.1)]], &[], 0.0, 0);
            assert_eq!(named(&progress[0]), [[culprit]]);
            assert_eq!(progress[0].findings[0].between, [culprit - 1, culprit]);
            assert!(progress[0].is_complete && builds <= most_builds, "{builds} builds for {culprit}");
        }
    }
}

#[test]
fn several_steps_are_all_named_and_a_gain_is_not() {
    let graph = Graph::line(64).unwrap();
    for steps in [
        vec![(10, 0.1), (50, 0.1)],
        vec![(20, 0.3), (21, 0.1)],
        vec![(5, 0.1), (30, 0.1), (60, 0.1)],
        vec![(12, -0.1), (40, 0.3)],
    ] {
        let slowdowns: Vec<_> = steps.iter().filter(|step| step.1 > 0.0).map(|step| [step.0]).collect();
        let (progress, _) = search(&graph, &[steps], &[], 0.005, 1);
        assert_eq!(named(&progress[0]), slowdowns);
    }
}

#[test]
fn cases_share_builds_and_keep_their_own_culprits() {
    let cases = [vec![(40, 0.2)], vec![(40, 0.1)], vec![(40, 0.5)], vec![(7, 0.2)]];
    let (progress, builds) = search(&Graph::line(64).unwrap(), &cases, &[], 0.01, 2);
    assert_eq!(progress.iter().map(named).collect::<Vec<_>>(), [[[40]], [[40]], [[40]], [[7]]]);
    assert!(builds <= 13, "{builds}");
}

#[test]
fn broken_commits_give_a_range_only_if_they_hide_the_culprit() {
    let (graph, broken) = (Graph::line(64).unwrap(), Vec::from_iter(20..45));
    let (progress, builds) = search(&graph, &[vec![(50, 0.1)]], &broken, 0.005, 3);
    assert_eq!(named(&progress[0]), [[50]]);
    assert!(builds <= 12, "{builds}");
    let (progress, _) = search(&graph, &[vec![(30, 0.1)]], &broken, 0.005, 3);
    assert_eq!(progress[0].findings[0].between, [19, 45]);
    let (progress, _) = search(&graph, &[vec![(31, 0.1)]], &[30, 31, 32], 0.005, 3);
    assert_eq!(named(&progress[0]), [[30, 31, 32, 33]]);
}

#[test]
fn a_branch_that_lacks_an_earlier_gain_is_not_blamed_for_it() {
    // Commits 4 to 6 branch from 0, before the good commit 1, and 7 merges them.
    let parents = [&[][..], &[0], &[1], &[2], &[0], &[4], &[5], &[3, 6], &[7]];
    let graph = Graph::new(parents.map(<[usize]>::to_vec).to_vec(), 1).unwrap();
    for gain in [0.0, -0.2] {
        for culprit in 2..=8 {
            let (progress, _) = search(&graph, &[vec![(1, gain), (culprit, 0.2)]], &[], 0.005, 4);
            assert_eq!(named(&progress[0]), [[culprit]], "with a gain of {gain}");
        }
    }
}

#[test]
fn a_slow_ramp_and_a_false_alarm_name_no_commit() {
    let graph = Graph::line(64).unwrap();
    for seed in 0..3 {
        for (steps, noise) in [((1..=64).map(|commit| (commit, 0.004)).collect(), 0.004), (Vec::new(), 0.03)]
        {
            let (progress, _) = search(&graph, &[steps], &[], noise, seed);
            assert!(progress[0].findings.is_empty() && !progress[0].is_complete, "{:?}", progress[0]);
        }
    }
}
