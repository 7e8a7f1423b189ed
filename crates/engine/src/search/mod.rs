//! Maximizing any score over any region.

mod score;

use asktell_model::{Features, Lbfgs, Stop};
use rand::RngExt;

pub(crate) use score::Score;

use crate::space::{ColumnKind, Point, Region, Rng};

const GLOBAL_SAMPLES: f64 = 256.0;
const LOCAL_SAMPLES: f64 = 128.0;
const GLOBAL_CLIMBS: f64 = 3.0;
const LOCAL_CLIMBS: f64 = 3.0;
const CLIMB_EVALUATIONS: f64 = 40.0;
const CLIMB_GAIN: f64 = 1e-3;
/// Samples near a start lie between these distances from it, evenly in the logarithm.
const NEAREST: f64 = 1e-3;
const FARTHEST: f64 = 0.3;
const DISCRETE_ROUNDS: usize = 12;

/// Says whether a point must not be suggested.
pub(crate) type Taken<'a> = &'a dyn Fn(&Point) -> bool;

/// The point with the highest finite score that was found, if any. `starts` are good points to look
/// near, best first.
pub(crate) fn maximize(
    score: &mut dyn Score,
    region: &Region,
    starts: &[Point],
    taken: Taken,
    rng: &mut Rng,
) -> Option<Point> {
    let mut search = Search { score, region, taken, lbfgs: Lbfgs::default(), best: None };
    if let Some(listing) = region.listing() {
        let open: Vec<usize> = (0..listing.len()).filter(|index| !taken(&listing.points()[*index])).collect();
        let features =
            Features::from_rows(region.space().columns().len(), open.iter().map(|index| listing.row(*index)));
        let scored =
            open.into_iter().zip(search.score.values(&features)).filter(|(_, value)| value.is_finite());
        return scored.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| listing.points()[index].clone());
    }
    let far = (0..GLOBAL_SAMPLES as usize).map(|_| region.sample(rng)).collect();
    let near = (0..if starts.is_empty() { 0 } else { LOCAL_SAMPLES as usize })
        .filter_map(|_| {
            let start = &starts[(rng.random::<f64>().powi(3) * starts.len().min(8) as f64) as usize];
            region.perturb(start, NEAREST * (FARTHEST / NEAREST).powf(rng.random()), rng)
        })
        .collect();
    for (samples, climbs) in [(far, GLOBAL_CLIMBS), (near, LOCAL_CLIMBS)] {
        for (value, point) in search.ranked(samples).into_iter().take(climbs as usize) {
            search.climb(value, point, rng);
        }
    }
    search.best.map(|(_, point)| point)
}

/// Some point that is not taken, or `None` if there seems to be none.
pub(crate) fn any_untried(region: &Region, taken: Taken, rng: &mut Rng) -> Option<Point> {
    let sampled =
        |tries: usize, rng: &mut Rng| (0..tries).map(|_| region.sample(rng)).find(|point| !taken(point));
    sampled(16, rng).or_else(|| match region.listing() {
        Some(listing) => {
            let open: Vec<&Point> = listing.points().iter().filter(|point| !taken(point)).collect();
            (!open.is_empty()).then(|| open[rng.random_range(..open.len())].clone())
        }
        None => sampled(100_000, rng),
    })
}

struct Search<'a> {
    score: &'a mut dyn Score,
    region: &'a Region<'a>,
    taken: Taken<'a>,
    lbfgs: Lbfgs,
    best: Option<(f64, Point)>,
}

impl Search<'_> {
    /// Scores points, notes the best that is not taken, and returns all from the best down.
    fn ranked(&mut self, points: Vec<Point>) -> Vec<(f64, Point)> {
        let values = self.score.values(&self.region.space().features(&points));
        let mut ranked: Vec<_> =
            values.into_iter().zip(points).filter(|(value, _)| value.is_finite()).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let record = self.best.as_ref().map_or(f64::NEG_INFINITY, |best| best.0);
        let better =
            ranked.iter().take_while(|(value, _)| *value > record).find(|(_, point)| !(self.taken)(point));
        if let Some(better) = better {
            self.best = Some(better.clone());
        }
        ranked
    }

    /// Alternates gradient ascent in the continuous parameters with steps in the discrete ones.
    fn climb(&mut self, mut value: f64, mut point: Point, rng: &mut Rng) {
        for _ in 0..DISCRETE_ROUNDS {
            let slid = self.slide(&point, rng);
            if let Some(higher) = self.ranked(slid.into_iter().collect()).pop().filter(|slid| slid.0 > value)
            {
                (value, point) = higher;
            }
            let neighbours = self.region.neighbours(&point, rng);
            match self.ranked(neighbours).into_iter().next() {
                Some(higher) if higher.0 > value => (value, point) = higher,
                _ => break,
            }
        }
    }

    fn slide(&mut self, point: &Point, rng: &mut Rng) -> Option<Point> {
        let space = self.region.space();
        let mut x = vec![0.0; space.columns().len()];
        space.encode(point, &mut x);
        let bounds: Vec<(f64, f64)> = (space.columns().iter().zip(&x))
            .map(|(column, x)| {
                let is_free = point.coordinates()[column.parameter].is_active()
                    && !self.region.is_fixed(column.parameter);
                if is_free && column.kind == ColumnKind::Continuous { (0.0, 1.0) } else { (*x, *x) }
            })
            .collect();
        bounds.iter().find(|(low, high)| low < high && self.score.has_gradient())?;
        let stop = Stop { evaluations: CLIMB_EVALUATIONS as usize, gain: CLIMB_GAIN, first_step: 0.02 };
        self.lbfgs.maximize(
            &mut x,
            |index| bounds[index],
            stop,
            |x, gradient| {
                gradient.fill(0.0);
                self.score.add_gradient(x, gradient)
            },
        );
        self.region.repair(&space.moved(point, &x), rng)
    }
}
