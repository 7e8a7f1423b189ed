use asktell_api::{NetworkFamily, Parameter};
use asktell_model::graphs::Otmann;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::blueprint::{Blueprint, Layer};
use super::label::{COSTS, Label};
use super::{Limits, Network};
use crate::space::Rng;
use crate::space::define::Faults;

fn chain(family: NetworkFamily, hidden: &[(&str, u32)]) -> Network {
    let layer =
        |(name, units): &(&str, u32)| Layer::new(Label::named(name, Label::all(family)).unwrap(), *units);
    Network::new(Blueprint::chain(hidden.iter().map(layer), Label::LINEAR), family).unwrap()
}

fn distance(a: &Network, b: &Network, weight: f64) -> f64 {
    Otmann::new(&COSTS).distances(a.profile(), b.profile(), [weight])[0]
}

fn limits(mut fields: Value) -> Limits {
    (fields["name"], fields["type"]) = (json!("net"), json!("architecture"));
    Limits::define(&serde_json::from_value::<Parameter>(fields).unwrap(), &mut Faults::default()).unwrap()
}

/// A line of descent that starts again from a chain now and then.
fn lineage(limits: &Limits, count: usize, rng: &mut Rng) -> Vec<Network> {
    let mut networks = vec![limits.chain(1.0, rng)];
    while networks.len() < count {
        let mutant = limits.mutant(&networks[networks.len() - 1], rng).filter(|_| networks.len() % 60 > 0);
        networks.push(mutant.unwrap_or_else(|| limits.chain(rng.random(), rng)));
    }
    networks
}

#[test]
fn small_chains_have_their_known_distances() {
    let [narrow, wide, tanh] =
        [("relu", 16), ("relu", 32), ("tanh", 16)].map(|own| chain(NetworkFamily::Mlp, &[own]));
    assert_eq!(distance(&narrow, &wide, 0.61), 16.0);
    assert_eq!(Otmann::new(&COSTS).normalized(narrow.profile(), wide.profile(), [0.1]), 16.0 / 648.0);
    assert_eq!(distance(&narrow, &tanh, 0.0), 4.0);
}

#[test]
fn convolutional_layers_have_their_masses_and_label_costs() {
    let network = |first, pool| chain(NetworkFamily::Cnn, &[(first, 50), (pool, 0), ("fc", 400)]);
    let base = network("conv3", "max-pool");
    // 50 for the convolution, 50 for the pool and 2000 for the dense layer, then a tenth of that at each end.
    assert_eq!(base.profile().mass(), 2100.0 + 3.0 * 210.0);
    for (first, pool, cost) in
        [("conv5", "max-pool", 0.2), ("res5", "max-pool", 0.28), ("conv3", "avg-pool", 0.5)]
    {
        assert!((distance(&base, &network(first, pool), 0.0) - 50.0 * cost).abs() < 1e-9, "{first} {pool}");
    }
}

#[test]
fn every_chain_and_mutant_keeps_the_limits() {
    let rng = &mut Rng::seed_from_u64(0);
    for fields in [
        json!({}),
        json!({"family": "cnn"}),
        json!({"family": "cnn", "labels": ["res3", "max-pool"], "max_halvings": 1, "min_layers": 4, "max_layers": 7}),
        json!({"family": "cnn", "labels": ["fc", "avg-pool"], "max_in_degree": 1}),
        json!({"labels": ["tanh"], "max_edges": 5, "max_units": 2, "decision": "softmax"}),
    ] {
        let limits = limits(fields.clone());
        for network in lineage(&limits, 400, rng) {
            let graph = network.graph();
            let again = Network::new(Blueprint::read(&graph, limits.family).unwrap(), limits.family).unwrap();
            assert!(again == network && limits.miss(&again).is_none(), "{fields}: {graph}");
            assert!(graph.edges.iter().all(|[from, to]| from < to), "{graph}");
        }
    }
}

#[test]
fn mutation_reaches_branches_strides_and_every_label() {
    let limits = limits(json!({"family": "cnn"}));
    let networks = lineage(&limits, 400, &mut Rng::seed_from_u64(1));
    let layers = || networks.iter().flat_map(|network| &network.blueprint.layers);
    assert!(limits.labels.iter().all(|label| layers().any(|layer| layer.label == *label)));
    assert!(layers().any(|layer| layer.is_strided));
    assert!(networks.iter().any(|network| network.blueprint.edges.len() > network.nodes() + 8));
}

#[test]
fn evolved_networks_keep_the_metric_and_ignore_numbering() {
    let rng = &mut Rng::seed_from_u64(2);
    for family in ["mlp", "cnn"] {
        let limits = limits(json!({"family": family}));
        for [a, b, _, _, c] in lineage(&limits, 100, rng).array_windows() {
            let mut order: Vec<usize> = (0..a.nodes()).collect();
            order.shuffle(rng);
            let twin = Network::new(a.blueprint.renumbered(&order), limits.family).unwrap();
            let [same, ab, ba, bc, ac] =
                [(a, &twin), (a, b), (b, a), (b, c), (a, c)].map(|(x, y)| distance(x, y, 0.25));
            let rounding = 1e-10 * (a.profile().mass() + b.profile().mass() + c.profile().mass());
            assert!(twin == *a && a != b, "{}", a.graph());
            assert!(
                same < rounding && (ab - ba).abs() < rounding && ac < ab + bc + rounding,
                "{}",
                a.graph()
            );
        }
    }
}
