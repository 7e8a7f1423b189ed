//! What is believed about a function before it is measured.
//!
//! Every hyperparameter is a function of independent standard normal coordinates. That makes the
//! prior one quadratic, and gives the fit a well-scaled space to search.

use crate::kernel::{Axis, Level};
use crate::warp::Shape;
use crate::{Feature, Kernel, Settings, Warp};

/// The law of a logarithm: normal near its centre, with tails that can be made heavier.
#[derive(Clone, Copy)]
struct Law {
    centre: f64,
    spread: f64,
    lower_tail: f64,
    upper_tail: f64,
}

impl Law {
    const fn new(centre: f64, spread: f64, lower_tail: f64, upper_tail: f64) -> Self {
        Self { centre, spread, lower_tail, upper_tail }
    }

    fn stretch(self, z: f64) -> f64 {
        if z < 0.0 { -z * self.lower_tail } else { z * self.upper_tail }
    }

    fn at(self, z: f64) -> f64 {
        self.centre + self.spread * z * (1.0 + self.stretch(z))
    }

    fn slope(self, z: f64) -> f64 {
        self.spread * (1.0 + 2.0 * self.stretch(z))
    }
}

/// The length-scale common to all axes, over the root of their number (Hvarfner et al. 2024).
const LENGTH: Law = Law::new(-1.3, 0.6, 0.0, 0.0);
/// Each axis' departure from it. The long tail lets an axis turn out not to matter.
const AXIS_LENGTH: Law = Law::new(0.0, 0.75, 0.0, 0.4);
const CATEGORY_LENGTH: f64 = 0.45;
const OWN_LENGTH: Law = Law::new(-1.0, 0.6, 0.0, 0.0);
const AXIS_OWN_LENGTH: Law = Law::new(0.0, 0.4, 0.0, 0.0);
const AXIS_RELEVANCE: Law = Law::new(0.0, 0.5, 0.0, 0.0);
/// An axis with a long length-scale is expected to matter less in the other terms too.
const RELEVANCE_COUPLING: f64 = 0.6;
/// The usual rate of change along the slanted direction, where there is one.
const TILT: f64 = 3.5;
/// The long upper tail lets a level turn out to be all but the same as another.
const LEVEL_LENGTH: Law = Law::new(0.3, 1.0, 0.0, 0.4);
const AMPLITUDE: Law = Law::new(0.0, 1.0, 0.0, 0.0);
/// The long lower tails let a term that the function lacks vanish altogether.
const ROUGH: Law = Law::new(-1.0, 1.4, 0.7, 0.0);
const SMOOTH: Law = Law::new(-1.0, 1.4, 0.7, 0.0);
const ADDITIVE: Law = Law::new(-1.35, 1.75, 0.7, 0.0);
const LINEAR: Law = Law::new(-2.0, 1.5, 0.0, 0.0);
const QUADRATIC: Law = Law::new(-2.5, 2.0, 0.0, 0.0);
const BOWL: Law = Law::new(-2.0, 1.5, 0.0, 0.0);
const OFFSET: f64 = 1.0;
const NOISE: Law = Law::new(-7.5, 3.0, 0.5, 0.0);
/// Poor results need not be fitted closely, as in a relaxed process (Petit et al. 2022).
const SLACK: Law = Law::new(-6.5, 2.7, 0.5, 0.0);
const NEAR: Law = Law::new(0.5, 1.7, 0.0, 0.5);
const FAR: Law = Law::new(1.4, 1.8, 0.0, 0.5);
/// The law of the power itself, not of its logarithm.
const POWER: Law = Law::new(0.4, 0.7, 0.0, 0.0);

/// No coordinate goes further than this from zero.
pub(crate) const REACH: f64 = 4.5;

/// The coordinates that do not belong to one axis. [`PER_AXIS`] for each axis and one per level follow.
#[derive(Clone, Copy)]
pub(crate) enum Shared {
    Length,
    OwnLength,
    Amplitude,
    Rough,
    Smooth,
    Additive,
    Linear,
    Quadratic,
    Bowl,
    Noise,
    Slack,
    Near,
    Power,
    Far,
}

