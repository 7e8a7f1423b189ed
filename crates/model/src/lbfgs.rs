//! Limited-memory BFGS inside a box, with buffers that are reused between runs.

use crate::lanes::dot;

const MEMORY: usize = Lbfgs::MEMORY;

/// When a run ends, and how it starts.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    pub evaluations: usize,
    /// Two successive steps that each gain less than this end the run.
    pub gain: f64,
    /// The length of the first step, before any curvature is known.
    pub first_step: f64,
}

/// A projected quasi-Newton ascent. Variables pressed against a bound are held there for a step.
#[derive(Clone, Debug, Default)]
pub struct Lbfgs {
    /// Recent steps, and the fall in gradient over each; the newest is last.
    pairs: Vec<(Vec<f64>, Vec<f64>)>,
    stored: usize,
    gradient: Vec<f64>,
    direction: Vec<f64>,
    trial: Vec<f64>,
    trial_gradient: Vec<f64>,
}

impl Lbfgs {
    /// How many steps are remembered.
    pub const MEMORY: usize = 8;

    /// Moves `x` uphill within `bounds(index)` and returns the value there. `function` gives the
    /// value and overwrites the gradient; where it is undefined it may give NaN or minus infinity.
    pub fn maximize(
        &mut self,
        x: &mut [f64],
        bounds: impl Fn(usize) -> (f64, f64),
        stop: Stop,
        mut function: impl FnMut(&[f64], &mut [f64]) -> f64,
    ) -> f64 {
        self.reset(x.len());
        let mut value = function(x, &mut self.gradient);
        let (mut evaluations, mut stalls) = (1, 0);
        while value.is_finite() && stalls < 2 {
            let is_held = |index: usize, slope: f64| {
                let (low, high) = bounds(index);
                (x[index] <= low && slope <= 0.0) || (x[index] >= high && slope >= 0.0)
            };
            self.choose_direction(is_held, stop.first_step);
            let mut length = 1.0;
            let reached = loop {
                let mut promised = 0.0;
                for (index, trial) in self.trial.iter_mut().enumerate() {
                    let (low, high) = bounds(index);
                    *trial = (x[index] + length * self.direction[index]).clamp(low, high);
                    promised += self.gradient[index] * (*trial - x[index]);
                }
                if evaluations >= stop.evaluations || promised.is_nan() || promised <= 1e-3 * stop.gain {
                    break None;
                }
                let reached = function(&self.trial, &mut self.trial_gradient);
                evaluations += 1;
                if reached >= value + 1e-4 * promised {
                    break Some(reached);
                }
                // The peak of the parabola through what is known; `max` also absorbs NaN.
                length *= (0.5 * promised / (promised + value - reached)).max(0.1);
            };
            let Some(reached) = reached else {
                // A bound can bend a quasi-Newton step downhill, but never a gradient step.
                (stalls, self.stored) = (stalls + 1, 0);
                continue;
            };
            stalls = if reached - value < stop.gain { stalls + 1 } else { 0 };
            self.remember(x);
            x.copy_from_slice(&self.trial);
            std::mem::swap(&mut self.gradient, &mut self.trial_gradient);
            value = reached;
        }
        value
    }

    fn reset(&mut self, size: usize) {
        self.pairs.resize_with(MEMORY, Default::default);
        self.stored = 0;
        let pairs = self.pairs.iter_mut().flat_map(|(step, fall)| [step, fall]);
        for buffer in
            pairs.chain([&mut self.gradient, &mut self.direction, &mut self.trial, &mut self.trial_gradient])
        {
            buffer.resize(size, 0.0);
        }
    }

    fn remember(&mut self, x: &[f64]) {
        let mut curvature = 0.0;
        for (index, x) in x.iter().enumerate() {
            let step = self.trial[index] - x;
            // What the gradient does along a held variable says nothing about the free ones.
            self.direction[index] =
                if step == 0.0 { 0.0 } else { self.gradient[index] - self.trial_gradient[index] };
            curvature += step * self.direction[index];
        }
        if curvature > 0.0 {
            self.pairs.rotate_left(1);
            let (step, fall) = &mut self.pairs[MEMORY - 1];
            step.iter_mut().zip(self.trial.iter().zip(x)).for_each(|(step, (to, from))| *step = to - from);
            fall.copy_from_slice(&self.direction);
            self.stored = MEMORY.min(self.stored + 1);
        }
    }

    /// The quasi-Newton step in the variables that are free to move.
    fn choose_direction(&mut self, is_held: impl Fn(usize, f64) -> bool, first_step: f64) {
        let Self { direction, gradient, pairs, stored, .. } = self;
        let hold = |direction: &mut [f64]| {
            for (index, step) in direction.iter_mut().enumerate() {
                if is_held(index, gradient[index]) {
                    *step = 0.0;
                }
            }
        };
        direction.copy_from_slice(gradient);
        hold(direction);
        if *stored == 0 {
            let scale = first_step / dot(direction, direction).sqrt().max(f64::MIN_POSITIVE);
            direction.iter_mut().for_each(|value| *value *= scale);
        }
        Self::bend(direction, &pairs[MEMORY - *stored..], dot);
        hold(direction);
    }

    /// Turns a gradient into a quasi-Newton step by the two-loop recursion (Nocedal 1980), with the caller's inner
    /// product. `pairs` are up to [`Self::MEMORY`] steps and the falls in gradient over them, the newest last.
    pub fn bend(direction: &mut [f64], pairs: &[(Vec<f64>, Vec<f64>)], dot: impl Fn(&[f64], &[f64]) -> f64) {
        let Some((last_step, last_fall)) = pairs.last() else { return };
        let add = |direction: &mut [f64], weight: f64, other: &[f64]| {
            direction.iter_mut().zip(other).for_each(|(value, other)| *value += weight * other);
        };
        let mut shares = [(0.0, 0.0); MEMORY];
        for ((step, fall), (share, curvature)) in pairs.iter().zip(&mut shares).rev() {
            *curvature = dot(step, fall);
            *share = dot(step, direction) / *curvature;
            add(direction, -*share, fall);
        }
        let scale = dot(last_step, last_fall) / dot(last_fall, last_fall);
        direction.iter_mut().for_each(|value| *value *= scale);
        for ((step, fall), (share, curvature)) in pairs.iter().zip(shares) {
            let correction = share - dot(fall, direction) / curvature;
            add(direction, correction, step);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn climb_rosenbrock(upper: f64) -> [f64; 2] {
        let mut x = [-1.2, 0.2];
        let stop = Stop { evaluations: 300, gain: 1e-14, first_step: 0.1 };
        Lbfgs::default().maximize(
            &mut x,
            |_| (-2.0, upper),
            stop,
            |x, gradient| {
                let valley = x[1] - x[0] * x[0];
                gradient.copy_from_slice(&[400.0 * valley * x[0] + 2.0 * (1.0 - x[0]), -200.0 * valley]);
                -100.0 * valley * valley - (1.0 - x[0]).powi(2)
            },
        );
        x
    }

    #[test]
    fn finds_free_and_bounded_maxima() {
        for (upper, expected) in [(2.0, [1.0, 1.0]), (0.5, [0.5, 0.25])] {
            let found = climb_rosenbrock(upper);
            assert!((found[0] - expected[0]).abs() + (found[1] - expected[1]).abs() < 1e-5, "{found:?}");
        }
    }
}
