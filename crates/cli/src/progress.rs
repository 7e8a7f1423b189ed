//! Progress on standard error: a bar on a terminal, and a line per trial in a log.

use std::io::{self, Write};

use asktell_api::{Trial, TrialState};
use indicatif::{ProgressBar, ProgressStyle};

use crate::show;

#[derive(Clone)]
pub(crate) struct Progress(ProgressBar);

impl Progress {
    pub(crate) fn new(trials: Option<u64>) -> Self {
        let (bar, template) = match trials {
            Some(trials) => (ProgressBar::new(trials), "{bar:30} {pos}/{len} [{elapsed}] {wide_msg}"),
            None => (ProgressBar::no_length(), "{spinner} {pos} done [{elapsed}] {wide_msg}"),
        };
        bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        bar.enable_steady_tick(std::time::Duration::from_millis(250));
        Self(bar)
    }

    pub(crate) fn say(&self, line: &str) {
        // The terminal may have closed, and there are still trials to wind up.
        let _ = self.0.suspend(|| writeln!(io::stderr(), "{}", show::printable(line)));
    }

    pub(crate) fn trial_ended(&self, trial: &Trial) {
        let details = match (trial.state, &trial.note) {
            (TrialState::Failed, Some(note)) => note.replace('\n', "\n    "),
            _ => show::outcomes(trial),
        };
        let line = format!("trial {} {}: {details}", trial.id, trial.state);
        let line = line.trim_end_matches([':', ' ']);
        if self.0.is_hidden() || trial.state != TrialState::Completed {
            self.say(line);
        } else {
            self.0.set_message(show::printable(line));
        }
        for warning in &trial.warnings {
            self.say(&format!("trial {}: warning: {warning}", trial.id));
        }
        self.0.inc(u64::from(trial.state != TrialState::Failed));
    }

    pub(crate) fn finish(&self) {
        self.0.finish_and_clear();
    }
}
