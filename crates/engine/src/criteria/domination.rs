//! Extended domination (Feliot, Bect and Vazquez 2017), for a search with no acceptable result yet.
//!
//! Results that break limits compete on their violations, and any acceptable one would beat them all. The
//! criterion is the expected gain in the volume that they dominate. Once a result is acceptable, it becomes
//! hypervolume improvement times the chance of meeting the limits.

use asktell_model::Normal;

use super::front::spread;
use super::ladder::Span;
use super::volume::Volume;
use super::{Criterion, Marginal, Situation, within_limits};
use crate::gain::Gain;
use crate::models::Models;
use crate::pareto;

const MOST_BOXES: usize = 500;
const MOST_RATED: usize = 256;
/// The volume reaches this many deviations of the results beyond them.
const ROOM: f64 = 1.0;

pub(super) struct Domination<'a> {
    limits: Vec<Span<'a>>,
    /// The violations that no result beats, and the corner that has none.
    violations: Volume,
    objectives: Volume,
}

impl<'a> Domination<'a> {
    /// A limit's gain is its slack: its cap is zero, and its bonus is the length of the acceptable side.
    /// An objective's span is one unit long. `slacks` are those of the results, the least violating first.
    pub fn new(limits: Vec<Span<'a>>, objectives: &[Span], slacks: &[Vec<f64>]) -> Option<Self> {
        let capped: Vec<Vec<f64>> =
            slacks.iter().map(|slack| slack.iter().map(|slack| slack.min(0.0)).collect()).collect();
        let mut counts = std::iter::successors(Some(capped.len()), |count| (*count > 0).then_some(count / 2));
        let violations =
            counts.find_map(|count| Volume::new(&limits, &pareto::unbeaten(&capped[..count]), MOST_BOXES))?;
        Some(Self { limits, violations, objectives: Volume::new(objectives, &[], 1)? })
    }

    /// The beliefs are those of the limits, then of the objectives.
    pub fn log_gain(&mut self, beliefs: &[Normal], slopes: &mut [Normal]) -> f64 {
        let (limited, aims) = beliefs.split_at(self.limits.len());
        let (per_limit, per_aim) = slopes.split_at_mut(limited.len());
        let log_whole = self.violations.log_expected(limited, per_limit);
        let share = self.objectives.log_expected(aims, per_aim).exp().min(1.0);
        let corner = self.limits.iter().zip(limited).map(|(span, belief)| {
            let [low, high] = span.interval(0.0);
            let (log_chance, slope) = belief.log_within(low, high);
            (log_chance + span.bonus.ln(), slope)
        });
        let (logs, per_corner): (Vec<f64>, Vec<Normal>) = corner.unzip();
        // Of the acceptable corner, only the share that the objectives dominate is gained.
        let corner = (logs.iter().sum::<f64>() - log_whole).exp().min(1.0);
        let kept = (1.0 - corner * (1.0 - share)).max(1e-12);
        for (slope, own) in per_limit.iter_mut().zip(per_corner) {
            let mixed = |whole: f64, own: f64| (whole - (1.0 - kept) * own) / kept;
            *slope = Normal { mean: mixed(slope.mean, own.mean), sd: mixed(slope.sd, own.sd) };
        }
        let weight = corner * share / kept;
        per_aim
            .iter_mut()
            .for_each(|slope| *slope = Normal { mean: weight * slope.mean, sd: weight * slope.sd });
        log_whole + kept.ln()
    }
}

/// The whole criterion, the chance of meeting the limits included. `None` if no limit has a model.
pub(super) fn prepare<'a>(situation: &Situation<'a>) -> Option<Criterion<'a>> {
    let Situation { study, history, models, .. } = *situation;
    let limited: Vec<_> = (study.outcomes().iter().zip(&models.outcomes))
        .filter(|(outcome, _)| outcome.is_limited())
        .filter_map(|(outcome, model)| {
            Some((Gain { low: outcome.limits.0, high: outcome.limits.1 }, model.as_ref()?))
        })
        .collect();
    limited.first()?;
    let newest = history.results().rev().take(MOST_RATED).map(|record| &record.point);
    let features = study.space().features(newest.chain(situation.pending));
    let mut slacks = vec![Vec::new(); features.len()];
    let mut limits = Vec::new();
    for (axis, (gain, model)) in limited.iter().copied().enumerate() {
        for (slacks, belief) in slacks.iter_mut().zip(model.surrogate.predict(&features)) {
            slacks.push(gain.of(model.value(belief.mean)));
        }
        let ([worst, best], room) = (pareto::extent(&slacks, axis), ROOM * spread(model));
        let (floor, top) = (worst.min(0.0) - room, (best.max(0.0) + room).min(gain.ceiling()));
        limits.push(Span { bonus: top / (top - floor), ..Span::new(gain, model, top - floor, [floor, 0.0]) });
    }
    let violation = |slack: &Vec<f64>| -> f64 {
        slack.iter().zip(&limits).map(|(slack, span)| (-slack).max(0.0) / span.unit).sum()
    };
    // A result that broke a limit though the model smooths it to the right side dominates nothing.
    slacks.retain(|slack| violation(slack) > 0.0);
    slacks.sort_by(|a, b| violation(a).total_cmp(&violation(b)));

    let objective = |index: usize| {
        let (gain, model) = (study.outcomes()[index].gain(), situation.model(index));
        let [first, second] = [-4.0, 4.0].map(|target| model.value(target));
        let [floor, cap] = gain.over([first.min(second), first.max(second)]);
        Span::new(gain, model, cap - floor, [floor, cap])
    };
    let mut domination =
        Domination::new(limits, &study.objectives().map(objective).collect::<Vec<_>>(), &slacks)?;
    let modelled =
        limited.iter().map(|(_, model)| *model).chain(study.objectives().map(|index| situation.model(index)));
    let utility = move |beliefs: &[Normal], slopes: &mut [Normal]| domination.log_gain(beliefs, slopes);

    // Whatever else makes an experiment unacceptable still weights it.
    let mut others: Models = models.clone();
    others.outcomes.fill(None);
    let mut factors = within_limits(study, &others);
    factors.push(Box::new(Marginal::new(modelled.map(|model| model.surrogate.clone()).collect(), utility)));
    Some(Criterion {
        score: Box::new(factors),
        reason: "The greatest expected progress toward the outcomes' limits, which no result meets yet."
            .to_owned(),
    })
}
