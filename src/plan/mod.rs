//! The plan: parses a plan file in stages into validated parts, and aggregates them.

mod ad_hoc;
mod baseline;
mod case_builder;
mod classifier;
mod condition_search;
mod definition;
pub mod edit;
mod goal;
mod graph;
mod input;
mod lint;
mod metadata;
pub mod presets;
mod snapshot;
mod source;
mod syntax;
pub mod target;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub use baseline::Baseline;
pub use case_builder::{BoundaryValue, CaseBuilder};
pub use classifier::Classifier;
pub use condition_search::ConditionSearch;
pub use goal::{Goal, SampleSizeRule};
pub use graph::GraphSpec;
pub use input::{Conditions, Constraints, Field, Partition, Partitions};
use input::{Defaults, InputModel};
pub use lint::{LintKind, Linter, Warning};
pub use metadata::Metadata;
pub use snapshot::Snapshot;
use source::FileLoader;
pub use source::Source;
use syntax::{Document, PlanTable};
pub use syntax::{Instructions, generate_schema};
pub use target::{BuildSpec, TargetSpec, TargetTable};

use crate::generate::TextSpec;
use crate::model::error::{Error, Result};
use crate::model::observation::Expected;
use crate::textfile;

/// A test plan: the target, its input model and the evidence goal. Every constructor validates all
/// parts.
///
/// ```
/// # use std::path::Path;
/// let text = "[fields.age.partitions]\nadult = { number = { min = 18, max = 120 } }";
/// let plan = sortie::plan::Plan::parse(text, "ages.toml", Path::new("."))?;
/// assert_eq!(plan.partitions[0].name, "age.adult");
/// assert_eq!(plan.partitions[0].domain.deck_size(), Some(103));
/// # Ok::<(), sortie::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Plan {
    /// The name, charter and instructions.
    pub metadata: Metadata,
    /// The text and files that the plan was parsed from.
    pub source: Source,
    /// The evidence that each partition needs.
    pub goal: Goal,
    /// The system under test. Without it, sessions are manual.
    pub target: Option<TargetSpec>,
    /// The method that identifies a build of the target.
    pub build: Option<BuildSpec>,
    /// The workflow that `path` cases traverse.
    pub graph: Option<GraphSpec>,
    /// The inputs, in source order.
    pub fields: Vec<Field>,
    /// The partitions of all fields, in source order.
    pub partitions: Partitions,
    /// The valid combinations of partitions.
    pub constraints: Constraints,
    /// The rule for the values that the target should accept.
    pub conditions: Conditions,
    /// The known valid case.
    pub baseline: Baseline,
}

impl Plan {
    /// Reads and parses the plan file at `path`.
    pub fn load(path: &Path) -> Result<Self> {
        let text = textfile::read_text(path)?;
        Self::parse(&text, &path.to_string_lossy(), path.parent().unwrap_or(path))
    }

    /// Parses `text`. Errors refer to it as `file_name`, and its paths are relative to `directory`.
    pub fn parse(text: &str, file_name: &str, directory: &Path) -> Result<Self> {
        let directory = std::path::absolute(Path::new(".").join(directory))
            .map_err(|error| Error::from_file_operation("find", directory, error))?;
        let document = Document::parse(text, file_name)?;
        let plan = Self::from_document(&document, FileLoader::from_directory(directory))?;
        let result =
            condition_search::validate_conditions(plan.as_inputs(), plan.baseline.values());
        document.root().get_key("conditions").with_span(result)?;
        Ok(plan)
    }

    /// Parses the stored plan `snapshot` without reading the file system. Skips the validation of
    /// likely mistakes in `conditions`, so that the sessions of such a plan can still be opened.
    pub fn from_snapshot(snapshot: &Snapshot) -> Result<Self> {
        let document = Document::parse(&snapshot.text, &snapshot.file_name)?;
        Self::from_document(&document, FileLoader::from_snapshot(snapshot))
    }

    /// Builds the plan of a run without a plan file. It has the single field `value`, with one
    /// partition for `text_spec` or else the built-in partitions, all expecting `expected`.
    pub fn from_command_line(
        text_spec: Option<&TextSpec>,
        target: &TargetTable,
        expected: Expected,
        directory: &Path,
    ) -> Result<Self> {
        let text = ad_hoc::write_plan_text(text_spec, target, expected)?;
        Self::parse(&text, "command line", directory).map_err(ad_hoc::remove_span)
    }

