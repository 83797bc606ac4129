//! Deserializes a string, number or date in a plan as literal text, which the caller then parses.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};

/// Number of significant decimal digits that an `f64` always preserves.
const MAX_EXACT_DIGITS: usize = f64::DIGITS as usize;

/// Deserializes the next value as text. `expected` describes the valid values in the error for any
/// other type.
pub(super) fn deserialize_literal<'de, D: Deserializer<'de>>(
    deserializer: D,
    expected: &'static str,
) -> Result<String, D::Error> {
    deserializer.deserialize_any(LiteralVisitor(expected))
}

struct LiteralVisitor(&'static str);

impl<'de> Visitor<'de> for LiteralVisitor {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<String, E> {
        Ok(text.to_owned())
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<String, E> {
        Ok(number.to_string())
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<String, E> {
        Ok(number.to_string())
    }

    fn visit_i128<E: Error>(self, number: i128) -> Result<String, E> {
        Ok(number.to_string())
    }

    fn visit_u128<E: Error>(self, number: u128) -> Result<String, E> {
        Ok(number.to_string())
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<String, E> {
        let digits = number.to_string();
        if digits.replace(['-', '.'], "").trim_matches('0').len() > MAX_EXACT_DIGITS {
            return Err(E::custom(format!(
                "a decimal of more than {MAX_EXACT_DIGITS} digits loses precision as a float: put it in quotes"
            )));
        }
        Ok(digits)
    }

    /// Deserializes a TOML date, which the `toml` crate represents as a map.
    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<String, A::Error> {
        toml::value::Datetime::deserialize(MapAccessDeserializer::new(map))
            .map(|date| date.to_string())
            .map_err(|_| Error::invalid_type(Unexpected::Map, &self))
    }
}
