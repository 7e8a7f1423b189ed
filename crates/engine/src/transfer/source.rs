//! The results of related studies and of other tasks, read in this study's terms.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use asktell_api::{FieldProblem, ParameterType, Params, StudyDefinition, Trial, Value};
use asktell_model::{Data, Features, Gp, Hyperparameters, Warp};

use crate::history::Record;
use crate::space::vector::squared_distance;
use crate::space::{Level, Point};
use crate::training::{averaged, thinned};
use crate::{Optimizer, Study, digest};

/// A source is summed up by at most this many of its results.
const MOST_KEPT: usize = 128;
/// Only this many sources are looked at, as each costs a fit.
const MOST_SOURCES: usize = 16;
/// Fewer results than this show no shape.
const FEWEST_RESULTS: usize = 3;
/// A source's result more than this many ranges from the middle of ours says nothing of our space.
const FARTHEST: f64 = 1.5;
/// Of results closer together than this, only one is kept.
const CROWDED: f64 = 0.01;

#[derive(Clone, Default)]
pub(crate) struct Source {
    records: BTreeMap<u64, Arc<Record>>,
    /// Changes with the records.
    digest: u64,
    /// One per outcome, fitted when first needed.
    guides: Arc<OnceLock<Vec<Option<Guide>>>>,
}

/// A source's own model of one outcome.
pub(super) struct Guide {
    pub data: Data,
    pub process: Gp,
    pub warp: Warp,
    pub hyperparameters: Hyperparameters,
}

impl Guide {
    /// The median of the belief at each point, in the source's units.
    pub fn expected(&self, points: &Features) -> Vec<f64> {
        self.process.means(points).into_iter().map(|mean| self.warp.restore(mean)).collect()
    }
}

/// A finished search has crowded around its optimum. That detail does not carry over to another function, and
/// would bend the joint model's warp to a needle.
fn uncrowded(data: &Data, target: &Level) -> Data {
    let data = thinned(averaged(data), 2 * MOST_KEPT, target);
    let (mut order, mut kept): (Vec<usize>, Vec<usize>) = ((0..data.len()).collect(), Vec::new());
    order.sort_by(|a, b| data.values[*b].total_cmp(&data.values[*a]));
    for index in order {
        let is_apart = |other: &usize| {
            squared_distance(data.inputs.row(index), data.inputs.row(*other)) > CROWDED * CROWDED
        };
        if kept.iter().all(is_apart) {
            kept.push(index);
        }
    }
    kept.sort_unstable();
    thinned(data.select(kept), MOST_KEPT, target)
}

/// By a name that can stand in a sentence.
#[derive(Clone, Default)]
pub(crate) struct Sources {
    studies: BTreeMap<String, Source>,
    tasks: BTreeMap<String, Source>,
}

impl Source {
    fn add(&mut self, study: &Study, trial: &Trial) {
        let is_near = |record: &Record| {
            let mut features = study.space().columns().iter().zip(&record.features);
            let is_number = |parameter: usize| record.point.coordinates()[parameter].as_number().is_some();
            features.all(|(column, x)| !is_number(column.parameter) || (x - 0.5).abs() <= FARTHEST)
        };
        let has_value = |record: &Record| record.is_result() && record.values.iter().any(Option::is_some);
        if let Some(record) = Record::new(study, trial).filter(has_value).filter(is_near) {
            self.toggle(&record);
            self.records.insert(trial.number, Arc::new(record));
        }
    }

    fn remove(&mut self, number: u64) {
        if let Some(record) = self.records.remove(&number) {
            self.toggle(&record);
        }
    }

    fn toggle(&mut self, record: &Record) {
        (self.digest, self.guides) = (self.digest ^ digest((record.number, record.digest)), Arc::default());
    }

    /// The settings of its best acceptable results by the first objective, best first.
    pub fn leaders(&self, study: &Study) -> Vec<&Point> {
        let Some(objective) = study.objectives().next() else { return Vec::new() };
        let mut rated: Vec<(f64, &Point)> = (self.records.values())
            .filter(|record| !record.breaks_a_limit(study))
            .filter_map(|record| {
                Some((study.outcomes()[objective].gain().of(record.value(objective)?), &record.point))
            })
            .collect();
        rated.sort_by(|a, b| b.0.total_cmp(&a.0));
        rated.truncate(rated.len().div_ceil(2).min(MOST_KEPT));
        rated.into_iter().map(|(_, point)| point).collect()
    }

    pub(super) fn guide(&self, optimizer: &Optimizer, outcome: usize) -> Option<&Guide> {
        let study = &optimizer.study;
        let fit = |outcome: usize| {
            let data = study.data(outcome, self.records.values().map(Arc::as_ref));
            let data = uncrowded(&data, study.space().target());
            (study.outcomes()[outcome].steers() && data.len() >= FEWEST_RESULTS).then(|| {
                let settings = optimizer.settings(outcome);
                let hyperparameters =
                    Hyperparameters::default().refit(&settings, &data, &mut study.rng("source", 0));
                let (process, warp) = hyperparameters.model(&settings, &data, None);
                Guide { data, process, warp, hyperparameters }
            })
        };
        self.guides.get_or_init(|| (0..study.outcomes().len()).map(fit).collect())[outcome].as_ref()
    }
}

impl Sources {
    fn all(&self) -> impl Iterator<Item = (&String, &Source)> + Clone {
        self.studies.iter().chain(&self.tasks)
    }

