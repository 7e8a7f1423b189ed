//! Which parameters matter: total effects (Sobol 2001) on the model's mean, by Jansen's (1999) estimator.

use asktell_api::{Numbers, Params};
use asktell_model::Features;
use rand::RngExt;

use crate::models::Model;
use crate::{Fit, Optimizer};

/// About how many products of a point of the model and a feature may be spent.
const BUDGET: usize = 60_000_000;

impl Optimizer {
    /// Each parameter's share in an outcome, given by its place in the definition, if it has a model.
    pub fn importance(&self, fit: &Fit, outcome: usize) -> Option<Numbers> {
        Some(self.total_effects(self.models(fit).outcomes[outcome].as_ref()?))
    }

    /// Half of the starting points are results, where the model knows most, and half are random.
    pub(super) fn total_effects(&self, model: &Model) -> Numbers {
        let space = self.study.space();
        let Ok(region) = space.region(&Params::new()) else { return Numbers::new() };
        let (width, parameters) = (space.columns().len(), space.names().len());
        let size = model.surrogate.process().map_or(model.results, |process| process.targets().len());
        let count = (BUDGET / (size * width * parameters).max(1)).clamp(16, 512);
        let mut rng = self.study.rng("importance", 0);
        let random: Vec<_> = (0..count).map(|_| region.sample(&mut rng)).collect();
        let results: Vec<_> = self.history.results().map(|record| &record.point).collect();
        let start = |index: usize| match index % 2 {
            0 if !results.is_empty() => results[rng.random_range(..results.len())],
            _ => &random[index - index.min(1)],
        };
        let (starts, donors) = (space.features((0..count).map(start)), space.features(&random));

        let before = means(model, &starts);
        let effect = |parameter: usize| {
            let mut moved = Features::new(width);
            for (start, donor) in starts.rows().zip(donors.rows()) {
                for (index, feature) in moved.push_zeros().iter_mut().enumerate() {
                    let is_redrawn = space.columns()[index].parameter == parameter;
                    *feature = if is_redrawn { donor[index] } else { start[index] };
                }
            }
            before.iter().zip(means(model, &moved)).map(|(before, after)| (after - before).powi(2)).sum()
        };
        let effects: Vec<f64> = (0..parameters).map(effect).collect();
        let total = effects.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let mut shares: Numbers =
            space.names().zip(effects).map(|(name, effect)| (name.to_owned(), effect / total)).collect();
        shares.sort_by(|_, a, _, b| b.total_cmp(a));
        shares
    }
}

fn means(model: &Model, points: &Features) -> Vec<f64> {
    match model.surrogate.process() {
        Some(process) => process.means(points),
        None => model.surrogate.predict(points).iter().map(|belief| belief.mean).collect(),
    }
}
