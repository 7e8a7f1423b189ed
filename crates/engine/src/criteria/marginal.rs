use std::sync::Arc;

use asktell_model::{Features, Normal, Scratch, Surrogate};

use crate::search::Score;

/// A score that depends only on each surrogate's belief at the point.
///
/// `utility` takes those beliefs, writes its derivatives in each, and returns its value.
pub(crate) struct Marginal<U> {
    surrogates: Vec<Arc<dyn Surrogate>>,
    utility: U,
    beliefs: Vec<Normal>,
    slopes: Vec<Normal>,
    scratches: Vec<Scratch>,
}

impl<U: FnMut(&[Normal], &mut [Normal]) -> f64> Marginal<U> {
    pub fn new(surrogates: Vec<Arc<dyn Surrogate>>, utility: U) -> Self {
        let beliefs = vec![Normal::default(); surrogates.len()];
        Self {
            scratches: vec![Scratch::default(); surrogates.len()],
            slopes: beliefs.clone(),
            beliefs,
            surrogates,
            utility,
        }
    }
}

impl Marginal<()> {
    /// A score of one surrogate's belief. `utility` returns its value and derivatives.
    pub fn of<'a>(
        surrogate: &Arc<dyn Surrogate>,
        utility: impl Fn(Normal) -> (f64, Normal) + 'a,
    ) -> Box<dyn Score + 'a> {
        Box::new(Marginal::new(vec![surrogate.clone()], move |beliefs: &[Normal], slopes: &mut [Normal]| {
            let value;
            (value, slopes[0]) = utility(beliefs[0]);
            value
        }))
    }
}

impl<U: FnMut(&[Normal], &mut [Normal]) -> f64> Score for Marginal<U> {
    fn values(&mut self, points: &Features) -> Vec<f64> {
        let columns: Vec<Vec<Normal>> =
            self.surrogates.iter().map(|surrogate| surrogate.predict(points)).collect();
        let value = |index: usize| {
            self.beliefs.iter_mut().zip(&columns).for_each(|(belief, column)| *belief = column[index]);
            (self.utility)(&self.beliefs, &mut self.slopes)
        };
        (0..points.len()).map(value).collect()
    }

    fn add_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        for ((surrogate, scratch), belief) in
            self.surrogates.iter().zip(&mut self.scratches).zip(&mut self.beliefs)
        {
            *belief = surrogate.predict_one(x, scratch);
        }
        let value = (self.utility)(&self.beliefs, &mut self.slopes);
        for ((surrogate, scratch), slope) in self.surrogates.iter().zip(&mut self.scratches).zip(&self.slopes)
        {
            surrogate.add_gradient(x, *slope, scratch, gradient);
        }
        value
    }
}

/// The law of the mean after one noisy measurement, and the derivative of its deviation in the belief's.
pub(super) fn revealed(belief: Normal, noise: f64) -> (Normal, f64) {
    let signal = (belief.sd / (belief.sd * belief.sd + noise).sqrt()).min(1.0);
    (Normal { sd: belief.sd * signal, ..belief }, signal * (2.0 - signal * signal))
}
