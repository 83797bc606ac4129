//! Tests of HTTP targets, against a server on the loopback interface.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use sortie::model::observation::Observed::{Accepted, Blocked, Broke, Rejected, Skipped};

use super::*;

/// Starts a server that sends `responses` in order, and a target for it. `URL` in `table` is replaced
/// by the server's address. The receiver yields each raw request.
fn start_server(table: &str, responses: Vec<String>) -> (TestTarget, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let table = table.replace("URL", &format!("http://{}", listener.local_addr().unwrap()));
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for (response, stream) in responses.into_iter().zip(listener.incoming()) {
            let mut stream = BufReader::new(stream.unwrap());
            let mut request = String::new();
            while !request.ends_with("\r\n\r\n") {
                assert_ne!(stream.read_line(&mut request).unwrap(), 0);
            }
            let length = request.lines().find_map(|line| line.strip_prefix("content-length: "));
            let length = length.map_or(0, |length| length.parse().unwrap());
            stream.by_ref().take(length).read_to_string(&mut request).unwrap();
            let _ = sender.send(request);
            if response == "hang" {
                let _ = stream.read(&mut [0]);
            }
            let _ = stream.get_mut().write_all(response.as_bytes());
        }
    });
    (TestTarget::new(&table), requests)
}

/// Formats a response. `head` is the status, optionally followed by header lines.
fn format_response(head: &str, body: &str) -> String {
    format!("HTTP/1.1 {head}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

fn capture_request(table: &str, value: &str) -> String {
    let (mut fixture, requests) = start_server(table, vec![format_response("200 OK", "")]);
    let observation = fixture.run_value(value);
    assert_eq!(observation.observed, Accepted, "{observation:?}");
    requests.recv().unwrap()
}

#[test]
fn a_value_is_encoded_for_each_position() {
    let (value, encoded_value) = ("é/?&# +\"", "%C3%A9%2F%3F%26%23%20%2B%22");
    let json = capture_request(
        "[http]\nurl = 'URL/u/{v}?a={v}'\nquery = { b = '{v}', c = '{absent}' }\nheaders.x-v = '{v}'
        json = { v = '{v}', n = '{n}', list = ['{n} kg', '{absent}', 2, true] }",
        value,
    );
    assert!(
        json.starts_with(&format!(
            "POST /u/{encoded_value}?a={encoded_value}&b={encoded_value} HTTP/1.1"
        )),
        "{json}"
    );
    assert!(
        json.contains(&format!("x-v: {value}\r\n")) && json.contains("application/json"),
        "{json}"
    );
    assert!(
        json.ends_with(r#"{"v":"é/?&# +\"","n":1.50,"list":["1.50 kg",null,2,true]}"#),
        "{json}"
    );

    let form = capture_request(
        "[http]\nmethod = 'put'\nurl = 'URL'\nform = { 'a b' = '{v}', c = '{absent}' }",
        value,
    );
    assert!(
        form.starts_with("PUT / ") && form.ends_with(&format!("\r\n\r\na%20b={encoded_value}")),
        "{form}"
    );
}

#[test]
fn a_value_that_cannot_be_sent_unaltered_is_skipped() {
    let (mut fixture, _) =
        start_server("[http]\nurl = 'URL/u/{v}'\nheaders.x-v = '{v}'\njson = '{v}'", vec![]);
    for value in [&b"a\r\nb: c"[..], b" a", b"..", b"\xff", &[b'a'; 70_000]] {
        assert_eq!(fixture.run_value(value).observed, Skipped);
    }
}

#[test]
fn the_status_determines_the_outcome() {
    let table = [
        ("201 A", Accepted),
        ("302 A\r\nlocation: /login", Blocked),
        ("400 A", Rejected),
        ("401 A", Blocked),
        ("403 A", Blocked),
        ("422 A", Rejected),
        ("429 A", Blocked),
        ("500 A", Broke),
    ];
    let responses = table.iter().map(|(head, _)| format_response(head, "why")).collect();
    let (mut fixture, _) = start_server("http.url = 'URL'", responses);
    for (head, observed) in table {
        let observation = fixture.run_value("a");
        assert_eq!(
            (observation.observed, observation.code),
            (observed, head[..3].parse().ok()),
            "{observation:?}"
        );
    }
}

#[test]
fn an_invalid_response_is_classified_as_broke_and_an_unreachable_server_as_blocked() {
    let responses = [String::new(), "nonsense\r\n\r\n".into(), "hang".into()];
    let (mut fixture, _) = start_server("http.url = 'URL'\ntimeout = '1s'", responses.into());
    for symptom in [Symptom::ConnectionDropped, Symptom::MalformedResponse, Symptom::Timeout] {
        assert_eq!(get_outcome(&fixture.run_value("a")), (Broke, symptom));
    }
    // The client end of a connection reserves a port on which nothing listens.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let mut fixture =
        TestTarget::new(&format!("http.url = 'http://{}'", client.local_addr().unwrap()));
    assert_eq!(get_outcome(&fixture.run_value("a")), (Blocked, Symptom::NoConnection));
}

#[test]
fn retry_after_is_honored_and_redirects_are_followed_if_enabled() {
    let responses = [
        "429 Busy\r\nretry-after: 0",
        "503 Busy\r\nretry-after: Sun, 06 Nov 1994 08:49:37 GMT",
        "303 See Other\r\nlocation: /done",
        "200 OK",
    ];
    let responses = responses.map(|head| format_response(head, "")).into();
    let (mut fixture, requests) = start_server("http = { url = 'URL', redirects = 1 }", responses);
    assert_eq!(fixture.run_value("a").observed, Accepted);
    assert!(requests.iter().last().unwrap().starts_with("GET /done "));
}

#[test]
fn echo_reads_the_value_at_the_output_pointer() {
    let responses =
        [r#"{"user": {"name": "\u00e9"}}"#, "{}"].map(|body| format_response("200 OK", body));
    let (mut fixture, _) =
        start_server("http = { url = 'URL', output = '/user/name' }\necho = 'v'", responses.into());
    assert_eq!(fixture.run_value("é").observed, Accepted);
    assert!(fixture.run_value("é").message.contains("nothing at /user/name"));
}

#[test]
fn a_secret_that_the_server_echoes_is_redacted() {
    let table = "http.url = 'URL/?key=${CARGO_PKG_DESCRIPTION}'";
    let request = capture_request(table, "a");
    assert!(request.contains("terminal%20session"), "{request}");
    let observation =
        start_server(table, vec![format_response("400 No", &request)]).0.run_value("a");
    assert!(
        observation.message.starts_with("GET /?key=${CARGO_PKG_DESCRIPTION} "),
        "{observation:?}"
    );
    assert!(!format!("{observation:?}").contains("terminal"), "{observation:?}");
}

#[test]
fn an_unsendable_header_is_skipped_and_not_attributed_to_the_server() {
    for (name, unsendable_value, sendable_value) in
        [("Authorization", "é", "e"), ("host", "é", "e"), ("Content-Length", "x", "0")]
    {
        let table = format!("[http]\nmethod = 'POST'\nurl = 'URL'\nheaders.{name} = '{{v}}'");
        let (mut fixture, _requests) = start_server(&table, vec![format_response("200 OK", "")]);
        assert_eq!(fixture.run_value(unsendable_value).observed, Skipped, "{name}");
        assert_eq!(fixture.run_value(sendable_value).observed, Accepted, "{name}");
    }
}

#[test]
fn a_byte_order_mark_before_json_is_ignored() {
    let table = "echo = 'v'\n[http]\nurl = 'URL/{v}'\noutput = '/v'";
    let (mut fixture, _requests) =
        start_server(table, vec![format_response("200 OK", "\u{FEFF}{\"v\": \"é\"}")]);
    assert_eq!(fixture.run_value("é").observed, Accepted);
}
