//! Cross-validation that fits the hyperparameters anew.
//!
//! Leaving results out of one fit flatters it, since its hyperparameters have seen them all: on pure noise
//! it can seem to explain a third of the variation.

use asktell_model::stats::extent;

use super::validation::Validation;
use crate::Optimizer;

const FOLDS: usize = 5;
/// No fit to noise seems better than this.
const BEYOND_DOUBT: f64 = 0.7;
/// With more points than this, the hyperparameters are too few to learn them by heart.
pub(super) const MOST_REFITTED: usize = 150;

impl Optimizer {
    /// The skill of the left-out predictions; where that is in doubt, at most the skill of fresh fits.
    pub(super) fn skill(&self, outcome: usize, validation: &Validation) -> f64 {
        let Validation { model, rows, .. } = validation;
        let (apparent, data) = (validation.skill(rows.iter().map(|row| row.belief.mean)), validation.data());
        if !(0.0..BEYOND_DOUBT).contains(&apparent) || data.len() > MOST_REFITTED {
            return apparent;
        }
        let (settings, mut rng) = (self.settings(outcome), self.study.rng("folds", outcome as u64));
        let mut guesses = vec![0.0; data.len()];
        for fold in 0..FOLDS {
            let left: Vec<usize> =
                rows.iter().filter(|row| row.setting % FOLDS == fold).map(|row| row.index).collect();
            let rest = data.select((0..data.len()).filter(|index| !left.contains(index)));
            let fitted = asktell_model::Hyperparameters::default().refit(&settings, &rest, &mut rng);
            let (process, warp) = fitted.model(&settings, &rest, None);
            // Just outside its measured range a warp can be steep without limit.
            let [low, high] = extent(rest.values.iter().copied());
            for (index, mean) in left.iter().zip(process.means(&data.inputs.select(left.iter().copied()))) {
                guesses[*index] = model.warp.apply(warp.restore(mean).clamp(low, high));
            }
        }
        apparent.min(validation.skill(rows.iter().map(|row| guesses[row.index])))
    }
}
