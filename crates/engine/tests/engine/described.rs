//! Categories with graphs or samples, and outcomes with reference samples.

use asktell_api::FindingType;
use asktell_engine::space::Rng;
use serde_json::{Value, json};

use crate::lab::{Lab, noise, number, parse, refusal, rng, with};

/// A parameter whose values are the numbers of its descriptions.
fn described(field: &str, descriptions: impl IntoIterator<Item = Value>) -> Value {
    let by_value: serde_json::Map<_, _> =
        descriptions.into_iter().enumerate().map(|(index, own)| (index.to_string(), own)).collect();
    json!({"name": "item", "type": "categorical", "values": Vec::from_iter(0..by_value.len()), field: by_value})
}

/// With standard normal marginals.
fn pairs(correlation: f64, count: usize, rng: &mut Rng) -> Value {
    let pair = |_| {
        let x = noise(rng);
        json!([x, correlation * x + (1.0 - correlation * correlation).sqrt() * noise(rng)])
    };
    (0..count).map(pair).collect()
}

/// 21 sets whose correlations run from -0.9 to 0.9.
fn correlated(divergence: &str) -> Lab {
    let rng = &mut rng(0);
    let sets = (0..21).map(|index| pairs(0.09 * (index as f64 - 10.0), 400 + 10 * (index % 3), rng));
    Lab::new(
        json!({"parameters": [with(described("samples", sets), json!({"divergence": {"type": divergence}}))]}),
    )
}

#[test]
fn untried_sets_are_predicted_from_their_shape_under_every_divergence() {
    for divergence in ["renyi", "kl", "hellinger", "l2"] {
        let mut lab = correlated(divergence);
        for index in (0..21).step_by(2) {
            lab.add(json!({"item": index}), json!(index));
        }
        let miss = |index| (lab.predict_at(json!({"item": index})).mean - f64::from(index)).abs();
        let mean = (1..21).step_by(2).map(miss).sum::<f64>() / 10.0;
        // Guessing the average misses by 5.
        assert!(mean < 1.7, "{divergence}: {mean}");
    }
}

#[test]
fn infeasible_sets_classify_the_others() {
    let mut lab = correlated("renyi");
    for index in (0..21).step_by(2) {
        lab.add(json!({"item": index}), if index > 10 { json!("infeasible") } else { json!(index) });
    }
    let chances = lab.predict(json!([{"item": 3}, {"item": 17}])).feasible.unwrap();
    assert!(chances[0] > 0.75 && chances[1] < 0.25, "{chances:?}");
}

#[test]
fn an_unusual_correlation_is_the_one_anomaly() {
    let rng = &mut rng(1);
    let sets = (0..60).map(|index| pairs(if index == 41 { 0.8 } else { 0.0 }, 300, rng));
    let lab = Lab::new(json!({"parameters": [described("samples", sets)]}));
    let report = lab.optimizer.diagnostics(&lab.fit());
    assert_eq!(report.anomalous_sets[0].value.as_number(), Some(41.0));
    assert_eq!(report.findings.iter().filter(|own| own.kind == FindingType::AnomalousSet).count(), 1);
}

#[test]
fn one_set_and_identical_sets_and_graphs_are_plain_categories() {
    let graph = json!({"nodes": ["a", "b"], "edges": []});
    for (field, own, count) in
        [("samples", json!(vec![1; 6]), 1), ("samples", json!(vec![1; 6]), 6), ("graphs", graph, 6)]
    {
        let mut lab = Lab::new(json!({"parameters": [described(field, vec![own; count])]}));
        lab.run(count, |params| json!(number(params, "item")));
        let report = lab.optimizer.diagnostics(&lab.fit());
        assert!(report.findings.iter().all(|own| own.kind != FindingType::AnomalousSet));
        assert_eq!(lab.winner().outcomes["y"], 0.0);
    }
}

#[test]
fn calibration_recovers_a_spread_and_a_centre() {
    let rng = &mut rng(2);
    let mut simulate =
        |a: f64, b: f64| Value::from_iter((0..1000).map(|_| 10.0 * a + (0.5 + 2.0 * b) * noise(rng)));
    let mut lab = Lab::new(json!({"outcomes": [{"name": "y", "samples": simulate(0.7, 0.25)}]}));
    let study = lab.optimizer.study().clone();
    lab.run(25, |params| {
        let samples = parse(simulate(number(params, "a"), number(params, "b")));
        json!(study.divergence("y", &samples).unwrap().unwrap())
    });
    let found = &lab.winner().params;
    assert!((number(found, "a") - 0.7).abs() < 0.03 && (number(found, "b") - 0.25).abs() < 0.08, "{found:?}");
}

