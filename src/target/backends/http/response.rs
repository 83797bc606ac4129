//! Interprets an HTTP response: its outcome, its output and its `Retry-After` header.

use std::time::Duration;

use bstr::ByteSlice;
use ureq::http::Response;

use crate::model::observation::{Observation, Observed};
use crate::model::symptom::Symptom;
use crate::model::value::Value;
use crate::target::reply::make_observation;

/// The maximum `Retry-After` delay. A request is not retried after a response with a longer delay.
const MAX_RETRY_DELAY: Duration = Duration::from_secs(120);

/// Classifies `response` by its status. `output_pointer` selects the output of an accepted case.
pub fn classify_response(response: Response<Vec<u8>>, output_pointer: Option<&str>) -> Observation {
    let (head, body) = response.into_parts();
    let status = i64::from(head.status.as_u16());
    let observed = match status {
        200..=299 => Observed::Accepted,
        401 | 403 | 407 | 429 | ..=399 => Observed::Blocked,
        400..=499 => Observed::Rejected,
        _ => Observed::Broke,
    };
    let mut observation = match (observed, head.headers.get("location")) {
        (Observed::Accepted, _) => observed.into(),
        (_, Some(location)) if head.status.is_redirection() => {
            let help_text = "set `redirects` to follow it, or classify it in `rules`";
            let message =
                format!("redirect to {}: {help_text}", location.as_bytes().to_str_lossy());
            make_observation(observed, Symptom::HttpStatus(status), message)
        }
        _ => make_observation(observed, Symptom::HttpStatus(status), body.to_str_lossy()),
    };
    observation.code = Some(status);
    observation.output = match output_pointer.filter(|_| observed == Observed::Accepted) {
        Some(pointer) => extract_json_value(&body, pointer).or_else(|| {
            observation.message =
                format!("the response has nothing at {pointer}\n{}", body.to_str_lossy());
            None
        }),
        None => Some(Value::text(body)),
    };
    observation
}

/// Returns the `Retry-After` delay of a 429 or 503 response, unless it exceeds `MAX_RETRY_DELAY`.
pub fn parse_retry_delay(response: &Response<Vec<u8>>) -> Option<Duration> {
    let header = response.headers().get("retry-after")?.to_str().ok()?.trim();
    let parse_date = || {
        let retry_at = chrono::DateTime::parse_from_rfc2822(header).ok()?;
        Some((retry_at.to_utc() - chrono::Utc::now()).to_std().unwrap_or_default())
    };
    let seconds = header.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let delay = seconds.or_else(parse_date)?;
    (matches!(response.status().as_u16(), 429 | 503) && delay <= MAX_RETRY_DELAY).then_some(delay)
}

fn extract_json_value(body: &[u8], pointer: &str) -> Option<Value> {
    let body = body.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(body);
    let mut document: serde_json::Value = serde_json::from_slice(body).ok()?;
    Some(Value::from_json(document.pointer_mut(pointer)?.take()))
}
