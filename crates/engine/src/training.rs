//! The data that each model learns from, thinned where a study is too large to use all of it.

use asktell_api::Goal;
use asktell_model::{Data, Feature, Settings};
use indexmap::IndexMap;

use crate::history::Record;
use crate::purpose::Purpose;
use crate::space::vector::squared_distance;
use crate::space::{Column, ColumnKind, Level};
use crate::stopping::Peers;
use crate::{Optimizer, Study, digest};

/// A model holds at most this many points, which bounds the time of an ask.
pub(crate) const MOST_MODELLED: usize = 800;

impl Optimizer {
    /// What each column of the space means to a model.
    pub(crate) fn features(&self) -> Vec<Feature> {
        let space = self.study.space();
        let feature = |(index, column): (usize, &Column)| match column.kind {
            _ if space.target().has_column(index) => Feature::Level,
            ColumnKind::Category => Feature::Category,
            _ => Feature::Number,
        };
        space.columns().iter().enumerate().map(feature).collect()
    }

    pub(crate) fn settings(&self, outcome: usize) -> Settings {
        // A log likelihood is near a quadratic about its peak, which a warp would spoil.
        let may_warp = self.study.purpose() != Purpose::Posterior(outcome);
        let goal = self.study.outcomes()[outcome].goal;
        // Only a goal at one end makes the values at the other unimportant.
        let is_even = !matches!(goal, Some(Goal::Minimize | Goal::Maximize));
        self.study
            .settle(outcome, Settings { features: self.features(), may_warp, is_even, ..Settings::default() })
    }

    /// An outcome's values among the first `results` results.
    pub(crate) fn data(&self, outcome: usize, results: usize) -> Data {
        self.study.data(outcome, self.history.results().take(results))
    }
}

impl Study {
    /// An outcome's values, signed so that larger is better. A trial that was stopped without one gives a forecast.
    pub(crate) fn data<'a>(&self, outcome: usize, records: impl Iterator<Item = &'a Record>) -> Data {
        let (records, sign): (Vec<&Record>, f64) = (records.collect(), self.outcomes()[outcome].sign());
        let (mut data, peers) =
            (Data::new(self.space().columns().len()), Peers::among(self.space(), records.iter().copied()));
        for record in records {
            if let Some(measured) = record.values[outcome].or_else(|| peers.imputed(record, outcome)) {
                data.push(
                    &record.features,
                    sign * measured.value,
                    self.standard_error(outcome, measured.error),
                );
            }
        }
        if self.purpose() == Purpose::Posterior(outcome) {
            crate::likelihood::soften(&mut data, self.space().names().len());
        }
        data
    }
}

/// At most `limit` points that stand for `data`. Replicates are averaged, and results at the `target` fidelity get up
/// to half of the places however many cheap ones there are.
pub(crate) fn thinned(data: Data, limit: usize, target: &Level) -> Data {
    if data.len() <= limit {
        return data;
    }
    let data = averaged(&data);
    let (dear, cheap): (Vec<usize>, Vec<usize>) =
        (0..data.len()).partition(|index| target.distance(data.inputs.row(*index)) == 0.0);
    let mut kept = representatives(&data, dear, limit - cheap.len().min(limit / 2));
    kept.extend(representatives(&data, cheap, limit - kept.len()));
    kept.sort_unstable();
    data.select(kept)
}

/// At most `limit` of some rows: the best, the newest, the best one's neighbours and an even scatter.
fn representatives(data: &Data, mut rest: Vec<usize>, limit: usize) -> Vec<usize> {
    if rest.len() <= limit {
        return rest;
    }
    let best = rest.iter().copied().max_by(|a, b| data.values[*a].total_cmp(&data.values[*b]));
    let best = best.expect("there are rows");
    let distance = |index: usize| squared_distance(data.inputs.row(index), data.inputs.row(best));
    let mut kept = Vec::new();
    let mut keep_lowest = |total: usize, key: &dyn Fn(usize) -> f64| {
        let mut keyed: Vec<(f64, usize)> = rest.iter().map(|index| (key(*index), *index)).collect();
        let wanted = total - kept.len();
        keyed.select_nth_unstable_by(wanted, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        kept.extend(keyed[..wanted].iter().map(|(_, index)| *index));
        rest = keyed[wanted..].iter().map(|(_, index)| *index).collect();
    };
    keep_lowest(limit / 8, &|index| -data.values[index]);
    keep_lowest(limit / 4, &|index| -(index as f64));
    keep_lowest(limit * 5 / 8, &distance);
    keep_lowest(limit, &|index| digest(index) as f64);
    kept
}

/// One row per distinct point, with the mean of its values and that mean's standard error.
pub(crate) fn averaged(data: &Data) -> Data {
    let mut groups: IndexMap<u64, Vec<usize>> = IndexMap::with_capacity(data.len());
    let mut bits = Vec::new();
    for (index, row) in data.inputs.rows().enumerate() {
        bits.clear();
        bits.extend(row.iter().map(|feature| feature.to_bits()));
        groups.entry(digest(&bits)).or_default().push(index);
    }
    let mut merged = Data::new(data.inputs.width());
    for rows in groups.values() {
        let count = rows.len() as f64;
        let mean: f64 = rows.iter().map(|row| data.values[*row] / count).sum();
        let norm = |of: &dyn Fn(usize) -> f64| rows.iter().map(|row| of(*row)).fold(0.0, f64::hypot);
        let scatter = norm(&|row| data.values[row] - mean) / (count * (count - 1.0).max(1.0)).sqrt();
        merged.push(data.inputs.row(rows[0]), mean, scatter.max(norm(&|row| data.errors[row]) / count));
    }
    merged
}
