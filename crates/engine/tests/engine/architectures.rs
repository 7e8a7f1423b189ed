use std::collections::HashSet;

use asktell_api::{Graph, Params, Value};
use asktell_engine::Optimizer;
use asktell_engine::space::Placement;
use serde_json::json;

use crate::lab::{Lab, number, parse, refusal, with};

fn net(fields: serde_json::Value) -> serde_json::Value {
    with(json!({"name": "net", "type": "architecture", "max_layers": 6}), fields)
}

fn graph(params: &Params) -> &Graph {
    let Value::Graph(graph) = &params["net"] else { panic!("{params:?}") };
    graph
}

/// Lowest for a network with four more edges than a chain has.
fn loss(params: &Params) -> f64 {
    (graph(params).edges.len() + 1).abs_diff(graph(params).nodes.len() + 4) as f64
}

fn chain(hidden: serde_json::Value) -> serde_json::Value {
    json!({"nodes": ["input", hidden, "linear", "output"], "edges": [[0, 1], [1, 2], [2, 3]]})
}

fn relu(units: u32) -> serde_json::Value {
    chain(json!({"label": "relu", "units": units}))
}

#[test]
fn the_search_grows_branches_and_tunes_the_numbers_beside_them() {
    let parameters = json!([net(json!({})), {"name": "a", "type": "float", "min": 0, "max": 1}]);
    let found = (0..3).filter(|seed| {
        let mut lab = Lab::new(json!({"parameters": parameters, "seed": seed}));
        let trials = lab.run(30, |params| json!(loss(params) + 8.0 * (number(params, "a") - 0.3).powi(2)));
        let read = |params| lab.optimizer.study().space().read(params).unwrap();
        assert!(trials.iter().all(|trial| read(&trial.params).placement == Placement::Inside));
        lab.winner().outcomes["y"] < 1.2
    });
    assert!(found.count() >= 2);
}

#[test]
fn suggestions_do_not_depend_on_the_order_in_which_trials_are_recorded() {
    let mut lab = Lab::new(json!({"parameters": [net(json!({"family": "cnn"}))]}));
    let study = lab.optimizer.study().clone();
    for trial in lab.ask_for(json!({"count": 45})).iter().rev() {
        lab.tell(trial.number, json!(graph(&trial.params).nodes.len()));
    }
    let mut reloaded = Optimizer::new(study);
    lab.trials.iter().for_each(|trial| reloaded.record(trial));
    let [live, reloaded] = [&lab.optimizer, &reloaded].map(|optimizer| {
        optimizer.suggest(&optimizer.fit(None, asktell_engine::Horizon::Now), &[parse(json!({"count": 2}))])
    });
    assert_eq!(live, reloaded);
}

#[test]
fn it_works_with_other_strategies_and_features_of_a_study() {
    let float = json!({"name": "a", "type": "float", "min": 0, "max": 1});
    let epochs = json!({"name": "epochs", "type": "ordinal", "values": [1, 9], "fidelity": {"target": 9}});
    let mut studies = vec![
        json!({"parameters": [net(json!({})), epochs], "cost": "epochs"}),
        json!({"parameters": [net(json!({})), float], "constraints": ["a * a <= 0.3"]}),
        json!({"parameters": [net(json!({})), float], "fixed": {"net": relu(16)}}),
        json!({"parameters": [net(json!({})), net(json!({"name": "other", "family": "cnn"}))]}),
        json!({"candidates": Vec::from_iter((1..20).map(|size| json!({"net": relu(8 * size)})))}),
        json!({"outcomes": [{"name": "y", "goal": "learn"}]}),
    ];
    studies
        .extend(["thompson", "mes", "ei2", "ucb", "random"].map(|kind| json!({"strategy": {"type": kind}})));
    for study in studies {
        let mut lab = Lab::new(with(json!({"parameters": [net(json!({"max_layers": 3}))]}), study.clone()));
        for count in [10, 2] {
            for trial in lab.ask_for(json!({"count": count})) {
                lab.tell(
                    trial.number,
                    if trial.number == 3 { json!("infeasible") } else { json!(trial.number % 7) },
                );
            }
        }
        let read = |params| lab.optimizer.study().space().read(params).unwrap();
        let readings: Vec<_> = lab.trials.iter().map(|trial| read(&trial.params)).collect();
        assert!(readings.iter().all(|reading| reading.placement == Placement::Inside), "{study}");
        assert_eq!(readings.iter().map(|own| &own.point).collect::<HashSet<_>>().len(), 12, "{study}");
    }
}

#[test]
fn a_conditional_architecture_is_searched_and_can_be_imposed() {
    let kind = json!({"name": "kind", "type": "categorical", "values": ["tree", "deep"]});
    let mut lab = Lab::new(json!({"parameters": [kind, net(json!({"when": {"kind": ["deep"]}}))]}));
    let trials = lab.run(11, |params| json!(params.get("net").map_or(9, |_| graph(params).nodes.len())));
    assert_eq!(trials.iter().filter(|trial| !trial.params.contains_key("net")).count(), 1);
    let imposed = lab.ask_for(json!({"fixed": {"net": relu(77)}})).remove(0);
    assert_eq!(imposed.params, parse::<Params>(json!({"kind": "deep", "net": relu(77)})));
}

