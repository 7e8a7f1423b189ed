//! Quick forms of `asktell-bench diagnostics`.

use asktell_api::FindingType;
use asktell_bench::Problem;
use asktell_bench::diagnostics::{Design, NOISY, Subject, bowl};
use asktell_bench::measure::mean;

fn subjects() -> Vec<Subject> {
    let runs = ["noisy-branin-2", "noisy-twin-peaks-4", "noisy-dome-5"]
        .into_iter()
        .flat_map(|name| (0..4).map(move |seed| (name, seed)));
    runs.map(|(name, seed)| Subject::new(&name.parse().unwrap(), Design::Optimized, 40, seed).unwrap())
        .collect()
}

#[test]
fn intervals_cover_true_values() {
    for design in [Design::Optimized, Design::Random] {
        let share = |name: &str, seed| {
            let problem: Problem = name.parse().unwrap();
            Subject::new(&problem, design, problem.budget, seed).unwrap().coverage().unwrap()
        };
        let shares: Vec<_> =
            NOISY.split(',').flat_map(|name| [0, 1, 2].map(|seed| share(name, seed))).collect();
        let [new, near, tried] = [0, 1, 2].map(|place| mean(shares.iter().map(|share| share[place])));
        assert!(
            (0.9..=0.98).contains(&new) && near.min(tried) > 0.85,
            "{design:?}: {new}, {near} and {tried}"
        );
    }
}

#[test]
fn a_warp_does_not_spoil_predictions_around_the_bottom_of_a_bowl() {
    for seed in 0..20 {
        let (error, _) = bowl(16, 0.14, seed).unwrap();
        assert!(error < 0.01, "seed {seed}: {error}");
    }
}

#[test]
fn a_planted_outlier_is_named_and_pure_noise_is_exposed() {
    let (mut alarms, mut named, mut doubted, mut exposed) = (0, 0, 0, 0);
    for mut subject in subjects() {
        alarms += subject.outliers().len();
        doubted += usize::from(subject.says(FindingType::NoBetterThanGuessing));
        let planted = subject.plant_outlier(4.0);
        named += usize::from(subject.outliers() == [planted]);
        subject.scramble();
        exposed += usize::from(subject.says(FindingType::NoBetterThanGuessing));
    }
    assert!(alarms <= 2 && named >= 9, "of 12: {alarms} false alarms, {named} named");
    assert!(doubted <= 1 && exposed >= 9, "of 12: {doubted} doubted, {exposed} exposed");
}

#[test]
fn importance_finds_hartmann_6_among_twenty_inputs() {
    let subject = Subject::new(&"hartmann-6-in-20".parse().unwrap(), Design::Optimized, 100, 0).unwrap();
    assert_eq!(subject.actives_found(6), 6);
}
