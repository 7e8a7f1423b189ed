//! What is believed about the parameters before any result.
//!
//! A *share* is a number in (0, 1) that [`Axis::quantile`] turns into a value. Densities here are per
//! unit of share, and need not integrate to one.

use asktell_api::{FieldProblem, Parameter, PriorType};

use super::axis::{Axis, Domain};
use super::{Coordinate, Point, Region, Rng, Space};

/// Draws come from a histogram of the prior with this many cells, and weights make up the difference.
const CELLS: usize = 1024;
/// Meeting an equality may move a continuous parameter's share this far without spoiling a draw.
const NUDGE: f64 = 1e-3;

#[derive(Clone, Debug)]
pub(super) struct Prior {
    parameter: usize,
    law: Law,
    /// The histogram's mass up to the end of each cell.
    sums: Vec<f64>,
}

#[derive(Clone, Debug)]
enum Law {
    /// Of the value or of its logarithm. An infinite `sd` makes it uniform.
    Normal { mean: f64, sd: f64, of_log: bool },
    /// By level.
    Weights(Vec<f64>),
}

/// A feasible point, with the shares that give it.
#[derive(Clone)]
pub(crate) struct Draw {
    pub point: Point,
    pub shares: Vec<f64>,
    pub log_prior: f64,
}

pub(super) fn define(axes: &[Axis], parameters: &[Parameter]) -> Result<Vec<Prior>, Vec<FieldProblem>> {
    let (mut priors, mut problems) = (Vec::new(), Vec::new());
    for (index, (axis, parameter)) in axes.iter().zip(parameters).enumerate() {
        match Law::new(axis, parameter) {
            Ok(law) => priors.extend(law.map(|law| Prior::new(index, axis, law))),
            Err((field, message)) => {
                problems.push(FieldProblem::new(format!("parameters[{index}].prior.{field}"), message));
            }
        }
    }
    if problems.is_empty() { Ok(priors) } else { Err(problems) }
}

impl Law {
    fn new(axis: &Axis, parameter: &Parameter) -> Result<Option<Self>, (&'static str, &'static str)> {
        let Some(prior) = &parameter.prior else { return Ok(None) };
        let is_normal = matches!(prior.kind, PriorType::Normal | PriorType::LogNormal);
        let of_log = matches!(prior.kind, PriorType::LogUniform | PriorType::LogNormal);
        for (field, value) in [("mean", prior.mean), ("sd", prior.sd)] {
            match (value, is_normal) {
                (None, true) => return Err((field, "a `normal` or a `log_normal` prior needs this; add it")),
                (Some(_), false) => {
                    return Err((field, "only a `normal` or a `log_normal` has this; leave it out"));
                }
                _ => {}
            }
        }
        if prior.weights.is_some() != (prior.kind == PriorType::Weights) {
            return Err(("weights", "give `weights` with the type `weights`, and with no other"));
        }
        if let Some(weights) = &prior.weights {
            let values = parameter.values.as_deref().unwrap_or_default();
            let total: f64 = weights.iter().sum();
            if weights.len() != values.len()
                || !total.is_normal()
                || weights.iter().any(|weight| *weight < 0.0)
            {
                return Err((
                    "weights",
                    "give one number for each of the parameter's `values`: none negative, not all zero",
                ));
            }
            let mut by_level = vec![0.0; weights.len()];
            for (own, weight) in values.iter().flat_map(|value| axis.read(value)).zip(weights) {
                by_level[axis.nearest_level(&own) as usize] = *weight;
            }
            return Ok(Some(Self::Weights(by_level)));
        }
        let (mean, sd) = (prior.mean.unwrap_or(0.0), prior.sd.unwrap_or(f64::INFINITY));
        match &axis.domain {
            Domain::Choices(_) | Domain::Networks(_) if prior.kind == PriorType::Uniform => Ok(None),
            Domain::Networks(_) => Err(("type", "an architecture takes no prior; leave it out")),
            Domain::Choices(_) => Err(("type", "choices take a `uniform` prior or one of `weights`")),
            Domain::Numbers(scale) if of_log && scale.min <= 0.0 => {
                Err(("type", "a prior on the logarithm needs `min` above zero; raise it"))
            }
            Domain::Numbers(_) if sd <= 0.0 => {
                Err(("sd", "must be above zero; to hold a value, use `fixed`"))
            }
            Domain::Numbers(scale) => {
                let [low, high] = [scale.min, scale.max].map(|end| if of_log { end.ln() } else { end });
                if (mean.clamp(low, high) - mean).abs() > 10.0 * sd {
                    return Err((
                        "mean",
                        "lies over ten `sd` outside the bounds; for `log_normal`, give that of the logarithm",
                    ));
                }
                if scale.levels().is_none() && sd < 1e-4 * (high - low) {
                    return Err((
                        "sd",
                        "is under a ten-thousandth of the range; narrow the bounds to some `sd` about the mean",
                    ));
                }
                Ok(Some(Self::Normal { mean, sd, of_log }))
            }
        }
    }

