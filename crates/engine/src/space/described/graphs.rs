//! Categories that are graphs, compared by the OTMANN distance.

use std::cmp::Reverse;

use asktell_api::{FieldProblem, Graph, Value};
use asktell_model::graphs::{LabelCosts, Layer, Otmann, Profile};
use indexmap::IndexMap;

use super::{Survey, for_each_value};
use crate::space::define::Faults;
use crate::space::descriptors::Descriptors;
use crate::space::links::links;

const MOST_NODES: usize = 128;
const MOST_NODES_IN_ALL: usize = 150_000;
const MOST_LABELS: usize = 1000;
const MASSES: std::ops::RangeInclusive<f64> = 1e-12..=1e12;
/// Paths are also counted in the nodes of each of so many commonest labels.
const MOST_GROUPS: usize = 12;
/// The weights of position against labels over which the published kernel sums.
const STRUCTURE_WEIGHTS: [f64; 4] = [0.1, 0.25, 0.61, 1.5];
const COORDINATES: usize = 12;
/// About how many pairs of nodes can be matched in three seconds.
const BUDGET: usize = 20_000_000;

/// How many nodes have each label, the commonest first.
type Labels<'a> = IndexMap<&'a str, usize>;
type GivenCosts = IndexMap<String, IndexMap<String, f64>>;

pub(in crate::space) fn describe(
    given: &IndexMap<String, Graph>,
    costs: Option<&GivenCosts>,
    values: &IndexMap<String, Value>,
    faults: &mut Faults,
) -> Option<Descriptors> {
    let graphs = for_each_value("graphs", given, values, faults)?;
    let mut labels = Labels::new();
    given
        .values()
        .flat_map(|graph| &graph.nodes)
        .for_each(|node| *labels.entry(&node.label).or_default() += 1);
    labels.sort_by_key(|label, count| (Reverse(*count), *label));
    let is_within = labels.len() <= MOST_LABELS && labels.values().sum::<usize>() <= MOST_NODES_IN_ALL;
    let remedy = format!("give at most {MOST_NODES_IN_ALL} nodes and {MOST_LABELS} different labels in all");
    faults.require(is_within, "graphs", remedy).then_some(())?;
    let costs = label_costs(costs.unwrap_or(&GivenCosts::new()), &labels, faults)?;
    let read = |(name, graph)| faults.check(&format!("graphs.{name}"), profile(graph, &labels));
    let profiles: Vec<Profile> = graphs.into_iter().map(read).collect::<Option<_>>()?;

    let pairs: usize = profiles.iter().map(|own| own.layers().pow(2)).sum();
    let mut otmann = Otmann::new(&costs);
    let survey = Survey::new(profiles.len(), BUDGET / pairs, |a, b| {
        otmann.normalized(&profiles[a], &profiles[b], STRUCTURE_WEIGHTS)
    });
    Some(survey.descriptors(COORDINATES))
}

/// A graph may have any number of sources and sinks, and parts that are not connected.
fn profile(graph: &Graph, labels: &Labels) -> Result<Profile, String> {
    if !(1..=MOST_NODES).contains(&graph.nodes.len()) {
        return Err(format!("give between 1 and {MOST_NODES} nodes, not {}", graph.nodes.len()));
    }
    let mut layers = Vec::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        let mass = node.mass.unwrap_or(1.0);
        if node.units.or(node.stride).is_some() {
            return Err(format!(
                "node {index}: only an `architecture` has `units` and a `stride`; give a `mass`"
            ));
        } else if !MASSES.contains(&mass) {
            return Err(format!(
                "node {index}: give a `mass` from {:e} to {:e}",
                MASSES.start(),
                MASSES.end()
            ));
        }
        let label = labels.get_index_of(node.label.as_str()).expect("all labels were counted");
        layers.push(Layer { label, mass, group: (label < MOST_GROUPS).then_some(label) });
    }
    Ok(Profile::new(&layers, &links(layers.len(), &graph.edges)?, labels.len().min(MOST_GROUPS)))
}

fn label_costs(given: &GivenCosts, labels: &Labels, faults: &mut Faults) -> Option<LabelCosts> {
    let cost = |a: &str, b: &str| given.get(a)?.get(b).copied();
    for (a, b, own) in given.iter().flat_map(|(a, row)| row.iter().map(move |(b, own)| (a, b, *own))) {
        let fault = match [a, b].into_iter().find(|label| !labels.contains_key(label.as_str())) {
            Some(label) => FieldProblem::unknown("", "label", label, labels.keys().copied()).message,
            None if own < 0.0 => "cannot be negative; give 0 for labels that are alike".to_owned(),
            None if a == b && own != 0.0 => "equal labels cost nothing; leave it out".to_owned(),
            None if cost(b, a).is_some_and(|other| other != own) => {
                format!("differs from `label_costs.{b}.{a}`; give each pair once")
            }
            None => continue,
        };
        faults.add(format!("label_costs.{a}.{b}"), fault);
        return None;
    }
    let names: Vec<&str> = labels.keys().copied().collect();
    Some(LabelCosts::new(names.len(), |a, b| {
        cost(names[a], names[b]).or(cost(names[b], names[a])).unwrap_or(1.0)
    }))
}
