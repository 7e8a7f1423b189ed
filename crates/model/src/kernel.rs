//! The covariance function and its derivatives.

use fearless_simd::prelude::*;

use crate::features::{Packed, or_zero};
use crate::lanes::{Block, Lanes, WIDTH, decay, load, splat, vectorized};

/// A sum of covariances, each of which suits another kind of function, so that fitting the
/// variances chooses among them.
///
/// The same type holds a gradient: each number is then the derivative in that number's logarithm.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    pub axes: Vec<Axis>,
    /// A squared exponential over these columns multiplies everything else.
    pub levels: Vec<Level>,
    /// The variance of a Matern 5/2 over all axes.
    pub rough: f64,
    /// The variance of a squared exponential over all axes, with the same length-scales.
    pub smooth: f64,
    /// The variance of each axis' own Matern 5/2, before its relevance.
    pub additive: f64,
    /// The variances of a plane, a general quadratic and a round bowl about the centre.
    pub linear: f64,
    pub quadratic: f64,
    pub bowl: f64,
    /// The variance of the unknown mean.
    pub offset: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Axis {
    pub column: usize,
    pub is_category: bool,
    /// One over the squared length-scale, in the terms over all axes.
    pub precision: f64,
    /// One over the length-scale of the axis' own term.
    pub rate: f64,
    /// Scales the axis' own term and its part in the trend.
    pub relevance: f64,
    /// The axis' part in one slanted direction, along which the terms over all axes change faster.
    /// That fits a valley which follows no axis. A gradient holds the derivative in the number itself.
    pub tilt: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Level {
    pub column: usize,
    /// One over the squared length-scale.
    pub precision: f64,
}

const SQRT_5: f64 = 2.236_067_977_499_79;
/// The mean of `(x - 0.5)^2` over [0, 1], which centres the bowl.
pub(crate) const MEAN_SQUARE: f64 = 1.0 / 12.0;

/// Matern 5/2 at `sqrt(5)` times the scaled distance: its value, and minus twice its derivative in
/// the squared scaled distance.
#[inline(always)]
fn matern<S: Simd>(simd: S, reach: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    let fading = decay(simd, reach);
    let slope = reach.mul_add(fading, fading);
    ((reach * reach * (1.0 / 3.0)).mul_add(fading, slope), slope * (5.0 / 3.0))
}

impl Axis {
    /// How far `x` is from eight points along this axis, with sign where there is one.
    #[inline(always)]
    fn gap<S: Simd>(&self, simd: S, x: f64, others: Lanes<S>) -> Lanes<S> {
        let gap = splat(simd, x) - others;
        if self.is_category { gap.abs().min(1.0) } else { gap }
    }

    #[inline(always)]
    fn own_term<S: Simd>(&self, simd: S, gap: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
        matern(simd, gap.abs() * (SQRT_5 * self.rate))
    }

    /// The axis' weight in the trend, which a category has no part in.
    #[inline(always)]
    fn trend_weight(&self) -> f64 {
        if self.is_category { 0.0 } else { self.relevance }
    }
}

impl Level {
    /// Levels in order lie from zero to one. Unordered ones are numbered, and any two are one apart.
    #[inline(always)]
    fn gap<S: Simd>(&self, simd: S, x: f64, group: &[Block]) -> Lanes<S> {
        (load(simd, &group[self.column]) - x).abs().min(1.0)
    }
}

/// The terms between one point and eight others that involve every axis at once.
struct Joint<S: Simd> {
    rough: Lanes<S>,
    smooth: Lanes<S>,
    /// Minus twice the derivative of `rough + smooth` in the squared scaled distance.
    slope: Lanes<S>,
    /// The gap along the slanted direction.
    slant: Lanes<S>,
    /// The weighted dot product about the centre.
    product: Lanes<S>,
    /// The height of the bowl at the eight points.
    heights: Lanes<S>,
    /// The correlation between levels.
    kinship: Lanes<S>,
}

impl Kernel {
    #[inline(always)]
    fn joint<S: Simd>(&self, simd: S, x: &[f64], group: &[Block]) -> Joint<S> {
        let zero = splat(simd, 0.0);
        let (mut distance, mut slant, mut product, mut heights) = (zero, zero, zero, zero);
        for axis in &self.axes {
            let (x, others) = (x[axis.column], load(simd, &group[axis.column]));
            let (gap, centred) = (axis.gap(simd, x, others), others - 0.5);
            distance = (gap * gap).mul_add(axis.precision, distance);
            slant = gap.mul_add(axis.tilt, slant);
            product = centred.mul_add(axis.trend_weight() * (x - 0.5), product);
            heights = centred.mul_add(centred, -MEAN_SQUARE).mul_add(axis.trend_weight(), heights);
        }
        distance = slant.mul_add(slant, distance);
        let mut kinship = splat(simd, 1.0);
        if !self.levels.is_empty() {
            let mut apart = zero;
            for level in &self.levels {
                let gap = level.gap(simd, or_zero(x, level.column), group);
                apart = (gap * gap).mul_add(0.5 * level.precision, apart);
            }
            kinship = decay(simd, apart);
        }
        let (rough, rough_slope) = matern(simd, (distance * 5.0).sqrt());
        let smooth = decay(simd, distance * 0.5) * self.smooth;
        let slope = rough_slope.mul_add(self.rough, smooth);
        Joint { rough: rough * self.rough, smooth, slope, slant, product, heights, kinship }
    }

    /// The covariance but for the axes' own terms and the kinship.
    #[inline(always)]
    fn joint_sum<S: Simd>(&self, joint: &Joint<S>, height: f64) -> Lanes<S> {
        let trend = joint.product.mul_add(self.quadratic, self.linear) * joint.product;
        joint.heights.mul_add(self.bowl * height, trend) + joint.rough + joint.smooth + self.offset
    }

    /// The weighted squared distance of `x` from the centre, and the height of the bowl there.
    fn radius_and_height(&self, x: &[f64]) -> (f64, f64) {
        self.axes.iter().fold((0.0, 0.0), |(radius, height), axis| {
            let square = (x[axis.column] - 0.5).powi(2);
            (radius + axis.trend_weight() * square, height + axis.trend_weight() * (square - MEAN_SQUARE))
        })
    }

    /// The prior variance at `x`.
    pub fn variance(&self, x: &[f64]) -> f64 {
        let (radius, height) = self.radius_and_height(x);
        let additive = self.additive * self.axes.iter().map(|axis| axis.relevance).sum::<f64>();
        let trend = (self.linear + self.quadratic * radius) * radius + self.bowl * height * height;
        self.rough + self.smooth + additive + trend + self.offset
    }

    /// Adds `weight` times the gradient of the prior variance at `x`.
    pub(crate) fn add_variance_gradient(&self, x: &[f64], weight: f64, gradient: &mut [f64]) {
        let (radius, height) = self.radius_and_height(x);
        let slope = 2.0 * weight * (self.linear + 2.0 * (self.quadratic * radius + self.bowl * height));
        for axis in &self.axes {
            gradient[axis.column] += slope * axis.trend_weight() * (x[axis.column] - 0.5);
        }
    }

    /// The covariances of `x` with `points`, from the group of eight that holds index `first` on.
    /// `out` is padded to whole groups, and its padding is set to zero.
    pub(crate) fn covariances(&self, x: &[f64], points: &Packed, first: usize, out: &mut [f64]) {
        vectorized!(simd => self.covariances_with(simd, x, points, first, out));
        out[points.len()..].fill(0.0);
    }

    #[inline(always)]
    fn covariances_with<S: Simd>(&self, simd: S, x: &[f64], points: &Packed, first: usize, out: &mut [f64]) {
        let (_, height) = self.radius_and_height(x);
        for index in first / WIDTH..points.len().div_ceil(WIDTH) {
            let group = points.group(index);
            let joint = self.joint(simd, x, group);
            let mut sum = self.joint_sum(&joint, height);
            if self.additive > 0.0 {
                for axis in &self.axes {
                    let gap = axis.gap(simd, x[axis.column], load(simd, &group[axis.column]));
                    sum = axis.own_term(simd, gap).0.mul_add(self.additive * axis.relevance, sum);
                }
            }
            (sum * joint.kinship).store_slice(&mut out[index * WIDTH..][..WIDTH]);
        }
    }

    /// Adds the gradient in `x` of the weighted sum of its covariances with `points`.
    /// Categories and levels are left alone. `sums` is scratch space.
    pub(crate) fn add_input_gradient(
        &self,
        x: &[f64],
        points: &Packed,
        weights: &[f64],
        sums: &mut Vec<Block>,
        gradient: &mut [f64],
    ) {
        sums.clear();
        sums.resize(self.axes.len(), [0.0; WIDTH]);
        vectorized!(simd => self.input_gradient_with(simd, x, points, weights, sums));
        for (axis, sum) in self.axes.iter().zip(sums.iter()) {
            gradient[axis.column] += sum.iter().sum::<f64>();
        }
    }

    #[inline(always)]
    fn input_gradient_with<S: Simd>(
        &self,
        simd: S,
        x: &[f64],
        points: &Packed,
        weights: &[f64],
        sums: &mut [Block],
    ) {
        for (index, weights) in weights.as_chunks::<WIDTH>().0.iter().enumerate() {
            let group = points.group(index);
            let joint = self.joint(simd, x, group);
            let weights = load(simd, weights) * joint.kinship;
            let per_product = joint.product.mul_add(2.0 * self.quadratic, self.linear);
            let per_tilt = joint.slope * joint.slant;
            let per_height = joint.heights * (2.0 * self.bowl);
            for (axis, sum) in self.axes.iter().zip(sums.iter_mut()).filter(|(axis, _)| !axis.is_category) {
                let (x, others) = (x[axis.column], load(simd, &group[axis.column]));
                let gap = axis.gap(simd, x, others);
                let mut pull = joint.slope * axis.precision;
                if self.additive > 0.0 {
                    let scale = self.additive * axis.relevance * axis.rate * axis.rate;
                    pull = axis.own_term(simd, gap).1.mul_add(scale, pull);
                }
                let trend = per_product.mul_add(others - 0.5, per_height * (x - 0.5));
                accumulate(simd, sum, trend * axis.relevance - pull * gap - per_tilt * axis.tilt, weights);
            }
        }
    }
}

/// Sums weighted derivatives of covariances in the logarithms of a kernel's numbers.
#[derive(Default)]
pub(crate) struct KernelGradient {
    /// For each axis: precision, rate, relevance and tilt.
    axes: Vec<[Block; 4]>,
    levels: Vec<Block>,
    /// Rough, smooth, additive, linear, quadratic and bowl.
    variances: [Block; 6],
}

#[inline(always)]
fn accumulate<S: Simd>(simd: S, sum: &mut Block, term: Lanes<S>, weights: Lanes<S>) {
    *sum = term.mul_add(weights, load(simd, sum)).to_array();
}

impl KernelGradient {
    pub fn reset(&mut self, kernel: &Kernel) {
        self.axes.clear();
        self.axes.resize(kernel.axes.len(), Default::default());
        self.levels.clear();
        self.levels.resize(kernel.levels.len(), Default::default());
        self.variances = Default::default();
    }

    /// Adds the part of the log evidence's gradient that belongs to `x`, which is at `index` among `points`, and returns
    /// the derivative in its noise. `weights` are `a = K^-1 y`. `column` is that of `K^-1`, and is overwritten by
    /// that of `(a a' - K^-1) / 2`.
    pub fn add_column(
        &mut self,
        kernel: &Kernel,
        x: &[f64],
        points: &Packed,
        index: usize,
        weights: &[f64],
        column: &mut [f64],
    ) -> f64 {
        // Entries below the diagonal stand for their mirror images too.
        column[index - index % WIDTH..index].fill(0.0);
        for (entry, weight) in column[index..].iter_mut().zip(&weights[index..]) {
            *entry = weight * weights[index] - *entry;
        }
        column[index] *= 0.5;
        vectorized!(simd => self.add_with(simd, kernel, x, points, index, column));
        column[index]
    }

    #[inline(always)]
    fn add_with<S: Simd>(
        &mut self,
        simd: S,
        kernel: &Kernel,
        x: &[f64],
        points: &Packed,
        first: usize,
        weights: &[f64],
    ) {
        let (_, height) = kernel.radius_and_height(x);
        for (index, weights) in weights.as_chunks::<WIDTH>().0.iter().enumerate().skip(first / WIDTH) {
            let group = points.group(index);
            let joint = kernel.joint(simd, x, group);
            let weights = load(simd, weights) * joint.kinship;
            let per_product = joint.product.mul_add(2.0 * kernel.quadratic, kernel.linear);
            let per_slant = -(joint.slope * joint.slant * weights);
            let mut additive = splat(simd, 0.0);
            for (axis, [precision, rate, relevance, tilt]) in kernel.axes.iter().zip(&mut self.axes) {
                let (x, others) = (x[axis.column], load(simd, &group[axis.column]));
                let (gap, centred) = (axis.gap(simd, x, others), others - 0.5);
                accumulate(simd, precision, joint.slope * gap * gap * (-0.5 * axis.precision), weights);
                accumulate(simd, tilt, gap, per_slant);
                let bowl = centred.mul_add(centred, -MEAN_SQUARE) * height
                    + joint.heights * ((x - 0.5).powi(2) - MEAN_SQUARE);
                let trend = bowl.mul_add(kernel.bowl, per_product * centred * (x - 0.5));
                let mut scaled = trend * axis.trend_weight();
                if kernel.additive > 0.0 {
                    let variance = kernel.additive * axis.relevance;
                    let (own, slope) = axis.own_term(simd, gap);
                    accumulate(simd, rate, slope * gap * gap * (-variance * axis.rate * axis.rate), weights);
                    additive = own.mul_add(variance, additive);
                    scaled = own.mul_add(variance, scaled);
                }
                accumulate(simd, relevance, scaled, weights);
            }
            for (level, sum) in kernel.levels.iter().zip(&mut self.levels) {
                let gap = level.gap(simd, x[level.column], group);
                let total = kernel.joint_sum(&joint, height) + additive;
                accumulate(simd, sum, total * gap * gap * (-0.5 * level.precision), weights);
            }
            let terms = [
                joint.rough,
                joint.smooth,
                additive,
                joint.product * kernel.linear,
                joint.product * joint.product * kernel.quadratic,
                joint.heights * (kernel.bowl * height),
            ];
            for (sum, term) in self.variances.iter_mut().zip(terms) {
                accumulate(simd, sum, term, weights);
            }
        }
    }

    /// Writes the sums into `gradient`, which has the kernel's shape.
    pub fn finish(&self, gradient: &mut Kernel) {
        let total = |block: Block| block.iter().sum::<f64>();
        for (axis, sums) in gradient.axes.iter_mut().zip(&self.axes) {
            [axis.precision, axis.rate, axis.relevance, axis.tilt] = sums.map(total);
        }
        for (level, sum) in gradient.levels.iter_mut().zip(&self.levels) {
            level.precision = total(*sum);
        }
        let Kernel { rough, smooth, additive, linear, quadratic, bowl, .. } = gradient;
        [*rough, *smooth, *additive, *linear, *quadratic, *bowl] = self.variances.map(total);
    }
}
