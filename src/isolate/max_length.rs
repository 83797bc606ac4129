//! Finds the maximum length that a field accepts, without an initial failure.

use super::oracle::{Oracle, ProbeOutcome};
use super::probe::{Prober, TextSearch};
use super::space::{SearchSpace, encode_value};
use crate::generate::Domain;
use crate::model::bisect::{bisect_range_async, count_bisection_probes};
use crate::model::value::Value;
use crate::unicode::Unit;

/// Maximum probed length, in code points.
const MAX_LENGTH: usize = 1 << 20;
/// Factor by which the probed length grows until a probe does not pass.
const GROWTH_FACTOR: usize = 4;

/// The longest value that was accepted.
#[derive(Debug, Clone, PartialEq)]
pub struct MaxLengthResult {
    /// The accepted value.
    pub value: Value,
    /// The length of `value` in `unit`, or in code points if `unit` is `None`.
    pub length: usize,
    /// The unit of the limit, if the partition's characters can distinguish it.
    pub unit: Option<Unit>,
    /// Whether a value one character longer was rejected. If false, no longer value could be
    /// tested.
    pub is_limited: bool,
}

/// Returns the longest padding text that `oracle` passes, using the characters of `domain` but
/// ignoring its maximum length. Returns `None` if `domain` is not text or its shortest padding text
/// does not pass.
pub async fn find_max_length(domain: &Domain, oracle: &mut impl Oracle) -> Option<MaxLengthResult> {
    let space = SearchSpace::new(domain)?;
    // The partition's declared maximum length is the most likely limit.
    let declared_length = space.count_free_slots(&[], space.padding_atom).min(MAX_LENGTH);
    let mut accepted_length = space.pad_text_end(&[space.padding_atom]).len();
    let prober = Prober::new(oracle, encode_value(&space.build_padding(accepted_length)));
    let mut search = TextSearch::new(space.with_max_length(MAX_LENGTH), prober);
    if !search.is_passing(&search.space.build_padding(accepted_length)).await {
        return None;
    }
    while accepted_length < MAX_LENGTH {
        let next_length =
            if accepted_length < declared_length { declared_length } else { MAX_LENGTH };
        let next_length = if accepted_length == declared_length {
            declared_length + 1
        } else {
            next_length.min(GROWTH_FACTOR * accepted_length.max(16))
        };
        search.prober.set_remaining_probe_count(count_bisection_probes(next_length as u128));
        if search.is_passing(&search.space.build_padding(next_length)).await {
            accepted_length = next_length;
            continue;
        }
        let is_passing =
            async |length| search.is_passing(&search.space.build_padding(length)).await;
        accepted_length = bisect_range_async(next_length, accepted_length, is_passing).await;
        break;
    }
    let (text, longer_text) = (
        search.space.build_padding(accepted_length),
        search.space.build_padding(accepted_length + 1),
    );
    let is_limited = search.probe_text(&longer_text).await != ProbeOutcome::Unknown;
    let threshold = if is_limited {
        search.find_threshold(longer_text, Some(text.clone())).await
    } else {
        None
    };
    let unit = threshold.as_ref().and_then(|threshold| threshold.unit);
    let value =
        encode_value(&threshold.and_then(|threshold| threshold.shorter_text).unwrap_or(text));
    Some(MaxLengthResult {
        length: unit.unwrap_or_default().measure(value.bytes()),
        value,
        unit,
        is_limited,
    })
}
