//! Random constrained spaces, judged by closures that share no code with the constraint language.

use asktell_api::{StrategyType, Value as Setting};
use rand::RngExt;
use rand::seq::{IndexedRandom, index};
use utoipa::PartialSchema;

use super::*;

const DUST: f64 = 1e-9;
const SALTS: [&str; 3] = ["a", "b", "c"];

/// Judges the numbers, of which an inactive one is zero, and the salt.
type Judge = Box<dyn Fn(&[f64], &str) -> bool>;

/// A space that is built around a witness, and so is not empty.
struct Case {
    parameters: Vec<Value>,
    constraints: Vec<String>,
    judges: Vec<Judge>,
    witness: Vec<f64>,
}

impl Case {
    fn new(seed: u64) -> Self {
        let rng = &mut Rng::seed_from_u64(seed);
        let (mut parameters, mut witness) = (Vec::new(), Vec::new());
        for index in 0..rng.random_range(3..8) {
            let tenths = f64::from(rng.random_range(0..=10));
            let (fields, value) = match rng.random_range(0..7) {
                0 | 1 => (json!({"type": "float", "min": 0, "max": 1}), tenths / 10.0),
                2 => (json!({"type": "float", "min": 0, "max": 1, "step": 0.05}), tenths / 10.0),
                3 => (json!({"type": "float", "min": -1, "max": 1, "step": 0.02}), (tenths - 5.0) / 10.0),
                4 => (json!({"type": "int", "min": 0, "max": 4}), (tenths / 3.0).floor()),
                5 => (json!({"type": "float", "min": 0.01, "max": 2, "log": true}), (tenths + 1.0) / 10.0),
                _ => {
                    (json!({"type": "ordinal", "values": [0, 0.1, 0.5, 2]}), [0.0, 0.5][tenths as usize % 2])
                }
            };
            parameters.push(merged(json!({"name": format!("x{index}")}), fields));
            witness.push(value);
        }
        // The witness uses the salt `a`.
        if rng.random_bool(0.3) {
            parameters[0]["when"] = json!({"salt": ["a", "b"]});
        }
        parameters.push(json!({"name": "salt", "type": "categorical", "values": SALTS}));
        let (constraints, judges) = (0..rng.random_range(1..4)).map(|_| constraint(&witness, rng)).unzip();
        Self { parameters, constraints, judges, witness }
    }

    fn fields(&self) -> Value {
        json!({"parameters": self.parameters, "constraints": self.constraints})
    }

    #[track_caller]
    fn check(&self, settings: &Params) {
        let salt = settings["salt"].to_string();
        let mut values = Vec::new();
        for parameter in &self.parameters[..self.witness.len()] {
            let value = settings.get(parameter["name"].as_str().unwrap()).and_then(Setting::as_number);
            assert_eq!(value.is_none(), salt == "c" && parameter.get("when").is_some(), "{settings:?}");
            assert!(value.is_none_or(|value| allows(parameter, value)), "{parameter} in {settings:?}");
            values.push(value.unwrap_or(0.0));
        }
        for (text, judge) in self.constraints.iter().zip(&self.judges) {
            assert!(judge(&values, &salt), "{settings:?} breaks {text} in {}", self.fields());
        }
    }
}

fn allows(parameter: &Value, value: f64) -> bool {
    if let Some(values) = parameter["values"].as_array() {
        return values.iter().any(|own| own.as_f64() == Some(value));
    }
    let step = parameter["step"].as_f64().or((parameter["type"] == "int").then_some(1.0));
    let is_on = |step: f64| has_places(value, 2) && (value / step - (value / step).round()).abs() < DUST;
    (parameter["min"].as_f64()..=parameter["max"].as_f64()).contains(&Some(value)) && step.is_none_or(is_on)
}

