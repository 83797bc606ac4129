//! Format 1 of a case and its result.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::model::case::{Case, CaseResult, Input, Record, Step};
use crate::model::error::{Error, Result};
use crate::model::ids::{FindingId, PartitionId};
use crate::model::observation::{
    Expectation, Expected, ExpectedRejection, Observation, Observed, Verdict,
};
use crate::model::provenance::{FixedKind, Origin, Provenance};
use crate::model::seed::Seed;
use crate::model::symptom::Symptom;
use crate::model::value::{Value, Values};
use crate::store::format::codec::{Name, Stored, stored_names, stored_struct};

stored_names! {
    Origin {
        "baseline" => Baseline,
        "random" => Random,
        "boundary" => Boundary,
        "static" => Static,
        "combination" => Combination,
        "sweep" => Sweep,
        "path" => Path,
        "typed" => Typed,
        "replay" => Replay,
        "isolate" => Isolate,
    }
    Expected { "accept" => Accept, "reject" => Reject, "either" => Either }
    Observed {
        "accepted" => Accepted,
        "rejected" => Rejected,
        "broke" => Broke,
        "blocked" => Blocked,
        "skipped" => Skipped,
    }
    Verdict { "pass" => Pass, "fail" => Fail, "blocked" => Blocked, "skipped" => Skipped }
}

/// A [`Provenance`] as three SQL columns, or three JSON keys.
#[derive(Clone, Copy)]
pub struct StoredProvenance {
    pub origin: Origin,
    /// The first origin of a replayed case.
    pub source: Option<Origin>,
    /// The draw, case, finding or ordinal index of the provenance, if it has one.
    pub draw: Option<u64>,
}

impl From<Provenance> for StoredProvenance {
    fn from(provenance: Provenance) -> Self {
        let (source, draw) = match provenance {
            Provenance::Baseline | Provenance::Sweep | Provenance::Typed => (None, None),
            Provenance::Random { draw_index: index }
            | Provenance::Fixed { ordinal: index, .. }
            | Provenance::Probe { failure_index: index } => (None, index),
            Provenance::Recheck { finding_index } => (None, Some(finding_index as u64)),
            Provenance::Replay { source, case_index } => (Some(source), Some(case_index)),
        };
        Self { origin: provenance.get_origin(), source, draw }
    }
}

impl TryFrom<StoredProvenance> for Provenance {
    type Error = Error;

    fn try_from(StoredProvenance { origin, source, draw }: StoredProvenance) -> Result<Self> {
        let make_fixed = |kind| Self::Fixed { kind, ordinal: draw };
        Ok(match (origin, source, draw) {
            (Origin::Baseline, ..) => Self::Baseline,
            (Origin::Random, ..) => Self::Random { draw_index: draw },
            (Origin::Static, ..) => make_fixed(FixedKind::Static),
            (Origin::Boundary, ..) => make_fixed(FixedKind::Boundary),
            (Origin::Combination, ..) => make_fixed(FixedKind::Combination),
            (Origin::Path, ..) => make_fixed(FixedKind::Path),
            (Origin::Sweep, ..) => Self::Sweep,
            (Origin::Typed, ..) => Self::Typed,
            (Origin::Isolate, ..) => Self::Probe { failure_index: draw },
            (Origin::Replay, Some(source), Some(case_index)) => Self::Replay { source, case_index },
            (Origin::Replay, None, Some(index)) => Self::Recheck { finding_index: index as usize },
            (Origin::Replay, _, None) => return Err(Error::new("a `replay` case has no `draw`")),
        })
    }
}

/// Field values in which a date is tagged, so that it is read back as a date.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct StoredValues<'a>(#[serde(serialize_with = "Values::serialize_exact")] Cow<'a, Values>);

impl Stored for Values {
    type Form<'a> = StoredValues<'a>;

    fn to_stored(&self) -> Self::Form<'_> {
        StoredValues(Cow::Borrowed(self))
    }

    fn from_stored(form: Self::Form<'_>) -> Result<Self> {
        Ok(form.0.into_owned())
    }
}

stored_struct! {
    StoredStep for Step {
        "from" => from: String,
        "to" => to: String,
        "action" => action: String,
        "values" => values: Values,
    }
}

stored_struct! {
    StoredInput for Input {
        "values" => values: Values,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        "steps" => steps: Vec<Step>,
    }
}

stored_struct! {
    StoredExpectedRejection for ExpectedRejection {
        #[serde(skip_serializing_if = "Option::is_none")]
        "code" => code: Option<i64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        "message" => message: Option<String>,
    }
}

stored_struct! {
    StoredExpectation for Expectation {
        "expected" => expected: Expected,
        #[serde(skip_serializing_if = "Option::is_none")]
        "refusal" => rejection: Option<ExpectedRejection>,
    }
}

/// A [`Case`] with its provenance flattened. The name of each field is its stored key.
#[derive(Serialize, Deserialize)]
pub struct StoredCase<'a> {
    origin: Name<Origin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<Name<Origin>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    focus: Option<Cow<'a, PartitionId>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    draw: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sample: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<String>,
    input: StoredInput<'a>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    cells: Cow<'a, [PartitionId]>,
    expectation: StoredExpectation<'a>,
}

impl Stored for Case {
    type Form<'a> = StoredCase<'a>;

    fn to_stored(&self) -> Self::Form<'_> {
        let Self { provenance, focus, sample, seed, input, cells, expectation } = self;
        let StoredProvenance { origin, source, draw } = (*provenance).into();
        StoredCase {
            origin: Name(origin),
            source: source.map(Name),
            focus: focus.to_stored(),
            draw,
            sample: *sample,
            seed: seed.to_stored(),
            input: input.to_stored(),
            cells: Cow::Borrowed(cells),
            expectation: expectation.to_stored(),
        }
    }

    fn from_stored(form: Self::Form<'_>) -> Result<Self> {
        let StoredCase { origin, source, focus, draw, sample, seed, input, cells, expectation } =
            form;
        let source = source.map(|name| name.0);
        Ok(Self {
            provenance: StoredProvenance { origin: origin.0, source, draw }.try_into()?,
            focus: focus.map(Cow::into_owned),
            sample,
            seed: seed.map(Seed::from_stored).transpose()?,
            input: Input::from_stored(input)?,
            cells: cells.into_owned(),
            expectation: Expectation::from_stored(expectation)?,
        })
    }
}

stored_struct! {
    StoredObservation for Observation {
        "observed" => observed: Observed,
        #[serde(default, skip_serializing_if = "str::is_empty")]
        "symptom" => symptom: Symptom,
        #[serde(skip_serializing_if = "Option::is_none")]
        "code" => code: Option<i64>,
        #[serde(default, skip_serializing_if = "str::is_empty")]
        "message" => message: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        "output" => output: Option<Value>,
        #[serde(skip_serializing_if = "Option::is_none")]
        "step" => step: Option<u32>,
    }
}

stored_struct! {
    StoredCaseResult for CaseResult {
        "seen" => observation: Observation,
        "verdict" => verdict: Verdict,
    }
}

stored_struct! {
    StoredRecord for Record {
        "index" => index: u64,
        "case" => case: Case,
        "judgement" => result: Option<CaseResult>,
        #[serde(skip_serializing_if = "Option::is_none")]
        "finding" => finding: Option<FindingId>,
        "at" => timestamp: i64,
    }
}
