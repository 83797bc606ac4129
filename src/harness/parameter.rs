//! Maps plan fields to variables of the harness language: identifiers, types and literals.

use std::collections::HashSet;

use minijinja::{Value as Item, context};
use rust_decimal::Decimal;

use super::HarnessConfig;
use crate::model::error::{Error, Result};
use crate::model::value::{Kind, Value};
use crate::plan::Plan;
use crate::unicode::{Language, display, escape_and_truncate, format_literal, iter_segments};

/// The type of a field's variable: the smallest that can represent all its partitions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
enum ParameterType {
    /// A 32-bit integer. Distinguished from `Long` only in Java, where narrowing requires a cast.
    Int,
    Long,
    Double,
    Text,
}

impl ParameterType {
    fn from_value(value: &Value) -> Self {
        match value.as_str().filter(|_| value.kind() == Kind::Number) {
            None => Self::Text,
            Some(digits) if digits.parse::<i32>().is_ok() => Self::Int,
            Some(digits) if digits.contains(['.', 'e', 'E']) => Self::Double,
            Some(_) => Self::Long,
        }
    }
}

/// The variable that represents a field.
#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    /// The variable's name in the harness language.
    pub identifier: String,
    field_index: usize,
    kind: ParameterType,
    is_optional: bool,
    /// Whether the C call expression uses the `_len` variable, so that the value may contain NUL.
    has_length: bool,
}

/// Returns a parameter for each field of `plan`, and the identifier of the record index variable.
pub fn build_parameters(plan: &Plan, config: &HarnessConfig) -> Result<(Vec<Parameter>, String)> {
    let mut used_identifiers: HashSet<String> =
        get_reserved_words(config.language).split(' ').map(String::from).collect();
    let mut reserve_identifier = |mut identifier: String| {
        while used_identifiers.contains(&identifier) {
            identifier.push('_');
        }
        if config.language == Language::C {
            used_identifiers
                .extend(["_len", "_present"].map(|suffix| format!("{identifier}{suffix}")));
        }
        used_identifiers.insert(identifier.clone());
        identifier
    };
    let mut parameters = Vec::new();
    for (field_index, field) in plan.fields.iter().enumerate() {
        let mut kind = if config.language == Language::Java {
            ParameterType::Int
        } else {
            ParameterType::Long
        };
        for partition in plan.partitions.get_field_partitions(field_index) {
            let members = partition
                .domain
                .list_boundary_values()
                .into_iter()
                .chain([partition.domain.find_simplest_value()?]);
            kind = members
                .map(|member| ParameterType::from_value(&member))
                .fold(kind, ParameterType::max);
        }
        let identifier = reserve_identifier(derive_identifier(&field.name, field_index));
        parameters.push(Parameter {
            name: field.name.clone(),
            has_length: config.call.contains(&format!("{identifier}_len")),
            is_optional: field.is_optional,
            identifier,
            field_index,
            kind,
        });
    }
    Ok((parameters, reserve_identifier("index".into())))
}

fn derive_identifier(name: &str, field_index: usize) -> String {
    match name.replace(['-', ' '], "_") {
        identifier if !identifier.is_ascii() || identifier.bytes().all(|byte| byte == b'_') => {
            format!("field{}", field_index + 1)
        }
        identifier if identifier.starts_with(|c: char| c.is_ascii_digit()) => {
            format!("field{identifier}")
        }
        identifier => identifier,
    }
}

impl Parameter {
    pub fn to_template_value(&self) -> Item {
        context! {
            name => &self.name,
            id => &self.identifier,
            place => self.field_index,
            kind => <&str>::from(self.kind),
            optional => self.is_optional,
        }
    }

    /// Builds the template value for `value`, or returns an error if `language` cannot represent
    /// it.
    pub fn build_argument(&self, value: Option<&Value>, language: Language) -> Result<Item> {
        let literal = match value {
            Some(value) => self.format_literal(value, language).map(Some),
            None if self.is_optional => Ok(None),
            None => Err(Error::new("the field is required but has no value")),
        };
        Ok(context! {
            literal => literal.map_err(|error| error.with_context(display(&self.name)))?,
            bytes => value.map_or(0, |value| value.bytes().len()),
        })
    }

    fn format_literal(&self, value: &Value, language: Language) -> Result<String> {
        let is_dynamic = matches!(language, Language::Python | Language::Javascript);
        let kind = if is_dynamic && self.kind != ParameterType::Text {
            ParameterType::from_value(value)
        } else {
            self.kind
        };
        if kind == ParameterType::Text {
            return self.format_text_literal(value.bytes(), language);
        }
        let digits = value.as_str().filter(|_| value.kind() == Kind::Number);
        digits.and_then(|digits| format_number_literal(digits, kind, language)).ok_or_else(|| {
            let displayed_value = escape_and_truncate(value.bytes(), 40);
            Error::new(format!("the field's numeric type cannot represent `{displayed_value}`"))
        })
    }

