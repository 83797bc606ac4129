//! Infers the type of each variable from its uses: boolean as a bare condition, text or decimal if
//! compared with such a value, and otherwise integer.

use chrono::format::{Parsed, StrftimeItems};
use chrono::{NaiveDate, TimeDelta};
use itertools::Itertools;

use super::axis::Axis;
use crate::expression::{Datum, Expression, Node, Number, Operator};
use crate::model::error::{Error, Result};
use crate::model::value::{Kind, Value};

/// The largest number in an expression that is used as a candidate text length.
const MAX_TEXT_LENGTH: i128 = 100_000;
/// The maximum decimal scale that is inferred from a constant.
const MAX_SCALE: u32 = 12;
/// The number of days in the years 1 to 9999.
const CALENDAR_DAY_COUNT: i128 = 3_652_059;
const SECONDS_PER_DAY: i128 = 86_400;
/// The date and time formats that sort lexicographically, each with its step in seconds and its
/// range in days.
const DATE_TIME_FORMATS: [(&str, i128, i128); 7] = [
    ("%Y-%m-%d", SECONDS_PER_DAY, CALENDAR_DAY_COUNT),
    ("%H:%M", 60, 1),
    ("%H:%M:%S", 1, 1),
    ("%Y-%m-%d %H:%M", 60, CALENDAR_DAY_COUNT),
    ("%Y-%m-%dT%H:%M", 60, CALENDAR_DAY_COUNT),
    ("%Y-%m-%d %H:%M:%S", 1, CALENDAR_DAY_COUNT),
    ("%Y-%m-%dT%H:%M:%S", 1, CALENDAR_DAY_COUNT),
];
/// The maximum number of string literals for which concatenations are generated. More literals are
/// treated as a list of alternatives.
const MAX_JOINED_STRINGS: usize = 8;

/// The inferred type of a variable, ordered by specificity: if its uses imply different types, the
/// greatest variant is used.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum VariableType {
    Integer,
    Decimal(u32),
    Text,
    /// A date or time, with the index of its format in `DATE_TIME_FORMATS`.
    DateTime(usize),
    Boolean,
}

/// Returns an axis for each variable of `rule`: from `get_axis`, or else of the inferred type.
pub fn infer_axes(rule: &Expression, get_axis: impl Fn(&str) -> Option<Axis>) -> Result<Vec<Axis>> {
    for part in rule.root().iter_preorder().filter(|part| matches!(part, Node::Index(_))) {
        if let [Node::Variable { name, .. }, _] = part.get_children()
            && get_axis(name).is_none()
        {
            return Err(Error::new(format!(
                "`{name}` is a scalar variable, and has no members or elements"
            ))
            .with_help("use a separate variable for each member, such as user_age for user.age"));
        }
    }
    let mut types = vec![VariableType::Integer; rule.variables().len()];
    // Each iteration propagates a type across one more comparison of two variables.
    loop {
        let previous_types = types.clone();
        propagate_type(rule.root(), VariableType::Boolean, &mut types);
        if previous_types == types {
            break;
        }
    }
    // Start values that differ from 0, 1 and each other expose more faults.
    let build_axis = |((name, variable_type), start_value): ((&String, VariableType), i128)| {
        get_axis(name).unwrap_or_else(|| match variable_type {
            VariableType::Integer => Axis::build_integer_axis(start_value),
            VariableType::Decimal(scale) => {
                Axis::build_decimal_axis(start_value, find_source_scale(rule, scale))
            }
            VariableType::Boolean => Axis::build_boolean_axis(),
            VariableType::Text => Axis::from_list(
                list_candidate_texts(rule, &Value::text("a")).into_iter().map(Some).collect(),
            ),
            VariableType::DateTime(format_index) => {
                build_date_time_axis(DATE_TIME_FORMATS[format_index])
            }
        })
    };
    Ok(rule.variables().iter().zip(types).zip(2..).map(build_axis).collect())
}

/// Returns the scale with which `rule` writes the decimals whose normalized scale is `scale`: 2 for
/// `50.00`.
fn find_source_scale(rule: &Expression, scale: u32) -> u32 {
    let tokens = rule.source().split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
    let decimals = tokens.filter_map(|token| rust_decimal::Decimal::from_str_exact(token).ok());
    let matching_decimals = decimals.filter(|decimal| decimal.normalize().scale().max(1) == scale);
    matching_decimals.map(|decimal| decimal.scale()).fold(scale, u32::max).min(MAX_SCALE)
}

