use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};

use super::Rules;
use crate::space::Space;
use crate::space::tests::{params, rng, space, try_space};

fn parameters() -> Value {
    json!([
        {"name": "a", "type": "float", "min": 0, "max": 1},
        {"name": "b", "type": "float", "min": 0, "max": 1, "step": 0.1},
        {"name": "n", "type": "int", "min": -3, "max": 9},
        {"name": "T [C]", "type": "ordinal", "values": [25, 40, 60]},
        {"name": "salt", "type": "categorical", "values": ["LiPF6", "LiFSI", "none"]},
        {"name": "stir", "type": "ordinal", "values": ["low", "mid", "high"]},
        {"name": "dry", "type": "categorical", "values": [true, false]},
        {"name": "dose", "type": "float", "min": 1, "max": 2, "when": {"salt": ["LiFSI"]}},
    ])
}

fn settings() -> Value {
    json!({"a": 0.1, "b": 0.2, "n": 6, "T [C]": 40, "salt": "LiPF6", "stir": "mid", "dry": true})
}

fn rules(space: &Space, text: &str) -> Result<Rules, String> {
    Rules::new(&space.axes, &space.order, &[text.to_owned()]).map_err(|problems| problems[0].message.clone())
}

#[test]
fn text_means_what_it_would_in_python() {
    let space = space(parameters(), &[]);
    let point = space.read(&params(settings())).unwrap().point;
    let truths = [
        "a + b == 0.3",
        "a + b * n - 1 == 0.3",
        "-n**2 == -36 and 2**-1 * n == 3 and 2^3^2 == 506 + n",
        "n / 2 / 3 == 1 and n - 2 - 3 == 1 and -n % 4 == 2",
        "0 <= a < b <= 0.2",
        "not a > b and n == 6 or dry == false",
        "salt != 'LiPF6' or `T [C]` <= 40",
        "salt in ['LiPF6', \"none\"] and n not in (1, 2)",
        "'low' < stir <= 'mid' and dry",
        "count_nonzero(a, b, n - 6, dose, salt == 'none') == 2",
        "(a > 0) + (n > 7) == 1",
        "min(a, b, n) == 0.1 and max(a, b) == 0.2 and sum(a, b) ≥ 0.3",
        "abs(a - b) == 0.1 and sqrt(n + 3) == 3 and log10(a) == -1 and log(exp(a)) == 0.1",
        "floor((a + b) / 0.1) == 3 and ceil(a) == 1 and sin(a)^2 + cos(a)^2 == 1",
        "a + dose == 0.1",
    ];
    let holds = |text: &str| rules(&space, text).unwrap().hold(&space.axes, point.coordinates());
    for text in truths {
        assert!(holds(text) && !holds(&format!("not ({text})")), "{text}");
    }
    assert!(holds("dose >= 1.5") && holds("dose < 1.5"), "a rule about absent parameters says nothing");
    assert!(!holds("log(a - b) <= 0") && !holds("log(a - b) > 0") && !holds("1 / (n - 6) > 0"));
}

