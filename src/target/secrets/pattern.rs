//! Builds the regular expressions that match a secret in the encodings that a target may apply.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use itertools::Itertools;

use super::credentials::MIN_DERIVED_LENGTH;

/// The minimum number of consecutive characters of a secret that are redacted as a fragment, as in
/// a truncated message.
const MIN_FRAGMENT_CHARS: usize = 12;

/// Returns a regex for `secret` with any of its characters escaped for a URL, JSON, HTML, SQL or a
/// shell, in upper or lower case, and in Base64 or hexadecimal.
pub fn build_secret_pattern(secret: &str) -> String {
    // Shells and servers trim white space from their input.
    let secret =
        Some(secret.trim()).filter(|trimmed_secret| !trimmed_secret.is_empty()).unwrap_or(secret);
    let mut forms = vec![secret.to_owned()];
    if secret.len() >= MIN_DERIVED_LENGTH {
        let hex = hex::encode(secret);
        forms.extend([secret.to_lowercase(), secret.to_uppercase(), hex.to_uppercase(), hex]);
    }
    for encoded_secret in list_base64_encodings(secret.as_bytes()) {
        forms.extend([encoded_secret.replace('+', "-").replace('/', "_"), encoded_secret]);
    }
    forms.iter().unique().map(|form| form.chars().map(build_char_pattern).join("")).join("|")
}

/// Returns a regex for any `MIN_FRAGMENT_CHARS` consecutive characters of `secret`, if it has more.
pub fn build_fragment_pattern(secret: &str) -> Option<String> {
    let chars = secret.trim().chars().collect_vec();
    let fragments =
        chars.windows(MIN_FRAGMENT_CHARS).map(|window| regex::escape(&String::from_iter(window)));
    (chars.len() > MIN_FRAGMENT_CHARS).then(|| fragments.unique().join("|"))
}

fn build_char_pattern(c: char) -> String {
    match c {
        _ if c.is_ascii_alphanumeric() => c.into(),
        // A shell escapes a quote with more quotes, as in `'"'"'`, and SQL and CSV double it.
        '\'' | '"' => format!("(?:{}|{})+", build_escape_pattern('\''), build_escape_pattern('"')),
        _ => build_escape_pattern(c),
    }
}

/// Returns a regex for `c` and for each of its escape sequences.
fn build_escape_pattern(c: char) -> String {
    let (mut percent, mut hex, mut json) = (String::new(), String::new(), String::new());
    for byte in c.to_string().bytes() {
        let _ = write!(percent, "%(?:25)?{byte:02x}");
        let _ = write!(hex, r"\\+(?:x{byte:02x}|{byte:03o})");
    }
    for code_unit in c.encode_utf16(&mut [0; 2]) {
        let _ = write!(json, r"\\+u{code_unit:04x}");
    }
    let named_escape = match c {
        ' ' => r"|\+",
        '\n' => r"|\\+n",
        '\r' => r"|\\+r",
        '\t' => r"|\\+t",
        '&' => "|&amp;",
        '<' => "|&lt;",
        '>' => "|&gt;",
        '"' => "|&quot;",
        '\'' => "|&apos;",
        _ => "",
    };
    let code_point = u32::from(c);
    format!(
        r"(?:(?i-u:{percent}|{hex}|{json}|&#0*{code_point};|&#x0*{code_point:x};){named_escape}|\\*\x{{{code_point:x}}})"
    )
}

/// Returns the Base64 characters that depend only on `secret`, for each of its three alignments in
/// a longer message. A password in Basic authentication can have any of them.
fn list_base64_encodings(secret: &[u8]) -> impl Iterator<Item = String> {
    (0..3usize)
        .filter_map(|offset| {
            let encoded_secret = STANDARD_NO_PAD.encode([&[0, 0][..offset], secret].concat());
            let range = (offset * 8).div_ceil(6)..(offset + secret.len()) * 8 / 6;
            encoded_secret.get(range).map(String::from)
        })
        .filter(|encoded_secret| encoded_secret.len() >= MIN_DERIVED_LENGTH)
}
