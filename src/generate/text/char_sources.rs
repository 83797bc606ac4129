//! The character sets and cluster sources of a text partition.

use std::sync::OnceLock;

use super::alphabet::Alphabet;
use super::cluster_source::ClusterSource;
use super::emoji::EmojiSequences;
use super::form::{JOINING_CHARS, LEADING_JAMO};
use super::padder::{LengthPadder, select_nonce_digits};
use super::pools;
use crate::generate::generator::hash_char_sets;
use crate::generate::spec::{Mix, Style, TextSpec};
use crate::model::error::Result;
use crate::unicode::{CharSet, Unit};

#[derive(Debug)]
pub(super) struct CharacterSources {
    /// All characters that a member can contain.
    pub chars: CharSet,
    /// The subset of `chars` whose length and normalization do not depend on adjacent characters.
    pub stable_chars: CharSet,
    pub padder: LengthPadder,
    /// Each string is generated from one group. Only `Mix::Single` has several groups.
    pub groups: Vec<SourceGroup>,
    /// The hash of the pools, for use in the partition's definition.
    pub digest: String,
    nonce_digits: OnceLock<Vec<char>>,
}

#[derive(Debug)]
pub(super) struct SourceGroup {
    pub source: ClusterSource,
    pub padder: LengthPadder,
}

impl CharacterSources {
    pub fn new(spec: &TextSpec) -> Result<(Self, Mix)> {
        let (pools, mix) = match spec.style {
            Some(Style::Emoji) => (
                vec![
                    EmojiSequences::collect_chars()
                        .difference(&pools::collect_excluded_chars(spec)?),
                ],
                Mix::Uniform,
            ),
            Some(Style::Every) => {
                pools::resolve_pools(&TextSpec { mix: Some(Mix::Uniform), ..spec.clone() })?
            }
            _ => pools::resolve_pools(spec)?,
        };
        let marks = select_stacked_marks(spec, &pools)?;
        let unit = spec.unit.unwrap_or_default();
        let unstable_chars = find_unstable_chars(spec);
        let collect_chars = |pools: &[CharSet]| {
            let chars: CharSet = pools.iter().chain([&marks]).cloned().collect();
            let normalized_chars = spec.form.map(|form| form.normalize_set(&chars));
            normalized_chars.unwrap_or(chars)
        };
        let chars = collect_chars(&pools).difference(&pools::collect_excluded_chars(spec)?);
        let stable_chars = chars.difference(&unstable_chars);
        let padder = LengthPadder::new(&stable_chars, unit);
        let mut groups = Vec::new();
        for pools in pools.chunks(if mix == Mix::Single { 1 } else { pools.len() }) {
            let padder = match mix {
                Mix::Single => {
                    LengthPadder::new(&collect_chars(pools).intersection(&stable_chars), unit)
                }
                _ => padder.clone(),
            };
            groups.extend(
                build_source(spec.style, pools, &marks)?
                    .map(|source| SourceGroup { source, padder }),
            );
        }
        let digest = hash_char_sets(pools.iter().chain([&chars]));
        Ok((
            Self { chars, stable_chars, padder, groups, digest, nonce_digits: OnceLock::new() },
            mix,
        ))
    }

    pub fn get_nonce_digits(&self) -> &[char] {
        self.nonce_digits.get_or_init(|| select_nonce_digits(&self.stable_chars))
    }
}

/// Returns the characters that cannot be used as padding under `spec`.
fn find_unstable_chars(spec: &TextSpec) -> CharSet {
    match (spec.style, spec.unit, spec.form) {
        (Some(Style::Emoji), ..) => EmojiSequences::new().presentation_chars.complement(),
        (_, Some(Unit::Graphemes), _) => JOINING_CHARS.clone(),
        (_, _, Some(_)) => JOINING_CHARS.difference(&LEADING_JAMO),
        _ => CharSet::default(),
    }
}

/// Returns the combining marks for `Style::Stacked`: those in `pools` if `spec.chars` is set and
/// there are any, otherwise the Combining Diacritical Marks.
fn select_stacked_marks(spec: &TextSpec, pools: &[CharSet]) -> Result<CharSet> {
    if spec.style != Some(Style::Stacked) {
        return Ok(CharSet::default());
    }
    let requested_chars: CharSet = pools.iter().filter(|_| spec.chars.is_some()).cloned().collect();
    let requested_marks = requested_chars.intersection(&CharSet::named("combining")?);
    Ok(if requested_marks.is_empty() {
        CharSet::from_ranges([0x300..=0x34E, 0x350..=0x36F])
    } else {
        requested_marks
    })
}

fn build_source(
    style: Option<Style>,
    pools: &[CharSet],
    marks: &CharSet,
) -> Result<Option<ClusterSource>> {
    Ok(match style {
        Some(Style::Emoji) => Some(ClusterSource::Emoji(EmojiSequences::new())),
        Some(Style::Stacked) => {
            ClusterSource::new_stacked(pools, marks, &CharSet::named("combining")?)
        }
        Some(Style::MixedDirection) => Some(ClusterSource::new_mixed_direction(pools)?),
        _ => Alphabet::new(pools.to_vec()).map(ClusterSource::Simple),
    })
}
