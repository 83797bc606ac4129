//! A tester's settings for one session, which a resumed session restores.

use serde::{Deserialize, Serialize};

use super::context::SessionContext;
use crate::model::error::Result;
use crate::model::ids::PartitionId;

/// The name of the session attribute that stores the preferences. It has data and no text.
const PREFERENCES_ATTRIBUTE: &str = "habits";

/// The settings of a tester. The serialized keys are stored data, and must not change.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TesterPreferences {
    #[serde(rename = "partition")]
    pub pinned_partition: Option<PartitionId>,
    /// Whether each new case is copied to the clipboard.
    #[serde(rename = "auto_copy")]
    pub auto_copy: bool,
}

impl TesterPreferences {
    /// Loads the session's preferences, or the defaults if it has none that can be read.
    pub fn load_preferences(context: &SessionContext) -> Result<Self> {
        let attributes = context.store.list_attributes(&context.info.id)?;
        let attribute = attributes.into_iter().find(|(name, _)| name == PREFERENCES_ATTRIBUTE);
        Ok(attribute
            .and_then(|(_, attribute)| serde_json::from_value(attribute.data).ok())
            .unwrap_or_default())
    }
}

/// Calls `apply_update` on the session's preferences, and commits them.
pub fn update_preferences(
    context: &SessionContext,
    apply_update: impl FnOnce(&mut TesterPreferences),
) -> Result<()> {
    let mut preferences = TesterPreferences::load_preferences(context)?;
    apply_update(&mut preferences);
    context.with_state(|state| {
        state.recorder.record_attribute(PREFERENCES_ATTRIBUTE, String::new(), preferences);
    });
    context.commit_changes()
}
