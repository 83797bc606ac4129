//! The queue of charters, which a lead adds to and testers take from.

use rusqlite::{Connection, params};

use super::clock::{get_timestamp, get_timestamp_after};
use super::connection::Store;
use super::entity::{Charter, CharterStage};
use super::query::query_all_rows;
use super::row_ids::{IdTable, resolve_id_prefix};
use crate::model::error::{Error, Result};
use crate::model::ids::shorten_id;
use crate::model::session::SessionInfo;

/// Inserts `charter`, or replaces an older version of it.
pub(super) fn upsert_charter(connection: &Connection, charter: &Charter) -> Result<()> {
    let Charter { id, text, plan, tester, author, stage, session, queued_at, changed_at } = charter;
    let sql = "INSERT INTO charters VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
               ON CONFLICT DO UPDATE SET (tester, stage, session, changed) =
                   (excluded.tester, excluded.stage, excluded.session, excluded.changed)
               WHERE excluded.changed > changed";
    let mut statement = connection.prepare_cached(sql)?;
    statement
        .execute(params![id, text, plan, tester, author, stage, session, queued_at, changed_at])?;
    Ok(())
}

fn update_stage(connection: &Connection, charter: Charter, stage: CharterStage) -> Result<Charter> {
    let changed_at = get_timestamp_after(Some(charter.changed_at));
    let charter = Charter { stage, changed_at, ..charter };
    upsert_charter(connection, &charter)?;
    Ok(charter)
}

/// Links a new session to a charter with the same text: one that its tester took, else a queued one.
pub(super) fn link_charter(connection: &Connection, info: &SessionInfo) -> Result<()> {
    let sql = "UPDATE charters SET stage = 'taken', tester = ?2, session = ?3, changed = max(?4, changed + 1)
               WHERE uid = (SELECT uid FROM charters
                            WHERE text = ?1 AND session IS NULL AND (stage = 'queued' OR stage = 'taken' AND tester = ?2)
                            ORDER BY stage DESC, tester IS NOT ?2, queued LIMIT 1)";
    connection.execute(sql, params![info.charter, info.tester, info.id, get_timestamp()])?;
    Ok(())
}

impl Store {
    /// Returns every charter, oldest first.
    pub fn list_charters(&self) -> Result<Vec<Charter>> {
        let sql = "SELECT uid, text, plan, tester, author, stage, session, queued, changed FROM charters ORDER BY queued, rowid";
        query_all_rows(self.get_connection(), sql, [], |row| {
            let (id, text, plan, tester, author, stage, session, queued_at, changed_at) =
                row.try_into()?;
            Ok(Charter { id, text, plan, tester, author, stage, session, queued_at, changed_at })
        })
    }

    /// Adds `charter` to the queue.
    pub fn queue_charter(&self, charter: &Charter) -> Result<()> {
        self.run_write_transaction(|connection| upsert_charter(connection, charter))
    }

    /// Assigns to `tester` the charter whose id starts with `prefix` or, without `prefix`, the
    /// oldest that is available to them.
    pub fn take_charter(&self, prefix: Option<&str>, tester: &str) -> Result<Charter> {
        self.run_write_transaction(|connection| {
            let charter = match prefix {
                Some(prefix) => self.get_charter(prefix)?,
                None => self.get_oldest_available_charter(tester)?,
            };
            if charter.stage != CharterStage::Queued {
                let (id, stage) = (shorten_id(&charter.id), charter.stage);
                let owner = charter.tester.as_ref().filter(|_| stage == CharterStage::Taken);
                let suffix = owner.map(|owner| format!(" by {owner}")).unwrap_or_default();
                return Err(Error::new(format!("charter {id} has been {stage}{suffix}")));
            }
            let charter = Charter { tester: Some(tester.to_owned()), ..charter };
            update_stage(connection, charter, CharterStage::Taken)
        })
    }

    /// Removes the charter whose id starts with `prefix` from the queue.
    pub fn drop_charter(&self, prefix: &str) -> Result<Charter> {
        self.run_write_transaction(|connection| {
            update_stage(connection, self.get_charter(prefix)?, CharterStage::Dropped)
        })
    }

    fn get_charter(&self, prefix: &str) -> Result<Charter> {
        let id = resolve_id_prefix(self.get_connection(), IdTable::Charters, prefix)?;
        let charter = self.list_charters()?.into_iter().find(|charter| charter.id == id);
        charter.ok_or_else(|| Error::new(format!("there is no charter {id}")))
    }

    fn get_oldest_available_charter(&self, tester: &str) -> Result<Charter> {
        self.list_charters()?
            .into_iter()
            .find(|charter| charter.is_available_to(tester))
            .ok_or_else(|| {
                Error::new(format!("no queued charter is available to {tester}"))
                    .with_help("`sortie charter` lists the queue")
            })
    }
}
