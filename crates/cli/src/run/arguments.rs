//! The program's command line, with `{name}` standing for a parameter.

use anyhow::bail;
use asktell_api::{Trial, nearest_name};

const TRIAL: &str = "_trial";
const PARAMS: &str = "_params";

/// One argument. It stays one argument whatever its values hold, as no shell ever sees it.
#[derive(Debug)]
pub(super) struct Argument(Vec<Piece>);

#[derive(Debug)]
enum Piece {
    Literal(String),
    Placeholder(String),
}

impl Argument {
    /// Braces around anything but a word are literal, so JSON and most inline scripts need no escapes.
    pub(super) fn parse(text: &str, parameters: &[&str]) -> anyhow::Result<Self> {
        let known = || parameters.iter().copied().chain([TRIAL, PARAMS]);
        let is_word = |name: &str| {
            name.starts_with(|letter: char| letter.is_alphabetic() || letter == '_')
                && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        };
        let (mut pieces, mut rest) = (Vec::new(), text);
        while let Some((inside, after)) = rest.split_once('}') {
            let (before, name) = inside.rsplit_once('{').unwrap_or((inside, ""));
            let is_known = known().any(|parameter| parameter == name);
            if (is_known || is_word(name)) && before.ends_with('{') && after.starts_with('}') {
                pieces.push(Piece::Literal(format!("{before}{name}")));
            } else if is_known {
                pieces.extend([Piece::Literal(before.to_owned()), Piece::Placeholder(name.to_owned())]);
            } else if is_word(name) && !before.ends_with('$') {
                let nearest = nearest_name(name, known()).unwrap_or_default();
                bail!(
                    "the study has no parameter `{name}`; did you mean {{{nearest}}}? To pass the braces \
                     themselves, write {{{{{name}}}}}"
                );
            } else {
                pieces.push(Piece::Literal(format!("{inside}}}")));
            }
            rest = after;
        }
        pieces.push(Piece::Literal(rest.to_owned()));
        Ok(Self(pieces))
    }

    /// A parameter that is inactive in this trial becomes empty text.
    pub(super) fn fill(&self, trial: &Trial) -> String {
        let text = |piece: &Piece| match piece {
            Piece::Literal(text) => text.clone(),
            Piece::Placeholder(name) if name == TRIAL => trial.id.to_string(),
            Piece::Placeholder(name) if name == PARAMS => params_json(trial),
            Piece::Placeholder(name) => trial.params.get(name).map(ToString::to_string).unwrap_or_default(),
        };
        self.0.iter().map(text).collect()
    }
}

pub(super) fn params_json(trial: &Trial) -> String {
    serde_json::to_string(&trial.params).expect("settings are plain JSON")
}

pub(super) fn environment(study: &str, trial: &Trial) -> Vec<(String, String)> {
    let variable = |name: &str| name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let params =
        trial.params.iter().map(|(name, value)| (format!("PARAM_{}", variable(name)), value.to_string()));
    [("STUDY", study.to_owned()), ("TRIAL", trial.id.to_string()), ("PARAMS", params_json(trial))]
        .map(|(name, value)| (name.to_owned(), value))
        .into_iter()
        .chain(params)
        .map(|(name, value)| (format!("ASKTELL_{name}"), value))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(text: &str) -> anyhow::Result<String> {
        let params = [("x".to_owned(), 0.3.into()), ("T [C]".to_owned(), "{x}; ls".into())].into();
        Ok(Argument::parse(text, &["x", "T [C]", "off"])?.fill(&Trial {
            id: 7,
            params,
            ..Default::default()
        }))
    }

    #[test]
    fn placeholders_are_filled_once() {
        assert_eq!(fill("--x={x},{off},{_trial}").unwrap(), "--x=0.3,,7");
        assert_eq!(fill("{T [C]}").unwrap(), "{x}; ls");
        assert_eq!(fill("{_params}").unwrap(), r#"{"x":0.3,"T [C]":"{x}; ls"}"#);
    }

    #[test]
    fn other_braces_are_kept() {
        assert_eq!(
            fill(r#"{"a": {"b": {x}}} {} ${HOME} {{x}} {{print}} }{"#).unwrap(),
            r#"{"a": {"b": 0.3}} {} ${HOME} {x} {print} }{"#
        );
    }

    #[test]
    fn a_misspelt_placeholder_is_refused() {
        assert!(fill("{X}").unwrap_err().to_string().contains("did you mean {x}?"));
    }
}
