//! The working directory and environment variables of the programs that a target starts.

use std::path::{Path, PathBuf};

use crate::model::error::{Error, Result};
use crate::plan::target::template::NamedTemplates;

/// The environment that is shared by all programs of one job, or of the session's hooks.
#[derive(Debug, Clone)]
pub struct ProcessEnvironment {
    /// The absolute path of the working directory.
    pub working_directory: PathBuf,
    pub variables: NamedTemplates,
    /// The 1-based job number, exported as `SORTIE_JOB`. `None` outside a job.
    pub job_number: Option<usize>,
}

impl ProcessEnvironment {
    /// Creates an environment with the working directory `directory`, which must exist. An empty
    /// path is the current directory.
    pub fn new(directory: &Path, variables: NamedTemplates) -> Result<Self> {
        let directory = Path::new(".").join(directory);
        let working_directory = directory.canonicalize().map_err(|error| {
            Error::from_file_operation("use the working directory", &directory, error)
        })?;
        Ok(Self { working_directory, variables, job_number: None })
    }

    pub fn with_job_number(&self, job_number: usize) -> Self {
        Self { job_number: Some(job_number), ..self.clone() }
    }
}
