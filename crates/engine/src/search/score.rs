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

/// A log score whose lower tail is bent from a parabola into a logarithm. The order of points stays, but a model that
/// is sure of a poor result (a log score of minus millions) can no longer outweigh a wall that is added to it.
pub(crate) struct Tempered<'a> {
    score: Box<dyn Score + 'a>,
    gradient: Vec<f64>,
}

impl<'a> Tempered<'a> {
    /// Where the bend begins.
    const KNEE: f64 = -30.0;

    pub fn new(score: Box<dyn Score + 'a>) -> Self {
        Self { score, gradient: Vec::new() }
    }

    /// With its derivative.
    fn bent(value: f64) -> (f64, f64) {
        let depth = value / Self::KNEE;
        if depth > 1.0 { (Self::KNEE * (1.0 + depth.ln()), depth.recip()) } else { (value, 1.0) }
    }
}

impl Score for Tempered<'_> {
    fn values(&mut self, points: &Features) -> Vec<f64> {
        self.score.values(points).into_iter().map(|value| Self::bent(value).0).collect()
    }

    fn has_gradient(&self) -> bool {
        self.score.has_gradient()
    }

    fn add_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self.gradient.clear();
        self.gradient.resize(gradient.len(), 0.0);
        let (value, slope) = Self::bent(self.score.add_gradient(x, &mut self.gradient));
        gradient.iter_mut().zip(&self.gradient).for_each(|(sum, part)| *sum += slope * part);
        value
    }
}
