//! Brings the points of several sets to one scale, and breaks their ties.

use rand::{RngExt, SeedableRng};

use crate::{Features, Rng};

/// A coordinate is taken to be rounded or counted if fewer than this share of its values are distinct.
const DISTINCT: f64 = 0.98;
/// No point lies further out than this many spreads, which keeps squared distances finite.
const FARTHEST: f64 = 1e12;

#[derive(Clone, Debug)]
pub struct Scaling(Vec<Coordinate>);

#[derive(Clone, Copy, Debug)]
struct Coordinate {
    centre: f64,
    spread: f64,
    /// The step between tied values, in spreads; zero if there are few ties.
    grain: f64,
}

impl Scaling {
    /// `sets` are of one width, and hold finite numbers within about 1e100.
    pub fn of(sets: &[Features]) -> Self {
        let coordinate = |column: usize| {
            let mut values: Vec<f64> = sets.iter().flat_map(Features::rows).map(|row| row[column]).collect();
            values.sort_unstable_by(f64::total_cmp);
            let (count, centre) = (values.len(), values[values.len() / 2]);
            let quartiles = values[count * 3 / 4] - values[count / 4];
            let deviation = values.iter().map(|value| (value - centre).abs()).sum::<f64>() / count as f64;
            let spread = [quartiles, deviation].into_iter().find(|spread| spread.is_normal()).unwrap_or(1.0);
            values.dedup();
            let mut gaps: Vec<f64> =
                values.array_windows().map(|[low, high]| (high - low) / spread).collect();
            let middle = gaps.len() / 2;
            let grain = match values.len() {
                1 => 1.0,
                distinct if distinct as f64 >= DISTINCT * count as f64 => 0.0,
                _ => *gaps.select_nth_unstable_by(middle, f64::total_cmp).1,
            };
            Coordinate { centre, spread, grain: grain.min(FARTHEST) }
        };
        Self((0..sets[0].width()).map(coordinate).collect())
    }

    /// Up to `most` of the points, scaled. Tied values are scattered over the step that they stand for: their
    /// neighbours would otherwise be at distance zero, and scattering all sets alike changes no divergence.
    pub(super) fn apply(&self, points: &Features, most: usize) -> Features {
        let mix = |seed: u64, value: &f64| {
            (seed.rotate_left(23) ^ value.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let mut rng = Rng::seed_from_u64(points.rows().flatten().fold(0, mix));
        let mut scaled = Features::new(points.width());
        for index in rand::seq::index::sample(&mut rng, points.len(), most.min(points.len())) {
            for ((scaled, value), own) in scaled.push_zeros().iter_mut().zip(points.row(index)).zip(&self.0) {
                let scatter = own.grain * (rng.random::<f64>() - 0.5);
                *scaled = ((value - own.centre) / own.spread).clamp(-FARTHEST, FARTHEST) + scatter;
            }
        }
        scaled
    }
}
