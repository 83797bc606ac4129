//! Generates the JSON Schema of a plan file, for editors.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;

use super::tables::PlanTable;

/// Returns the JSON Schema of a plan file as pretty-printed JSON.
pub fn generate_schema() -> String {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(remove_null));
    format!("{:#}", settings.into_generator().into_root_schema_for::<PlanTable>().as_value())
}

/// Removes `null` from the types and the default of `schema`, since TOML has no null.
fn remove_null(schema: &mut Schema) {
    for key in ["type", "anyOf"] {
        if let Some(options) = schema.get_mut(key).and_then(serde_json::Value::as_array_mut) {
            options.retain(|option| option != "null" && option["type"] != "null");
        }
    }
    if schema.get("default").is_some_and(serde_json::Value::is_null) {
        schema.remove("default");
    }
}
