//! What a study measures, and what it wants of each measurement.

use asktell_api::{FieldProblem, Goal, StudyDefinition};

const MOST_OUTCOMES: usize = 100;
const LONGEST_NAME: usize = 200;

#[derive(Clone, Debug)]
pub(crate) struct Outcome {
    pub name: String,
    pub goal: Option<Goal>,
    /// The lowest and highest acceptable values, infinite where there is no limit.
    pub limits: (f64, f64),
}

impl Outcome {
    /// Multiplying by this makes larger better.
    pub fn sign(&self) -> f64 {
        if self.goal == Some(Goal::Minimize) { -1.0 } else { 1.0 }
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
        if let Some(fault) = name_fault(name) {
            refuse("name", fault);
        } else if others.any(|other| other == name) {
            refuse("name", format!("`{name}` already names a parameter or an outcome; choose another name"));
        }
        let limits = (given.min.unwrap_or(f64::NEG_INFINITY), given.max.unwrap_or(f64::INFINITY));
        if limits.0 >= limits.1 || limits.0.is_nan() || limits.1.is_nan() {
            refuse("min", format!("must be below `max`, but {} is not below {}", limits.0, limits.1));
        }
        outcomes.push(Outcome { name: name.clone(), goal: given.goal, limits });
    }
    match outcomes.iter().filter(|outcome| outcome.goal.is_some()).count() {
        0 => problems.push(FieldProblem::new(
            "outcomes",
            r#"give an outcome a goal, such as {"name": "yield", "goal": "maximize"}"#,
        )),
        1 => {}
        _ => problems.push(FieldProblem::new("outcomes", "only one outcome may have a goal")),
    }
    outcomes
}

/// Names are column headers too, so they must survive a spreadsheet.
fn name_fault(name: &str) -> Option<String> {
    if name.is_empty() || name.chars().count() > LONGEST_NAME {
        Some(format!("must have 1 to {LONGEST_NAME} characters"))
    } else if name.trim() != name || name.contains(char::is_control) {
        Some("remove the spaces around it, and any tab or line break".to_owned())
    } else if name.starts_with('_') {
        Some("names that start with `_` are reserved; choose another".to_owned())
    } else {
        None
    }
}
