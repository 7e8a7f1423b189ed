//! Other hyperparameters that the data allow, drawn by Hamiltonian Monte Carlo (Neal 2011).
//!
//! A few dozen results seldom tell noise from roughness, yet the best fit must choose one.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::{Data, Hyperparameters, Settings};
use crate::Rng;
use crate::evidence::Evidence;
use crate::prior::{Decoded, REACH};

const LEAPS: usize = 14;
/// Trajectories that only tune the step and leave the peak.
const WARM_UP: usize = 4;
const FIRST_STEP: f64 = 0.12;

#[derive(Clone)]
struct State {
    z: Vec<f64>,
    log_density: f64,
    slope: Vec<f64>,
}

impl Hyperparameters {
    /// Up to `count` different draws from the posterior whose peak `self` is.
    pub fn rivals(&self, settings: &Settings, data: &Data, count: usize, rng: &mut Rng) -> Vec<Self> {
        let mut evidence = Evidence::new(settings, data);
        if !evidence.warped.has_signal()
            || self.coordinates.len() != Decoded::shaped_for(settings).coordinates()
        {
            return Vec::new();
        }
        let mut slope = vec![0.0; self.coordinates.len()];
        let log_density = evidence.value_and_gradient(&self.coordinates, &mut slope);
        let (mut state, mut step) = (State { z: self.coordinates.clone(), log_density, slope }, FIRST_STEP);
        let mut draws = Vec::new();
        for trajectory in 0..WARM_UP + count {
            let moved = state.trajectory(&mut evidence, step, rng);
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
    fn trajectory(&self, evidence: &mut Evidence, step: f64, rng: &mut Rng) -> Option<Self> {
        let mut momentum: Vec<f64> = self.z.iter().map(|_| rng.sample(StandardNormal)).collect();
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
