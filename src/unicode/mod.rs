//! Unicode properties, character sets, encodings and safe display.
//!
//! Text is passed as bytes, because a test value may be intentionally ill-formed.
//!
//! ```
//! use sortie::unicode::{Unit, category, name, script};
//!
//! assert_eq!(name('Ꮍ'), "CHEROKEE LETTER MU");
//! assert_eq!((category('Ꮍ'), script('Ꮍ')), ("Lu", "Cherokee"));
//! assert_eq!(Unit::Utf16.measure("a😀".as_bytes()), 3);
//! ```

mod charset;
mod compare;
#[doc(hidden)]
pub mod decoder;
mod display;
mod encoding;
mod groups;
mod literal;
mod names;
mod properties;
pub(crate) mod regex;
mod segment;
mod sets;
#[cfg(test)]
mod tests;
mod unit;

#[doc(inline)]
pub use crate::model::{charset::CharSet, unit::Unit};
pub use display::{display, escape_and_truncate, measure_width};
pub use encoding::Encoding;
pub use names::name;
pub use properties::{category, get_block_name, is_mark, script};

pub(crate) use compare::{Difference, find_difference};
pub(crate) use display::{
    escape_message, escape_to_ascii, escape_to_ascii_and_truncate, format_escaped_json,
};
pub(crate) use encoding::{IllFormedPolicy, convert_encoding, decode_base64, decode_html};
pub(crate) use literal::{Language, format_literal};
pub(crate) use names::{describe_char, search_char_names};
pub(crate) use segment::{DecodeError, Segment, iter_segments};
pub(crate) use sets::{NamedSet, SetKind, list_named_sets};
pub(crate) use unit::iter_graphemes;

/// The Unicode version of all property data.
pub const VERSION: &str = "18.0.0";