#[test]
fn a_tiny_family_is_used_up_to_its_last_branch() {
    // One layer, with or without a skip; two side by side, likewise; two in a row, with any of three skips.
    let tiny = net(json!({"labels": ["relu"], "max_layers": 2, "max_units": 8}));
    let mut lab = Lab::new(json!({"parameters": [tiny]}));
    lab.run(2 + 2 + 8, |params| json!(loss(params)));
    assert_eq!(lab.try_ask(json!({})).unwrap().status, asktell_api::AskStatus::Exhausted);
}

#[test]
fn a_network_beyond_a_limit_is_learned_from_but_not_recommended() {
    let mut lab = Lab::new(json!({"parameters": [net(json!({"max_units": 100}))]}));
    for units in [10, 20, 40, 80, 160] {
        lab.add(json!({"net": relu(units)}), json!(-f64::from(units).ln()));
    }
    assert_eq!(graph(&lab.winner().params).nodes[1].units, Some(80));
    assert!(lab.predict_at(json!({"net": relu(120)})).mean < lab.predict_at(json!({"net": relu(60)})).mean);
    let reading = lab.optimizer.study().space().read(&parse(json!({"net": relu(160)}))).unwrap();
    assert_eq!(reading.warnings, ["`net` has 160 units in a layer, against a `max_units` of 100"]);
}

#[test]
fn a_broken_network_is_refused_with_its_cause() {
    let lab = Lab::new(json!({"parameters": [net(json!({"family": "cnn"}))]}));
    let (conv, dense) = (json!({"label": "conv3", "units": 8}), json!({"label": "fc", "units": 8}));
    let wired =
        |edges| json!({"nodes": ["input", conv, "max-pool", dense, "softmax", "output"], "edges": edges});
    for (graph, cause) in [
        (wired(json!([[0, 1], [1, 2], [2, 1], [2, 3], [3, 4], [4, 5]])), "1 -> 2 -> 1 form a cycle"),
        (
            wired(json!([[0, 1], [1, 3], [3, 4], [4, 5]])),
            "node 2 (`max-pool`) breaks the rule that the input",
        ),
        (
            wired(json!([[0, 1], [1, 2], [1, 3], [3, 4], [4, 5]])),
            "node 2 (`max-pool`) breaks the rule that the output",
        ),
        (
            wired(json!([[0, 1], [1, 2], [2, 3], [3, 4], [3, 5], [4, 5]])),
            "node 3 (`fc`) breaks the rule that only",
        ),
        (wired(json!([[0, 1], [1, 2], [1, 3], [2, 3], [3, 4], [4, 5]])), "images differ in size"),
        (wired(json!([[0, 3], [3, 1], [1, 2], [2, 4], [4, 5]])), "follows an `fc`"),
        (wired(json!([[0, 6]])), "leads beyond the 6 nodes"),
        (wired(json!([[0, 1], [0, 1]])), "listed twice"),
        (json!({"nodes": [], "edges": []}), "exactly one node the label `input`"),
        (json!({"nodes": vec!["input"; 257], "edges": []}), "at most 256 nodes"),
        (relu(8), "the label `relu` does not fit"),
        (chain(json!("conv3")), "needs `units`"),
        (chain(json!({"label": "conv3", "units": 8, "stride": 3})), "a `stride` of 1 or 2"),
        (json!(3), "give a graph"),
    ] {
        let problems = lab.optimizer.study().space().read(&parse(json!({"net": graph}))).unwrap_err();
        assert!(problems[0].message.contains(cause), "{problems:?} lacks {cause}");
    }
}

#[test]
fn limits_that_no_network_keeps_are_refused() {
    for (fields, field) in [
        (json!({"min_layers": 7}), "max_layers"),
        (json!({"min_layers": 5, "max_edges": 6}), "max_edges"),
        (json!({"min_units": 64, "max_units": 32}), "max_units"),
        (json!({"max_layers": 129}), "max_layers"),
        (json!({"family": "cnn", "labels": ["max-pool"]}), "labels"),
        (json!({"labels": ["conv3"]}), "labels"),
        (json!({"decision": "relu"}), "decision"),
        (json!({"max_halvings": 2}), "max_halvings"),
        (json!({"min": 1}), "min"),
        (json!({"fidelity": {"target": relu(8)}}), "fidelity"),
        (json!({"type": "int", "min": 1, "max": 2}), "max_layers"),
    ] {
        assert_eq!(refusal(json!({"parameters": [net(fields)]})).path, format!("parameters[0].{field}"));
    }
    let problem = refusal(json!({"parameters": [net(json!({}))], "constraints": ["net <= 3"]}));
    assert!(problem.message.contains("is an architecture"), "{problem}");
}
