//! Optimal transport in which mass may stay unmatched, solved exactly by the network simplex method.
//!
//! Rows supply and columns demand. A root, which stands for the dummy on either side, takes or gives the rest
//! at no cost. The basis is a tree that hangs from it. Arcs run out of rows and into columns, so a node's kind
//! gives the direction of the arc to its parent. The tree stays strongly feasible (Cunningham 1976), which rules
//! out cycling however many masses are equal.

/// A reduced cost above minus this is rounding error.
const TOLERANCE: f64 = 1e-11;
const NONE: usize = usize::MAX;

#[derive(Clone, Copy)]
struct Node {
    parent: usize,
    first_child: usize,
    next: usize,
    previous: usize,
    depth: usize,
    /// On the arc to or from the parent.
    flow: f64,
    cost: f64,
}

/// One pair of masses, for which several costs can be solved, each from the plan of the last.
#[derive(Default)]
pub struct Transport {
    rows: usize,
    /// The rows, then the columns, then the root.
    nodes: Vec<Node>,
    /// Those of a basic arc's ends add up to its cost.
    potentials: Vec<f64>,
}

impl Transport {
    /// Starts with nothing matched. All masses are above zero.
    pub fn reset(&mut self, supplies: &[f64], demands: &[f64]) {
        let loose = |flow| Node {
            parent: NONE,
            first_child: NONE,
            next: NONE,
            previous: NONE,
            depth: 0,
            flow,
            cost: 0.0,
        };
        self.rows = supplies.len();
        self.nodes.clear();
        self.nodes.extend(supplies.iter().chain(demands).chain(&[0.0]).map(|mass| loose(*mass)));
        self.potentials.clear();
        self.potentials.resize(self.nodes.len(), 0.0);
        (0..self.root()).for_each(|node| self.attach(node, self.root()));
    }

    /// The least sum of cost times matched mass, which is at most zero. `costs` has one row after another.
    pub fn solve(&mut self, costs: &[f64]) -> f64 {
        let (rows, root) = (self.rows, self.root());
        let (columns, nothing) = (root - rows, vec![0.0; root - rows]);
        for node in 0..root {
            let parent = self.nodes[node].parent;
            if parent != root {
                self.nodes[node].cost = costs[node.min(parent) * columns + node.max(parent) - rows];
            }
        }
        self.refresh(root);
        let (mut row, mut settled) = (0, 0);
        while settled <= rows {
            let (tail, own) =
                if row < rows { (row, &costs[row * columns..][..columns]) } else { (root, &nothing[..]) };
            let (mut lowest, mut head) = (0.0, root);
            for (column, (cost, potential)) in own.iter().zip(&self.potentials[rows..]).enumerate() {
                if cost - potential < lowest {
                    (lowest, head) = (cost - potential, rows + column);
                }
            }
            settled += 1;
            if lowest - self.potentials[tail] < -TOLERANCE {
                self.pivot(tail, head, if head == root { 0.0 } else { own[head - rows] });
                settled = 0;
            }
            row = if row == rows { 0 } else { row + 1 };
        }
        self.nodes.iter().map(|node| node.flow * node.cost).sum()
    }

    fn root(&self) -> usize {
        self.nodes.len() - 1
    }

    /// Sends as much as possible round the cycle that the arc closes, and drops the last arc that blocks it.
    fn pivot(&mut self, tail: usize, head: usize, cost: f64) {
        let (mut behind, mut ahead) = (tail, head);
        let (mut before, mut after) = ((f64::INFINITY, NONE), (f64::INFINITY, NONE));
        while behind != ahead {
            if self.nodes[behind].depth >= self.nodes[ahead].depth {
                if behind < self.rows && self.nodes[behind].flow < before.0 {
                    before = (self.nodes[behind].flow, behind);
                }
                behind = self.nodes[behind].parent;
            } else {
                if ahead >= self.rows && self.nodes[ahead].flow <= after.0 {
                    after = (self.nodes[ahead].flow, ahead);
                }
                ahead = self.nodes[ahead].parent;
            }
        }
        let ((amount, leaving), top, mut parent) =
            if after.0 <= before.0 { (after, head, tail) } else { (before, tail, head) };
        for (mut node, change) in [(tail, -amount), (head, amount)] {
            while node != behind {
                self.nodes[node].flow += if node < self.rows { change } else { -change };
                node = self.nodes[node].parent;
            }
        }
        // The path from the new arc up to the dropped one turns upside down.
        let (mut node, mut arc) = (top, (amount, cost));
        while parent != leaving {
            let old = self.nodes[node];
            self.detach(node);
            self.attach(node, parent);
            (self.nodes[node].flow, self.nodes[node].cost) = arc;
            (parent, node, arc) = (node, old.parent, (old.flow, old.cost));
        }
        self.refresh(top);
    }

    fn detach(&mut self, node: usize) {
        let Node { parent, next, previous, .. } = self.nodes[node];
        match previous {
            NONE => self.nodes[parent].first_child = next,
            _ => self.nodes[previous].next = next,
        }
        if next != NONE {
            self.nodes[next].previous = previous;
        }
    }

    fn attach(&mut self, node: usize, parent: usize) {
        let next = std::mem::replace(&mut self.nodes[parent].first_child, node);
        self.nodes[node] = Node { parent, next, previous: NONE, ..self.nodes[node] };
        if next != NONE {
            self.nodes[next].previous = node;
        }
    }

    /// Sets the potentials and depths from `top` down.
    fn refresh(&mut self, top: usize) {
        let mut node = top;
        loop {
            let Node { parent, first_child, cost, .. } = self.nodes[node];
            if parent != NONE {
                self.potentials[node] = cost - self.potentials[parent];
                self.nodes[node].depth = self.nodes[parent].depth + 1;
            }
            if first_child != NONE {
                node = first_child;
                continue;
            }
            while node != top && self.nodes[node].next == NONE {
                node = self.nodes[node].parent;
            }
            if node == top {
                return;
            }
            node = self.nodes[node].next;
        }
    }
}
