//! Parses PICT constraints into formulas.
//!
//! ```text
//! constraint = ("IF" any "THEN" any ["ELSE" any] | any) ";"
//! any        = all {"OR" all}
//! all        = one {"AND" one}
//! one        = "NOT" one | "(" any ")" | ("IsNegative" | "IsPositive") "(" [name] ")"
//!            | "[" name "]" ["NOT"] relation (value | "[" name "]" | "{" value {"," value} "}")
//! ```

use itertools::Itertools;

use super::parameters::ParameterTable;
use super::scanner::Scanner;
use super::source::{ModelSource, strip_quoted_text};
use super::values::{Operand, Relation};
use crate::design::covering::{Constraint, Formula, format_single_line};
use crate::model::error::{Error, Result};

/// The maximum nesting depth of parentheses and `NOT`.
const MAX_DEPTH: usize = 200;
/// The maximum total number of value comparisons in the constraints of a model.
const MAX_COMPARISONS: usize = 20_000_000;

/// Parses the constraints from the byte at `start_offset` to the end of `source`.
pub(super) fn parse_constraints(
    source: ModelSource,
    start_offset: usize,
    definitions: &ParameterTable,
    warnings: &mut Vec<String>,
) -> Result<Vec<Constraint>> {
    let scanner = Scanner::new(source, start_offset);
    let mut parser =
        ConstraintParser { scanner, definitions, warnings, depth: 0, comparison_count: 0 };
    let (mut constraints, mut line_number, mut counted_offset) = (Vec::new(), 1, 0);
    while !parser.scanner.get_remaining_text().is_empty() {
        let start_offset = parser.scanner.position;
        line_number += source.text[counted_offset..start_offset].matches('\n').count();
        counted_offset = start_offset;
        let formula = parser.parse_constraint()?;
        let text = format!("line {line_number}: {}", parser.get_source_text(start_offset));
        constraints.push(Constraint { text, formula });
    }
    Ok(constraints)
}

struct ConstraintParser<'a> {
    scanner: Scanner<'a>,
    definitions: &'a ParameterTable,
    warnings: &'a mut Vec<String>,
    depth: usize,
    comparison_count: usize,
}

