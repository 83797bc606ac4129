//! Built-in mutants that need no source code: each simulates a bug in forwarding a call or in its
//! output.

use itertools::Itertools;
use rust_decimal::Decimal;

use crate::generate::Domain;
use crate::model::case::Input;
use crate::model::observation::Expected;
use crate::model::value::{Kind, Value, Values};
use crate::plan::{Field, Plan};
use crate::target::FaultInjector;
use crate::unicode::iter_segments;

/// Number of following fields of the same kind that each field is paired with, which keeps the
/// fault count linear in the field count.
const MAX_PAIRED_FIELDS: usize = 3;

/// A mutation of one value.
#[derive(Debug, Clone)]
pub(super) enum ValueMutation {
    Negate,
    /// Changes a number by 1 in its last digit, or a date to the adjacent date in `date_domains`.
    Step {
        is_increment: bool,
        date_domains: Vec<Domain>,
    },
    Shorten,
    Lengthen,
    /// Sends the baseline value instead of the case's value.
    Ignore(Value),
}

#[derive(Debug, Clone)]
pub(super) enum InjectedFault {
    Replace { field: String, source_field: String },
    Exchange(String, String),
    MutateValue(String, ValueMutation),
    DropCall,
    AlterOutput,
}

/// Returns every fault that applies to the fields of `plan`.
pub(super) fn list_faults(plan: &Plan) -> Vec<InjectedFault> {
    let baseline = plan.baseline.values();
    let kinds: Vec<Kind> =
        plan.fields.iter().map(|field| infer_field_kind(plan, field, baseline)).collect();
    let mut faults = Vec::new();
    for (field_index, field) in plan.fields.iter().enumerate() {
        let same_kind_fields = plan
            .fields
            .iter()
            .zip(&kinds)
            .skip(field_index + 1)
            .filter(|(_, kind)| **kind == kinds[field_index]);
        for (other_field, _) in same_kind_fields.take(MAX_PAIRED_FIELDS) {
            let (first_field, second_field) = (field.name.clone(), other_field.name.clone());
            faults.push(InjectedFault::Replace {
                field: first_field.clone(),
                source_field: second_field.clone(),
            });
            faults.push(InjectedFault::Replace {
                field: second_field.clone(),
                source_field: first_field.clone(),
            });
            faults.push(InjectedFault::Exchange(first_field, second_field));
        }
        let partitions = plan.partitions.get_field_partitions(field_index);
        let date_domains = partitions
            .iter()
            .filter(|_| kinds[field_index] == Kind::Date)
            .map(|partition| partition.domain.clone())
            .collect_vec();
        let steps = [true, false].map(|is_increment| ValueMutation::Step {
            is_increment,
            date_domains: date_domains.clone(),
        });
        let mut mutations = match kinds[field_index] {
            Kind::Number => [ValueMutation::Negate].into_iter().chain(steps).collect(),
            Kind::Date => steps.into(),
            Kind::Text => vec![ValueMutation::Shorten, ValueMutation::Lengthen],
        };
        let has_multiple_values = partitions.len() > 1
            || partitions.iter().any(|partition| partition.domain.deck_size() != Some(1));
        mutations.extend(
            baseline
                .get(&field.name)
                .filter(|_| has_multiple_values)
                .cloned()
                .map(ValueMutation::Ignore),
        );
        faults.extend(
            mutations
                .into_iter()
                .map(|mutation| InjectedFault::MutateValue(field.name.clone(), mutation)),
        );
    }
    faults.extend([InjectedFault::DropCall, InjectedFault::AlterOutput]);
    faults
}

fn infer_field_kind(plan: &Plan, field: &Field, baseline: &Values) -> Kind {
    let find_simplest_value =
        || plan.partitions.get(field.partition_indexes.start)?.domain.find_simplest_value().ok();
    baseline
        .get(&field.name)
        .cloned()
        .or_else(find_simplest_value)
        .map_or(Kind::Text, |value| value.kind())
}

impl ValueMutation {
    /// Returns the mutated `value`, or `None` if the mutation does not apply, as for non-numeric
    /// text in a number field.
    fn mutate_value(&self, value: &Value) -> Option<Value> {
        let parse_number = || Decimal::from_str_exact(value.as_str()?).ok();
        match self {
            Self::Negate => parse_number()
                .filter(|number| !number.is_zero())
                .map(|number| Value::number(-number)),
            Self::Step { is_increment, date_domains } if date_domains.is_empty() => {
                let number = parse_number()?;
                number
                    .checked_add(
                        Decimal::try_new(if *is_increment { 1 } else { -1 }, number.scale())
                            .ok()?,
                    )
                    .map(Value::number)
            }
            Self::Step { is_increment, date_domains } => date_domains.iter().find_map(|domain| {
                domain.get_value_by_rank(
                    domain.find_rank(value)?.checked_add_signed(if *is_increment {
                        1
                    } else {
                        -1
                    })?,
                )
            }),
            Self::Shorten => {
                Some(Value::text(value.bytes().get(..iter_segments(value.bytes()).last()?.offset)?))
            }
            Self::Lengthen => Some(Value::text(
                [
                    value.bytes(),
                    iter_segments(value.bytes()).last().map_or(b"a", |segment| segment.bytes),
                ]
                .concat(),
            )),
            Self::Ignore(baseline) => Some(baseline.clone()),
        }
    }
}

