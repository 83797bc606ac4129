//! Rejects two different plan files that have the same default name in one store.
//!
//! Findings and evidence are keyed by plan name, so the passes of one plan would mark the findings
//! of the other as fixed.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::plans::compute_plan_fingerprint;
use crate::model::error::{Error, Result};
use crate::plan::{Plan, Snapshot};
use crate::store::{PlanVersion, Store};

/// Returns an error if the default name of `plan` belongs to another plan file in `store`. A plan
/// with an explicit `name` is exempt. A file that no longer exists is ignored, since it may have
/// been moved.
pub fn check_plan_name_conflict(store: &Store, plan: &Plan) -> Result<()> {
    if plan.metadata.has_explicit_name {
        return Ok(());
    }
    let Snapshot { directory, file_name: file, .. } = plan.source.snapshot();
    let plan_path = resolve_plan_path(directory.as_ref(), file);
    let mut versions_by_path = (store.list_plan_versions(&plan.metadata.name)?.into_iter())
        .into_group_map_by(|version| resolve_plan_path(version.directory.as_ref(), &version.file));
    let plan_versions = versions_by_path.remove(&plan_path).unwrap_or_default();
    let is_conflict = |(path, versions): &(&PathBuf, &Vec<PlanVersion>)| {
        // A file that is being edited may not parse, so its stored versions are compared instead.
        let Some(Ok(other_plan)) = path.is_file().then(|| Plan::load(path)) else {
            return path.is_file()
                && versions.iter().all(|version| version.text != plan.source.text());
        };
        // The findings of a renamed plan remain stored under its previous name.
        let uses_name = other_plan.metadata.name == plan.metadata.name
            || versions.iter().any(|version| version.has_open_findings);
        uses_name && !is_same_plan((plan, &plan_versions), (&other_plan, versions))
    };
    match versions_by_path.iter().filter(is_conflict).map(|(path, _)| path).min() {
        None => Ok(()),
        Some(other_path) => Err(Error::new(format!(
            "in this store, `{}` is the name of another plan: {}",
            plan.metadata.name,
            other_path.display()
        ))
        .with_help(format!(
            "set a unique `name` in the first line of {}\n\
             if the sessions stored under this name belong to this plan, write: name = {}",
            plan_path.display(),
            toml::Value::from(plan.metadata.name.as_str())
        ))),
    }
}

/// Returns the path of a plan file. Only `directory` is canonicalized: a link to a plan file is a
/// separate plan, since relative paths start from the directory of the link.
fn resolve_plan_path(directory: &Path, file_name: &str) -> PathBuf {
    directory.canonicalize().unwrap_or_else(|_| directory.to_owned()).join(file_name)
}

/// Returns whether two files, each with its stored versions, are two checkouts of one plan: they
/// define the same partitions, or they once had the same text and still have the same target.
fn is_same_plan(
    (a, a_versions): (&Plan, &[PlanVersion]),
    (b, b_versions): (&Plan, &[PlanVersion]),
) -> bool {
    let identify_target =
        |plan: &Plan| plan.target.as_ref().map(|target| target.definition().to_owned());
    let is_text_of_b = |text: &str| {
        text == b.source.text() || b_versions.iter().any(|version| version.text == text)
    };
    let had_same_text = is_text_of_b(a.source.text())
        || a_versions.iter().any(|version| is_text_of_b(&version.text));
    // Within one checkout, `./app` in two directories names two programs.
    let is_same_checkout = find_git_root(a).is_some_and(|root| Some(root) == find_git_root(b));
    !is_same_checkout
        && (compute_plan_fingerprint(a) == compute_plan_fingerprint(b)
            || (had_same_text && identify_target(a) == identify_target(b)))
}

/// Returns the root directory of the Git checkout that contains `plan`.
fn find_git_root(plan: &Plan) -> Option<PathBuf> {
    let directory = plan.source.directory.canonicalize().ok()?;
    directory.ancestors().find(|ancestor| ancestor.join(".git").exists()).map(Path::to_owned)
}
