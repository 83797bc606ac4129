//! Format 1 of the types that are stored as one JSON scalar.

use std::borrow::Cow;

use crate::model::charset::CharSet;
use crate::model::error::Result;
use crate::model::ids::{FindingId, PartitionId, SessionId};
use crate::model::job::Shard;
use crate::model::seed::Seed;
use crate::model::symptom::Symptom;
use crate::model::value::Value;
use crate::store::format::codec::{Stored, stored_verbatim};

stored_verbatim!(SessionId, FindingId, PartitionId, Value);

/// Implements [`Stored`] for types that are stored in the syntax in which users write them.
macro_rules! stored_as_syntax {
    ($($working:ty),*) => {$(
        impl Stored for $working {
            type Form<'a> = String;

            fn to_stored(&self) -> Self::Form<'_> {
                self.to_string()
            }

            fn from_stored(form: Self::Form<'_>) -> Result<Self> {
                form.parse()
            }
        }
    )*};
}

stored_as_syntax!(Seed, Shard, CharSet);

impl Stored for Symptom {
    type Form<'a> = Cow<'a, str>;

    fn to_stored(&self) -> Self::Form<'_> {
        self.to_key()
    }

    fn from_stored(form: Self::Form<'_>) -> Result<Self> {
        Ok(Self::from(&*form))
    }
}
