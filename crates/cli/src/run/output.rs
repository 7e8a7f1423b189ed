//! Reads a program's results from what it prints.

use asktell_api::{Measurement, Numbers, Progress, TellRequest, TrialState};
use serde_json::{Map, Value};

/// What a program has reported so far. Of two values for one outcome, the later counts.
pub(super) struct Report<'a> {
    outcomes: &'a [String],
    tell: TellRequest,
    /// The last line, if it was only a number.
    bare_number: Option<f64>,
    /// The latest outcomes came with a `step`.
    is_intermediate: bool,
    /// Why the latest attempt at a result cannot be used.
    fault: Option<String>,
}

impl<'a> Report<'a> {
    pub(super) fn new(outcomes: &'a [String]) -> Self {
        Self {
            outcomes,
            tell: TellRequest::default(),
            bare_number: None,
            is_intermediate: false,
            fault: None,
        }
    }

    /// Takes in one line, and gives the intermediate outcomes if it has a `step`.
    pub(super) fn read(&mut self, line: &str) -> Option<Progress> {
        let line = line.trim().trim_start_matches('\u{feff}');
        if line.is_empty() {
            return None;
        }
        self.bare_number = line.parse().ok();
        if line.starts_with('{') {
            return self.read_json(line);
        }
        // A line that begins otherwise is the program's own logging, as in `epoch 3: loss=0.9`.
        self.assignment(line)?;
        let (mut rest, mut seen) = (line, Vec::new());
        while !rest.is_empty() {
            let (name, from) = self.assignment(rest).filter(|(name, _)| !seen.contains(name)).unzip();
            seen.extend(name);
            let from = from.unwrap_or(rest);
            let (word, after) = from.split_once(char::is_whitespace).unwrap_or((from, ""));
            match name.map(|name| (name, word.trim_end_matches([',', ';']).parse())) {
                Some((name, Ok(number))) => self.set(name, Measurement::Single(number)),
                Some((_, Err(_))) => {
                    self.fault = Some(format!("`{line}` does not give a number"));
                    break;
                }
                None => {}
            }
            rest = after.trim_start();
        }
        None
    }

