//! Typed identifiers, so that the id of one kind of object cannot be passed as another.

use std::fmt;
use std::sync::Arc;

use crate::model::error::{Error, Result};

/// Declares an immutable string type that is cheap to clone and dereferences to `str`.
macro_rules! string_id {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text.into())
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::borrow::Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<[u8]> for $name {
            fn as_ref(&self) -> &[u8] {
                self.0.as_bytes()
            }
        }

        impl PartialEq<&str> for $name {
            fn eq(&self, other: &&str) -> bool {
                self.as_str() == *other
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

string_id! {
    /// Identifies a session in every store: 16 random hexadecimal digits.
    SessionId
}

string_id! {
    /// Identifies a finding in every store: 16 hexadecimal digits, derived from its cause.
    FindingId
}

string_id! {
    /// Identifies a partition within its plan: `FIELD.PARTITION`.
    PartitionId
}

impl PartitionId {
    pub fn new(field_name: &str, partition_name: &str) -> Self {
        format!("{field_name}.{partition_name}").into()
    }

    /// Returns the name of the field, which never contains a dot.
    pub fn get_field_name(&self) -> &str {
        self.split_names().0
    }

    /// Returns the name of the partition within its field.
    pub fn get_short_name(&self) -> &str {
        self.split_names().1
    }

    fn split_names(&self) -> (&str, &str) {
        self.0.split_once('.').unwrap_or(("", &self.0))
    }
}

/// Generates a random id that is unique among all stores.
pub fn generate_id() -> Result<String> {
    let bits =
        getrandom::u64().map_err(|error| Error::new(format!("cannot generate an id: {error}")))?;
    Ok(format!("{bits:016x}"))
}

/// Returns whether `text` is 16 lower-case hexadecimal digits.
pub fn is_id(text: &str) -> bool {
    text.len() == 16 && text.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
}

/// Returns the prefix of `id` that is displayed to users.
pub fn shorten_id(id: &str) -> &str {
    id.get(..8).unwrap_or(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_partition_id_splits_at_its_first_dot() {
        let id = PartitionId::new("browser", "v1.2");
        assert_eq!(
            (id.as_str(), id.get_field_name(), id.get_short_name()),
            ("browser.v1.2", "browser", "v1.2")
        );
    }
}
