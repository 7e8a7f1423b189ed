//! Strict decoding of what users send, with the same leniencies everywhere.

use std::fmt;

use serde::de::{self, Deserialize, DeserializeOwned, Deserializer};
use serde_json::{Map, Value};

use crate::FieldProblem;

/// Decodes JSON text as [`from_value`] does, and refuses duplicate keys.
pub fn from_json<T: DeserializeOwned>(text: &[u8]) -> Result<T, FieldProblem> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let mut reader = serde_json::Deserializer::from_slice(text);
    let Unambiguous(value) = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let remedy = syntax_remedy(text, error.inner());
        FieldProblem::new(path_of(error.path()), format!("{}{remedy}", error.inner()))
    })?;
    reader.end().map_err(|error| FieldProblem::new("", format!("{error}; send one JSON object")))?;
    from_value(value)
}

/// Decodes an object in which `null` means absent and `3.0` is an integer.
pub fn from_value<T: DeserializeOwned>(mut value: Value) -> Result<T, FieldProblem> {
    if !value.is_object() {
        return Err(FieldProblem::new("", "expected a JSON object"));
    }
    normalize(&mut value)?;
    serde_path_to_error::deserialize(value).map_err(|error| explain(error.path(), &error.inner().to_string()))
}

/// Puts one of serde's messages in the user's terms.
pub fn explain(path: &serde_path_to_error::Path, message: &str) -> FieldProblem {
    let path = path_of(path);
    if let Some((field, _)) = message.strip_prefix("missing field `").and_then(|rest| rest.split_once('`')) {
        let missing = FieldProblem::new(field, "is required; add it");
        return if path.is_empty() { missing } else { missing.under(&path) };
    }
    for (prefix, kind) in [("unknown field `", "field"), ("unknown variant `", "value")] {
        if let Some((name, known)) =
            message.strip_prefix(prefix).and_then(|rest| rest.rsplit_once("`, expected"))
        {
            let names = known.split('`').skip(1).step_by(2);
            let mut problem = FieldProblem::unknown(path, kind, name, names);
            if kind == "value" {
                problem.message += &format!(" Expected{known}");
            }
            return problem;
        }
    }
    let Some((found, expected)) = message.rsplit_once(", expected ") else {
        return FieldProblem::new(path, message);
    };
    let expected = match expected {
        "f64" => "a number",
        "i64" | "i32" => "a whole number",
        "u64" | "u32" | "usize" => "a whole number that is not negative",
        "a sequence" => "a list",
        _ if expected == "a map" || expected.starts_with("struct ") => "an object",
        _ => expected,
    };
    FieldProblem::new(path, format!("{found}, expected {expected}"))
}

fn path_of(path: &serde_path_to_error::Path) -> String {
    path.to_string().trim_end_matches('?').trim_end_matches('.').to_owned()
}

/// Python writes `NaN` and `Infinity` into JSON by default, so this is the usual syntax error.
fn syntax_remedy(text: &[u8], error: &serde_json::Error) -> &'static str {
    let line = text.split(|&byte| byte == b'\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
    let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
    if rest.starts_with(b"NaN") || rest.starts_with(b"Infinity") {
        "; numbers must be finite: leave out what was not measured, or tell the state `failed` or `infeasible`"
    } else if rest.starts_with(b"/") || rest.starts_with(b"#") {
        "; JSON has no comments, so remove this one"
    } else if rest.starts_with(b"`") {
        "; remove the Markdown fence around the JSON"
    } else if error.is_data() {
        ""
    } else {
        "; send valid JSON"
    }
}

fn normalize(value: &mut Value) -> Result<(), FieldProblem> {
    const LARGEST_EXACT: f64 = (1u64 << 53) as f64;
    match value {
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|x| x.fract() == 0.0 && x.abs() <= LARGEST_EXACT) {
                *number = (whole as i64).into();
            }
        }
        Value::String(text) => refuse_nul(text)?,
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                normalize(item).map_err(|problem| within(problem, &format!("[{index}]")))?;
            }
        }
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            for (name, field) in fields {
                refuse_nul(name)?;
                // Metadata is the user's own, and comes back as it was sent.
                if !(name == "metadata" && field.is_object()) {
                    normalize(field).map_err(|problem| within(problem, name))?;
                }
            }
        }
        _ => {}
    }
    Ok(())
}

