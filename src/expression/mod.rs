//! The expression language of `where`, `check`, `when`, `constraints` and `conditions`.
//!
//! The language has the syntax of CEL. Its evaluator adds exact decimals that can be combined with
//! integers, text that is not valid UTF-8, and the branch distance of an expression from true.

mod datum;
mod distance;
mod evaluate;
mod functions;
mod lexer;
mod limits;
mod literal;
mod number;
mod operator;
mod parser;
mod regex_distance;
mod subtree;
#[cfg(test)]
mod tests;
mod tree;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use itertools::Itertools;

use crate::model::error::{Error, Result};
use crate::model::value::{Value, Values};
pub(crate) use datum::Datum;
pub(crate) use distance::compute_abs_difference;
pub(crate) use evaluate::Scope;
pub(crate) use number::Number;
pub(crate) use operator::{Operator, Relation};
pub(crate) use tree::Node;

/// A rule over named values, in the Common Expression Language.
///
/// ```
/// use sortie::expression::Expression;
/// use sortie::value::{Value, Values};
///
/// let rule = Expression::parse("price * 3 == 0.3")?;
/// assert!(rule.holds(&Values::from_iter([("price", Some(Value::number("0.1")))]))?);
/// # Ok::<(), sortie::Error>(())
/// ```
#[derive(Clone)]
pub struct Expression(Arc<ParsedExpression>);

struct ParsedExpression {
    source: String,
    root: Node,
    variables: Vec<String>,
}

impl Expression {
    /// Parses `source`. Fails on a syntax error, an unknown function or an invalid regex.
    pub fn parse(source: &str) -> Result<Self> {
        let (root, variables) = parser::parse_source(source)?;
        Ok(Self(Arc::new(ParsedExpression { source: source.to_owned(), root, variables })))
    }

    /// Returns the source text.
    pub fn source(&self) -> &str {
        &self.0.source
    }

    /// Returns the canonical form, which does not depend on whitespace, quotes or redundant
    /// parentheses.
    pub(crate) fn to_canonical_string(&self) -> String {
        self.0.root.to_string()
    }

    /// Returns the variable names, in order of first use.
    pub fn variables(&self) -> &[String] {
        &self.0.variables
    }

    /// Returns the string, number and regex literals, which a satisfying value is likely to
    /// contain.
    pub(crate) fn list_literals(&self) -> Vec<Value> {
        let to_value = |node: &Node| match node {
            Node::Constant(Datum::Number(number)) => Some(Value::number(number)),
            Node::Constant(datum) => datum.as_bytes().map(Value::text),
            Node::Matches(_, regex) => Some(Value::text(regex.source())),
            _ => None,
        };
        self.root().iter_preorder().filter_map(to_value).unique().collect()
    }

    /// Fails if the expression has a variable that is not in `known_names`.
    pub(crate) fn check_variables<S: AsRef<str>>(&self, known_names: &[S]) -> Result<()> {
        let is_known =
            |name: &String| known_names.iter().any(|known_name| known_name.as_ref() == name);
        match self.variables().iter().find(|name| !is_known(name)) {
            Some(name) => Err(Error::from_unknown_name("variable", name, known_names)),
            None => Ok(()),
        }
    }

    /// Evaluates the expression to a boolean for `values`. An absent field is `null`.
    pub fn holds(&self, values: &Values) -> Result<bool> {
        Scope::new(self.bind_variables(values)?)
            .evaluate_bool(self.root())
            .map_err(|error| self.attach_source(error))
    }

    /// Computes the branch distance from true, which is 0 exactly when the expression is true for
    /// `values`. Adds the cost of its loops and regexes to `total_cost`.
    pub(crate) fn compute_distance(&self, values: &Values, total_cost: &mut usize) -> Result<f64> {
        let mut scope = Scope::new(self.bind_variables(values)?);
        let distance = scope.compute_distance(self.root(), true);
        *total_cost += scope.compute_cost();
        distance.map_err(|error| self.attach_source(error))
    }

    pub(crate) fn root(&self) -> &Node {
        &self.0.root
    }

    /// Returns the value of each variable in `values`, indexed by slot.
    pub(crate) fn bind_variables<'a>(&self, values: &'a Values) -> Result<Vec<Datum<'a>>> {
        let find_datum =
            |name: &String| match values.iter().find(|(field_name, _)| field_name == name) {
                Some((_, value)) => Ok(value.map_or(Datum::Null, Datum::from)),
                None => Err(Error::from_unknown_name(
                    "variable",
                    name,
                    values.iter().map(|(field_name, _)| field_name),
                )),
            };
        self.variables().iter().map(find_datum).collect()
    }

    fn attach_source(&self, error: Error) -> Error {
        error.with_context(format_args!("in `{self}`"))
    }
}

impl FromStr for Expression {
    type Err = Error;

    fn from_str(source: &str) -> Result<Self> {
        Self::parse(source)
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.source())
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Expression").field(&self.source()).finish()
    }
}
