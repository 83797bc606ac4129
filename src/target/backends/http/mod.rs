//! The backend that sends an HTTP request for each case.

mod client;
mod request;
mod response;

use std::time::Duration;

use crate::plan::target::spec::HttpSpec;
use crate::target::backend::{Backend, require_no_steps};
use crate::target::classifier::CodeKind;
use crate::target::job::Job;
use crate::target::renderer::TemplateRenderer;
use crate::target::reply::{CallResult, Reply, compute_output_limit};
use client::HttpClient;
use request::build_request;
use response::{classify_response, parse_retry_delay};

/// The maximum number of times that a case is resent after a response with `Retry-After`.
const MAX_RETRIES: usize = 3;

pub struct HttpBackend {
    spec: HttpSpec,
    client: HttpClient,
}

impl HttpBackend {
    /// Creates a backend whose `timeout` applies to each request.
    pub fn new(spec: HttpSpec, timeout: Duration) -> Self {
        Self { client: HttpClient::new(spec.max_redirects, timeout), spec }
    }

    fn send_case(&self, renderer: &TemplateRenderer, job: &Job) -> CallResult<Reply> {
        let request = build_request(&self.spec, renderer)?;
        let body_limit = compute_output_limit(renderer.values);
        let is_cancelled = || job.is_cancelled();
        let send_request = || self.client.send_request(request.clone(), body_limit, &is_cancelled);
        let mut response = send_request()?;
        for _ in 0..MAX_RETRIES {
            let Some(delay) = parse_retry_delay(&response) else { break };
            job.executor.rate_limiter.delay_next_slot(delay);
            job.executor.rate_limiter.acquire_slot(&is_cancelled);
            response = send_request()?;
        }
        Ok(Reply::Response(classify_response(response, self.spec.output_pointer.as_deref())))
    }
}

impl Backend for HttpBackend {
    fn get_code_kind(&self) -> CodeKind {
        CodeKind::HttpStatus
    }

    fn run_job(&self, job: &Job) {
        job.run_cases_sequentially(|_, input, renderer| {
            require_no_steps(input)?;
            self.send_case(renderer, job)
        });
    }
}
