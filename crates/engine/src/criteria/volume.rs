//! The expected volume that a new point dominates and a front does not (Emmerich et al. 2006): a sum over
//! boxes of products over independent outcomes.

use asktell_model::Normal;

use super::ladder::{Ladder, Span, fade};
use crate::pareto::Boxes;

/// A product smaller than this is moved into its logarithm.
const TINY: f64 = 1e-40;

pub(super) struct Volume {
    ladders: Vec<Ladder>,
    /// The ranks of the sides of the boxes that have any volume.
    sides: Vec<[usize; 2]>,
    signs: Vec<f64>,
    /// The derivatives of the logarithm of one box's volume.
    own: Vec<Normal>,
}

impl Volume {
    /// `None` if it takes more than `most` boxes, or if the front leaves nothing to gain.
    pub fn new(spans: &[Span], front: &[Vec<f64>], most: usize) -> Option<Self> {
        let floors: Vec<f64> = spans.iter().map(|span| span.floor).collect();
        spans.iter().all(|span| span.floor < span.cap).then_some(())?;
        let boxes = Boxes::around(front, &floors, most)?;
        let ladders: Vec<Ladder> =
            spans.iter().zip(&boxes.levels).map(|(span, levels)| Ladder::new(span, levels)).collect();
        let is_solid =
            |sides: &&[[usize; 2]]| !ladders.iter().zip(*sides).any(|(ladder, side)| ladder.is_flat(*side));
        let sides: Vec<[usize; 2]> = boxes.iter().filter(is_solid).flatten().copied().collect();
        let (signs, own) = (vec![1.0; spans.len()], vec![Normal::default(); spans.len()]);
        (!sides.is_empty()).then_some(Self { ladders, sides, signs, own })
    }

    /// The logarithm of the expected volume. Its derivatives in each belief are written to `slopes`.
    pub fn log_expected(&mut self, beliefs: &[Normal], slopes: &mut [Normal]) -> f64 {
        for ((ladder, belief), sign) in self.ladders.iter_mut().zip(beliefs).zip(&mut self.signs) {
            *sign = ladder.climb(*belief);
        }
        slopes.fill(Normal::default());
        let (mut top, mut total) = (f64::MIN, 0.0);
        'boxes: for sides in self.sides.chunks(self.ladders.len()) {
            let (mut log_scale, mut volume) = (0.0, 1.0);
            for ((ladder, side), own) in self.ladders.iter().zip(sides).zip(&mut self.own) {
                let length = ladder.between(*side);
                if length.value <= 0.0 {
                    continue 'boxes;
                }
                *own = Normal { mean: length.slope.mean / length.value, sd: length.slope.sd / length.value };
                (log_scale, volume) = (log_scale + length.log_scale, volume * length.value);
                if volume < TINY {
                    (log_scale, volume) = (log_scale + volume.ln(), 1.0);
                }
            }
            let kept = if log_scale > top { fade(top - log_scale) } else { 1.0 };
            let added = if log_scale < top { volume * fade(log_scale - top) } else { volume };
            (top, total) = (top.max(log_scale), kept * total + added);
            for (sum, own) in slopes.iter_mut().zip(&self.own) {
                *sum =
                    Normal { mean: kept * sum.mean + added * own.mean, sd: kept * sum.sd + added * own.sd };
            }
        }
        for (slope, sign) in slopes.iter_mut().zip(&self.signs).filter(|_| total > 0.0) {
            *slope = Normal { mean: sign * slope.mean / total, sd: slope.sd / total };
        }
        top + total.ln()
    }
}
