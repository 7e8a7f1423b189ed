//! Random study definitions, and what makes a suggestion valid for one.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};

const SALTS: [&str; 3] = ["a", "b", "c"];
const MIXTURE: &str = "p + q + r == 1";
const LOGIC: &str = "salt != 'a' or x <= 6";
pub const TARGET_MESH: f64 = 16.0;

pub fn one_of(choices: Value, rng: &mut ChaCha8Rng) -> Value {
    choices.as_array().unwrap().choose(rng).unwrap().clone()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn parameter<'a>(definition: &'a Value, name: &str) -> Option<&'a Value> {
    list(&definition["parameters"]).iter().find(|parameter| parameter["name"] == name)
}

/// `strategies` are those that an expert may name.
pub fn definition(seed: u64, strategies: &Value, rng: &mut ChaCha8Rng) -> Value {
    let mut study = json!({"name": format!("s{seed}"), "seed": seed, "parameters": parameters(rng), "outcomes": outcomes(rng)});
    let has = |name| parameter(&study, name).is_some();
    let (has_mixture, has_mesh, has_net, has_task) = (has("p"), has("mesh"), has("net"), has("cell"));
    let constraints = [has_mixture.then_some(MIXTURE), rng.random_bool(0.3).then_some(LOGIC)];
    study["constraints"] = constraints.into_iter().flatten().collect();
    let is_single = matches!(list(&study["outcomes"]), [only] if only["goal"] == "minimize");
    let options = [
        ("cost", if has_mesh { 0.7 } else { 0.1 }, json!(if has_mesh { "mesh" } else { "1 + x" })),
        ("max_cost", 0.2, json!(rng.random_range(60..300))),
        ("max_trials", 0.2, json!(rng.random_range(8..20))),
        ("allow_repeats", 0.1, json!(true)),
        ("learn_from", 0.15, json!(["source"])),
        ("fixed", if has_task { 1.0 } else { 0.0 }, json!({"cell": "pouch"})),
        ("early_stopping", if is_single { 0.3 } else { 0.0 }, json!({})),
        ("strategy", 0.35, json!({"type": one_of(strategies.clone(), rng)})),
        ("model", 0.15, one_of(json!([{"type": "forest"}, {"type": "neural"}, {"kernel": "matern52"}]), rng)),
    ];
    for (field, chance, value) in options {
        if rng.random_bool(chance) {
            study[field] = value;
        }
    }
    if !has_net && rng.random_bool(0.2) {
        let mut rows: Vec<Value> = (0..rng.random_range(8..80)).map(|_| row(&study, rng)).collect();
        rows.sort_by_key(Value::to_string);
        rows.dedup();
        study["candidates"] = rows.into();
    }
    study
}

fn parameters(rng: &mut ChaCha8Rng) -> Vec<Value> {
    let x = json!([
        {"name": "x", "type": "float", "min": 1, "max": 9},
        {"name": "x", "type": "float", "min": 1, "max": 9, "log": true},
        {"name": "x", "type": "float", "min": 1, "max": 9, "step": 0.1},
        {"name": "x", "type": "int", "min": 1, "max": 9},
    ]);
    let chain = |label| json!({"nodes": ["in", label, "out"], "edges": [[0, 1], [1, 2]]});
    let spread = |width: f64| (0..20).map(|index| f64::from(index) * width).collect::<Vec<_>>();
    let mut salt = json!({"name": "salt", "type": "categorical", "values": SALTS});
    match rng.random_range(0..6) {
        0 => salt["descriptors"] = json!({"a": [1, 0], "b": [2, 5], "c": [4, 1]}),
        1 => salt["graphs"] = json!({"a": chain("u"), "b": chain("v"), "c": chain("w")}),
        2 => salt["samples"] = json!({"a": spread(1.0), "b": spread(1.5), "c": spread(4.0)}),
        _ => {}
    }
    let step = one_of(json!([null, 0.05]), rng);
    let part = |name| json!({"name": name, "type": "float", "min": 0, "max": 1, "step": step});
    let groups = json!([
        [0.3, [part("p"), part("q"), part("r")]],
        [0.3, [{"name": "dose", "type": "float", "min": 0, "max": 2, "when": {"salt": ["b", "c"]}}]],
        [0.2, [{"name": "humidity", "type": "float", "min": 0, "max": 100, "context": true}]],
        [0.25, [{"name": "mesh", "type": "ordinal", "values": [1, 4, 16], "fidelity": {"target": TARGET_MESH}}]],
        [0.1, [{"name": "net", "type": "architecture", "max_layers": 4}]],
        [0.1, [{"name": "cell", "type": "categorical", "values": ["coin", "pouch"], "task": true}]],
    ]);
    let mut parameters = vec![one_of(x, rng), salt];
    let chosen = list(&groups).iter().filter(|group| rng.random_bool(group[0].as_f64().unwrap()));
    parameters.extend(chosen.flat_map(|group| list(&group[1])).cloned());
    parameters
}

