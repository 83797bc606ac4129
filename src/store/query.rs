//! Reads the rows of a query.

use rusqlite::{Connection, Params, Row};

use crate::model::error::Result;

/// Runs `sql`, and converts every row with `read_row`.
pub(super) fn query_all_rows<T>(
    connection: &Connection,
    sql: &str,
    params: impl Params,
    read_row: impl FnMut(&Row) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    let mut statement = connection.prepare_cached(sql)?;
    Ok(statement.query_map(params, read_row)?.collect::<rusqlite::Result<_>>()?)
}

/// Declares a struct from a list of `field: Type = "SQL expression"`. `COLUMNS` selects the
/// expressions, and `from_row` reads them in the same order, starting at `first_index`.
macro_rules! row_struct {
    ($vis:vis struct $name:ident {
        $first_field:ident: $first_type:ty = $first_sql:literal,
        $($field:ident: $type:ty = $sql:literal,)*
    }) => {
        $vis struct $name {
            $first_field: $first_type,
            $($field: $type,)*
        }

        impl $name {
            $vis const COLUMNS: &str = concat!($first_sql $(, ", ", $sql)*);

            fn from_row(row: &rusqlite::Row, first_index: usize) -> rusqlite::Result<Self> {
                let mut index = first_index;
                Ok(Self {
                    $first_field: row.get(index)?,
                    $($field: { index += 1; row.get(index)? },)*
                })
            }
        }
    };
}
pub(super) use row_struct;