#[test]
fn a_fault_is_named_with_its_position() {
    let space = space(parameters(), &[]);
    let cases = [
        ("a + b <=", "expected a number or a parameter after `<=` (at position 9: a + b <=▸)"),
        ("a + b = 1", "write `==` to compare (at position 7: a + b ▸= 1)"),
        ("2a <= 1", "expected an operator; write `*` to multiply"),
        ("(a + b <= 1", "expected `)` (at position 12"),
        ("a ≤ 1)", "this `)` closes nothing (at position 6"),
        ("a + b", "this is a value, not a condition"),
        ("a + doze <= 1", "unknown parameter `doze`; did you mean `dose`? (at position 5"),
        ("T <= 40", "unknown parameter `T`; write `T [C]` with its backticks"),
        ("salt == LiPF6", "`LiPF6` is a choice, not a parameter; put it in quotes"),
        ("salt == 'LiPF5'", "unknown category `LiPF5`; did you mean `LiPF6`? (at position 9"),
        ("salt == 'LiPF6", "this quote is never closed (at position 9"),
        ("salt < 'none'", "`salt` has no order"),
        ("salt + 1 <= 2", "`salt` is not a number"),
        ("sqr(a) <= 1", "unknown function `sqr`; did you mean `sqrt`?"),
        ("abs(a, b) <= 1", "`abs` takes one argument, not 2"),
        ("a / 0 <= 1", "this is not a finite number"),
        ("1 <= 2", "this names no parameter"),
        (&format!("{}a <= 1", "(".repeat(5000)), "this is nested more than 32 deep"),
        (&format!("{}a <= 1", "a * ".repeat(2000)), "this has more than 500 nonlinear operations"),
        (&format!("{}a <= 1", "a + ".repeat(5000)), "this is longer than 10000 characters"),
    ];
    for (text, expected) in cases {
        let message = rules(&space, text).unwrap_err();
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn a_quantity_counts_conditions_as_numbers() {
    let space = space(parameters(), &[]);
    let cost = space.quantity("n * `T [C]` + 10 * (stir == 'mid') + (salt != 'none') + dose").unwrap();
    assert_eq!(cost.at(&space, &space.read(&params(settings())).unwrap().point), 251.0);
    assert!(space.quantity("n *").unwrap_err().contains("at position 4"));
}

const VALUES: [&str; 12] = ["a", "b", "n", "`T [C]`", "dose", "dry", "0", "1", "0.3", "2", "1e308", "1e-300"];

fn random_number(depth: u32, rng: &mut crate::space::Rng) -> String {
    let kind = if depth == 0 { 0 } else { rng.random_range(0..7) };
    let mut pick = |options: &[&'static str]| *options.choose(rng).unwrap();
    match kind {
        0 | 1 => pick(&VALUES).to_owned(),
        2 => format!(
            "{}({})",
            pick(&["abs", "sqrt", "log", "exp", "sin", "floor", "-"]),
            random_number(depth - 1, rng)
        ),
        3 => {
            let fold = pick(&["min", "max", "count_nonzero"]);
            format!("{fold}({}, {})", random_number(depth - 1, rng), random_condition(depth - 1, rng))
        }
        _ => {
            let operator = pick(&["+", "+", "-", "*", "/", "%", "**"]);
            format!("({} {operator} {})", random_number(depth - 1, rng), random_number(depth - 1, rng))
        }
    }
}

fn random_condition(depth: u32, rng: &mut crate::space::Rng) -> String {
    let kind = rng.random_range(0..if depth == 0 { 4 } else { 6 });
    let mut pick = |options: &[&'static str]| *options.choose(rng).unwrap();
    match kind {
        0 => pick(&["salt == 'LiFSI'", "salt not in ['none']", "stir > 'low'", "not dry"]).to_owned(),
        1..4 => {
            let relation = pick(&["<=", ">=", "<", ">", "==", "!="]);
            format!("{} {relation} {}", random_number(depth, rng), random_number(depth, rng))
        }
        _ => {
            let word = pick(&["and", "or", "or not"]);
            format!("({} {word} {})", random_condition(depth - 1, rng), random_condition(depth - 1, rng))
        }
    }
}

#[test]
fn mangled_text_is_read_or_refused_with_a_position() {
    let (space, rng) = (space(parameters(), &[]), &mut rng());
    let point = space.read(&params(settings())).unwrap().point;
    let debris: Vec<char> = "()[],'\"`=<>!&|*^%+-. \n\0e9_é≤−🧪\u{301}\u{a0}".chars().collect();
    let mut read = 0;
    for _ in 0..10_000 {
        let mut letters: Vec<char> = random_condition(2, rng).chars().collect();
        for _ in 0..rng.random_range(0..3) {
            let at = rng.random_range(..=letters.len());
            let end = letters.len().min(at + rng.random_range(..3usize));
            let count = rng.random_range(..3usize);
            letters.splice(at..end, debris.sample(rng, count).copied());
        }
        let text: String = letters.into_iter().collect();
        match rules(&space, &text) {
            Ok(rules) => {
                let holds = rules.hold(&space.axes, point.coordinates());
                assert_eq!(holds, rules.misses(&space.axes, point.coordinates()).is_empty(), "{text}");
                read += 1;
            }
            Err(message) => {
                assert!(message.contains('▸') || message.contains("names no parameter"), "{text}")
            }
        }
    }
    assert!((2_000..8_000).contains(&read), "{read} were read");
}

#[test]
fn a_constraint_that_many_settings_meet_is_never_refused() {
    let (free, rng) = (space(parameters(), &[]), &mut rng());
    let region = free.region(&params(json!({}))).unwrap();
    let points: Vec<_> = (0..100).map(|_| region.sample(rng)).collect();
    let mut accepted = 0;
    while accepted < 150 {
        let text = random_condition(2, rng);
        let Ok(rules) = rules(&free, &text) else { continue };
        if points.iter().any(|point| rules.hold(&free.axes, point.coordinates())) {
            let space = try_space(json!({"parameters": parameters(), "constraints": [text]})).unwrap();
            let region = space.region(&params(json!({}))).unwrap();
            assert!((0..5).all(|_| rules.hold(&free.axes, region.sample(rng).coordinates())), "{text}");
            accepted += 1;
        }
    }
}
