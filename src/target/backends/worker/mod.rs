//! The backend that exchanges lines of JSON with one long-lived process per job.

mod pipeline;
mod process;
mod protocol;
mod supervisor;

use crate::plan::target::spec::WorkerSpec;
use crate::target::backend::Backend;
use crate::target::classifier::CodeKind;
use crate::target::job::Job;
use pipeline::run_pipeline;
use supervisor::WorkerSupervisor;

pub struct WorkerBackend(pub WorkerSpec);

impl Backend for WorkerBackend {
    fn get_code_kind(&self) -> CodeKind {
        CodeKind::WorkerCode
    }

    fn run_job(&self, job: &Job) {
        let mut worker = WorkerSupervisor::new(&self.0, job);
        if job.allows_pipelining() {
            run_pipeline(&mut worker, job);
        } else {
            job.run_cases_sequentially(|id, input, _| Ok(worker.run_single_case(id, input)));
        }
        worker.shut_down_process();
    }
}
