//! Searches that minimize a failing input and determine its cause.
//!
//! Each search is an `async fn` that submits one candidate at a time to an [`Oracle`] and does no
//! I/O. No async runtime is needed: the caller polls the future and supplies each outcome, from an
//! automated target or a manual tester.

mod alignment;
mod batch_size;
mod cause;
mod characters;
mod classes;
mod explain;
mod hypothesis;
mod length;
mod max_length;
mod merge;
mod minimize;
mod oracle;
mod ordered;
mod probe;
mod reduce;
mod space;
mod sweep;
#[cfg(test)]
mod tests;
mod units;
mod value_order;
mod wording;

use crate::model::cause::Cause;
pub use max_length::{MaxLengthResult, find_max_length};
pub use oracle::{Oracle, ProbeOutcome, SearchProgress};
pub use reduce::minimize_fields;
pub use sweep::{SweepResult, sweep_characters};
pub use value_order::ValueOrder;

use itertools::Itertools;

use crate::generate::{Domain, Shape};
use crate::model::value::Value;
use probe::{Prober, TextSearch};
use space::{Atom, SearchSpace};

/// The minimal failing input that was observed, and its cause.
#[derive(Debug, Clone, PartialEq)]
pub struct IsolationResult {
    /// The failing text with the fewest bytes, or the number or date at the threshold.
    pub minimal: Value,
    /// The cause that the probe outcomes support.
    pub cause: Cause,
}

/// Minimizes and explains `failing_value`, which the caller has confirmed to fail. Candidates stay
/// inside `domain`, and none is tested twice.
pub async fn isolate_failure(
    failing_value: &Value,
    domain: &Domain,
    oracle: &mut impl Oracle,
) -> IsolationResult {
    isolate_excluding_causes(failing_value, domain, &[], oracle).await
}

/// Runs [`isolate_failure`] for a failure whose minimization converged on another fault. Text
/// candidates that `known_causes` cover are skipped during minimization, and a number or date stays
/// within the failing range that contains it.
pub async fn isolate_excluding_causes(
    failing_value: &Value,
    domain: &Domain,
    known_causes: &[Cause],
    oracle: &mut impl Oracle,
) -> IsolationResult {
    let excluded_causes =
        known_causes.iter().filter(|cause| !cause.covers(failing_value, domain)).collect_vec();
    let mut prober = Prober::new(oracle, failing_value.clone());
    prober.record_known_failure(failing_value);
    let Some(mut space) = SearchSpace::from_failing_value(failing_value, domain) else {
        return match (domain.get_shape(), domain.find_rank(failing_value)) {
            (Shape::Ordered { len }, Some(rank)) if excluded_causes.is_empty() => {
                ordered::isolate_threshold(&mut prober, domain, len, rank).await
            }
            (Shape::Ordered { len }, Some(rank)) => {
                ordered::isolate_enclosing_range(&mut prober, domain, len, rank).await
            }
            _ => None,
        }
        .unwrap_or_else(|| IsolationResult {
            minimal: failing_value.clone(),
            cause: Cause::from_value(failing_value),
        });
    };
    let is_non_triggering =
        |atom: &Atom| !excluded_causes.iter().any(|cause| cause.is_triggered_by(*atom));
    let non_triggering_atom = [space.padding_atom]
        .into_iter()
        .chain(space.iter_other_padding_atoms())
        .find(is_non_triggering);
    space.padding_atom = non_triggering_atom.unwrap_or(space.padding_atom);
    let mut search = TextSearch { space, prober, excluded_causes };
    let (text, cause) = search.isolate_text(space::decode_atoms(failing_value.bytes())).await;
    let cause = search.prober.reconcile_cause(cause, domain);
    IsolationResult { minimal: space::encode_value(&text), cause }
}
