//! Checks the edges of a user's graph.

use std::collections::HashSet;

use asktell_model::graphs::Dag;

/// The error is in words for the user.
pub(super) fn links(nodes: usize, edges: &[[usize; 2]]) -> Result<Dag, String> {
    let mut seen = HashSet::new();
    for edge @ [from, to] in edges {
        if *from.max(to) >= nodes {
            return Err(format!("the edge [{from}, {to}] leads beyond the {nodes} nodes; count them from 0"));
        } else if !seen.insert(edge) {
            return Err(format!("the edge [{from}, {to}] is listed twice; remove one"));
        }
    }
    Dag::new(nodes, edges).map_err(|cycle| {
        let round: Vec<String> = cycle.iter().chain(cycle.first()).map(usize::to_string).collect();
        format!("the nodes {} form a cycle; remove one of its edges", round.join(" -> "))
    })
}
