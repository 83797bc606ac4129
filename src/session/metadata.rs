//! Describes a new session: its id, build, seed and tester.

use crate::model::error::{Error, Result};
use crate::model::ids::generate_id;
use crate::model::job::Options;
use crate::model::seed::Seed;
use crate::model::session::{SessionInfo, SessionKind};
use crate::plan::Plan;
use crate::store::get_timestamp;
use crate::{target, unicode};

/// Returns the name of the tester: `SORTIE_TESTER`, else the login name.
pub fn get_tester_name() -> String {
    ["SORTIE_TESTER", "USER", "LOGNAME", "USERNAME"]
        .into_iter()
        .filter_map(|variable| std::env::var(variable).ok())
        .find(|name| !name.is_empty())
        .unwrap_or_else(|| "unknown".into())
}

/// Returns the label of the build under test: `override_label`, else the plan's, else none.
pub fn resolve_build_label(plan: &Plan, override_label: Option<&str>) -> Result<Option<String>> {
    match (override_label, &plan.build) {
        (Some(label), _) if label.trim().is_empty() => {
            Err(Error::new("the build's label is empty"))
        }
        (Some(label), _) => Ok(Some(label.to_owned())),
        (None, build) => build
            .as_ref()
            .map(|build| target::compute_build_label(build, &plan.source.directory))
            .transpose(),
    }
}

/// Creates the row of a session that starts now. If `seed` is `None`, a random seed is generated.
pub fn create_session_info(
    plan: &Plan,
    kind: SessionKind,
    seed: Option<Seed>,
    options: &Options,
) -> Result<SessionInfo> {
    let (id, started_at) = (generate_id()?, get_timestamp());
    Ok(SessionInfo {
        plan: plan.metadata.name.clone(),
        build: resolve_build_label(plan, options.build.as_deref())?.unwrap_or_else(|| id.clone()),
        id: id.into(),
        seed: seed.map_or_else(Seed::generate_random, Ok)?,
        kind,
        charter: options.charter.clone().or_else(|| plan.metadata.charter.clone()),
        areas: plan.metadata.areas.clone(),
        tester: get_tester_name(),
        tool_version: env!("CARGO_PKG_VERSION").into(),
        unicode_version: unicode::VERSION.into(),
        started_at,
        updated_at: started_at,
        end_reason: None,
        time: Default::default(),
        imported: false,
        trusted: true,
        voided: None,
    })
}
