//! What the clients were told, and the check of it against what the service holds in the end.
//!
//! Clients retry each write until it is answered, so each must have been applied exactly once.

use std::collections::{BTreeMap, BTreeSet};

use asktell_api::{AskStatus, Trial};

/// A write, and the answer that it finally got.
#[derive(Clone, Debug)]
pub struct Write {
    pub study: String,
    pub worker: String,
    pub kind: Kind,
    /// The trials in the answer.
    pub trials: Vec<Trial>,
    /// The trials in the answer when the same request was sent once more, if it was.
    pub repeated: Option<Vec<Trial>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Ask {
        count: usize,
        status: AskStatus,
    },
    /// A tell or a correction of a trial that the worker holds.
    Report {
        loss: f64,
    },
    /// Experiments that were never asked for.
    Add {
        losses: Vec<f64>,
    },
}

#[derive(Clone, Debug, Default)]
pub struct History {
    /// Those of one worker are in the order that it made them.
    pub writes: Vec<Write>,
    /// Answers that were neither a success nor an invitation to retry.
    pub refusals: Vec<String>,
    /// Every trial of each study, read after the last write.
    pub stored: BTreeMap<String, Vec<Trial>>,
    /// The `max_trials` of each study that is asked.
    pub budget: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Violation {
    Lost,
    AppliedTwice,
    TwoWorkers,
    OverBudget,
    /// An ask was cut short though budget was left.
    BudgetWithheld,
    /// A repeated request got another answer.
    AnswerChanged,
    /// A study's trials are not numbered 1, 2, 3 and so on.
    Misnumbered,
    Refused,
}

/// The first evidence for each promise that was broken.
pub type Findings = BTreeMap<Violation, String>;

impl History {
    pub fn check(&self) -> Findings {
        let mut findings = Findings::new();
        let mut report = |violation, evidence| {
            findings.entry(violation).or_insert(evidence);
        };
        for refusal in &self.refusals {
            report(Violation::Refused, refusal.clone());
        }
        self.check_answers(&mut report);
        self.check_stored(&mut report);
        self.check_budgets(&mut report);
        findings
    }

    fn check_answers(&self, report: &mut impl FnMut(Violation, String)) {
        let mut holders = BTreeMap::new();
        for write in &self.writes {
            if write.repeated.as_ref().is_some_and(|repeated| *repeated != write.trials) {
                report(Violation::AnswerChanged, format!("{write:?}"));
            }
            let sent = match &write.kind {
                Kind::Ask { .. } => {
                    for trial in &write.trials {
                        let holder = *holders.entry(trial.id).or_insert(&write.worker);
                        if *holder != write.worker {
                            report(Violation::TwoWorkers, format!("{holder} already held one of {write:?}"));
                        }
                    }
                    continue;
                }
                Kind::Report { loss } => std::slice::from_ref(loss),
                Kind::Add { losses } => losses,
            };
            if !write.trials.iter().map(|trial| trial.outcomes.get("loss")).eq(sent.iter().map(Some)) {
                report(Violation::Lost, format!("the answer lacks what was sent: {write:?}"));
            }
        }
    }

    /// Only its worker writes to a trial, so it must end exactly as that worker last saw it.
    fn check_stored(&self, report: &mut impl FnMut(Violation, String)) {
        let mut acknowledged = BTreeMap::new();
        for write in &self.writes {
            acknowledged.extend(write.trials.iter().map(|trial| ((&write.study, trial.id), trial)));
        }
        for (study, trials) in &self.stored {
            let numbers: BTreeSet<u64> = trials.iter().map(|trial| trial.number).collect();
            if !numbers.iter().copied().eq(1..=trials.len() as u64) {
                report(Violation::Misnumbered, format!("{study} has {numbers:?}"));
            }
            for stored in trials {
                let Some(seen) = acknowledged.remove(&(study, stored.id)) else {
                    report(Violation::AppliedTwice, format!("no answer accounts for {stored:?}"));
                    continue;
                };
                let content =
                    |trial: &Trial| (trial.number, trial.state, trial.params.clone(), trial.outcomes.clone());
                if content(seen) != content(stored) {
                    report(Violation::Lost, format!("{seen:?} is stored as {stored:?}"));
                } else if seen.revision != stored.revision {
                    report(Violation::AppliedTwice, format!("{seen:?} was written again: {stored:?}"));
                }
            }
        }
        for ((study, _), trial) in acknowledged {
            report(Violation::Lost, format!("{study} lacks {trial:?}"));
        }
    }

