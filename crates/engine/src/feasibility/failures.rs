//! Telling failures that settings cause from those that strike at random.

use std::collections::BTreeSet;

use asktell_api::TrialState;

use crate::history::Record;
use crate::space::vector::squared_distance;

/// Only this many latest results are searched, as the time grows with their square.
const MOST_SEARCHED: usize = 512;
const LARGEST_NEIGHBOURHOOD: usize = 24;
/// A neighbourhood is a cluster if chance would fill it with so many failures less often than this.
const SIGNIFICANCE: f64 = 0.005;
/// After this many failures in a row, other settings are tried to see whether anything works.
const LONGEST_STREAK: usize = 3;
const MOST_NAMED: usize = 8;

/// The failed trials whose settings are avoided.
#[derive(Default)]
pub(super) struct Suspects {
    pub numbers: BTreeSet<u64>,
    pub note: Option<String>,
}

fn has_failed(record: &Record) -> bool {
    record.state == TrialState::Failed
}

/// `results` are in order of arrival.
pub(super) fn suspects(results: &[&Record]) -> Suspects {
    let results = &results[results.len().saturating_sub(MOST_SEARCHED)..];
    let failures = (0..results.len()).filter(|index| has_failed(results[*index]));
    let mut numbers: BTreeSet<u64> = failures.flat_map(|index| cluster_around(results, index)).collect();
    let mut notes = Vec::new();
    if !numbers.is_empty() {
        let named: Vec<String> = numbers.iter().take(MOST_NAMED).map(u64::to_string).collect();
        notes.push(format!(
            "Failures cluster around the settings of trials {}{}, so those are avoided; if they cannot work, \
             correct their state to `infeasible`.",
            named.join(", "),
            if numbers.len() > MOST_NAMED { " and others" } else { "" }
        ));
    }
    let streak: Vec<u64> =
        results.iter().rev().take_while(|record| has_failed(record)).map(|record| record.number).collect();
    if streak.len() >= LONGEST_STREAK {
        notes.push(format!(
            "The last {} trials failed, so their settings are avoided until one works; check the equipment.",
            streak.len()
        ));
        numbers.extend(streak);
    }
    Suspects { numbers, note: (!notes.is_empty()).then(|| notes.join(" ")) }
}

/// The numbers of the failures in the most surprising neighbourhood of one, if it is a cluster.
fn cluster_around(results: &[&Record], centre: usize) -> Vec<u64> {
    let mut nearest: Vec<(f64, usize)> = (results.iter().enumerate())
        .map(|(index, record)| (squared_distance(&record.features, &results[centre].features), index))
        .collect();
    nearest.sort_by(|a, b| a.0.total_cmp(&b.0));
    let all_failures = results.iter().filter(|record| has_failed(record)).count();
    let (mut failures, mut cluster, mut least) = (Vec::new(), Vec::new(), SIGNIFICANCE);
    for (others, (_, index)) in nearest.into_iter().take(LARGEST_NEIGHBOURHOOD).enumerate() {
        if !has_failed(results[index]) {
            continue;
        }
        failures.push(index);
        let rate = (all_failures - failures.len() + 1) as f64 / (results.len() - others + 1) as f64;
        let chance = at_least(failures.len() - 1, others, rate);
        if chance < least && spans_a_success(results, &failures) {
            (least, cluster) = (chance, failures.clone());
        }
    }
    cluster.into_iter().map(|index| results[index].number).collect()
}

/// Failed settings are tried again, so one outage also piles up failures in one place. They point to
/// the settings only if something else worked in between.
fn spans_a_success(results: &[&Record], failures: &[usize]) -> bool {
    let (first, last) =
        failures.iter().fold((usize::MAX, 0), |(low, high), at| (low.min(*at), high.max(*at)));
    results[first..last].iter().any(|record| !has_failed(record))
}

/// The chance of `count` or more failures in `tries` independent ones.
fn at_least(count: usize, tries: usize, rate: f64) -> f64 {
    let mut term = rate.powi(tries as i32);
    let mut sum = term;
    for failures in (count..tries).rev() {
        term *= (failures + 1) as f64 / (tries - failures) as f64 * (1.0 - rate) / rate;
        sum += term;
    }
    sum
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_binomial_tail_matches_counting() {
        assert!((super::at_least(8, 10, 0.5) - 56.0 / 1024.0).abs() < 1e-12);
        assert!((super::at_least(1, 3, 0.1) - 0.271).abs() < 1e-12);
    }
}
