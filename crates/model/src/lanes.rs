//! Arithmetic on eight numbers at once, with instructions chosen at run time.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

pub(crate) const WIDTH: usize = 8;

pub(crate) type Lanes<S> = f64x8<S>;
pub(crate) type Block = [f64; WIDTH];

/// Runs the body with the widest instructions that this processor has.
macro_rules! vectorized {
    ($simd:ident => $body:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $body)
    };
}
pub(crate) use vectorized;

pub(crate) fn padded(count: usize) -> usize {
    count.next_multiple_of(WIDTH)
}

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, block: &Block) -> Lanes<S> {
    Lanes::load_array_ref(simd, block)
}

#[inline(always)]
pub(crate) fn splat<S: Simd>(simd: S, value: f64) -> Lanes<S> {
    Lanes::splat(simd, value)
}

/// `exp(-x)` for `x >= 0`, to within two units in the last place.
///
/// It levels off at 1e-52, so that products of its results never become subnormal, which is slow.
#[inline(always)]
pub(crate) fn decay<S: Simd>(simd: S, x: Lanes<S>) -> Lanes<S> {
    const LN2_HIGH: f64 = 0.693_147_180_369_123_8;
    const LN2_LOW: f64 = 1.908_214_929_270_587_7e-10;
    // Adding this leaves a rounded integer, with the exponent bias, in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64 + 1023.0;
    const TAYLOR: [f64; 13] = {
        let mut terms = [1.0; 13];
        let mut power = 1;
        while power < terms.len() {
            terms[power] = terms[power - 1] / power as f64;
            power += 1;
        }
        terms
    };
    let x = -x.min(120.0);
    let shifted = x.mul_add(std::f64::consts::LOG2_E, ROUNDER);
    let halvings = shifted - ROUNDER;
    let rest = halvings.mul_add(-LN2_LOW, halvings.mul_add(-LN2_HIGH, x));
    // Even and odd terms are two short chains, which the processor overlaps.
    let square = rest * rest;
    let (mut even, mut odd) = (splat(simd, TAYLOR[12]), splat(simd, TAYLOR[11]));
    for power in [10, 8, 6, 4, 2] {
        even = even.mul_add(square, TAYLOR[power]);
        odd = odd.mul_add(square, TAYLOR[power - 1]);
    }
    let series = even.mul_add(rest, odd).mul_add(rest, 1.0);
    series * Lanes::from_bits(shifted.to_bits() << 52)
}

pub(crate) fn dot(left: &[f64], right: &[f64]) -> f64 {
    let ((left_blocks, left_rest), (right_blocks, right_rest)) =
        (left.as_chunks::<WIDTH>(), right[..left.len()].as_chunks::<WIDTH>());
    let mut sums = [0.0; WIDTH];
    for (a, b) in left_blocks.iter().zip(right_blocks) {
        for lane in 0..WIDTH {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f64>() + left_rest.iter().zip(right_rest).map(|(a, b)| a * b).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decay_matches_the_standard_exponential() {
        for step in 0..15_000 {
            let x = f64::from(step) * 0.0079;
            let ours = vectorized!(simd => decay(simd, splat(simd, x)).to_array()[3]);
            assert!((ours / (-x).exp() - 1.0).abs() < 7e-16, "at {x}: {ours}");
        }
    }
}
