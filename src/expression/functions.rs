//! The functions of the language, in one table. `f(x, y)` and `x.f(y)` are the same call.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use bstr::ByteSlice;
use chrono::{Datelike, NaiveDate, NaiveDateTime};
use icu_casemap::CaseMapper;
use icu_normalizer::{
    ComposingNormalizerBorrowed as Composing, DecomposingNormalizerBorrowed as Decomposing,
};
use rust_decimal::{Decimal, RoundingStrategy};

use super::datum::Datum;
use super::limits::{MAX_EDIT_DISTANCE_BYTES, MAX_STEPS, check_text_size};
use super::number::Number;
use super::operator::Operator;
use crate::model::error::{Error, Result};
use crate::unicode::Unit;

type Body = for<'a> fn(&[Datum<'a>]) -> Result<Datum<'a>>;
type DistanceFn = fn(&[Datum]) -> Result<usize>;

/// A function that expressions can call.
#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    arity: RangeInclusive<usize>,
    body: Body,
    /// For a predicate: estimates the number of edits that would make a false result true.
    distance: Option<DistanceFn>,
}

const fn define_function(name: &'static str, arity: RangeInclusive<usize>, body: Body) -> Function {
    Function { name, arity, body, distance: None }
}

const fn define_predicate(
    name: &'static str,
    arity: usize,
    body: Body,
    distance: DistanceFn,
) -> Function {
    Function { name, arity: arity..=arity, body, distance: Some(distance) }
}

