//! Mutation testing: measures how many injected faults a plan detects.
//!
//! The plan runs once against the unmodified target. The passing cases are then replayed against
//! each mutant in a temporary store, so that mutant results never become evidence or findings.

mod faults;
mod patches;
mod runner;
mod score;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::model::error::Error;
use crate::model::job::Options;
use crate::plan::Plan;
use patches::{BuildDirectory, Patch};
use runner::MutantRunner;

pub use score::{Mutant, MutantState, MutationScore};

/// The reason why no score could be computed.
#[derive(Debug)]
pub enum ScoreError {
    /// The unmodified target cannot be tested. Contains the reason.
    CouldNotTest(String),
    Interrupted,
    Error(Error),
}

impl From<Error> for ScoreError {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// The settings for source mutants, which are supplied as diffs.
#[derive(Debug)]
pub struct PatchOptions {
    /// The directory of `.diff` and `.patch` files.
    pub directory: PathBuf,
    /// The source tree to which the diffs apply. It contains the plan.
    pub source_directory: PathBuf,
    /// A shell command that builds the target, run in the root of the source tree.
    pub build_command: Option<String>,
    pub build_timeout: Duration,
}

/// The settings for scoring a plan.
#[derive(Debug)]
pub struct ScoreRequest {
    pub options: Options,
    pub job_count: usize,
    /// If `None`, faults are injected into the target's input and output instead.
    pub patches: Option<PatchOptions>,
    /// The names of the mutants that the user declares equivalent to the unmodified target.
    pub equivalent_names: Vec<String>,
}

/// Computes the mutation score of `plan`. Calls `report_mutant` with each evaluated mutant and the
/// total mutant count.
pub fn score_plan(
    plan: &Plan,
    request: &ScoreRequest,
    mut report_mutant: impl FnMut(&Mutant, usize),
) -> Result<MutationScore, ScoreError> {
    let mut mutants = Vec::new();
    let mut record_mutant = |mutant: Mutant, mutant_count: usize| {
        report_mutant(&mutant, mutant_count);
        mutants.push(mutant);
    };
    if let Some(patch_options) = &request.patches {
        let patches =
            Patch::load_patches(&patch_options.directory, &patch_options.source_directory)?;
        validate_mutant_names(&request.equivalent_names, patches.iter().map(|patch| &patch.name))?;
        let mut build_directory = BuildDirectory::new(plan, patch_options)?;
        build_directory.build_unpatched_target()?;
        let runner = MutantRunner::start_control_session(build_directory.clone_plan(), request)?;
        for patch in &patches {
            let mutant = Mutant::new(&patch.name, patch.description.clone());
            let evaluated_mutant = if request.equivalent_names.contains(&patch.name) {
                Mutant { state: MutantState::Equivalent, ..mutant }
            } else {
                build_directory.apply_patch(patch)?;
                match build_directory.run_build()? {
                    Some(reason) => {
                        Mutant { state: MutantState::Stillborn, detail: reason, ..mutant }
                    }
                    None => runner.evaluate_mutant(
                        mutant,
                        None,
                        patches::get_patch_survival_hint(plan),
                    )?,
                }
            };
            record_mutant(evaluated_mutant, patches.len());
        }
        build_directory.build_unpatched_target()?;
        runner.verify_target()?;
    } else {
        let faults = faults::list_faults(plan);
        validate_mutant_names(
            &request.equivalent_names,
            faults.iter().map(|fault| fault.format_name()),
        )?;
        let runner = MutantRunner::start_control_session(plan.clone(), request)?;
        for fault in &faults {
            let mutant = Mutant::new(&fault.format_name(), String::new());
            let evaluated_mutant = if request.equivalent_names.contains(&mutant.name) {
                Mutant { state: MutantState::Equivalent, ..mutant }
            } else {
                runner.evaluate_mutant(
                    mutant,
                    Some(Arc::new(fault.clone())),
                    fault.format_survival_hint(plan),
                )?
            };
            record_mutant(evaluated_mutant, faults.len());
        }
        runner.verify_target()?;
    }
    Ok(MutationScore::new(plan, mutants))
}

fn validate_mutant_names<S: AsRef<str>>(
    requested_names: &[String],
    known_names: impl Iterator<Item = S>,
) -> crate::Result<()> {
    let known_names: Vec<S> = known_names.collect();
    let unknown_name = requested_names
        .iter()
        .find(|name| !known_names.iter().any(|known_name| known_name.as_ref() == *name));
    unknown_name.map_or(Ok(()), |name| Err(Error::from_unknown_name("mutant", name, &known_names)))
}
