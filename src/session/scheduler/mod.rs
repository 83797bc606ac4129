//! Chooses the scheduler of a session. A scheduler decides only the order of the cases.

mod automatic;
pub mod interface;
pub mod manual;
mod replay;
mod scripted;

use super::context::SessionContext;
use super::policy::Mode;
use crate::model::error::Result;
use interface::Scheduler;
use manual::ManualScheduler;
use scripted::ScriptedScheduler;

/// The scheduler that a session owns.
pub enum AnyScheduler {
    Scripted(ScriptedScheduler),
    Manual(Box<ManualScheduler>),
}

impl AnyScheduler {
    /// Creates a scheduler that must be rewound before its first case.
    pub fn new(context: &SessionContext) -> Result<Self> {
        Ok(match context.policy.mode {
            Mode::Automatic | Mode::ManualScripted => Self::Scripted(ScriptedScheduler::default()),
            Mode::ManualExploration => Self::Manual(Box::new(ManualScheduler::new(context)?)),
        })
    }

    pub fn as_dyn(&mut self) -> &mut dyn Scheduler {
        match self {
            Self::Scripted(scheduler) => scheduler,
            Self::Manual(scheduler) => scheduler.as_mut(),
        }
    }
}
