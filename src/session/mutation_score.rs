//! Stores a mutation score as a separate session.

use super::metadata::create_session_info;
use super::query::MUTATION_ATTRIBUTE;
use crate::model::error::Result;
use crate::model::job::{Job, Options};
use crate::model::session::{EndReason, SessionInfo, SessionKind};
use crate::plan::Plan;
use crate::store::{Change, SessionAttribute, Store};

/// Records `score` in a session that has no cases, and so is evidence for no partition.
pub fn record_mutation_score(
    store: &Store,
    plan: &Plan,
    options: &Options,
    score: SessionAttribute,
) -> Result<()> {
    let info = create_session_info(plan, SessionKind::Mutate, options.seed, options)?;
    let info = SessionInfo { end_reason: Some(EndReason::Complete), ..info };
    let job = Job { options: options.clone(), ..Job::default() };
    store.begin_session(&info, plan.source.snapshot(), &job, &[])?;
    store.record_changes(&info.id, &[Change::Attribute(MUTATION_ATTRIBUTE.into(), score)])
}
