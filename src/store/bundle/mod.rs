//! Bundles: sessions as JSON Lines, to commit, to send and to merge into another store.

mod export;
mod frame;
mod import;
mod prefetch;
mod reader;
#[cfg(test)]
mod tests;
mod version;
mod writer;

pub use export::ExportCounts;
pub use import::ImportCounts;
pub use version::is_bundle;