pub(super) static FUNCTIONS: &[Function] = &[
    define_function("size", 1..=1, |args| match &args[0] {
        Datum::Bytes(_) => measure_length(args, Unit::Bytes),
        Datum::List(_) | Datum::Map(_) => Ok(make_integer(args[0].to_elements()?.len())),
        _ => measure_length(args, Unit::CodePoints),
    }),
    define_function("byteSize", 1..=1, |args| measure_length(args, Unit::Bytes)),
    define_function("utf16Size", 1..=1, |args| measure_length(args, Unit::Utf16)),
    define_function("graphemeSize", 1..=1, |args| measure_length(args, Unit::Graphemes)),
    define_predicate(
        "contains",
        2,
        |args| Ok(Datum::Bool(args[0].to_text()?.contains_str(args[1].to_text()?))),
        |args| {
            let (haystack, needle) = (args[0].to_text()?, args[1].to_text()?);
            let suffixes = haystack.char_indices().map(|(start, ..)| &haystack[start..]);
            let distances = suffixes.map(|suffix| {
                count_mismatches(suffix.chars(), needle.chars().take(MAX_EDIT_DISTANCE_BYTES))
            });
            Ok(distances.min().unwrap_or(needle.len()))
        },
    ),
    define_predicate(
        "startsWith",
        2,
        |args| Ok(Datum::Bool(args[0].to_text()?.starts_with(&args[1].to_text()?))),
        |args| Ok(count_mismatches(args[0].to_text()?.chars(), args[1].to_text()?.chars())),
    ),
    define_predicate(
        "endsWith",
        2,
        |args| Ok(Datum::Bool(args[0].to_text()?.ends_with(&args[1].to_text()?))),
        |args| {
            Ok(count_mismatches(args[0].to_text()?.chars().rev(), args[1].to_text()?.chars().rev()))
        },
    ),
    define_predicate(
        "luhn",
        1,
        |args| Ok(Datum::Bool(compute_luhn_distance(args)? == 0)),
        compute_luhn_distance,
    ),
    define_function("digitSum", 1..=1, |args| {
        Ok(make_integer(iter_digits(&args[0].to_text()?).sum()))
    }),
    define_function("isAscii", 1..=1, |args| Ok(Datum::Bool(args[0].to_text()?.is_ascii()))),
    define_function("isUtf8", 1..=1, |args| Ok(Datum::Bool(args[0].to_text()?.is_utf8()))),
    define_function("isNumber", 1..=1, |args| Ok(Datum::Bool(args[0].as_number().is_some()))),
    define_function("nfc", 1..=1, |args| {
        map_text(args, |text| Composing::new_nfc().normalize(text))
    }),
    define_function("nfd", 1..=1, |args| {
        map_text(args, |text| Decomposing::new_nfd().normalize(text))
    }),
    define_function("nfkc", 1..=1, |args| {
        map_text(args, |text| Composing::new_nfkc().normalize(text))
    }),
    define_function("nfkd", 1..=1, |args| {
        map_text(args, |text| Decomposing::new_nfkd().normalize(text))
    }),
    define_function("lower", 1..=1, |args| {
        let language = UNDETERMINED_LANGUAGE.parse().map_err(Error::new)?;
        map_text(args, |text| CaseMapper::new().lowercase_to_string(text, &language))
    }),
    define_function("upper", 1..=1, |args| {
        let language = UNDETERMINED_LANGUAGE.parse().map_err(Error::new)?;
        map_text(args, |text| CaseMapper::new().uppercase_to_string(text, &language))
    }),
    define_function("fold", 1..=1, |args| {
        map_text(args, |text| CaseMapper::new().fold_string(text))
    }),
    define_function("lowerAscii", 1..=1, |args| {
        Ok(make_text(&args[0].to_text()?.to_ascii_lowercase()))
    }),
    define_function("upperAscii", 1..=1, |args| {
        Ok(make_text(&args[0].to_text()?.to_ascii_uppercase()))
    }),
    define_function("trim", 1..=1, |args| {
        Ok(make_text(args[0].to_text()?.trim_with(char::is_whitespace)))
    }),
    define_function("reverse", 1..=1, |args| match &args[0] {
        Datum::List(elements) => Ok(Datum::List(elements.iter().rev().cloned().collect())),
        other => Ok(make_text(&split_chars(&other.to_text()?).rev().collect::<Vec<_>>().concat())),
    }),
    define_function("replace", 3..=3, |args| {
        let (text, old_text, new_text) =
            (args[0].to_text()?, args[1].to_text()?, args[2].to_text()?);
        check_text_size(text.find_iter(&old_text).count().saturating_mul(new_text.len()))?;
        Ok(make_text(&text.replace(old_text, new_text)))
    }),
    define_function("substring", 2..=3, |args| {
        let start = to_index(&args[1])?;
        let end = args.get(2).map_or(Ok(usize::MAX), to_index)?;
        Ok(make_text(
            &split_chars(&args[0].to_text()?).take(end).skip(start).collect::<Vec<_>>().concat(),
        ))
    }),
    define_function("indexOf", 2..=2, |args| {
        let text = args[0].to_text()?;
        let index =
            text.find(args[1].to_text()?).map(|start| Unit::CodePoints.measure(&text[..start]));
        Ok(index.map_or((-1).into(), make_integer))
    }),
    define_function("count", 2..=2, |args| {
        Ok(make_integer(args[0].to_text()?.find_iter(&args[1].to_text()?).count()))
    }),
    define_function("chars", 1..=1, |args| {
        collect_list(split_chars(&args[0].to_text()?), make_text)
    }),
    define_function("codePoints", 1..=1, |args| {
        collect_list(args[0].to_text()?.chars(), |c| make_integer(c as usize))
    }),
    define_function("split", 2..=2, |args| {
        collect_list(args[0].to_text()?.split_str(&args[1].to_text()?), make_text)
    }),
    define_function("join", 2..=2, |args| {
        let (elements, separator) = (args[0].to_elements()?, args[1].to_text()?);
        let parts = elements.iter().map(Datum::to_text).collect::<Result<Vec<_>>>()?;
        let separator_bytes = parts.len().saturating_sub(1).saturating_mul(separator.len());
        check_text_size(
            parts.iter().map(|part| part.len()).fold(separator_bytes, usize::saturating_add),
        )?;
        Ok(make_text(&bstr::join(separator, parts)))
    }),
    define_function("string", 1..=1, |args| Ok(make_text(&args[0].to_text()?))),
    define_function("bytes", 1..=1, |args| {
        Ok(Datum::Bytes(args[0].to_text()?.into_owned().into()))
    }),
    define_function("int", 1..=1, |args| Ok(args[0].to_number()?.to_integer_part().into())),
    define_function("double", 1..=1, |args| map_decimal(args, |number| number)),
    define_function("json", 1..=1, |args| {
        let json = serde_json::from_slice::<serde_json::Value>(&args[0].to_text()?);
        json.map(Datum::from).map_err(|_| args[0].make_type_error("JSON"))
    }),
    define_function("abs", 1..=1, |args| {
        let number = args[0].to_number()?;
        Ok(Datum::Number(if number.compare_values(ZERO).is_lt() {
            number.to_negated()?
        } else {
            number
        }))
    }),
    define_function("floor", 1..=1, |args| map_decimal(args, |number| number.floor())),
    define_function("ceil", 1..=1, |args| map_decimal(args, |number| number.ceil())),
    define_function("round", 1..=2, |args| {
        let scale = args.get(1).map_or(Ok(0), to_index)?.min(Decimal::MAX_SCALE as usize) as u32;
        map_decimal(args, |number| {
            number.round_dp_with_strategy(scale, RoundingStrategy::MidpointAwayFromZero)
        })
    }),
    define_function("min", 1..=usize::MAX, |args| {
        require_extremum(collect_numbers(args)?.into_iter().min_by(|a, b| a.compare_values(*b)))
    }),
    define_function("max", 1..=usize::MAX, |args| {
        require_extremum(collect_numbers(args)?.into_iter().max_by(|a, b| a.compare_values(*b)))
    }),
    define_function("sum", 1..=usize::MAX, |args| {
        collect_numbers(args)?
            .into_iter()
            .try_fold(ZERO, |a, b| a.apply_operator(Operator::Add, b))
            .map(Datum::Number)
    }),
    define_function("date", 2..=2, convert_to_iso_date),
    define_function("year", 1..=1, |args| extract_date_part(args, |date| date.year().into())),
    define_function("month", 1..=1, |args| extract_date_part(args, |date| date.month().into())),
    define_function("day", 1..=1, |args| extract_date_part(args, |date| date.day().into())),
    define_function("weekday", 1..=1, |args| {
        extract_date_part(args, |date| date.weekday().number_from_monday().into())
    }),
    define_function("days", 1..=1, |args| {
        extract_date_part(args, |date| (date - NaiveDate::default()).num_days().into())
    }),
];

