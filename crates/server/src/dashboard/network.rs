//! A network as a column of its layers, with an arc for each edge.

use asktell_api::{Graph, Node};
use maud::{Markup, html};

use super::format::counted;

/// In pixels: the height of a row, and the room for the arcs and for the labels.
const ROW: usize = 22;
const ARCS: usize = 70;
const LABELS: usize = 170;

/// For a table's cell.
pub(super) fn summary(graph: &Graph) -> String {
    format!("{}, {}", counted(graph.nodes.len(), "node"), counted(graph.edges.len(), "edge"))
}

pub(super) fn drawing(graph: &Graph) -> Markup {
    let middle = |node: usize| node * ROW + ROW / 2;
    let arc = |[from, to]: [usize; 2]| {
        // An edge between neighbours is straight, and no arc leaves the picture.
        let bend = 4 * ARCS / (3 + from.abs_diff(to));
        format!("M{ARCS} {0}C{bend} {0} {bend} {1} {ARCS} {1}", middle(from), middle(to))
    };
    html! {
        svg.network width=(ARCS + LABELS) height=(ROW * graph.nodes.len()) role="img" aria-label=(summary(graph)) {
            title { (graph) }
            @for edge in &graph.edges { path d=(arc(*edge)) {} }
            @for (index, node) in graph.nodes.iter().enumerate() {
                circle cx=(ARCS) cy=(middle(index)) r="3.5" {}
                text x=(ARCS + 12) y=(middle(index)) { (caption(node)) }
            }
        }
    }
}

fn caption(node: &Node) -> String {
    let units = node.units.map(|units| format!(" {units}"));
    let stride = node.stride.map(|stride| format!(", stride {stride}"));
    [Some(node.label.clone()), units, stride].into_iter().flatten().collect()
}
