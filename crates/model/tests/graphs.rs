//! OTMANN against a linear program, and the embedding against Euclidean geometry.

use asktell_model::graphs::{Dag, LabelCosts, Layer, Otmann, Profile};
use asktell_model::{Embedding, Rng};
use microlp::{ComparisonOp, OptimizationDirection, Problem};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

const WEIGHTS: [f64; 5] = [0.0, 0.1, 0.25, 0.61, 1.5];
const GROUPS: usize = 2;

struct Graph {
    layers: Vec<Layer>,
    edges: Vec<[usize; 2]>,
}

/// Labels 0 to 2 lie on a line, and 3 matches only itself.
fn label_cost(a: usize, b: usize) -> f64 {
    if a != b && a.max(b) == 3 { f64::INFINITY } else { 0.3 * a.abs_diff(b) as f64 }
}

impl Graph {
    /// Equal masses make the transport problem as degenerate as it can be.
    fn random(has_equal_masses: bool, rng: &mut Rng) -> Self {
        let count = rng.random_range(1..14);
        let layer = |_| {
            let (label, mass) = (rng.random_range(0..4), 1e3f64.powf(rng.random()));
            Layer {
                label,
                mass: if has_equal_masses { 1.0 } else { mass },
                group: (label < GROUPS).then_some(label),
            }
        };
        let layers = (0..count).map(layer).collect();
        let pairs = (0..count).flat_map(|to| (0..to).map(move |from| [from, to]));
        Self { layers, edges: pairs.filter(|_| rng.random_bool(0.3)).collect() }
    }

    fn profile(&self) -> Profile {
        Profile::new(&self.layers, &Dag::new(self.layers.len(), &self.edges).unwrap(), GROUPS)
    }

    /// By the recursive definition. `end` is the end of an edge that it walks to.
    fn length(&self, node: usize, group: Option<usize>, end: usize, summary: usize) -> f64 {
        let links = self.edges.iter().filter(|edge| edge[1 - end] == node);
        let mut beyond: Vec<f64> = links.map(|edge| self.length(edge[end], group, end, summary)).collect();
        beyond.sort_by(f64::total_cmp);
        let mean = beyond.iter().sum::<f64>() / beyond.len().max(1) as f64;
        let rest = [beyond.first(), beyond.last(), Some(&mean)][summary].copied().unwrap_or(0.0);
        rest + f64::from(group.is_none() || self.layers[node].group == group)
    }

    fn position(&self, node: usize) -> Vec<f64> {
        let ways = [None, Some(0), Some(1)].into_iter().flat_map(|group| (0..6).map(move |way| (group, way)));
        ways.map(|(group, way)| self.length(node, group, way % 2, way / 2)).collect()
    }
}

fn linear_program(a: &Graph, b: &Graph, weight: f64) -> f64 {
    let mut problem = Problem::new(OptimizationDirection::Minimize);
    let layers: Vec<&Layer> = a.layers.iter().chain(&b.layers).collect();
    let mut sums: Vec<_> =
        layers.iter().map(|_| vec![(problem.add_var(1.0, (0.0, f64::INFINITY)), 1.0)]).collect();
    for (row, own) in a.layers.iter().enumerate() {
        for (column, other) in b.layers.iter().enumerate() {
            let gaps = a.position(row).into_iter().zip(b.position(column)).map(|(x, y)| (x - y).abs());
            let cost = label_cost(own.label, other.label) + weight * gaps.sum::<f64>() / 18.0;
            if cost.is_finite() {
                let matched = problem.add_var(cost, (0.0, f64::INFINITY));
                [row, a.layers.len() + column].into_iter().for_each(|end| sums[end].push((matched, 1.0)));
            }
        }
    }
    for (sum, layer) in sums.iter().zip(layers) {
        problem.add_constraint(&sum[..], ComparisonOp::Eq, layer.mass);
    }
    problem.solve().unwrap().into_solution().unwrap().objective()
}

fn distances(a: &Graph, b: &Graph) -> [f64; 5] {
    Otmann::new(&LabelCosts::new(4, label_cost)).distances(&a.profile(), &b.profile(), WEIGHTS)
}

#[test]
fn the_distance_is_the_optimum_of_its_linear_program() {
    let mut rng = Rng::seed_from_u64(0);
    for case in 0..60 {
        let [a, b] = [(); 2].map(|()| Graph::random(case % 2 == 0, &mut rng));
        for (weight, found) in WEIGHTS.into_iter().zip(distances(&a, &b)) {
            let exact = linear_program(&a, &b, weight);
            assert!((found - exact).abs() < 1e-9 * (1.0 + exact), "case {case}: {found} against {exact}");
        }
    }
}

#[test]
fn the_distance_is_a_metric_and_ignores_numbering() {
    let mut rng = Rng::seed_from_u64(1);
    for case in 0..500 {
        let [a, b, c] = [(); 3].map(|()| Graph::random(case % 2 == 0, &mut rng));
        let mut places: Vec<usize> = (0..a.layers.len()).collect();
        places.shuffle(&mut rng);
        let mut twin = Graph {
            layers: a.layers.clone(),
            edges: a.edges.iter().map(|edge| edge.map(|end| places[end])).collect(),
        };
        places.iter().zip(&a.layers).for_each(|(place, layer)| twin.layers[*place] = *layer);
        let [ab, ba, bc, ac, same, twin_b] =
            [(&a, &b), (&b, &a), (&b, &c), (&a, &c), (&a, &twin), (&twin, &b)].map(|(x, y)| distances(x, y));
        for at in 0..WEIGHTS.len() {
            let misses =
                [same[at], (ab[at] - ba[at]).abs(), (ab[at] - twin_b[at]).abs(), ac[at] - ab[at] - bc[at]];
            assert!(misses.iter().all(|miss| *miss < 1e-8), "case {case}: {misses:?}");
        }
    }
}

#[test]
fn a_cycle_is_named() {
    assert_eq!(Dag::new(5, &[[4, 1], [1, 2], [2, 3], [3, 1], [3, 0]]).unwrap_err(), [3, 1, 2]);
    assert_eq!(Dag::new(1, &[[0, 0]]).unwrap_err(), [0]);
}

#[test]
fn an_embedding_restores_euclidean_distances_beyond_its_landmarks() {
    let mut rng = Rng::seed_from_u64(2);
    let square = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
    // The landmarks are the first twenty, and span three of the four dimensions.
    let points: Vec<[f64; 4]> = (0..22)
        .map(|index| [rng.random(), rng.random(), rng.random(), if index == 21 { 0.7 } else { 0.0 }])
        .collect();
    let rows: Vec<Vec<f64>> =
        points.iter().map(|a| points[..20].iter().map(|b| square(a, b)).collect()).collect();
    let embedding = Embedding::new(&rows[..20], 8);
    let places: Vec<Vec<f64>> = rows.iter().map(|row| embedding.place(row)).collect();
    assert_eq!(places[0].len(), 3);
    for (point, place) in points.iter().zip(&places).take(21) {
        assert!((square(place, &places[20]) - square(point, &points[20])).abs() < 1e-9);
    }
    assert!((embedding.remainder(&rows[21], &places[21]) - 0.7).abs() < 1e-9);
}
