//! The tables of a plan file. Their doc comments are the descriptions in the JSON Schema.

use std::borrow::Cow;
use std::num::NonZeroU32;

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde::de::IgnoredAny;
use strum::VariantNames;

use crate::design::paths::Criterion;
use crate::generate::{DateSpec, MalformedSpec, NumberSpec, TextSpec};
use crate::model::observation::{Expected, ExpectedRejection};
use crate::model::string_enum;
use crate::plan::target::{BuildSpec, TargetTable};

/// A test plan for sortie.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a plan")]
#[schemars(rename = "Plan")]
pub struct PlanTable {
    /// The name that evidence is grouped by. The default is the file name without its extension.
    pub name: Option<String>,
    /// The purpose of a session.
    pub charter: Option<String>,
    /// The parts of the product that the plan covers.
    #[serde(default)]
    pub areas: Vec<String>,
    /// The planned duration of a session.
    pub minutes: Option<NonZeroU32>,
    /// The method that identifies a build. Without this key, each session counts as a separate
    /// build.
    pub build: Option<BuildSpec>,
    /// Expressions over partition names that every case satisfies.
    #[serde(default)]
    pub constraints: Vec<String>,
    /// An expression over field values that is true when the target should accept.
    pub conditions: Option<String>,
    /// The evidence that each partition needs.
    #[serde(default)]
    pub goal: GoalTable,
    /// The system under test. Without it, sessions are manual.
    pub target: Option<TargetTable>,
    /// Setup and teardown instructions for manual sessions.
    #[serde(default)]
    pub manual: Instructions,
    /// The settings for combinatorial coverage of partitions.
    #[serde(default)]
    pub combine: CombineTable,
    /// The workflow graph that `path` cases traverse.
    pub graph: Option<GraphTable>,
    /// The inputs, by name.
    #[serde(default)]
    pub fields: IndexMap<String, FieldTable>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table such as { failure_rate = 0.01 }")]
#[schemars(rename = "Goal")]
pub struct GoalTable {
    /// The confidence level, as a fraction. The default is 0.95.
    #[schemars(range(min = 0, max = 1))]
    pub confidence: Option<f64>,
    /// The failure rate to rule out. The default is 0.01 with a target and 0.1 for manual sessions.
    #[schemars(range(min = 0, max = 1))]
    pub failure_rate: Option<f64>,
    /// A margin of error, for a survey-style sample size instead of `failure_rate`.
    #[schemars(range(min = 0, max = 1))]
    pub margin: Option<f64>,
    /// The fraction of mutants that the plan must kill.
    #[schemars(range(min = 0, max = 1))]
    pub mutation_score: Option<f64>,
}

/// Setup and teardown instructions for manual sessions, one string per step.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table of instructions")]
pub struct Instructions {
    /// The steps to perform before the first case.
    pub setup: Vec<String>,
    /// The steps to perform after the last case.
    pub teardown: Vec<String>,
    /// The steps to perform before each case.
    pub case_setup: Vec<String>,
    /// The steps to perform after each case.
    pub case_teardown: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table such as { strength = 3 }")]
#[schemars(rename = "Combine")]
pub struct CombineTable {
    /// The interaction strength: the number of fields in each combination. The default is 2.
    #[schemars(range(min = 1, max = 6))]
    pub strength: Option<usize>,
    /// Groups of fields that are combined at a separate strength.
    #[serde(default)]
    pub groups: Vec<GroupTable>,
    /// Required rows: a partition name or a choice for some of the fields.
    #[serde(default)]
    pub include: Vec<IndexMap<String, Literal>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = r#"a table such as { fields = ["a", "b", "c"] }"#)]
#[schemars(rename = "Group")]
pub struct GroupTable {
    /// The names of the fields.
    pub fields: Vec<String>,
    /// The interaction strength: the number of `fields` in each combination. The default is the
    /// number of `fields`, up to 6.
    #[schemars(range(min = 1, max = 6))]
    pub strength: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = r#"a table such as { file = "flow.dot" }"#)]
#[schemars(rename = "Graph")]
pub struct GraphTable {
    /// The path of the graph file, in Graphviz DOT format.
    pub file: String,
    /// The coverage criterion. The default is `prime`.
    #[schemars(with = "Option<String>", extend("enum" = Criterion::VARIANTS))]
    pub criterion: Option<Criterion>,
    /// Subpaths that cannot be executed, in the syntax of `sortie paths --infeasible`.
    #[serde(default)]
    pub infeasible: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table with `partitions` or `choices`")]
#[schemars(rename = "Field")]
pub struct FieldTable {
    /// Equivalence classes, by name.
    #[serde(default)]
    pub partitions: IndexMap<String, PartitionTable>,
    /// Accepted values, each a separate partition.
    #[expect(dead_code, reason = "`parse_values` reads it from the source text")]
    pub choices: Option<Literals>,
    /// A known valid value, for the baseline.
    pub example: Option<Literal>,
    /// Whether the target rejects duplicate values. If true, every case gets a new value.
    #[serde(default)]
    pub unique: bool,
    /// Which values just outside the partitions are tested. The default is `all`.
    pub outside: Option<Outside>,
    /// An expression over the partition names of other fields. Where it is false, the field is absent.
    pub when: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table such as { number = { min = 1, max = 9 } }")]
#[schemars(rename = "Partition")]
pub struct PartitionTable {
    /// Strings from a character set.
    pub text: Option<TextSpec>,
    /// Evenly spaced exact decimals.
    pub number: Option<NumberSpec>,
    /// Evenly spaced dates or times.
    pub date: Option<DateSpec>,
    /// The strings that this regular expression matches in full.
    pub pattern: Option<String>,
    /// An explicit list of values, sampled without replacement.
    pub list: Option<Literals>,
    /// Text that is not valid UTF-8.
    pub malformed: Option<MalformedSpec>,
    /// An expression over `value` that every member satisfies.
    #[serde(rename = "where")]
    pub filter: Option<String>,
    /// Fixed values. They are tested in every run, and do not count as samples.
    #[serde(rename = "static")]
    #[expect(dead_code, reason = "`parse_values` reads it from the source text")]
    pub static_values: Option<Literals>,
    /// A known valid value, for the baseline.
    pub example: Option<Literal>,
    /// The expected outcome. The default is `accept`, or `reject` with a `refusal`.
    pub expect: Option<Expected>,
    /// The expected rejection code and message.
    pub refusal: Option<ExpectedRejection>,
}

string_enum! {
    /// Which values outside a field's partitions are tested, with the expectation `either`.
    #[derive(JsonSchema)]
    pub enum Outside {
        /// Adjacent values, and values of the wrong type.
        All,
        /// Only text of valid characters that is too short or too long.
        Lengths,
        /// No values.
        None,
    }
}

/// A placeholder for a value that is parsed from the source text: serde would turn 1.10 into 1.1.
#[derive(Deserialize)]
pub struct Literal(IgnoredAny);

/// A placeholder for a list of values or a data file.
#[derive(Deserialize)]
pub struct Literals(IgnoredAny);

impl JsonSchema for Literal {
    fn schema_name() -> Cow<'static, str> {
        "Value".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [
            { "type": ["string", "number", "boolean"] },
            {
                "type": "object",
                "properties": { "hex": { "description": "Exact bytes.", "type": "string" } },
                "required": ["hex"],
                "additionalProperties": false,
            },
        ] })
    }
}

impl JsonSchema for Literals {
    fn schema_name() -> Cow<'static, str> {
        "Values".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let file = json_schema!({
            "type": "object",
            "properties": {
                "file": { "description": "A text, CSV, TSV, JSON or JSON Lines file.", "type": "string" },
                "column": { "description": "The column or key. The default is the field's name.", "type": "string" },
            },
            "required": ["file"],
            "additionalProperties": false,
        });
        let item = json_schema!({ "anyOf": [generator.subschema_for::<Literal>(), file] });
        json_schema!({ "anyOf": [{ "type": "array", "items": item }, file] })
    }
}
