//! The geometry of trade-offs. A point has one gain per objective, and larger is better.

mod boxes;
#[cfg(test)]
mod tests;

use asktell_model::{normal, sobol_point, stats};

pub(crate) use boxes::Boxes;

/// A hypervolume that needs more boxes than this is estimated.
const MOST_BOXES: usize = 20_000;
/// The estimate follows about this many rays times points.
const RAY_WORK: usize = 4_000_000;
/// A default reference point lies this share of the front's range beyond its worst values.
const MARGIN: f64 = 0.1;

/// `first` is at least as good as `second` in every objective.
pub(crate) fn covers(first: &[f64], second: &[f64]) -> bool {
    first.iter().zip(second).all(|(first, second)| first >= second)
}

/// The indices of the points that no other beats, best first by the first objective. Of equal points, only
/// the earliest counts.
pub(crate) fn front(points: &[Vec<f64>]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.sort_by(|a, b| {
        let mut orders = points[*b].iter().zip(&points[*a]).map(|(b, a)| (b + 0.0).total_cmp(&(a + 0.0)));
        orders.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
    });
    let mut front: Vec<usize> = Vec::new();
    for index in order {
        if !front.iter().rev().any(|kept| covers(&points[*kept], &points[index])) {
            front.push(index);
        }
    }
    front
}

/// The points that no other beats.
pub(crate) fn unbeaten(points: &[Vec<f64>]) -> Vec<Vec<f64>> {
    front(points).into_iter().map(|index| points[index].clone()).collect()
}

/// The lowest and the highest of one coordinate.
pub(crate) fn extent(points: &[Vec<f64>], axis: usize) -> [f64; 2] {
    stats::extent(points.iter().map(|point| point[axis]))
}

/// A reference a little worse than the whole of a front. `spread` stands in for a range of zero.
pub(crate) fn reference_below([worst, best]: [f64; 2], spread: f64) -> f64 {
    worst - MARGIN * if best > worst { best - worst } else { spread }
}

/// The volume between `reference` and a front, and whether it is exact.
pub(crate) fn hypervolume(front: &[Vec<f64>], reference: &[f64]) -> (f64, bool) {
    match Boxes::around(front, reference, MOST_BOXES) {
        Some(boxes) => (boxes.dominated_volume(), true),
        None => (estimated_hypervolume(front, reference), false),
    }
}

/// The mean of a power of how far the front lies along rays from the reference (Golovin and Zhang 2020),
/// over that mean for the box around the front.
fn estimated_hypervolume(front: &[Vec<f64>], reference: &[f64]) -> f64 {
    let sides: Vec<f64> = (0..reference.len()).map(|axis| extent(front, axis)[1] - reference[axis]).collect();
    let (mut pace, mut inside, mut whole) = (vec![0.0; sides.len()], 0.0, 0.0);
    for ray in 0..(RAY_WORK / front.len()).clamp(1 << 10, 1 << 15) {
        sobol_point(ray as u64, 0, &mut pace);
        pace.iter_mut().for_each(|pace| *pace = normal::quantile(0.5 + 0.5 * *pace).recip());
        let length = pace.iter().map(|pace| pace.powi(-2)).sum::<f64>().sqrt();
        let reach = |point: &Vec<f64>| {
            let along = |axis: usize| pace[axis] * (point[axis] - reference[axis]) / sides[axis];
            (0..sides.len()).map(along).fold(f64::INFINITY, f64::min)
        };
        let power = |reach: f64| (length * reach).powi(sides.len() as i32);
        inside += power(front.iter().map(reach).fold(0.0, f64::max));
        whole += power(pace.iter().copied().fold(f64::INFINITY, f64::min));
    }
    sides.iter().product::<f64>() * inside / whole
}
