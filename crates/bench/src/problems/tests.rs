use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::measure::mean;

fn single_objective_problems() -> impl Iterator<Item = Problem> {
    [Suite::Classic, Suite::Tune, Suite::HeldOut, Suite::Limited].into_iter().flat_map(Suite::problems)
}

/// Moves some coordinates of `x` by up to `radius` times their range.
fn perturb(axes: &[Axis], x: &[f64], radius: f64, rng: &mut ChaCha8Rng) -> Vec<f64> {
    let moved = axes.iter().zip(x).map(|(&axis, &x)| {
        let step = if rng.random_bool(0.7) { radius * rng.random_range(-1.0..1.0) } else { 0.0 };
        match axis {
            Axis::Float(low, high) => (x + step * (high - low)).clamp(low, high),
            Axis::Log(low, high) => (x * (high / low).powf(step)).clamp(low, high),
            Axis::Int(low, high) => (x + step * (high - low)).round().clamp(low, high),
            Axis::Choice(count) => (x + step * count as f64).round().rem_euclid(count as f64),
        }
    });
    moved.collect()
}

#[test]
fn no_feasible_point_near_or_far_beats_the_known_minimum() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for problem in single_objective_problems() {
        let (name, minimizer) = (problem.name, problem.minimizer().unwrap());
        assert_eq!(perturb(&problem.axes, minimizer, 0.0, &mut rng), minimizer, "{name}: outside the box");
        let best = (problem.function)(minimizer);
        assert!(best[1..].iter().all(|&limit| limit < 1e-5), "{name}: infeasible, {best:?}");
        for radius in [1.0, 1.0, 0.3, 1e-1, 1e-2, 1e-3, 1e-4].repeat(400) {
            let x = perturb(&problem.axes, minimizer, radius, &mut rng);
            let outcomes = (problem.function)(&x);
            assert!(outcomes.iter().all(|value| value.is_finite()), "{name} at {x:?}");
            let feasible = outcomes[1..].iter().all(|&limit| limit <= 0.0);
            assert!(!feasible || outcomes[0] >= best[0] - 1e-7 * best[0].abs(), "{name} is lower at {x:?}");
        }
    }
}

#[test]
fn minima_agree_with_the_literature() {
    let published = [
        ("ripple-2", -5.8458),
        ("branin-2", 0.397887),
        ("goldstein-price-2", 3.0),
        ("hartmann-3", -3.86278),
        ("hartmann-6", -3.32237),
        ("styblinski-tang-4", -156.665),
        ("gramacy-lee-1", -0.869011),
        ("shekel-4", -10.1532),
        ("schwefel-2", -837.966),
        ("two-sines-1", -1.899599),
        ("camel-2", -1.031628),
        ("michalewicz-4", -3.698857),
        ("gramacy-2", 0.5998),
        ("g24-2", -5.508013),
        ("truss-2", 263.8958),
        ("spring-3", 0.012665),
        ("vessel-4", 5885.33),
        ("g09-7", 680.630),
    ];
    for (name, expected) in published {
        let problem = Problem::from_str(name).unwrap();
        let minimum = (problem.function)(problem.minimizer().unwrap())[0];
        assert!((minimum / expected - 1.0).abs() < 1e-4, "{name}: {minimum}");
    }
}

#[test]
fn minimizers_of_the_wide_suite_lie_off_centre() {
    for problem in [Suite::Tune, Suite::HeldOut].into_iter().flat_map(Suite::problems) {
        let position = |(&axis, &best): (&Axis, &f64)| match axis {
            Axis::Float(low, high) | Axis::Int(low, high) => Some((best - low) / (high - low)),
            Axis::Log(low, high) => Some((best / low).ln() / (high / low).ln()),
            Axis::Choice(_) => None,
        };
        let positions: Vec<f64> =
            problem.axes.iter().zip(problem.minimizer().unwrap()).filter_map(position).collect();
        let distance = mean(positions.iter().map(|position| sq(position - 0.5))).sqrt();
        assert!(positions.is_empty() || distance > 0.12, "{}: {distance}", problem.name);
    }
}