/// Each of 32 chains has `x` at the places of its number's ones, and `y` elsewhere.
fn chains() -> Value {
    let chain = |index: u32| {
        let nodes = Vec::from_iter((0..5).map(|place| if index >> place & 1 == 1 { "x" } else { "y" }));
        json!({"nodes": nodes, "edges": [[0, 1], [1, 2], [2, 3], [3, 4]]})
    };
    described("graphs", (0..32).map(chain))
}

#[test]
fn untried_graphs_are_predicted_from_their_labels() {
    let mut lab = Lab::new(json!({"parameters": [chains()]}));
    for index in (0..32u32).filter(|index| index % 3 != 1) {
        lab.add(json!({"item": index}), json!(index.count_ones()));
    }
    let miss =
        |index: u32| (lab.predict_at(json!({"item": index})).mean - f64::from(index.count_ones())).abs();
    let mean = (1..32).step_by(3).map(miss).sum::<f64>() / 11.0;
    // Guessing the average misses by 1.
    assert!(mean < 0.3, "{mean}");
}

#[test]
fn cheap_labels_bring_graphs_together() {
    let graphs = ["x", "y", "z"].map(|label| json!({"nodes": [label], "edges": []}));
    let lab = Lab::new(
        json!({"parameters": [with(described("graphs", graphs), json!({"label_costs": {"z": {"x": 0}}}))]}),
    );
    let space = lab.optimizer.study().space();
    let [x, y, z] = [0, 1, 2].map(|index| {
        let mut features = vec![0.0; space.columns().len()];
        space.encode(&space.read(&parse(json!({"item": index}))).unwrap().point, &mut features);
        features[0]
    });
    assert!((x - z).abs() < 0.2 * (x - y).abs(), "{x} {y} {z}");
}

#[test]
fn faulty_descriptions_are_refused_with_their_path_and_cause() {
    let (six, lone) = (json!([1, 2, 3, 4, 5, 6]), |node: Value| json!({"nodes": [node], "edges": []}));
    let sets = |second: Value| described("samples", [six.clone(), second]);
    let options = |options: Value| with(sets(six.clone()), json!({"divergence": options}));
    for (parameter, path, cause) in [
        (sets(json!([1, 2, 3, 4, 5])), "samples.1", "5 samples are too few"),
        (sets(json!([])), "samples.1", "0 samples are too few"),
        (sets(json!(vec![[1, 2]; 6])), "samples.1", "has dimension 2"),
        (sets(json!(vec![1e200; 6])), "samples.1", "within"),
        (described("samples", [json!(vec![vec![0; 33]; 6])]), "samples.0", "between 1 and 32"),
        (with(sets(six.clone()), json!({"values": [0, 1, 2]})), "samples.2", "has no samples"),
        (with(sets(six.clone()), json!({"values": [0]})), "samples.1", "unknown category"),
        (with(sets(six.clone()), json!({"type": "ordinal"})), "samples", "only a `categorical`"),
        (with(sets(six.clone()), json!({"descriptors": {}})), "samples", "only one of"),
        (options(json!({"k": 1})), "divergence.k", "from 2 to 32"),
        (options(json!({"alpha": 2})), "divergence.alpha", "from 0.1 to 1.9"),
        (options(json!({"type": "l2", "alpha": 0.5})), "divergence.alpha", "only `renyi`"),
        (described("graphs", [json!({"nodes": [], "edges": []})]), "graphs.0", "between 1 and 128"),
        (described("graphs", [lone(json!({"label": "a", "mass": 0}))]), "graphs.0", "give a `mass`"),
        (
            described("graphs", [lone(json!({"label": "a", "units": 4}))]),
            "graphs.0",
            "only an `architecture`",
        ),
        (with(chains(), json!({"label_costs": {"x": {"w": 1}}})), "label_costs.x.w", "unknown label"),
        (
            with(chains(), json!({"label_costs": {"x": {"y": 1}, "y": {"x": 2}}})),
            "label_costs.x.y",
            "differs",
        ),
    ] {
        let problem = refusal(json!({"parameters": [parameter]}));
        assert!(
            problem.path == format!("parameters[0].{path}") && problem.message.contains(cause),
            "{problem}"
        );
    }
    for (outcome, field) in [
        (json!({"samples": [1, 2]}), "samples"),
        (json!({"samples": six, "goal": "maximize"}), "goal"),
        (json!({"divergence": {}, "goal": "minimize"}), "divergence"),
    ] {
        let problem = refusal(json!({"outcomes": [with(json!({"name": "y"}), outcome)]}));
        assert_eq!(problem.path, format!("outcomes[0].{field}"));
    }
}
