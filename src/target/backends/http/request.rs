//! Builds an HTTP request, with each value encoded for its position.

use bstr::ByteSlice;
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_encode};
use serde_json::Value as Json;
use ureq::http::header::{AUTHORIZATION, CONTENT_LENGTH, HOST};
use ureq::http::{HeaderMap, HeaderValue, Request, Uri};

use crate::model::symptom::Symptom;
use crate::model::value::Kind;
use crate::plan::target::spec::{HttpBody, HttpSpec};
use crate::plan::target::template::{NamedTemplates, Template};
use crate::target::renderer::{SegmentSource, TemplateRenderer};
use crate::target::reply::{CallResult, Reply};

/// The characters that are percent-encoded in data: all but the unreserved ones of RFC 3986.
const DATA_ENCODE_SET: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The characters that are percent-encoded even in the literal text of a URL.
const LITERAL_ENCODE_SET: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'{').add(b'}');

/// The maximum length of a `Uri`.
const MAX_URL_BYTES: usize = 65_534;

/// Renders `spec` as a request. The reply is skipped if a value cannot be sent unaltered.
pub fn build_request(
    spec: &HttpSpec,
    renderer: &TemplateRenderer,
) -> CallResult<Request<Option<Vec<u8>>>> {
    let mut request =
        Request::builder().method(spec.method.as_str()).uri(build_uri(spec, renderer)?);
    for (name, template) in spec
        .headers
        .iter()
        .filter(|(_, header_template)| !renderer.uses_absent_field(header_template))
    {
        request = request.header(name, encode_header_value(&renderer.render_template(template)?)?);
    }
    let (body, content_type) = render_body(&spec.body, renderer)?.unzip();
    let has_content_type =
        spec.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type"));
    if let Some(content_type) = content_type.filter(|_| !has_content_type) {
        request = request.header("content-type", content_type);
    }
    if let Some(headers) = request.headers_ref() {
        validate_headers(headers, body.as_ref().map_or(0, Vec::len))?;
    }
    // Without Content-Length, some servers wait for the body of a POST, and others reject it.
    let needs_length = matches!(spec.method.as_str(), "POST" | "PUT" | "PATCH");
    request
        .body(body.or(needs_length.then(Vec::new)))
        .map_err(|error| Reply::new_blocked(Symptom::InvalidRequest, error))
}

fn build_uri(spec: &HttpSpec, renderer: &TemplateRenderer) -> CallResult<Uri> {
    let mut value_segment_indexes = Vec::new();
    let mut url = renderer.render_template_with(&spec.url, |source, bytes, url| {
        let is_after_host = url.contains(&b'?') || url.find_iter("/").count() > 2;
        let is_data =
            source == SegmentSource::Value || (source == SegmentSource::Secret && is_after_host);
        if source == SegmentSource::Value && !url.contains(&b'?') {
            value_segment_indexes.push(url.find_iter("/").count());
        }
        let encode_set = if is_data { DATA_ENCODE_SET } else { LITERAL_ENCODE_SET };
        url.extend(percent_encode(bytes, encode_set).flat_map(str::bytes));
    })?;
    let path = url.split_str("?").next().unwrap_or_default();
    let is_dot_segment =
        |&index: &usize| matches!(path.split_str("/").nth(index), Some(b"." | b".."));
    if value_segment_indexes.iter().any(is_dot_segment) {
        return Err(Reply::from_skip_reason("`.` and `..` cannot be a segment of a path"));
    }
    let query = encode_parameters(&spec.query, renderer)?;
    if !query.is_empty() {
        url.push(if url.contains(&b'?') { b'&' } else { b'?' });
        url.extend(query.bytes());
    }
    if url.len() > MAX_URL_BYTES {
        return Err(Reply::from_skip_reason("the value is too long for a URL"));
    }
    Uri::try_from(url).map_err(|error| {
        Reply::new_blocked(Symptom::InvalidUrl, format!("the URL is not valid: {error}"))
    })
}

/// Returns the bytes of `body` and its default content type, or `None` if there is no body.
fn render_body(
    body: &HttpBody,
    renderer: &TemplateRenderer,
) -> CallResult<Option<(Vec<u8>, &'static str)>> {
    Ok(Some(match body {
        HttpBody::None => return Ok(None),
        HttpBody::Json(json) => (render_json(json, renderer)?.into_bytes(), "application/json"),
        HttpBody::Form(form) => {
            (encode_parameters(form, renderer)?.into_bytes(), "application/x-www-form-urlencoded")
        }
        HttpBody::Raw(template) => {
            (renderer.render_template(template)?, "text/plain; charset=utf-8")
        }
    }))
}

