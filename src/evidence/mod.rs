//! Statistics over recorded cases: sample sizes, confidence bounds and partition status. No I/O.

mod bound;
mod state;

pub use bound::{
    compute_failure_interval, compute_inclusion_probability, compute_sample_size_for_margin,
    compute_sample_size_for_rate, compute_upper_bound,
};
pub use state::{PartitionCounts, PartitionState, PartitionStatus, compute_required_sample_count};

/// The note that accompanies every displayed bound.
pub const BOUND_CAVEAT: &str = "Bounds apply to generated values, not to production traffic.";
