//! Tests of secret redaction.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};

use super::Secrets;

fn redact_secret(secret: &str, text: &str) -> String {
    let mut text = text.to_owned();
    Secrets::new([("KEY".into(), secret.into())]).unwrap().redact_text(&mut text);
    text
}

#[test]
fn a_secret_is_redacted_in_every_escaped_form() {
    for encoded_secret in [
        "p/w \"é\"&1",
        "p%2Fw%20%22%C3%A9%22%261",
        "p%2fw+%22%c3%a9%22%261",
        r#"p/w \"é\"&1"#,
        r#"p\/w \"\u00e9\"\u00261"#,
        r#"p/w \\\"é\\\"&1"#,
        r#"p/w "\xc3\xa9"&1"#,
        "P/W \"É\"&1",
        "702f772022c3a9222631",
        "702F772022C3A9222631",
        "p&#x2F;w &quot;&#233;&quot;&amp;1",
    ] {
        assert_eq!(
            redact_secret("p/w \"é\"&1", &format!("<{encoded_secret}>")),
            "<${KEY}>",
            "{encoded_secret}"
        );
    }
}

#[test]
fn a_password_is_redacted_in_basic_authentication_after_any_user_name() {
    for user in ["a:", "ab:", "abc:"] {
        let header = STANDARD_NO_PAD.encode(format!("{user}correct-horse"));
        let remainder = redact_secret("correct-horse", &header).replace("${KEY}", "");
        assert!(remainder.len() <= 7, "{header} became {remainder}");
    }
}

#[test]
fn a_secret_is_redacted_with_escaped_quotes() {
    for encoded_secret in [
        r#"it'"'"'s"mé#99"#,
        r#"it'\''s"mé#99"#,
        r#"it\'"\'"\'s"mé#99"#,
        r#"it\'s\"m\303\251\#99"#,
        r#"it''s"mé#99"#,
        r#"it's""mé#99"#,
    ] {
        assert_eq!(
            redact_secret("it's\"mé#99", &format!("'{encoded_secret}'")),
            "'${KEY}'",
            "{encoded_secret}"
        );
    }
}

#[test]
fn a_credential_inside_a_secret_is_redacted() {
    let to_base64 = |bytes: &[u8]| STANDARD.encode(bytes);
    let basic_token = to_base64(b"admin:hunter2");
    for (secret, credential) in [
        (basic_token.clone(), "admin:hunter2"),
        (basic_token.clone(), "hunter2"),
        (basic_token.clone(), "admin%3Ahunter2"),
        (format!("Basic {basic_token}"), "hunter2"),
        (to_base64(b"admin:hunter2\n"), "hunter2"),
        (to_base64(b"admin:h\xE4nter2"), "h\u{E4}nter2"),
        (to_base64(b"sk_1234:"), "sk_1234"),
        (to_base64(b"a:b???>>>").replace('/', "_").replace('+', "-"), "b???>>>"),
        (to_base64(b"\x00\x01\xFE\xFFkey"), "0001feff6b6579"),
        (hex::encode("hunter2"), "hunter2"),
        ("Bearer t0ken".into(), "t0ken"),
        ("admin:hunter2".into(), "hunter2"),
        ("postgres://admin:hun%40ter@db/app".into(), "hun@ter"),
    ] {
        assert_eq!(redact_secret(&secret, &format!("<{credential}>")), "<${KEY}>", "{secret}");
    }
}

#[test]
fn a_user_name_and_a_port_are_not_redacted_and_the_secret_is_sent_unchanged() {
    let basic_token = STANDARD_NO_PAD.encode("admin:hunter2");
    assert_eq!(redact_secret(&basic_token, "admin is locked"), "admin is locked");
    for host in ["localhost:8080", "http://localhost:8080"] {
        assert_eq!(redact_secret(host, "8080 rows"), "8080 rows");
    }
    assert_eq!(
        Secrets::new([("KEY".into(), basic_token.clone())]).unwrap().get_value("KEY"),
        basic_token
    );
}

#[test]
fn a_long_fragment_of_a_secret_is_redacted_and_a_short_one_is_not() {
    let key = "live_9f8e7d6c5b4a.é/ZYXWVUTSRQ";
    for (text, expected) in [
        ("bad key 'live_9f8e7d6c5b4a.é/ZYX...'", "bad key '${KEY}...'"),
        ("…7d6c5b4a.é/ZYXWVUTSRQ has expired", "…${KEY} has expired"),
        ("live_9f8e7d6c5b\n4a.é/ZYXWVUTSRQ", "${KEY}\n${KEY}"),
        ("live_9f8e7d6 and live_9f8e7d", "${KEY} and live_9f8e7d"),
    ] {
        assert_eq!(redact_secret(key, text), expected);
    }
}

#[test]
fn a_secret_that_contains_another_is_redacted_whole() {
    let secrets = [("A".into(), "horse".into()), ("B".into(), "horse-staple".into())];
    assert_eq!(*Secrets::new(secrets).unwrap().redact_bytes(b"horse-staple horse"), *b"${B} ${A}");
}
