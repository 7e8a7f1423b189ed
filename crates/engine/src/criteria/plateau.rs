//! An objective's natural bound, such as no impurity or a full yield.
//!
//! A model expects some results beyond any value that it has seen, and a long front pays well for each of them.

use super::Situation;
use crate::history::Record;

/// Values this close, as a share of the objective's unit, differ only by rounding.
const ROUNDING: f64 = 1e-9;
/// One step in this many ignores plateaus. Past runs, or bounds since widened, leave ties that are easy to beat.
const CHALLENGE_EVERY: usize = 5;

/// The best gain of an objective, if it looks like a bound.
pub(super) fn of(situation: &Situation, objective: usize, unit: f64) -> Option<f64> {
    if situation.step().is_multiple_of(CHALLENGE_EVERY) {
        return None;
    }
    let (space, gain) = (situation.study.space(), situation.study.outcomes()[objective].gain());
    let results = situation.history.results().filter(|record| space.target().holds(&record.point));
    let measured = results.filter_map(|record| Some((gain.of(record.value(objective)?), record)));
    // The same settings in another context may well cost the same.
    let differ = |a: &Record, b: &Record| {
        let mut columns = space.columns().iter().zip(a.features.iter().zip(&b.features));
        columns.any(|(column, (a, b))| a != b && !situation.region.is_fixed(column.parameter))
    };
    tied_top(measured.collect(), ROUNDING * unit, differ)
}

/// The highest value, if it recurs at other settings more often than the values between the ends do together.
/// Those recur when readings are coarse, and then a tie says nothing. The lowest may be a bound of its own.
fn tied_top<Setting: Copy>(
    mut values: Vec<(f64, Setting)>,
    tolerance: f64,
    differ: impl Fn(Setting, Setting) -> bool,
) -> Option<f64> {
    let (top, at) = values.iter().copied().max_by(|a, b| a.0.total_cmp(&b.0))?;
    values.iter().find(|(value, setting)| top - value <= tolerance && differ(*setting, at))?;
    values.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let recurrences =
        |tied: &[(f64, Setting)]| tied.iter().filter(|(_, setting)| differ(*setting, tied[0].1)).count();
    let counts: Vec<usize> = values.chunk_by(|a, b| a.0 - b.0 <= tolerance).map(recurrences).collect();
    let [highest, between @ .., _] = &counts[..] else { return None };
    (*highest > between.iter().sum()).then_some(top)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_tie_that_coarse_readings_and_replicates_do_not_explain_is_a_plateau() {
        let top = |values: &[f64], settings: &[u8]| {
            tied_top(values.iter().copied().zip(settings).collect(), 1e-9, |a, b| a != b)
        };
        let apart = [0, 1, 2, 3, 4, 5];
        assert_eq!(top(&[100.0, 63.2, 100.0 - 1e-14, 0.0, 0.0, 0.0], &apart), Some(100.0));
        assert_eq!(top(&[100.0, 63.2, 99.9, 0.0, 0.0, 0.0], &apart), None);
        assert_eq!(top(&[7.0, 7.0, 5.0, 5.0, 6.0, 2.0], &apart), None);
        assert_eq!(top(&[7.0, 7.0, 6.0, 2.0], &[0, 0, 1, 2]), None);
        assert_eq!(top(&[7.0; 6], &apart), None);
    }
}
