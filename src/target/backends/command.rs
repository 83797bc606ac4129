//! The backend that starts a process for each case.

use crate::plan::target::spec::CommandLine;
use crate::target::backend::{Backend, require_no_steps};
use crate::target::classifier::CodeKind;
use crate::target::job::Job;

pub struct CommandBackend(pub CommandLine);

impl Backend for CommandBackend {
    fn get_code_kind(&self) -> CodeKind {
        CodeKind::ExitCode
    }

    fn run_job(&self, job: &Job) {
        job.run_cases_sequentially(|_, input, renderer| {
            require_no_steps(input)?;
            job.run_command(&self.0, renderer)
        });
    }
}
