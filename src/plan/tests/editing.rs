//! Edits of a plan's text, and the field presets.

use super::fixtures::parse_plan;
use crate::plan::edit::{set_field, set_partition};
use crate::plan::presets::FIELD_PRESETS;

const AGES: &str = "# Ages\n[fields.age.partitions]\n# Grown up\nadult = { list = [30] } # by law\n\n[goal]\nmargin = 0.10\n";

#[test]
fn replacing_a_partition_keeps_every_comment() {
    let text = set_partition(AGES, "age", "adult", "{ list = [40] }").unwrap();
    assert_eq!(text, AGES.replace("30", "40"));
}

#[test]
fn fields_and_partitions_are_added_and_replaced_in_any_toml_layout() {
    for text in [
        AGES,
        "fields.age.partitions.adult.list = [30]",
        "fields = { age = { partitions = { adult = { list = [30] } } } }",
        "[fields.age.partitions.adult]\r\nlist = [30]\r\n",
    ] {
        let text = set_partition(text, "age", "adult", "{ list = [31] }").unwrap();
        let text = set_partition(&text, "age", "very old", "{ list = [120] }").unwrap();
        let text = set_field(&text, "os", "choices = ['a']\n[partitions]\nb.list = ['b']").unwrap();
        let plan = parse_plan(&text).unwrap();
        let names: Vec<&str> =
            plan.partitions.iter().map(|partition| partition.name.as_str()).collect();
        assert_eq!(names, ["age.adult", "age.very old", "os.a", "os.b"], "{text}");
    }
}

#[test]
fn field_presets_have_no_gaps_or_overlaps() {
    let text = FIELD_PRESETS
        .iter()
        .fold(String::new(), |text, preset| set_field(&text, preset.name, preset.body).unwrap());
    assert_eq!(parse_plan(&text).unwrap().as_linter().list_warnings(), []);
}
