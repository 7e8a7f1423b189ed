//! Features for categories that are described by graphs or by sets of samples.

mod graphs;
mod sets;

use asktell_api::{FieldProblem, Value};
use indexmap::IndexMap;
use rand::SeedableRng;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;

pub(super) use graphs::describe as describe_graphs;
pub(super) use sets::Sets;

use super::Rng;
use super::define::Faults;
use super::descriptors::Descriptors;
use super::layout::Layout;

/// Every category is compared with this many landmarks, fewer where that is slow.
const FEWEST_LANDMARKS: usize = 12;
const MOST_LANDMARKS: usize = 48;

/// What `given` has for each of the `values`, unless it lacks one or has another.
pub(super) fn for_each_value<'a, T>(
    field: &str,
    given: &'a IndexMap<String, T>,
    values: &'a IndexMap<String, Value>,
    faults: &mut Faults,
) -> Option<Vec<(&'a String, &'a T)>> {
    if let Some(name) = given.keys().find(|name| !values.contains_key(*name)) {
        let unknown = FieldProblem::unknown("", "category", name, values.keys().map(String::as_str));
        faults.add(format!("{field}.{name}"), unknown.message);
        return None;
    }
    let entry = |name: &'a String| {
        let remedy = || format!("`{name}` has no {field}; describe every category");
        Some((name, faults.check(&format!("{field}.{name}"), given.get(name).ok_or_else(remedy))?))
    };
    values.keys().map(entry).collect()
}

/// Each category's dissimilarities to a few of them.
struct Survey {
    landmarks: Vec<usize>,
    rows: Vec<Vec<f64>>,
}

impl Survey {
    /// Draws each landmark with a chance that grows with its distance from the earlier ones, which covers both
    /// the crowds and the outliers (Arthur and Vassilvitskii 2007). `affordable` is how many there is time for.
    fn new(count: usize, affordable: usize, mut dissimilarity: impl FnMut(usize, usize) -> f64) -> Self {
        let (mut landmarks, mut rows) = (Vec::new(), vec![Vec::new(); count]);
        let (mut remoteness, rng) = (vec![1.0; count], &mut Rng::seed_from_u64(0));
        while landmarks.len() < affordable.clamp(FEWEST_LANDMARKS, MOST_LANDMARKS) {
            let Ok(chances) = WeightedIndex::new(&remoteness) else { break };
            let landmark = chances.sample(rng);
            for (index, (row, remoteness)) in rows.iter_mut().zip(&mut remoteness).enumerate() {
                let own = if index == landmark { 0.0 } else { dissimilarity(index, landmark) };
                *remoteness = if landmarks.is_empty() { own } else { own.min(*remoteness) };
                row.push(own);
            }
            landmarks.push(landmark);
        }
        Self { landmarks, rows }
    }

    fn descriptors(&self, most: usize) -> Descriptors {
        let between: Vec<Vec<f64>> = self.landmarks.iter().map(|index| self.rows[*index].clone()).collect();
        let layout = Layout::new(&between, &self.rows, most);
        let mut features = vec![0.0; self.rows.len() * layout.width()];
        for (index, row) in self.rows.iter().enumerate() {
            layout.place(row, &mut features[index * layout.width()..][..layout.width()]);
        }
        Descriptors::scaled(layout.width(), features)
    }
}
