//! The sentence that users read for an explanation. No id or logic depends on it.

use std::fmt;

use itertools::Itertools;

use super::explanation::Explanation;
use crate::unicode::display;

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Untriaged => f.write_str("not minimized yet"),
            Self::Cause(cause) => write!(f, "{cause}"),
            Self::Combination { partitions, causes } => {
                write!(f, "Fails on {}", partitions.iter().map(display).join(" with "))?;
                causes.iter().try_for_each(|(partition, cause)| {
                    write!(f, ". In {}: {cause}", display(partition))
                })
            }
            Self::Transition { from: from_state, action, to: to_state } => {
                let (from_state, to_state) = (display(from_state), display(to_state));
                match action.as_str() {
                    "" => write!(f, "Fails on the way from {from_state} to {to_state}"),
                    _ => write!(
                        f,
                        "Fails at {}, on the way from {from_state} to {to_state}",
                        display(action)
                    ),
                }
            }
            Self::WholeInput => {
                f.write_str("Fails on this input, which has no single field to minimize")
            }
            Self::Flaky { failure_count, attempt_count } => {
                write!(
                    f,
                    "flaky: the same input failed in {failure_count} of {attempt_count} tries"
                )
            }
        }
    }
}
