//! One study at one revision, in memory.

use std::collections::BTreeSet;
use std::sync::Arc;

use asktell_api::{Params, StudyDefinition, StudyView, Trial, TrialState};
use asktell_engine::space::Placement;
use asktell_engine::{Optimizer, Study};
use asktell_store::{Head, Version};
use indexmap::IndexMap;
use jiff::Timestamp;

use crate::error::Result;
use crate::transition::{Rules, check_metadata, has_lapsed};

/// A checked definition.
pub(super) struct Plan {
    pub(super) study: Arc<Study>,
    pub(super) former_outcomes: Vec<String>,
    /// Without its candidates, which are too many to copy into each reply.
    pub(super) definition: StudyDefinition,
    candidate_count: Option<u64>,
}

impl Plan {
    /// Slow for hard spaces.
    pub(super) fn new(version: Version) -> Result<Self> {
        let Version { mut definition, former_outcomes } = version;
        check_metadata(definition.metadata.as_ref())?;
        let candidates = definition.candidates.take();
        let candidate_count = candidates.as_ref().map(|rows| rows.len() as u64);
        let study = Arc::new(Study::new(StudyDefinition { candidates, ..definition.clone() })?);
        // The study has filled in the goals that go without saying.
        definition.outcomes.clone_from(&study.definition().outcomes);
        Ok(Self { study, former_outcomes, definition, candidate_count })
    }

    pub(super) fn rules(&self, now: Timestamp) -> Rules<'_> {
        Rules { study: &self.study, former_outcomes: &self.former_outcomes, now }
    }

    /// Whether a trial is running that this definition would not suggest.
    pub(super) fn rules_out(&self, trial: &Trial) -> bool {
        let space = self.study.space();
        let is_context = |name: &String| space.context().any(|context| context == name.as_str());
        let is_within = |params: &Params, worst: Placement| {
            let Some(reading) = space.read_stored(params) else { return false };
            // Context is measured, so an ask takes it even off its step or beyond its bounds.
            reading.placement <= worst || {
                let mut context = params.clone();
                context.retain(|name, _| is_context(name));
                !context.is_empty()
                    && space.region(&context).is_ok_and(|region| region.contains(&reading.point))
            }
        };
        let suggested = trial.suggested.as_ref().unwrap_or(&trial.params);
        let mut fixed = self.definition.fixed.iter().flatten().filter(|(name, _)| !is_context(name));
        trial.state == TrialState::Running
            && !(is_within(suggested, Placement::Inside)
                && (trial.suggested.is_none() || is_within(&trial.params, Placement::Near))
                && fixed.all(|(name, value)| suggested.get(name).is_none_or(|own| own == value)))
    }

    pub(super) fn view(&self, head: &Head, counts: &Counts) -> StudyView {
        let mut states = counts.states.clone();
        states.retain(|_, count| *count > 0);
        states.sort_by_cached_key(|state, _| state.to_string());
        StudyView {
            id: head.id,
            name: self.definition.name.clone(),
            definition: self.definition.clone(),
            candidate_count: self.candidate_count,
            paused: head.paused,
            version: head.version,
            revision: head.revision,
            trial_count: states.values().sum(),
            states,
            created_at: head.created_at,
            updated_at: head.updated_at,
            ..StudyView::default()
        }
    }
}

/// How many trials are in each state, and how many count towards `max_trials`.
#[derive(Clone, Default)]
pub(super) struct Counts {
    states: IndexMap<TrialState, u64>,
    pub(super) against_budget: u64,
}

impl Counts {
    pub(super) fn shift(&mut self, study: &Study, from: Option<&Trial>, to: &Trial) {
        if let Some(from) = from {
            self.states[&from.state] -= 1;
            self.against_budget -= u64::from(study.counts(from));
        }
        *self.states.entry(to.state).or_default() += 1;
        self.against_budget += u64::from(study.counts(to));
    }
}

/// A study that another learns from, as it was when read.
pub(super) struct Source {
    pub(super) study: Arc<Study>,
    pub(super) trials: Vec<Arc<Trial>>,
}

pub(super) struct State {
    pub(super) head: Head,
    pub(super) plan: Arc<Plan>,
    /// In the order of their numbers, which is also that of their ids.
    pub(super) trials: Vec<Arc<Trial>>,
    pub(super) counts: Counts,
    /// The id and revision of each study that the optimizer has learned from.
    pub(super) sources: Vec<(i64, u64)>,
    running: BTreeSet<u64>,
    /// Shared with the computations under way, so it is copied if it must change meanwhile.
    optimizer: Arc<Optimizer>,
    /// The trials that the optimizer has yet to see. Tells leave them here instead of causing that copy.
    unrecorded: BTreeSet<u64>,
    trial_bytes: usize,
}

impl State {
    pub(super) fn new(head: Head, plan: Arc<Plan>, trials: Vec<Trial>) -> Self {
        let mut state = Self {
            head: head.clone(),
            optimizer: Arc::new(Optimizer::new(plan.study.clone())),
            plan,
            trials: Vec::with_capacity(trials.len()),
            counts: Counts::default(),
            sources: Vec::new(),
            running: BTreeSet::new(),
            unrecorded: BTreeSet::new(),
            trial_bytes: 0,
        };
        state.absorb(head, trials.into_iter().map(Arc::new));
        state
    }

