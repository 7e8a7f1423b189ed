use std::f64::consts::TAU;

use super::cdf;

/// The positive half of the 20-point Gauss-Legendre rule: nodes and weights.
const LEGENDRE: [(f64, f64); 10] = [
    (0.076_526_521_133_497_33, 0.152_753_387_130_725_85),
    (0.227_785_851_141_645_08, 0.149_172_986_472_603_75),
    (0.373_706_088_715_419_56, 0.142_096_109_318_382_05),
    (0.510_867_001_950_827_1, 0.131_688_638_449_176_63),
    (0.636_053_680_726_515, 0.118_194_531_961_518_42),
    (0.746_331_906_460_150_8, 0.101_930_119_817_240_44),
    (0.839_116_971_822_218_8, 0.083_276_741_576_704_75),
    (0.912_234_428_251_326, 0.062_672_048_334_109_06),
    (0.963_971_927_277_913_8, 0.040_601_429_800_386_94),
    (0.993_128_599_185_094_9, 0.017_614_007_139_152_12),
];
/// Owen's formula divides by each bound, so a zero is moved this far.
const NUDGE: f64 = 1e-100;
/// Beyond this, Owen's function is under 1e-19.
const FAR: f64 = 9.0;

/// Owen's T function.
fn owen(h: f64, slope: f64) -> f64 {
    if h.abs() > FAR {
        0.0
    } else if slope.abs() > 1.0 {
        let (own, other) = (cdf(-h.abs()), cdf(-(slope * h).abs()));
        slope.signum() * (0.5 * (own + other) - own * other) - owen(slope * h, slope.recip())
    } else {
        let term = |(node, weight): &(f64, f64)| {
            let square = 1.0 + (slope * node).powi(2);
            weight * (-0.5 * h * h * square).exp() / square
        };
        slope * LEGENDRE.iter().map(term).sum::<f64>() / TAU
    }
}

/// The chance that two standard normals are below `h` and `k` (Owen 1956), to about 1e-15. Their
/// `correlation` is strictly between -1 and 1.
pub fn bivariate_cdf(h: f64, k: f64, correlation: f64) -> f64 {
    let [h, k] = [h, k].map(|bound| if bound.abs() < NUDGE { NUDGE } else { bound });
    let free = ((1.0 - correlation) * (1.0 + correlation)).sqrt();
    let wedge = |own: f64, other: f64| owen(own, (other - correlation * own) / (own * free));
    let halves = if h * k > 0.0 { cdf(h) + cdf(k) } else { cdf(h.min(k)) - cdf(-h.max(k)) };
    (0.5 * halves - wedge(h, k) - wedge(k, h)).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::normal::pdf;

    #[test]
    fn it_agrees_with_the_integral_of_the_conditional_chance() {
        for (h, k) in [(0.0, 0.0), (0.0, -1.0), (0.3, 1.7), (-2.0, 0.4), (-3.0, -3.1), (12.0, -0.5)] {
            for correlation in [-0.999, -0.5, 0.0, 0.8, 0.999f64] {
                let (steps, free) = (40_000, (1.0 - correlation * correlation).sqrt());
                let width = (h + 9.0) / f64::from(steps);
                let nodes = (0..steps).map(|step| h - width * (f64::from(step) + 0.5));
                let integral: f64 = nodes.map(|x| width * pdf(x) * cdf((k - correlation * x) / free)).sum();
                assert!((bivariate_cdf(h, k, correlation) - integral).abs() < 1e-7, "{h} {k} {correlation}");
            }
        }
    }
}
