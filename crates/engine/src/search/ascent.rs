//! Quasi-Newton ascent: in a box, and under constraints, which it meets only through a projection.

use asktell_model::{Lbfgs, Stop};

use super::Score;
use crate::space::Slide;
use crate::space::vector::{add_scaled, dot, normalize};

/// The length of the step whose projection shows which part of the gradient can be followed.
const PROBE: f64 = 1e-5;
/// A feature is stretched by at most this factor, and hardly at all until its gradients outweigh the second number.
const MOST_STRETCH: f64 = 100.0;
const STEEPNESS_PRIOR: f64 = 0.1;

/// Ascents of one score in boxes. Each stretches the features in which the earlier ones found the score flat, so
/// that few steps suffice even where length-scales differ widely.
#[derive(Default)]
pub(super) struct BoxAscent {
    lbfgs: Lbfgs,
    /// Each feature's summed share of the squared gradients so far.
    steepness: Vec<f64>,
}

impl BoxAscent {
    pub fn ascend(&mut self, score: &mut dyn Score, slide: &Slide, stop: Stop) -> Vec<f64> {
        self.steepness.resize(slide.start.len(), 0.0);
        let steepest = self.steepness.iter().copied().fold(0.0, f64::max);
        let floor = STEEPNESS_PRIOR + steepest / MOST_STRETCH.powi(2);
        // Powers of two keep bounds and the indices of categories exact.
        let stretch = |own: &f64| ((steepest + floor) / (own + floor)).sqrt().log2().round().exp2();
        let stretches: Vec<f64> = self.steepness.iter().map(stretch).collect();
        let features = |at: &[f64]| at.iter().zip(&stretches).map(|(own, by)| own * by).collect::<Vec<_>>();
        let bounds = |index: usize| {
            let (low, high) = slide.bounds[index];
            (low / stretches[index], high / stretches[index])
        };
        let mut at: Vec<f64> = slide.start.iter().zip(&stretches).map(|(own, by)| own / by).collect();
        self.lbfgs.maximize(&mut at, bounds, stop, |at, gradient| {
            gradient.fill(0.0);
            let value = score.add_gradient(&features(at), gradient);
            let square = dot(gradient, gradient);
            for ((slope, steepness), by) in gradient.iter_mut().zip(&mut self.steepness).zip(&stretches) {
                *steepness += if square.is_normal() { slope.powi(2) / square } else { 0.0 };
                *slope *= by;
            }
            value
        });
        features(&at)
    }
}

/// Features, with their score, its gradient, and the part of the gradient that stays feasible.
struct Foothold {
    x: Vec<f64>,
    value: f64,
    gradient: Vec<f64>,
    tangent: Vec<f64>,
}

/// L-BFGS on the tangent gradient. While the ascent stays on one face or curved boundary this is the usual
/// method within it; projection carries it onto other faces, and exactly into vertices.
pub(super) fn ascend(score: &mut dyn Score, slide: &mut Slide, stop: Stop) -> Vec<f64> {
    let mut here = Foothold::at(slide.start.clone(), score);
    here.find_tangent(slide);
    let mut memory: Vec<(Vec<f64>, Vec<f64>)> = Vec::new();
    let (mut evaluations, mut stalls, mut stride) = (1, 0, stop.first_step);
    while here.value.is_finite() && stalls < 2 {
        let direction = direction(&here.tangent, &memory, stride);
        let mut length = 1.0;
        let reached = loop {
            let mut x = here.x.clone();
            add_scaled(&mut x, length, &direction);
            evaluations += 1;
            let is_feasible = slide.project(&mut x);
            let promised = dot(&here.gradient, &x) - dot(&here.gradient, &here.x);
            if evaluations > stop.evaluations
                || promised.is_nan()
                || (is_feasible && promised <= 1e-3 * stop.gain)
            {
                break None;
            }
            match is_feasible.then(|| Foothold::at(x, score)) {
                Some(there) if there.value >= here.value + 1e-4 * promised => break Some(there),
                Some(there) => length *= (0.5 * promised / (promised + here.value - there.value)).max(0.1),
                None => length *= 0.25,
            }
        };
        let Some(mut there) = reached else {
            // A new face can bend a quasi-Newton step downhill, but never a gradient step.
            stalls += if memory.is_empty() { 2 } else { 1 };
            memory.clear();
            continue;
        };
        there.find_tangent(slide);
        let step: Vec<f64> = there.x.iter().zip(&here.x).map(|(to, from)| to - from).collect();
        let fall: Vec<f64> = here.tangent.iter().zip(&there.tangent).map(|(from, to)| from - to).collect();
        stride = 3.0 * dot(&step, &step).sqrt();
        if dot(&step, &fall) > 1e-6 * dot(&step, &here.tangent) {
            memory.push((step, fall));
            memory.drain(..memory.len().saturating_sub(Lbfgs::MEMORY));
        } else {
            // With no curvature to go by, strides grow until they meet some.
            memory.clear();
        }
        stalls = if there.value - here.value < stop.gain { stalls + 1 } else { 0 };
        here = there;
    }
    here.x
}

impl Foothold {
    fn at(x: Vec<f64>, score: &mut dyn Score) -> Self {
        let mut gradient = vec![0.0; x.len()];
        let value = score.add_gradient(&x, &mut gradient);
        Self { x, value, gradient, tangent: Vec::new() }
    }

    fn find_tangent(&mut self, slide: &mut Slide) {
        self.tangent = (self.gradient.iter().zip(&slide.bounds))
            .map(|(slope, (low, high))| if low < high { *slope } else { 0.0 })
            .collect();
        let length = PROBE / dot(&self.tangent, &self.tangent).sqrt();
        let mut probe = self.x.clone();
        add_scaled(&mut probe, length, &self.tangent);
        if length.is_finite() && slide.project(&mut probe) {
            self.tangent = probe.iter().zip(&self.x).map(|(to, from)| (to - from) / length).collect();
        }
    }
}

/// The quasi-Newton step, or with nothing in memory one `stride` uphill.
fn direction(tangent: &[f64], memory: &[(Vec<f64>, Vec<f64>)], stride: f64) -> Vec<f64> {
    let mut direction = tangent.to_vec();
    if !memory.is_empty() {
        Lbfgs::bend(&mut direction, memory, dot);
    } else if normalize(&mut direction) > 0.0 {
        direction.iter_mut().for_each(|own| *own *= stride);
    } else {
        direction.fill(0.0);
    }
    direction
}
