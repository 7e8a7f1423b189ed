//! A guard against losing search quality. The thresholds leave room for a change of seeds, but not for a real loss.

use asktell_api::StudyDefinition;
use asktell_bench::measure::{Contest, Summary, median};
use asktell_bench::{Campaign, Problem, Schedule};
use serde_json::json;

/// Problems, each with the log regret that the median seed must reach.
const THRESHOLDS: [(&str, f64); 7] = [
    ("branin-2", -3.5),
    ("hartmann-3", -3.5),
    ("rotated-ellipsoid-5", -3.3),
    ("kinetics-fit-3", -3.0),
    ("mixed-reaction-5", -3.0),
    ("noisy-dome-5", -1.2),
    ("gramacy-2", -3.0),
];

/// Runs the default strategy and Sobol points, and checks that only the former meets the threshold.
fn contest(name: &str, threshold: f64, schedule: Schedule) -> Contest {
    let problem: Problem = name.parse().unwrap();
    let curve = |kind: &str, seed| {
        let mut instance = problem.instance(seed);
        let strategy = serde_json::from_value(json!({"type": kind})).unwrap();
        let mut campaign = Campaign::new(StudyDefinition { strategy, ..instance.definition() }).unwrap();
        let trials =
            campaign.run(problem.budget, schedule, |params| instance.evaluate(params).observed).unwrap();
        assert_eq!(trials.len(), problem.budget);
        instance.log_regret(&instance.truths(&trials))
    };
    let runs: Vec<_> = (0..3).map(|seed| ["auto", "sobol"].map(|kind| curve(kind, seed))).collect();
    let [auto, blind] = [0, 1].map(|side| median(runs.iter().map(|run| run[side][problem.budget - 1])));
    assert!(auto < threshold && threshold < blind, "{name}: {auto:.2} against {blind:.2} for blind sampling");
    Contest { runs, blind }
}

#[test]
fn the_default_search_solves_varied_problems_in_few_evaluations() {
    let contests = THRESHOLDS.map(|(name, threshold)| contest(name, threshold, Schedule::SEQUENTIAL));
    let summary = Summary::of(&contests);
    assert!(summary.mean > 3.3, "{summary:?}");
}

#[test]
fn it_fills_fronts_on_faces_inside_the_box_and_along_a_limit() {
    for (name, threshold) in [("zdt1-5", -2.0), ("dtlz2-6", -0.85), ("tanaka-2", -0.9)] {
        contest(name, threshold, Schedule::SEQUENTIAL);
    }
}

#[test]
fn a_search_whose_experiments_overlap_also_beats_blind_sampling() {
    for schedule in [Schedule::Batch(6), Schedule::Workers(6)] {
        contest("hartmann-3", -2.0, schedule);
    }
}
