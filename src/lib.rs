//! Generates seeded test data from equivalence partitions, and decodes the strings that fail.
//!
//! ```
//! let (text, seed) = sortie::generate::fresh_text()?;
//! // Log the seed: it gives the same text on every platform and in every release.
//! assert_eq!(text, sortie::generate::text(seed)?);
//! println!("seed {seed}: {}", sortie::unicode::display(&text));
//! # Ok::<(), sortie::Error>(())
//! ```
//!
//! [`generate`] produces text, numbers, dates and pattern matches, which an [`expression`] can
//! filter. [`unicode`] names, measures, encodes and escapes any text. Both operate on the exact
//! bytes of a [`Value`], because test text may be intentionally ill-formed.

#![warn(missing_docs)]

pub mod expression;
pub mod generate;
pub mod unicode;

mod design;
mod harness;
mod isolate;
mod mutate;
mod platform;
mod table;
mod textfile;
mod tui;

// These modules are public for the binary, tests and benchmarks. They are not part of the library
// API.
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod evidence;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod plan;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod session;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod target;

#[doc(inline)]
pub use model::error::{Error, Result};
#[doc(inline)]
pub use model::value::{self, Kind, Value};