impl ConstraintParser<'_> {
    fn get_source_text(&self, start_offset: usize) -> &str {
        &self.scanner.source.text[self.scanner.get_span_from(start_offset)]
    }

    fn attach_span(&self, start_offset: usize, error: Error) -> Error {
        self.scanner.source.attach_span(self.scanner.get_span_from(start_offset), error)
    }

    fn parse_constraint(&mut self) -> Result<Formula> {
        let is_conditional = self.scanner.consume_matching_token("IF");
        let mut formula = self.parse_disjunction()?;
        if is_conditional {
            self.scanner.expect_token("THEN")?;
            let implication = formula.clone().implies(self.parse_disjunction()?);
            formula = match self.scanner.consume_matching_token("ELSE") {
                true => {
                    Formula::And(vec![implication, (!formula).implies(self.parse_disjunction()?)])
                }
                false => implication,
            };
        }
        self.scanner.expect_token(";")?;
        Ok(formula)
    }

    fn parse_disjunction(&mut self) -> Result<Formula> {
        self.parse_operator_chain("OR", Self::parse_conjunction, Formula::Or)
    }

    fn parse_conjunction(&mut self) -> Result<Formula> {
        self.parse_operator_chain("AND", Self::parse_term, Formula::And)
    }

    /// Parses items that are separated by `separator`, and combines them with `join_items` if there
    /// are several.
    fn parse_operator_chain(
        &mut self,
        separator: &str,
        parse_item: fn(&mut Self) -> Result<Formula>,
        join_items: fn(Vec<Formula>) -> Formula,
    ) -> Result<Formula> {
        let first_item = parse_item(self)?;
        if !self.scanner.consume_matching_token(separator) {
            return Ok(first_item);
        }
        let mut items = self.parse_separated_list(separator, parse_item)?;
        items.insert(0, first_item);
        Ok(join_items(items))
    }

    fn parse_separated_list<T>(
        &mut self,
        separator: &str,
        parse_item: fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = vec![parse_item(self)?];
        while self.scanner.consume_matching_token(separator) {
            items.push(parse_item(self)?);
        }
        Ok(items)
    }

    fn parse_term(&mut self) -> Result<Formula> {
        if self.depth == MAX_DEPTH {
            return Err(self
                .scanner
                .make_syntax_error(&format!("at most {MAX_DEPTH} levels of nesting")));
        }
        self.depth += 1;
        let formula = if self.scanner.consume_matching_token("NOT") {
            !self.parse_term()?
        } else if self.scanner.consume_matching_token("(") {
            let inner_formula = self.parse_disjunction()?;
            self.scanner.expect_token(")")?;
            inner_formula
        } else if self.scanner.consume_matching_token("IsNegative") {
            self.parse_negative_test()?
        } else if self.scanner.consume_matching_token("IsPositive") {
            !self.parse_negative_test()?
        } else {
            self.parse_comparison()?
        };
        self.depth -= 1;
        Ok(formula)
    }

    /// Parses the `(name)` after `IsNegative` or `IsPositive`. The formula is true if that
    /// parameter has a negative value or, without a name, if any input parameter has one.
    fn parse_negative_test(&mut self) -> Result<Formula> {
        let start_offset = self.scanner.position;
        let name = self
            .scanner
            .scan_delimited_text('(', ')')?
            .ok_or_else(|| self.scanner.make_syntax_error("`(`"))?;
        let definitions = &self.definitions.list;
        let parameters = match name.trim() {
            "" => definitions.iter().positions(|definition| !definition.is_result()).collect(),
            name => vec![self.resolve_parameter(name, start_offset)?],
        };
        self.count_comparisons(
            parameters
                .iter()
                .map(|&parameter_index| definitions[parameter_index].values.len())
                .sum(),
            start_offset,
        )?;
        let build_negative_test = |parameter_index: usize| {
            let values = definitions[parameter_index]
                .values
                .iter()
                .positions(|value| value.is_negative)
                .collect();
            Formula::In { parameter_index, values }
        };
        Ok(Formula::Or(parameters.into_iter().map(build_negative_test).collect()))
    }

    fn resolve_parameter(&self, name: &str, start_offset: usize) -> Result<usize> {
        self.definitions.find_parameter(name).ok_or_else(|| {
            self.attach_span(start_offset, self.definitions.make_unknown_parameter_error(name))
        })
    }

    fn parse_parameter(&mut self) -> Result<Option<usize>> {
        let start_offset = self.scanner.position;
        self.scanner
            .scan_delimited_text('[', ']')?
            .map(|name| self.resolve_parameter(&name, start_offset))
            .transpose()
    }

    fn parse_value(&mut self) -> Result<Operand> {
        if let Some(text) = self.scanner.scan_delimited_text('"', '"')? {
            return Ok(Operand::Text(self.definitions.syntax.fold_case(&text)));
        }
        let number = self.scanner.scan_number().map(Operand::Number);
        number.ok_or_else(|| self.scanner.make_syntax_error("a number, or text in double quotes,"))
    }

    /// Parses a relation, and returns it with whether `NOT` precedes it.
    fn parse_relation(&mut self) -> Result<(Relation, bool)> {
        let is_negated = self.scanner.consume_matching_token("NOT");
        let mut relations = Relation::ALL.into_iter();
        let is_allowed =
            |relation| !is_negated || matches!(relation, Relation::In | Relation::Like);
        match relations.find(|&(token, relation)| {
            is_allowed(relation) && self.scanner.consume_matching_token(token)
        }) {
            Some((_, relation)) => Ok((relation, is_negated)),
            None => {
                Err(self.scanner.make_syntax_error("=, <>, <, <=, >, >=, [NOT] LIKE or [NOT] IN"))
            }
        }
    }

    /// Returns the error for a comparison that does not start with a parameter.
    fn make_missing_parameter_error(&self) -> Error {
        let error = self.scanner.make_syntax_error("a parameter in square brackets");
        let line = self.scanner.get_remaining_text().lines().next().unwrap_or_default();
        if error.get_help().is_some() {
            error
        } else if line.starts_with('{') || strip_quoted_text(line).contains(':') {
            error.with_help("parameters and sub-models come before the first constraint")
        } else {
            error.with_help(r#"write each name in brackets: IF [Size] > 9 THEN [Type] = "Large";"#)
        }
    }

    fn parse_comparison(&mut self) -> Result<Formula> {
        let start_offset = self.scanner.position;
        let parameter_index =
            self.parse_parameter()?.ok_or_else(|| self.make_missing_parameter_error())?;
        let (relation, is_negated) = self.parse_relation()?;
        let formula = if relation == Relation::In {
            self.scanner.expect_token("{")?;
            let values = self.parse_separated_list(",", Self::parse_value)?;
            self.scanner.expect_token("}")?;
            self.build_value_comparison(parameter_index, relation, &values, start_offset)?
        } else if let Some(other_index) = self.parse_parameter()? {
            self.build_parameter_comparison(parameter_index, relation, other_index, start_offset)?
        } else {
            let value = self.parse_value()?;
            self.build_value_comparison(parameter_index, relation, &[value], start_offset)?
        };
        Ok(if is_negated { !formula } else { formula })
    }

    fn build_value_comparison(
        &mut self,
        parameter_index: usize,
        relation: Relation,
        right: &[Operand],
        start_offset: usize,
    ) -> Result<Formula> {
        self.check_operands(parameter_index, relation, right, start_offset)?;
        let left = &self.definitions.list[parameter_index].operands;
        let is_match = |left| right.iter().any(|right| relation.is_satisfied_by(left, right));
        let values = left.iter().positions(is_match).collect_vec();
        if values.is_empty() || values.len() == left.len() {
            let quantifier = if values.is_empty() { "no" } else { "every" };
            self.warnings.push(format!(
                "{quantifier} value matches in {}",
                format_single_line(self.get_source_text(start_offset))
            ));
        }
        Ok(Formula::In { parameter_index, values })
    }

    fn build_parameter_comparison(
        &mut self,
        parameter_index: usize,
        relation: Relation,
        other_index: usize,
        start_offset: usize,
    ) -> Result<Formula> {
        if parameter_index == other_index {
            return Err(
                self.attach_span(start_offset, Error::new("a parameter is compared with itself"))
            );
        }
        let definitions = &self.definitions.list;
        let (left, right) =
            (&definitions[parameter_index].operands, &definitions[other_index].operands);
        self.check_operands(parameter_index, relation, right, start_offset)?;
        // Each implication compiles to a rule that watches only one level of the parameter at
        // `parameter_index`.
        let build_implication = |(level_index, left)| {
            let values =
                right.iter().positions(|right| relation.is_satisfied_by(left, right)).collect();
            Formula::from_level(parameter_index, level_index)
                .implies(Formula::In { parameter_index: other_index, values })
        };
        Ok(Formula::And(left.iter().enumerate().map(build_implication).collect()))
    }

    fn check_operands(
        &mut self,
        parameter_index: usize,
        relation: Relation,
        right: &[Operand],
        start_offset: usize,
    ) -> Result<()> {
        let definition = &self.definitions.list[parameter_index];
        let is_numeric = definition.operands[0].is_number();
        let (problem, help) = if is_numeric && relation == Relation::Like {
            ("is numeric, but LIKE requires text", "use IN, or a range")
        } else if right.iter().all(|operand| operand.is_number() == is_numeric) {
            return self.count_comparisons(
                definition.operands.len().saturating_mul(right.len()),
                start_offset,
            );
        } else if is_numeric {
            ("is numeric, but is compared with text", "write numbers without quotes")
        } else {
            (
                "has text values, but is compared with a number",
                "if any value of a parameter is not a number, quote all its values in constraints",
            )
        };
        let name = format_single_line(&definition.name);
        Err(self
            .attach_span(start_offset, Error::new(format!("`{name}` {problem}")).with_help(help)))
    }

    fn count_comparisons(&mut self, comparison_count: usize, start_offset: usize) -> Result<()> {
        self.comparison_count = self.comparison_count.saturating_add(comparison_count);
        if self.comparison_count > MAX_COMPARISONS {
            let message = format!("the constraints compare over {MAX_COMPARISONS} pairs of values");
            return Err(self.attach_span(
                start_offset,
                Error::new(message).with_help("merge equivalent values"),
            ));
        }
        Ok(())
    }
}
