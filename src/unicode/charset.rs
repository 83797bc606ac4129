//! Implements `FromStr` for [`CharSet`], whose string form is a character class.

use std::str::FromStr;

use crate::model::charset::CharSet;
use crate::model::error::{Error, Result};

impl FromStr for CharSet {
    type Err = Error;

    fn from_str(class: &str) -> Result<Self> {
        Self::parse(class)
    }
}
