/// The links of a directed graph that has no cycle.
#[derive(Clone, Debug)]
pub struct Dag {
    pub parents: Vec<Vec<usize>>,
    pub children: Vec<Vec<usize>>,
    /// Every node, after its parents.
    pub order: Vec<usize>,
}

impl Dag {
    /// The ends of `edges` are below `nodes`. The error is the nodes of one cycle, in order.
    pub fn new(nodes: usize, edges: &[[usize; 2]]) -> Result<Self, Vec<usize>> {
        let (mut parents, mut children) = (vec![Vec::new(); nodes], vec![Vec::new(); nodes]);
        for &[from, to] in edges {
            children[from].push(to);
            parents[to].push(from);
        }
        let mut awaited: Vec<usize> = parents.iter().map(Vec::len).collect();
        let mut ready: Vec<usize> = (0..nodes).rev().filter(|node| awaited[*node] == 0).collect();
        let mut order = Vec::with_capacity(nodes);
        while let Some(node) = ready.pop() {
            order.push(node);
            for &child in children[node].iter().rev() {
                awaited[child] -= 1;
                ready.extend((awaited[child] == 0).then_some(child));
            }
        }
        let Some(mut node) = awaited.iter().position(|count| *count > 0) else {
            return Ok(Self { parents, children, order });
        };
        // Each node that is left has a parent that is left, so walking back must come round.
        let mut walk = Vec::new();
        while !walk.contains(&node) {
            walk.push(node);
            node = *parents[node].iter().find(|parent| awaited[**parent] > 0).expect("it awaits one");
        }
        Err(std::iter::once(node).chain(walk.into_iter().rev().take_while(|other| *other != node)).collect())
    }
}