    /// Takes in committed changes, by number. Seeing one twice, or after a later one, does no harm.
    pub(super) fn absorb(&mut self, head: Head, trials: impl IntoIterator<Item = Arc<Trial>>) {
        for trial in trials {
            let before = self.trial(trial.number).cloned();
            if before.as_ref().is_some_and(|before| before.revision >= trial.revision) {
                continue;
            }
            self.counts.shift(&self.plan.study, before.as_deref(), &trial);
            self.trial_bytes = self.trial_bytes + bytes(&trial) - before.as_deref().map_or(0, bytes);
            self.unrecorded.insert(trial.number);
            match trial.state {
                TrialState::Running => self.running.insert(trial.number),
                _ => self.running.remove(&trial.number),
            };
            match self.trials.get_mut(trial.number as usize - 1) {
                Some(place) => *place = trial,
                None => self.trials.push(trial),
            }
        }
        if (head.revision, head.asks) >= (self.head.revision, self.head.asks) {
            self.head = head;
        }
    }

    pub(super) fn trial(&self, number: u64) -> Option<&Arc<Trial>> {
        self.trials.get((number as usize).checked_sub(1)?)
    }

    pub(super) fn trial_with_id(&self, id: i64) -> Option<&Arc<Trial>> {
        self.trials.binary_search_by_key(&id, |trial| trial.id).ok().map(|index| &self.trials[index])
    }

    pub(super) fn running(&self) -> impl Iterator<Item = &Arc<Trial>> {
        self.running.iter().filter_map(|&number| self.trial(number))
    }

    /// An edit has ruled the trial out: it can still be told, but is not handed out again.
    pub(super) fn is_ruled_out(&self, trial: &Trial) -> bool {
        self.head.version > 1 && self.plan.rules_out(trial)
    }

    pub(super) fn lapsed(&self, now: Timestamp) -> impl Iterator<Item = &Arc<Trial>> {
        self.running().filter(move |trial| has_lapsed(trial, now))
    }

    /// Whether bringing the optimizer up to date is too much work for the async runtime.
    pub(super) fn is_far_behind(&self) -> bool {
        self.unrecorded.len() > if self.plan.study.space().is_open_ended() { 0 } else { 100 }
            || self.trials.len() > 1000 && self.is_shared() && !self.unrecorded.is_empty()
    }

    pub(super) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.optimizer) > 1
    }

    /// The optimizer with every trial recorded.
    pub(super) fn optimizer(&mut self) -> Arc<Optimizer> {
        for number in std::mem::take(&mut self.unrecorded) {
            Arc::make_mut(&mut self.optimizer).record(&self.trials[number as usize - 1]);
        }
        self.optimizer.clone()
    }

    /// The optimizer as it stands, which may lack the latest trials.
    pub(super) fn recent_optimizer(&self) -> &Optimizer {
        &self.optimizer
    }

    /// Starts the optimizer afresh from these related studies.
    pub(super) fn learn_from(&mut self, revisions: Vec<(i64, u64)>, sources: Vec<Source>) {
        let mut optimizer = Optimizer::new(self.plan.study.clone());
        for Source { study, trials } in sources {
            optimizer.learn_from(&study, trials.iter().map(Arc::as_ref));
        }
        (self.optimizer, self.sources) = (Arc::new(optimizer), revisions);
        self.unrecorded = (1..=self.trials.len() as u64).collect();
    }

    pub(super) fn bytes(&self) -> usize {
        const DEFINITION_AND_FITS: usize = 16 << 10;
        let rows = self.plan.study.definition().candidates.as_deref().unwrap_or_default();
        let candidates = rows.len() * rows.first().map_or(0, |row| (row.len() + 1) * ENTRY_BYTES);
        DEFINITION_AND_FITS + candidates + self.trial_bytes + self.optimizer.bytes()
    }
}

/// About what one entry of a map takes, with its key.
const ENTRY_BYTES: usize = 112;

fn bytes(trial: &Trial) -> usize {
    let maps = [&trial.outcomes, &trial.std_errors].map(IndexMap::len).iter().sum::<usize>()
        + trial.params.len() * if trial.suggested.is_some() { 2 } else { 1 }
        + trial.predicted.as_ref().map_or(0, |predicted| 2 * predicted.len())
        + trial.progress.iter().map(|step| 2 + step.outcomes.len()).sum::<usize>();
    let texts = [&trial.reason, &trial.note, &trial.worker].into_iter().flatten().chain(&trial.warnings);
    let metadata = trial.metadata.as_ref().and_then(|metadata| serde_json::to_vec(metadata).ok());
    size_of::<Trial>()
        + maps * ENTRY_BYTES
        + texts.map(String::len).sum::<usize>()
        + trial.replicates.values().map(|values| ENTRY_BYTES + 8 * values.len()).sum::<usize>()
        + trial.samples.values().map(|samples| ENTRY_BYTES + samples.bytes()).sum::<usize>()
        + metadata.map_or(0, |text| 4 * text.len())
}
