//! One backend for each kind of target, and the selection among them.

mod command;
mod http;
mod worker;

use std::sync::Arc;

use super::backend::Backend;
use crate::plan::target::spec::{TargetKind, TargetSpec};
use command::CommandBackend;
use http::HttpBackend;
use worker::WorkerBackend;

/// Returns the backend for the kind of `spec`. No process or connection is started.
pub fn create_backend(spec: &TargetSpec) -> Arc<dyn Backend> {
    match spec.kind() {
        TargetKind::Command(command_line) => Arc::new(CommandBackend(command_line.clone())),
        TargetKind::Worker(worker) => Arc::new(WorkerBackend(worker.clone())),
        TargetKind::Http(http) => Arc::new(HttpBackend::new(http.clone(), spec.settings().timeout)),
    }
}
