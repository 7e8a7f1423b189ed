use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use utoipa::ToSchema;

use crate::Graph;

/// Settings by parameter name.
pub type Params = IndexMap<String, Value>;

/// One number per outcome name.
pub type Numbers = IndexMap<String, f64>;

/// The user's own JSON, stored and returned untouched.
pub type Metadata = serde_json::Map<String, serde_json::Value>;

/// The setting of one parameter.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(untagged)]
pub enum Value {
    #[serde(serialize_with = "whole_numbers_as_integers")]
    Number(f64),
    Text(String),
    Bool(bool),
    #[schema(value_type = Graph)]
    Graph(Arc<Graph>),
}

impl Value {
    /// `number` for a reader, cut at the second digit of `uncertainty`.
    pub fn rounded(number: f64, uncertainty: f64) -> Self {
        let order = |number: f64| number.abs().log10().floor();
        let digits = order(number) - order(uncertainty) + 1.0;
        let short = format!("{number:.*e}", digits.clamp(0.0, 9.0) as usize);
        Self::Number(if digits < -1.0 { 0.0 } else { short.parse().unwrap_or(number) })
    }

    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            _ => None,
        }
    }
}

/// Typed clients reject `3.0` where they expect an integer, while all accept `3` for a float.
fn whole_numbers_as_integers<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    const LARGEST_EXACT: f64 = (1u64 << 53) as f64;
    if number.fract() == 0.0 && number.abs() <= LARGEST_EXACT {
        serializer.serialize_i64(*number as i64)
    } else {
        serializer.serialize_f64(*number)
    }
}

// Written out because serde's untagged error does not say what was expected.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Value;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a number, a string, a boolean or a graph")
            }
            fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
                Ok(Value::Bool(flag))
            }
            fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
                Ok(Value::Number(number as f64))
            }
            fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
                Ok(Value::Number(number as f64))
            }
            fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
                Ok(Value::Number(number))
            }
            fn visit_str<E>(self, text: &str) -> Result<Value, E> {
                Ok(text.into())
            }
            fn visit_map<M: de::MapAccess<'de>>(self, fields: M) -> Result<Value, M::Error> {
                Ok(Value::Graph(Deserialize::deserialize(de::value::MapAccessDeserializer::new(fields))?))
            }
        }
        deserializer.deserialize_any(Visitor)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) if *number == 0.0 || (1e-5..1e16).contains(&number.abs()) => {
                number.fmt(formatter)
            }
            Self::Number(number) => write!(formatter, "{number:e}"),
            Self::Text(text) => text.fmt(formatter),
            Self::Bool(flag) => flag.fmt(formatter),
            Self::Graph(graph) => graph.fmt(formatter),
        }
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}
