//! Summaries of one parameter's draws.

use asktell_api::{CredibleInterval, Marginal, Parameter, Value};
use asktell_model::Normal;
use asktell_model::stats::{moments, quantile};
use indexmap::IndexMap;

/// A parameter with more distinct values than this among the draws gets a histogram of as many bins.
const BINS: usize = 30;
const LEVELS: [f64; 3] = [0.68, 0.95, 0.99];

/// `values` are those of the draws, out of `total`, in which the parameter is active.
pub(super) fn summarize(parameter: &Parameter, values: &[&Value], total: usize) -> Marginal {
    let numbers: Option<Vec<f64>> = values.iter().map(|value| value.as_number()).collect();
    let is_ordered = parameter.kind != asktell_api::ParameterType::Categorical;
    let Some(mut numbers) = numbers.filter(|numbers| is_ordered && !numbers.is_empty()) else {
        return tally(parameter.values.iter().flatten(), values.iter().copied(), total);
    };
    numbers.sort_by(f64::total_cmp);
    let quantile = |share: f64| quantile(numbers.iter().copied(), share);
    let intervals = LEVELS.map(|level| CredibleInterval {
        level,
        low: quantile(0.5 - level / 2.0),
        high: quantile(0.5 + level / 2.0),
    });
    let sorted: Vec<Value> = numbers.iter().copied().map(Value::Number).collect();
    let shape = match parameter.values.is_some() || numbers.chunk_by(|a, b| a == b).count() <= BINS {
        true => tally(parameter.values.iter().flatten(), sorted.iter(), total),
        false => histogram(&numbers, parameter.log == Some(true), total),
    };
    let Normal { mean, sd } = moments(&numbers);
    Marginal {
        mean: Some(mean),
        sd: Some(sd),
        median: Some(quantile(0.5)),
        low: Some(intervals[1].low),
        high: Some(intervals[1].high),
        intervals: intervals.into(),
        ..shape
    }
}

fn tally<'a>(
    listed: impl Iterator<Item = &'a Value>,
    drawn: impl Iterator<Item = &'a Value>,
    total: usize,
) -> Marginal {
    let mut counts: IndexMap<String, (&Value, usize)> =
        listed.map(|value| (value.to_string(), (value, 0))).collect();
    drawn.for_each(|value| counts.entry(value.to_string()).or_insert((value, 0)).1 += 1);
    let (values, probabilities) =
        counts.into_values().map(|(value, count)| (value.clone(), count as f64 / total as f64)).unzip();
    Marginal { values, probabilities, ..Marginal::default() }
}

/// Bins of equal width on the parameter's own scale.
fn histogram(sorted: &[f64], is_log: bool, total: usize) -> Marginal {
    let place = |number: f64| if is_log { number.ln() } else { number };
    let low = place(sorted[0]);
    let width = (place(sorted[sorted.len() - 1]) - low) / BINS as f64;
    let mut counts = [0usize; BINS];
    sorted.iter().for_each(|number| counts[(((place(*number) - low) / width) as usize).min(BINS - 1)] += 1);
    let centres = (0..BINS).map(|bin| low + (bin as f64 + 0.5) * width);
    Marginal {
        values: centres.map(|centre| Value::Number(if is_log { centre.exp() } else { centre })).collect(),
        probabilities: counts.iter().map(|count| *count as f64 / total as f64).collect(),
        ..Marginal::default()
    }
}
