use asktell_api::{FieldProblem, Params, PredictResponse};

use crate::criteria::within_limits;
use crate::search::Score;
use crate::{Fit, Optimizer};

impl Optimizer {
    /// What each outcome with results is expected to be at each point, in the user's units.
    pub fn predict(&self, fit: &Fit, points: &[Params]) -> Result<PredictResponse, Vec<FieldProblem>> {
        let features = self.study.space().features(&self.read_points(points)?);
        let models = self.models(fit);
        let feasible = Some(within_limits(&self.study, &models))
            .filter(|factors| !factors.is_empty())
            .map(|mut factors| factors.values(&features).into_iter().map(f64::exp).collect());
        Ok(PredictResponse { predictions: self.hedged_predictions(fit, &features), feasible })
    }
}
