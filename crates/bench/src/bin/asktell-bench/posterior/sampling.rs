//! What sampling needs for the same divergence. It is given every advantage: Metropolis knows the true
//! covariance, the better of two density estimates counts, and only the cells that hold the mass are compared.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::GOAL;
use super::target::{Target, numbers};

const MOST_EVALUATIONS: usize = 200_000;
/// The divergence is checked each time the evaluations have grown by this factor.
const GROWTH: f64 = 1.15;
/// Kernels have this share of the samples' spread. With all of it, the estimate is one Gaussian.
const BANDWIDTHS: [f64; 2] = [1.0, 0.6];

type Weighted = Vec<(Vec<f64>, f64)>;

/// Random-walk Metropolis from a random start. The first fifth of the chain is dropped.
pub fn metropolis(target: &Target, seed: u64) -> Option<usize> {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let truth: Weighted = target
        .cells
        .iter()
        .zip(&target.logs)
        .take(target.massive)
        .map(|(cell, log)| (numbers(cell), log.exp()))
        .collect();
    let (factor, scale) = (shape(&truth).1, 2.38 / (target.bounds.len() as f64).sqrt());
    let mut chain = vec![uniform(target, rng)];
    let mut evaluations = 1;
    first_within_goal(target, |wanted| {
        while evaluations < wanted {
            let (x, log) = chain[chain.len() - 1].clone();
            let normals: Vec<f64> = x.iter().map(|_| rng.sample(StandardNormal)).collect();
            let moved: Vec<f64> =
                x.iter().zip(&factor).map(|(x, row)| x + scale * dot(row, &normals)).collect();
            let is_inside = moved.iter().zip(&target.bounds).all(|(x, (min, max))| (min..=max).contains(&x));
            evaluations += usize::from(is_inside);
            let proposed = if is_inside { (target.function)(&moved) } else { f64::NEG_INFINITY };
            chain.push(if rng.random::<f64>().ln() < proposed - log { (moved, proposed) } else { (x, log) });
        }
        chain[chain.len() / 5..]
            .chunk_by(|a, b| a == b)
            .map(|stay| (stay[0].0.clone(), stay.len() as f64))
            .collect()
    })
}

/// Uniform points, weighted by their likelihood.
pub fn random(target: &Target, seed: u64) -> Option<usize> {
    let (rng, mut points) = (&mut ChaCha8Rng::seed_from_u64(seed), Vec::new());
    first_within_goal(target, |wanted| {
        points.resize_with(wanted, || uniform(target, rng));
        let top = points.iter().map(|(_, log)| *log).fold(f64::MIN, f64::max);
        points
            .iter()
            .filter(|(_, log)| *log > top - 10.0)
            .map(|(x, log)| (x.clone(), (log - top).exp()))
            .collect()
    })
}

fn uniform(target: &Target, rng: &mut ChaCha8Rng) -> (Vec<f64>, f64) {
    let x: Vec<f64> = target.bounds.iter().map(|(min, max)| rng.random_range(*min..*max)).collect();
    let log = (target.function)(&x);
    (x, log)
}

fn first_within_goal(target: &Target, mut samples_after: impl FnMut(usize) -> Weighted) -> Option<usize> {
    let mut counts =
        (0..).map(|step| (50.0 * GROWTH.powi(step)) as usize).take_while(|count| *count <= MOST_EVALUATIONS);
    let cells: Vec<Vec<f64>> = target.cells[..target.massive].iter().map(numbers).collect();
    counts.find(|count| {
        let samples = samples_after(*count);
        let (centre, factor) = shape(&samples);
        let [points, cells] = [samples.iter().map(|(x, _)| x).collect::<Vec<_>>(), cells.iter().collect()]
            .map(|points| points.into_iter().map(|x| whitened(x, &centre, &factor)).collect::<Vec<_>>());
        BANDWIDTHS.iter().any(|width| {
            // Kernels are drawn in towards the centre, so that the estimate keeps the samples' covariance.
            let (pull, used) = ((1.0 - width * width).sqrt(), if *width < 1.0 { points.len() } else { 1 });
            let density = |cell: &Vec<f64>| {
                let kernel =
                    |x: &Vec<f64>| (pull * (dot(cell, x) - 0.5 * pull * dot(x, x)) / (width * width)).exp();
                let sum: f64 =
                    points[..used].iter().zip(&samples).map(|(x, (_, weight))| weight * kernel(x)).sum();
                sum.ln() - 0.5 * dot(cell, cell) / (width * width)
            };
            target.divergence(&cells.iter().map(density).collect::<Vec<_>>()) <= GOAL
        })
    })
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

/// The mean, and the rows of the covariance's lower Cholesky factor.
fn shape(samples: &Weighted) -> (Vec<f64>, Vec<Vec<f64>>) {
    let total: f64 = samples.iter().map(|(_, weight)| weight).sum();
    let average =
        |of: &dyn Fn(&[f64]) -> f64| samples.iter().map(|(x, weight)| weight * of(x)).sum::<f64>() / total;
    let centre: Vec<f64> = (0..samples[0].0.len()).map(|axis| average(&|x| x[axis])).collect();
    let mut factor: Vec<Vec<f64>> = Vec::new();
    for axis in 0..centre.len() {
        let covariance = |other: usize| average(&|x| (x[axis] - centre[axis]) * (x[other] - centre[other]));
        let mut row = whitened(&(0..axis).map(covariance).collect::<Vec<_>>(), &vec![0.0; axis], &factor);
        row.push((covariance(axis) - dot(&row, &row)).max(1e-18).sqrt());
        factor.push(row);
    }
    (centre, factor)
}

fn whitened(x: &[f64], centre: &[f64], factor: &[Vec<f64>]) -> Vec<f64> {
    let mut solved = Vec::new();
    for (axis, row) in factor.iter().enumerate() {
        solved.push((x[axis] - centre[axis] - dot(row, &solved)) / row[axis]);
    }
    solved
}
