//! The data types that every other module shares. This module imports none of them.

pub mod bisect;
pub mod case;
pub mod cause;
pub mod charset;
mod enum_macro;
pub mod error;
pub mod finding;
pub mod ids;
pub mod job;
pub mod observation;
pub mod provenance;
pub mod seed;
pub mod session;
pub mod symptom;
pub mod unit;
pub mod value;

pub(crate) use enum_macro::string_enum;
