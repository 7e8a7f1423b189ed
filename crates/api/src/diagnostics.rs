use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Numbers, Value};

/// How far the models can be trusted, and what they have learned.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Diagnostics {
    /// What the figures below mean, in plain sentences. Warnings come first.
    pub findings: Vec<Finding>,
    /// One entry for each outcome whose results differ.
    pub outcomes: Vec<OutcomeDiagnostics>,
    /// The bounds that the model's optimum presses against.
    pub pressed_bounds: Vec<PressedBound>,
    /// Given for a study with one outcome to minimize or maximize, once its model beats guessing.
    pub outlook: Option<Outlook>,
    /// For each parameter with `samples`, the ten sets that are least like any others, the most anomalous first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub anomalous_sets: Vec<crate::AnomalousSet>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    #[serde(rename = "type")]
    pub kind: FindingType,
    pub level: FindingLevel,
    /// The outcome that it is about.
    pub outcome: Option<String>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FindingType {
    TooFewResults,
    NoSignal,
    NoBetterThanGuessing,
    Accuracy,
    Calibration,
    Outlier,
    PressedBound,
    Outlook,
    Importance,
    Noise,
    Warp,
    Approximation,
    AnomalousSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FindingLevel {
    Warning,
    Good,
    Note,
}

/// The checks of one outcome's model.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct OutcomeDiagnostics {
    pub name: String,
    /// How many measurements there are.
    pub results: usize,
    /// Each result as the model predicts it from the results at all other settings.
    pub leave_one_out: Vec<LeftOut>,
    /// The share of the variance of unseen results that the model explains, on its own scale.
    /// 1 is perfect, and 0 is no better than guessing the average.
    pub skill: Option<f64>,
    /// The median absolute error of `leave_one_out`, in the outcome's units.
    pub typical_error: Option<f64>,
    pub calibration: Vec<Coverage>,
    /// Results that the others contradict, the most surprising first. Each is predicted without them.
    pub outliers: Vec<LeftOut>,
    /// The standard deviation of a measurement, in the outcome's units: that of repeated trials if there are
    /// ten repeats, and otherwise the fitted noise at a middling value.
    pub noise: f64,
    /// How many times more the model's scale stretches the best values than the worst; 1 is a straight line.
    pub warp: f64,
    pub kernel: Option<KernelSummary>,
    /// Each parameter's share in the changes of the predicted outcome, largest first. They add up to 1.
    #[schema(value_type = indexmap::IndexMap<String, f64>)]
    pub importance: Numbers,
}

/// A measurement beside its prediction by a model that has not seen it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LeftOut {
    /// The trial's `id`. Where a large study averages replicates, that of the one furthest from the prediction.
    pub trial: i64,
    pub number: u64,
    pub measured: f64,
    /// The median of the prediction.
    pub predicted: f64,
    /// The lower end of the 95% interval for a measurement, noise included.
    pub low: f64,
    pub high: f64,
    /// How many standard deviations the measurement lies above the prediction, on the model's scale.
    pub residual: f64,
}

/// How often intervals of one width hold the result that was left out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Coverage {
    pub nominal: f64,
    pub observed: f64,
}

/// The fitted covariance function.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct KernelSummary {
    /// Each term's share of the prior variance.
    #[schema(value_type = indexmap::IndexMap<String, f64>)]
    pub terms: Numbers,
    /// Each parameter's length-scale, as a multiple of its range.
    #[schema(value_type = indexmap::IndexMap<String, f64>)]
    pub length_scales: Numbers,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PressedBound {
    pub parameter: String,
    pub bound: Bound,
    pub value: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Bound {
    Min,
    Max,
}

/// Whether more experiments are likely to pay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Outlook {
    /// How much better than the recommended trial the model expects the best settings to be.
    pub expected_gain: f64,
    /// The gain that counts as worthwhile: 2% of the distance from the median result to the best.
    pub worthwhile_gain: f64,
    /// The probability that some settings gain that much.
    pub chance: f64,
    /// How many results have come in since that of the recommended trial.
    pub results_since_best: usize,
}
