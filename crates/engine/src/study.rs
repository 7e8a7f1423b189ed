use std::mem::take;
use std::sync::{Arc, OnceLock};

use asktell_api::{FieldProblem, Strategy, StrategyType, StudyDefinition, Value};
use rand::SeedableRng;

use crate::comparison::{self, Reference};
use crate::cost::Tariff;
use crate::lookup::Listed;
use crate::outcome::{self, Outcome};
use crate::purpose::{self, Purpose};
use crate::space::{Region, Rng, Space};
use crate::{Penalty, digest, known, stopping, strategy, surrogates, transfer};

/// A study definition that has been checked.
#[derive(Clone, Debug)]
pub struct Study {
    definition: StudyDefinition,
    space: Space,
    outcomes: Vec<Outcome>,
    tariff: Arc<Tariff>,
    penalty: Option<Arc<dyn Penalty>>,
    /// One entry per outcome.
    pub(crate) references: Arc<[Option<Reference>]>,
    /// What the rows of a pool give of each outcome, gathered when first needed.
    listed: OnceLock<Vec<Option<Arc<Listed>>>>,
    /// Changes with everything that a fit depends on.
    digest: u64,
}

impl Study {
    /// Checks a definition, and lists every fault with its path.
    pub fn new(mut definition: StudyDefinition) -> Result<Self, Vec<FieldProblem>> {
        let mut problems = Vec::new();
        let space = Space::new(&definition).map_err(|found| problems.extend(found));
        let references = comparison::references(&mut definition, &mut problems).into();
        let outcomes = outcome::define(&definition, &mut problems);
        strategy::check(&definition.strategy.clone().unwrap_or_default(), &outcomes, &mut problems);
        if let Some(options) = &definition.model {
            known::check(options, &outcomes, &mut problems);
        }
        purpose::check(&outcomes, &mut problems);
        surrogates::check(&definition, &mut problems);
        stopping::check(&definition, &mut problems);
        transfer::check(&definition, &mut problems);
        if definition.max_trials == Some(0) {
            problems.push(FieldProblem::new("max_trials", "must be at least 1; leave it out for no limit"));
        }
        let (Ok(space), true) = (space, problems.is_empty()) else { return Err(problems) };
        let tariff = Arc::new(Tariff::new(&definition, &space).map_err(|problem| vec![problem])?);

        let aside =
            (take(&mut definition.name), take(&mut definition.metadata), take(&mut definition.candidates));
        let digest = digest(serde_json::to_vec(&definition).expect("a definition is plain data"));
        (definition.name, definition.metadata, definition.candidates) = aside;
        Ok(Self {
            definition,
            space,
            outcomes,
            tariff,
            references,
            penalty: None,
            listed: OnceLock::new(),
            digest,
        })
    }

    /// The study with a penalty of the caller's own in place of its goals, which then only say which
    /// outcomes are modelled.
    pub fn with_penalty(self, penalty: impl Penalty + 'static) -> Self {
        Self { penalty: Some(Arc::new(penalty)), ..self }
    }

    /// The same study, in a space that differs only in its landmarks.
    pub(crate) fn with_space(&self, space: Space) -> Self {
        Self { space, ..self.clone() }
    }

    pub(crate) fn penalty(&self) -> Option<&dyn Penalty> {
        self.penalty.as_deref()
    }

    pub(crate) fn purpose(&self) -> Purpose {
        Purpose::of(&self.outcomes)
    }

    pub(crate) fn tariff(&self) -> &Tariff {
        &self.tariff
    }

    /// All the settings that the study is about, whatever one ask imposes.
    pub(crate) fn whole_region(&self) -> Region<'_> {
        self.space.region(&Default::default()).expect("a space is never empty").at_target()
    }

    pub fn definition(&self) -> &StudyDefinition {
        &self.definition
    }

    pub fn space(&self) -> &Space {
        &self.space
    }

    pub(crate) fn outcomes(&self) -> &[Outcome] {
        &self.outcomes
    }

    /// The values that the study imposes on every suggestion.
    pub(crate) fn fixed(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.definition.fixed.iter().flatten()
    }

    /// The outcome's values that rows of `candidates` give, if any do.
    pub(crate) fn listed(&self, outcome: usize) -> Option<&Arc<Listed>> {
        let gather =
            || (0..self.outcomes.len()).map(|index| Listed::new(self, index).map(Arc::new)).collect();
        self.listed.get_or_init(gather)[outcome].as_ref()
    }

    /// The indices of the outcomes that have a goal.
    pub(crate) fn objectives(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.outcomes.len()).filter(|index| self.outcomes[*index].is_objective())
    }

    /// There are several objectives or a target, so one model's mean does not rank the results.
    pub(crate) fn is_compound(&self) -> bool {
        outcome::is_compound(&self.outcomes)
    }

    pub(crate) fn has_preference(&self) -> bool {
        self.outcomes.iter().any(|outcome| outcome.prefer.is_some())
    }

    pub(crate) fn strategy(&self) -> StrategyType {
        self.definition.strategy.as_ref().map(|strategy| strategy.kind).unwrap_or_default()
    }

    /// The strategy with its options.
    pub(crate) fn options(&self) -> Strategy {
        self.definition.strategy.clone().unwrap_or_default()
    }

    pub(crate) fn digest(&self) -> u64 {
        self.space.landmarks().into_iter().fold(self.digest, |sum, landmark| digest((sum, landmark)))
    }

    pub(crate) fn seed(&self) -> u64 {
        self.definition.seed.unwrap_or_default()
    }

    /// A random stream of its own for each purpose and index.
    pub(crate) fn rng(&self, purpose: &str, index: u64) -> Rng {
        Rng::seed_from_u64(digest((self.seed(), purpose, index)))
    }
}
