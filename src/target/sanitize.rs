//! Makes a target's text safe to store and display: redacts secrets, truncates and escapes.

use bstr::ByteSlice;
use itertools::Itertools;

use super::reply::get_output_or_empty;
use super::secrets::Secrets;
use crate::model::error::Error;
use crate::model::observation::Observation;
use crate::model::value::{Value, Values};
use crate::unicode;

/// The maximum length of a stored symptom. A worker can report arbitrary text.
const MAX_SYMPTOM_CHARS: usize = 200;

/// The maximum size of a stored message: half from its start and half from its end.
const MAX_MESSAGE_BYTES: usize = 8 << 10;

/// The maximum size of a stored output, to which four times the input size is added.
const BASE_STORED_OUTPUT_BYTES: usize = 64 << 10;

/// Redacts `secrets` from the symptom, message and output of `observation`, and truncates them.
pub fn sanitize_observation(
    mut observation: Observation,
    values: &Values,
    secrets: &Secrets,
) -> Observation {
    if !observation.symptom.is_none() {
        let mut symptom = observation.symptom.to_string();
        secrets.redact_text(&mut symptom);
        if let Some((end, _)) = symptom.char_indices().nth(MAX_SYMPTOM_CHARS) {
            symptom.truncate(end);
        }
        observation.symptom = symptom.into();
    }
    let message = &mut observation.message;
    secrets.redact_text(message);
    message.truncate(message.trim_end().len());
    if message.len() > MAX_MESSAGE_BYTES {
        let (head, remaining_bytes) = message.as_bytes().split_at(MAX_MESSAGE_BYTES / 2);
        let tail = &remaining_bytes[remaining_bytes.len() - MAX_MESSAGE_BYTES / 2..];
        *message = format!("{}\n…\n{}", head.to_str_lossy(), tail.to_str_lossy());
    }
    if let Some(output) = &mut observation.output {
        let redacted_output = secrets.redact_bytes(output.bytes());
        let max_length = BASE_STORED_OUTPUT_BYTES + 4 * values.count_bytes();
        let truncated_output = &redacted_output[..redacted_output.len().min(max_length)];
        if truncated_output != output.bytes() {
            *output = Value::text(truncated_output);
        }
    }
    observation
}

/// Formats the `error` of an expression over `observation`. The error may quote a truncated secret
/// that redaction would miss, so it is replaced if `observation` contains any secret.
pub fn format_redacted_error(
    error: &Error,
    observation: &Observation,
    secrets: &Secrets,
) -> String {
    let has_secret = |bytes: &[u8]| *secrets.redact_bytes(bytes) != *bytes;
    let output = get_output_or_empty(observation);
    match has_secret(observation.message.as_bytes()) || has_secret(output.bytes()) {
        true => "the expression failed on a response that contains a secret".into(),
        false => error.to_string(),
    }
}

/// Returns an error with the text of a program's `message`, escaped for a terminal.
pub fn make_escaped_error(message: &str) -> Error {
    Error::new(message.trim_end().lines().map(unicode::display).join("\n"))
}

/// Returns the complete lines in the last `max_bytes` of `log`. A partial line could contain a
/// partial secret, which redaction would miss.
pub fn take_last_lines(log: &[u8], max_bytes: usize) -> &[u8] {
    match log.len().checked_sub(max_bytes + 1) {
        Some(start) => log[start..].splitn(2, |&byte| byte == b'\n').nth(1).unwrap_or_default(),
        None => log,
    }
}
