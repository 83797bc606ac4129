//! Seeded test data for every kind of partition.
//!
//! [`text()`] generates a string from a seed, and [`fresh_text`] also chooses the seed. A
//! [`TextSpec`] selects the characters and the length. For numbers, dates, patterns, lists, `where`
//! rules or bulk generation, create a [`Domain`] and use its [`Sampler`]:
//!
//! ```
//! use sortie::generate::{Domain, NumberSpec, Spec};
//!
//! let sizes = NumberSpec { min: 1.into(), max: 1638.into(), step: Some("0.5".parse()?) };
//! let sizes = Domain::new(&Spec::Number(sizes), None)?;
//! assert_eq!(sizes.deck_size(), Some(3275));
//!
//! let mut sampler = sizes.dealer(7, "font.size");
//! let (first, last) = (sampler.draw(0)?.value, sampler.draw(3274)?.value);
//! assert!(sizes.contains(&first) && first != last);
//! # Ok::<(), sortie::Error>(())
//! ```

mod catalogue;
mod class;
mod date;
mod domain;
mod fitness;
mod generator;
mod grid;
mod length;
mod list;
mod malformed;
mod number;
mod pattern;
mod permutation;
mod population;
mod sampler;
mod scalar;
mod spec;
mod stream;
mod strings;
#[cfg(test)]
mod tests;
mod text;

pub use date::DateTimeLiteral;
pub use domain::Domain;
pub use length::Length;
pub use number::Decimal;
pub use population::Population;
pub use sampler::{Draw, Sampler};
pub use spec::{
    DateSpec, Form, MalformedSpec, Mix, NumberSpec, Spec, Style, TextSpec, Utf8ErrorKind,
};
pub use strings::{fresh_text, text};

pub(crate) use catalogue::list_catalogue_entries;
pub(crate) use generator::Shape;
pub(crate) use length::MAX_LENGTH;
pub(crate) use stream::RandomStream;
pub(crate) use strings::{DEFAULT_FIELD_NAME, DEFAULT_PARTITION_NAME};
