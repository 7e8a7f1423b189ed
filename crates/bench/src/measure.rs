//! The speed-up of one optimizer over another: how many times fewer evaluations it needs for the same results.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

const LEVELS: usize = 10;
const RESAMPLES: usize = 400;

/// Two optimizers' runs of one problem.
pub struct Contest {
    /// For each seed, our curve of log regret and theirs, all of one length.
    pub runs: Vec<[Vec<f64>; 2]>,
    /// The log regret at which blind sampling ends.
    pub blind: f64,
}

/// A geometric mean over problems, with its 90% bootstrap interval over seeds.
#[derive(Debug, serde::Serialize)]
pub struct Summary {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

impl Contest {
    /// Their evaluations over ours, summed over seeds and over target levels that run from where blind sampling
    /// ends to where the better of the two ends. A level that a run never reaches costs it twice the budget.
    pub fn speedup(&self) -> f64 {
        self.speedup_on(&self.runs.iter().collect::<Vec<_>>())
    }

    fn speedup_on(&self, runs: &[&[Vec<f64>; 2]]) -> f64 {
        let [our_end, their_end] =
            [0, 1].map(|side| mean(runs.iter().filter_map(|run| run[side].last().copied())));
        let hardest = our_end.min(their_end);
        let span = (self.blind - hardest).max(0.0);
        // The margin lets a run reach a level that is its own value, whatever the rounding in the mean.
        let levels: [f64; LEVELS] = std::array::from_fn(|i| hardest + span * i as f64 / LEVELS as f64 + 1e-9);
        let cost =
            |curve: &[f64], level| curve.iter().position(|&v| v <= level).map_or(2 * curve.len(), |i| i + 1);
        let [ours, theirs]: [usize; 2] =
            [0, 1].map(|side| runs.iter().flat_map(|run| levels.map(|level| cost(&run[side], level))).sum());
        theirs as f64 / ours as f64
    }
}

impl Summary {
    pub fn of(contests: &[Contest]) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut resample = |contest: &Contest| {
            let count = contest.runs.len();
            contest.speedup_on(
                &(0..count).map(|_| &contest.runs[rng.random_range(0..count)]).collect::<Vec<_>>(),
            )
        };
        let mut means: Vec<f64> =
            (0..RESAMPLES).map(|_| geometric_mean(contests.iter().map(&mut resample))).collect();
        means.sort_by(f64::total_cmp);
        let tail = RESAMPLES / 20;
        Self {
            mean: geometric_mean(contests.iter().map(Contest::speedup)),
            low: means[tail],
            high: means[RESAMPLES - 1 - tail],
        }
    }
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (total, count) =
        values.into_iter().fold((0.0, 0.0), |(total, count), value| (total + value, count + 1.0));
    total / count
}

/// The mean and its standard error.
pub fn mean_and_error(values: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, f64) {
    let (centre, freedom) = (mean(values.clone()), (values.len() as f64 - 1.0).max(1.0));
    (centre, (mean(values.map(|value| (value - centre).powi(2))) / freedom).sqrt())
}

pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    mean(values.into_iter().map(f64::ln)).exp()
}

/// Panics if there are no values.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut sorted: Vec<f64> = values.into_iter().collect();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Twenty evaluations, of which the one numbered `solved_at` lowers the log regret from 0 to -4.
    fn step(solved_at: usize) -> Vec<f64> {
        (1..=20).map(|number| if number < solved_at { 0.0 } else { -4.0 }).collect()
    }

    fn contest(ours: Vec<f64>, theirs: Vec<f64>) -> Contest {
        Contest { runs: vec![[ours, theirs]], blind: 0.0 }
    }

    #[test]
    fn the_speedup_is_the_ratio_of_evaluations() {
        assert_eq!(contest(step(5), step(15)).speedup(), 3.0);
        assert_eq!(contest(step(10), step(5)).speedup(), 0.5);
    }

    #[test]
    fn a_missed_level_costs_twice_the_budget() {
        assert_eq!(contest(step(10), step(21)).speedup(), 4.0);
        // Stopping halfway at once reaches five of the ten levels: (5 * 1 + 5 * 40) / (10 * 10).
        assert_eq!(contest(step(10), vec![-2.0; 20]).speedup(), 2.05);
    }

    #[test]
    fn problems_combine_by_geometric_mean_and_seeds_set_the_interval() {
        let steady = Summary::of(&[contest(step(2), step(16)), contest(step(8), step(4))]);
        assert!([steady.mean, steady.low, steady.high].iter().all(|value| (value - 2.0).abs() < 1e-12));

        let runs = [2, 5, 10, 14, 19].map(|ours| [step(ours), step(10)]).into();
        let scattered = Summary::of(&[Contest { runs, blind: 0.0 }]);
        assert!(scattered.mean == 1.0 && scattered.low < 0.8 && scattered.high > 1.3, "{scattered:?}");
    }
}
