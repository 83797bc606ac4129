//! The catalogue of known problem values, each with the reason that it causes failures.
//!
//! No value is destructive if it is interpreted as code: none deletes or fetches anything, and
//! addresses use reserved domains.

mod ordered;
mod texts;

use crate::model::value::Kind;
pub(super) use ordered::{DATE_ENTRIES, NUMBER_ENTRIES};
pub(super) use texts::TEXT_ENTRIES;

/// One value of the catalogue.
#[derive(Debug, Clone, Copy)]
pub struct CatalogueEntry {
    /// The literal text of the value. A date is in ISO 8601 format.
    pub text: &'static str,
    /// The reason that the value causes failures.
    pub reason: &'static str,
    pub(super) placements: &'static [Placement],
}

/// The position in a string at which an entry causes failures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Placement {
    Whole,
    Prefix,
    Infix,
    Suffix,
}

const fn make_entry(
    placements: &'static [Placement],
    text: &'static str,
    reason: &'static str,
) -> CatalogueEntry {
    CatalogueEntry { text, reason, placements }
}

const fn make_whole_entry(text: &'static str, reason: &'static str) -> CatalogueEntry {
    make_entry(&[Placement::Whole], text, reason)
}

/// Yields all entries, each with the kind of partition that it applies to.
pub fn list_catalogue_entries() -> impl Iterator<Item = (Kind, CatalogueEntry)> {
    let entries_by_kind =
        [(Kind::Text, TEXT_ENTRIES), (Kind::Number, NUMBER_ENTRIES), (Kind::Date, DATE_ENTRIES)];
    entries_by_kind
        .into_iter()
        .flat_map(|(kind, entries)| entries.iter().map(move |&entry| (kind, entry)))
}
