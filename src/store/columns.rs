//! Binds working types to SQL columns, in their stored forms.

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};

use super::entity::{CharterStage, NoteKind, ReviewAction};
use super::format::codec::{Stored, StoredName, decode_json, encode_json};
use crate::model::finding::{FindingStatus, OccurrenceKind};
use crate::model::ids::{FindingId, PartitionId, SessionId};
use crate::model::observation::{Expected, Observed, Verdict};
use crate::model::provenance::Origin;
use crate::model::seed::Seed;
use crate::model::session::{EndReason, SessionKind};
use crate::model::symptom::Symptom;

/// A column of JSON text.
pub(super) struct Json<T>(pub T);

impl<T: Stored> ToSql for Json<&T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        encode_json(self.0)
            .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?
            .into_sql(column)
    }
}

impl<T: Stored> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        decode_json(value.as_bytes()?).map(Json).map_err(FromSqlError::other)
    }
}

macro_rules! name_columns {
    ($($working:ty),*) => {$(
        impl ToSql for $working {
            fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
                self.to_stored_name().to_sql(column)
            }
        }

        impl FromSql for $working {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                let name = value.as_str()?;
                Self::from_stored_name(name)
                    .ok_or_else(|| FromSqlError::Other(format!("unknown name `{name}`").into()))
            }
        }
    )*};
}

name_columns!(Origin, Expected, Observed, Verdict, SessionKind, EndReason);
name_columns!(FindingStatus, OccurrenceKind, NoteKind, ReviewAction, CharterStage);

macro_rules! id_columns {
    ($($working:ty),*) => {$(
        impl ToSql for $working {
            fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
                self.as_str().to_sql(column)
            }
        }

        impl FromSql for $working {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                value.as_str().map(Self::from)
            }
        }
    )*};
}

id_columns!(SessionId, FindingId, PartitionId);

impl ToSql for Seed {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.to_stored().into_sql(column)
    }
}

impl FromSql for Seed {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Self::from_stored(value.as_str()?.into()).map_err(FromSqlError::other)
    }
}

impl ToSql for Symptom {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.to_stored().into_owned().into_sql(column)
    }
}

impl FromSql for Symptom {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Self::from_stored(value.as_str()?.into()).map_err(FromSqlError::other)
    }
}
