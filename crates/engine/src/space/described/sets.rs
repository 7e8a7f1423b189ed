//! Categories that are sets of samples, compared by a divergence.

use std::collections::HashMap;
use std::sync::OnceLock;

use asktell_api::{AnomalousSet, DivergenceOptions, Samples, Value};
use asktell_model::Features;
use asktell_model::samples::{Divergence, SampleSet, Scaling};
use indexmap::IndexMap;

use super::{Survey, for_each_value};
use crate::comparison::{Comparison, MOST_NUMBERS};
use crate::space::Space;
use crate::space::axis::Domain;
use crate::space::define::Faults;
use crate::space::descriptors::Descriptors;

const MOST_SETS: usize = 5000;
/// A larger set is stood for by a random sample of this size.
const MOST_POINTS: usize = 2048;
const COORDINATES: usize = 8;
/// About how many numbers, each counted once per dimension, can find their neighbours in a few seconds.
const BUDGET: usize = 64_000_000;
/// A set's anomaly is its divergence from so many nearest, sought among so many that the landmarks put near it.
const NEIGHBOURS: usize = 5;
const SHORTLIST: usize = 12;
const MOST_RANKED: usize = 10;

#[derive(Debug)]
pub(in crate::space) struct Sets {
    sets: Vec<SampleSet>,
    divergence: Divergence,
    /// Each set's softened divergences from the landmarks.
    rows: Vec<Vec<f64>>,
    anomalies: OnceLock<Vec<f64>>,
}

impl Sets {
    pub fn describe(
        given: &IndexMap<String, Samples>,
        options: Option<&DivergenceOptions>,
        values: &IndexMap<String, Value>,
        faults: &mut Faults,
    ) -> Option<(Descriptors, Self)> {
        let comparison =
            Comparison::new(options).map_err(|problem| faults.add(problem.path, problem.message)).ok()?;
        faults
            .require(given.len() <= MOST_SETS, "samples", format!("give at most {MOST_SETS} sets"))
            .then_some(())?;
        let (mut points, mut numbers) = (Vec::<Features>::new(), 0);
        for (name, samples) in for_each_value("samples", given, values, faults)? {
            let own = comparison.points(samples, points.first().map(Features::width));
            let own = faults.check(&format!("samples.{name}"), own)?;
            numbers += own.len() * own.width();
            points.push(own);
        }
        let remedy = format!("give at most {MOST_NUMBERS} numbers in all; a random part of each set will do");
        faults.require(numbers <= MOST_NUMBERS, "samples", remedy).then_some(())?;

        let (scaling, divergence) = (Scaling::of(&points), comparison.divergence);
        let sets: Vec<_> =
            points.iter().map(|own| SampleSet::new(own, &scaling, comparison.k, MOST_POINTS)).collect();
        let work = sets.iter().map(SampleSet::numbers).sum::<usize>() * points[0].width();
        let mut survey =
            Survey::new(sets.len(), BUDGET / work, |a, b| divergence.between(&sets[a], &sets[b]));
        soften(&mut survey.rows);
        let descriptors = survey.descriptors(COORDINATES);
        Some((descriptors, Self { sets, divergence, rows: survey.rows, anomalies: OnceLock::new() }))
    }

    pub fn bytes(&self) -> usize {
        // The definition holds each number too, and a set holds it in two layouts.
        self.sets.iter().zip(&self.rows).map(|(set, row)| 64 * set.numbers() + 8 * row.len()).sum()
    }

    /// Each set's mean divergence from its nearest.
    fn anomalies(&self) -> &[f64] {
        self.anomalies.get_or_init(|| {
            let mut known = HashMap::new();
            let score = |index: usize| {
                let mut divergence = |other: usize| {
                    let pair = (index.min(other), index.max(other));
                    *known
                        .entry(pair)
                        .or_insert_with(|| self.divergence.between(&self.sets[pair.0], &self.sets[pair.1]))
                };
                let mut nearest: Vec<f64> = self.shortlist(index).into_iter().map(&mut divergence).collect();
                nearest.sort_by(f64::total_cmp);
                nearest.truncate(NEIGHBOURS);
                nearest.iter().map(|own| own / nearest.len() as f64).sum()
            };
            (0..self.sets.len()).map(score).collect()
        })
    }

    /// The other sets whose divergences from the landmarks are most like this one's.
    fn shortlist(&self, index: usize) -> Vec<usize> {
        let mut others: Vec<usize> = (0..self.sets.len()).filter(|other| *other != index).collect();
        let gap = |other: &usize| -> f64 {
            self.rows[index].iter().zip(&self.rows[*other]).map(|(a, b)| (a - b) * (a - b)).sum()
        };
        // The bits of numbers that are not negative are in their order.
        others.sort_by_cached_key(|other| gap(other).to_bits());
        others.truncate(SHORTLIST);
        others
    }
}

/// Takes divergences far above the usual one to their logarithm. Sets that do not overlap are ill measured, and
/// would take up every coordinate.
fn soften(rows: &mut [Vec<f64>]) {
    let mut all: Vec<f64> = rows.iter().flatten().copied().filter(|own| *own > 0.0).collect();
    all.sort_unstable_by(f64::total_cmp);
    let Some(usual) = all.get(all.len() / 2) else { return };
    rows.iter_mut().flatten().for_each(|own| *own = (*own / usual).min(1e12).ln_1p());
}

impl Space {
    /// For each parameter with three sets of samples or more, the most anomalous, from the top down.
    pub(crate) fn anomalous_sets(&self) -> Vec<AnomalousSet> {
        let mut ranking = Vec::new();
        for axis in &self.axes {
            let Domain::Choices(choices) = &axis.domain else { continue };
            let Some(sets) = choices.sets.as_ref().filter(|_| choices.values.len() > 2) else { continue };
            let mut scored: Vec<(&f64, &Value)> =
                sets.anomalies().iter().zip(choices.values.values()).collect();
            scored.sort_by(|a, b| b.0.total_cmp(a.0));
            let usual_score = *scored[scored.len() / 2].0;
            ranking.extend(scored.into_iter().take(MOST_RANKED).map(|(score, value)| AnomalousSet {
                parameter: axis.name.clone(),
                value: value.clone(),
                score: *score,
                usual_score,
            }));
        }
        ranking
    }
}
