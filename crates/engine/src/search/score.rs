use asktell_model::Features;

/// A function of a point's features that the search maximizes.
pub(crate) trait Score {
    fn values(&mut self, points: &Features) -> Vec<f64>;

    /// Adds the gradient at `x` to `gradient`, and returns the value.
    fn add_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64;

    /// A score without a gradient is slow and may move in steps, so it is given few points to rate.
    fn has_gradient(&self) -> bool {
        true
    }
}

/// Scores add up.
impl Score for Vec<Box<dyn Score + '_>> {
    fn values(&mut self, points: &Features) -> Vec<f64> {
        let mut sums = vec![0.0; points.len()];
        for term in self {
            sums.iter_mut().zip(term.values(points)).for_each(|(sum, value)| *sum += value);
        }
        sums
    }

    fn add_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self.iter_mut().map(|term| term.add_gradient(x, gradient)).sum()
    }

    fn has_gradient(&self) -> bool {
        self.iter().all(|term| term.has_gradient())
    }
}
