use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

/// What is known of the functions beforehand, for experts. Whatever is left out is learned from the results.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelOptions {
    #[serde(rename = "type")]
    pub kind: Option<ModelType>,
    pub kernel: Option<KernelType>,
    /// The kernel's length-scale, as a share of each parameter's range. Needs a `kernel`.
    pub length_scale: Option<f64>,
    /// `false` keeps the outcomes on their own scale. By default a monotone warp is learned.
    pub warp: Option<bool>,
    /// By outcome: the standard deviation of one measurement, in its units. Zero means exact.
    pub noise: Option<IndexMap<String, f64>>,
    /// By outcome: the value to expect far from every result. That outcome is not warped.
    pub prior_mean: Option<IndexMap<String, f64>>,
    /// By outcome: the standard deviation to expect far from every result. Needs a `kernel`. That outcome is
    /// not warped.
    pub prior_sd: Option<IndexMap<String, f64>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ModelType {
    /// The one that needs the fewest experiments, which is `gp`.
    #[default]
    Auto,
    /// A Gaussian process.
    Gp,
    /// A random forest, as in SMAC.
    Forest,
    /// Bayesian linear regression on the last layer of a neural network (DNGO).
    Neural,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum KernelType {
    /// A sum of the others, of one term per parameter and of a quadratic trend, with learned weights.
    #[default]
    Auto,
    /// Matern 5/2.
    Matern52,
    SquaredExponential,
}