const SHARED: usize = Shared::Far as usize + 1;
/// Length, own length, relevance and tilt.
const PER_AXIS: usize = 4;

fn tilt_unit(axis: &Axis, axes: f64) -> f64 {
    if axis.is_category { 0.0 } else { TILT / axes.sqrt() }
}

/// Hyperparameters as the model uses them, or the derivatives in their logarithms.
#[derive(Clone, Debug)]
pub(crate) struct Decoded {
    pub kernel: Kernel,
    /// The variance of noise on the model's scale.
    pub noise: f64,
    /// Extra variance, per squared distance below the best target.
    pub slack: f64,
    pub warp: Shape,
}

impl Decoded {
    pub fn shaped_for(settings: &Settings) -> Self {
        let mut kernel = Kernel { offset: OFFSET, ..Kernel::default() };
        for (column, feature) in settings.features.iter().enumerate() {
            match feature {
                Feature::Level => kernel.levels.push(Level { column, precision: 0.0 }),
                _ => kernel.axes.push(Axis {
                    column,
                    is_category: *feature == Feature::Category,
                    ..Axis::default()
                }),
            }
        }
        Self { kernel, noise: 0.0, slack: 0.0, warp: Warp::STRAIGHT }
    }

    pub fn coordinates(&self) -> usize {
        SHARED + PER_AXIS * self.kernel.axes.len() + self.kernel.levels.len()
    }

    /// The coordinates of an exact parabola: a straight warp, strong trends, and next to no roughness or noise.
    pub fn parabola(&self) -> Vec<f64> {
        let mut z = vec![0.0; self.coordinates()];
        for (which, value) in [
            (Shared::Power, (1.0 - POWER.centre) / POWER.spread),
            (Shared::Far, 2.3),
            (Shared::Linear, 1.3),
            (Shared::Quadratic, 1.3),
            (Shared::Bowl, 0.7),
            (Shared::Rough, -2.6),
            (Shared::Smooth, -2.2),
            (Shared::Additive, -2.2),
            (Shared::Noise, -2.3),
            (Shared::Slack, -2.0),
        ] {
            z[which as usize] = value;
        }
        z
    }

    /// Which coordinates tilt the kernel. While all are zero, so is the gradient in them.
    pub fn tilts(&self) -> Vec<usize> {
        let numbers = self.kernel.axes.iter().enumerate().filter(|(_, axis)| !axis.is_category);
        numbers.map(|(index, _)| SHARED + PER_AXIS * (index + 1) - 1).collect()
    }

