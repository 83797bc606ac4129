//! The dialogs that edit and save the plan of the open session.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use strum::VariantArray;
use toml::{Table, Value};

use super::engine::{Command, SessionView};
use super::event::Effect;
use super::screen::ScreenContext;
use super::theme::DIM;
use super::widgets::{Entry, Form, Menu, MenuItem};
use crate::model::error::{Error, Result};
use crate::model::observation::Expected;
use crate::plan::edit;
use crate::plan::presets::{FIELD_PRESETS, FieldPreset};
use crate::plan::{Plan, Snapshot};
use crate::textfile;

const DEFAULT_DEFINITION: &str = r#"text = { length = "1..20" }"#;
const DEFINITION_HINT: &str = r#"text = { scripts = ["Greek"], length = "1..20" }, or number = { min = 1, max = 9 }, or pattern = '\d{5}', or list = ["a", "b"]"#;

pub fn open_plan_menu(view: &SessionView, context: &mut ScreenContext) {
    let edit_description =
        "Testing continues in a new session. Unchanged partitions keep their evidence.";
    let save_description =
        "A saved plan is offered when sortie starts, and can be opened on a later build.";
    let actions = [
        (
            "a",
            MenuItem::new("Add a partition", |context| {
                open_add_partition_form(DEFAULT_DEFINITION.into(), context)
            }),
            edit_description,
        ),
        ("f", MenuItem::new("Add a preset field", open_add_field_menu), edit_description),
        (
            "e",
            MenuItem::new("Edit the whole plan in $EDITOR", open_plan_in_editor),
            edit_description,
        ),
        ("s", MenuItem::new("Save the plan to a file", open_save_form), save_description),
    ];
    let actions = actions.map(|(key, item, description)| {
        item.with_shortcut(key).with_details(vec![Entry::Text(description.into())])
    });
    let partitions = view.plan.partitions.iter().filter_map(|partition| {
        let (name, table) =
            (partition.name.clone(), find_partition_table(&view.plan, &partition.name)?);
        let details = vec![
            Entry::new_property("Values", format_definition(&table)),
            Entry::new_property("Population", partition.domain.compute_population().to_string()),
        ];
        let item = MenuItem::new(format!("Change {name}"), move |context| {
            open_edit_partition_form(&name, context)
        });
        Some(item.with_tag("", DIM).with_details(details))
    });
    context.open_dialog(Menu::new("Plan", actions.into_iter().chain(partitions)));
}

/// Returns the TOML table that defines the partition `qualified_name`, or `None` if no table
/// defines it, as for a choice.
fn find_partition_table(plan: &Plan, qualified_name: &str) -> Option<Table> {
    let (field, name) = qualified_name.split_once('.')?;
    plan.source
        .text()
        .parse::<Table>()
        .ok()?
        .get("fields")?
        .get(field)?
        .get("partitions")?
        .get(name)?
        .as_table()
        .cloned()
}

/// Formats the entries of `partition_table` on one line, omitting `expect` if its value is a
/// string.
fn format_definition(partition_table: &Table) -> String {
    let entries = partition_table
        .iter()
        .filter(|(key, value)| *key != "expect" || !matches!(value, Value::String(_)));
    entries.map(|(key, value)| format!("{key} = {value}")).join(", ")
}

/// Opens the form for a new partition, prefilled with `definition`.
pub fn open_add_partition_form(definition: String, context: &mut ScreenContext) {
    let Some(view) = context.require_manual_session() else { return };
    let field = view
        .current_record
        .as_ref()
        .and_then(|record| record.case.get_focus_field())
        .unwrap_or_default();
    let form = build_partition_form("Add a partition", None)
        .with_text_field("Field", field)
        .with_hint("A field of the plan, or a new one.");
    context.open_dialog(
        add_definition_fields(
            form.with_text_field("Name", "").with_hint("Such as too_long or greek."),
            definition,
            Expected::Accept,
        )
        .with_steps(),
    );
}

/// Opens the form that edits the partition `name`.
pub fn open_edit_partition_form(name: &str, context: &mut ScreenContext) {
    let Some(plan) = context.shared.session.as_ref().map(|view| &view.plan) else { return };
    let Some((table, index)) =
        find_partition_table(plan, name).zip(plan.partitions.find_index(name))
    else {
        return context.show_warning("A choice is changed in the plan's text: P, then e");
    };
    let form = build_partition_form(&format!("Change {name}"), Some(name.to_owned()));
    context.open_dialog(add_definition_fields(
        form,
        format_definition(&table),
        plan.partitions[index].expectation.expected,
    ));
}

fn add_definition_fields(form: Form, definition: String, expected: Expected) -> Form {
    let form = form
        .with_text_area("Values", definition, 3)
        .with_hint(DEFINITION_HINT)
        .with_extension("toml");
    form.with_choice("Expect", Expected::VARIANTS, expected as usize)
        .with_hint("What a correct application does with these values.")
}

