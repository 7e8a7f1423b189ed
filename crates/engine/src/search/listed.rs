//! The best row of a pool, or of a small finite region.

use asktell_model::Features;
use rand::seq::index;

use super::{Score, Taken};
use crate::space::{Listing, Point, Rng, Space};

/// Of a listing longer than the budget, half the budget goes to random rows, and the rest to the surroundings of so many of the
/// starts, and then so many times of the best row so far.
const STARTS: usize = 3;
const ROUNDS: usize = 5;
/// Rows that are scored at once, which bounds the memory of a score.
const ROWS_AT_ONCE: usize = 4096;

pub(super) fn best(
    score: &mut dyn Score,
    space: &Space,
    listing: &Listing,
    budget: usize,
    starts: &[Point],
    taken: Taken,
    rng: &mut Rng,
) -> Option<Point> {
    let mut rows = Rows { score, listing, taken, is_scored: vec![false; listing.len()], best: None };
    if listing.len() <= budget {
        rows.score(&(0..listing.len()).collect::<Vec<_>>());
    } else {
        rows.score(&index::sample(rng, listing.len(), budget / 2).into_vec());
        let share = budget / 2 / (STARTS + ROUNDS);
        space.features(starts.iter().take(STARTS)).rows().for_each(|start| rows.score_near(start, share));
        for _ in 0..ROUNDS {
            rows.score_near(listing.row(rows.best?.1), share);
        }
    }
    rows.best.map(|(_, index)| listing.points()[index].clone())
}

struct Rows<'a> {
    score: &'a mut dyn Score,
    listing: &'a Listing,
    taken: Taken<'a>,
    is_scored: Vec<bool>,
    /// The highest finite score of a row that is not taken.
    best: Option<(f64, usize)>,
}

impl Rows<'_> {
    fn score(&mut self, indices: &[usize]) {
        let listing = self.listing;
        for indices in indices.chunks(ROWS_AT_ONCE) {
            let rows = indices.iter().map(|index| listing.row(*index));
            let values = self.score.values(&Features::from_rows(listing.row(0).len(), rows));
            for (&index, value) in indices.iter().zip(values) {
                self.is_scored[index] = true;
                let is_record = value.is_finite() && self.best.is_none_or(|best| value > best.0);
                if is_record && !(self.taken)(&listing.points()[index]) {
                    self.best = Some((value, index));
                }
            }
        }
    }

    /// Scores the `count` rows nearest to some features that have no score yet.
    fn score_near(&mut self, features: &[f64], count: usize) {
        let open = (0..self.listing.len()).filter(|index| !self.is_scored[*index]);
        let mut near: Vec<(f64, usize)> =
            open.map(|index| (self.listing.distance(index, features), index)).collect();
        near.select_nth_unstable_by(count - 1, |a, b| a.0.total_cmp(&b.0));
        self.score(&near[..count].iter().map(|(_, index)| *index).collect::<Vec<_>>());
    }
}
