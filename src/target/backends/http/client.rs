//! Sends one HTTP request, with cancellation, and classifies transport errors.

use std::io::{ErrorKind, Read};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use ureq::http::{Request, Response};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Timeout};

use crate::model::symptom::Symptom;
use crate::target::reply::{CallResult, Reply};
use crate::target::timeout::{CANCEL_CHECK_INTERVAL, CancelCheck};

pub struct HttpClient {
    agent: Agent,
    timeout: Duration,
}

impl HttpClient {
    pub fn new(max_redirects: u32, timeout: Duration) -> Self {
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but builds much faster"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(provider);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .proxy(None)
            .http_status_as_error(false)
            .allow_non_standard_methods(true)
            .max_redirects(max_redirects)
            .user_agent(concat!("sortie/", env!("CARGO_PKG_VERSION")))
            // Connections are not pooled: a server may close an idle connection as it is reused,
            // which would be misclassified as a crash.
            .max_idle_connections(0)
            .timeout_global(Some(timeout))
            // The DNS and connect timeouts expire first, which distinguishes an unreachable server
            // from an unresponsive one.
            .timeout_resolve(Some(timeout * 2 / 5))
            .timeout_connect(Some(timeout / 2));
        Self { agent: config.build().new_agent(), timeout }
    }

    /// Sends `request`, and fails if the response body exceeds `body_limit` bytes.
    ///
    /// ureq cannot be interrupted, so it runs on a thread that is detached on cancellation.
    pub fn send_request(
        &self,
        request: Request<Option<Vec<u8>>>,
        body_limit: usize,
        is_cancelled: CancelCheck,
    ) -> CallResult<Response<Vec<u8>>> {
        if is_cancelled() {
            return Err(Reply::new_cancelled());
        }
        let (agent, (sender, receiver)) = (self.agent.clone(), mpsc::channel());
        std::thread::Builder::new()
            .spawn(move || sender.send(fetch_response(&agent, request, body_limit)).is_ok())
            .map_err(|error| Reply::new_blocked(Symptom::CannotStart, error))?;
        loop {
            match receiver.recv_timeout(CANCEL_CHECK_INTERVAL) {
                Ok(Ok(response)) if response.body().len() > body_limit => {
                    return Err(Reply::from_exceeded_output_limit(body_limit));
                }
                Ok(result) => return result.map_err(|error| self.classify_error(&error)),
                Err(mpsc::RecvTimeoutError::Timeout) if !is_cancelled() => {}
                Err(_) => return Err(Reply::new_cancelled()),
            }
        }
    }

    /// Classifies `error` as broke if the server received the request and sent no valid response,
    /// and otherwise as blocked.
    fn classify_error(&self, error: &ureq::Error) -> Reply {
        use ureq::Error::{
            Decompress, Io, LargeResponseHeader, Protocol, RedirectFailed, TooManyRedirects,
        };
        match error {
            ureq::Error::Timeout(Timeout::Resolve | Timeout::Connect) => {
                Reply::new_blocked(Symptom::NoConnection, error)
            }
            ureq::Error::Timeout(_) => Reply::from_timeout(self.timeout, b""),
            Io(io_error)
                if matches!(
                    io_error.kind(),
                    ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset
                ) =>
            {
                Reply::new_broke(Symptom::ConnectionDropped, error)
            }
            Io(io_error) if io_error.kind() == ErrorKind::BrokenPipe => Reply::new_blocked(
                Symptom::RequestTruncated,
                "the server closed the connection before the whole request was sent",
            ),
            Protocol(_) | LargeResponseHeader(..) | Decompress(..) => {
                Reply::new_broke(Symptom::MalformedResponse, error)
            }
            TooManyRedirects | RedirectFailed => {
                Reply::new_blocked(Symptom::RedirectNotFollowed, error)
            }
            _ => Reply::new_blocked(Symptom::NoConnection, error),
        }
    }
}

/// Sends `request`, and reads at most `body_limit + 1` bytes of the response body.
fn fetch_response(
    agent: &Agent,
    request: Request<Option<Vec<u8>>>,
    body_limit: usize,
) -> Result<Response<Vec<u8>>, ureq::Error> {
    let response = match request.into_parts() {
        (head, Some(body)) => agent.run(Request::from_parts(head, body)),
        (head, None) => agent.run(Request::from_parts(head, ())),
    };
    let (head, body) = response?.into_parts();
    let mut bytes = Vec::new();
    body.into_reader().take(body_limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(Response::from_parts(head, bytes))
}