fn build_partition_form(title: &str, existing_name: Option<String>) -> Form {
    Form::new(title, move |values, context| {
        let qualified_name = match &existing_name {
            Some(name) => name.clone(),
            None => format!("{}.{}", values.require_text("Field")?, values.require_text("Name")?),
        };
        let definition = values.require_text("Values")?.replace('\n', " ");
        let expected = Expected::VARIANTS[values.get_choice_index("Expect")];
        let is_new = existing_name.is_none();
        apply_plan_edit(context, move |plan| {
            let (field, name) = qualified_name.split_once('.').unwrap_or_default();
            if is_new && plan.partitions.find_index(&qualified_name).is_some() {
                return Err(Error::new(format!("partition {qualified_name} already exists")));
            }
            let inline_table = format!("{{ {definition} }}");
            let has_expect_key =
                inline_table.parse::<Value>().is_ok_and(|table| table.get("expect").is_some());
            let table = if has_expect_key || expected == Expected::Accept {
                inline_table
            } else {
                format!("{{ {definition}, expect = \"{expected}\" }}")
            };
            edit::set_partition(plan.source.text(), field, name, &table)
        });
        Ok(())
    })
}

/// Starts a successor session with the plan text that `edit_plan` returns.
fn apply_plan_edit(
    context: &mut ScreenContext,
    edit_plan: impl FnOnce(&Plan) -> Result<String> + Send + 'static,
) {
    let Some(plan) = context.shared.session.as_ref().map(|view| view.plan.clone()) else { return };
    context.send_command(Command::ReplacePlan(Box::new(move || {
        let (text, Snapshot { file_name: file, .. }) = (edit_plan(&plan)?, plan.source.snapshot());
        Plan::parse(&text, file, &plan.source.directory)
    })));
}

fn open_add_field_menu(context: &mut ScreenContext) {
    let build_item = |preset: FieldPreset| {
        let add_preset_field = move |context: &mut ScreenContext| {
            apply_plan_edit(context, move |plan| {
                let mut names = (1..).map(|suffix| {
                    if suffix == 1 {
                        preset.name.to_owned()
                    } else {
                        format!("{}{suffix}", preset.name)
                    }
                });
                let unused_name =
                    names.find(|name| plan.fields.iter().all(|field| field.name != *name));
                edit::set_field(plan.source.text(), &unused_name.unwrap_or_default(), preset.body)
            });
        };
        MenuItem::new(preset.description, add_preset_field).with_tag(preset.name, DIM)
    };
    context.open_dialog(Menu::new("Add a field", FIELD_PRESETS.map(build_item)));
}

fn open_plan_in_editor(context: &mut ScreenContext) {
    let Some(text) = context.shared.session.as_ref().map(|view| view.plan.source.text().to_owned())
    else {
        return;
    };
    let form = Form::new("The edited plan", |values, context| {
        let text = values.get_raw_text("Plan") + "\n";
        apply_plan_edit(context, |_| Ok(text));
        Ok(())
    });
    context.open_dialog(
        form.with_discard_protection()
            .with_text_area("Plan", text.trim_end(), 12)
            .with_hint("Enter continues with this plan.")
            .with_extension("toml"),
    );
    context.effects.push(Effect::Edit { text, extension: "toml" });
}

/// Returns the path from which `plan` was loaded, or its default path if it was created in the
/// interface.
fn resolve_plan_path(plan: &Plan) -> PathBuf {
    plan.source
        .directory
        .join(Path::new(&plan.source.snapshot().file_name).file_name().unwrap_or_default())
}

/// Returns true if the content of the plan's file equals `plan.source.text()`.
pub fn is_plan_saved(plan: &Plan) -> bool {
    textfile::read_text(&resolve_plan_path(plan)).is_ok_and(|text| text == plan.source.text())
}

fn open_save_form(context: &mut ScreenContext) {
    let Some(plan) = context.shared.session.as_ref().map(|view| view.plan.clone()) else { return };
    let path = resolve_plan_path(&plan);
    let default_name = path
        .strip_prefix(&context.shared.directory)
        .unwrap_or(&path)
        .to_string_lossy()
        .into_owned();
    let form = Form::new("Save the plan", move |values, context| {
        let (name, should_overwrite) =
            (values.require_text("File")?, values.get_choice_index("If it exists") == 1);
        let success_message = format!("Saved the plan; `sortie open {name}` starts from it");
        context.save_file(name, plan.source.text().into(), should_overwrite, success_message);
        Ok(())
    });
    context.open_dialog(form.with_text_field("File", default_name).with_choice(
        "If it exists",
        ["keep it", "replace it"],
        0,
    ));
}