    fn format_text_literal(&self, text: &[u8], language: Language) -> Result<String> {
        let unsupported_segment = iter_segments(text).find(|segment| match language {
            Language::Rust => segment.scalar.is_err(),
            Language::Python => segment.to_code_point().is_none(),
            Language::C => segment.scalar == Ok('\0') && !self.has_length,
            _ => false,
        });
        match unsupported_segment {
            None => format_literal(language, text),
            Some(_) if language == Language::C => Err(Error::new(format!(
                "the value contains NUL, and the call does not use {}_len",
                self.identifier
            ))),
            Some(segment) => Err(Error::new(format!(
                "a {language} string cannot contain {}",
                segment.format_description()
            ))),
        }
    }
}

/// Returns the literal for `digits`, or `None` if `kind` cannot represent the number without
/// rounding.
fn format_number_literal(digits: &str, kind: ParameterType, language: Language) -> Option<String> {
    if kind == ParameterType::Double || language == Language::Javascript {
        let nearest_double: f64 = digits.parse().ok()?;
        let parse_decimal = |digits: &str| {
            Decimal::from_str_exact(digits).or(Decimal::from_scientific(digits)).ok()
        };
        let fraction_suffix = if kind == ParameterType::Double && !digits.contains(['.', 'e', 'E'])
        {
            ".0"
        } else {
            ""
        };
        return (parse_decimal(&nearest_double.to_string())? == parse_decimal(digits)?)
            .then(|| format!("{digits}{fraction_suffix}"));
    }
    Some(match (language, kind, digits.parse::<i64>()) {
        (Language::Python, ..) => digits.to_owned(),
        (Language::Java, ParameterType::Int, integer) => {
            i32::try_from(integer.ok()?).ok()?.to_string()
        }
        (Language::Java, _, integer) => format!("{}L", integer.ok()?),
        // C has no negative literals, and the magnitude of `i64::MIN` overflows `long long`.
        (Language::C | Language::Cpp, _, Ok(i64::MIN)) => format!("(-{} - 1)", i64::MAX),
        (_, _, integer) => integer.ok()?.to_string(),
    })
}

/// Returns the space-separated keywords of `language` and the identifiers that its built-in
/// template reserves.
fn get_reserved_words(language: Language) -> &'static str {
    match language {
        Language::Rust => {
            "abstract as async await become box break const continue crate do dyn else enum extern \
             false final fn for gen if impl in let loop macro match mod move mut override priv pub \
             ref return self Self static struct super trait true try type typeof unsafe unsized use \
             virtual where while yield Some None Ok Err"
        }
        Language::Python => {
            "False None True and as assert async await break class continue def del elif else \
             except finally for from global if import in is lambda nonlocal not or pass raise \
             return try while with yield"
        }
        Language::Javascript => {
            "arguments await break case catch class const continue debugger default delete do else \
             enum eval export extends false finally for function if implements import in instanceof \
             interface let new null package private protected public return static super switch \
             this throw true try typeof var void while with yield"
        }
        Language::Java => {
            "abstract assert boolean break byte case catch char class const continue default do \
             double else enum extends false final finally float for goto if implements import \
             instanceof int interface long native new null package private protected public return \
             short static strictfp super switch synchronized this throw throws transient true try \
             void volatile while"
        }
        Language::C | Language::Cpp | Language::Shell => {
            "alignas alignof and asm auto bitand bitor bool break case catch char class compl \
             concept const consteval constexpr constinit continue decltype default delete do double \
             else enum errno explicit export extern false float for friend goto if inline int linux \
             long mutable namespace new noexcept not nullptr operator or output_len private \
             protected public register rejected requires restrict return short signed sizeof static \
             stderr stdin stdout struct switch template this throw true try typedef typeid typename \
             typeof union unix unsigned using virtual void volatile while xor EOF NULL"
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Language::{C, Java, Javascript, Python, Rust};
    use super::*;

    #[test]
    fn number_is_formatted_only_if_its_type_represents_it_exactly() {
        for (digits, kind, language, expected) in [
            ("9007199254740992", ParameterType::Long, Javascript, Some("9007199254740992")),
            ("9007199254740993", ParameterType::Long, Javascript, None),
            ("99999999999999999999", ParameterType::Long, Python, Some("99999999999999999999")),
            ("99999999999999999999", ParameterType::Long, Rust, None),
            ("2147483648", ParameterType::Int, Java, None),
            ("2147483648", ParameterType::Long, Java, Some("2147483648L")),
            ("-9223372036854775808", ParameterType::Long, C, Some("(-9223372036854775807 - 1)")),
            ("3.5", ParameterType::Long, C, None),
            ("3", ParameterType::Double, Rust, Some("3.0")),
            ("0.10", ParameterType::Double, Java, Some("0.10")),
            ("0.12345678901234567890", ParameterType::Double, Python, None),
        ] {
            assert_eq!(
                format_number_literal(digits, kind, language).as_deref(),
                expected,
                "{digits}"
            );
        }
    }
}
