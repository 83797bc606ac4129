//! The JSON Lines protocol between sortie and a worker.

use serde::de::{DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value as Json;

use crate::model::case::{Input, Step};
use crate::model::observation::{Observation, Observed};
use crate::model::symptom::Symptom;
use crate::model::value::{Value, Values};

/// Characters that JSON allows unescaped, but that some line readers treat as line breaks.
const UNICODE_LINE_BREAKS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];

#[derive(Serialize)]
struct Request<'a> {
    id: u64,
    values: &'a Values,
    #[serde(skip_serializing_if = "<[Step]>::is_empty")]
    steps: &'a [Step],
}

#[derive(Deserialize)]
struct Response<T> {
    id: u64,
    observed: Observed,
    output: Option<T>,
    message: Option<T>,
    code: Option<i64>,
    symptom: Option<String>,
    step: Option<u32>,
}

/// A string that may contain lone surrogates, as Python and JavaScript strings can.
struct Wtf8(Vec<u8>);

/// Encodes the request for `input` as one line, including its line feed.
pub fn encode_request(id: u64, input: &Input) -> Vec<u8> {
    let request = Request { id, values: &input.values, steps: &input.steps };
    let json = serde_json::to_string(&request).unwrap_or_default();
    let mut line = UNICODE_LINE_BREAKS.iter().fold(json, |json, &c| match json.contains(c) {
        true => json.replace(c, &format!("\\u{:04x}", u32::from(c))),
        false => json,
    });
    line.push('\n');
    line.into_bytes()
}

/// Decodes a response `line` to its request id and its observation.
pub fn decode_response(line: &[u8]) -> serde_json::Result<(u64, Observation)> {
    parse_response(line, convert_json)
        .or_else(|error| parse_response(line, |Wtf8(bytes)| Value::text(bytes)).or(Err(error)))
}

/// Converts `json` from the value encoding of requests. Any other JSON becomes its serialized text.
fn convert_json(json: Json) -> Value {
    let tagged_value = json.is_object().then(|| Value::from_tagged_json(json.clone()).ok());
    tagged_value.flatten().unwrap_or_else(|| Value::from_json(json))
}

/// Parses `line`, reading `output` and `message` as `T` and converting them with `to_value`.
fn parse_response<T: DeserializeOwned>(
    line: &[u8],
    to_value: impl Fn(T) -> Value,
) -> serde_json::Result<(u64, Observation)> {
    let Response { id, observed, output, message, code, symptom, step } =
        serde_json::from_slice(line)?;
    let symptom = match (observed, symptom.filter(|text| !text.is_empty()), code) {
        (Observed::Accepted, ..) => Symptom::None,
        (_, Some(text), _) => text.into(),
        (_, None, Some(code)) => Symptom::WorkerCode(code),
        (_, None, None) => Symptom::WorkerUnspecified,
    };
    let to_text = |message| String::from_utf8_lossy(to_value(message).bytes()).into_owned();
    let message = message.map(to_text).unwrap_or_default();
    Ok((id, Observation { observed, symptom, code, message, output: output.map(&to_value), step }))
}

impl<'de> Deserialize<'de> for Wtf8 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct BytesVisitor;
        impl Visitor<'_> for BytesVisitor {
            type Value = Wtf8;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Wtf8, E> {
                Ok(Wtf8(bytes.to_vec()))
            }
        }
        deserializer.deserialize_bytes(BytesVisitor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode_output(json: &str) -> Option<Value> {
        let line = format!(r#"{{"id": 1, "observed": "accepted", "output": {json}, "extra": 0}}"#);
        decode_response(line.as_bytes()).unwrap().1.output
    }

    #[test]
    fn any_json_value_is_a_valid_output() {
        assert_eq!(decode_output(r#""é""#), Some(Value::text("é")));
        assert_eq!(decode_output("1.50"), Some(Value::number("1.50")));
        assert_eq!(decode_output(r#"{"hex": "ff"}"#), Some(Value::text([0xff])));
        assert_eq!(decode_output(r#""a\ud83d""#), Some(Value::text(*b"a\xed\xa0\xbd")));
        assert_eq!(decode_output("[true]"), Some(Value::text("[true]")));
        assert_eq!(decode_output("null"), None);
    }

    #[test]
    fn a_request_escapes_unicode_line_breaks() {
        let values = Values::from_iter([("v", Some(Value::text("\n\u{85}\u{2028}é")))]);
        let line = String::from_utf8(encode_request(7, &values.into())).unwrap();
        assert_eq!(line, "{\"id\":7,\"values\":{\"v\":\"\\n\\u0085\\u2028é\"}}\n");
    }

    #[test]
    fn a_rejection_always_has_a_symptom() {
        let line = br#"{"id": 1, "observed": "rejected", "symptom": ""}"#;
        assert_eq!(decode_response(line).unwrap().1.symptom, Symptom::WorkerUnspecified);
    }
}