fn within(problem: FieldProblem, parent: &str) -> FieldProblem {
    if problem.path.starts_with('[') {
        FieldProblem::new(format!("{parent}{}", problem.path), problem.message)
    } else {
        problem.under(parent)
    }
}

fn refuse_nul(text: &str) -> Result<(), FieldProblem> {
    if text.contains('\0') { Err(FieldProblem::new("", "holds a NUL character; remove it")) } else { Ok(()) }
}

/// JSON in which no object gives a key twice. `Value` alone would silently keep the last.
struct Unambiguous(Value);

impl<'de> Deserialize<'de> for Unambiguous {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(UnambiguousVisitor).map(Self)
    }
}

struct UnambiguousVisitor;

impl<'de> de::Visitor<'de> for UnambiguousVisitor {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }
    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }
    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }
    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }
    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(number.into())
    }
    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }
    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }
    fn visit_seq<A: de::SeqAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Unambiguous(item)) = source.next_element()? {
            items.push(item);
        }
        Ok(items.into())
    }
    fn visit_map<A: de::MapAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(name) = source.next_key::<String>()? {
            if fields.contains_key(&name) {
                return Err(de::Error::custom(format!("`{name}` is given twice; keep one")));
            }
            fields.insert(name, source.next_value::<Unambiguous>()?.0);
        }
        Ok(fields.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{AskRequest, ResultsRequest, StudyDefinition, TellRequest};

    #[track_caller]
    fn check_refused<T: DeserializeOwned + fmt::Debug>(text: &str, path: &str, words: &str) {
        let problem = from_json::<T>(text.as_bytes()).unwrap_err();
        assert_eq!(problem.path, path, "{problem}");
        assert!(problem.message.contains(words), "{problem}");
    }

    #[test]
    fn null_is_absent_and_whole_floats_are_integers() {
        let ask: AskRequest = from_json(br#"{"count": 3.0, "worker": null, "fixed": {"x": null}}"#).unwrap();
        assert_eq!(ask, AskRequest { count: Some(3), fixed: Some(Default::default()), ..Default::default() });
    }

    #[test]
    fn metadata_is_untouched() {
        let tell: TellRequest = from_json(br#"{"metadata": {"a": null, "b": 3.0}}"#).unwrap();
        assert_eq!(serde_json::to_string(&tell.metadata).unwrap(), r#"{"a":null,"b":3.0}"#);
    }

    #[test]
    fn faults_name_the_field_and_the_remedy() {
        check_refused::<AskRequest>(r#"{"cuont": 1}"#, "cuont", "did you mean `count`?");
        check_refused::<AskRequest>(r#"{"count": 1.5}"#, "count", "a whole number");
        check_refused::<AskRequest>(r#"{"count": 1, "count": 2}"#, "", "`count` is given twice");
        check_refused::<AskRequest>("// a remark\n{}", "", "JSON has no comments");
        check_refused::<AskRequest>("```json\n{}\n```", "", "Markdown fence");
        check_refused::<AskRequest>("[]", "", "a JSON object");
        check_refused::<AskRequest>("{} {}", "", "one JSON object");
        check_refused::<TellRequest>(r#"{"outcomes": {"y": NaN}}"#, "outcomes.y", "must be finite");
        check_refused::<TellRequest>(r#"{"outcomes": {"y": -Infinity}}"#, "outcomes.y", "must be finite");
        check_refused::<TellRequest>(r#"{"outcomes": {"y": 1e999}}"#, "outcomes.y", "out of range");
        check_refused::<TellRequest>(r#"{"state": "faild"}"#, "state", "did you mean `failed`?");
        check_refused::<ResultsRequest>(r#"{"results": [{"note": "\u0000"}]}"#, "results[0].note", "NUL");
        check_refused::<StudyDefinition>(
            r#"{"parameters": [{"name": "x"}]}"#,
            "parameters[0].type",
            "required",
        );
    }
}
