//! Tests that format 1 is decoded and encoded without loss.

use serde::Serialize;
use strum::VariantArray;

use crate::model::finding::{FindingStatus, OccurrenceKind};
use crate::model::job::{Job, Options, Task};
use crate::model::observation::{Expected, Observed, Verdict};
use crate::model::provenance::Origin;
use crate::model::session::{EndReason, SessionKind};
use crate::model::unit::Unit;
use crate::model::value::{Kind, Values};
use crate::plan::Snapshot;
use crate::store::entity::{CharterStage, NoteKind, ReviewAction};
use crate::store::format::codec::{Stored, StoredName, decode_json, encode_json};

#[track_caller]
fn assert_round_trips<T: Stored>(json: &str) -> T {
    let decoded: T = decode_json(json.as_bytes()).unwrap();
    assert_eq!(encode_json(&decoded).unwrap(), json);
    decoded
}

#[test]
fn every_recorded_job_round_trips() {
    let lines = include_str!("../../../../tests/fixtures/format-1-full.jsonl").lines();
    let headers = lines.filter(|line| line.starts_with(r#"{"session""#));
    let jobs = Vec::from_iter(headers.map(|header| {
        let header: serde_json::Value = serde_json::from_str(header).unwrap();
        assert_round_trips::<Job>(&header["session"]["job"].to_string())
    }));
    assert_eq!(jobs.len(), 27);
}

#[test]
fn the_keys_that_no_fixture_has_round_trip() {
    for subset in [r#""all""#, r#""static""#, r#""fresh""#, r#""edges""#, r#"{"spread":9}"#] {
        assert_round_trips::<Task>(&format!(
            r#"{{"challenge":{{"session":"1","data":{subset}}}}}"#
        ));
    }
    assert_round_trips::<Options>(concat!(
        r#"{"seed":null,"samples":null,"only":[],"shard":null,"build":null,"charter":null,"#,
        r#""timeout":null,"budget":null,"stop_at_first_failure":false,"no_isolation":false,"#,
        r#""follows":"1","stand_in":true}"#
    ));
    assert_round_trips::<Snapshot>(r#"{"text":"","file":"p","dir":".","files":{"a":"1","b":"2"}}"#);
    assert_eq!(decode_json::<Options>(b"{}").unwrap(), Options::default());
}

#[test]
fn field_values_keep_their_bytes_kinds_and_order() {
    let values: Values = assert_round_trips(
        r#"{"z":"é\u0000","y":{"hex":"eda080"},"x":1234567890123456789012.10,"w":{"date":"2024-02-29"},"v":null}"#,
    );
    let kinds = Vec::from_iter(values.iter().filter_map(|(_, value)| Some(value?.kind())));
    assert_eq!(kinds, [Kind::Text, Kind::Text, Kind::Number, Kind::Date]);
}

#[test]
fn an_unknown_name_is_an_error() {
    let message = decode_json::<Verdict>(br#""passed""#).unwrap_err().to_string();
    assert!(message.contains("passed"), "{message}");
}

#[track_caller]
fn assert_json_uses_stored_names<T: StoredName + VariantArray + Serialize>() {
    for variant in T::VARIANTS {
        assert_eq!(serde_json::to_value(variant).unwrap(), variant.to_stored_name());
    }
}

/// `string_enum!` derives the names in flags and `--json` from those of the variants.
#[test]
fn json_output_uses_the_stored_name_of_each_variant() {
    assert_json_uses_stored_names::<Origin>();
    assert_json_uses_stored_names::<Expected>();
    assert_json_uses_stored_names::<Observed>();
    assert_json_uses_stored_names::<Verdict>();
    assert_json_uses_stored_names::<SessionKind>();
    assert_json_uses_stored_names::<EndReason>();
    assert_json_uses_stored_names::<FindingStatus>();
    assert_json_uses_stored_names::<OccurrenceKind>();
    assert_json_uses_stored_names::<NoteKind>();
    assert_json_uses_stored_names::<ReviewAction>();
    assert_json_uses_stored_names::<CharterStage>();
    assert_json_uses_stored_names::<Unit>();
}
