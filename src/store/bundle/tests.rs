//! Tests of the framing, validation and upgrade of bundle lines.

use bstr::ByteSlice;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::reader::BundleReader;
use super::version::{LINE_UPGRADES, LineUpgrade};
use super::writer::BundleWriter;
use crate::model::error::{Error, Result};
use crate::store::format::item::Item;
use crate::store::tests::fixtures::{
    begin_session, create_store, make_passing_sample, make_session_id, record_cases,
};
use crate::store::{Note, NoteKind, SessionAttribute, Store};

fn write_bundle(items: impl IntoIterator<Item = Item>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = BundleWriter::new(&mut bytes).unwrap();
    items.into_iter().for_each(|item| writer.write_item(&item).unwrap());
    writer.finish_bundle().unwrap();
    bytes
}

/// Reads every item but the end lines.
fn read_bundle(bytes: &[u8], upgrades: &'static [LineUpgrade]) -> Result<Vec<Item>> {
    let mut reader = BundleReader::new(bytes, upgrades);
    std::iter::from_fn(|| reader.read_item().transpose())
        .filter(|item| !matches!(item, Ok(Item::End { .. })))
        .collect()
}

/// Writes a bundle with one attribute for each of `names`.
fn write_names(names: &[impl AsRef<str>]) -> Vec<u8> {
    write_bundle(names.iter().map(|name| Item::Attribute {
        name: name.as_ref().to_owned(),
        content: SessionAttribute { text: String::new(), data: serde_json::Value::Null },
    }))
}

fn read_names(bytes: &[u8], upgrades: &'static [LineUpgrade]) -> Result<Vec<String>> {
    let names = read_bundle(bytes, upgrades)?.into_iter().filter_map(|item| match item {
        Item::Attribute { name, .. } => Some(name),
        _ => None,
    });
    Ok(names.collect())
}

#[test]
fn reordered_lines_trailing_data_and_utf16_are_rejected() {
    let bytes = write_names(&["a", "b"]);
    let mut reordered_lines: Vec<&[u8]> = bytes.lines_with_terminator().collect();
    reordered_lines.swap(1, 2);
    let inputs = [
        (reordered_lines.concat(), "moved or replaced"),
        ([&bytes[..], b"more"].concat(), "after the bundle's end"),
        (b"more".to_vec(), "not a sortie bundle"),
        (b"\xFF\xFE{\0".to_vec(), "in UTF-16"),
        (b"\xFE\xFF\0{".to_vec(), "in UTF-16"),
    ];
    for (bytes, expected) in inputs {
        let message = read_names(&bytes, LINE_UPGRADES).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_bundle_is_read_as_it_was_written_or_rejected(
        names in prop::collection::vec("[a\"\\\\,:}\r\n é\u{2028}]{0,8}", 0..4),
        offset: prop::sample::Index,
        byte: u8,
    ) {
        let mut bytes = write_names(&names);
        prop_assert_eq!(&read_names(&bytes, LINE_UPGRADES).unwrap(), &names);
        let offset = offset.index(bytes.len() - 1);
        prop_assert!(read_names(&bytes[..offset], LINE_UPGRADES).is_err());
        bytes[offset] = byte;
        prop_assert!(read_names(&bytes, LINE_UPGRADES).ok().is_none_or(|actual_names| actual_names == names));
    }
}

fn append_to_name(line: &mut serde_json::Value, suffix: &str) -> Result<()> {
    if let Some(serde_json::Value::String(name)) = line.pointer_mut("/conclusion/name") {
        name.push_str(suffix);
    }
    Ok(())
}

#[test]
fn each_bundle_is_upgraded_from_the_version_in_its_own_header() {
    const UPGRADES: &[LineUpgrade] =
        &[|line| append_to_name(line, " 2"), |line| append_to_name(line, " 3")];
    let write_version = |version: u32| {
        write_names(&["a"]).replacen(r#""version":1"#, format!(r#""version":{version}"#), 1)
    };
    let concatenated_bundles = [1, 3, 2].map(write_version).concat();
    assert_eq!(read_names(&concatenated_bundles, UPGRADES).unwrap(), ["a 2 3", "a", "a 3"]);
    let message = read_names(&write_version(4), UPGRADES).unwrap_err().to_string();
    assert!(message.contains("its format is 4, and this one reads up to 3"), "{message}");
    assert!(read_names(&write_version(0), UPGRADES).is_err());
}

#[test]
fn an_upgrade_preserves_the_bytes_that_it_does_not_change() {
    let bundle = include_bytes!("../../../tests/fixtures/format-1-full.jsonl");
    assert!(write_bundle(read_bundle(bundle, &[|_| Ok(())]).unwrap()) == bundle);
}

#[test]
fn a_failing_upgrade_rejects_the_bundle() {
    let result = read_names(&write_names(&["a"]), &[|_| Err(Error::new("no `name` key"))]);
    assert!(result.unwrap_err().to_string().contains("no `name` key"));
}

/// Imports a session with two cases and a note, after `edit_item` has changed each item.
fn import_edited_bundle(edit_item: impl Fn(&mut Item)) -> Result<Store> {
    let (source, mut bundle) = (create_store(), Vec::new());
    let session = begin_session(&source, 1, "one");
    record_cases(&source, &session, [make_passing_sample(0, 0), make_passing_sample(1, 1)]);
    source.save_note(&Note::new(&session, NoteKind::Note, "note".into(), "tester".into())?)?;
    source.export_bundle(&[session], false, &mut bundle)?;
    let mut items = read_bundle(&bundle, LINE_UPGRADES)?;
    items.iter_mut().for_each(edit_item);
    let destination = create_store();
    begin_session(&destination, 2, "one");
    destination.import_bundles([Ok((String::new(), std::io::Cursor::new(write_bundle(items))))])?;
    Ok(destination)
}

#[test]
fn a_bundle_cannot_mark_its_session_as_trusted_or_voided() {
    let store = import_edited_bundle(|item| {
        if let Item::Session(header) = item {
            (header.info.trusted, header.info.voided) = (true, Some("wrong server".into()));
        }
    });
    let info = store.unwrap().get_session(&make_session_id(1)).unwrap();
    assert_eq!((info.imported, info.trusted, info.voided), (true, false, None));
}

#[test]
fn a_note_of_another_session_and_cases_out_of_order_are_rejected() {
    let result = import_edited_bundle(|item| {
        if let Item::Note(note) = item {
            note.session = make_session_id(2);
        }
    });
    assert!(result.unwrap_err().to_string().contains("does not belong to the preceding session"));
    let result = import_edited_bundle(|item| {
        if let Item::Case(record) = item {
            record.index = 1 - record.index;
        }
    });
    assert!(result.unwrap_err().to_string().contains("out of order"));
}
