//! The cause of a failure: a rule that selects the failing values of one field.

use crate::model::charset::CharSet;
use crate::model::string_enum;
use crate::model::unit::Unit;
use crate::model::value::{Kind, Value};

/// A sufficient condition for a value to fail. Values that do not satisfy it may fail too.
#[derive(Debug, Clone, PartialEq)]
pub enum Cause {
    /// The value contains a character of `listed_chars`, all of which were tested, or of `class`.
    Characters { listed_chars: CharSet, class: Option<CharacterClass>, position: MatchPosition },
    /// The value contains the characters of one of `texts`. Some other characters at
    /// `wildcard_indexes` fail too.
    Sequence {
        texts: Vec<Value>,
        wildcard_indexes: Vec<usize>,
        spacing: Spacing,
        position: MatchPosition,
    },
    /// The value contains invalid UTF-8 of any kind.
    IllFormed,
    /// The length is at least `from`, and at most `to` if longer values pass. `unit` is `None` if
    /// the probes did not distinguish the units; the length is then in code points.
    /// `passing_length` is the nearest passing length below `from`.
    Length { from: usize, to: Option<usize>, unit: Option<Unit>, passing_length: Option<usize> },
    /// The length modulo `period` is between `from` and `to`.
    Periodic { period: usize, from: usize, to: usize, unit: Option<Unit> },
    /// A character spans the boundary at `offset` or, if `repeats` is set, at any multiple of
    /// `offset`.
    Alignment { offset: usize, unit: Unit, repeats: bool },
    /// The value contains one of `texts`, and is at least `min_byte_count` bytes long.
    Long { texts: Vec<Value>, min_byte_count: usize },
    /// The value is in one of these ranges of numbers, dates or listed values.
    Values(Vec<ValueRange>),
    /// `cause` applies, but some matching values pass: those that contain `masking_char`, if it is
    /// known.
    Masked { cause: Box<Cause>, masking_char: Option<char> },
    /// Every tested value of the partition fails. `members` is a hash of the partition's
    /// definition.
    WholePartition { members: String },
    /// The probes did not determine a cause.
    Undetermined,
}

/// A class of characters, inferred from a sample.
#[derive(Debug, Clone, PartialEq)]
pub struct CharacterClass {
    /// A noun phrase for a member, such as `a combining mark`. It is hashed into finding ids.
    pub name: String,
    /// All members of the class. They are stored, so that a later Unicode version does not change
    /// the finding's meaning.
    pub members: CharSet,
    /// The number of members that were tested. All of them failed.
    pub tested_count: u32,
}

string_enum! {
    /// The position in a value at which the characters cause a failure.
    pub enum MatchPosition { Anywhere, First, Last, FirstOrLast, Alone, Throughout }
}

string_enum! {
    /// The required adjacency and order of the characters of a sequence.
    pub enum Spacing { Adjacent, InOrder, AnyOrder }
}

/// An inclusive range of failing values, in the partition's notation.
#[derive(Debug, Clone, PartialEq)]
pub struct ValueRange {
    /// The kind of value that `from` and `to` represent.
    pub kind: Kind,
    /// The lowest tested value.
    pub from: Value,
    /// The highest tested value.
    pub to: Value,
    /// Whether `from` is the partition's lower limit rather than a boundary of the failure.
    pub is_unbounded_below: bool,
    /// Whether `to` is the partition's upper limit rather than a boundary of the failure.
    pub is_unbounded_above: bool,
}
