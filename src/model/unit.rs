//! The units in which the length of text is measured.

use schemars::JsonSchema;

use crate::model::string_enum;

string_enum! {
    /// The unit of a length.
    #[derive(Default, JsonSchema)]
    pub enum Unit {
        /// Code points.
        #[default]
        CodePoints,
        /// Bytes of UTF-8.
        Bytes,
        /// UTF-16 code units, as in Java and JavaScript.
        Utf16,
        /// Extended grapheme clusters: user-perceived characters.
        Graphemes,
    }
}
