use asktell_api::{FieldProblem, Params, Predictions};

use crate::{Fit, Optimizer};

impl Optimizer {
    /// What each outcome with results is expected to be at each point, in the user's units.
    pub fn predict(&self, fit: &Fit, points: &[Params]) -> Result<Vec<Predictions>, Vec<FieldProblem>> {
        let space = self.study.space();
        let (mut read, mut problems) = (Vec::new(), Vec::new());
        for (index, params) in points.iter().enumerate() {
            match space.read(params) {
                Ok(reading) => read.push(reading.point),
                Err(found) => problems
                    .extend(found.into_iter().map(|problem| problem.under(&format!("points[{index}]")))),
            }
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        Ok(self.models(fit).predict(&self.study, &space.features(&read)))
    }
}
