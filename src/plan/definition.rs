//! The definition hash of a partition, which identifies the evidence that applies to it.
//!
//! Stores contain these hashes, so the encoding is frozen: any change makes stored evidence stale.
//! The encoding is implemented here, independent of the serde and `Display` implementations of the
//! encoded types.
//!
//! The hash is the first 32 hex digits of the BLAKE3 digest of a compact JSON array:
//!
//! | Index | Element |
//! |---|---|
//! | 0 | The domain's definition, which is frozen because it also seeds the samples |
//! | 1 | `"accept"`, `"reject"` or `"either"` |
//! | 2 | The expected rejection as an object with the optional keys `code` and `message`, or null |
//! | 3 | The target's definition as a string, or null |
//! | 4 | The canonical text of `conditions`, or null |
//! | 5 | The baseline as `[field name, value]` pairs, sorted by name |
//! | 6 | The partition's baseline overrides, in the same form |

use itertools::Itertools;

use super::baseline::Baseline;
use super::input::InputModel;
use super::target::TargetSpec;
use crate::model::observation::{Expected, ExpectedRejection};
use crate::model::value::{Kind, Value};

const HASH_HEX_DIGITS: usize = 32;
const NULL: &str = "null";

/// Returns the definition hash of the partition at `partition_index`.
pub fn compute_hash(
    inputs: InputModel,
    baseline: &Baseline,
    target: Option<&TargetSpec>,
    partition_index: usize,
) -> String {
    let partition = &inputs.partitions[partition_index];
    let overrides =
        baseline.get_overrides(partition_index).unwrap_or_default().iter().map(|field_override| {
            let value = field_override.partition_index.map(|index| &inputs.defaults.values[index]);
            (inputs.fields[field_override.field_index].name.as_str(), value)
        });
    let conditions = inputs.conditions.expression();
    let elements = [
        encode_string(partition.domain.definition()),
        encode_string(encode_expected_outcome(partition.expectation.expected)),
        partition.expectation.rejection.as_ref().map_or(NULL.into(), encode_rejection),
        target.map_or(NULL.into(), |target| encode_string(target.definition())),
        conditions
            .map_or(NULL.into(), |expression| encode_string(&expression.to_canonical_string())),
        encode_field_values(baseline.values().iter()),
        encode_field_values(overrides),
    ];
    let encoding = format!("[{}]", elements.join(","));
    blake3::hash(encoding.as_bytes()).to_hex()[..HASH_HEX_DIGITS].to_owned()
}

fn encode_expected_outcome(expected: Expected) -> &'static str {
    match expected {
        Expected::Accept => "accept",
        Expected::Reject => "reject",
        Expected::Either => "either",
    }
}

fn encode_rejection(ExpectedRejection { code, message }: &ExpectedRejection) -> String {
    let code = code.map(|code| format!(r#""code":{code}"#));
    let message = message.as_ref().map(|text| format!(r#""message":{}"#, encode_string(text)));
    format!("{{{}}}", code.into_iter().chain(message).join(","))
}

fn encode_field_values<'a>(entries: impl Iterator<Item = (&'a str, Option<&'a Value>)>) -> String {
    let mut pairs = entries.sorted_by_key(|&(name, _)| name).map(|(name, value)| {
        format!("[{},{}]", encode_string(name), value.map_or(NULL.into(), encode_value))
    });
    format!("[{}]", pairs.join(","))
}

/// Encodes a number as its digits, valid UTF-8 as a string, and other bytes as `{"hex":"…"}`.
fn encode_value(value: &Value) -> String {
    match (value.kind(), value.as_str()) {
        (Kind::Number, Some(digits)) => digits.to_owned(),
        (Kind::Text | Kind::Date, Some(text)) => encode_string(text),
        (_, None) => format!(r#"{{"hex":"{}"}}"#, hex::encode(value.bytes())),
    }
}

/// Encodes `text` as a JSON string, escaping only quotes, backslashes and C0 controls.
fn encode_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
