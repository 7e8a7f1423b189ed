use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

/// A directed graph without cycles, such as a neural network.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Graph {
    /// A node with only a label may be given as that text.
    #[serde(deserialize_with = "nodes_or_labels")]
    pub nodes: Vec<Node>,
    /// Pairs `[from, to]` of places in `nodes`, counted from 0.
    #[schema(value_type = Vec<Vec<usize>>)]
    pub edges: Vec<[usize; 2]>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Node {
    pub label: String,
    /// In an `architecture`: the layer's units or channels.
    pub units: Option<u32>,
    /// In an `architecture`: 2 for a convolution that halves the image.
    pub stride: Option<u32>,
    /// In `graphs`: how much the node counts. Default 1.
    pub mass: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum NetworkFamily {
    /// Multilayer perceptrons.
    #[default]
    Mlp,
    /// Convolutional networks.
    Cnn,
}

/// As JSON, which a table or a command line gives back unchanged.
impl fmt::Display for Graph {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

// Written out because serde's untagged error would hide which field of a node is wrong.
fn nodes_or_labels<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Node>, D::Error> {
    struct Either(Node);
    struct Visitor;
    impl<'de> de::Visitor<'de> for Visitor {
        type Value = Node;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a label, or an object with a `label`")
        }
        fn visit_str<E>(self, label: &str) -> Result<Node, E> {
            Ok(Node { label: label.to_owned(), ..Node::default() })
        }
        fn visit_map<M: de::MapAccess<'de>>(self, fields: M) -> Result<Node, M::Error> {
            Node::deserialize(MapAccessDeserializer::new(fields))
        }
    }
    impl<'de> Deserialize<'de> for Either {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            deserializer.deserialize_any(Visitor).map(Self)
        }
    }
    Ok(Vec::<Either>::deserialize(deserializer)?.into_iter().map(|Either(node)| node).collect())
}
