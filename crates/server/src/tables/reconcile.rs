//! Works out which trial each row of a table is about, so that uploading it again adds nothing twice.
//!
//! A row without an id claims a trial with its settings. Each trial is claimed once, so identical rows
//! are replicates.

use std::collections::{HashMap, VecDeque};

use asktell_api::{Measurement, Params, TellRequest, Trial, TrialState, Value};
use asktell_engine::Study;

use super::ResultRow;
use super::faults::rows_named;

/// What a study knows before an upload.
pub(crate) struct Known<'a> {
    /// In the order of their numbers, which is also that of their ids.
    pub(crate) trials: Vec<&'a Trial>,
    /// Corrected trials, as they were at each earlier change.
    pub(crate) corrected: &'a [Trial],
}

/// One tell for each of `rows`. The rows that were left out are in the warnings.
pub(crate) struct News<'a> {
    pub(crate) tells: Vec<TellRequest>,
    pub(crate) rows: Vec<&'a ResultRow>,
    pub(crate) warnings: Vec<String>,
}

/// What a row and a trial with the same settings have in common, from the strongest evidence to the weakest.
#[derive(PartialEq, Eq, Hash)]
enum Clue {
    /// Every outcome, by position; and the state, if there are none.
    Everything(Vec<(usize, u64)>, Option<TrialState>),
    /// One outcome. The others may have been measured since.
    Outcome(usize, u64),
    /// The trial still awaits results.
    Awaited,
    /// The row says only that the trial was under way.
    Exists,
}

const PASSES: usize = 4;

struct Matcher<'a> {
    study: &'a Study,
    /// A small number for each distinct setting among the trials.
    settings: HashMap<String, usize>,
    candidates: HashMap<(usize, Clue), VecDeque<&'a Trial>>,
    /// By trial number.
    claimed: Vec<bool>,
}

pub(crate) fn reconcile<'a>(study: &Study, known: &Known, rows: &'a [ResultRow]) -> News<'a> {
    let mut tells: Vec<_> = rows.iter().map(|row| row.tell.clone()).collect();
    let mut matches: Vec<_> =
        rows.iter().zip(&mut tells).map(|(row, tell)| identify(study, known, row, tell)).collect();
    if !known.trials.is_empty() && tells.iter().any(|tell| tell.trial.is_none()) {
        Matcher::new(study, known, &matches).claim_all(&tells, &mut matches);
    }
    let mut earlier = HashMap::<u64, Vec<&Trial>>::new();
    known.corrected.iter().for_each(|trial| earlier.entry(trial.number).or_default().push(trial));

    let mut news = News { tells: Vec::new(), rows: Vec::new(), warnings: Vec::new() };
    let (mut blank, mut outdated) = (Vec::new(), Vec::new());
    for ((row, mut tell), matched) in rows.iter().zip(tells).zip(matches) {
        if tell.outcomes.is_some() && matches!(tell.state, Some(TrialState::Running | TrialState::Expired)) {
            // The cells were filled in, and the state was left as it had been written.
            tell.state = None;
        }
        if let Some(trial) = matched.map(|matched| known.trials[matched.number as usize - 1]) {
            tell.trial = Some(trial.id);
            let versions = earlier.get(&trial.number).into_iter().flatten();
            if !repeats(study, &tell, trial) && { versions }.any(|version| repeats(study, &tell, version)) {
                outdated.push(row.number);
                continue;
            }
            restore_digits(&mut tell, trial);
            tell.state = match tell.state {
                None | Some(TrialState::Running | TrialState::Expired) if tell.outcomes.is_none() => {
                    Some(trial.state)
                }
                Some(state) if state == trial.state && tell.outcomes.is_some() => None,
                state => state,
            };
        } else if tell.trial.is_none() && tell.outcomes.is_none() && tell.state.is_none() {
            blank.push(row.number);
            continue;
        }
        news.tells.push(tell);
        news.rows.push(row);
    }
    for (rows, why) in [
        (
            blank,
            "nothing is measured there yet; fill in an outcome or a `_state`, and upload the table again",
        ),
        (outdated, "the result was told before and has been corrected since, and the correction stands"),
    ] {
        news.warnings.extend((!rows.is_empty()).then(|| format!("left out {}: {why}", rows_named(&rows))));
    }
    news
}

