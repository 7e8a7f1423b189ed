//! The OpenAPI document in the 3.0 dialect, for generators that cannot read 3.1.

use serde_json::{Map, Value, json};

pub(super) fn downgraded(document: &utoipa::openapi::OpenApi) -> Value {
    let mut document = json!(document);
    downgrade(&mut document);
    document["openapi"] = "3.0.3".into();
    document
}

fn downgrade(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(downgrade),
        Value::Object(node) => {
            downgrade_keywords(node);
            for (keyword, child) in node {
                match child {
                    // These keys are the names of fields, which may look like keywords.
                    Value::Object(fields) if keyword == "properties" => {
                        fields.values_mut().for_each(downgrade)
                    }
                    _ => downgrade(child),
                }
            }
        }
        _ => {}
    }
}

fn downgrade_keywords(node: &mut Map<String, Value>) {
    if let Some(Value::Array(choices)) = node.get_mut("oneOf") {
        // A reference cannot be made nullable, and need not be: an absent value is left out, never null.
        choices.retain(|choice| choice["type"] != "null");
        if let [Value::Object(only)] = choices.as_mut_slice() {
            *node = std::mem::take(only);
        }
    }
    if let Some([kind, null]) = node.get("type").and_then(Value::as_array).cloned().as_deref()
        && null == "null"
    {
        node.extend([("type".to_owned(), kind.clone()), ("nullable".to_owned(), true.into())]);
    }
    let is_reference = node.contains_key("$ref");
    node.retain(|keyword, _| if is_reference { keyword == "$ref" } else { keyword != "propertyNames" });
}
