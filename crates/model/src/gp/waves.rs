//! A draw from one stationary covariance, as a sum of random cosines (Rahimi and Recht 2007).

use std::collections::HashMap;
use std::f64::consts::{FRAC_1_SQRT_2, PI, TAU};

use fearless_simd::prelude::*;
use rand::{RngExt, SeedableRng};

use super::path::normal;
use crate::Rng;
use crate::features::or_zero;
use crate::kernel::Level;
use crate::lanes::{Lanes, WIDTH, dot, load, splat, vectorized};

/// The range of the logarithm of a Matern's gamma variable that holds all but 1e-8 of its mass.
const LOG_GAMMA: (f64, f64) = (-8.0, 2.3);

#[derive(Clone, Copy)]
pub(super) enum Spectrum {
    Gaussian,
    /// Matern 5/2, which is a mixture of Gaussians whose squared lengths have a gamma law.
    Matern,
}

impl Spectrum {
    /// The scale of one wave's frequencies, and its weight among the waves, at a `position` in [0, 1].
    ///
    /// The gamma law is covered evenly in its logarithm and weighted, not sampled. That gives many faint
    /// short waves, which are all that is left of a draw between close measurements.
    fn wave(self, position: f64) -> (f64, f64) {
        match self {
            Self::Gaussian => (1.0, 1.0),
            Self::Matern => {
                let log = LOG_GAMMA.0 + position * (LOG_GAMMA.1 - LOG_GAMMA.0);
                ((-0.5 * log).exp(), (2.5 * (log - log.exp())).exp())
            }
        }
    }
}

/// An axis that the waves run along.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    pub column: usize,
    pub is_category: bool,
    /// One over the length-scale.
    pub rate: f64,
    pub tilt: f64,
}

/// Every list has one entry per wave. Angles are in turns.
pub(super) struct Waves {
    amplitudes: Vec<f64>,
    phases: Vec<f64>,
    scales: Vec<f64>,
    /// The frequencies along each numeric column, the levels last.
    numbers: Vec<(usize, Vec<f64>)>,
    levels: usize,
    categories: Vec<Category>,
    angles: Vec<f64>,
}

/// Each choice turns the waves by its own angles, drawn when it is first met.
struct Category {
    axis: Reach,
    seed: u64,
    angles: HashMap<u64, Vec<f64>>,
}

fn frequencies(scales: &[f64], rate: f64, rng: &mut Rng) -> Vec<f64> {
    scales.iter().map(|scale| scale * rate / TAU * normal(rng)).collect()
}

impl Waves {
    /// `count` is a multiple of the vector width.
    pub fn draw(
        spectrum: Spectrum,
        variance: f64,
        axes: &[Reach],
        levels: &[Level],
        count: usize,
        rng: &mut Rng,
    ) -> Self {
        let (scales, weights): (Vec<f64>, Vec<f64>) = (0..count)
            .map(|index| spectrum.wave((index as f64 + rng.random::<f64>()) / count as f64))
            .unzip();
        let per_weight = 2.0 * variance / weights.iter().sum::<f64>();
        let (mut numbers, mut categories) = (Vec::new(), Vec::new());
        let slanted = frequencies(&scales, 1.0, rng);
        for axis in axes {
            if axis.is_category {
                categories.push(Category { axis: *axis, seed: rng.random(), angles: HashMap::new() });
            } else {
                let own = frequencies(&scales, axis.rate, rng).into_iter().zip(&slanted);
                numbers.push((axis.column, own.map(|(own, slanted)| own + axis.tilt * slanted).collect()));
            }
        }
        for level in levels {
            numbers.push((level.column, frequencies(&vec![1.0; count], level.precision.sqrt(), rng)));
        }
        Self {
            amplitudes: weights.iter().map(|weight| (per_weight * weight).sqrt() * normal(rng)).collect(),
            phases: (0..count).map(|_| rng.random()).collect(),
            scales,
            numbers,
            levels: levels.len(),
            categories,
            angles: vec![0.0; count],
        }
    }

    /// The value at `x`. The gradient along numeric axes is added, if asked for.
    pub fn at(&mut self, x: &[f64], gradient: Option<&mut [f64]>) -> f64 {
        self.angles.copy_from_slice(&self.phases);
        for Category { axis, seed, angles } in &mut self.categories {
            let choice = x[axis.column].to_bits();
            // As one-hot vectors of this length, any two choices are one unit apart.
            let own = angles.entry(choice).or_insert_with(|| {
                frequencies(&self.scales, axis.rate * FRAC_1_SQRT_2, &mut Rng::seed_from_u64(*seed ^ choice))
            });
            self.angles.iter_mut().zip(own).for_each(|(angle, own)| *angle += *own);
        }
        let value = vectorized!(simd => self.sum(simd, x));
        if let Some(gradient) = gradient {
            for (column, frequencies) in &self.numbers[..self.numbers.len() - self.levels] {
                gradient[*column] -= TAU * dot(frequencies, &self.angles);
            }
        }
        value
    }

    /// The sum of the waves. It leaves each amplitude times its sine in place of the angle.
    #[inline(always)]
    fn sum<S: Simd>(&mut self, simd: S, x: &[f64]) -> f64 {
        let mut sum = splat(simd, 0.0);
        for (index, block) in self.angles.as_chunks_mut::<WIDTH>().0.iter_mut().enumerate() {
            let mut angle = load(simd, block);
            for (column, frequencies) in &self.numbers {
                angle = load(simd, &frequencies.as_chunks().0[index]).mul_add(or_zero(x, *column), angle);
            }
            let (amplitude, (sine, cosine)) =
                (load(simd, &self.amplitudes.as_chunks().0[index]), sine_and_cosine(simd, angle));
            sum = cosine.mul_add(amplitude, sum);
            *block = (sine * amplitude).to_array();
        }
        sum.reduce_sum()
    }
}

/// Of an angle in turns, from the Taylor series of the half angle, to about 1e-12.
#[inline(always)]
fn sine_and_cosine<S: Simd>(simd: S, turns: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    // Adding and subtracting this rounds to a whole number.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let half = (turns - ((turns + ROUNDER) - ROUNDER)) * PI;
    let square = half * half;
    let (mut sine, mut cosine) = (splat(simd, 1.0), splat(simd, 1.0));
    for power in [16.0, 14.0, 12.0, 10.0, 8.0, 6.0, 4.0, 2.0] {
        sine = (square * (-1.0 / (power * (power + 1.0)))).mul_add(sine, 1.0);
        cosine = (square * (-1.0 / (power * (power - 1.0)))).mul_add(cosine, 1.0);
    }
    let sine = sine * half;
    (sine * cosine * 2.0, (sine * sine).mul_add(-2.0, 1.0))
}
