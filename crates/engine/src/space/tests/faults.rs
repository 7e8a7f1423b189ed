//! The faults that users of other optimizers report, and the other ways in which a space can disappoint.

use super::*;

fn lab(parameters: impl Into<Value>, constraints: &[&str]) -> Lab {
    Lab::open(json!({"parameters": parameters.into(), "constraints": constraints})).unwrap()
}

fn total(params: &Params) -> f64 {
    numbers(params).iter().sum()
}

#[track_caller]
fn refusal(fields: Value) -> Vec<String> {
    try_space(fields).expect_err("the space is refused").iter().map(ToString::to_string).collect()
}

#[test]
fn a_small_grid_is_searched_without_repeats() {
    let mut parameters = floats(2, json!({"type": "int", "max": 5}));
    parameters.push(json!({"name": "c", "type": "categorical", "values": ["a", "b"]}));
    let settings = lab(parameters, &[]).run(60, 1, bowl);
    assert_eq!(settings.len(), 60);
    assert_distinct(&settings);
}

#[test]
fn a_used_up_space_says_whether_the_rest_are_pending_or_done() {
    let mut lab = lab(floats(2, json!({"type": "int"})), &[]);
    let counts = [3, 3, 1].map(|count| lab.ask(count)).map(|(settings, status)| (settings.len(), status));
    assert_eq!(counts, [(3, AskStatus::Ok), (1, AskStatus::Waiting), (0, AskStatus::Waiting)]);
    lab.tell(bowl);
    assert_eq!(lab.ask(1), (Vec::new(), AskStatus::Exhausted));
}

#[test]
fn a_space_too_large_to_list_is_used_up_to_its_last_point() {
    // 5,151 ways to split 100 hundredths in three.
    let fields = json!({
        "parameters": floats(3, json!({"step": 0.01})),
        "constraints": ["x0 + x1 + x2 == 1"],
    });
    let space = try_space(fields).unwrap();
    let (region, rng) = (space.region(&Params::new()).unwrap(), &mut rng());
    assert!(region.listing().is_none());
    let all = region.untried(&|_| false, usize::MAX, rng);
    assert_eq!(all.len(), 5151);
    let last = crate::search::any_untried(&region, &|point| *point != all[4000], rng);
    assert_eq!(last.as_ref(), Some(&all[4000]));
    assert_eq!(crate::search::any_untried(&region, &|_| true, rng), None);
}

#[test]
fn the_first_point_is_central_and_feasible() {
    let (settings, _) = lab(floats(5, json!({})), &[&format!("{} <= 1", joined(5, " + "))]).ask(1);
    assert!(numbers(&settings[0]).iter().all(|part| (0.1..=0.2).contains(part)), "{settings:?}");
    let (settings, _) = lab(floats(4, json!({})), &[&format!("{} == 1", joined(4, " + "))]).ask(1);
    assert_eq!(numbers(&settings[0]), [0.25; 4]);
}

#[test]
fn a_region_of_a_billionth_of_the_box_is_sampled() {
    let (settings, _) = lab(floats(12, json!({})), &[&format!("{} <= 1", joined(12, " + "))]).ask(20);
    assert_eq!(settings.len(), 20);
    assert!(settings.iter().all(|own| total(own) <= 1.0 + 1e-12));
    assert_distinct(&settings);
}

#[test]
fn mixtures_sum_exactly_in_the_digits_that_are_printed() {
    for (fields, places, step) in [(json!({}), 7, 1), (json!({"step": 0.05}), 2, 5)] {
        let settings = lab(floats(5, fields), &[&format!("{} == 1", joined(5, " + "))]).run(10, 2, bowl);
        assert_eq!(settings.len(), 20);
        assert_distinct(&settings);
        for parts in settings.iter().map(numbers) {
            assert!(parts.iter().all(|part| (0.0..=1.0).contains(part) && has_places(*part, places)));
            let whole = 10i64.pow(places as u32);
            let units: Vec<i64> = parts.iter().map(|part| (part * whole as f64).round() as i64).collect();
            assert!(
                units.iter().all(|own| own % step == 0) && units.iter().sum::<i64>() == whole,
                "{parts:?}"
            );
        }
    }
}

