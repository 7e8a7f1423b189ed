//! Features for categories, from the numbers that describe them.

use asktell_model::stats::extent;

use super::vector::{add_scaled, dot, normalize};

/// Each column costs the model a length-scale, so more descriptors than this are reduced to their
/// principal components.
const MOST_COLUMNS: usize = 6;
/// Components are kept until they hold this share of the variance.
const EXPLAINED: f64 = 0.95;
const POWER_ITERATIONS: usize = 40;

/// One row per category, with every column scaled to the unit interval.
#[derive(Clone, Debug)]
pub(super) struct Descriptors {
    width: usize,
    features: Vec<f64>,
}

impl Descriptors {
    /// `rows` is not empty, and its rows are of one length.
    pub fn new(rows: &[&[f64]]) -> Self {
        let mut columns: Vec<Vec<f64>> = (0..rows[0].len())
            .filter_map(|column| spread_out(rows.iter().map(|row| row[column]).collect()))
            .collect();
        if columns.len() > MOST_COLUMNS.min(rows.len() - 1) {
            columns = principal_components(columns).into_iter().filter_map(spread_out).collect();
        }
        let features =
            (0..rows.len()).flat_map(|row| columns.iter().map(move |column| column[row])).collect();
        Self { width: columns.len(), features }
    }

    /// From features that are on that scale already, one row after another.
    pub fn scaled(width: usize, features: Vec<f64>) -> Self {
        Self { width, features }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn row(&self, index: usize) -> &[f64] {
        &self.features[index * self.width..][..self.width]
    }
}

/// The column scaled to the unit interval, unless it is constant.
fn spread_out(column: Vec<f64>) -> Option<Vec<f64>> {
    let [low, high] = extent(column.iter().copied());
    (high > low).then(|| column.iter().map(|value| (value - low) / (high - low)).collect())
}

/// The categories' scores on the leading components of the standardized columns, by power iteration with
/// deflation. Its cost is linear in the size of the table, and close components need not be told apart.
fn principal_components(mut columns: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    for column in &mut columns {
        let mean = column.iter().sum::<f64>() / column.len() as f64;
        column.iter_mut().for_each(|value| *value -= mean);
        normalize(column);
    }
    let variance = |columns: &[Vec<f64>]| columns.iter().map(|column| dot(column, column)).sum::<f64>();
    let total = variance(&columns);
    let mut components = Vec::new();
    while components.len() < MOST_COLUMNS && variance(&columns) > (1.0 - EXPLAINED) * total {
        let longest = columns.iter().max_by(|a, b| dot(a, a).total_cmp(&dot(b, b)));
        let mut scores = longest.expect("variance is left, so a column is").clone();
        for _ in 0..POWER_ITERATIONS {
            let mut next = vec![0.0; scores.len()];
            for column in &columns {
                let loading = dot(column, &scores);
                add_scaled(&mut next, loading, column);
            }
            normalize(&mut next);
            scores = next;
        }
        for column in &mut columns {
            let loading = dot(column, &scores);
            add_scaled(column, -loading, &scores);
        }
        components.push(scores);
    }
    components
}
