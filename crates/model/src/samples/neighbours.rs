//! Exact distances to k-th nearest neighbours. Eight points that lie together walk a k-d tree at once, which in
//! many dimensions comes down to a vectorized scan.

use fearless_simd::prelude::*;

use crate::Features;
use crate::features::Packed;
use crate::lanes::{Block, Lanes, WIDTH, load, splat, vectorized};

/// A node with more points than this is searched through its halves.
const LEAF: usize = 16;

#[derive(Clone, Debug)]
struct Node {
    points: std::ops::Range<usize>,
    /// The lowest and highest value in each column.
    bounds: Vec<[f64; 2]>,
    split: Option<Split>,
}

#[derive(Clone, Copy, Debug)]
struct Split {
    column: usize,
    at: f64,
    halves: [usize; 2],
}

#[derive(Clone, Debug)]
pub(super) struct Tree {
    /// In the order of the leaves.
    points: Features,
    packed: Packed,
    /// The root is last.
    nodes: Vec<Node>,
}

impl Tree {
    pub fn new(points: &Features) -> Self {
        let (mut rows, mut nodes): (Vec<&[f64]>, _) = (points.rows().collect(), Vec::new());
        grow(&mut rows, 0, &mut nodes);
        let points = Features::from_rows(points.width(), rows);
        Self { packed: Packed::new(&points), points, nodes }
    }

    pub fn points(&self) -> &Features {
        &self.points
    }

    /// The squared distance from each point of `queries` to the `k`-th nearest here.
    pub fn squared_distances(&self, queries: &Self, k: usize) -> Vec<f64> {
        let count = queries.points.len();
        let (mut found, mut nearest, mut stack) =
            (Vec::with_capacity(count), vec![[0.0; WIDTH]; k], Vec::new());
        for group in 0..count.div_ceil(WIDTH) {
            let used = (count - group * WIDTH).min(WIDTH);
            // A lane of padding has its neighbours already, and so never prolongs the search.
            nearest.fill(std::array::from_fn(|lane| if lane < used { f64::INFINITY } else { 0.0 }));
            vectorized!(simd => self.search(simd, queries.packed.group(group), &mut nearest, &mut stack));
            found.extend(&nearest[k - 1][..used]);
        }
        found
    }

    #[inline(always)]
    fn search<S: Simd>(&self, simd: S, queries: &[Block], nearest: &mut [Block], stack: &mut Vec<usize>) {
        let (zero, last) = (splat(simd, 0.0), nearest.len() - 1);
        stack.push(self.nodes.len() - 1);
        while let Some(index) = stack.pop() {
            let (node, mut squares) = (&self.nodes[index], zero);
            for (query, [low, high]) in queries.iter().zip(&node.bounds) {
                let query = load(simd, query);
                let gap = (query - *high).max(-(query - *low)).max(zero);
                squares = gap.mul_add(gap, squares);
            }
            if !squares.simd_lt(load(simd, &nearest[last])).any_true() {
                continue;
            }
            if let Some(Split { column, at, halves: [lower, upper] }) = node.split {
                stack.extend(if queries[column][0] < at { [upper, lower] } else { [lower, upper] });
                continue;
            }
            for point in node.points.clone() {
                let mut squares = zero;
                for (query, value) in queries.iter().zip(self.points.row(point)) {
                    let gap = load(simd, query) - *value;
                    squares = gap.mul_add(gap, squares);
                }
                insert(simd, squares, nearest);
            }
        }
    }
}

/// Keeps each lane's smallest numbers in order.
#[inline(always)]
fn insert<S: Simd>(simd: S, mut new: Lanes<S>, nearest: &mut [Block]) {
    for held in nearest {
        let old = load(simd, held);
        *held = old.min(new).to_array();
        new = old.max(new);
    }
}

/// Orders `rows`, which start at place `first`, adds their nodes, and returns the index of the topmost.
fn grow(rows: &mut [&[f64]], first: usize, nodes: &mut Vec<Node>) -> usize {
    let bounds: Vec<[f64; 2]> =
        (0..rows[0].len()).map(|column| crate::stats::extent(rows.iter().map(|row| row[column]))).collect();
    let extent = |column: &usize| bounds[*column][1] - bounds[*column][0];
    let column = (0..bounds.len()).max_by(|a, b| extent(a).total_cmp(&extent(b))).expect("there is a column");
    // Halving at whole groups keeps the points of a group together, down to the groups within a leaf.
    let middle = rows.len().div_ceil(WIDTH) / 2 * WIDTH;
    let at = rows.select_nth_unstable_by(middle, |a, b| a[column].total_cmp(&b[column])).1[column];
    let split = (rows.len() > LEAF).then(|| {
        let (lower, upper) = rows.split_at_mut(middle);
        Split { column, at, halves: [grow(lower, first, nodes), grow(upper, first + middle, nodes)] }
    });
    nodes.push(Node { points: first..first + rows.len(), bounds, split });
    nodes.len() - 1
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn distances_match_a_plain_scan() {
        let mut rng = crate::Rng::seed_from_u64(0);
        for (width, sizes, k) in [(1, [37, 300], 5), (2, [203, 6], 6), (3, [64, 129], 1), (9, [5, 90], 12)] {
            // Coarse values make many ties.
            let mut point = |_| Vec::from_iter((0..width).map(|_| f64::from(rng.random_range(0..40))));
            let [from, to] =
                sizes.map(|size| Tree::new(&Features::from_rows(width, (0..size).map(&mut point))));
            for (query, found) in from.points.rows().zip(to.squared_distances(&from, k)) {
                let square = |other: &[f64]| query.iter().zip(other).map(|(a, b)| (a - b).powi(2)).sum();
                let mut all: Vec<f64> = to.points.rows().map(square).collect();
                all.sort_by(f64::total_cmp);
                assert_eq!(found, all[k - 1]);
            }
        }
    }
}
