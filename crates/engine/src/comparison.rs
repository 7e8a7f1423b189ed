//! How sets of samples are read and compared, and outcomes that are the divergence from reference samples.

use asktell_api::{DivergenceOptions, DivergenceType, FieldProblem, Goal, Samples, StudyDefinition};
use asktell_model::Features;
use asktell_model::samples::{Divergence, SampleSet, Scaling};

use crate::Study;

/// In one parameter's sets, or in one outcome's.
pub(crate) const MOST_NUMBERS: usize = 2_000_000;
const MOST_DIMENSIONS: usize = 32;
const LARGEST: f64 = 1e100;
const MOST_NEIGHBOURS: usize = 32;
const ORDERS: std::ops::RangeInclusive<f64> = 0.1..=1.9;
/// A divergence from a reference uses at most this many points of either side, which bounds the time of a tell.
const MOST_POINTS: usize = 8192;
/// In many dimensions every pair of points is looked at, so this many numbers is the limit there.
const MOST_COMPARED: usize = 32_768;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Comparison {
    pub divergence: Divergence,
    pub k: usize,
}

impl Comparison {
    /// The problem's path starts at `divergence`.
    pub fn new(options: Option<&DivergenceOptions>) -> Result<Self, FieldProblem> {
        let DivergenceOptions { kind, k, alpha } = options.cloned().unwrap_or_default();
        let k = k.unwrap_or(5);
        if !(2..=MOST_NEIGHBOURS).contains(&k) {
            return Err(FieldProblem::new(
                "divergence.k",
                format!("must be from 2 to {MOST_NEIGHBOURS}, but is {k}"),
            ));
        }
        let refuse = |message: String| Err(FieldProblem::new("divergence.alpha", message));
        let divergence = match (kind.unwrap_or_default(), alpha) {
            (DivergenceType::Renyi, Some(alpha)) if !ORDERS.contains(&alpha) => {
                return refuse(format!(
                    "must be from {} to {}, but is {alpha}",
                    ORDERS.start(),
                    ORDERS.end()
                ));
            }
            // The limit at one, near which the general formula loses its digits.
            (DivergenceType::Renyi, Some(alpha)) if (alpha - 1.0).abs() < 1e-6 => Divergence::KullbackLeibler,
            (DivergenceType::Renyi, alpha) => Divergence::Renyi(alpha.unwrap_or(0.9)),
            (_, Some(_)) => return refuse("only `renyi` has an order; leave it out".to_owned()),
            (DivergenceType::Kl, None) => Divergence::KullbackLeibler,
            (DivergenceType::Hellinger, None) => Divergence::Hellinger,
            (DivergenceType::L2, None) => Divergence::L2,
        };
        Ok(Self { divergence, k })
    }

    /// `dimension` is that of the samples that these are to be compared with. The error is for the user.
    pub fn points(&self, samples: &Samples, dimension: Option<usize>) -> Result<Features, String> {
        let (points, k) = (samples.points(), self.k);
        if points.len() <= k {
            let count = points.len();
            return Err(format!("{count} samples are too few; give more than `divergence.k`, which is {k}"));
        }
        let dimension = dimension.unwrap_or(points[0].len());
        if !(1..=MOST_DIMENSIONS).contains(&dimension) {
            Err(format!("give each sample between 1 and {MOST_DIMENSIONS} numbers, not {dimension}"))
        } else if let Some(index) = points.iter().position(|point| point.len() != dimension) {
            let own = points[index].len();
            Err(format!(
                "sample {index} has dimension {own}, but those that it is compared with have {dimension}"
            ))
        } else if points.len() * dimension > MOST_NUMBERS {
            Err(format!("give at most {MOST_NUMBERS} numbers; a random part of the samples will do"))
        } else if !points.iter().copied().flatten().all(|number| number.abs() <= LARGEST) {
            Err(format!("give numbers within ±{LARGEST:e}"))
        } else {
            Ok(Features::from_rows(dimension, points))
        }
    }
}

/// The observations that an outcome's samples should match.
#[derive(Debug)]
pub(crate) struct Reference {
    comparison: Comparison,
    scaling: Scaling,
    dimension: usize,
    set: SampleSet,
}

impl Reference {
    fn new(samples: &Samples, options: Option<&DivergenceOptions>) -> Result<Self, FieldProblem> {
        let comparison = Comparison::new(options)?;
        let points = comparison.points(samples, None).map_err(|fault| FieldProblem::new("samples", fault))?;
        let scaling = Scaling::of(std::slice::from_ref(&points));
        Ok(Self {
            set: prepared(&points, &scaling, comparison),
            dimension: points.width(),
            comparison,
            scaling,
        })
    }
}

fn prepared(points: &Features, scaling: &Scaling, comparison: Comparison) -> SampleSet {
    SampleSet::new(points, scaling, comparison.k, MOST_POINTS.min(MOST_COMPARED / points.width()))
}

/// One entry per outcome. An outcome with samples, and with no goal or limit, is given the goal `minimize`.
pub(crate) fn references(
    study: &mut StudyDefinition,
    problems: &mut Vec<FieldProblem>,
) -> Vec<Option<Reference>> {
    let reference = |(index, outcome): (usize, &mut asktell_api::Outcome)| {
        let found = match (&outcome.samples, outcome.goal) {
            (None, _) if outcome.divergence.is_none() => return None,
            (None, _) => {
                Err(FieldProblem::new("divergence", "needs reference `samples`; add them, or leave it out"))
            }
            (_, Some(Goal::Maximize)) => {
                Err(FieldProblem::new("goal", "a smaller divergence is a better match; use `minimize`"))
            }
            (Some(samples), _) => Reference::new(samples, outcome.divergence.as_ref()),
        };
        if outcome.min.or(outcome.max).is_none() {
            outcome.goal.get_or_insert(Goal::Minimize);
        }
        found.map_err(|problem| problems.push(problem.under(&format!("outcomes[{index}]")))).ok()
    };
    study.outcomes.iter_mut().enumerate().map(reference).collect()
}

impl Study {
    /// The divergence of `samples` from the outcome's reference, or why they cannot be compared. `None` if it has
    /// no reference.
    pub fn divergence(&self, outcome: &str, samples: &Samples) -> Option<Result<f64, String>> {
        let index = self.outcomes().iter().position(|known| known.name == outcome)?;
        let Reference { comparison, scaling, dimension, set } = self.references[index].as_ref()?;
        let points = comparison.points(samples, Some(*dimension));
        Some(
            points.map(|points| comparison.divergence.between(&prepared(&points, scaling, *comparison), set)),
        )
    }
}
