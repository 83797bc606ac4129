//! Detects faults that split a character at a buffer boundary or between two surrogates.

use super::oracle::Oracle;
use super::probe::TextSearch;
use super::space::{Atom, Text, encode_value};
use crate::model::cause::Cause;
use crate::unicode::Unit;

/// Divisors that reduce a failing offset to the first boundary of which it is a multiple.
pub(super) const SMALL_PRIMES: [usize; 6] = [2, 3, 5, 7, 11, 13];
/// Minimum plausible buffer size. A failure at a lower offset is attributed to the character's
/// position.
const MIN_BOUNDARY_OFFSET: usize = 4;

/// A character to position across a boundary, and the unit in which its length exceeds 1.
#[derive(Clone, Copy)]
struct BoundaryCharacter {
    atom: Atom,
    unit: Unit,
}

impl BoundaryCharacter {
    fn count_code_units(self) -> usize {
        self.unit.measure(encode_value(&[self.atom]).bytes())
    }
}

impl<O: Oracle> TextSearch<'_, O> {
    /// Returns the minimal text and an alignment cause if `last_atom` fails after `offset` bytes of
    /// padding only because a boundary splits it.
    pub async fn minimize_alignment(
        &mut self,
        offset: usize,
        last_atom: Atom,
    ) -> Option<(Text, Cause)> {
        if self.space.padding_atom.len_utf8() > 1 || offset < MIN_BOUNDARY_OFFSET {
            return None;
        }
        let multibyte_atom =
            (2..=last_atom.len_utf8()).find_map(|width| self.space.find_padding_atom(width))?;
        let astral_atom = self.space.find_padding_atom(4).filter(|_| last_atom.len_utf8() == 4);
        let candidates = [(Some(multibyte_atom), Unit::Bytes), (astral_atom, Unit::Utf16)];
        for (atom, unit) in candidates {
            let character = BoundaryCharacter { atom: atom?, unit };
            for boundary_offset in offset + 1
                ..offset + (BoundaryCharacter { atom: last_atom, unit }).count_code_units()
            {
                if self.is_failing(&self.build_boundary_text(character, boundary_offset)).await {
                    return self.find_first_boundary(character, boundary_offset).await;
                }
            }
        }
        None
    }

    async fn find_first_boundary(
        &mut self,
        character: BoundaryCharacter,
        failing_offset: usize,
    ) -> Option<(Text, Cause)> {
        // Only the last code unit is past the boundary, so a shift by -1 or by `code units - 1`
        // leaves the character unsplit.
        let mut boundary_offset = failing_offset;
        while boundary_offset + character.count_code_units() > failing_offset + 2
            && self.is_failing(&self.build_boundary_text(character, boundary_offset - 1)).await
        {
            boundary_offset -= 1;
        }
        for control_offset in
            [boundary_offset - 1, boundary_offset + character.count_code_units() - 1]
        {
            if !self.is_passing(&self.build_boundary_text(character, control_offset)).await {
                return None;
            }
        }
        let initial_offset = boundary_offset;
        for prime in SMALL_PRIMES {
            while boundary_offset.is_multiple_of(prime)
                && boundary_offset / prime >= MIN_BOUNDARY_OFFSET
                && self
                    .is_failing(&self.build_boundary_text(character, boundary_offset / prime))
                    .await
            {
                boundary_offset /= prime;
            }
        }
        self.prober.start_explanation_phase();
        let is_periodic = boundary_offset < initial_offset
            || self.is_failing(&self.build_boundary_text(character, 2 * boundary_offset)).await;
        let cause = Cause::Alignment {
            offset: boundary_offset,
            unit: character.unit,
            repeats: is_periodic,
        };
        Some((self.build_boundary_text(character, boundary_offset), cause))
    }

    /// Builds the shortest text in which exactly the last code unit of `character` is past
    /// `boundary_offset`.
    fn build_boundary_text(&self, character: BoundaryCharacter, boundary_offset: usize) -> Text {
        let prefix_length = (boundary_offset + 1).saturating_sub(character.count_code_units());
        let prefix = match character.unit {
            Unit::Bytes => self.space.build_padding_bytes(prefix_length, &[character.atom]),
            _ => self.space.build_padding(prefix_length),
        };
        self.space.pad_text_end(&[prefix, vec![character.atom]].concat())
    }
}
