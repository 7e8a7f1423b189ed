//! Local ascent: gradients move the numbers, and jumps to neighbours move everything else.

use asktell_model::Stop;

use super::ascent::{self, BoxAscent};
use super::{Score, Taken};
use crate::space::vector::squared_distance;
use crate::space::{Point, Region, Rng};

/// A grid with at least this many levels is climbed as if it were continuous, then rounded and polished.
const RELAXED_LEVELS: u64 = 8;
const MOST_JUMPS: usize = 16;
/// Where an ascent has placed the grids, jumps have less left to do, and each neighbour counts this many times.
const RELAXED_WEIGHT: usize = 5;

/// How far a climb goes.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// Gradients for each ascent.
    pub evaluations: usize,
    /// Ascents and jumps end once they add less than this.
    pub gain: f64,
    /// Jumps end once so many neighbours have been scored. Each jump is followed by another ascent.
    pub neighbours: usize,
}

/// A scored point on the way up.
pub(super) struct Peak {
    pub value: f64,
    pub point: Point,
    features: Vec<f64>,
    /// The size of the hill that it is thought to be on, and so of a first step.
    pub stride: f64,
}

impl Peak {
    pub fn new(region: &Region, value: f64, point: Point, stride: f64) -> Self {
        Self { value, features: region.space().features([&point]).row(0).to_vec(), point, stride }
    }

    pub fn distance(&self, other: &Self) -> f64 {
        squared_distance(&self.features, &other.features).sqrt()
    }
}

pub(super) struct Climber<'a> {
    score: &'a mut dyn Score,
    pub region: &'a Region<'a>,
    pub taken: Taken<'a>,
    in_box: BoxAscent,
    /// The highest finite score so far of a point that is not taken.
    pub best: Option<(f64, Point)>,
}

impl<'a> Climber<'a> {
    pub fn new(score: &'a mut dyn Score, region: &'a Region<'a>, taken: Taken<'a>) -> Self {
        Self { score, region, taken, in_box: BoxAscent::default(), best: None }
    }

    /// Scores points, notes the best that is not taken, and returns all from the best down.
    pub fn ranked(&mut self, points: Vec<Point>) -> Vec<(f64, Point)> {
        if points.is_empty() {
            return Vec::new();
        }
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

    pub fn climb(&mut self, from: Peak, effort: Effort, rng: &mut Rng) -> Peak {
        let stop = Stop { evaluations: effort.evaluations, gain: effort.gain, first_step: from.stride };
        let mut here = (from.value, from.point);
        let (mut relaxing, mut scored, mut weight) = (true, 0, 1);
        for _ in 0..=MOST_JUMPS {
            let mut slid = self.slid(&here.1, if relaxing { RELAXED_LEVELS } else { u64::MAX }, stop, rng);
            if let Some((rounded, true)) = &slid {
                weight = RELAXED_WEIGHT;
                // Rounding has moved the peak of the continuous parameters.
                slid = self.slid(rounded, u64::MAX, stop, rng).or(slid);
            }
            // Once rounding loses more than relaxing gains, only the neighbours can finish the job.
            relaxing &= self.step(&mut here, slid.map(|(point, _)| point).into_iter().collect());
            if scored >= effort.neighbours {
                break;
            }
            let (before, neighbours) = (here.0, self.region.neighbours(&here.1, rng));
            scored += weight * neighbours.len();
            if !self.step(&mut here, neighbours) || here.0 - before < effort.gain {
                break;
            }
        }
        Peak::new(self.region, here.0, here.1, from.stride)
    }

    /// Moves to the best of the points if it is higher, and says whether it was.
    fn step(&mut self, here: &mut (f64, Point), points: Vec<Point>) -> bool {
        let higher = self.ranked(points).into_iter().next().filter(|(value, _)| *value > here.0);
        higher.map(|higher| *here = higher).is_some()
    }

    /// The end of a gradient ascent, and whether a grid was relaxed for it.
    fn slid(
        &mut self,
        point: &Point,
        fewest_levels: u64,
        stop: Stop,
        rng: &mut Rng,
    ) -> Option<(Point, bool)> {
        let mut slide = self.region.slide(point, fewest_levels, rng)?;
        let top = match slide.is_box() {
            true => self.in_box.ascend(self.score, &slide, stop),
            false => ascent::ascend(self.score, &mut slide, stop),
        };
        let is_relaxed = slide.is_relaxed();
        Some((slide.finish(&top, rng)?, is_relaxed))
    }
}
