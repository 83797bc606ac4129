//! Test design techniques: covering arrays, condition testing and path coverage.

pub mod conditions;
pub mod covering;
pub mod paths;
pub mod pict;