fn build_date_time_axis((format, step, day_count): (&'static str, i128, i128)) -> Axis {
    let len = day_count * SECONDS_PER_DAY / step;
    Axis::from_ordered(len, len / 5, move |index| {
        let epoch = NaiveDate::from_ymd_opt(1, 1, 1)?.and_hms_opt(0, 0, 0)?;
        let date_time = epoch.checked_add_signed(TimeDelta::try_seconds((index * step) as i64)?)?;
        let formatted_text = date_time.format(format).to_string();
        Some(if day_count > 1 { Value::date(formatted_text) } else { Value::text(formatted_text) })
    })
}

/// Returns texts for which `rule` is likely to have different results: `default_value`, its string
/// literals, and texts with lengths near its numeric literals.
pub fn list_candidate_texts(rule: &Expression, default_value: &Value) -> Vec<Value> {
    let (numbers, strings): (Vec<_>, Vec<_>) =
        rule.list_literals().into_iter().partition(|literal| literal.kind() == Kind::Number);
    let padding_character =
        default_value.as_str().and_then(|text| text.chars().next()).unwrap_or('a').to_string();
    let lengths = (numbers.iter().filter_map(|number| Number::parse(number.bytes())))
        .map(Number::to_integer_part)
        .filter(|length| (0..=MAX_TEXT_LENGTH).contains(length))
        .flat_map(|length| (length - 1).max(0)..=length + 1)
        .sorted()
        .dedup()
        .collect_vec();
    let mut texts = vec![default_value.bytes().to_vec()];
    texts.extend(strings.iter().map(|string| string.bytes().to_vec()));
    texts.extend(
        lengths.iter().map(|&length| padding_character.repeat(length as usize).into_bytes()),
    );
    for string in strings.iter().map(Value::bytes) {
        let padding_lengths =
            lengths.iter().filter_map(|&length| (length as usize).checked_sub(string.len()));
        for padding in
            padding_lengths.chain([1]).map(|length| padding_character.repeat(length).into_bytes())
        {
            texts.extend([[string, &padding].concat(), [&padding, string].concat()]);
        }
    }
    texts.extend(["b", "z", "A", "7", ""].map(|text| text.as_bytes().to_vec()));
    if strings.len() <= MAX_JOINED_STRINGS {
        let pairs = strings.iter().permutations(2).chain([strings.iter().collect()]);
        for (parts, separator) in pairs.cartesian_product(["", &padding_character]) {
            texts.push(
                parts.iter().map(|part| part.bytes()).collect_vec().join(separator.as_bytes()),
            );
        }
    }
    texts.extend(lengths.iter().map(|&length| "b".repeat(length as usize).into_bytes()));
    texts.into_iter().unique().map(Value::text).collect()
}

/// Updates `types` for the variables in `node`, which occurs in a context of `expected_type`.
fn propagate_type(node: &Node, expected_type: VariableType, types: &mut [VariableType]) {
    let find_widest_type = |nodes: &[Node], types: &[VariableType]| {
        nodes.iter().map(|child| infer_type(child, types)).max()
    };
    let operand_type = match node {
        Node::Variable { slot, .. } => return types[*slot] = types[*slot].max(expected_type),
        Node::Choice(parts) => {
            propagate_type(&parts[0], VariableType::Boolean, types);
            return parts[1..].iter().for_each(|part| propagate_type(part, expected_type, types));
        }
        Node::Not(_) | Node::And(_) | Node::Or(_) => VariableType::Boolean,
        Node::Compare(..) | Node::In(_) => {
            find_widest_type(node.get_children(), types).unwrap_or(VariableType::Integer)
        }
        Node::Matches(..) => VariableType::Text,
        Node::Call(function, _) => match function.name {
            "year" | "month" | "day" | "weekday" | "days" => VariableType::DateTime(0),
            "abs" | "min" | "max" | "sum" | "int" | "double" | "floor" | "ceil" | "round"
            | "luhn" | "digitSum" | "string" => VariableType::Integer,
            _ => {
                return node
                    .get_children()
                    .iter()
                    .zip([VariableType::Text, VariableType::Integer, VariableType::Integer])
                    .for_each(|(child, variable_type)| {
                        propagate_type(child, variable_type, types)
                    });
            }
        },
        Node::List(_) => expected_type,
        Node::Arithmetic(Operator::Add | Operator::Subtract, _) | Node::Negate(_)
            if matches!(expected_type, VariableType::Decimal(_)) =>
        {
            expected_type
        }
        // `count * 0.5 > 1.25` does not make `count` a decimal.
        _ if expected_type == VariableType::Text => VariableType::Text,
        _ => VariableType::Integer,
    };
    node.get_children().iter().for_each(|part| propagate_type(part, operand_type, types));
}

fn infer_type(node: &Node, types: &[VariableType]) -> VariableType {
    let find_widest_type = |nodes: &[Node]| {
        nodes.iter().map(|child| infer_type(child, types)).max().unwrap_or(VariableType::Integer)
    };
    match node {
        Node::Variable { slot, .. } => types[*slot],
        Node::Constant(Datum::Number(Number::Decimal(child))) => {
            VariableType::Decimal(child.scale().min(MAX_SCALE))
        }
        Node::Constant(text @ Datum::Text(_))
            if crate::expression::compute_abs_difference(text, text).is_some() =>
        {
            let text = String::from_utf8_lossy(text.as_bytes().unwrap_or_default());
            let matches_format = |&(format, ..): &(&str, _, _)| {
                chrono::format::parse(&mut Parsed::new(), &text, StrftimeItems::new(format)).is_ok()
            };
            VariableType::DateTime(
                DATE_TIME_FORMATS.iter().position(matches_format).unwrap_or_default(),
            )
        }
        Node::Arithmetic(Operator::Add | Operator::Subtract, operands) => {
            match find_widest_type(&operands[..]) {
                decimal @ VariableType::Decimal(_) => decimal,
                _ => VariableType::Integer,
            }
        }
        Node::Constant(Datum::Text(_)) => VariableType::Text,
        Node::List(elements) => find_widest_type(elements),
        Node::Choice(parts) => find_widest_type(&parts[1..]),
        _ if super::goals::is_boolean(node) => VariableType::Boolean,
        _ => VariableType::Integer,
    }
}
