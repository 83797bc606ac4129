//! Resolves the plan and the build that a view describes.

use std::path::Path;

use itertools::Itertools;

use crate::model::error::{Error, Result};
use crate::model::ids::shorten_id;
use crate::model::session::{SessionInfo, SessionKind};
use crate::plan::Plan;
use crate::session::query::{check_plan_name_conflict, load_stored_plan};
use crate::session::resolve_build_label;
use crate::store::Store;

/// A plan on a build.
#[derive(Debug, Clone)]
pub struct ReportSubject {
    pub plan: Plan,
    /// The build label, or `None` if the plan specifies no build and has no session.
    pub build: Option<String>,
}

/// Returns true if the session sends its plan's generated cases to the plan's target.
pub(super) fn is_exploratory(session_info: &SessionInfo) -> bool {
    matches!(session_info.kind, SessionKind::Run | SessionKind::Manual)
}

impl ReportSubject {
    /// Pairs a local `plan` with `build`. If `build` is `None`, uses the plan's build, or else the
    /// build of its last session.
    pub fn from_plan(store: &Store, plan: Plan, build: Option<&str>) -> Result<Self> {
        let label = resolve_build_label(&plan, build)?;
        let sessions: Vec<_> = store
            .list_sessions()?
            .into_iter()
            .filter(|session_info| session_info.plan == plan.metadata.name)
            .collect();
        Ok(Self { build: resolve_build(&sessions, label.as_deref()), plan })
    }

    /// Loads the plan from the file `name` or, if there is no such file, the stored plan named
    /// `name`.
    pub fn from_name(store: &Store, name: &str, build: Option<&str>) -> Result<Self> {
        let sessions = store.list_sessions()?;
        match Path::new(name).is_file() {
            false if sessions.iter().any(|session_info| session_info.plan == name) => {
                Self::from_stored_plan(store, name, build)
            }
            false if !name.contains(['/', '.']) && !sessions.is_empty() => {
                Err(Error::from_unknown_name(
                    "plan",
                    name,
                    sessions.iter().map(|session_info| &session_info.plan).unique(),
                ))
            }
            _ => {
                let plan = Plan::load(Path::new(name))?;
                check_plan_name_conflict(store, &plan)?;
                Self::from_plan(store, plan, build)
            }
        }
    }

    /// Loads every plan that has been run or opened in `store`, sorted by name.
    pub fn load_all_subjects(store: &Store, build: Option<&str>) -> Result<Vec<Self>> {
        let sessions = store.list_sessions()?;
        let names = sessions
            .iter()
            .filter(|session_info| is_exploratory(session_info))
            .map(|session_info| &session_info.plan)
            .unique()
            .sorted();
        names.map(|name| Self::from_sessions(store, &sessions, name, build)).collect()
    }

    /// Loads the plan `name` from the last session on `build`. The plan's `build` key is not
    /// evaluated, because it may be a command from an imported bundle.
    pub fn from_stored_plan(store: &Store, name: &str, build: Option<&str>) -> Result<Self> {
        Self::from_sessions(store, &store.list_sessions()?, name, build)
    }

    fn from_sessions(
        store: &Store,
        sessions: &[SessionInfo],
        name: &str,
        build: Option<&str>,
    ) -> Result<Self> {
        let sessions: Vec<_> =
            sessions.iter().filter(|session_info| session_info.plan == name).cloned().collect();
        let build = resolve_build(&sessions, build);
        let rank_session = |session_info: &&SessionInfo| {
            (
                !is_exploratory(session_info),
                Some(&session_info.build) != build.as_ref(),
                session_info.voided.is_some(),
            )
        };
        let latest_session = sessions
            .iter()
            .min_by_key(rank_session)
            .ok_or_else(|| Error::new(format!("{name} has no session")))?;
        let plan = load_stored_plan(store, &latest_session.id).map_err(|error| {
            error.with_context(format!("session {}", shorten_id(&latest_session.id)))
        })?;
        Ok(Self { plan, build })
    }
}

/// Returns the build that `label` names in `sessions` or, without `label`, the build of the newest
/// session. An unlabelled build is also named by its session's short id.
fn resolve_build(sessions: &[SessionInfo], label: Option<&str>) -> Option<String> {
    let Some(label) = label else {
        return sessions
            .iter()
            .find(|session_info| session_info.kind != SessionKind::Mutate)
            .map(|session_info| session_info.build.clone());
    };
    let unlabelled_session = sessions.iter().find(|session_info| {
        !session_info.has_build_label() && shorten_id(&session_info.id) == label
    });
    let unlabelled_session = unlabelled_session
        .filter(|_| sessions.iter().all(|session_info| session_info.build != label));
    Some(unlabelled_session.map_or(label, |session_info| session_info.build.as_str()).to_owned())
}
