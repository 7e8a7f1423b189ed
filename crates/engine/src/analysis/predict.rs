use asktell_api::{FieldProblem, Params, PredictResponse};
use asktell_model::Features;

use crate::criteria::within_limits;
use crate::search::Score;
use crate::{Fit, Optimizer};

impl Optimizer {
    /// What each outcome with results is expected to be at each point, in the user's units.
    pub fn predict(&self, fit: &Fit, points: &[Params]) -> Result<PredictResponse, Vec<FieldProblem>> {
        let (space, points) = (self.study.space(), self.read_points(points)?);
        let features = space.features(&points);
        let (reconciled, own_fit) = self.for_target(fit);
        if points.iter().all(|point| space.target().holds(point)) {
            return Ok(reconciled.predict_at(own_fit, &features));
        }
        let mut response = self.predict_at(fit, &features);
        // A cheaper level is predicted as it was measured, however it relates to the target.
        if !std::ptr::eq(reconciled, self) {
            let mut sure = reconciled.predict_at(own_fit, &features);
            for index in (0..points.len()).filter(|index| space.target().holds(&points[*index])) {
                response.predictions[index] = std::mem::take(&mut sure.predictions[index]);
                if let (Some(chances), Some(own)) = (&mut response.feasible, &sure.feasible) {
                    chances[index] = own[index];
                }
            }
        }
        Ok(response)
    }

    fn predict_at(&self, fit: &Fit, features: &Features) -> PredictResponse {
        let models = self.models(fit);
        let feasible = Some(within_limits(&self.study, &models))
            .filter(|factors| !factors.is_empty())
            .map(|mut factors| factors.values(features).into_iter().map(f64::exp).collect());
        PredictResponse { predictions: self.hedged_predictions(fit, features), feasible }
    }
}