    /// Those that have measured something that steers the study.
    pub fn useful<'a>(&'a self, study: &'a Study) -> impl Iterator<Item = (&'a String, &'a Source)> + Clone {
        let steers = |record: &Arc<Record>| {
            study
                .outcomes()
                .iter()
                .zip(&record.values)
                .any(|(outcome, value)| outcome.steers() && value.is_some())
        };
        self.all().filter(move |(_, source)| source.records.values().any(steers)).take(MOST_SOURCES)
    }

    pub fn digest(&self) -> u64 {
        self.all().fold(0, |sum, (_, source)| sum.wrapping_add(source.digest))
    }

    /// Replaces each record by one that says the same in other features.
    pub fn rewrite(&mut self, recoded: impl Fn(&Record) -> Record) {
        for source in self.studies.values_mut().chain(self.tasks.values_mut()) {
            source.records.values_mut().for_each(|record| *record = Arc::new(recoded(record)));
            source.guides = Arc::default();
        }
    }

    /// How many results they hold.
    pub fn results(&self) -> usize {
        self.all().map(|(_, source)| source.records.len()).sum()
    }

    /// Takes the trial, and says so, if it belongs to another task than the study's.
    pub fn claim(&mut self, study: &Study, trial: &Trial) -> bool {
        let Some((name, own)) = study.task() else { return false };
        self.tasks.values_mut().for_each(|source| source.remove(trial.number));
        let Some(other) = trial.params.get(name).filter(|value| value.to_string() != own.to_string()) else {
            return false;
        };
        let mut moved = trial.clone();
        moved.params.insert(name.clone(), own.clone());
        self.tasks.entry(format!("the task `{other}`")).or_default().add(study, &moved);
        true
    }
}

impl Optimizer {
    /// Adds the results of a related study. Parameters and outcomes are matched by name. A parameter that
    /// it lacks is taken to have been in the middle of its range, and a lone objective may have any name.
    pub fn learn_from<'a>(&mut self, related: &Study, trials: impl IntoIterator<Item = &'a Trial>) {
        let (study, space) = (&self.study, self.study.space());
        let Ok(region) = space.region(&Params::new()) else { return };
        if !space.names().any(|name| related.space().names().any(|other| other == name)) {
            return;
        }
        let middle = space.params(&region.centre(&mut study.rng("middle", 0)));
        let lone = |study: &Study| match study.objectives().collect::<Vec<_>>()[..] {
            [objective] => Some(study.outcomes()[objective].clone()),
            _ => None,
        };
        let renamed = (lone(study).zip(lone(related)))
            .filter(|(ours, _)| related.outcomes().iter().all(|theirs| theirs.name != ours.name));
        let mut source = Source::default();
        for trial in trials.into_iter().filter(|trial| related.task_problem(&trial.params).is_none()) {
            let mut read = Trial { params: middle.clone(), suggested: None, ..trial.clone() };
            read.params.extend(trial.params.clone());
            if let Some((ours, theirs)) = &renamed {
                let value = trial.outcomes.get(&theirs.name).map(|value| value * ours.sign() * theirs.sign());
                read.outcomes.extend(value.map(|value| (ours.name.clone(), value)));
                read.std_errors
                    .extend(trial.std_errors.get(&theirs.name).map(|error| (ours.name.clone(), *error)));
            }
            source.add(study, &read);
        }
        self.sources.studies.insert(format!("the study `{}`", related.definition().name), source);
        self.forget();
    }
}

impl Study {
    /// The task parameter, and the task that is being optimized.
    fn task(&self) -> Option<(&String, &Value)> {
        let parameter = self.definition().parameters.iter().find(|parameter| parameter.task == Some(true))?;
        self.fixed().find(|(name, _)| **name == parameter.name)
    }

    /// The trial is pending or finished, and not of another task, so it counts towards `max_trials`.
    pub fn counts(&self, trial: &Trial) -> bool {
        (trial.state.is_pending() || trial.state.is_finished()) && self.task_problem(&trial.params).is_none()
    }

    /// The fault of settings that name another task.
    pub(crate) fn task_problem(&self, params: &Params) -> Option<FieldProblem> {
        let (name, own) = self.task()?;
        params.get(name).filter(|value| value.to_string() != own.to_string())?;
        let message =
            format!("the study models the task `{own}`; to turn to another, edit the study's `fixed`");
        Some(FieldProblem::new(name, message))
    }
}

pub(crate) fn check(study: &StudyDefinition, problems: &mut Vec<FieldProblem>) {
    let tasks = study.parameters.iter().enumerate().filter(|(_, parameter)| parameter.task == Some(true));
    for (earlier, (index, parameter)) in tasks.enumerate() {
        let message = if earlier > 0 {
            "only one parameter can be the task; join them into one".to_owned()
        } else if parameter.kind != ParameterType::Categorical {
            "only a `categorical` can be the task".to_owned()
        } else if parameter.when.is_some() || parameter.context == Some(true) {
            "the task cannot have `when` or be `context`; remove that".to_owned()
        } else if !study.fixed.as_ref().is_some_and(|fixed| fixed.contains_key(&parameter.name)) {
            format!("say which task to optimize, by giving `{}` in the study's `fixed`", parameter.name)
        } else {
            continue;
        };
        problems.push(FieldProblem::new(format!("parameters[{index}].task"), message));
    }
}
