//! Opens a session: a new one, or a stored one at the case where it stopped.

use std::rc::Rc;
use std::sync::Arc;

use super::case_generator::CaseGenerator;
use super::context::SessionContext;
use super::current_case::present_next_case;
use super::engine::Session;
use super::metadata::{create_session_info, resolve_build_label};
use super::persistence_probe::build_persistence_probe;
use super::query::{check_plan_name_conflict, list_evidence_scopes, load_stored_plan};
use super::recheck::load_recheck_contexts;
use super::resume::restore_session_from_records;
use super::retry::load_pending_retries;
use super::scheduler::AnyScheduler;
use super::state::unique_values::has_unique_field;
use crate::model::error::{Error, Result};
use crate::model::ids::shorten_id;
use crate::model::job::{Job, Options, Task};
use crate::model::provenance::Origin;
use crate::model::seed::Seed;
use crate::model::session::{SessionInfo, SessionKind};
use crate::plan::Plan;
use crate::store::{Change, EvidenceScope, Store};

impl Session {
    /// Commits a new session of `plan` to `store`. No case is sent yet.
    pub fn start_session(store: Store, plan: Plan, task: Task, options: Options) -> Result<Self> {
        // A replay of a stored plan uses that plan's records in any directory, so its name cannot
        // conflict.
        let is_stored_plan = match &task {
            Task::Replay { session, .. } => {
                options.has_target_override
                    || store.get_snapshot(session)?.text == plan.source.text()
            }
            _ => false,
        };
        if !is_stored_plan {
            check_plan_name_conflict(&store, &plan)?;
        }
        let plan = apply_timeout(plan, &options);
        let seed = match (&task, options.seed) {
            (Task::Replay { session, .. }, _) => Some(store.get_session(session)?.seed),
            (Task::Explore, None) => find_continuation_seed(&store, &plan)?,
            (_, seed) => seed,
        };
        let info = create_session_info(&plan, choose_session_kind(&plan, &task), seed, &options)?;
        let job = build_job(&store, &info, &plan, task, options)?;
        let evidence_scopes = list_evidence_scopes(&plan);
        store.begin_session(&info, plan.source.snapshot(), &job, &evidence_scopes)?;
        Self::from_context(SessionContext::new(store, info, plan, job), evidence_scopes)
    }

    /// Reopens a session at the case where it stopped. `name` is a prefix of its id, or `last`.
    pub fn resume_session(store: Store, name: &str) -> Result<Self> {
        let mut info = store.get_session(name)?;
        let (plan, job) = (load_stored_plan(&store, &info.id)?, store.get_job(&info.id)?);
        check_session_resumable(&info, &plan, &job.options)?;
        if info.end_reason.take().is_some() {
            store.record_changes(&info.id, &[Change::End(None)])?;
        }
        let plan = apply_timeout(plan, &job.options);
        let evidence_scopes = list_evidence_scopes(&plan);
        Self::from_context(SessionContext::new(store, info, plan, job), evidence_scopes)
    }

    fn from_context(context: SessionContext, evidence_scopes: Vec<EvidenceScope>) -> Result<Self> {
        let scheduler = AnyScheduler::new(&context)?;
        let mut session = Self { context: Rc::new(context), scheduler, evidence_scopes };
        restore_session_from_records(&session.context, session.scheduler.as_dyn())?;
        if session.is_manual() {
            present_next_case(&session.context, session.scheduler.as_dyn())?;
        }
        Ok(session)
    }
}

fn apply_timeout(mut plan: Plan, options: &Options) -> Arc<Plan> {
    if let Some((target, timeout)) = plan.target.as_mut().zip(options.timeout) {
        target.set_timeout(timeout);
    }
    Arc::new(plan)
}

fn choose_session_kind(plan: &Plan, task: &Task) -> SessionKind {
    match task {
        Task::Explore if plan.target.is_some() => SessionKind::Run,
        Task::Explore => SessionKind::Manual,
        Task::Recheck | Task::Replay { .. } | Task::Mutant { .. } => SessionKind::Replay,
        Task::Search(_) => SessionKind::Search,
    }
}

/// Returns the seed that continues the draws of the plan's last session. If that session drew
/// nothing, the seed would repeat its unique values, so one draw is skipped.
fn find_continuation_seed(store: &Store, plan: &Plan) -> Result<Option<Seed>> {
    let Some(seed) = store.compute_next_seed(&plan.metadata.name)? else { return Ok(None) };
    let is_used = has_unique_field(plan)
        && store
            .list_sessions()?
            .iter()
            .any(|info| info.plan == plan.metadata.name && info.seed == seed);
    Ok(Some(Seed { start: seed.start + u64::from(is_used), ..seed }))
}

/// Copies into the job all that `task` reads from other sessions, so that later changes to the store
/// cannot alter the cases of a resumed session.
fn build_job(
    store: &Store,
    info: &SessionInfo,
    plan: &Arc<Plan>,
    task: Task,
    options: Options,
) -> Result<Job> {
    let generator = CaseGenerator::new(plan.clone(), info.seed, &options);
    let failed_on_build_ids = store.list_findings_on_build(&plan.metadata.name, &info.build)?;
    let mut job = Job { task, options, failed_on_build_ids, ..Job::default() };
    if !matches!(job.task, Task::Mutant { .. }) {
        job.findings = store.list_findings(Some(&plan.metadata.name))?;
    }
    if matches!(job.task, Task::Explore | Task::Recheck) {
        job.recheck_contexts = load_recheck_contexts(store, plan, &job.findings)?;
        job.persistence_probe =
            build_persistence_probe(store, info, plan, generator.generate_baseline(1)?)?;
    }
    if job.task == Task::Explore && job.options.includes_origin(Origin::Random) {
        job.pending_retries = load_pending_retries(store, info, plan, &generator)?;
    }
    Ok(job)
}

fn check_session_resumable(info: &SessionInfo, plan: &Plan, options: &Options) -> Result<()> {
    let build_error = |reason: &str, help: &str| {
        Error::new(format!("cannot resume session {}: {reason}", shorten_id(&info.id)))
            .with_help(help)
    };
    if info.imported {
        return Err(build_error(
            "it was imported, and can continue only in its own store",
            "`sortie replay` sends its cases again here",
        ));
    }
    if let Some(end_reason) = info.end_reason.filter(|_| info.kind != SessionKind::Manual) {
        return Err(build_error(
            &format!("it has ended ({end_reason})"),
            "`sortie run` continues from where it stopped",
        ));
    }
    match resolve_build_label(plan, options.build.as_deref())? {
        Some(build) if build != info.build => Err(build_error(
            &format!("it tested the build {}, and the build is now {build}", info.build),
            "start a new session: it continues from where this one stopped",
        )),
        _ => Ok(()),
    }
}