    /// Returns this plan with another `target` and no `build`, in its source text too.
    pub fn with_target(&self, target: &TargetTable) -> Result<Self> {
        let text = ad_hoc::replace_target(self.source.text(), target)?;
        let snapshot = Snapshot { text, ..self.source.snapshot().clone() };
        Self::from_snapshot(&snapshot).map_err(ad_hoc::remove_span)
    }

    /// Builds the parts of the plan from `document` in dependency order. The order determines which
    /// error is reported first.
    fn from_document(document: &Document, mut loader: FileLoader) -> Result<Self> {
        let root = document.root();
        let table: PlanTable = root.deserialize_value()?;
        let (fields, partitions) =
            input::parse_fields(&table.fields, &root.get_key("fields"), &mut loader)?;
        let field_names: Vec<&str> = fields.iter().map(|field| field.name.as_str()).collect();
        let target = (table
            .target
            .as_ref()
            .map(|target_table| target_table.resolve_spec(&field_names))
            .transpose())
        .map_err(|(key, error)| root.get_key("target").get_path(&key).attach_span(error))?;
        let expression = (table.conditions.as_ref())
            .map(|source| root.get_key("conditions").parse_expression(source, &field_names));
        let conditions = Conditions::new(expression.transpose()?);
        let metadata = Metadata::from_table(&table, document.file_name(), &root)?;
        let goal = Goal::from_table(&table.goal, table.target.is_some(), &root.get_key("goal"))?;
        let graph = (table.graph.as_ref())
            .map(|graph| GraphSpec::from_table(graph, &root.get_key("graph"), &mut loader))
            .transpose()?;
        let constraints = Constraints::from_table(&table, &root, &fields, &partitions)?;
        let inputs = InputModel {
            fields: &fields,
            partitions: &partitions,
            constraints: &constraints,
            conditions: &conditions,
            defaults: &Defaults::new(&fields, &partitions),
        };
        let baseline = Baseline::from_inputs(inputs, &root)?;
        Ok(Self {
            metadata,
            source: loader.into_source(document.text(), document.file_name()),
            goal,
            target,
            build: table.build,
            graph,
            fields,
            partitions,
            constraints,
            conditions,
            baseline,
        })
    }

    fn as_inputs(&self) -> InputModel<'_> {
        let Self { fields, partitions, constraints, conditions, baseline, .. } = self;
        InputModel { fields, partitions, constraints, conditions, defaults: baseline.defaults() }
    }

    /// Returns the view that builds cases.
    pub fn as_case_builder(&self) -> CaseBuilder<'_> {
        CaseBuilder::new(self.as_inputs(), &self.baseline)
    }

    /// Returns the view that computes expectations.
    pub fn as_classifier(&self) -> Classifier<'_> {
        Classifier::new(self.as_inputs())
    }

    /// Returns the view that searches for values that test or satisfy an expression.
    pub fn as_condition_search(&self) -> ConditionSearch<'_> {
        ConditionSearch::new(self.as_inputs())
    }

    /// Returns the view that finds likely mistakes.
    pub fn as_linter(&self) -> Linter<'_> {
        Linter::new(self.as_inputs(), &self.baseline, self.target.as_ref())
    }

    /// Returns the hash of the inputs to a partition's evidence: its members and expectation, the
    /// target with its checks, the conditions and the baseline values.
    pub fn compute_definition_hash(&self, partition_index: usize) -> String {
        let target = self.target.as_ref();
        definition::compute_hash(self.as_inputs(), &self.baseline, target, partition_index)
    }

    /// Returns the paths that the plan may depend on: its own file, its data files, its build file
    /// and every argument of its commands.
    pub fn list_input_paths(&self) -> Vec<PathBuf> {
        let Snapshot { file_name: file, files, .. } = self.source.snapshot();
        let command_lines = self.target.iter().flat_map(TargetSpec::iter_command_lines);
        let arguments = command_lines.flat_map(|command_line| &command_line.argv);
        let build_file = match &self.build {
            Some(BuildSpec::File { file }) => Some(file.as_path()),
            _ => None,
        };
        let paths = files.keys().chain([file]).chain(arguments).map(Path::new).chain(build_file);
        paths.map(|path| self.source.directory.join(path)).collect()
    }
}