    /// No trial fails or expires here, so budget that is spent stays spent.
    fn check_budgets(&self, report: &mut impl FnMut(Violation, String)) {
        let mut handed_out: BTreeMap<&str, BTreeSet<i64>> = BTreeMap::new();
        let mut cut_short = BTreeSet::new();
        for write in &self.writes {
            let Kind::Ask { count, status } = write.kind else { continue };
            handed_out.entry(&write.study).or_default().extend(write.trials.iter().map(|trial| trial.id));
            if write.trials.len() > count {
                report(Violation::OverBudget, format!("{write:?}"));
            }
            if write.trials.len() < count || status != AskStatus::Ok {
                cut_short.insert(write.study.as_str());
            }
        }
        for (study, ids) in handed_out {
            let evidence = || format!("{study} handed out {} of {} trials", ids.len(), self.budget);
            if ids.len() > self.budget {
                report(Violation::OverBudget, evidence());
            } else if ids.len() < self.budget && cut_short.contains(study) {
                report(Violation::BudgetWithheld, evidence());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use asktell_api::TrialState;

    use super::*;

    /// Two workers each run one trial, which spends the budget.
    fn sound() -> History {
        let mut history = History { budget: 2, ..History::default() };
        for number in 1..=2 {
            let asked = Trial { id: number as i64, number, revision: number, ..Trial::default() };
            let outcomes = [("loss".to_owned(), 0.5)].into();
            let told =
                Trial { state: TrialState::Completed, outcomes, revision: 2 + number, ..asked.clone() };
            let write = |kind, trial: &Trial| Write {
                study: "s".to_owned(),
                worker: format!("robot {number}"),
                kind,
                trials: vec![trial.clone()],
                repeated: Some(vec![trial.clone()]),
            };
            history.writes.push(write(Kind::Ask { count: 1, status: AskStatus::Ok }, &asked));
            history.writes.push(write(Kind::Report { loss: 0.5 }, &told));
            history.stored.entry("s".to_owned()).or_default().push(told);
        }
        history
    }

    fn stored(history: &mut History) -> &mut Vec<Trial> {
        history.stored.get_mut("s").unwrap()
    }

    #[track_caller]
    fn check_finds(violation: Violation, plant: impl FnOnce(&mut History)) {
        let mut history = sound();
        plant(&mut history);
        assert!(history.check().contains_key(&violation), "{:?}", history.check());
    }

    #[test]
    fn each_kind_of_fault_is_found() {
        assert_eq!(sound().check(), Findings::new());
        check_finds(Violation::Lost, |history| stored(history).truncate(1));
        check_finds(Violation::Lost, |history| stored(history)[0].outcomes.clear());
        check_finds(Violation::Lost, |history| history.writes[1].kind = Kind::Report { loss: 0.7 });
        check_finds(Violation::AppliedTwice, |history| stored(history)[0].revision += 1);
        check_finds(Violation::AppliedTwice, |history| history.writes.truncate(2));
        check_finds(Violation::TwoWorkers, |history| history.writes[2].trials[0].id = 1);
        check_finds(Violation::OverBudget, |history| history.budget = 1);
        check_finds(Violation::BudgetWithheld, |history| {
            history.budget = 3;
            history.writes[2].kind = Kind::Ask { count: 2, status: AskStatus::BudgetSpent };
        });
        check_finds(Violation::AnswerChanged, |history| history.writes[0].repeated = Some(Vec::new()));
        check_finds(Violation::Misnumbered, |history| stored(history)[1].number = 1);
        check_finds(Violation::Refused, |history| history.refusals.push("500".to_owned()));
    }
}
