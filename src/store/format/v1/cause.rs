//! Format 1 of a cause.

use crate::model::cause::{Cause, CharacterClass, MatchPosition, Spacing, ValueRange};
use crate::model::charset::CharSet;
use crate::model::unit::Unit;
use crate::model::value::{Kind, Value};
use crate::store::format::codec::{Stored, stored_enum, stored_names, stored_struct};

stored_names! {
    MatchPosition {
        "anywhere" => Anywhere,
        "first" => First,
        "last" => Last,
        "first-or-last" => FirstOrLast,
        "alone" => Alone,
        "throughout" => Throughout,
    }
    Spacing { "adjacent" => Adjacent, "in-order" => InOrder, "any-order" => AnyOrder }
    Unit { "code-points" => CodePoints, "bytes" => Bytes, "utf16" => Utf16, "graphemes" => Graphemes }
    Kind { "text" => Text, "number" => Number, "date" => Date }
}

stored_enum! {
    StoredCause for Cause {
        "characters" => Characters {
            "listed" => listed_chars: CharSet,
            "class" => class: Option<CharacterClass>,
            "place" => position: MatchPosition,
        },
        "sequence" => Sequence {
            "texts" => texts: Vec<Value>,
            "loose" => wildcard_indexes: Vec<usize>,
            "spacing" => spacing: Spacing,
            "place" => position: MatchPosition,
        },
        "ill-formed" => IllFormed,
        "length" => Length {
            "from" => from: usize,
            "to" => to: Option<usize>,
            "unit" => unit: Option<Unit>,
            "passes" => passing_length: Option<usize>,
        },
        "periodic" => Periodic {
            "period" => period: usize,
            "from" => from: usize,
            "to" => to: usize,
            "unit" => unit: Option<Unit>,
        },
        "alignment" => Alignment {
            "offset" => offset: usize,
            "unit" => unit: Unit,
            "repeats" => repeats: bool,
        },
        "long" => Long { "texts" => texts: Vec<Value>, "bytes" => min_byte_count: usize },
        "values" => Values(ranges: Vec<ValueRange>),
        "masked" => Masked { "cause" => cause: Box<Cause>, "by" => masking_char: Option<char> },
        "everything" => WholePartition { "members" => members: String },
        "unsettled" => Undetermined,
    }
}

stored_struct! {
    StoredCharacterClass for CharacterClass {
        "name" => name: String,
        "members" => members: CharSet,
        "tried" => tested_count: u32,
    }
}

stored_struct! {
    StoredValueRange for ValueRange {
        "kind" => kind: Kind,
        "from" => from: Value,
        "to" => to: Value,
        "and_below" => is_unbounded_below: bool,
        "and_above" => is_unbounded_above: bool,
    }
}