#[test]
fn unused_parts_are_exactly_zero() {
    let rules = [format!("count_nonzero({}) <= 2", joined(6, ", ")), format!("{} <= 1", joined(6, " + "))];
    let settings = lab(floats(6, json!({})), &[&rules[0], &rules[1]]).run(25, 1, bowl);
    for own in &settings {
        assert!(numbers(own).iter().filter(|part| **part != 0.0).count() <= 2 && total(own) <= 1.0 + 1e-12);
    }
    // The optimum uses the first two parts, and leaves the squares of 0.3 / 3 to 0.3 / 6.
    assert!(settings.iter().map(bowl).fold(f64::MAX, f64::min) < 0.04);
}

#[test]
fn a_tiny_range_is_like_any_other() {
    let parameters = floats(2, json!({"min": 1e-18, "max": 1e-13, "log": true}));
    let distance = |own: &Params| numbers(own).iter().map(|x| (x / 3e-16).log10().powi(2)).sum::<f64>();
    let settings = lab(parameters, &["x0 + x1 <= 1e-14"]).run(20, 1, distance);
    assert!(settings.iter().all(|own| total(own) <= 1.000_000_000_001e-14));
    assert!(settings.iter().map(distance).fold(f64::MAX, f64::min) < 0.02);
}

#[test]
fn a_huge_product_is_never_listed() {
    let sum = format!("{} == 40", joined(15, " + "));
    for constraints in [&[][..], &[sum.as_str()]] {
        let mut lab = lab(floats(15, json!({"type": "int", "max": 9})), constraints);
        assert_eq!(lab.run(3, 5, bowl).len(), 15);
        assert!(lab.optimizer.study().space().bytes() < 100_000);
    }
}

#[test]
fn a_fixed_value_is_honoured_away_from_the_corners() {
    let mut lab = lab(floats(4, json!({})), &[]);
    lab.run(10, 1, bowl);
    let (settings, _) = lab.try_ask(json!({"count": 6, "fixed": {"x1": 0.4}})).unwrap();
    assert!(settings.len() == 6 && settings.iter().all(|own| numbers(own)[1] == 0.4));
    let is_corner = |own: &&Params| numbers(own).iter().filter(|x| x.fract() == 0.0).count() == 3;
    assert!(settings.iter().filter(is_corner).count() <= 3, "{settings:?}");
}

