use asktell_model::Features;

use super::Situation;
use crate::search::Score;
use crate::space::Rng;

/// How many of the points of one call the dear score rates.
const RATED: usize = 24;
/// The points left out rank below any that is rated.
const LEFT_OUT: f64 = -1e4;
/// The cheap score's weight, which only breaks ties.
const TIE_BREAK: f64 = 1e-6;

/// A dear score that rates only the points with the most expected improvement.
pub(super) struct Screened<'a> {
    cheap: Vec<Box<dyn Score + 'a>>,
    dear: Box<dyn Score + 'a>,
    is_listed: bool,
}

impl<'a> Screened<'a> {
    pub fn by_promise(
        situation: &Situation<'a>,
        dear: Box<dyn Score + 'a>,
        rng: &mut Rng,
    ) -> Box<dyn Score + 'a> {
        Box::new(Self {
            cheap: situation.promise(rng),
            dear,
            is_listed: situation.region.listing().is_some(),
        })
    }
}

impl Score for Screened<'_> {
    fn values(&mut self, points: &Features) -> Vec<f64> {
        let cheap = self.cheap.values(points);
        let mut order: Vec<usize> = (0..points.len()).collect();
        if order.len() > RATED {
            order.select_nth_unstable_by(RATED, |a, b| cheap[*b].total_cmp(&cheap[*a]));
            order.truncate(RATED);
        }
        let mut values: Vec<f64> = cheap.iter().map(|cheap| LEFT_OUT + cheap).collect();
        for (index, dear) in order.iter().zip(self.dear.values(&points.select(order.iter().copied()))) {
            values[*index] = dear + TIE_BREAK * cheap[*index];
        }
        values
    }

    fn add_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self.dear.add_gradient(x, gradient)
    }

    fn has_gradient(&self) -> bool {
        // A listing is never climbed, and screening makes all its rows affordable.
        self.is_listed || self.dear.has_gradient()
    }
}