/// The BCP 47 tag of the undetermined language, which selects Unicode's default case mappings.
const UNDETERMINED_LANGUAGE: &str = "und";
const ZERO: Number = Number::Integer(0);

impl Function {
    /// Returns the function `name`. Fails if it is unknown or rejects `argument_count`.
    pub(super) fn find_by_name(name: &str, argument_count: usize) -> Result<&'static Self> {
        let Some(function) = FUNCTIONS.iter().find(|function| function.name == name) else {
            let special_forms = ["matches", "all", "exists", "exists_one", "filter", "map", "has"];
            let names = FUNCTIONS.iter().map(|function| function.name).chain(special_forms);
            return Err(match name {
                "len" | "length" => Error::from_unknown_name("function", name, ["size"]),
                _ => Error::from_unknown_name("function", name, names),
            });
        };
        if !function.arity.contains(&argument_count) {
            let expected = argument_count.clamp(*function.arity.start(), *function.arity.end());
            let noun = if expected == 1 { "argument" } else { "arguments" };
            let message = format!("`{name}` takes {expected} {noun}, not {argument_count}");
            return Err(Error::new(message));
        }
        Ok(function)
    }

    pub(super) fn evaluate_call<'a>(&self, arguments: &[Datum<'a>]) -> Result<Datum<'a>> {
        (self.body)(arguments)
    }

    /// Estimates the number of edits that would make a false result true, or 0 if unknown.
    pub(super) fn estimate_distance(&self, arguments: &[Datum]) -> Result<usize> {
        self.distance.map_or(Ok(0), |estimate_edit_count| estimate_edit_count(arguments))
    }
}

fn make_integer<'a>(integer: usize) -> Datum<'a> {
    (integer as i128).into()
}

fn make_text<'a>(bytes: &[u8]) -> Datum<'a> {
    Datum::Text(bytes.to_vec().into())
}

/// Converts `items` to a list. Fails if the number of items exceeds `MAX_STEPS`.
fn collect_list<'a, T>(
    items: impl Iterator<Item = T> + Clone,
    convert_item: impl Fn(T) -> Datum<'a>,
) -> Result<Datum<'a>> {
    if items.clone().nth(MAX_STEPS).is_some() {
        let message = format!("the resulting list exceeds the limit of {MAX_STEPS} elements");
        return Err(Error::new(message));
    }
    Ok(Datum::List(items.map(convert_item).collect()))
}

