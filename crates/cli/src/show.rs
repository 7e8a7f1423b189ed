//! Replies as text for people.

use std::io::{self, Write};

use asktell_api::{Best, Params, Prediction, StudyView, Trial, Value};
use comfy_table::{ContentArrangement, Table, presets};

/// Writes to standard output. A reader that has seen enough, like `head`, is no error.
pub(crate) fn write(bytes: &[u8]) -> anyhow::Result<()> {
    let mut output = io::stdout().lock();
    match output.write_all(bytes).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

pub(crate) fn print(text: &str) -> anyhow::Result<()> {
    write(format!("{}\n", printable(text)).as_bytes())
}

pub(crate) fn warn(warnings: &[String]) {
    for warning in warnings {
        eprintln!("warning: {}", printable(warning));
    }
}

/// Keeps other users' text from steering the terminal.
pub(crate) fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', " ")
}

pub(crate) fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

/// Six significant digits, which `--json` does not cut.
pub(crate) fn rounded(number: f64) -> String {
    Value::Number(format!("{number:.5e}").parse().unwrap_or(number)).to_string()
}

/// Columns with no value in any row are left out.
pub(crate) fn table(header: Vec<String>, rows: Vec<Vec<String>>) -> String {
    let used: Vec<_> =
        (0..header.len()).map(|column| rows.iter().any(|row| !row[column].is_empty())).collect();
    let cells = |row: Vec<String>| -> Vec<_> {
        row.iter().zip(&used).filter(|(_, used)| **used).map(|(cell, _)| printable(cell)).collect()
    };
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(cells(header)).add_rows(rows.into_iter().map(cells));
    table.column_iter_mut().for_each(|column| {
        column.set_padding((0, 2));
    });
    table.trim_fmt()
}

fn distinct<'a>(names: impl Iterator<Item = &'a String>) -> Vec<&'a String> {
    names.collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

pub(crate) fn trials(trials: &[Trial]) -> String {
    if trials.is_empty() {
        return "No trials.".to_owned();
    }
    let parameters = distinct(trials.iter().flat_map(|trial| trial.params.keys()));
    let outcomes = distinct(trials.iter().flat_map(|trial| trial.outcomes.keys()));
    let names = parameters.iter().chain(&outcomes).map(|name| name.as_str());
    let header = ["trial", "state", "candidate"].into_iter().chain(names).chain(["worker", "note"]);
    let row = |trial: &Trial| {
        let text = |value: Option<&Value>| value.map(ToString::to_string).unwrap_or_default();
        let state = if trial.excluded { "excluded".to_owned() } else { trial.state.to_string() };
        let mut cells = vec![trial.id.to_string(), state, text(trial.candidate.as_ref())];
        cells.extend(parameters.iter().map(|name| text(trial.params.get(*name))));
        cells.extend(
            outcomes.iter().map(|name| trial.outcomes.get(*name).copied().map(rounded).unwrap_or_default()),
        );
        let note = trial.note.as_ref().and_then(|note| note.lines().next());
        cells.extend([trial.worker.as_deref(), note].map(|text| text.unwrap_or_default().to_owned()));
        cells
    };
    table(header.map(str::to_owned).collect(), trials.iter().map(row).collect())
}

pub(crate) fn best(best: &Best) -> String {
    let mut parts = Vec::new();
    if !best.trials.is_empty() {
        parts.push(trials(&best.trials));
    }
    parts.push(best.reason.clone());
    if let Some(optimum) = &best.predicted {
        let outcomes: String =
            optimum.outcomes.iter().map(|(name, one)| format!("\n  {}", prediction(name, one))).collect();
        parts.push(format!("The model's optimum is at {}{outcomes}", settings(&optimum.params)));
    }
    parts.join("\n\n")
}

pub(crate) fn prediction(name: &str, prediction: &Prediction) -> String {
    let [mean, low, high] = [prediction.mean, prediction.low, prediction.high].map(rounded);
    format!("{name} = {mean} (95%: {low} to {high})")
}

fn settings(params: &Params) -> String {
    params.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}

pub(crate) fn outcomes(trial: &Trial) -> String {
    trial
        .outcomes
        .iter()
        .map(|(name, value)| format!("{name}={}", rounded(*value)))
        .collect::<Vec<_>>()
        .join(" ")
}

pub(crate) fn studies(studies: &[StudyView]) -> String {
    if studies.is_empty() {
        return "No studies.".to_owned();
    }
    let row = |study: &StudyView| {
        let goals = study.definition.outcomes.iter().filter_map(|outcome| {
            Some(format!("{} {}", serde_json::to_value(outcome.goal?).ok()?.as_str()?, outcome.name))
        });
        let budget = study.definition.max_trials.map(|most| format!(" of {most}")).unwrap_or_default();
        let states = study.states.iter().map(|(state, count)| format!("{count} {state}"));
        vec![
            study.name.clone(),
            goals.collect::<Vec<_>>().join(", "),
            format!("{}{budget}", study.trial_count),
            states.collect::<Vec<_>>().join(", "),
            study.updated_at.strftime("%F %R UTC").to_string(),
            if study.paused { "yes" } else { "" }.to_owned(),
        ]
    };
    let header = ["study", "goal", "trials", "states", "changed", "paused"];
    table(header.map(str::to_owned).into(), studies.iter().map(row).collect())
}
