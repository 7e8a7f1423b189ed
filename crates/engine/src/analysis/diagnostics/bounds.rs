//! Bounds that hold the optimum back.

use asktell_api::{Bound, PressedBound};
use asktell_model::Features;

use crate::models::Models;
use crate::space::ColumnKind;
use crate::{Optimizer, Recommendation};

/// A setting within this share of the range is on the bound.
const TOUCHING: f64 = 0.01;
/// The slope at the bound is taken over this share of the range.
const INWARD: f64 = 0.1;
/// A rise below this, in standard deviations of the results, is no reason to move a bound.
const FLAT: f64 = 0.03;

impl Optimizer {
    /// The ranges at whose end the model's optimum lies, with the objective still rising.
    pub(super) fn pressed_bounds(
        &self,
        models: &Models,
        recommendation: &Recommendation,
    ) -> Vec<PressedBound> {
        let space = self.study.space();
        let pressed = || {
            let model = models.outcomes[self.sole_extremum()?].as_ref()?;
            let optimum = &recommendation.best.predicted.as_ref()?.params;
            let features = space.features([&space.read_stored(optimum)?.point]);
            let region = self.present_region(None).ok()?.at_target();
            let at_optimum = model.surrogate.predict(&features)[0].mean;
            let columns = space.columns().iter().zip(features.row(0)).enumerate();
            let found = columns.filter_map(|(index, (column, unit))| {
                let parameter = &self.study.definition().parameters[column.parameter];
                let is_chosen = parameter.context != Some(true) && !region.is_fixed(column.parameter);
                let (bound, value, inward) = match *unit {
                    _ if !is_chosen || column.kind == ColumnKind::Category => return None,
                    unit if unit <= TOUCHING => (Bound::Min, parameter.min?, INWARD),
                    unit if unit >= 1.0 - TOUCHING => (Bound::Max, parameter.max?, -INWARD),
                    _ => return None,
                };
                let mut inside = features.row(0).to_vec();
                inside[index] += inward;
                let inside = model.surrogate.predict(&Features::from_rows(inside.len(), [inside]))[0].mean;
                (at_optimum - inside > FLAT).then(|| PressedBound {
                    parameter: parameter.name.clone(),
                    bound,
                    value: value.into(),
                })
            });
            Some(found.collect())
        };
        pressed().unwrap_or_default()
    }
}