/// A random constraint that the witness meets.
fn constraint(witness: &[f64], rng: &mut Rng) -> (String, Judge) {
    let count = rng.random_range(2..=witness.len());
    let chosen = index::sample(rng, witness.len(), count).into_vec();
    let (first, second) = (chosen[0], chosen[1]);
    let names: Vec<String> = chosen.iter().map(|index| format!("x{index}")).collect();
    let slack = *[0.0, 0.01, 0.3].choose(rng).unwrap();
    let tidy = |number: f64| (number * 1e6).round() / 1e6;
    match rng.random_range(0..8) {
        kind @ 0..4 => {
            let weights: &[f64] = if kind % 2 == 0 { &[1.0] } else { &[1.0, -1.0, 2.0, 0.5, 3.0] };
            let terms: Vec<(f64, usize)> =
                chosen.iter().map(|own| (*weights.choose(rng).unwrap(), *own)).collect();
            let text: Vec<String> = terms.iter().map(|(weight, own)| format!("{weight} * x{own}")).collect();
            let sum = move |x: &[f64]| terms.iter().map(|(weight, own)| weight * x[*own]).sum::<f64>();
            let (text, level) = (text.join(" + "), tidy(sum(witness)));
            match kind < 2 {
                true => (format!("{text} == {level}"), Box::new(move |x, _| (sum(x) - level).abs() < DUST)),
                false => (
                    format!("{text} <= {level} + {slack}"),
                    Box::new(move |x, _| sum(x) <= level + slack + DUST),
                ),
            }
        }
        4 => {
            let used = move |x: &[f64]| chosen.iter().filter(|own| x[**own] != 0.0).count();
            let most = used(witness);
            (format!("count_nonzero({}) <= {most}", names.join(", ")), Box::new(move |x, _| used(x) <= most))
        }
        5 => {
            let squares = move |x: &[f64]| chosen.iter().map(|own| x[*own].powi(2)).sum::<f64>();
            let most = tidy(squares(witness) + slack + 0.001);
            (format!("{}^2 <= {most}", names.join("^2 + ")), Box::new(move |x, _| squares(x) <= most + DUST))
        }
        6 => {
            let least = tidy(witness[first] * witness[second] - slack - 0.001);
            let text = format!("x{first} * x{second} >= {least}");
            (text, Box::new(move |x, _| x[first] * x[second] >= least - DUST))
        }
        _ => {
            let (salt, gap) = (*SALTS.choose(rng).unwrap(), tidy(witness[first] - witness[second] + 0.05));
            let text = format!("not (salt == '{salt}' and x{first} - x{second} >= {gap})");
            (text, Box::new(move |x, own| own != salt || x[first] - x[second] < gap))
        }
    }
}

#[test]
fn every_point_that_a_region_gives_out_is_feasible() {
    for seed in 0..300 {
        let case = Case::new(seed);
        let space =
            try_space(case.fields()).unwrap_or_else(|problems| panic!("{problems:?} {}", case.fields()));
        let fixed = if seed % 3 == 0 { json!({"x1": case.witness[1]}) } else { json!({}) };
        let region =
            space.region(&params(fixed)).unwrap_or_else(|problems| panic!("{problems:?} {}", case.fields()));
        let rng = &mut rng();
        let mut points: Vec<_> = (0..10).map(|_| region.sample(rng)).collect();
        points.extend(
            [1e-4, 0.02, 0.5]
                .into_iter()
                .filter_map(|radius| region.perturb(&points[0], radius, rng))
                .collect::<Vec<_>>(),
        );
        points.extend(region.neighbours(&points[1], rng));
        points.extend(region.untried(&|_| false, 3, rng));
        for point in &points {
            let settings = space.params(point);
            case.check(&settings);
            assert!(seed % 3 != 0 || settings["x1"] == case.witness[1].into());
            assert_eq!(&space.read(&settings).unwrap().point, point, "{}", case.fields());
        }
    }
}

#[test]
fn no_strategy_suggests_an_infeasible_or_repeated_point() {
    let goal = |name| json!({"name": name, "goal": "minimize"});
    let goals = [
        json!([goal("y")]),
        json!([goal("y"), goal("z")]),
        json!([goal("y"), {"name": "z", "goal": "learn"}]),
        json!([{"name": "y", "goal": "threshold", "value": 1}]),
        json!([{"name": "y", "goal": "log_likelihood"}]),
    ];
    let strategies = json!(StrategyType::schema())["enum"].as_array().unwrap().clone();
    let mut seeds = 1000..;
    for strategy in &strategies {
        for seed in seeds.by_ref().take(if strategy == "auto" { 20 } else { 3 }) {
            let case = Case::new(seed);
            let fields = merged(case.fields(), json!({"strategy": {"type": strategy}, "seed": seed}));
            let open =
                |outcomes: &Value| Lab::open(merged(fields.clone(), json!({"outcomes": outcomes}))).ok();
            let mut lab = goals.iter().find_map(open).unwrap_or_else(|| panic!("{fields} is refused"));
            let mut settings = lab.run(1, 8, bowl);
            settings.extend(lab.run(2, 2, bowl));
            settings.iter().for_each(|own| case.check(own));
            assert_distinct(&settings);
            assert!(settings.len() == 12 || lab.ask(1).1 == AskStatus::Exhausted, "{fields}");
        }
    }
}
