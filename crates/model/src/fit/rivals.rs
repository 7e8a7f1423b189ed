//! Other hyperparameters that the data allow, drawn by Hamiltonian Monte Carlo (Neal 2011).
//!
//! A few dozen results seldom tell noise from roughness, yet the best fit must choose one.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::{Data, FRESH, Hyperparameters, Settings};
use crate::evidence::Evidence;
use crate::prior::{Decoded, REACH};
use crate::{Lbfgs, Rng};

const LEAPS: usize = 14;
/// Trajectories that only tune the step and leave the peak.
const WARM_UP: usize = 4;
const FIRST_STEP: f64 = 0.12;
/// In nats.
const HOPELESS: f64 = 50.0;

#[derive(Clone)]
struct State {
    z: Vec<f64>,
    log_density: f64,
    slope: Vec<f64>,
}

impl Hyperparameters {
    /// The fit of a parabola, if it explains the data better. Its peak is a needle that other climbs can miss.
    pub fn better_parabola(&self, settings: &Settings, data: &Data) -> Option<Self> {
        let (mut evidence, mut z) = (Evidence::new(settings, data), Decoded::shaped_for(settings).parabola());
        if !evidence.warped.has_signal() || self.coordinates.len() != z.len() {
            return None;
        }
        let own = evidence.value_and_gradient(&self.coordinates, &mut vec![0.0; z.len()]);
        // From this start, anything but a near parabola is hopeless.
        if evidence.value_and_gradient(&z, &mut vec![0.0; z.len()]) < own - HOPELESS {
            return None;
        }
        let density = |z: &[f64], slope: &mut [f64]| evidence.value_and_gradient(z, slope);
        let reached = Lbfgs::default().maximize(&mut z, |_| (-REACH, REACH), FRESH, density);
        (reached > own).then(|| Self { coordinates: z, ..self.clone() })
    }

    /// Up to `count` different draws from the posterior whose peak `self` is.
    pub fn rivals(&self, settings: &Settings, data: &Data, count: usize, rng: &mut Rng) -> Vec<Self> {
        let (mut evidence, shape) = (Evidence::new(settings, data), Decoded::shaped_for(settings));
        if !evidence.warped.has_signal() || self.coordinates.len() != shape.coordinates() {
            return Vec::new();
        }
        // A fit without a tilt has found none worth its price. With no momentum, its tilts stay at zero.
        let mut still = shape.tilts();
        still.retain(|index| self.coordinates[*index] == 0.0);
        let mut slope = vec![0.0; self.coordinates.len()];
        let log_density = evidence.value_and_gradient(&self.coordinates, &mut slope);
        let (mut state, mut step) = (State { z: self.coordinates.clone(), log_density, slope }, FIRST_STEP);
        let mut draws = Vec::new();
        for trajectory in 0..WARM_UP + count {
            let moved = state.trajectory(&mut evidence, step, &still, rng);
            // These factors balance where about three trajectories in four are accepted.
            step *= if moved.is_some() { 1.2 } else { 0.6 };
            if let Some(moved) = moved {
                state = moved;
                draws.extend(
                    (trajectory >= WARM_UP).then(|| Self { coordinates: state.z.clone(), ..self.clone() }),
                );
            }
        }
        draws
    }
}

impl State {
    /// Where a leapfrog trajectory ends, if Metropolis' rule accepts it.
    fn trajectory(&self, evidence: &mut Evidence, step: f64, still: &[usize], rng: &mut Rng) -> Option<Self> {
        let mut momentum: Vec<f64> = self.z.iter().map(|_| rng.sample(StandardNormal)).collect();
        still.iter().for_each(|index| momentum[*index] = 0.0);
        let energy = |state: &Self, momentum: &[f64]| {
            0.5 * momentum.iter().map(|p| p * p).sum::<f64>() - state.log_density
        };
        let (initial, mut end) = (energy(self, &momentum), self.clone());
        for _ in 0..LEAPS {
            for ((z, p), slope) in end.z.iter_mut().zip(&mut momentum).zip(&end.slope) {
                *p += 0.5 * step * slope;
                *z += step * *p;
            }
            if !end.z.iter().all(|z| z.abs() <= 2.0 * REACH) {
                return None;
            }
            end.log_density = evidence.value_and_gradient(&end.z, &mut end.slope);
            momentum.iter_mut().zip(&end.slope).for_each(|(p, slope)| *p += 0.5 * step * slope);
        }
        (rng.random::<f64>().ln() < initial - energy(&end, &momentum)).then_some(end)
    }
}