    /// Sets every hyperparameter from the coordinates `z`.
    pub fn set(&mut self, settings: &Settings, z: &[f64]) {
        let shared = |law: Law, which: Shared| law.at(z[which as usize]);
        let count = self.kernel.axes.len().max(1) as f64;
        let (per_axis, per_level) = z[SHARED..].split_at(PER_AXIS * self.kernel.axes.len());
        let length = shared(LENGTH, Shared::Length) + 0.5 * count.ln();
        for (axis, [joint, own, relevance, tilt]) in self.kernel.axes.iter_mut().zip(per_axis.as_chunks().0) {
            let (departure, category) =
                (AXIS_LENGTH.at(*joint), if axis.is_category { CATEGORY_LENGTH } else { 0.0 });
            axis.precision = (-2.0 * (length + departure + category)).exp();
            axis.tilt = tilt * tilt_unit(axis, count);
            axis.rate = (-shared(OWN_LENGTH, Shared::OwnLength) - AXIS_OWN_LENGTH.at(*own)).exp();
            axis.relevance = (AXIS_RELEVANCE.at(*relevance) - RELEVANCE_COUPLING * departure).exp() / count;
        }
        for (level, z) in self.kernel.levels.iter_mut().zip(per_level) {
            level.precision = (-2.0 * LEVEL_LENGTH.at(*z)).exp();
        }
        let variance = |law, which| (shared(AMPLITUDE, Shared::Amplitude) + shared(law, which)).exp();
        self.kernel.rough = variance(ROUGH, Shared::Rough);
        self.kernel.smooth = variance(SMOOTH, Shared::Smooth);
        self.kernel.additive = variance(ADDITIVE, Shared::Additive);
        // These factors give each trend a variance near one over the unit cube.
        self.kernel.linear = 12.0 * variance(LINEAR, Shared::Linear);
        self.kernel.quadratic = 144.0 * variance(QUADRATIC, Shared::Quadratic);
        self.kernel.bowl = 180.0 * count * variance(BOWL, Shared::Bowl);
        self.noise = shared(NOISE, Shared::Noise).exp();
        self.slack = if settings.is_even { 0.0 } else { shared(SLACK, Shared::Slack).exp() };
        if settings.may_warp {
            self.warp = [
                shared(NEAR, Shared::Near).exp(),
                shared(FAR, Shared::Far).exp(),
                // An even model has no reason to expect its best values to be the sharpest.
                shared(POWER, Shared::Power) + if settings.is_even { 1.0 - POWER.centre } else { 0.0 },
            ];
        }
        settings.known.impose(self);
    }

    /// The chain rule through `set`, where `self` holds derivatives in logarithms.
    pub fn pull_back(&self, settings: &Settings, z: &[f64], gradient: &mut [f64]) {
        let kernel = &self.kernel;
        let (shared, rest) = gradient.split_at_mut(SHARED);
        let (per_axis, per_level) = rest.split_at_mut(PER_AXIS * kernel.axes.len());
        let (axis_z, level_z) = z[SHARED..].split_at(per_axis.len());
        for ((axis, gradient), [joint, own, relevance, _]) in
            kernel.axes.iter().zip(per_axis.as_chunks_mut().0).zip(axis_z.as_chunks().0)
        {
            *gradient = [
                -(2.0 * axis.precision + RELEVANCE_COUPLING * axis.relevance) * AXIS_LENGTH.slope(*joint),
                -axis.rate * AXIS_OWN_LENGTH.slope(*own),
                axis.relevance * AXIS_RELEVANCE.slope(*relevance),
                axis.tilt * tilt_unit(axis, kernel.axes.len() as f64),
            ];
        }
        for ((level, gradient), z) in kernel.levels.iter().zip(per_level).zip(level_z) {
            *gradient = -2.0 * level.precision * LEVEL_LENGTH.slope(*z);
        }
        let variances =
            kernel.rough + kernel.smooth + kernel.additive + kernel.linear + kernel.quadratic + kernel.bowl;
        let warp = if settings.may_warp { self.warp } else { Shape::default() };
        for (law, which, derivative) in [
            (LENGTH, Shared::Length, -2.0 * kernel.axes.iter().map(|axis| axis.precision).sum::<f64>()),
            (OWN_LENGTH, Shared::OwnLength, -kernel.axes.iter().map(|axis| axis.rate).sum::<f64>()),
            (AMPLITUDE, Shared::Amplitude, variances),
            (ROUGH, Shared::Rough, kernel.rough),
            (SMOOTH, Shared::Smooth, kernel.smooth),
            (ADDITIVE, Shared::Additive, kernel.additive),
            (LINEAR, Shared::Linear, kernel.linear),
            (QUADRATIC, Shared::Quadratic, kernel.quadratic),
            (BOWL, Shared::Bowl, kernel.bowl),
            (NOISE, Shared::Noise, self.noise),
            (SLACK, Shared::Slack, self.slack),
            (NEAR, Shared::Near, warp[0]),
            (FAR, Shared::Far, warp[1]),
            (POWER, Shared::Power, warp[2]),
        ] {
            shared[which as usize] = derivative * law.slope(z[which as usize]);
        }
    }
}
