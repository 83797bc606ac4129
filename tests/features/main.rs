//! End-to-end tests, with one module per feature. They are linked into a single test binary.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod architecture;
mod bundles;
mod check;
mod combine;
mod conditions;
mod decode;
mod demo;
mod destinations;
mod docs;
mod evidence;
mod findings;
mod generate;
mod golden;
mod harness;
mod history_screens;
mod isolate;
mod mutate;
mod paths;
mod plan_names;
mod recheck;
mod replay;
mod reports;
mod run;
pub mod sandbox;
mod screens;
mod status;
mod store;
mod targets;
pub mod terminal;
mod tui_flows;
mod unique_fields;
mod unsent_fields;