    fn log_density(&self, axis: &Axis, own: &Coordinate) -> f64 {
        match (self, own) {
            (_, Coordinate::Inactive) => 0.0,
            (Self::Weights(weights), _) => {
                weights.get(axis.nearest_level(own) as usize).map_or(f64::NEG_INFINITY, |weight| weight.ln())
            }
            (Self::Normal { mean, sd, of_log }, _) => {
                let value = own.as_number().unwrap_or(*mean);
                let stretch = match (axis.scale().is_some_and(|scale| scale.log), of_log) {
                    (true, false) => value.ln(),
                    (false, true) => -value.ln(),
                    _ => 0.0,
                };
                stretch - 0.5 * ((if *of_log { value.ln() } else { value } - mean) / sd).powi(2)
            }
        }
    }
}

impl Prior {
    fn new(parameter: usize, axis: &Axis, law: Law) -> Self {
        let logs =
            (0..CELLS).map(|cell| law.log_density(axis, &axis.quantile((cell as f64 + 0.5) / CELLS as f64)));
        let logs: Vec<f64> = logs.map(|log| log.max(f64::MIN)).collect();
        let top = logs.iter().copied().fold(f64::MIN, f64::max);
        let mut sums: Vec<f64> = logs.iter().map(|log| (log - top).exp()).collect();
        (1..CELLS).for_each(|cell| sums[cell] += sums[cell - 1]);
        let total = sums[CELLS - 1];
        Self { parameter, law, sums: sums.iter().map(|sum| sum / total).collect() }
    }

    fn mass(&self, cell: usize) -> f64 {
        self.sums[cell] - cell.checked_sub(1).map_or(0.0, |before| self.sums[before])
    }
}

impl Space {
    pub(crate) fn has_priors(&self) -> bool {
        !self.priors.is_empty()
    }

    pub(crate) fn log_prior(&self, coordinates: &[Coordinate]) -> f64 {
        let term =
            |prior: &Prior| prior.law.log_density(&self.axes[prior.parameter], &coordinates[prior.parameter]);
        self.priors.iter().map(term).sum()
    }

    /// [`Self::log_prior`] at a model's features.
    pub(crate) fn log_prior_at(&self, features: &[f64]) -> f64 {
        if self.has_priors() { self.log_prior(&self.decode(features)) } else { 0.0 }
    }

    /// Turns uniform shares into ones that follow the priors' histograms.
    pub(crate) fn bend_shares(&self, shares: &mut [f64]) {
        for prior in &self.priors {
            let share = &mut shares[prior.parameter];
            let cell = prior.sums.partition_point(|sum| sum < share).min(CELLS - 1);
            *share = (cell as f64 + 1.0 - (prior.sums[cell] - *share) / prior.mass(cell)) / CELLS as f64;
        }
    }

    /// The density of what [`Self::bend_shares`] gives.
    pub(crate) fn bent_density(&self, shares: &[f64]) -> f64 {
        let cell = |prior: &Prior| ((shares[prior.parameter] * CELLS as f64) as usize).min(CELLS - 1);
        self.priors.iter().map(|prior| prior.mass(cell(prior)) * CELLS as f64).product()
    }
}

impl Region<'_> {
    fn draft_at(&self, shares: &[f64]) -> Vec<Coordinate> {
        self.space.axes.iter().zip(shares).map(|(axis, share)| axis.quantile(*share)).collect()
    }

    /// The point with exactly these shares, if it is feasible. The priors of fixed and inactive parameters
    /// count too, as the same factor for every point.
    pub(crate) fn exact_draw(&self, shares: Vec<f64>) -> Option<Draw> {
        let draft = self.draft_at(&shares);
        Some(Draw { log_prior: self.space.log_prior(&draft), point: self.accept(draft)?, shares })
    }

    /// The point with nearly these shares, for a region that an equality leaves without volume.
    pub(crate) fn near_draw(&self, shares: Vec<f64>, rng: &mut Rng) -> Option<Draw> {
        let draw = self.draw_of(self.settle(self.draft_at(&shares), 1, rng)?, shares.clone());
        let mut gaps = self.space.axes.iter().zip(draw.shares.iter().zip(&shares));
        let leeway = |axis: &Axis| NUDGE + axis.levels().map_or(0.0, |count| 1.5 / count as f64);
        gaps.all(|(axis, (own, wished))| (own - wished).abs() <= leeway(axis)).then_some(draw)
    }

    /// A point as a draw. `shares` stand for the parameters that no constraint moves.
    pub(crate) fn draw_of(&self, point: Point, mut shares: Vec<f64>) -> Draw {
        let mut draft = self.draft_at(&shares);
        for (index, (axis, own)) in self.space.axes.iter().zip(point.coordinates()).enumerate() {
            if own.is_active() && !self.is_fixed(index) && *own != draft[index] {
                draft[index] = own.clone();
                shares[index] = match (axis.scale().zip(own.as_number()), axis.levels()) {
                    (Some((scale, number)), levels) if scale.log || levels.is_none() => scale.unit(number),
                    (_, levels) => (axis.nearest_level(own) as f64 + 0.5) / levels.unwrap_or(1) as f64,
                };
            }
        }
        Draw { log_prior: self.space.log_prior(&draft), point, shares }
    }
}