    /// The outcome that `text` begins by assigning, and all that follows the sign.
    fn assignment<'t>(&self, text: &'t str) -> Option<(&'a str, &'t str)> {
        self.outcomes.iter().find_map(|name| {
            let value = text.strip_prefix(name)?.trim_start().strip_prefix(['=', ':'])?;
            Some((name.as_str(), value.trim_start()))
        })
    }

    fn read_json(&mut self, line: &str) -> Option<Progress> {
        let names_an_outcome =
            self.outcomes.iter().any(|name| line.contains(&Value::from(&**name).to_string()));
        match self.parse_json(line) {
            Ok((step, tell)) => self.merge(step, tell),
            Err(error) => {
                // Any other line is the program's own logging.
                if names_an_outcome {
                    self.fault = Some(format!("cannot read `{line}`: {error}"));
                }
                None
            }
        }
    }

    /// An object of outcomes, or the body of a tell. Other keys are ignored.
    fn parse_json(&self, line: &str) -> serde_json::Result<(Option<f64>, TellRequest)> {
        const TELL_FIELDS: [&str; 7] =
            ["outcomes", "std_errors", "params", "cost", "state", "note", "metadata"];
        let mut fields: Map<String, Value> = serde_json::from_str(line)?;
        let outcomes: Map<_, _> = self.outcomes.iter().filter_map(|name| fields.remove_entry(name)).collect();
        let step = fields.get("step").and_then(Value::as_f64);
        if !outcomes.is_empty() {
            fields.insert("outcomes".to_owned(), outcomes.into());
        }
        let is_result = fields.contains_key("outcomes")
            || fields.get("state").is_some_and(|state| state == "infeasible" || state == "failed");
        fields.retain(|name, _| is_result && TELL_FIELDS.contains(&name.as_str()));
        Ok((step, serde_json::from_value(fields.into())?))
    }

    fn merge(&mut self, step: Option<f64>, new: TellRequest) -> Option<Progress> {
        let mut singles = Numbers::new();
        for (name, measurement) in new.outcomes.into_iter().flatten() {
            if let Measurement::Single(value) = measurement {
                singles.insert(name.clone(), value);
            }
            self.set(&name, measurement);
            self.is_intermediate = step.is_some();
        }
        let old = std::mem::take(&mut self.tell);
        self.tell = TellRequest {
            params: new.params.or(old.params),
            std_errors: new.std_errors.or(old.std_errors),
            cost: new.cost.or(old.cost),
            state: new.state.or(old.state),
            note: new.note.or(old.note),
            metadata: new.metadata.or(old.metadata),
            ..old
        };
        step.filter(|_| !singles.is_empty()).map(|step| Progress { step, outcomes: singles })
    }

    fn set(&mut self, name: &str, measurement: Measurement) {
        (self.fault, self.is_intermediate) = (None, false);
        self.tell.outcomes.get_or_insert_default().insert(name.to_owned(), measurement);
    }

    /// The result, or why the output holds none.
    pub(super) fn finish(mut self) -> Result<TellRequest, String> {
        if let (Some(number), [only]) = (self.bare_number, self.outcomes)
            && (self.tell.outcomes.is_none() || self.is_intermediate)
        {
            self.tell.std_errors = None;
            self.set(only, Measurement::Single(number));
        }
        if let Some(TrialState::Infeasible | TrialState::Failed) = self.tell.state {
            return Ok(TellRequest { outcomes: None, std_errors: None, ..self.tell });
        }
        for (name, measurement) in self.tell.outcomes.iter().flatten() {
            match measurement {
                Measurement::Single(value) if !value.is_finite() => {
                    return Err(format!(
                        r#"`{name}` is {value}; for settings that cannot work, print {{"state": "infeasible"}}"#
                    ));
                }
                _ if !self.outcomes.contains(name) => {
                    return Err(format!("the study has no outcome `{name}`"));
                }
                _ => {}
            }
        }
        match (self.fault, &self.tell.outcomes) {
            (Some(fault), _) => Err(fault),
            (None, None) => Err(format!("the program printed no result, such as `{}=1.5`", self.outcomes[0])),
            (None, Some(_)) => Ok(self.tell),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(outcomes: &[&str], output: &str) -> Result<Value, String> {
        let outcomes: Vec<_> = outcomes.iter().map(ToString::to_string).collect();
        let mut report = Report::new(&outcomes);
        output.lines().for_each(|line| drop(report.read(line)));
        report.finish().map(|tell| json!(tell))
    }

    #[test]
    fn every_form_of_result_is_read() {
        for output in [
            "starting\n7\n1.5\n\n",
            "y=9\ny = 1.5\r\nyield=3\n42",
            "y: 1.5 mS/cm",
            r#"{"y": 1.5, "epoch": 3}"#,
            "{\"outcomes\": {\"y\": 1.5}}\n{\"state\": \"saving\", \"note\": 1}\n{not json",
        ] {
            assert_eq!(read(&["y"], output), Ok(json!({"outcomes": {"y": 1.5}})), "{output}");
        }
        let both = read(&["y", "cost"], "cost=2\n{\"y\": [1, 2], \"note\": \"ok\"}");
        assert_eq!(both, Ok(json!({"outcomes": {"cost": 2.0, "y": [1.0, 2.0]}, "note": "ok"})));
        for line in ["y=1 z=2", "y: 1, z: 2", "y = 1 mS/cm; z = 2 (best y: 9)\nepoch 3: y=7"] {
            assert_eq!(read(&["y", "z"], line), Ok(json!({"outcomes": {"y": 1.0, "z": 2.0}})), "{line}");
        }
        assert_eq!(read(&["y"], "y=nan\n{\"state\": \"infeasible\"}"), Ok(json!({"state": "infeasible"})));
    }

    #[test]
    fn an_earlier_value_never_stands_in_for_a_broken_one() {
        for (output, cause) in [
            ("y=1\ny=nan", "`y` is NaN"),
            ("y=1\ny=1,5", "does not give a number"),
            ("{\"y\": 1}\n{\"y\": NaN}", "cannot read"),
            ("1.5\ndone", "printed no result"),
            (r#"{"outcomes": {"Y": 1}}"#, "no outcome `Y`"),
        ] {
            assert!(read(&["y"], output).unwrap_err().contains(cause), "{output}");
        }
        assert!(read(&["y", "z"], "1.5").is_err());
    }
}
