//! The likelihood of a cosmological model, given the distances of Type Ia supernovae.

use std::f64::consts::TAU;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

/// In km/s.
const LIGHT: f64 = 299_792.458;
/// Simpson's rule with this many intervals gives each modulus to within a millionth.
const INTERVALS: usize = 16;

/// A redshift, a distance modulus and its standard error for each supernova, in one fixed random order.
pub struct Supernovae(Vec<[f64; 3]>);

impl Supernovae {
    /// The names and bounds of the model's parameters.
    pub const PARAMETERS: [(&str, f64, f64); 3] =
        [("H0", 60.0, 80.0), ("Omega_M", 0.0, 1.0), ("Omega_Lambda", 0.0, 1.0)];

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("supernova.txt");
        let text =
            std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let numbers: Vec<f64> = text.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        let (rows, rest) = numbers.as_chunks();
        ensure!(rest.is_empty() && rows.len() > 50, "{} needs over 50 rows of three numbers", path.display());
        let mut rows = rows.to_vec();
        rows.shuffle(&mut ChaCha8Rng::seed_from_u64(0));
        Ok(Self(rows))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The sum over the first `rows`, for each Hubble constant. Integrals are as by the trapezoid rule on `nodes`.
    pub fn log_likelihoods(
        &self,
        hubbles: &[f64],
        [matter, energy]: [f64; 2],
        rows: usize,
        nodes: f64,
    ) -> Vec<f64> {
        // The Hubble constant shifts every modulus alike, so the sum is a parabola in that shift.
        let (mut constant, mut linear, mut square) = (0.0, 0.0, 0.0);
        for [redshift, measured, error] in &self.0[..rows] {
            let miss = (measured - modulus(*redshift, 1.0, matter, energy, nodes)) / error;
            constant -= 0.5 * miss * miss + (error * TAU.sqrt()).ln();
            (linear, square) = (linear - miss / error, square - 0.5 / (error * error));
        }
        let shifts = hubbles.iter().map(|hubble| 5.0 * hubble.log10());
        shifts.map(|shift| constant + shift * (linear + shift * square)).collect()
    }
}

fn modulus(redshift: f64, hubble: f64, matter: f64, energy: f64, nodes: f64) -> f64 {
    let curvature = 1.0 - matter - energy;
    let slowness =
        |z: f64| (((matter * (1.0 + z) + curvature) * (1.0 + z) * (1.0 + z)) + energy).sqrt().recip();
    let slope =
        |z: f64| -0.5 * (3.0 * matter * (1.0 + z) + 2.0 * curvature) * (1.0 + z) * slowness(z).powi(3);
    let step = redshift / INTERVALS as f64;
    let inner: f64 =
        (1..INTERVALS).map(|index| (2 + 2 * (index % 2)) as f64 * slowness(index as f64 * step)).sum();
    // The trapezoid rule's error is added by the Euler-Maclaurin formula, which spares summing a million nodes.
    let error = (redshift / (nodes - 1.0)).powi(2) / 12.0 * (slope(redshift) - slope(0.0));
    let (comoving, root) =
        ((slowness(0.0) + inner + slowness(redshift)) * step / 3.0 + error, curvature.abs().sqrt());
    let distance = match curvature {
        _ if root < 1e-6 => comoving,
        0.0.. => (root * comoving).sinh() / root,
        _ => (root * comoving).sin() / root,
    };
    5.0 * ((1.0 + redshift) * LIGHT / hubble * distance).log10() + 25.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moduli_match_reference_values_and_exact_limits() {
        let exact = |distance: f64| 5.0 * (LIGHT / 70.0 * distance).log10() + 25.0;
        for (redshift, matter, energy, expected) in [
            (0.5, 0.3, 0.7, 42.261185),
            (1.0, 0.3, 0.7, 44.100238),
            (1.0, 0.3, 0.3, 43.943411),
            (1.0, 0.8, 0.9, 43.806386),
            (1.0, 1.0, 0.0, exact(2.0 * (2.0 - 2f64.sqrt()))),
            (1.0, 0.0, 0.0, exact(1.5)),
        ] {
            let found = modulus(redshift, 70.0, matter, energy, f64::INFINITY);
            assert!((found - expected).abs() < 5e-6, "{found} against {expected}");
        }
    }

    #[test]
    fn the_likelihood_is_gaussian_in_each_modulus() {
        let found = Supernovae(vec![[0.5, 42.661185, 0.2]]).log_likelihoods(&[70.0], [0.3, 0.7], 1, 1e6)[0];
        assert!((found - (-2.0 - (0.2 * TAU.sqrt()).ln())).abs() < 1e-4, "{found}");
    }
}
