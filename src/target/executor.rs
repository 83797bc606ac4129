//! The state that all job threads of a target share.

use std::sync::atomic::AtomicUsize;

use super::classifier::{CodeKind, ResponseClassifier};
use super::queue::WorkQueue;
use super::rate_limiter::RateLimiter;
use super::renderer::TemplateRenderer;
use super::secrets::Secrets;
use crate::model::error::Result;
use crate::model::value::Values;
use crate::plan::target::spec::TargetSettings;

#[derive(Debug)]
pub struct Executor {
    pub settings: TargetSettings,
    pub code_kind: CodeKind,
    pub secrets: Secrets,
    pub queue: WorkQueue,
    pub rate_limiter: RateLimiter,
    /// The number of work items that one job keeps in flight. Only a pipelined worker exceeds 1.
    pub pipeline_depth: AtomicUsize,
}

impl Executor {
    /// Creates the shared state. Fails if a secret that `settings` requires is not set.
    pub fn new(settings: TargetSettings, code_kind: CodeKind) -> Result<Self> {
        Ok(Self {
            secrets: Secrets::from_env(&settings.required_secrets, &settings.optional_secrets)?,
            queue: WorkQueue::default(),
            rate_limiter: RateLimiter::new(settings.rate),
            pipeline_depth: AtomicUsize::new(1),
            settings,
            code_kind,
        })
    }

    pub fn create_renderer<'a>(&'a self, values: &'a Values) -> TemplateRenderer<'a> {
        TemplateRenderer::new(values, &self.secrets, &self.settings.files)
    }

    pub fn create_classifier(&self) -> ResponseClassifier<'_> {
        ResponseClassifier::new(&self.settings.rules, self.code_kind, &self.secrets)
    }
}
