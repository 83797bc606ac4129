//! Delta debugging: minimizes a failing list of items of any type.

use super::oracle::{Oracle, ProbeOutcome, SearchProgress};
use crate::model::bisect::count_bisection_probes;

/// Maximum number of candidates per reduction. Some need no oracle call, but each takes time.
const MAX_STEPS: usize = 1_000;

/// Returns a 1-minimal failing subsequence of `items`, by Zeller and Hildebrandt's ddmin. It tests
/// complements only, and needs about `2k log n` tests for `k` relevant items.
pub(super) async fn minimize_items<T: Clone>(
    mut items: Vec<T>,
    mut is_failing: impl AsyncFnMut(&[T]) -> bool,
) -> Vec<T> {
    let (mut chunk_size, mut step_count) = (items.len().div_ceil(2), 0);
    while items.len() > 1 {
        let (previous_length, mut start_index) = (items.len(), 0);
        while start_index < items.len() && chunk_size < items.len() {
            step_count += 1;
            if step_count > MAX_STEPS {
                return items;
            }
            let end_index = items.len().min(start_index + chunk_size);
            let complement = [&items[..start_index], &items[end_index..]].concat();
            if is_failing(&complement).await { items = complement } else { start_index = end_index }
        }
        if chunk_size == 1 && items.len() == previous_length {
            break;
        }
        chunk_size = chunk_size.min(items.len()).div_ceil(2);
    }
    items
}

/// Returns the subset of `differing_field_indexes` that causes a row to fail.
/// `differing_field_indexes` lists the fields whose values differ from the baseline.
///
/// A candidate lists the fields that keep the row's values. The oracle sets the other fields to
/// their baseline values, and returns `Unknown` if the resulting row is invalid.
pub async fn minimize_fields(
    differing_field_indexes: &[usize],
    oracle: &mut impl Oracle<[usize]>,
) -> Vec<usize> {
    let mut minimal_field_indexes = differing_field_indexes.to_vec();
    let mut tested_candidates: Vec<Vec<usize>> = Vec::new();
    minimize_items(differing_field_indexes.to_vec(), async |retained_field_indexes| {
        // A failing candidate is never rebuilt, because later candidates are smaller.
        if tested_candidates.iter().any(|candidate| candidate == retained_field_indexes) {
            return false;
        }
        tested_candidates.push(retained_field_indexes.to_vec());
        let remaining_probe_count = 2 * count_bisection_probes(minimal_field_indexes.len() as u128);
        oracle.report_progress(SearchProgress {
            remaining_probe_count,
            minimal_input: &minimal_field_indexes,
            is_explaining: false,
        });
        let is_failing = oracle.test_candidate(retained_field_indexes).await == ProbeOutcome::Fails;
        if is_failing {
            minimal_field_indexes = retained_field_indexes.to_vec();
        }
        is_failing
    })
    .await
}
