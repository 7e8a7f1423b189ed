//! The search, on scores whose maximum is known.

use asktell_api::Params;
use asktell_model::Features;
use serde_json::{Value, json};

use super::{Score, maximize};
use crate::space::tests::{floats, joined, numbers, params, rng, space, try_space};
use crate::space::{Point, Space};

/// A function of the features, differentiated numerically.
struct Known<F> {
    function: F,
    has_gradient: bool,
    evaluations: usize,
}

impl<F: Fn(&[f64]) -> f64> Score for Known<F> {
    fn values(&mut self, points: &Features) -> Vec<f64> {
        self.evaluations += points.len();
        points.rows().map(&self.function).collect()
    }

    fn add_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        assert!(self.has_gradient, "a gradient was asked of a score that has none");
        let mut moved = x.to_vec();
        for (index, slope) in gradient.iter_mut().enumerate() {
            let [above, below] = [1e-7, -1e-7].map(|shift| {
                moved[index] = x[index] + shift;
                (self.function)(&moved)
            });
            moved[index] = x[index];
            *slope += (above - below) / 2e-7;
        }
        self.evaluations += 1;
        (self.function)(x)
    }

    fn has_gradient(&self) -> bool {
        self.has_gradient
    }
}

fn smooth<F>(function: F) -> Known<F> {
    Known { function, has_gradient: true, evaluations: 0 }
}

fn closeness(target: &[f64]) -> impl Fn(&[f64]) -> f64 {
    move |x| -100.0 * x.iter().zip(target).map(|(own, target)| (own - target).powi(2)).sum::<f64>()
}

fn peak(space: &Space, score: &mut dyn Score, starts: &[Point]) -> Vec<f64> {
    let region = space.region(&Params::new()).unwrap();
    let point = maximize(score, &region, starts, &|_| false, &mut rng()).unwrap();
    assert!(region.contains(&point));
    numbers(&space.params(&point))
}

fn nearest(parameters: impl Into<Value>, constraints: &[&str], target: &[f64]) -> Vec<f64> {
    peak(&space(parameters, constraints), &mut smooth(closeness(target)), &[])
}

fn point(space: &Space, values: &[f64]) -> Point {
    let settings = space.names().zip(values).map(|(name, value)| (name.to_owned(), (*value).into()));
    space.read(&settings.collect()).unwrap().point
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_near = found.iter().zip(expected).all(|(own, expected)| (own - expected).abs() <= tolerance);
    assert!(is_near, "{found:?} is not {expected:?}");
}

#[test]
fn finds_the_peak_of_a_box_in_any_dimension() {
    for dimension in [1, 2, 10, 50] {
        let target: Vec<f64> = (0..dimension).map(|index| (0.3 + 0.618 * index as f64) % 1.2).collect();
        let expected: Vec<f64> = target.iter().map(|own| own.min(1.0)).collect();
        assert_near(&nearest(floats(dimension, json!({})), &[], &target), &expected, 1e-4);
    }
}

#[test]
fn finds_a_needle_at_any_distance_from_a_start() {
    for dimension in [1, 4, 20] {
        for distance in [1e-4, 1e-3, 1e-2, 1e-1] {
            let space = space(floats(dimension, json!({})), &[]);
            let needle = vec![0.3 + distance / (dimension as f64).sqrt(); dimension];
            let (to_needle, to_hill) = (closeness(&needle), closeness(&[0.9; 20]));
            let width = 100.0 * distance * distance;
            let mut score = smooth(|x: &[f64]| (1.0 + to_needle(x) / width).max(to_hill(x) / 100.0));
            let found = peak(&space, &mut score, &[point(&space, &vec![0.3; dimension])]);
            assert_near(&found, &needle, 0.02 * distance);
        }
    }
}

