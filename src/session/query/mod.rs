//! Read-only queries about plans and stored sessions. None of them opens a session.

mod comparison;
mod coverage;
mod plan_name;
mod plans;
mod records;
mod summary;

pub use comparison::{Difference, for_each_verdict_change, verify_cases_against_seed};
pub(super) use coverage::MUTATION_ATTRIBUTE;
pub use coverage::{Coverage, compute_coverage};
pub use plan_name::check_plan_name_conflict;
pub use plans::{
    compute_plan_fingerprint, list_evidence_scopes, load_evidence_scopes, load_stored_plan,
};
pub(super) use records::{iter_stored_records, load_stored_records};
pub use summary::Summary;
