//! Works out which trial each row of a table is about, so that uploading it again adds nothing twice.
//!
//! A row without an id claims a trial with its settings. Each trial is claimed once, so identical rows
//! are replicates.

use std::collections::{HashMap, HashSet};

use asktell_api::{Event, Measurement, Params, TellRequest, Trial, TrialState, Value};
use asktell_engine::Study;

use super::ResultRow;
use super::faults::rows_named;
use super::lineup::{Lineup, bits};
use super::stale::{drop_corrected, drop_suggested};
use crate::transition::mean;

/// What a study knows before an upload.
pub(crate) struct Known<'a> {
    /// In the order of their numbers, which is also that of their ids.
    pub(crate) trials: Vec<&'a Trial>,
    /// The events of the trials that were ever corrected, oldest first.
    pub(crate) corrected: &'a [Event],
}

/// One tell, and one wish for `excluded`, for each of `rows`. The rows that were left out are in the warnings.
#[derive(Default)]
pub(crate) struct News {
    pub(crate) tells: Vec<TellRequest>,
    pub(crate) excluded: Vec<Option<bool>>,
    pub(crate) rows: Vec<usize>,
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
    /// Those of them that have a result.
    measured: HashSet<usize>,
    candidates: HashMap<(usize, Clue), Lineup<'a>>,
    /// By trial number.
    claimed: Vec<bool>,
}

pub(crate) fn reconcile(study: &Study, known: &Known, rows: &[ResultRow]) -> News {
    let mut tells: Vec<_> = rows.iter().map(|row| row.tell.clone()).collect();
    let mut matches: Vec<_> =
        rows.iter().zip(&mut tells).map(|(row, tell)| identify(study, known, row, tell)).collect();
    let measured_before = match !known.trials.is_empty() && tells.iter().any(|tell| tell.trial.is_none()) {
        true => Matcher::new(study, known, &matches).claim_all(&tells, &mut matches),
        false => vec![false; rows.len()],
    };
    let mut histories = HashMap::<u64, Vec<(&Event, &Trial)>>::new();
    for (event, trial) in known.corrected.iter().filter_map(|event| Some((event, event.trial.as_ref()?))) {
        histories.entry(trial.number).or_default().push((event, trial));
    }

    let mut news = News::default();
    let [mut blank, mut outdated, mut overruled, mut recognized, mut replicates] =
        [const { Vec::<usize>::new() }; 5];
    for (((row, mut tell), matched), measured_before) in
        rows.iter().zip(tells).zip(matches).zip(measured_before)
    {
        let mut excluded = row.excluded;
        if let Some(trial) = matched.map(|matched| known.trials[matched.number as usize - 1]) {
            let has_id = tell.trial.replace(trial.id).is_some();
            let history = histories.get(&trial.number).map(Vec::as_slice).unwrap_or_default();
            drop_suggested(&mut tell, trial);
            if repeats(study, &tell, trial) {
                recognized.extend((!has_id).then_some(row.number));
            } else if history.iter().any(|(_, earlier)| repeats(study, &tell, earlier)) {
                outdated.push(row.number);
                continue;
            }
            if drop_corrected(&mut tell, &mut excluded, trial, history) {
                overruled.push(row.number);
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
        } else if measured_before && tell.outcomes.is_some() {
            replicates.push(row.number);
        }
        news.tells.push(tell);
        news.excluded.push(excluded);
        news.rows.push(row.number);
    }
    for (what, rows, why) in [
        (
            "left out",
            blank,
            "nothing is measured there yet; fill in an outcome or a `_state`, and upload the table again",
        ),
        (
            "left out",
            outdated,
            "the result was told before and has been corrected since, and the correction stands",
        ),
        (
            "left out cells of",
            overruled,
            "the exclusion, cost, standard error, note or metadata has been corrected, and the correction stands",
        ),
        (
            "added no trial for",
            recognized,
            "the study has the same settings with the same result; if this was another run, tell it by itself",
        ),
        (
            "added a replicate for",
            replicates,
            "the study has another result at the same settings; if this was meant to replace it, exclude that one",
        ),
    ] {
        news.warnings.extend((!rows.is_empty()).then(|| format!("{what} {}: {why}", rows_named(&rows))));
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
        let mut matcher = Self {
            study,
            settings: HashMap::new(),
            measured: HashSet::new(),
            candidates: HashMap::new(),
            claimed,
        };
        named.iter().flatten().for_each(|trial| matcher.claimed[trial.number as usize] = true);
        let current = known.trials.iter().map(|trial| (*trial, true));
        let earlier = known.corrected.iter().filter_map(|event| event.trial.as_ref());
        let earlier = earlier.filter(|trial| !trial.state.is_pending() || !trial.outcomes.is_empty());
        for (trial, is_current) in current.chain(earlier.map(|trial| (trial, false))) {
            let (count, text) = (matcher.settings.len(), matcher.spell(&trial.params));
            let setting = *matcher.settings.entry(text).or_insert(count);
            let values = matcher.values(|name| trial.outcomes.get(name).copied());
            matcher.measured.extend((is_current && !values.is_empty()).then_some(setting));
            let awaited = is_current && (trial.state.is_pending() || trial.state == TrialState::Expired);
            for clue in (0..PASSES).flat_map(|pass| clues(pass, &values, Some(trial.state), awaited, true)) {
                matcher.candidates.entry((setting, clue)).or_default().push(trial);
            }
        }
        matcher
    }

    /// Also says of each row without an id whether the study has a result at its settings.
    fn claim_all(mut self, tells: &[TellRequest], matches: &mut [Option<&'a Trial>]) -> Vec<bool> {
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
        settings
            .iter()
            .map(|setting| setting.is_some_and(|setting| self.measured.contains(&setting)))
            .collect()
    }

    fn claim(&mut self, setting: usize, clue: Clue, tell: &TellRequest) -> Option<&'a Trial> {
        let lineup = self.candidates.get_mut(&(setting, clue))?;
        let trial = lineup.first_agreeing(&told(self.study, tell).collect::<Vec<_>>(), &self.claimed)?;
        self.claimed[trial.number as usize] = true;
        Some(trial)
    }

    /// Parameters that an edit has removed do not count.
    fn spell(&self, params: &Params) -> String {
        let values: Vec<_> = self.study.space().names().map(|name| params.get(name)).collect();
        serde_json::to_string(&values).expect("settings are plain JSON")
    }

    fn values(&self, value: impl Fn(&str) -> Option<f64>) -> Vec<(usize, u64)> {
        let outcomes = self.study.definition().outcomes.iter().enumerate();
        outcomes.filter_map(|(index, outcome)| Some((index, bits(value(&outcome.name)?)))).collect()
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
        (None, Measurement::Replicates(values)) => Some(mean(values)),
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
    let state = tell.state.filter(|state| !state.is_pending() && *state != TrialState::Expired);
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
pub(super) fn is_rounded(cell: f64, stored: f64) -> bool {
    const SHOWN_IN_FULL: f64 = 1e11;
    let rounds_to_cell = |decimals| format!("{stored:.decimals$e}").parse() == Ok(cell);
    cell == stored
        || ((cell - stored).abs() <= 0.5 || stored.abs() >= SHOWN_IN_FULL) && (5..16).any(rounds_to_cell)
}
