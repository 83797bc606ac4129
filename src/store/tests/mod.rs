//! Tests of the store's interface.

mod bundles;
mod evidence;
mod findings;
pub(super) mod fixtures;
mod migrations;
mod recording;