#[test]
fn a_seed_repeats_its_instance_and_other_seeds_move_it() {
    for problem in single_objective_problems() {
        let reading = |seed| {
            let mut instance = problem.instance(seed);
            let readings =
                [0.2, 0.4, 0.7].map(|u| instance.evaluate(&instance.params_at(&vec![u; problem.axes.len()])));
            (readings.each_ref().map(|reading| reading.truth[0]), readings[0].observed[0])
        };
        assert_eq!(reading(0), reading(0), "{}", problem.name);
        assert!((1..4).any(|seed| reading(seed).0 != reading(0).0), "{}", problem.name);
    }
}

#[test]
fn infeasible_points_do_not_lower_the_regret() {
    let instance = Problem::from_str("gardner-2").unwrap().instance(0);
    let minimum = 0.95f64.asin() - 1.0;
    let regret = instance.log_regret(&[
        vec![-1.0, 0.5],
        vec![minimum + 0.1, -0.01],
        vec![-1.0, 0.5],
        vec![minimum, 0.0],
    ]);
    assert!(regret[0] == 1.0 && regret[1] < 0.0 && regret[2] == regret[1] && regret[3] == -4.0, "{regret:?}");
}

#[test]
fn hypervolume_counts_overlaps_once_and_only_feasible_points() {
    let bnh = Problem::from_str("bnh-2").unwrap();
    let feasible = [[130.0, 50.0], [135.0, 45.0], [136.0, 51.0], [100.0, 60.0]];
    let mut outcomes: Vec<_> = feasible.iter().map(|y| vec![y[0], y[1], 0.0, -1.0]).collect();
    outcomes.push(vec![0.0, 0.0, 0.1, -1.0]);
    assert_eq!(bnh.hypervolume(&outcomes), 50.0 + 50.0 - 25.0);

    let three_goals = Problem::from_str("dtlz2-three-goals-4").unwrap();
    let volume = three_goals.hypervolume(&[vec![0.1, 0.6, 0.6], vec![0.6, 0.1, 0.1]]);
    assert!((volume - (0.25 + 0.5 - 0.125)).abs() < 1e-12);
}

/// The front that a plain evolutionary search finds before it holds `size` points or has run for long.
fn evolved_front(problem: &Problem, size: usize) -> Vec<Vec<f64>> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let dominates = |a: &[f64], b: &[f64]| (0..problem.objectives()).all(|i| a[i] <= b[i]);
    let mut front: Vec<(Vec<f64>, Vec<f64>)> = Vec::new();
    for _ in 0..20_000 {
        let parent = front.choose(&mut rng).map_or(vec![1.0; problem.axes.len()], |(x, _)| x.clone());
        let x = perturb(&problem.axes, &parent, 10f64.powf(rng.random_range(-1.5..0.3)), &mut rng);
        let y = (problem.function)(&x);
        if problem.is_feasible(&y) && !front.iter().any(|(_, other)| dominates(other, &y)) {
            front.retain(|(_, other)| !dominates(&y, other));
            front.push((x, y));
        }
        if front.len() == size {
            break;
        }
    }
    front.into_iter().map(|(_, y)| y).collect()
}

#[test]
fn a_long_search_approaches_each_known_hypervolume_from_below() {
    for problem in
        [Suite::MultiObjective, Suite::FrontsTune, Suite::FrontsHeldOut].into_iter().flat_map(Suite::problems)
    {
        let Solution::Front { hypervolume, .. } = problem.solution else { panic!("{}", problem.name) };
        let share = problem.hypervolume(&evolved_front(&problem, 200)) / hypervolume;
        // Two hundred points cover a surface more coarsely than a curve.
        let least = if problem.objectives() == 2 { 0.94 } else { 0.87 };
        assert!((least..1.0).contains(&share), "{}: {share}", problem.name);
    }
}
