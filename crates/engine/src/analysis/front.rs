//! The recommendation where there are several objectives: the Pareto front and its hypervolume.

use std::collections::HashSet;

use asktell_api::Best;

use super::Recommendation;
use crate::history::Record;
use crate::{Optimizer, pareto};

impl Optimizer {
    /// The front of `feasible`, which is not empty and has every objective measured.
    pub(super) fn front_among(&self, feasible: &[&Record]) -> Recommendation {
        let objectives: Vec<_> =
            self.study.objectives().map(|index| (index, &self.study.outcomes()[index])).collect();
        let value = |record: &Record, index: usize| record.value(index).expect("each objective is measured");
        let gains = |record: &&Record| {
            objectives.iter().map(|(index, outcome)| outcome.gain().of(value(record, *index))).collect()
        };
        let gains: Vec<Vec<f64>> = feasible.iter().map(gains).collect();
        let front = pareto::unbeaten(&gains);
        // Other settings with the same outcomes are members too, though replicates are not.
        let mut places = vec![Vec::new(); front.len()];
        let mut seen = HashSet::new();
        for (record, own) in feasible.iter().zip(&gains) {
            let place = front.binary_search_by(|member| own.partial_cmp(member).expect("results are finite"));
            if let Some(place) = place.ok().filter(|place| seen.insert((*place, &record.point))) {
                places[place].push(*record);
            }
        }
        let members: Vec<&Record> = places.concat();

        let reference: Vec<f64> = (objectives.iter().enumerate())
            .map(|(axis, (_, outcome))| {
                let [worst, best] = pareto::extent(&gains, axis);
                let spread = if best > worst { best - worst } else { 1.0 };
                outcome
                    .reference_gain()
                    .unwrap_or_else(|| pareto::reference_below(pareto::extent(&front, axis), spread))
            })
            .collect();
        let (hypervolume, is_exact) = pareto::hypervolume(&front, &reference);

        let is_preferred = |record: &&Record| {
            let mut ranges = objectives.iter().filter_map(|(index, outcome)| Some((*index, outcome.prefer?)));
            ranges.all(|(index, [low, high])| (low..=high).contains(&value(record, index)))
        };
        let preferred: Vec<&Record> = members.iter().copied().filter(is_preferred).collect();
        let (shown, reason) = match (self.study.has_preference(), preferred.is_empty()) {
            (false, _) => {
                (members, "The Pareto front: no feasible trial beats any of these in every objective.")
            }
            (true, false) => (preferred, "The part of the Pareto front inside the preferred ranges."),
            (true, true) => {
                (members, "The whole Pareto front, since none of it lies inside the preferred ranges.")
            }
        };
        let named = objectives.iter().zip(reference).map(|((_, outcome), gain)| {
            (outcome.name.clone(), outcome.reference.unwrap_or(outcome.gain().value(gain)))
        });
        let caveat = if is_exact { "" } else { " The front is large, so its hypervolume is an estimate." };
        let best = Best {
            hypervolume: Some(hypervolume.min(f64::MAX)),
            reference: Some(named.collect()),
            reason: format!("{reason}{caveat}"),
            ..Best::default()
        };
        Recommendation { numbers: shown.iter().map(|record| record.number).collect(), best }
    }
}