fn measure_length<'a>(arguments: &[Datum], unit: Unit) -> Result<Datum<'a>> {
    Ok(make_integer(unit.measure(&arguments[0].to_text()?)))
}

fn to_index(datum: &Datum) -> Result<usize> {
    usize::try_from(datum.to_number()?.to_integer_part())
        .map_err(|_| datum.make_type_error("a non-negative integer"))
}

fn split_chars(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> + Clone {
    text.char_indices().map(|(start, end, _)| &text[start..end])
}

/// Counts the characters of `expected` that differ from the one at the same index in `actual`.
fn count_mismatches(
    mut actual: impl Iterator<Item = char>,
    expected: impl Iterator<Item = char>,
) -> usize {
    expected.filter(|&c| actual.next() != Some(c)).count()
}

/// Applies `transform` to the valid UTF-8 runs of the first argument, and keeps invalid bytes.
fn map_text<'a>(
    arguments: &[Datum],
    transform: impl Fn(&str) -> Cow<'_, str>,
) -> Result<Datum<'a>> {
    let mut output = Vec::new();
    for chunk in ByteSlice::utf8_chunks(&*arguments[0].to_text()?) {
        output.extend_from_slice(transform(chunk.valid()).as_bytes());
        output.extend_from_slice(chunk.invalid());
    }
    Ok(Datum::Text(output.into()))
}

fn iter_digits(text: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
    text.iter().filter(|byte| byte.is_ascii_digit()).map(|digit| usize::from(digit - b'0'))
}

/// Returns the distance of the Luhn sum from a multiple of 10, plus 10 for each character that is
/// not a digit, space or hyphen.
fn compute_luhn_distance(arguments: &[Datum]) -> Result<usize> {
    let text = arguments[0].to_text()?;
    let invalid_count = text.chars().filter(|c| !matches!(c, '0'..='9' | ' ' | '-')).count();
    let apply_weight = |(index, digit): (usize, usize)| {
        if index % 2 == 1 { digit * 2 % 10 + digit / 5 } else { digit }
    };
    let remainder = iter_digits(&text).rev().enumerate().map(apply_weight).sum::<usize>() % 10;
    let is_empty = iter_digits(&text).next().is_none();
    Ok((invalid_count + usize::from(is_empty)) * 10 + remainder.min(10 - remainder))
}

fn map_decimal<'a>(
    arguments: &[Datum],
    transform: impl Fn(Decimal) -> Decimal,
) -> Result<Datum<'a>> {
    Ok(Datum::Number(Number::Decimal(transform(arguments[0].to_number()?.to_decimal()?))))
}

/// Converts the arguments to numbers, or the elements if the only argument is a list.
fn collect_numbers(arguments: &[Datum]) -> Result<Vec<Number>> {
    match arguments {
        [Datum::List(elements)] => elements.iter().map(Datum::to_number).collect(),
        _ => arguments.iter().map(Datum::to_number).collect(),
    }
}

fn require_extremum<'a>(number: Option<Number>) -> Result<Datum<'a>> {
    number.map(Datum::Number).ok_or_else(|| Error::new("an empty list has no minimum or maximum"))
}

fn convert_to_iso_date<'a>(arguments: &[Datum]) -> Result<Datum<'a>> {
    let (date, format) = (arguments[0].to_text()?, arguments[1].to_text()?);
    let (date, format) = (date.to_str_lossy(), format.to_str_lossy());
    NaiveDateTime::parse_from_str(&date, &format)
        .map(|time| format!("{time:?}"))
        .or_else(|_| NaiveDate::parse_from_str(&date, &format).map(|date| date.to_string()))
        .map(Datum::from)
        .map_err(|_| arguments[0].make_type_error(&format!("a date in the format {format}")))
}

fn extract_date_part<'a>(
    arguments: &[Datum],
    get_date_part: impl Fn(NaiveDate) -> i128,
) -> Result<Datum<'a>> {
    match NaiveDate::parse_and_remainder(&arguments[0].to_text()?.to_str_lossy(), "%Y-%m-%d") {
        Ok((date, _)) => Ok(get_date_part(date).into()),
        Err(_) => Err(arguments[0]
            .make_type_error("a date such as 2030-01-31")
            .with_help("date(value, \"%d/%m/%Y\") parses another format")),
    }
}
