//! A log likelihood as a model learns it, and the model's beliefs in nats.

use asktell_api::Trial;
use asktell_model::{Data, Features, Normal};

use crate::Study;
use crate::models::{Model, Models};
use crate::purpose::Purpose;

/// A log likelihood this low is a stand-in for minus infinity, which JSON lacks.
const IMPOSSIBLE: f64 = -1e10;
/// Values within this many nats of the best, and two more per parameter, are taken as they are.
const SHALLOW: f64 = 10.0;
/// Deeper ones are uncertain by this share of their further depth.
const SOFTNESS: f64 = 0.03;

impl Study {
    /// The trial's log likelihood says that its settings are impossible.
    pub(crate) fn is_impossible(&self, trial: &Trial) -> bool {
        let Purpose::Posterior(outcome) = self.purpose() else { return false };
        trial.state.is_finished()
            && trial.outcomes.get(&self.outcomes()[outcome].name).is_some_and(|value| *value <= IMPOSSIBLE)
    }
}

/// Values far below the peak say only that nothing is there. They get a standard error that grows with
/// their depth, so that the model need not bend to fit them.
pub(crate) fn soften(data: &mut Data, dimension: usize) {
    let best = data.values.iter().copied().fold(f64::MIN, f64::max);
    let shallow = SHALLOW + 2.0 * dimension as f64;
    for (value, error) in data.values.iter().zip(&mut data.errors) {
        *error = error.hypot(SOFTNESS * (best - value - shallow).max(0.0));
    }
}

impl Model {
    /// How much the value changes per unit of the surrogate's scale, over about one deviation of a belief.
    pub fn stretch(&self, belief: Normal) -> f64 {
        let reach = belief.sd.max(1e-6);
        (self.value(belief.mean + reach) - self.value(belief.mean - reach)).abs() / (2.0 * reach)
    }

    /// A belief in the user's units, as if the warp were straight across it.
    pub fn straightened(&self, belief: Normal) -> Normal {
        Normal { mean: self.value(belief.mean), sd: belief.sd * self.stretch(belief) }
    }
}

impl Models {
    /// The log likelihood at each point, `optimism` deviations above the estimate. It is minus infinity
    /// where the trials say that points are impossible.
    pub fn log_likelihoods(&self, outcome: usize, optimism: f64, points: &Features) -> Vec<f64> {
        let Some(model) = &self.outcomes[outcome] else { return vec![0.0; points.len()] };
        let targets = match model.surrogate.process() {
            Some(process) if optimism == 0.0 => process.means(points),
            _ => model
                .surrogate
                .predict(points)
                .iter()
                .map(|belief| belief.mean + optimism * belief.sd)
                .collect(),
        };
        let mut logs: Vec<f64> = targets.into_iter().map(|target| model.value(target)).collect();
        if let Some(feasibility) = &self.feasibility {
            let chances = feasibility.log_chance().values(points);
            logs.iter_mut()
                .zip(chances)
                .filter(|(_, chance)| *chance < -std::f64::consts::LN_2)
                .for_each(|(log, _)| *log = f64::NEG_INFINITY);
        }
        logs
    }
}