#[test]
fn climbs_along_faces_and_into_vertices() {
    let mixture = |target: &[f64]| nearest(floats(4, json!({})), &["x0 + x1 + x2 + x3 == 1"], target);
    assert_near(&mixture(&[0.8, 0.6, 0.1, 0.0]), &[0.6, 0.4, 0.0, 0.0], 1e-4);
    assert_eq!(mixture(&[0.8, 0.6, 0.1, 0.0])[2..], [0.0, 0.0]);
    assert_eq!(mixture(&[2.0, 0.5, 0.0, 0.3]), [1.0, 0.0, 0.0, 0.0]);
    let corner = nearest(floats(2, json!({})), &["x0 + 2 * x1 <= 1", "2 * x0 + x1 <= 1"], &[1.0, 1.0]);
    assert_near(&corner, &[1.0 / 3.0; 2], 1e-6);
}

#[test]
fn climbs_along_curved_boundaries() {
    for relation in ["<=", "=="] {
        let sphere = format!("x0^2 + x1^2 + x2^2 {relation} 0.49");
        assert_near(&nearest(floats(3, json!({})), &[&sphere], &[0.4, 0.6, 1.2]), &[0.2, 0.3, 0.6], 1e-3);
    }
}

#[test]
fn finds_the_best_recipe_on_a_grid() {
    let recipe = [0.31, 0.0, 0.07, 0.12, 0.0, 0.02, 0.2, 0.01, 0.0, 0.18, 0.04, 0.05];
    let target: Vec<f64> =
        recipe.iter().zip([0.004, -0.004, 0.002].iter().cycle()).map(|(a, b)| a + b).collect();
    let sum = format!("{} == 1", joined(12, " + "));
    assert_eq!(nearest(floats(12, json!({"step": 0.01})), &[&sum], &target), recipe);
}

#[test]
fn chooses_which_parts_to_use() {
    let rules = [format!("count_nonzero({}) <= 3", joined(15, ", ")), format!("{} == 1", joined(15, " + "))];
    let mut target = [0.1; 15];
    (target[2], target[7], target[11]) = (0.2, 0.3, 0.2);
    let mut expected = [0.0; 15];
    (expected[2], expected[7], expected[11]) = (0.3, 0.4, 0.3);
    assert_near(&nearest(floats(15, json!({})), &[&rules[0], &rules[1]], &target), &expected, 1e-3);
}

#[test]
fn changes_a_choice_that_a_constraint_ties_to_a_number() {
    let mut parameters = floats(1, json!({}));
    let choice =
        |index| json!({"name": format!("c{index}"), "type": "categorical", "values": [0, 1, 2, 3, 4]});
    parameters.extend((0..8).map(choice));
    let target = [0.9, 4.0, 1.0, 0.0, 3.0, 2.0, 2.0, 4.0, 1.0];
    let found = nearest(parameters, &["c0 != 4 or x0 <= 0.25"], &target);
    assert_eq!((found[0], &found[1..]), (0.25, &target[1..]));
}

#[test]
fn gives_the_best_point_that_is_not_taken() {
    let space = space(floats(3, json!({"type": "int", "max": 100})), &[]);
    let (region, taken) = (space.region(&Params::new()).unwrap(), point(&space, &[30.0, 40.0, 50.0]));
    let mut score = smooth(closeness(&[0.3, 0.404, 0.5]));
    let found = maximize(&mut score, &region, &[], &|point| *point == taken, &mut rng());
    assert_eq!(space.params(&found.unwrap()), params(json!({"x0": 30, "x1": 41, "x2": 50})));
}

#[test]
fn a_score_without_a_gradient_is_searched_within_a_budget() {
    let target = [0.2, 0.5, 0.3, 0.0];
    let row = |index: u32| {
        let [x0, x1, x2, x3] = [1, 11, 121, 1331].map(|place| f64::from(index / place % 11) / 10.0);
        json!({"x0": x0, "x1": x1, "x2": x2, "x3": x3})
    };
    let extras = [
        json!({}),
        json!({"constraints": ["x0 + x1 + x2 + x3 == 1"]}),
        json!({"candidates": (0..11u32.pow(4)).map(row).collect::<Vec<_>>()}),
    ];
    for mut fields in extras {
        fields["parameters"] = floats(4, json!({})).into();
        let mut score = Known { has_gradient: false, ..smooth(closeness(&target)) };
        assert_near(&peak(&try_space(fields).unwrap(), &mut score, &[]), &target, 0.02);
        assert!(score.evaluations <= 1000, "{} evaluations", score.evaluations);
    }
}
