//! What measuring at a level of fidelity is worth to the search for the target's optimum.

use asktell_api::StrategyType;
use asktell_model::{Features, Gp, Normal, Pair, Scratch, Surrogate};

use super::max_value::Maxima;
use super::numeric::differences;
use super::{Marginal, Situation};
use crate::search::Score;
use crate::space::{Level, Rng};

pub(crate) enum Worth {
    /// At the target, the expected improvement on the best result there. At another level, that on the best
    /// settings known at any level, times the squared share of the variance that the measurement removes.
    Improvement { confirmed: f64, believed: f64 },
    /// GIBBON (Moss et al. 2021).
    Information(Maxima),
    /// The augmented expected improvement of Huang et al. 2006.
    Kriging { incumbent: f64 },
}

impl Worth {
    /// `None` while no result is acceptable.
    pub fn new(situation: &Situation, rng: &mut Rng) -> Option<Self> {
        let (study, believed) = (situation.study, situation.leaders.first()?.mean);
        let (objective, surrogate) = (study.objectives().next()?, &situation.objective().surrogate);
        Some(match study.strategy() {
            StrategyType::MfGibbon => Self::Information(Maxima::sample(situation, rng)?),
            StrategyType::MfSko => {
                let beliefs = surrogate.predict(&study.space().features(&situation.starts()));
                let surest = beliefs.iter().max_by(|a, b| (a.mean - a.sd).total_cmp(&(b.mean - b.sd)))?;
                Self::Kriging { incumbent: surest.mean }
            }
            _ => {
                let acceptable = (situation.history.results())
                    .filter(|record| record.values[objective].is_some() && record.meets_limits(study));
                let tried = acceptable.map(|record| &record.point).chain(situation.pending);
                let features = study.space().features(tried.filter(|point| situation.region.contains(point)));
                let confirmed = situation.process()?.means(&features).into_iter().reduce(f64::max);
                Self::Improvement {
                    confirmed: confirmed.unwrap_or(believed),
                    believed: believed.max(confirmed.unwrap_or(believed)),
                }
            }
        })
    }

    pub fn reason(&self) -> &'static str {
        match self {
            Self::Improvement { .. } => "The greatest expected improvement for its cost.",
            Self::Information(_) => "The most information about the optimum's value for its cost.",
            Self::Kriging { .. } => "The greatest augmented expected improvement for its cost (MF-SKO).",
        }
    }

    /// Its log, where `pair` holds the beliefs at the target and at the level that is measured.
    pub fn at_level(&self, pair: Pair, noise: f64) -> f64 {
        let explained = pair.explained(noise);
        match self {
            // Squaring asks for a level that settles most of the doubt: what it leaves is paid for again.
            Self::Improvement { believed, .. } => pair.first.log_excess(*believed).0 + 2.0 * explained.ln(),
            Self::Information(maxima) => maxima.gibbon(pair.first, explained).0,
            Self::Kriging { incumbent } => {
                let fresh = 1.0 - (noise / (pair.second.sd.powi(2) + noise)).sqrt();
                let correlation = (pair.covariance / (pair.first.sd * pair.second.sd)).clamp(0.0, 1.0);
                pair.first.log_excess(*incumbent).0 + (correlation * fresh).ln()
            }
        }
    }

    /// The score of measuring at the target.
    pub fn target_score<'a>(&'a self, situation: &Situation) -> Box<dyn Score + 'a> {
        let surrogate = &situation.objective().surrogate;
        let noise = surrogate.noise();
        match self {
            Self::Improvement { confirmed, .. } => {
                Marginal::of(surrogate, |belief| belief.log_excess(*confirmed))
            }
            _ => Marginal::of(
                surrogate,
                super::numeric::differentiated(move |belief| {
                    self.at_level(
                        Pair { first: belief, second: belief, covariance: belief.sd.powi(2) },
                        noise,
                    )
                }),
            ),
        }
    }

    /// The score, for points at the target, of measuring them at `level`.
    pub fn level_score<'a>(&'a self, process: &'a Gp, level: &'a Level) -> Box<dyn Score + 'a> {
        Box::new(AtLevel { worth: self, process, level, scratches: Default::default() })
    }
}

struct AtLevel<'a> {
    worth: &'a Worth,
    process: &'a Gp,
    level: &'a Level,
    scratches: [Scratch; 2],
}

impl Score for AtLevel<'_> {
    fn values(&mut self, points: &Features) -> Vec<f64> {
        let pairs = self.process.pairs(points, &self.level.rows(points));
        pairs.into_iter().map(|pair| self.worth.at_level(pair, self.process.noise())).collect()
    }

    fn add_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let pair = |[mean, sd, other, covariance]: [f64; 4]| Pair {
            first: Normal { mean, sd },
            second: Normal { mean: 0.0, sd: other },
            covariance,
        };
        let utility = |Pair { first, second, covariance }| {
            let (value, slopes) = differences(
                |numbers| self.worth.at_level(pair(numbers), self.process.noise()),
                [first.mean, first.sd, second.sd, covariance],
                // Each step lowers the correlation, which may be at its ceiling.
                [first.sd, first.sd, second.sd, -covariance],
            );
            (value, pair(slopes))
        };
        self.process.add_pair_gradient([x, &self.level.row(x)], utility, &mut self.scratches, gradient)
    }
}
