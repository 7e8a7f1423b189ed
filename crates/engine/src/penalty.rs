//! A goal of the user's own, pursued by myopic posterior sampling.

use std::fmt;

use asktell_api::Params;

/// What a study should make small. Give it to [`Study::with_penalty`](crate::Study::with_penalty).
///
/// For each suggestion the engine draws one possible truth from its models, and chooses the experiment
/// after which this is expected to be lowest. A closure that takes an [`Outlook`] is a penalty.
pub trait Penalty: Send + Sync {
    fn of(&self, outlook: &Outlook) -> f64;
}

impl<F: Fn(&Outlook) -> f64 + Send + Sync> Penalty for F {
    fn of(&self, outlook: &Outlook) -> f64 {
        self(outlook)
    }
}

impl fmt::Debug for dyn Penalty {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Penalty")
    }
}

/// One possible truth, and what would be known of it after one more experiment. All in the user's units.
#[derive(Clone, Debug)]
pub struct Outlook {
    /// Equally weighted settings that stand for the space, under the parameters' priors.
    pub points: Vec<Params>,
    /// One for each outcome with a goal, in the order of the definition.
    pub outcomes: Vec<OutcomeOutlook>,
}

#[derive(Clone, Debug)]
pub struct OutcomeOutlook {
    pub name: String,
    /// The true value at each of the outlook's `points`.
    pub truth: Vec<f64>,
    /// What the model would predict at each of them.
    pub estimate: Vec<f64>,
    /// The true value at each experiment that was run or is pending, and last at the new one.
    pub tried: Vec<f64>,
}
