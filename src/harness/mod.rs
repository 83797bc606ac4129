//! Generates standalone test files that call a library with a plan's cases, written as readable
//! literals.

mod parameter;
mod source;
mod template;

use minijinja::{Value as Item, context};

use crate::model::error::{Error, Result};
use crate::plan::Plan;
use crate::unicode::{self, Language, escape_to_ascii};
use parameter::Parameter;
pub use source::{HarnessEntry, generate_entries, load_finding_entries, load_session_entries};
pub use template::Template;

/// Maximum number of records in one harness.
const MAX_RECORDS: usize = 1_000_000;
/// Maximum total size of the values in one harness: 256 MiB.
const MAX_DATA_BYTES: usize = 256 << 20;
/// Maximum number of constants per batch of records. A Java method is limited to 64 KiB of
/// bytecode, and each constant takes up to 12 bytes.
const MAX_BATCH_CONSTANTS: usize = 4_000;

/// The settings that determine how a test file calls the library.
#[derive(Debug, Clone)]
pub struct HarnessConfig {
    /// The language in which literals are written.
    pub language: Language,
    /// The expression that passes one record to the library.
    pub call: String,
    /// The expression that reads a record back after all records are stored.
    pub fetch: Option<String>,
    /// Source code that `call` and `fetch` depend on.
    pub prelude: String,
    /// The field that the output must equal. Overrides the plan's `echo`.
    pub echo: Option<String>,
    /// The template from which the file is rendered.
    pub template: Template,
}

/// A generated test file, with the warnings to report to the user.
#[derive(Debug, Clone)]
pub struct Harness {
    /// The generated source code.
    pub text: String,
    /// Number of cases in the file.
    pub record_count: usize,
    /// The label of each case that the language cannot represent, with the reason.
    pub omitted_cases: Vec<String>,
    /// Notes on plan checks that the file omits, and on fields that were renamed.
    pub notes: Vec<String>,
}

/// Generates the test file for `entries`, which are cases of `plan`.
pub fn generate_harness(
    plan: &Plan,
    entries: impl Iterator<Item = Result<HarnessEntry>>,
    config: &HarnessConfig,
) -> Result<Harness> {
    let (parameters, index_identifier) = parameter::build_parameters(plan, config)?;
    let echo_index = find_echo_field(plan, config)?;
    let mut records = RecordBatches::default();
    for entry in entries {
        records.add_entry(&entry?, &parameters, config.language)?;
    }
    if !records.has_non_baseline_case {
        let reason = records.omitted_cases.first().map_or("no other case exists", String::as_str);
        return Err(Error::new(format!("no case but the baseline can be written: {reason}")));
    }
    let (imports, members) = split_imports(&config.prelude);
    let text = config.template.render_source(context! {
        version => env!("CARGO_PKG_VERSION"),
        call => config.call.trim(),
        fetch => config.fetch.as_deref().map(str::trim),
        prelude => config.prelude.trim_end(),
        imports,
        members,
        index => index_identifier,
        fields => Item::from_iter(parameters.iter().map(Parameter::to_template_value)),
        echo => echo_index.map(|field_index| parameters[field_index].to_template_value()),
        records => Item::from_iter(records.batches.iter().flatten().cloned()),
        batches => Item::from_iter(records.batches.iter().map(|batch| Item::from(batch.as_slice()))),
    })?;
    let notes = collect_notes(plan, &parameters, echo_index);
    Ok(Harness {
        text,
        record_count: records.record_count,
        omitted_cases: records.omitted_cases,
        notes,
    })
}

fn create_size_limit_error() -> Error {
    let limit = format!("{MAX_RECORDS} cases and {} MiB of values", MAX_DATA_BYTES >> 20);
    Error::new(format!("a harness is limited to {limit}"))
        .with_help("reduce the case count with -n")
}

