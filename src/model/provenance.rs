//! The source of a case, and its index in that source.

use crate::model::string_enum;

string_enum! {
    /// The category of a case, by which users filter cases. Only `random` cases are samples.
    pub enum Origin {
        Baseline,
        Random,
        Boundary,
        Static,
        Combination,
        Sweep,
        Path,
        Typed,
        Replay,
        Isolate,
    }
}

/// The kinds of case that a plan enumerates, as opposed to samples.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FixedKind {
    Static,
    Boundary,
    Combination,
    Path,
}

impl FixedKind {
    /// Every kind, in the order in which a run sends them.
    pub const ALL: [Self; 4] = [Self::Static, Self::Boundary, Self::Combination, Self::Path];

    pub fn to_origin(self) -> Origin {
        match self {
            Self::Static => Origin::Static,
            Self::Boundary => Origin::Boundary,
            Self::Combination => Origin::Combination,
            Self::Path => Origin::Path,
        }
    }
}

/// The source of a case, with the index that locates it there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Provenance {
    Baseline,
    /// A random sample. `draw_index` is its index in the partition's sequence, or `None` for the
    /// retry of a sample from an earlier session.
    Random {
        draw_index: Option<u64>,
    },
    /// An enumerated case. `ordinal` is its position among the run's cases of `kind`, or `None` if
    /// it is not in that list.
    Fixed {
        kind: FixedKind,
        ordinal: Option<u64>,
    },
    Sweep,
    /// A value that the user entered.
    Typed,
    /// A candidate of a search. `failure_index` is the index of the case that is being minimized.
    Probe {
        failure_index: Option<u64>,
    },
    /// A failing input of the finding at `finding_index` in the session's job.
    Recheck {
        finding_index: usize,
    },
    /// Case `case_index` of another session, which was first generated with the origin `source`.
    Replay {
        source: Origin,
        case_index: u64,
    },
}

impl From<FixedKind> for Provenance {
    fn from(kind: FixedKind) -> Self {
        Self::Fixed { kind, ordinal: None }
    }
}

impl Provenance {
    pub fn get_origin(self) -> Origin {
        match self {
            Self::Baseline => Origin::Baseline,
            Self::Random { .. } => Origin::Random,
            Self::Fixed { kind, .. } => kind.to_origin(),
            Self::Sweep => Origin::Sweep,
            Self::Typed => Origin::Typed,
            Self::Probe { .. } => Origin::Isolate,
            Self::Recheck { .. } | Self::Replay { .. } => Origin::Replay,
        }
    }

    /// Returns the index of the failing case that a probe minimizes.
    pub fn get_minimized_index(self) -> Option<u64> {
        match self {
            Self::Probe { failure_index } => failure_index,
            _ => None,
        }
    }
}
