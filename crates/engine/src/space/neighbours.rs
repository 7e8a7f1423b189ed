//! The jumps from a point that no gradient can make.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::axis::Axis;
use super::constraint::{Formula, Interval, Rule};
use super::{Coordinate, Point, Region, Rng};

/// A parameter with up to this many levels, or choices, tries them all.
const ALL_LEVELS: u64 = 16;
const ALL_CHOICES: u64 = 128;
/// Limits on the moves of one parameter, of two at once, and on those that need the others to give way.
const MOST_SINGLES: usize = 320;
const MOST_PAIRS: usize = 160;
const MOST_MENDED: usize = 24;

/// New coordinates for a few parameters.
type Move = Vec<(usize, Coordinate)>;

impl Region<'_> {
    /// Feasible points that differ in one discrete parameter, or in two that a constraint ties together.
    pub fn neighbours(&self, point: &Point, rng: &mut Rng) -> Vec<Point> {
        let coordinates = point.coordinates();
        let is_free = |index: usize| coordinates[index].is_active() && !self.is_fixed(index);
        let mut moves: Vec<Move> = Vec::new();
        for (index, axis) in self.space.axes.iter().enumerate().filter(|(index, _)| is_free(*index)) {
            let levels = other_levels(axis, &coordinates[index], rng);
            moves.extend(levels.into_iter().map(|level| vec![(index, axis.level(level))]));
        }
        if moves.len() > MOST_SINGLES {
            moves = moves.sample(rng, MOST_SINGLES).cloned().collect();
        }
        let mut pairs = Vec::new();
        for rule in &self.space.rules.list {
            let is_tied = |index: &usize| is_free(*index) && self.space.axes[*index].can_slide();
            let tied: Vec<usize> = rule.parameters.iter().copied().filter(is_tied).collect();
            self.pair_moves(rule, &tied, coordinates, &mut pairs, rng);
            if !matches!(&rule.formula, Formula::Compare(own) if own.variables == rule.parameters) {
                moves.extend(tied.iter().map(|index| self.switch(*index, &coordinates[*index], rng)));
            }
        }
        moves.extend(pairs.sample(rng, MOST_PAIRS).cloned());

        let draft = self.draft(point, rng);
        let moved = |changes: &Move| {
            let mut draft = draft.clone();
            changes.iter().for_each(|(index, own)| draft[*index] = own.clone());
            draft
        };
        let (mut found, mut blocked) = (Vec::new(), Vec::new());
        for changes in &moves {
            match self.accept(moved(changes)) {
                Some(point) => found.push(point),
                None => blocked.push(changes),
            }
        }
        if !self.space.is_pool() {
            // A blocked choice has no other way to change, so it goes before blocked numbers.
            let rank = |changes: &&Move| (self.space.axes[changes[0].0].can_slide(), rng.random::<u32>());
            blocked.sort_by_cached_key(rank);
            let mended = blocked.into_iter().take(MOST_MENDED);
            found.extend(mended.filter_map(|changes| self.give_way(&moved(changes), changes[0].0, rng)));
        }
        found.retain(|other| other != point);
        found
    }

    /// A point near the draft in which `kept` stays as it is.
    fn give_way(&self, draft: &[Coordinate], kept: usize, rng: &mut Rng) -> Option<Point> {
        let (wish, mut bounds) = (self.wish(draft), self.shape.system.bounds.clone());
        bounds[kept] = bounds[kept].meet(Interval::point(wish[kept]))?;
        self.assemble(draft, &self.solver(rng).settle_within(&bounds, &wish, 1)?)
    }

    /// Drops an ingredient, or brings an absent one in.
    fn switch(&self, index: usize, own: &Coordinate, rng: &mut Rng) -> Move {
        let axis = &self.space.axes[index];
        let absent = axis.quantile(0.0);
        vec![(index, if *own == absent { axis.quantile(rng.random::<f64>().powi(2)) } else { absent })]
    }

    /// Passes steps from one parameter to another, keeping the rule's sum; and swaps two values.
    fn pair_moves(
        &self,
        rule: &Rule,
        tied: &[usize],
        at: &[Coordinate],
        moves: &mut Vec<Move>,
        rng: &mut Rng,
    ) {
        let linear = match &rule.formula {
            Formula::Compare(own) if own.is_linear() && own.variables == rule.parameters => {
                Some(&own.sum.linear)
            }
            _ => None,
        };
        let weight = |index: usize| {
            linear.and_then(|own| own.iter().find(|term| term.0 == index)).map_or(1.0, |term| term.1)
        };
        let part = |index: usize| Some((self.space.axes[index].scale()?, at[index].as_number()?));
        let count = tied.len().pow(2);
        for pair in rand::seq::index::sample(rng, count, count.min(MOST_PAIRS)) {
            let (giver, taker) = (tied[pair / tied.len()], tied[pair % tied.len()]);
            let Some(((from, given), (to, held))) = part(giver).zip(part(taker)).filter(|_| giver != taker)
            else {
                continue;
            };
            let mut add = |given: f64, held: f64| {
                if from.allows(given) && to.allows(held) {
                    moves.push(vec![(taker, Coordinate::Number(held)), (giver, Coordinate::Number(given))]);
                }
            };
            let rate = weight(giver) / weight(taker);
            if from.levels().is_some() && given > from.min {
                let steps = (to.gap(held) / (from.gap(given) * rate.abs())).round().max(1.0);
                let less = from.shift(given, -steps);
                add(less, to.round(held + rate * (given - less)));
            }
            if linear.is_none() && given > from.min && held == to.min {
                add(from.min, to.round(given));
            }
        }
    }
}

/// All other levels if they are few; otherwise some at doubling distances, or at random if there is no order.
fn other_levels(axis: &Axis, own: &Coordinate, rng: &mut Rng) -> Vec<u64> {
    let (count, at) = (axis.levels().unwrap_or(0), axis.nearest_level(own));
    let mut levels: Vec<u64> = if count <= if axis.is_ordered() { ALL_LEVELS } else { ALL_CHOICES } {
        (0..count).collect()
    } else if axis.is_ordered() {
        let doubling = (0..=count.ilog2()).flat_map(|power| [at.wrapping_sub(1 << power), at + (1 << power)]);
        doubling.chain([0, count - 1]).collect()
    } else {
        (0..ALL_CHOICES).map(|_| rng.random_range(..count)).collect()
    };
    levels.retain(|level| *level != at && *level < count);
    levels
}