/// Returns the index of the field that the output is compared with.
fn find_echo_field(plan: &Plan, config: &HarnessConfig) -> Result<Option<usize>> {
    let list_field_names = || plan.fields.iter().map(|field| field.name.as_str());
    match config.echo.as_ref().or_else(|| plan.target.as_ref()?.settings().echo.as_ref()) {
        Some(echo_name) => match list_field_names().position(|name| name == echo_name) {
            None => Err(Error::from_unknown_name(
                "field",
                &unicode::display(echo_name),
                list_field_names(),
            )),
            field_index => Ok(field_index),
        },
        None if config.fetch.is_none() => Ok(None),
        None if plan.fields.len() == 1 => Ok(Some(0)),
        None => Err(Error::new("--fetch needs a field to compare its output with")
            .with_help("add --echo FIELD, or `echo` to the plan's target")),
    }
}

fn collect_notes(plan: &Plan, parameters: &[Parameter], echo_index: Option<usize>) -> Vec<String> {
    let target = plan.target.as_ref();
    let omissions = [
        (echo_index.is_none(), "the output is not compared; --echo FIELD compares it with a field"),
        (
            target.is_some_and(|target| target.settings().check.is_some()),
            "the plan's `check` is not applied",
        ),
        (
            target.is_some_and(|target| target.settings().reference.is_some()),
            "the plan's `reference` is not run",
        ),
        (
            plan.partitions.iter().any(|partition| partition.expectation.rejection.is_some()),
            "the plan's `refusal` is not checked, so any rejection passes",
        ),
    ];
    let renamed_fields =
        parameters.iter().filter(|parameter| parameter.identifier != parameter.name);
    let renamed_fields = renamed_fields.map(|parameter| {
        format!(
            "the field `{}` is called `{}`",
            unicode::display(&parameter.name),
            parameter.identifier
        )
    });
    omissions
        .iter()
        .filter(|(is_applicable, _)| *is_applicable)
        .map(|(_, note)| note.to_string())
        .chain(renamed_fields)
        .collect()
}

/// Splits `prelude` into its `package` and `import` lines and the other lines, which Java requires
/// in different parts of the file.
fn split_imports(prelude: &str) -> (String, String) {
    let is_import =
        |line: &&str| matches!(line.split_whitespace().next(), Some("import" | "package"));
    let (imports, other_lines): (Vec<&str>, Vec<&str>) = prelude.lines().partition(is_import);
    (imports.join("\n"), other_lines.join("\n").trim_matches('\n').to_owned())
}

/// The records as template values, grouped into batches.
#[derive(Default)]
struct RecordBatches {
    batches: Vec<Vec<Item>>,
    /// Number of constants in the last batch.
    constant_count: usize,
    record_count: usize,
    data_byte_count: usize,
    has_non_baseline_case: bool,
    omitted_cases: Vec<String>,
}

impl RecordBatches {
    fn add_entry(
        &mut self,
        entry: &HarnessEntry,
        parameters: &[Parameter],
        language: Language,
    ) -> Result<()> {
        let (input, label) = (&entry.case.input, escape_to_ascii(entry.format_label()));
        self.data_byte_count += input.values.count_bytes();
        if self.record_count + self.omitted_cases.len() == MAX_RECORDS
            || self.data_byte_count > MAX_DATA_BYTES
        {
            return Err(create_size_limit_error());
        }
        let values = if input.steps.is_empty() {
            parameters
                .iter()
                .map(|parameter| {
                    parameter.build_argument(input.values.get(&parameter.name), language)
                })
                .collect()
        } else {
            Err(Error::new("path cases are not supported: a harness makes one call per case"))
        };
        let values: Vec<Item> = match values {
            Ok(values) => values,
            Err(reason) => {
                self.omitted_cases.push(format!("{label}: {reason}"));
                return Ok(());
            }
        };
        // A long Java string is split into parts, each of which is a constant.
        let constant_count = 4 + values.len() + input.values.count_bytes() / 1_000;
        let record = context! {
            index => self.record_count,
            label => unicode::format_literal(language, label.as_bytes())?,
            expected => <&str>::from(entry.case.expectation.expected),
            values => Item::from_iter(values),
        };
        self.record_count += 1;
        self.has_non_baseline_case |= !entry.case.is_baseline();
        self.constant_count += constant_count;
        match self.batches.last_mut() {
            Some(batch) if self.constant_count <= MAX_BATCH_CONSTANTS => batch.push(record),
            _ => {
                self.batches.push(vec![record]);
                self.constant_count = constant_count;
            }
        }
        Ok(())
    }
}
