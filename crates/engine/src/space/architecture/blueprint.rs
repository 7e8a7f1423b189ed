//! Layers and edges that are yet to be judged, and the rules that make them a network.

use asktell_api::{Graph, NetworkFamily, Node};
use asktell_model::graphs::Dag;

use super::label::{Kind, Label};
use crate::space::links::links;

/// Of a network that is told, within the study's limits or not.
const MOST_NODES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Layer {
    pub label: Label,
    /// Zero if the label has none.
    pub units: u32,
    pub is_strided: bool,
}

impl Layer {
    /// `units` are dropped if the label has none.
    pub fn new(label: Label, units: u32) -> Self {
        Self { label, units: if label.has_units() { units } else { 0 }, is_strided: false }
    }

    fn read(node: &Node, family: NetworkFamily) -> Result<Self, String> {
        let label = Label::named(&node.label, Label::all(family))?;
        let fault = match (node.units, node.stride) {
            _ if node.mass.is_some() => "gets its mass from its units; leave `mass` out",
            (None | Some(0), _) if label.has_units() => "needs `units` of 1 or more",
            (Some(_), _) if !label.has_units() => "has no `units`; leave them out",
            (_, Some(_)) if !label.is_convolution() => "has no `stride`; leave it out",
            (_, Some(0 | 3..)) => "takes a `stride` of 1 or 2",
            (units, stride) => {
                return Ok(Self { label, units: units.unwrap_or(0), is_strided: stride == Some(2) });
            }
        };
        Err(format!("`{}` {fault}", label.name()))
    }

    fn halves(self) -> bool {
        self.is_strided || self.label.kind() == Kind::Pool
    }
}

#[derive(Clone, Debug)]
pub(super) struct Blueprint {
    pub layers: Vec<Layer>,
    pub edges: Vec<[usize; 2]>,
}

/// What is known of a blueprint that keeps the rules.
#[derive(Clone, Debug)]
pub(super) struct Wiring {
    pub dag: Dag,
    /// How often each layer's image has been halved; `None` once it is flattened.
    pub halvings: Vec<Option<usize>>,
}

impl Blueprint {
    pub fn read(graph: &Graph, family: NetworkFamily) -> Result<Self, String> {
        if graph.nodes.len() > MOST_NODES {
            return Err(format!("a network has at most {MOST_NODES} nodes, not {}", graph.nodes.len()));
        }
        let layer =
            |(index, node)| Layer::read(node, family).map_err(|fault| format!("node {index}: {fault}"));
        let layers = graph.nodes.iter().enumerate().map(layer).collect::<Result<_, _>>()?;
        Ok(Self { layers, edges: graph.edges.clone() })
    }

    /// The hidden layers one after another.
    pub fn chain(hidden: impl IntoIterator<Item = Layer>, decision: Label) -> Self {
        let [input, ending @ ..] = [Label::INPUT, decision, Label::OUTPUT].map(|label| Layer::new(label, 0));
        let layers: Vec<Layer> = [input].into_iter().chain(hidden).chain(ending).collect();
        Self { edges: (1..layers.len()).map(|to| [to - 1, to]).collect(), layers }
    }

    pub fn graph(&self) -> Graph {
        let node = |layer: &Layer| Node {
            label: layer.label.name().to_owned(),
            units: layer.label.has_units().then_some(layer.units),
            stride: layer.is_strided.then_some(2),
            mass: None,
        };
        Graph { nodes: self.layers.iter().map(node).collect(), edges: self.edges.clone() }
    }

    pub fn hidden(&self) -> Vec<usize> {
        (0..self.layers.len()).filter(|node| self.layers[*node].label.is_hidden()).collect()
    }

    /// Only the layers in `order`, numbered in that order.
    pub fn renumbered(&self, order: &[usize]) -> Self {
        let mut places = vec![None; self.layers.len()];
        order.iter().enumerate().for_each(|(place, node)| places[*node] = Some(place));
        let mut edges: Vec<_> =
            self.edges.iter().filter_map(|[from, to]| Some([places[*from]?, places[*to]?])).collect();
        edges.sort_unstable();
        Self { layers: order.iter().map(|node| self.layers[*node]).collect(), edges }
    }

    /// The first broken rule, in words for the user, is the error.
    pub fn wiring(&self) -> Result<Wiring, String> {
        let dag = links(self.layers.len(), &self.edges)?;
        for end in [Label::INPUT, Label::OUTPUT] {
            let count = self.layers.iter().filter(|layer| layer.label == end).count();
            if count != 1 {
                return Err(format!("give exactly one node the label `{}`, not {count}", end.name()));
            }
        }
        let mut halvings = vec![None; self.layers.len()];
        for &node in &dag.order {
            let (layer, parents, children) = (self.layers[node], &dag.parents[node], &dag.children[node]);
            let kind = layer.label.kind();
            let image = parents.first().map_or(Some(0), |parent| halvings[*parent]);
            let is_spatial = kind == Kind::Pool || layer.label.is_convolution();
            let feeds_output = |child: &usize| self.layers[*child].label == Label::OUTPUT;
            let fault = if parents.is_empty() != (kind == Kind::Input) {
                "breaks the rule that the input, and no other node, has no parent; mend its edges"
            } else if children.is_empty() != (kind == Kind::Output) {
                "breaks the rule that the output, and no other node, has no child; mend its edges"
            } else if children.iter().any(|child| feeds_output(child) != (kind == Kind::Decision)) {
                "breaks the rule that only `linear` and `softmax` layers feed the output, and feed nothing else"
            } else if parents.iter().any(|parent| halvings[*parent] != image) {
                "has parents whose images differ in size; pool the larger ones first"
            } else if is_spatial && image.is_none() {
                "follows an `fc` layer, which leaves no image; move it before that"
            } else {
                let is_flat = matches!(kind, Kind::Dense | Kind::Decision);
                halvings[node] = image.filter(|_| !is_flat).map(|count| count + usize::from(layer.halves()));
                continue;
            };
            return Err(format!("node {node} (`{}`) {fault}", layer.label.name()));
        }
        Ok(Wiring { dag, halvings })
    }
}
