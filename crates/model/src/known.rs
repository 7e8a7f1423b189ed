//! Hyperparameters that are given, and so are not fitted.

use crate::prior::Decoded;

/// One term of the kernel, to be used alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Rough,
    Smooth,
}

/// The default is that nothing is known. A mean or a deviation needs values that are not warped.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Known {
    pub term: Option<Term>,
    /// The length-scale of every axis.
    pub length: Option<f64>,
    /// The data's standard errors are all the noise that there is.
    pub errors_are_complete: bool,
    /// The prior's mean and, given a `term`, its deviation, in the values' units.
    pub mean: Option<f64>,
    pub sd: Option<f64>,
}

impl Known {
    /// Nothing is left to fit.
    pub(crate) fn is_complete(&self) -> bool {
        self.term.is_some() && self.length.is_some() && self.errors_are_complete && self.sd.is_some()
    }

    /// The kernel is free to have a slanted direction.
    pub(crate) fn may_tilt(&self) -> bool {
        self.term.is_none() && self.length.is_none()
    }

    pub(crate) fn impose(&self, decoded: &mut Decoded) {
        let kernel = &mut decoded.kernel;
        if let Some(term) = self.term {
            let (rough, smooth) = if self.sd.is_some() { (1.0, 1.0) } else { (kernel.rough, kernel.smooth) };
            (kernel.rough, kernel.smooth) = if term == Term::Rough { (rough, 0.0) } else { (0.0, smooth) };
            (kernel.additive, kernel.linear, kernel.quadratic, kernel.bowl) = (0.0, 0.0, 0.0, 0.0);
        }
        if let Some(length) = self.length {
            kernel.axes.iter_mut().for_each(|axis| axis.precision = length.powi(-2));
        }
        if self.mean.is_some() {
            kernel.offset = 0.0;
        }
        if self.errors_are_complete {
            (decoded.noise, decoded.slack) = (0.0, 0.0);
        }
    }

    /// Clears the derivatives in what is known. Those in the logarithm of a zero are zero already.
    pub(crate) fn hold(&self, derivatives: &mut Decoded) {
        let kernel = &mut derivatives.kernel;
        if self.length.is_some() {
            kernel.axes.iter_mut().for_each(|axis| axis.precision = 0.0);
        }
        if self.sd.is_some() {
            (kernel.rough, kernel.smooth) = (0.0, 0.0);
        }
    }
}