/// The trial that the row names. A row from another study's `trials.csv` loses its id instead.
fn identify<'a>(
    study: &Study,
    known: &Known<'a>,
    row: &ResultRow,
    tell: &mut TellRequest,
) -> Option<&'a Trial> {
    let found = tell.trial.and_then(|id| known.trials.binary_search_by_key(&id, |trial| trial.id).ok());
    let found = found.map(|index| known.trials[index]);
    let created = row.created.as_ref().and_then(|text| text.parse::<jiff::Timestamp>().ok());
    if created.is_some_and(|created| found.is_none_or(|trial| trial.created_at != created)) {
        tell.trial = None;
    }
    if tell.trial.is_some() {
        return found;
    }
    for (name, value) in study.definition().fixed.iter().flatten() {
        tell.params.get_or_insert_default().entry(name.clone()).or_insert_with(|| value.clone());
    }
    None
}

impl<'a> Matcher<'a> {
    fn new(study: &'a Study, known: &Known<'a>, named: &[Option<&Trial>]) -> Self {
        let claimed = vec![false; known.trials.len() + 1];
        let mut matcher = Self { study, settings: HashMap::new(), candidates: HashMap::new(), claimed };
        named.iter().flatten().for_each(|trial| matcher.claimed[trial.number as usize] = true);
        let current = known.trials.iter().map(|trial| (*trial, true));
        let earlier =
            known.corrected.iter().filter(|trial| !trial.state.is_pending() || !trial.outcomes.is_empty());
        for (trial, is_current) in current.chain(earlier.map(|trial| (trial, false))) {
            let (count, text) = (matcher.settings.len(), matcher.spell(&trial.params));
            let setting = *matcher.settings.entry(text).or_insert(count);
            let values = matcher.values(|name| trial.outcomes.get(name).copied());
            let awaited = is_current && (trial.state.is_pending() || trial.state == TrialState::Expired);
            for clue in (0..PASSES).flat_map(|pass| clues(pass, &values, Some(trial.state), awaited, true)) {
                matcher.candidates.entry((setting, clue)).or_default().push_back(trial);
            }
        }
        matcher
    }

    fn claim_all(mut self, tells: &[TellRequest], matches: &mut [Option<&'a Trial>]) {
        let setting = |tell: &TellRequest| {
            let reading =
                self.study.space().read_stored(tell.params.as_ref().filter(|_| tell.trial.is_none())?)?;
            self.settings.get(&self.spell(&reading.params)).copied()
        };
        let settings: Vec<_> = tells.iter().map(setting).collect();
        for pass in 0..PASSES {
            for ((tell, setting), matched) in tells.iter().zip(&settings).zip(&mut *matches) {
                let (Some(setting), None) = (*setting, &matched) else { continue };
                let values = self.values(|name| value(self.study, name, tell.outcomes.as_ref()?.get(name)?));
                let says_nothing = values.is_empty() && tell.state.is_none_or(TrialState::is_pending);
                let clues = clues(pass, &values, tell.state, !says_nothing, says_nothing);
                *matched = clues.into_iter().find_map(|clue| self.claim(setting, clue, tell));
            }
        }
    }

    fn claim(&mut self, setting: usize, clue: Clue, tell: &TellRequest) -> Option<&'a Trial> {
        let (queue, claimed) = (self.candidates.get_mut(&(setting, clue))?, &mut self.claimed);
        while queue.pop_front_if(|trial| claimed[trial.number as usize]).is_some() {}
        let agrees = |trial: &Trial| {
            told(self.study, tell)
                .all(|(name, value)| trial.outcomes.get(name).is_none_or(|stored| *stored == value))
        };
        let trial = *queue.iter().find(|trial| !claimed[trial.number as usize] && agrees(trial))?;
        claimed[trial.number as usize] = true;
        Some(trial)
    }

