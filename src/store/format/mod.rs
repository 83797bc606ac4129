//! The stored formats, which are independent of the working types and of displayed text.

pub(crate) mod codec;
pub mod identity;
pub(super) mod item;
pub(super) mod v1;