#[test]
fn fixed_values_that_cannot_be_met_are_refused() {
    let mut lab = lab(floats(3, json!({"step": 0.1})), &["x0 + x1 + x2 == 1", "x2 <= 0.5"]);
    let mut refusal = |fixed| lab.try_ask(json!({"fixed": fixed})).unwrap_err()[0].to_string();
    assert!(refusal(json!({"x0": 0.25})).starts_with("fixed.x0: `x0` = 0.25 is off its step of 0.1"));
    assert!(refusal(json!({"x3": 0})).starts_with("fixed.x3: unknown parameter"));
    let clash = refusal(json!({"x0": 0.1, "x1": 0.1}));
    assert!(
        clash.starts_with("fixed: ") && clash.contains(r#""x0 + x1 + x2 == 1" and "x2 <= 0.5""#),
        "{clash}"
    );
}

#[test]
fn an_empty_space_names_only_the_constraints_that_clash() {
    let cases: [(Value, &[&str], &[usize]); 7] = [
        (json!({}), &["x0 + x1 >= 1.5", "x2 <= 0.9", "x0 + x1 + x2 <= 1"], &[0, 2]),
        (json!({}), &["x0 < x1", "x0 + x1 <= 1", "x1 < x2", "x2 < x0"], &[0, 2, 3]),
        (json!({}), &["x0 <= x1", "x0**2 + x1**2 >= 3"], &[1]),
        (json!({"step": 0.2}), &["x0 <= 0.8", "x0 + x1 + x2 == 0.9"], &[1]),
        (json!({"max": 0.4}), &["count_nonzero(x0, x1, x2) <= 2", "x0 + x1 + x2 == 1", "x0 <= x1"], &[0, 1]),
        (json!({"type": "int", "max": 50}), &["2 * x0 + 4 * x1 - 6 * x2 == 7"], &[0]),
        (json!({}), &["x0 <= 0.1 or x1 <= 0.1", "x2 >= 0.5", "x0 * x1 >= 0.2"], &[0, 2]),
    ];
    for (fields, constraints, clashing) in cases {
        let problems = refusal(json!({"parameters": floats(3, fields), "constraints": constraints}));
        assert_eq!(problems.len(), clashing.len(), "{problems:?}");
        for (problem, index) in problems.iter().zip(clashing) {
            assert!(problem.starts_with(&format!("constraints[{index}]: no settings meet")), "{problem}");
            assert!(clashing.iter().all(|other| problem.contains(constraints[*other])), "{problem}");
        }
    }
}

#[test]
fn a_mixture_whose_step_does_not_divide_its_sum_is_proved_empty() {
    let sum = format!("{} == 1", joined(12, " + "));
    let problems = refusal(json!({"parameters": floats(12, json!({"step": 0.003})), "constraints": [sum]}));
    assert!(problems[0].starts_with("constraints[0]: no settings meet"), "{problems:?}");
}

#[test]
fn a_long_clash_is_named_in_full_but_quoted_in_brief() {
    let link = |index| format!("x{index} + 0.1 <= x{}{}", (index + 1) % 8, " + 0".repeat(100));
    let constraints: Vec<String> = (0..8).map(link).collect();
    let problems = refusal(json!({"parameters": floats(8, json!({})), "constraints": constraints}));
    assert_eq!(problems.len(), 8);
    assert!(problems[0].len() < 1000 && problems[0].contains("and 2 more together"), "{}", problems[0]);
}

#[test]
fn a_faulty_parameter_is_refused_by_its_path() {
    let cases = [
        (json!({"name": " temp"}), "name: a name cannot start or end with a space"),
        (json!({"min": 2}), "min: `min` (2) is above `max` (1)"),
        (json!({"log": true}), "min: a log scale needs `min` above zero"),
        (json!({"step": 3}), "step: `step` is wider than the range"),
        (json!({"type": "int", "max": 2.5}), "max: an `int` needs a whole number"),
        (json!({"when": {"x1": [0]}}), "when.x1: unknown parameter"),
        (json!({"step": 1, "when": {"x0": [0]}}), "when: these conditions lead in a circle"),
    ];
    for (fields, expected) in cases {
        let problems = refusal(json!({"parameters": floats(1, fields)}));
        assert!(problems[0].starts_with(&format!("parameters[0].{expected}")), "{problems:?}");
    }
}

#[test]
fn a_conditional_parameter_appears_only_while_its_condition_holds() {
    let parameters = json!([
        {"name": "dose", "type": "float", "min": 0.1, "max": 1, "when": {"additive": ["vc"]}},
        {"name": "additive", "type": "categorical", "values": ["vc", "none"], "when": {"salt": ["fsi"]}},
        {"name": "salt", "type": "categorical", "values": ["pf6", "fsi"]},
        {"name": "solvent", "type": "float", "min": 0, "max": 1},
    ]);
    let settings = lab(parameters, &["dose + solvent <= 0.8"]).run(4, 8, bowl);
    for own in &settings {
        assert_eq!(own.contains_key("additive"), own["salt"] == "fsi".into());
        assert_eq!(own.contains_key("dose"), own.get("additive") == Some(&"vc".into()));
        assert!(total(own) <= 0.8 + 1e-12);
    }
    assert!((2..=4).all(|size| settings.iter().any(|own| own.len() == size)));
}

#[test]
fn descriptors_lead_to_a_category_that_was_never_tried() {
    let size = |index: usize| (index * 37 % 200) as f64;
    let names: Vec<String> = (0..200).map(|index| index.to_string() + "c").collect();
    let descriptors: serde_json::Map<_, _> =
        names.iter().enumerate().map(|(index, name)| (name.clone(), json!([size(index)]))).collect();
    let parameters =
        json!([{"name": "c", "type": "categorical", "values": names, "descriptors": descriptors}]);
    let miss =
        |own: &Params| size(names.iter().position(|name| own["c"] == name.as_str().into()).unwrap()) - 140.0;
    let settings = lab(parameters, &[]).run(15, 1, |own| miss(own).powi(2));
    assert!(settings.iter().any(|own| miss(own).abs() <= 1.0));
}

#[test]
fn a_pool_gives_each_feasible_row_once_with_its_exact_values_and_id() {
    let row =
        |index: usize| json!({"x0": index as f64 / 21.0, "x1": (index * 8 % 21) as f64 / 21.0, "_id": index});
    let rows: Vec<Value> = (0..21).map(row).collect();
    let fields = json!({"parameters": floats(2, json!({})), "candidates": rows, "constraints": ["x0 < 0.5"]});
    let mut lab = Lab::open(fields).unwrap();
    assert_distinct(&lab.run(4, 3, bowl));
    assert_eq!((lab.trials.len(), lab.ask(1).1), (11, AskStatus::Exhausted));
    for trial in &lab.trials {
        let expected = params(row(trial.candidate.as_ref().unwrap().as_number().unwrap() as usize));
        assert_eq!(numbers(&trial.params), numbers(&expected)[..2]);
    }
}

#[test]
fn a_faulty_row_of_a_pool_is_named() {
    let rows = json!([{"x0": 0.1, "_id": "a"}, {"x0": "high"}, {"xo": 0.3}, {"x0": 0.4, "_id": "a"}]);
    let problems = refusal(json!({"parameters": floats(1, json!({})), "candidates": rows}));
    let paths: Vec<&str> = problems.iter().map(|problem| problem.split(':').next().unwrap()).collect();
    assert_eq!(paths, ["candidates[1].x0", "candidates[2].xo", "candidates[2].x0", "candidates[3]._id"]);
}

#[test]
fn context_takes_part_in_constraints_even_beyond_its_bounds() {
    let mut parameters = floats(1, json!({}));
    parameters.push(json!({"name": "humidity", "type": "float", "min": 0, "max": 60, "context": true}));
    let mut lab = lab(parameters, &["x0 <= 1 - humidity / 100"]);
    let (settings, _) = lab.try_ask(json!({"count": 5, "fixed": {"humidity": 80}})).unwrap();
    assert!(settings.iter().map(numbers).all(|own| own[0] <= 0.2 && own[1] == 80.0), "{settings:?}");
}

#[test]
fn settings_that_were_really_run_are_placed() {
    use crate::space::Placement::*;
    let space = space(floats(3, json!({"step": 0.01})), &["x0 + x1 + x2 == 1"]);
    let cases = [
        ([0.1, 0.2, 0.7], Inside),
        ([0.333, 0.333, 0.334], Near),
        ([0.33, 0.33, 0.33], Near),
        ([0.3, 0.3, 0.3], Outside),
        ([30.0, 30.0, 40.0], Slip),
    ];
    for ([x0, x1, x2], placement) in cases {
        let reading = space.read(&params(json!({"x0": x0, "x1": x1, "x2": x2}))).unwrap();
        assert_eq!((reading.placement, reading.warnings.is_empty()), (placement, placement == Inside));
    }
}
