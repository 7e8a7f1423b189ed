//! BOCA's choice of level for the settings with the best upper bound (Kandasamy et al. 2017).

use asktell_model::Surrogate;

use super::ladder::Ladder;
use crate::criteria::BETA;
use crate::policy::Batch;
use crate::space::Point;

/// The threshold's factor is reviewed after each so many trials.
const REVIEW: usize = 20;

impl Batch<'_> {
    /// The cheapest level that is still uncertain enough at `settings`, and far enough from the target.
    pub(super) fn boca_level(&mut self, ladder: &Ladder, settings: &Point) -> Option<Point> {
        let (study, models) = (&self.optimizer.study, self.expectant_models()?);
        let process = models.outcomes[study.objectives().next()?].as_ref()?.surrogate.process()?;
        let features = study.space().features([settings]);
        let (x, kernel) = (features.row(0), process.kernel());
        let gap = |level: &crate::space::Level| {
            (1.0 - kernel.correlation(x, &level.row(x)).powi(2)).max(0.0).sqrt()
        };
        let widest = ladder.rungs.iter().map(|rung| gap(rung.level)).fold(0.0, f64::max);
        let width = study.options().beta.unwrap_or(BETA).sqrt();
        let scale = factor(&ladder.climbs) * kernel.variance(x).sqrt();
        let exponent = 1.0 / (ladder.region.dimension() + 2) as f64;
        let mut offers = ladder.offers(self, settings).into_iter();
        let offer = offers.find(|offer| {
            let sd = process.predict(&offer.level.rows(&features))[0].sd;
            sd > scale * gap(offer.level) * offer.share.powf(exponent) && gap(offer.level) * width > widest
        });
        offer.map(|offer| offer.point)
    }
}

/// Halved when over three quarters of the trials were at the target, and doubled when under a quarter were.
fn factor(climbs: &[Option<f64>]) -> f64 {
    climbs.as_chunks::<REVIEW>().0.iter().fold(1.0, |factor: f64, trials| {
        match 4 * trials.iter().filter(|climb| climb.is_none()).count() {
            quarters if quarters > 3 * REVIEW => factor / 2.0,
            quarters if quarters < REVIEW => factor * 2.0,
            _ => factor,
        }
        .clamp(0.1, 20.0)
    })
}