fn outcomes(rng: &mut ChaCha8Rng) -> Value {
    let goals = json!([
        [{"name": "y", "goal": "minimize"}],
        [{"name": "y", "goal": "minimize"}],
        [{"name": "y", "goal": "maximize"}],
        [{"name": "y", "goal": "target", "value": 3}],
        [{"name": "y", "goal": "minimize"}, {"name": "z", "goal": "maximize"}],
        [{"name": "y", "goal": "minimize", "prefer": [0, 4]}, {"name": "z", "goal": "target", "value": 2}],
        [{"name": "y", "goal": "learn"}],
        [{"name": "y", "goal": "minimize"}, {"name": "z", "goal": "learn"}],
        [{"name": "y", "goal": "threshold", "value": 3}],
        [{"name": "y", "goal": "log_likelihood"}],
    ]);
    let mut outcomes = one_of(goals, rng);
    if rng.random_bool(0.3) {
        outcomes.as_array_mut().unwrap().push(json!({"name": "price", "max": 6}));
    }
    outcomes
}

/// Valid settings of the parameters that a pool's row gives.
fn row(definition: &Value, rng: &mut ChaCha8Rng) -> Value {
    let salt = *SALTS.choose(rng).unwrap();
    let (p, q) = (f64::from(rng.random_range(0..=2)) / 4.0, f64::from(rng.random_range(0..=2)) / 4.0);
    let x = rng.random_range(1..=if salt == "a" { 6 } else { 9 });
    let mut row = json!({"x": x, "salt": salt, "p": p, "q": q, "r": 1.0 - p - q, "dose": p, "cell": "pouch"});
    let is_active = |name: &str| parameter(definition, name).is_some() && (name != "dose" || salt != "a");
    row.as_object_mut().unwrap().retain(|name, _| is_active(name));
    row
}

/// Why these settings cannot be run, if they cannot.
pub fn fault(definition: &Value, params: &Value) -> Option<String> {
    let number = |name: &str| params[name].as_f64().unwrap_or(f64::NAN);
    let is_same = |a: &Value, b: &Value| a == b || a.as_f64().is_some_and(|a| Some(a) == b.as_f64());
    for parameter in list(&definition["parameters"]) {
        let name = parameter["name"].as_str().unwrap();
        let step = parameter["step"].as_f64().or((parameter["type"] == "int").then_some(1.0));
        let is_on = |step: f64| (number(name) / step - (number(name) / step).round()).abs() < 1e-9;
        let is_valid = match parameter["type"].as_str().unwrap() {
            _ if name == "dose" && params["salt"] == "a" => params[name].is_null(),
            "architecture" => (4..=7).contains(&list(&params[name]["nodes"]).len()),
            "categorical" | "ordinal" => {
                list(&parameter["values"]).iter().any(|own| is_same(own, &params[name]))
            }
            _ => {
                (parameter["min"].as_f64()..=parameter["max"].as_f64()).contains(&Some(number(name)))
                    && step.is_none_or(is_on)
            }
        };
        if !is_valid {
            return Some(format!("{name} is outside its values"));
        }
    }
    let has = |constraint| list(&definition["constraints"]).contains(&json!(constraint));
    let holds =
        |row: &Value| row.as_object().unwrap().iter().all(|(name, value)| is_same(value, &params[name]));
    let faults = [
        (has(MIXTURE) && (number("p") + number("q") + number("r") - 1.0).abs() > 1e-9, "the mixture is off"),
        (has(LOGIC) && params["salt"] == "a" && number("x") > 6.0, "the salt forbids that x"),
        (definition.get("fixed").is_some_and(|fixed| !holds(fixed)), "a fixed value differs"),
        (
            definition.get("candidates").is_some_and(|rows| !list(rows).iter().any(holds)),
            "it is no candidate",
        ),
    ];
    faults.into_iter().find(|(is_broken, _)| *is_broken).map(|(_, fault)| fault.to_owned())
}

/// The simulated outcomes of some settings.
pub fn measure(definition: &Value, params: &Value) -> Value {
    let number = |name: &str| params[name].as_f64().unwrap_or(0.0);
    let x = number("x");
    let bias =
        params["mesh"].as_f64().map_or(0.0, f64::recip) + 0.1 * list(&params["net"]["nodes"]).len() as f64;
    let y =
        0.3 * (x - 4.0).powi(2) + f64::from(params["salt"] != "b") + number("p") + 0.01 * number("humidity");
    let all = json!({"y": y + bias, "z": x.sqrt() + number("dose"), "price": x + number("q")});
    let names = list(&definition["outcomes"]).iter().map(|outcome| outcome["name"].as_str().unwrap());
    names.map(|name| (name, all[name].clone())).collect()
}
