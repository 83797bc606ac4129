//! Resolves the scripts, character class and flags of a text spec to character pools.

use itertools::Itertools;

use super::alphabet::MAX_POOLS;
use crate::generate::class::select_requested_chars;
use crate::generate::spec::{Mix, TextSpec};
use crate::model::error::{Error, Result};
use crate::unicode::{CharSet, NamedSet, SetKind, list_named_sets};

/// Returns the characters that the `combining`, `astral` and `netbios` flags of `spec` exclude.
pub(super) fn collect_excluded_chars(spec: &TextSpec) -> Result<CharSet> {
    let mut excluded_chars = CharSet::default();
    if spec.combining == Some(false) {
        excluded_chars = excluded_chars.union(&CharSet::named("combining")?);
    }
    if spec.astral == Some(false) {
        excluded_chars = excluded_chars.union(&CharSet::from_ranges([0x1_0000..=char::MAX.into()]));
    }
    if spec.netbios == Some(false) {
        excluded_chars = excluded_chars.union(&CharSet::named("netbios-reserved")?);
    }
    Ok(excluded_chars)
}

/// Returns the pools of `spec` in canonical order, and the effective mix. `Mix::Uniform` has one
/// pool.
pub(super) fn resolve_pools(spec: &TextSpec) -> Result<(Vec<CharSet>, Mix)> {
    let mut requested_sets = Vec::new();
    for name in &spec.scripts {
        requested_sets.extend(
            NamedSet::find_by_name(name.trim())?
                .list_component_sets()
                .iter()
                .map(|set| set.to_char_set()),
        );
    }
    if let Some(class) = &spec.chars {
        requested_sets.push(select_requested_chars(CharSet::parse(class)?, class)?);
    }
    let requested_sets = match (requested_sets.as_slice(), spec.mix) {
        ([], _) => list_script_sets().map(|script| script.to_printable_subset()).collect(),
        ([set], Some(Mix::Rotate | Mix::Single)) => split_set_by_script(set),
        _ => requested_sets,
    };
    let excluded_chars = collect_excluded_chars(spec)?;
    let pools: Vec<CharSet> = (requested_sets.iter().map(|pool| pool.difference(&excluded_chars)))
        .filter(|pool| !pool.is_empty())
        .sorted_by(|a, b| {
            a.iter_ranges()
                .map(|range| range.into_inner())
                .cmp(b.iter_ranges().map(|range| range.into_inner()))
        })
        .dedup()
        .collect();
    match (pools.len(), spec.mix) {
        (0, _) => Err(Error::new("the character set is empty")
            .with_help("select other characters, or exclude fewer of them")),
        (1, _) | (_, Some(Mix::Uniform)) => Ok((vec![pools.into_iter().collect()], Mix::Uniform)),
        (..=MAX_POOLS, mix) => Ok((pools, mix.unwrap_or(Mix::Rotate))),
        (pool_count, _) => Err(Error::new(format!(
            "{pool_count} character sets are over the limit of {MAX_POOLS}"
        ))
        .with_help("select fewer sets, or use the mix `uniform`")),
    }
}

fn list_script_sets() -> impl Iterator<Item = CharSet> {
    list_named_sets().iter().filter(|set| set.kind == SetKind::Script).map(NamedSet::to_char_set)
}

/// Splits `set` into one subset per script and one subset of unprintable characters.
fn split_set_by_script(set: &CharSet) -> Vec<CharSet> {
    let unprintable_chars = CharSet::printable().complement();
    list_script_sets().chain([unprintable_chars]).map(|script| script.intersection(set)).collect()
}
