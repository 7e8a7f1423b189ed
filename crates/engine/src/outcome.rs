//! What a study measures, and what it wants of each measurement.

use asktell_api::{FieldProblem, Goal, StudyDefinition};

use crate::gain::Gain;

const MOST_OUTCOMES: usize = 100;
const MOST_OBJECTIVES: usize = 10;

#[derive(Clone, Debug)]
pub(crate) struct Outcome {
    pub name: String,
    pub goal: Option<Goal>,
    /// The lowest and highest acceptable values, infinite where there is no limit.
    pub limits: (f64, f64),
    /// The value that the goal is about.
    pub value: Option<f64>,
    pub weight: Option<f64>,
    pub prefer: Option<[f64; 2]>,
    pub reference: Option<f64>,
}

impl Outcome {
    /// Multiplying by this makes larger better. Under an upper limit alone, lower is better.
    pub fn sign(&self) -> f64 {
        let is_capped = self.goal.is_none() && self.limits.1.is_finite() && !self.limits.0.is_finite();
        if self.goal == Some(Goal::Minimize) || is_capped { -1.0 } else { 1.0 }
    }

    /// It is to be optimized.
    pub fn is_objective(&self) -> bool {
        matches!(self.goal, Some(Goal::Minimize | Goal::Maximize | Goal::Target | Goal::LogLikelihood))
    }

    /// How an objective's values are rated.
    pub fn gain(&self) -> Gain {
        match (self.goal, self.value) {
            (Some(Goal::Target), Some(value)) => Gain { low: value, high: value },
            (Some(Goal::Minimize), _) => Gain::MINIMIZE,
            _ => Gain::MAXIMIZE,
        }
    }

    /// The least gain of any interest, if the user gave one: the reference, or the worse end of `prefer`.
    pub fn reference_gain(&self) -> Option<f64> {
        let gain = self.gain();
        self.reference.map(|value| gain.of(value)).or(self.prefer.map(|range| gain.over(range)[0]))
    }

    /// The least gain that a search is after, if the user gave one: the better of the reference and the worse end
    /// of `prefer`.
    pub fn wanted_gain(&self) -> Option<f64> {
        let preferred = self.prefer.map(|range| self.gain().over(range)[0]);
        self.reference_gain().into_iter().chain(preferred).reduce(f64::max)
    }

    /// The faults in the fields that say what is wanted, by field.
    fn aim_faults(&self, objectives: usize) -> Vec<(&'static str, String)> {
        let mut faults = Vec::new();
        match (self.goal, self.value) {
            (Some(Goal::Target), None) => faults.push(("value", "give the value to aim for".to_owned())),
            (Some(Goal::Threshold), None) => faults.push(("value", "give the value to exceed".to_owned())),
            (Some(Goal::Target | Goal::Threshold), Some(_)) | (_, None) => {}
            _ => faults.push((
                "value",
                "this goal takes no value; leave it out, or use the goal `target` or `threshold`".to_owned(),
            )),
        }
        for (field, is_given) in [("prefer", self.prefer.is_some()), ("reference", self.reference.is_some())]
        {
            if is_given && (objectives < 2 || !self.is_objective()) {
                faults.push((
                    field,
                    "is only for one of several objectives; `min` and `max` limit any outcome".to_owned(),
                ));
            }
        }
        match self.prefer {
            Some([low, high]) if low >= high => {
                faults.push(("prefer", format!("must be [low, high], but {low} is not below {high}")))
            }
            Some([low, high]) if high <= self.limits.0 || low >= self.limits.1 => {
                faults.push((
                    "prefer",
                    "lies outside `min` and `max`, so nothing in it is feasible; move it".to_owned(),
                ));
            }
            _ => {}
        }
        let best = self
            .prefer
            .map_or(self.gain().ceiling(), |[low, high]| self.gain().over([low.min(high), high])[1]);
        if self.reference.is_some_and(|reference| self.gain().of(reference) >= best) {
            faults.push((
                "reference",
                "must be worse than the target, and than the best value in `prefer`".to_owned(),
            ));
        }
        faults
    }

    pub fn is_limited(&self) -> bool {
        self.limits.0.is_finite() || self.limits.1.is_finite()
    }

    pub fn accepts(&self, value: f64) -> bool {
        (self.limits.0..=self.limits.1).contains(&value)
    }

    /// Suggestions depend on it, so it is modelled on every ask.
    pub fn steers(&self) -> bool {
        self.goal.is_some() || self.is_limited()
    }
}

pub(crate) fn define(study: &StudyDefinition, problems: &mut Vec<FieldProblem>) -> Vec<Outcome> {
    if study.outcomes.len() > MOST_OUTCOMES {
        problems.push(FieldProblem::new("outcomes", format!("a study has at most {MOST_OUTCOMES} outcomes")));
        return Vec::new();
    }
    let mut outcomes: Vec<Outcome> = Vec::new();
    for (index, given) in study.outcomes.iter().enumerate() {
        let mut refuse = |field: &str, message: String| {
            problems.push(FieldProblem::new(format!("outcomes[{index}].{field}"), message));
        };
        let name = &given.name;
        let mut others =
            study.parameters.iter().map(|other| &other.name).chain(outcomes.iter().map(|other| &other.name));
        if let Some(fault) = crate::names::fault(name) {
            refuse("name", fault);
        } else if others.any(|other| other == name) {
            refuse("name", format!("`{name}` already names a parameter or an outcome; choose another name"));
        }
        let limits = (given.min.unwrap_or(f64::NEG_INFINITY), given.max.unwrap_or(f64::INFINITY));
        if limits.0 >= limits.1 || limits.0.is_nan() || limits.1.is_nan() {
            refuse("min", format!("must be below `max`, but {} is not below {}", limits.0, limits.1));
        }
        let (goal, value, prefer, reference) = (given.goal, given.value, given.prefer, given.reference);
        outcomes.push(Outcome {
            name: name.clone(),
            goal,
            limits,
            value,
            weight: given.weight,
            prefer,
            reference,
        });
    }
    let objectives = outcomes.iter().filter(|outcome| outcome.is_objective()).count();
    for (index, outcome) in outcomes.iter().enumerate() {
        let faults = outcome.aim_faults(objectives).into_iter();
        problems.extend(
            faults.map(|(field, fault)| FieldProblem::new(format!("outcomes[{index}].{field}"), fault)),
        );
    }
    match outcomes.iter().filter(|outcome| outcome.goal.is_some()).count() {
        0 => problems.push(FieldProblem::new(
            "outcomes",
            r#"give an outcome a goal, such as {"name": "yield", "goal": "maximize"}"#,
        )),
        1..=MOST_OBJECTIVES => {}
        _ => problems.push(FieldProblem::new(
            "outcomes",
            format!("at most {MOST_OBJECTIVES} outcomes may have a goal; give the others a `min` or a `max`"),
        )),
    }
    outcomes
}

/// There are several objectives, or a target.
pub(crate) fn is_compound(outcomes: &[Outcome]) -> bool {
    let mut objectives = outcomes.iter().filter(|outcome| outcome.is_objective());
    objectives.next().is_some_and(|first| first.goal == Some(Goal::Target)) || objectives.next().is_some()
}
