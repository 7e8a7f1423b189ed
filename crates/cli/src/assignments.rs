//! `name=value` arguments, typed by the study's definition.

use anyhow::{Context, anyhow, bail, ensure};
use asktell_api::{
    FieldProblem, Measurement, Parameter, ParameterType, Params, StudyDefinition, Value, from_json,
};
use indexmap::IndexMap;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Assignments {
    pub(crate) params: Option<Params>,
    pub(crate) outcomes: Option<IndexMap<String, Measurement>>,
}

impl Assignments {
    /// An outcome that is given more than once has replicates.
    pub(crate) fn parse(arguments: &[String], definition: &StudyDefinition) -> anyhow::Result<Self> {
        let parameters = definition.parameters.iter().map(|parameter| parameter.name.as_str());
        let names: Vec<_> =
            parameters.chain(definition.outcomes.iter().map(|outcome| &*outcome.name)).collect();
        let (mut params, mut outcomes) = (Params::new(), IndexMap::<String, Vec<f64>>::new());
        for argument in arguments {
            // Names and values may both hold `=`, as SMILES do.
            let splits = argument.match_indices('=').map(|(at, _)| (&argument[..at], &argument[at + 1..]));
            let Some((name, value)) = splits.rev().find(|(name, _)| names.contains(name)) else {
                let (name, _) =
                    argument.split_once('=').with_context(|| format!("write `{argument}` as NAME=VALUE"))?;
                bail!(FieldProblem::unknown("", "name", name, names).message);
            };
            match definition.parameters.iter().find(|parameter| parameter.name == name) {
                Some(parameter) => {
                    let earlier = params.insert(name.to_owned(), setting(parameter, value)?);
                    ensure!(earlier.is_none(), "`{name}` is given twice; keep one");
                }
                None => outcomes.entry(name.to_owned()).or_default().push(number(name, value)?),
            }
        }
        let measurement = |(name, values): (String, Vec<f64>)| match values[..] {
            [value] => (name, Measurement::Single(value)),
            _ => (name, Measurement::Replicates(values)),
        };
        Ok(Self {
            params: (!params.is_empty()).then_some(params),
            outcomes: (!outcomes.is_empty()).then(|| outcomes.into_iter().map(measurement).collect()),
        })
    }

    pub(crate) fn only_params(self) -> anyhow::Result<Option<Params>> {
        match self.outcomes.iter().flatten().next() {
            Some((name, _)) => bail!("`{name}` is an outcome; give only parameters here"),
            None => Ok(self.params),
        }
    }
}

fn setting(parameter: &Parameter, text: &str) -> anyhow::Result<Value> {
    if parameter.kind == ParameterType::Architecture {
        let fault = |problem| {
            anyhow!("`{}` takes a graph of `nodes` and `edges` in JSON ({problem})", parameter.name)
        };
        return from_json(text.as_bytes()).map_err(fault);
    }
    let Some(choices) = &parameter.values else { return Ok(number(&parameter.name, text)?.into()) };
    let choice = choices.iter().find(|choice| choice.to_string() == text).cloned();
    Ok(choice.unwrap_or_else(|| number(&parameter.name, text).map_or_else(|_| text.into(), Value::from)))
}

fn number(name: &str, text: &str) -> anyhow::Result<f64> {
    finite(text).map_err(|message| anyhow!("`{name}`: {message}"))
}

pub(crate) fn finite(text: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| format!("`{text}` is not a number; write one like 12.5 or -3e-4"))
}
