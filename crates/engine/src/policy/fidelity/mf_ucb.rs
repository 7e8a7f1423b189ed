//! MF-GP-UCB (Kandasamy et al. 2016): one process per level, each bounding the target within a known gap.
//!
//! Its thresholds are replayed from the results, since the engine keeps no state between asks.

use std::sync::Arc;

use asktell_model::stats::extent;
use asktell_model::{Features, Gp, Kernel, Normal, Surrogate};

use super::ladder::Ladder;
use crate::criteria::{BETA, Marginal, soft_gain, within_limits};
use crate::policy::{Batch, Choice};
use crate::search::maximize;
use crate::space::{Level, Point, Rng};
use crate::transfer::own_rows;

/// Of a finer grid, this many cheaper levels are used.
const MOST_RUNGS: usize = 3;
/// Each level's threshold starts at this share of the range of the results.
const FIRST_THRESHOLD: f64 = 0.01;

/// One level, with the process of its own results.
struct Stage<'a> {
    level: &'a Level,
    share: f64,
    process: Gp,
}

impl Batch<'_> {
    pub(super) fn mf_ucb_step(&mut self, ladder: &Ladder, rng: &mut Rng) -> Option<Choice> {
        let models = self.expectant_models()?;
        let situation = self.situation(ladder.target, &models, rng)?;
        let (study, space, joint) = (situation.study, situation.study.space(), situation.process()?);
        let own = own_rows(joint, space.columns().len());
        let stages = stages(ladder, space.target(), joint, &own);
        let gap = widest_gap(&stages);
        if let Some(point) = self.gap_check(ladder, &stages, gap) {
            let reason = "A check of the gap between two levels, after a surprise (MF-GP-UCB).";
            return Some(self.at_level(point, &self.annotated(reason.to_owned())));
        }
        let (width, best) = (study.options().beta.unwrap_or(BETA).sqrt(), situation.leaders.first()?.mean);
        let surrogates =
            stages.iter().map(|stage| Arc::new(stage.process.clone()) as Arc<dyn Surrogate>).collect();
        let mut score = self.walled(within_limits(study, &models));
        score.push(Box::new(Marginal::new(surrogates, move |beliefs: &[Normal], slopes: &mut [Normal]| {
            let (tightest, bound) = tightest_bound(beliefs, width, gap);
            let (gain, slope) = soft_gain(bound - best);
            slopes.fill(Normal::default());
            slopes[tightest] = Normal { mean: slope / gain, sd: width * slope / gain };
            gain.ln()
        })));
        let settings =
            maximize(&mut score, ladder.target, &situation.starts(), &|point| self.is_taken(point), rng)?;

        let features = space.features([&settings]);
        let [low, high] = extent(own.iter().map(|row| joint.targets()[*row]));
        let offers = ladder.offers(self, &settings);
        let cheaper = stages.windows(2).enumerate().find_map(|(index, pair)| {
            let stays = (own.iter().map(|row| joint.inputs().row(*row)))
                .map(|x| stages[..=index].iter().any(|stage| stage.level.distance(x) == 0.0));
            let threshold = FIRST_THRESHOLD * (high - low) * raised(stays, pair[1].share / pair[0].share);
            let offer = offers.iter().find(|offer| offer.level == pair[0].level)?;
            (width * pair[0].process.predict(&features)[0].sd >= threshold).then(|| offer.point.clone())
        });
        let reason = self.annotated("The best bound that all levels agree on (MF-GP-UCB).".to_owned());
        Some(self.at_level(cheaper.unwrap_or(settings), &reason))
    }

    /// The newest result's settings at the level below, if it is further from that level's mean than the gap allows.
    fn gap_check(&self, ladder: &Ladder, stages: &[Stage], gap: f64) -> Option<Point> {
        let (study, newest) = (&self.optimizer.study, self.evidence.results().next_back()?);
        let objective = study.objectives().next()?;
        let measured = self.settled.as_ref()?.outcomes[objective].as_ref()?.target(newest.value(objective)?);
        let below = &stages.windows(2).find(|pair| pair[1].level.holds(&newest.point))?[0];
        let expected = below.process.means(&study.space().features([&newest.point]))[0];
        let offer = ladder.offer(self, below.level, &study.space().target().of(&newest.point))?;
        ((measured - expected).abs() > 0.9 * gap).then_some(offer.point)
    }
}