impl InjectedFault {
    pub fn format_name(&self) -> String {
        match self {
            Self::Replace { field, source_field } => format!("replace {field} with {source_field}"),
            Self::Exchange(first_field, second_field) => {
                format!("exchange {first_field} and {second_field}")
            }
            Self::MutateValue(field, ValueMutation::Negate) => format!("negate {field}"),
            Self::MutateValue(field, ValueMutation::Step { is_increment, .. }) => {
                format!("nudge {field} {}", if *is_increment { "up" } else { "down" })
            }
            Self::MutateValue(field, ValueMutation::Shorten) => format!("shorten {field}"),
            Self::MutateValue(field, ValueMutation::Lengthen) => format!("lengthen {field}"),
            Self::MutateValue(field, ValueMutation::Ignore(_)) => format!("ignore {field}"),
            Self::DropCall => "drop the call".into(),
            Self::AlterOutput => "alter the output".into(),
        }
    }

    /// Formats the hint on improving `plan` that is reported if this fault survives.
    pub fn format_survival_hint(&self, plan: &Plan) -> String {
        let field = match self {
            Self::Replace { field, .. }
            | Self::Exchange(field, _)
            | Self::MutateValue(field, _) => Some(field),
            Self::DropCall | Self::AlterOutput => None,
        };
        let field =
            plan.fields.iter().enumerate().find(|(_, plan_field)| Some(&plan_field.name) == field);
        let expects_rejection = |field_index| {
            plan.partitions
                .get_field_partitions(field_index)
                .iter()
                .any(|partition| partition.expectation.expected == Expected::Reject)
        };
        match field {
            _ if !has_output_check(plan) => UNCHECKED_OUTPUT_HINT.into(),
            None => "the check passes on wrong output: compare the output with the value expected for the input fields".into(),
            Some((field_index, field)) if expects_rejection(field_index) => {
                format!("no check detects a change to `{}`: use the field in `check`", field.name)
            }
            Some((_, field)) => format!(
                "no check detects a change to `{}`: use the field in `check`, or add a partition with `expect = \"reject\"`",
                field.name
            ),
        }
    }

    fn mutate_values(&self, values: &mut Values) -> Option<()> {
        match self {
            Self::Replace { field, source_field } => {
                values.set(field, Some(values.get(field).and(values.get(source_field))?.clone()))
            }
            Self::Exchange(first_field, second_field) => {
                let (first_value, second_value) =
                    (values.get(first_field)?.clone(), values.get(second_field)?.clone());
                values.set(first_field, Some(second_value));
                values.set(second_field, Some(first_value));
            }
            Self::MutateValue(field, mutation) => {
                values.set(field, Some(mutation.mutate_value(values.get(field)?)?))
            }
            Self::DropCall | Self::AlterOutput => {}
        }
        Some(())
    }
}

pub(super) const UNCHECKED_OUTPUT_HINT: &str =
    "nothing checks the output: add `echo`, `check` or `reference` to [target]";

pub(super) fn has_output_check(plan: &Plan) -> bool {
    plan.target.as_ref().is_some_and(|target| target.checks_output())
}

impl FaultInjector for InjectedFault {
    fn mutate_input(&self, input: &Input) -> Option<Input> {
        let mut input = input.clone();
        self.mutate_values(&mut input.values);
        for step in &mut input.steps {
            self.mutate_values(&mut step.values);
        }
        (!matches!(self, Self::DropCall)).then_some(input)
    }

    /// Changes the last letter or digit of `output` for `AlterOutput`. The format is preserved, so
    /// only a check of the content detects the change.
    fn mutate_output(&self, _: &Input, output: Value) -> Value {
        if !matches!(self, Self::AlterOutput) {
            return output;
        }
        let (kind, mut bytes) = (output.kind(), output.into_bytes());
        match bytes.iter_mut().rfind(|byte| byte.is_ascii_alphanumeric()) {
            Some(byte @ (b'9' | b'z' | b'Z')) => *byte -= 1,
            Some(byte) => *byte += 1,
            None => bytes.push(b'x'),
        }
        match kind {
            Kind::Number => Value::number(String::from_utf8_lossy(&bytes)),
            _ => Value::text(bytes),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn step_changes_the_last_digit_of_a_number() {
        let step_number = |number: &str, is_increment| {
            ValueMutation::Step { is_increment, date_domains: Vec::new() }
                .mutate_value(&Value::number(number))
        };
        assert_eq!(step_number("17", true), Some(Value::number(18)));
        assert_eq!(step_number("0.50", false), Some(Value::number("0.49")));
        assert_eq!(step_number("word", true), None);
    }

    #[test]
    fn shorten_and_lengthen_change_text_by_one_whole_character() {
        assert_eq!(ValueMutation::Shorten.mutate_value(&Value::text("a𐐀")), Some(Value::text("a")));
        assert_eq!(
            ValueMutation::Lengthen.mutate_value(&Value::text("a𐐀")),
            Some(Value::text("a𐐀𐐀"))
        );
        assert_eq!(ValueMutation::Shorten.mutate_value(&Value::text("")), None);
    }
}
