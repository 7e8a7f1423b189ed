//! Exact joint draws of a function at fixed points, and which point would be highest in each after one more
//! measurement.

use faer::linalg::matmul::matmul;
use faer::prelude::*;
use faer::{Accum, Par};
use fearless_simd::prelude::*;

use super::path::normal;
use crate::factor::Triangle;
use crate::lanes::{WIDTH, dot, load, padded, splat, vectorized};
use crate::{Normal, Rng};

pub struct Draws {
    count: usize,
    /// The Cholesky factor of the points' covariance.
    factor: Triangle,
    /// The standard normals behind the values. Both have a column for each point, and a row for each draw.
    normals: Mat<f64>,
    values: Mat<f64>,
    /// One more normal for each draw: the part of a measurement that the points do not explain.
    rest: Vec<f64>,
}

impl Draws {
    pub(super) fn new(beliefs: &[Normal], factor: Triangle, count: usize, rng: &mut Rng) -> Self {
        let (size, rows) = (beliefs.len(), padded(count));
        let upper = Mat::from_fn(size, size, |row, at| if at < row { 0.0 } else { factor.column(row)[at] });
        let normals = Mat::<f64>::from_fn(rows, size, |_, _| normal(rng));
        let mut values = Mat::from_fn(rows, size, |_, point| beliefs[point].mean);
        matmul(&mut values, Accum::Add, &normals, &upper, 1.0, Par::Seq);
        Self { count, factor, normals, values, rest: (0..rows).map(|_| normal(rng)).collect() }
    }

    /// Each draw, with one value per point.
    pub fn rows(&self) -> Vec<Vec<f64>> {
        (0..self.count).map(|draw| self.values.row(draw).iter().copied().collect()).collect()
    }

    /// Keeps a point from being the highest in one draw.
    pub fn rule_out(&mut self, draw: usize, point: usize) {
        self.values[(draw, point)] = f64::NEG_INFINITY;
    }

    /// In how many draws each point is the highest.
    pub fn wins(&self) -> Vec<u32> {
        let [wins] = self.wins_after(&vec![0.0; self.values.ncols()], [0.0]);
        wins
    }

    /// The wins after a measurement with these shifts, for each of its standardized `outcomes`.
    ///
    /// Each draw implies its own outcome, and is conditioned by moving it along the shifts by the difference.
    pub fn wins_after<const N: usize>(&self, shifts: &[f64], outcomes: [f64; N]) -> [Vec<u32>; N] {
        let mut loadings = shifts.to_vec();
        loadings.resize(padded(shifts.len()), 0.0);
        self.factor.solve(&mut loadings);
        let unexplained = (1.0 - dot(&loadings, &loadings)).max(0.0).sqrt();
        let mut wins = std::array::from_fn(|_| vec![0; shifts.len()]);
        vectorized!(simd => self.count_wins(simd, shifts, (&loadings, unexplained), outcomes, &mut wins));
        wins
    }

    #[inline(always)]
    fn count_wins<S: Simd, const N: usize>(
        &self,
        simd: S,
        shifts: &[f64],
        (loadings, unexplained): (&[f64], f64),
        outcomes: [f64; N],
        wins: &mut [Vec<u32>; N],
    ) {
        let [normals, values] = [&self.normals, &self.values].map(|matrix| {
            (0..shifts.len())
                .map(|point| matrix.col_as_slice(point).as_chunks::<WIDTH>().0)
                .collect::<Vec<_>>()
        });
        for (group, rest) in self.rest.as_chunks::<WIDTH>().0.iter().enumerate() {
            let mut implied = load(simd, rest) * unexplained;
            for (normals, loading) in normals.iter().zip(loadings) {
                implied = load(simd, &normals[group]).mul_add(*loading, implied);
            }
            let (mut tops, mut winners) = ([splat(simd, f64::NEG_INFINITY); N], [splat(simd, 0.0); N]);
            for (point, (values, shift)) in values.iter().zip(shifts).enumerate() {
                let (base, label) =
                    (implied.mul_add(-shift, load(simd, &values[group])), splat(simd, point as f64));
                for node in 0..N {
                    let value = base + shift * outcomes[node];
                    winners[node] = value.simd_gt(tops[node]).select(label, winners[node]);
                    tops[node] = tops[node].max(value);
                }
            }
            for (wins, winners) in wins.iter_mut().zip(winners) {
                for winner in winners.to_array().into_iter().take(self.count - group * WIDTH) {
                    wins[winner as usize] += 1;
                }
            }
        }
    }
}
