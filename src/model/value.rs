//! Test values, as exact bytes with a kind, and maps from field names to values.

use std::fmt;
use std::sync::Arc;

use bstr::ByteSlice;
use serde::de::{Error as _, MapAccess, Visitor};
use serde::ser::{Error as _, SerializeMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value as Json;

/// The maximum size of one value: 64 MiB.
pub const MAX_BYTES: usize = 64 << 20;

/// The type that the bytes of a value represent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Arbitrary bytes: UTF-8, or deliberately ill-formed.
    Text,
    /// A decimal number in JSON notation.
    Number,
    /// A date or time, in the format of its partition.
    Date,
}

/// One test value. It is not a `String`, because text may be deliberately ill-formed.
///
/// In JSON it is a string, a number, or `{"hex": "eda080"}` where it is not valid UTF-8.
///
/// ```
/// let surrogate = sortie::Value::text(*b"\xED\xA0\x80");
/// assert_eq!(surrogate.as_str(), None);
/// assert_eq!(serde_json::to_string(&surrogate)?, r#"{"hex":"eda080"}"#);
/// # Ok::<(), sortie::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value {
    kind: Kind,
    bytes: Vec<u8>,
}

impl Value {
    /// Creates a text value from `bytes`.
    pub fn text(bytes: impl Into<Vec<u8>>) -> Self {
        Self { kind: Kind::Text, bytes: bytes.into() }
    }

    /// Creates a numeric value from `number`. A literal that JSON does not preserve, such as `007`,
    /// becomes text.
    pub fn number(number: impl ToString) -> Self {
        let digits = number.to_string();
        let is_exact = digits
            .parse::<serde_json::Number>()
            .is_ok_and(|parsed_number| parsed_number.as_str() == digits);
        Self { kind: if is_exact { Kind::Number } else { Kind::Text }, bytes: digits.into_bytes() }
    }

    /// Creates a date or time value from the text `formatted_date`.
    pub fn date(formatted_date: impl Into<String>) -> Self {
        Self { kind: Kind::Date, bytes: formatted_date.into().into_bytes() }
    }

    /// Returns the type that the bytes represent.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Returns the bytes that are sent to a target.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Returns the bytes without copying them.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Returns the value as a string, if it is valid UTF-8.
    pub fn as_str(&self) -> Option<&str> {
        std::str::from_utf8(&self.bytes).ok()
    }

    /// Converts `json` to a value. JSON that is neither a string nor a number becomes its
    /// serialized text.
    pub(crate) fn from_json(json: Json) -> Self {
        match json {
            Json::String(text) => Self::text(text),
            Json::Number(number) => Self::number(number),
            other => Self::text(other.to_string()),
        }
    }

    /// Parses `json` in sortie's serialization format: a string, a number, or a `hex` or `date`
    /// object.
    pub(crate) fn from_tagged_json(json: Json) -> Result<Self, String> {
        const EXPECTED_FORMS: &str = r#"a value is a string, a number or {"hex": "…"}"#;
        match json {
            Json::String(_) | Json::Number(_) => Ok(Self::from_json(json)),
            Json::Object(object) if object.len() == 1 => match object.into_iter().next() {
                Some((key, Json::String(digits))) if key == "hex" => hex::decode(digits)
                    .map(Self::text)
                    .map_err(|error| format!("invalid hex: {error}")),
                Some((key, Json::String(date))) if key == "date" => Ok(Self::date(date)),
                _ => Err(EXPECTED_FORMS.into()),
            },
            _ => Err(EXPECTED_FORMS.into()),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({:?})", self.kind, self.bytes.as_bstr())
    }
}

fn serialize_tagged_text<S: Serializer>(
    serializer: S,
    tag: &str,
    text: &str,
) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(Some(1))?;
    map.serialize_entry(tag, text)?;
    map.end()
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.kind, self.as_str()) {
            (Kind::Number, Some(digits)) => digits
                .parse::<serde_json::Number>()
                .map_err(S::Error::custom)?
                .serialize(serializer),
            (_, Some(text)) => serializer.serialize_str(text),
            (_, None) => serialize_tagged_text(serializer, "hex", &hex::encode(&self.bytes)),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_tagged_json(Json::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

/// A value for each field, in the plan's order. An absent field is `None`, which is `null` in JSON.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Values(Vec<(Arc<str>, Option<Value>)>);

impl Values {
    /// Returns the value of the field `field_name`, or `None` if the field is absent or unknown.
    pub fn get(&self, field_name: &str) -> Option<&Value> {
        self.iter().find(|(name, _)| *name == field_name)?.1
    }

    /// Sets the field `field_name` to `value`, and appends the field if it is new.
    pub fn set(&mut self, field_name: &str, value: Option<Value>) {
        match self.0.iter_mut().find(|(name, _)| **name == *field_name) {
            Some((_, slot)) => *slot = value,
            None => self.0.push((field_name.into(), value)),
        }
    }

    /// Iterates over the name and the value of each field, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Option<&Value>)> {
        self.0.iter().map(|(name, value)| (&**name, value.as_ref()))
    }

    /// Returns the total byte length of all values, which is the measure of an input's size.
    pub fn count_bytes(&self) -> usize {
        self.iter().filter_map(|(_, value)| value).map(|value| value.bytes.len()).sum()
    }

    /// Serializes in the format of stores and bundles, in which a date is `{"date": "…"}` and so
    /// keeps its kind.
    pub(crate) fn serialize_exact<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct ExactValue<'a>(&'a Value);
        impl Serialize for ExactValue<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match (self.0.kind, self.0.as_str()) {
                    (Kind::Date, Some(date)) => serialize_tagged_text(serializer, "date", date),
                    _ => self.0.serialize(serializer),
                }
            }
        }
        serializer.collect_map(self.iter().map(|(name, value)| (name, value.map(ExactValue))))
    }
}

impl<N: Into<Arc<str>>> FromIterator<(N, Option<Value>)> for Values {
    fn from_iter<I: IntoIterator<Item = (N, Option<Value>)>>(fields: I) -> Self {
        Self(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Values {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ValuesVisitor;
        impl<'de> Visitor<'de> for ValuesVisitor {
            type Value = Values;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object with a value for each field")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Values, A::Error> {
                std::iter::from_fn(|| map.next_entry::<Arc<str>, Option<Value>>().transpose())
                    .collect()
            }
        }
        deserializer.deserialize_map(ValuesVisitor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn make_sample_values() -> Values {
        Values::from_iter([
            ("name", Some(Value::text("é\0"))),
            ("lone", Some(Value::text(b"\xed\xa0\x80".to_vec()))),
            ("price", Some(Value::number("12345678901234567890.10"))),
            ("born", Some(Value::date("2024-02-29"))),
            ("browser", None),
        ])
    }

    #[test]
    fn json_contains_strings_exact_numbers_hex_and_null() {
        assert_eq!(
            serde_json::to_string(&make_sample_values()).unwrap(),
            r#"{"name":"é\u0000","lone":{"hex":"eda080"},"price":12345678901234567890.10,"born":"2024-02-29","browser":null}"#
        );
    }

    #[test]
    fn exact_serialization_preserves_bytes_and_kinds() {
        let mut json = Vec::new();
        make_sample_values().serialize_exact(&mut serde_json::Serializer::new(&mut json)).unwrap();
        assert_eq!(serde_json::from_slice::<Values>(&json).unwrap(), make_sample_values());
    }

    #[test]
    fn a_number_that_json_would_reformat_is_text() {
        assert_eq!(Value::number("007"), Value::text("007"));
        assert_eq!(Value::number(-7).kind(), Kind::Number);
    }
}