    /// Parameters that an edit has removed do not count.
    fn spell(&self, params: &Params) -> String {
        let values: Vec<_> = self.study.space().names().map(|name| params.get(name)).collect();
        serde_json::to_string(&values).expect("settings are plain JSON")
    }

    fn values(&self, value: impl Fn(&str) -> Option<f64>) -> Vec<(usize, u64)> {
        let outcomes = self.study.definition().outcomes.iter().enumerate();
        outcomes
            .filter_map(|(index, outcome)| Some((index, (value(&outcome.name)? + 0.0).to_bits())))
            .collect()
    }
}

fn clues(
    pass: usize,
    values: &[(usize, u64)],
    state: Option<TrialState>,
    awaited: bool,
    exists: bool,
) -> Vec<Clue> {
    match pass {
        0 => vec![Clue::Everything(values.to_vec(), state.filter(|_| values.is_empty()))],
        1 => values.iter().map(|&(outcome, value)| Clue::Outcome(outcome, value)).collect(),
        2 if awaited => vec![Clue::Awaited],
        3 if exists => vec![Clue::Exists],
        _ => Vec::new(),
    }
}

/// What a trial would hold for it, unless a tell would refuse it.
fn value(study: &Study, outcome: &str, measurement: &Measurement) -> Option<f64> {
    match (measurement.samples().and_then(|samples| study.divergence(outcome, &samples)), measurement) {
        (Some(divergence), _) => divergence.ok(),
        (None, Measurement::Single(value)) => Some(*value),
        (None, Measurement::Replicates(values)) => Some(values.iter().sum::<f64>() / values.len() as f64),
        (None, Measurement::Vectors(_)) => None,
    }
}

fn told<'a>(study: &'a Study, tell: &'a TellRequest) -> impl Iterator<Item = (&'a String, f64)> {
    let outcomes = tell.outcomes.iter().flatten();
    outcomes.map(|(name, measurement)| (name, value(study, name, measurement).unwrap_or(f64::NAN)))
}

/// The row has a result, and the trial says all of it.
fn repeats(study: &Study, tell: &TellRequest, trial: &Trial) -> bool {
    let same_setting = |(name, value): (&String, &Value)| match (value, trial.params.get(name)) {
        (Value::Number(cell), Some(Value::Number(stored))) => is_rounded(*cell, *stored),
        (value, stored) => stored.is_none_or(|stored| stored == value),
    };
    let state = tell.state.filter(|state| !state.is_pending());
    (tell.outcomes.is_some() || state.is_some())
        && state.is_none_or(|state| state == trial.state)
        && tell.params.iter().flatten().all(same_setting)
        && told(study, tell)
            .all(|(name, cell)| trial.outcomes.get(name).is_some_and(|stored| is_rounded(cell, *stored)))
}

/// A spreadsheet program saves a CSV with the digits that it shows, which is no change to the trial.
fn restore_digits(tell: &mut TellRequest, trial: &Trial) {
    let restore = |cell: &mut f64, stored: Option<f64>| {
        *cell = stored.filter(|stored| is_rounded(*cell, *stored)).unwrap_or(*cell);
    };
    for (name, value) in tell.params.iter_mut().flatten() {
        if let Value::Number(cell) = value {
            restore(cell, trial.params.get(name).and_then(Value::as_number));
        }
    }
    for (name, measurement) in tell.outcomes.iter_mut().flatten() {
        if let Measurement::Single(cell) = measurement {
            restore(cell, trial.outcomes.get(name).copied());
        }
    }
    for (name, cell) in tell.std_errors.iter_mut().flatten() {
        restore(cell, trial.std_errors.get(name).copied());
    }
    tell.cost.iter_mut().for_each(|cell| restore(cell, trial.cost));
}

/// Such a program keeps six digits or more, and shows those before the point in full up to this size.
fn is_rounded(cell: f64, stored: f64) -> bool {
    const SHOWN_IN_FULL: f64 = 1e11;
    let rounds_to_cell = |decimals| format!("{stored:.decimals$e}").parse() == Ok(cell);
    cell == stored
        || ((cell - stored).abs() <= 0.5 || stored.abs() >= SHOWN_IN_FULL) && (5..16).any(rounds_to_cell)
}
