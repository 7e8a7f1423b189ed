//! Random Tchebyshev scalarizations (Paria, Kandasamy and Poczos 2019), each improved in expectation.
//!
//! A scalarization is how far a point dominates along a ray from the reference. Its expected improvement is
//! the integral, along the ray beyond the front, of the chance of dominating, whatever the number of objectives.

use asktell_model::Normal;
use rand::RngExt;

use super::front::Front;
use super::ladder::{Span, fade};
use super::{Criterion, Marginal, Situation};
use crate::pareto;
use crate::space::Rng;

const RAYS: usize = 4;
const DRAWS_PER_RAY: usize = 32;
/// The integral's cells begin this wide, in units of the front's range, and each is this much wider.
const FIRST_CELL: f64 = 5e-4;
const GROWTH: f64 = 1.4;
const CELLS: usize = 24;
/// A ray is left where the chance has fallen so far that a cell adds under this share, as a logarithm.
const NEGLIGIBLE: f64 = -9.0;
/// Rays aim up to this share of the front's range beyond its ends.
const BEYOND: f64 = 0.3;
/// The least step of a ray in any objective, relative to the largest.
const SHALLOWEST: f64 = 1e-3;

/// One objective at the middle of one cell, on the model's scale.
struct Node {
    interval: [f64; 2],
    /// Added to the belief's variance, so that a sharp belief gives a slope and not a staircase.
    blur: f64,
}

pub(super) struct Rays {
    /// For each ray, each cell's log width and nodes.
    rays: Vec<Vec<(f64, Vec<Node>)>>,
    own: Vec<Normal>,
}

impl Rays {
    /// `directions` are in units of each span.
    pub fn new(spans: &[Span], front: &[Vec<f64>], directions: &[Vec<f64>]) -> Self {
        let ray = |direction: &Vec<f64>| {
            let steps: Vec<f64> = spans.iter().zip(direction).map(|(span, step)| step * span.unit).collect();
            let reach = |gain: &dyn Fn(usize) -> f64| {
                (0..spans.len())
                    .map(|axis| (gain(axis) - spans[axis].floor) / steps[axis])
                    .fold(f64::INFINITY, f64::min)
            };
            let mut start = front.iter().map(|member| reach(&|axis| member[axis])).fold(f64::MIN, f64::max);
            let end = reach(&|axis| spans[axis].gain.ceiling());
            let (mut width, mut cells) = (FIRST_CELL.min(0.02 * (end - start)), Vec::new());
            while cells.len() < CELLS && start < end {
                width = width.min(end - start);
                let node = |(span, step): (&Span, &f64)| {
                    let at = |share: f64| span.interval(span.floor + (start + share * width) * step);
                    let (from, to) = (at(0.0), at(1.0));
                    let side = usize::from(from[0].is_infinite());
                    Node { interval: at(0.5), blur: (to[side] - from[side]).powi(2) / 24.0 }
                };
                cells.push((width.ln(), spans.iter().zip(&steps).map(node).collect()));
                (start, width) = (start + width, width * GROWTH);
            }
            cells
        };
        Self { rays: directions.iter().map(ray).collect(), own: vec![Normal::default(); spans.len()] }
    }

    /// The logarithm of the sum of the rays' expected improvements. Its derivatives go to `slopes`.
    pub fn log_improvement(&mut self, beliefs: &[Normal], slopes: &mut [Normal]) -> f64 {
        slopes.fill(Normal::default());
        let (mut top, mut total) = (f64::MIN, 0.0);
        for ray in &self.rays {
            for (log_width, nodes) in ray {
                let mut log_chance = 0.0;
                for ((belief, node), own) in beliefs.iter().zip(nodes).zip(&mut self.own) {
                    let blurred = Normal { sd: (belief.sd * belief.sd + node.blur).sqrt(), ..*belief };
                    let (log, slope) = blurred.log_within(node.interval[0], node.interval[1]);
                    (log_chance, *own) =
                        (log_chance + log, Normal { sd: slope.sd * belief.sd / blurred.sd, ..slope });
                }
                if log_chance < top + NEGLIGIBLE {
                    break;
                }
                let term = log_chance + log_width;
                let (kept, added) =
                    if term > top { (fade(top - term), 1.0) } else { (1.0, fade(term - top)) };
                (top, total) = (top.max(term), kept * total + added);
                for (sum, own) in slopes.iter_mut().zip(&self.own) {
                    *sum = Normal {
                        mean: kept * sum.mean + added * own.mean,
                        sd: kept * sum.sd + added * own.sd,
                    };
                }
            }
        }
        let divisor = total.max(1.0);
        slopes.iter_mut().for_each(|sum| *sum = Normal { mean: sum.mean / divisor, sd: sum.sd / divisor });
        top + total.ln()
    }
}

/// A direction of length one, in units of each span. It aims at a uniform point of the preferred ranges, and of
/// the front's own range in the other objectives.
fn direction(spans: &[Span], front: &[Vec<f64>], rng: &mut Rng) -> Vec<f64> {
    let step = |(axis, span): (usize, &Span)| {
        let [worst, best] =
            pareto::extent(front, axis).map(|gain| ((gain - span.floor) / span.unit).max(0.0));
        let [low, high] = match span.cap < span.gain.ceiling() {
            true => [0.0, (span.cap - span.floor) / span.unit],
            false => [(worst - BEYOND).max(0.0), best + BEYOND],
        };
        low + rng.random::<f64>() * (high - low)
    };
    let steps: Vec<f64> = spans.iter().enumerate().map(step).collect();
    let length = steps.iter().copied().fold(f64::MIN_POSITIVE, f64::hypot);
    steps.into_iter().map(|step| (step / length).max(SHALLOWEST)).collect()
}

/// The ray leaves the preferred ranges before it meets the front.
fn overshoots(direction: &[f64], spans: &[Span], front: &[Vec<f64>]) -> bool {
    let axes = || spans.iter().zip(direction);
    let exit =
        axes().map(|(span, step)| (span.cap - span.floor) / (step * span.unit)).fold(f64::INFINITY, f64::min);
    let point: Vec<f64> = axes().map(|(span, step)| span.floor + exit * step * span.unit).collect();
    front.iter().any(|member| pareto::covers(member, &point))
}

pub(super) fn prepare<'a>(situation: &Situation<'a>, rng: &mut Rng) -> Option<Criterion<'a>> {
    let Front { members, spans, surrogates } = situation.front()?;
    let count = if spans.len() == 1 { 1 } else { situation.study.options().samples.unwrap_or(RAYS) };
    let mut draw = || {
        let useful = (0..DRAWS_PER_RAY)
            .map(|_| direction(&spans, &members, rng))
            .find(|ray| !overshoots(ray, &spans, &members));
        useful.unwrap_or_else(|| direction(&spans, &members, rng))
    };
    let directions: Vec<Vec<f64>> = (0..count).map(|_| draw()).collect();
    let mut rays = Rays::new(&spans, &members, &directions);
    let utility = move |beliefs: &[Normal], slopes: &mut [Normal]| rays.log_improvement(beliefs, slopes);
    let reason = match situation.study.has_preference() {
        true => "The greatest expected improvement of random trade-offs inside the preferred ranges.",
        false => "The greatest expected improvement of random trade-offs between the objectives.",
    };
    Some(Criterion {
        score: situation.apart_from_pending(Marginal::new(surrogates, utility)),
        reason: reason.to_owned(),
    })
}
