use asktell_model::{Features, Joint, Normal, Scratch};

use crate::search::Score;

/// A score of what measuring a point would do to the belief about a fixed set of points.
///
/// `utility` takes the belief at the point and the [`Joint`]'s shifts, writes its derivative in each
/// shift, and returns its value with its derivatives in the belief.
pub(crate) struct Lookahead<'a, U> {
    joint: Joint<'a>,
    utility: U,
    has_gradient: bool,
    scratch: Scratch,
}

impl<'a, U: FnMut(Normal, &[f64], &mut [f64]) -> (f64, Normal)> Lookahead<'a, U> {
    pub fn new(joint: Joint<'a>, utility: U) -> Self {
        Self { joint, utility, has_gradient: true, scratch: Scratch::default() }
    }
}

impl<'a> Lookahead<'a, ()> {
    /// For a utility that has no useful derivatives.
    pub fn without_gradient(
        joint: Joint<'a>,
        mut utility: impl FnMut(Normal, &[f64]) -> f64 + 'a,
    ) -> Box<dyn Score + 'a> {
        let flat = move |belief, shifts: &[f64], _: &mut [f64]| (utility(belief, shifts), Normal::default());
        Box::new(Lookahead { has_gradient: false, ..Lookahead::new(joint, flat) })
    }
}

impl<U: FnMut(Normal, &[f64], &mut [f64]) -> (f64, Normal)> Score for Lookahead<'_, U> {
    fn values(&mut self, points: &Features) -> Vec<f64> {
        let mut slopes = vec![0.0; self.joint.points().len()];
        self.joint.look_ahead(points, |_, belief, shifts| (self.utility)(belief, shifts, &mut slopes).0)
    }

    fn add_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self.joint.add_gradient(x, &mut self.utility, &mut self.scratch, gradient)
    }

    fn has_gradient(&self) -> bool {
        self.has_gradient
    }
}