fn encode_header_value(bytes: &[u8]) -> CallResult<HeaderValue> {
    let value = HeaderValue::from_bytes(bytes).map_err(|_| {
        Reply::from_skip_reason("a header cannot contain a line break or another control character")
    })?;
    match bytes.trim_ascii() == bytes {
        true => Ok(value),
        false => Err(Reply::from_skip_reason("a header cannot begin or end with white space")),
    }
}

/// Returns a skipped reply for `headers` that ureq rejects with the same error kind as a malformed
/// response, because that error would be attributed to the server.
fn validate_headers(headers: &HeaderMap, body_length: usize) -> CallResult<()> {
    for (name, value) in headers {
        if [AUTHORIZATION, HOST].contains(name) && value.to_str().is_err() {
            return Err(Reply::from_skip_reason(format!(
                "the {name} header can contain only ASCII"
            )));
        }
        if name == CONTENT_LENGTH && *value != body_length.to_string() {
            let reason = format!("the {name} header must be the length of the body");
            return Err(Reply::from_skip_reason(reason));
        }
    }
    Ok(())
}

/// Encodes a query string or a form. A parameter that uses an absent field is omitted.
fn encode_parameters(
    parameters: &NamedTemplates,
    renderer: &TemplateRenderer,
) -> CallResult<String> {
    let present_parameters =
        parameters.iter().filter(|(_, template)| !renderer.uses_absent_field(template));
    let pairs = present_parameters.map(|(name, template)| {
        let value = renderer.render_template(template)?;
        let name = percent_encode(name.as_bytes(), DATA_ENCODE_SET);
        Ok(format!("{name}={}", percent_encode(&value, DATA_ENCODE_SET)))
    });
    Ok(pairs.collect::<CallResult<Vec<_>>>()?.join("&"))
}

/// Serializes `json`, rendering each string and member name as a template.
fn render_json(json: &Json, renderer: &TemplateRenderer) -> CallResult<String> {
    let render_string =
        |template: &Template| encode_json_string(&renderer.render_template(template)?);
    Ok(match json {
        Json::String(text) => {
            let template = Template::parse(text);
            match template.as_single_field().map(|field| renderer.values.get(field)) {
                Some(None) if renderer.uses_absent_field(&template) => "null".into(),
                Some(Some(value)) if value.kind() == Kind::Number => {
                    value.bytes().to_str_lossy().into()
                }
                _ => render_string(&template)?,
            }
        }
        Json::Array(items) => {
            let items = items.iter().map(|item| render_json(item, renderer));
            format!("[{}]", items.collect::<CallResult<Vec<_>>>()?.join(","))
        }
        Json::Object(members) => {
            let members = members.iter().map(|(name, member)| {
                let name = render_string(&Template::parse(name))?;
                Ok(format!("{name}:{}", render_json(member, renderer)?))
            });
            format!("{{{}}}", members.collect::<CallResult<Vec<_>>>()?.join(","))
        }
        other => other.to_string(),
    })
}

/// Encodes `bytes` as a JSON string. A lone surrogate becomes a `\u` escape, and any other
/// ill-formed UTF-8 is an error.
fn encode_json_string(mut bytes: &[u8]) -> CallResult<String> {
    let mut json = String::from('"');
    let mut follows_high_surrogate = false;
    loop {
        let text = <[u8]>::utf8_chunks(bytes).next().map_or("", |chunk| chunk.valid());
        let quoted_text = Json::from(text).to_string();
        json += &quoted_text[1..quoted_text.len() - 1];
        match bytes[text.len()..] {
            [] => return Ok(json + "\""),
            // A high surrogate followed by a low one would be decoded as a single character.
            [
                0xED,
                second_byte @ 0xA0..=0xBF,
                third_byte @ 0x80..=0xBF,
                ref remaining_bytes @ ..,
            ] if !(follows_high_surrogate && text.is_empty() && second_byte >= 0xB0) => {
                let code_unit =
                    0xD000 | u32::from(second_byte & 0x3F) << 6 | u32::from(third_byte & 0x3F);
                json += &format!("\\u{code_unit:04x}");
                (bytes, follows_high_surrogate) = (remaining_bytes, second_byte < 0xB0);
            }
            _ => return Err(Reply::from_skip_reason("JSON cannot contain ill-formed UTF-8")),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn json_encodes_lone_surrogates_and_no_other_ill_formed_text() {
        let encoded_text = encode_json_string(b"\xed\xb0\x80a\xed\xa0\xbd").unwrap();
        assert_eq!(encoded_text, r#""\udc00a\ud83d""#);
        assert!(encode_json_string(b"\xed\xa0\xbd\xed\xb0\x80").is_err());
        assert!(encode_json_string(b"a\xc0\x80").is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_json_string_round_trips(text in "(?s).*") {
            let json = encode_json_string(text.as_bytes()).unwrap();
            prop_assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
        }
    }
}
