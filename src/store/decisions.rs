//! Records the status that a user assigns to a finding.

use super::connection::Store;
use super::entity::{Decision, trim_nonempty_text};
use super::finding_history::{get_next_event_timestamp, insert_decision, recompute_status};
use super::row_ids::find_finding_row_id;
use crate::model::error::{Error, Result};
use crate::model::finding::{Finding, FindingStatus};

impl Store {
    /// Sets the status of the finding whose id starts with `prefix`. Without `ticket`, it keeps its
    /// current ticket.
    pub fn record_decision(
        &self,
        prefix: &str,
        status: FindingStatus,
        ticket: Option<&str>,
        author: &str,
        reason: Option<&str>,
    ) -> Result<Finding> {
        let decision = Decision {
            author: author.to_owned(),
            status,
            ticket: ticket.and_then(trim_nonempty_text),
            reason: reason.and_then(trim_nonempty_text),
        };
        self.run_write_transaction(|connection| {
            let finding = self.get_finding(prefix)?;
            let has_ticket = decision.ticket.is_some() || finding.ticket.is_some();
            if status == FindingStatus::Known && !has_ticket {
                return Err(Error::new("a known finding needs a ticket")
                    .with_help("specify the ticket with --ticket"));
            }
            if let Some(row_id) = find_finding_row_id(connection, &finding.id)? {
                let timestamp = get_next_event_timestamp(connection, row_id)?;
                insert_decision(connection, row_id, timestamp, &decision)?;
                recompute_status(connection, row_id)?;
            }
            self.get_finding(&finding.id)
        })
    }
}
