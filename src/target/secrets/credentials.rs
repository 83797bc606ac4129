//! Extracts the credentials that a target may derive from a secret and print: tokens and passwords.

use itertools::Itertools;
use percent_encoding::percent_decode_str;

use crate::unicode::decode_base64;

/// The minimum length of an encoded, decoded or case-mapped secret. Shorter strings cause false
/// matches.
pub const MIN_DERIVED_LENGTH: usize = 4;

/// Returns the strings derived from `secret` that must also be redacted.
pub fn extract_credentials(secret: &str) -> Vec<String> {
    let token = strip_auth_scheme(secret.trim());
    let mut credentials = vec![token.to_owned()];
    credentials.extend(decode_token(token));
    let passwords = credentials
        .iter()
        .filter_map(|text| extract_password(text))
        .map(String::from)
        .collect_vec();
    credentials.extend(
        passwords.iter().map(|password| percent_decode_str(password).decode_utf8_lossy().into()),
    );
    credentials.extend(passwords);
    credentials.retain(|text| text.chars().count() >= MIN_DERIVED_LENGTH && text != secret.trim());
    credentials.into_iter().unique().collect()
}

/// Returns `secret` without a leading `Basic`, `Bearer` or `Token`.
fn strip_auth_scheme(secret: &str) -> &str {
    let is_scheme = |word: &str| ["basic", "bearer", "token"].contains(&&*word.to_lowercase());
    secret
        .split_once(' ')
        .filter(|(word, _)| is_scheme(word))
        .map_or(secret, |(_, token)| token.trim())
}

/// Returns each successful decoding of `token`: Base64 of either alphabet, and hexadecimal.
fn decode_token(token: &str) -> Vec<String> {
    // The `base64` command wraps long lines.
    let base64 = decode_base64(token.split_whitespace().join("").as_bytes()).ok();
    // A target is likely to print a binary key in hexadecimal.
    let base64 = base64.map(|bytes| decode_text(&bytes).unwrap_or_else(|| hex::encode(bytes)));
    base64
        .into_iter()
        .chain(hex::decode(token).ok().and_then(|bytes| decode_text(&bytes)))
        .collect()
}

/// Decodes UTF-8, or else Latin-1, which Basic authentication may use. Returns `None` if the result
/// is not printable.
fn decode_text(bytes: &[u8]) -> Option<String> {
    let decode_latin1 = |_| bytes.iter().copied().map(char::from).collect();
    let text = String::from_utf8(bytes.to_vec()).unwrap_or_else(decode_latin1);
    let is_printable = !text.contains(|c: char| c.is_control() && !c.is_ascii_whitespace());
    is_printable.then(|| text.trim().to_owned())
}

/// Returns the password of `user:password`, alone or in a URL. If the password has at most one
/// byte, returns the user, which is then an API key.
fn extract_password(text: &str) -> Option<&str> {
    let is_host = |(host, port): (&str, &str)| {
        (host == "localhost" || host.contains('.')) && port.parse::<u16>().is_ok()
    };
    let is_scheme = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
    let (user, password) = match text.split_once("://").filter(|(scheme, _)| is_scheme(scheme)) {
        Some((_, after_scheme)) => after_scheme.rsplit_once('@')?.0.split_once(':')?,
        None => text.split_once(':').filter(|pair| !is_host(*pair))?,
    };
    Some(if password.len() > 1 { password } else { user })
}
