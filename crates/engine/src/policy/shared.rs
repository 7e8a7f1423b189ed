//! Plates: batches whose trials all have the same values of some parameters.

use asktell_api::{AskStatus, FieldProblem, Params};

use super::{Batch, Suggestions};

/// How many values are tried for one that has enough untried settings left to fill the plate.
const MOST_ATTEMPTS: usize = 6;

impl Batch<'_> {
    /// The best single experiment sets the shared values, and the others are chosen under them.
    pub(super) fn plate(
        &mut self,
        fixed: &Params,
        shared: &[String],
        count: usize,
    ) -> Result<Suggestions, Vec<FieldProblem>> {
        self.check_shared(shared)?;
        let mut fullest: Option<(Self, Suggestions)> = None;
        // A plate that falls short uses up its shared values, so barring its points brings up the next best.
        let mut barred = self.barred.clone();
        for _ in 0..MOST_ATTEMPTS {
            let mut attempt = Self { barred: barred.clone(), ..self.clone() };
            let plate = attempt.fill_plate(fixed.clone(), shared, count)?;
            let is_last =
                plate.trials.is_empty() || matches!(plate.status, AskStatus::Ok | AskStatus::BudgetSpent);
            barred.extend(attempt.pending[self.pending.len()..].iter().cloned());
            if fullest.as_ref().is_none_or(|(_, fullest)| plate.trials.len() > fullest.trials.len()) {
                fullest = Some((attempt, plate));
            }
            if is_last {
                break;
            }
        }
        let (batch, plate) = fullest.expect("there was an attempt");
        *self = Self { barred: std::mem::take(&mut self.barred), ..batch };
        Ok(plate)
    }

    fn fill_plate(
        &mut self,
        mut fixed: Params,
        shared: &[String],
        count: usize,
    ) -> Result<Suggestions, Vec<FieldProblem>> {
        let mut trials = Vec::new();
        loop {
            // A conditional parameter gets its value from the first trial in which it is active.
            let is_settled = shared.iter().all(|name| fixed.contains_key(name));
            let wanted = if is_settled { count - trials.len() } else { count.min(1) };
            let part = self.fill(&fixed, wanted)?;
            for trial in part.trials.iter().take(1) {
                fixed.extend(trial.params.clone().into_iter().filter(|(name, _)| shared.contains(name)));
            }
            trials.extend(part.trials);
            if part.status != AskStatus::Ok || trials.len() == count {
                return Ok(Suggestions { trials, status: part.status });
            }
        }
    }

    fn check_shared(&self, shared: &[String]) -> Result<(), Vec<FieldProblem>> {
        let space = self.optimizer.study.space();
        match shared.iter().position(|name| !space.names().any(|known| known == name)) {
            Some(at) => Err(vec![FieldProblem::unknown(
                format!("shared[{at}]"),
                "parameter",
                &shared[at],
                space.names(),
            )]),
            None => Ok(()),
        }
    }
}