/// The levels from the cheapest to the target, each with its own of `rows`. They share the joint model's scale and hyperparameters.
fn stages<'a>(ladder: &Ladder<'a>, target: &'a Level, joint: &Gp, rows: &[usize]) -> Vec<Stage<'a>> {
    let count = ladder.rungs.len().min(MOST_RUNGS);
    let rungs = (0..count).map(|index| &ladder.rungs[index * ladder.rungs.len() / count]);
    let levels: Vec<(&Level, f64)> =
        rungs.map(|rung| (rung.level, rung.share)).chain([(target, 1.0)]).collect();
    let nearest = |x: &[f64]| {
        (0..levels.len()).min_by(|a, b| levels[*a].0.distance(x).total_cmp(&levels[*b].0.distance(x)))
    };
    let (inputs, kernel) = (joint.inputs(), Kernel { levels: Vec::new(), ..joint.kernel().clone() });
    let stage = |(index, &(level, share)): (usize, &(&'a Level, f64))| {
        let rows: Vec<usize> =
            rows.iter().copied().filter(|row| nearest(inputs.row(*row)) == Some(index)).collect();
        let values: Vec<f64> = rows.iter().map(|row| joint.targets()[*row]).collect();
        let own: Features = target.rows(&inputs.select(rows));
        let prior = Gp::prior(kernel.clone(), joint.noise(), inputs.width());
        let process = if own.is_empty() {
            prior
        } else {
            prior.observing(&own, &values, &vec![joint.noise(); values.len()])
        };
        Stage { level, share, process }
    };
    levels.iter().enumerate().map(stage).collect()
}

/// Twice the largest difference per level between results of the same settings.
fn widest_gap(stages: &[Stage]) -> f64 {
    let mut widest: f64 = 0.0;
    for (index, upper) in stages.iter().enumerate() {
        for (below, lower) in stages[..index].iter().enumerate() {
            for (x, value) in upper.process.inputs().rows().zip(upper.process.targets()) {
                if let Some(row) = lower.process.inputs().rows().position(|other| other == x) {
                    widest =
                        widest.max((value - lower.process.targets()[row]).abs() / (index - below) as f64);
                }
            }
        }
    }
    2.0 * widest
}

/// Which level gives the lowest upper bound on the target, and that bound.
fn tightest_bound(beliefs: &[Normal], width: f64, gap: f64) -> (usize, f64) {
    let bounds = beliefs
        .iter()
        .rev()
        .zip(0..)
        .map(|(belief, below)| belief.mean + width * belief.sd + gap * f64::from(below));
    let (below, bound) =
        bounds.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).expect("the target is a level");
    (beliefs.len() - 1 - below, bound)
}

/// The factor on a threshold: five for each run of `ratio` successive trials that stayed at or below its level.
fn raised(stays: impl Iterator<Item = bool>, ratio: f64) -> f64 {
    let step = |(factor, run): (f64, f64), stays: bool| match stays {
        true if run + 1.0 >= ratio.max(2.0) => (5.0 * factor, 0.0),
        true => (factor, run + 1.0),
        false => (factor, 0.0),
    };
    stays.fold((1.0, 0.0), step).0
}

#[cfg(test)]
mod tests {
    use asktell_model::{Data, Feature, Hyperparameters, Settings};
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn one_level_gives_the_upper_confidence_bound_and_more_only_tighten_it() {
        let (cheap, target) = (Normal { mean: 0.2, sd: 0.01 }, Normal { mean: 0.0, sd: 1.0 });
        assert_eq!(tightest_bound(&[target], 2.0, 0.5), (0, 2.0));
        assert_eq!(tightest_bound(&[cheap, target], 2.0, 0.5), (0, 0.72));
        assert_eq!(tightest_bound(&[cheap, target], 2.0, 5.0), (1, 2.0));
    }

    #[test]
    fn with_a_valid_gap_the_bound_covers_the_target_on_sampled_problems() {
        let line = |count: u32| {
            Features::from_rows(1, (0..count).map(|step| [f64::from(step) / f64::from(count - 1)]))
        };
        let mut data = Data::new(1);
        data.push(&[0.5], 0.0, 0.0);
        let settings = Settings { features: vec![Feature::Number], ..Settings::default() };
        let prior =
            Gp::prior(Hyperparameters::default().model(&settings, &data, None).0.kernel().clone(), 1e-8, 1);
        let misses = |gap: f64| {
            let problem = |seed| {
                let mut path = prior.path(&mut Rng::seed_from_u64(seed));
                let mut truth = |points: &Features, bias: f64| -> Vec<f64> {
                    points.rows().map(|x| path.value(x) + bias * (9.0 * x[0]).sin()).collect()
                };
                let [cheap, target] = [(12, 0.0), (3, 0.3)].map(|(count, bias)| {
                    let values = truth(&line(count), bias);
                    prior.observing(&line(count), &values, &vec![1e-8; values.len()]).predict(&line(50))
                });
                let beliefs = cheap.into_iter().zip(target).zip(truth(&line(50), 0.3));
                beliefs
                    .filter(|((cheap, target), truth)| {
                        tightest_bound(&[*cheap, *target], 3.0, gap).1 < *truth
                    })
                    .count()
            };
            (0..20).map(problem).sum::<usize>()
        };
        assert!(misses(0.3) <= 10 && misses(0.0) > 200, "{} and {} of 1000", misses(0.3), misses(0.0));
    }

    #[test]
    fn a_threshold_rises_only_after_an_unbroken_run() {
        assert_eq!(raised([true, true, false, true, true].into_iter(), 3.0), 1.0);
        assert_eq!(raised([true; 7].into_iter(), 3.0), 25.0);
    }
}
