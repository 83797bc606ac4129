//! Evaluates the tree of an expression.

use std::borrow::Cow;
use std::sync::Arc;

use itertools::Itertools;

use super::datum::Datum;
use super::limits::{MAX_ALLOCATED_BYTES, MAX_STEPS, check_text_size};
use super::operator::{Operator, Relation};
use super::tree::{LoopKind, Node};
use crate::model::error::{Error, Result};

/// Approximate size of one list element, in bytes.
const ELEMENT_BYTES: usize = 64;
/// The cost of one loop iteration, as a number of cells of an edit distance table.
const CELLS_PER_STEP: usize = 10;

/// The variables and resource counters of one evaluation.
pub struct Scope<'a> {
    variables: Vec<Datum<'a>>,
    /// The current element of each enclosing loop, outermost first.
    loop_elements: Vec<Datum<'a>>,
    step_count: usize,
    allocated_bytes: usize,
    /// The number of table cells computed for regex distances.
    pub(super) cell_count: usize,
}

impl<'a> Scope<'a> {
    /// Creates a scope from the value of each variable, indexed by slot.
    pub fn new(variables: Vec<Datum<'a>>) -> Self {
        let loop_elements = Vec::new();
        Self { variables, loop_elements, step_count: 0, allocated_bytes: 0, cell_count: 0 }
    }

    /// Returns the accumulated cost of loops and regexes, in cells of an edit distance table.
    pub(super) fn compute_cost(&self) -> usize {
        const MIB: usize = 1 << 20;
        // Allocation is rounded down to whole mebibytes, because the cost of smaller allocations is
        // negligible relative to the iterations.
        let allocation_steps = self.allocated_bytes / MIB * (MIB / ELEMENT_BYTES);
        let step_count = self.step_count.saturating_add(allocation_steps);
        step_count.saturating_mul(CELLS_PER_STEP).saturating_add(self.cell_count)
    }

    /// Evaluates `node` to a boolean.
    pub fn evaluate_bool(&mut self, node: &'a Node) -> Result<bool> {
        self.evaluate_node(node)?.to_bool()
    }

    /// Evaluates `node` to a datum. Inside a loop, also records the memory that it allocates.
    pub fn evaluate_node(&mut self, node: &'a Node) -> Result<Datum<'a>> {
        let result = match node {
            Node::Constant(datum) => datum.to_borrowed(),
            Node::Variable { slot: slot_index, .. } => self.variables[*slot_index].clone(),
            Node::Element { depth, .. } => self.loop_elements[*depth].clone(),
            Node::Not(operand) => Datum::Bool(!self.evaluate_bool(operand)?),
            Node::And(terms) => {
                fold_logical_terms(false, terms.iter().map(|term| self.evaluate_bool(term)))?
            }
            Node::Or(terms) => {
                fold_logical_terms(true, terms.iter().map(|term| self.evaluate_bool(term)))?
            }
            Node::Choice(operands) => {
                let branch = self.select_branch(operands)?;
                self.evaluate_node(branch)?
            }
            Node::Compare(relation, operands) => {
                let (left, right) = self.evaluate_pair(operands)?;
                Datum::Bool(evaluate_relation(*relation, &left, &right)?)
            }
            Node::Arithmetic(operator, operands) => {
                self.evaluate_arithmetic(*operator, operands)?
            }
            Node::Negate(operand) => {
                Datum::Number(self.evaluate_node(operand)?.to_number()?.to_negated()?)
            }
            Node::In(operands) => Datum::Bool(self.evaluate_membership(operands)?),
            Node::Index(operands) => {
                let (collection, key) = self.evaluate_pair(operands)?;
                get_element(&collection, &key)?
            }
            Node::Matches(text, regex) => {
                Datum::Bool(regex.is_match(&self.evaluate_node(text)?.to_text()?))
            }
            Node::Call(function, arguments) => {
                function.evaluate_call(&self.evaluate_nodes(arguments)?)?
            }
            Node::List(nodes) => Datum::List(self.evaluate_nodes(nodes)?.into()),
            Node::Map(nodes) => {
                Datum::Map(self.evaluate_nodes(nodes)?.into_iter().tuples().collect())
            }
            Node::Loop(kind, _, operands) => self.evaluate_loop(*kind, operands)?,
        };
        if !self.loop_elements.is_empty() {
            self.record_allocation(node, &result)?;
        }
        Ok(result)
    }

    /// Counts the memory that `node` allocated for `result` inside a loop.
    fn record_allocation(&mut self, node: &Node, result: &Datum) -> Result<()> {
        match (node, result) {
            // These nodes return an existing list.
            (Node::Element { .. } | Node::Index(_) | Node::Choice(_), Datum::List(_)) => Ok(()),
            (Node::Call(..), Datum::List(_)) | (_, Datum::Text(_) | Datum::Bytes(_)) => {
                self.record_size(result)
            }
            (_, Datum::List(elements)) => {
                elements.iter().try_for_each(|element| self.record_size(element))
            }
            (Node::Map(_), _) => self.record_size(result),
            _ => Ok(()),
        }
    }

    /// Adds the deep size of `datum` to `allocated_bytes`. A shared list counts once per reference,
    /// because a comparison traverses each reference.
    fn record_size(&mut self, datum: &Datum) -> Result<()> {
        match datum {
            Datum::Text(Cow::Owned(bytes)) | Datum::Bytes(Cow::Owned(bytes)) => {
                self.allocated_bytes += bytes.len();
            }
            Datum::List(elements) => {
                self.allocated_bytes += elements.len() * ELEMENT_BYTES;
                elements.iter().try_for_each(|element| self.record_size(element))?;
            }
            Datum::Map(entries) => {
                self.allocated_bytes += entries.len() * ELEMENT_BYTES;
                for (key, value) in entries.iter() {
                    self.record_size(key)?;
                    self.record_size(value)?;
                }
            }
            _ => return Ok(()),
        }
        self.check_limits()
    }

    fn record_steps(&mut self, step_count: usize) -> Result<()> {
        self.step_count += step_count;
        self.check_limits()
    }

    fn check_limits(&self) -> Result<()> {
        if self.step_count > MAX_STEPS {
            return Err(Error::new(format!("loops exceed the limit of {MAX_STEPS} steps")));
        }
        if self.allocated_bytes > MAX_ALLOCATED_BYTES {
            let limit_mib = MAX_ALLOCATED_BYTES >> 20;
            return Err(Error::new(format!(
                "loops allocate more than the limit of {limit_mib} MiB"
            )));
        }
        Ok(())
    }

    /// Evaluates both operands of a binary operator.
    pub fn evaluate_pair(
        &mut self,
        [left, right]: &'a [Node; 2],
    ) -> Result<(Datum<'a>, Datum<'a>)> {
        Ok((self.evaluate_node(left)?, self.evaluate_node(right)?))
    }

    pub(super) fn evaluate_nodes(&mut self, nodes: &'a [Node]) -> Result<Vec<Datum<'a>>> {
        nodes.iter().map(|node| self.evaluate_node(node)).collect()
    }

    /// Evaluates the condition of `?:`, and returns the branch that it selects.
    pub(super) fn select_branch(&mut self, operands: &'a [Node; 3]) -> Result<&'a Node> {
        let [condition, true_branch, false_branch] = operands;
        Ok(if self.evaluate_bool(condition)? { true_branch } else { false_branch })
    }

    /// Evaluates the `list` of a loop, and counts one step per element.
    pub(super) fn evaluate_loop_elements(&mut self, list: &'a Node) -> Result<Arc<[Datum<'a>]>> {
        let elements = self.evaluate_node(list)?.to_elements()?;
        self.record_steps(elements.len())?;
        Ok(elements)
    }

    /// Runs `body` with `element` bound to a new loop variable.
    pub(super) fn run_iteration<T>(
        &mut self,
        element: &Datum<'a>,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.check_limits()?;
        self.loop_elements.push(element.clone());
        let result = body(self);
        self.loop_elements.pop();
        result
    }

    fn evaluate_membership(&mut self, [item, list]: &'a [Node; 2]) -> Result<bool> {
        let item = self.evaluate_node(item)?;
        match list {
            // A list of constants can be long, so it is searched without being allocated.
            Node::List(nodes) if nodes.iter().all(|node| matches!(node, Node::Constant(_))) => {
                let is_item =
                    |node: &Node| matches!(node, Node::Constant(datum) if datum.is_equal_to(&item));
                Ok(nodes.iter().any(is_item))
            }
            _ => Ok(self
                .evaluate_node(list)?
                .to_elements()?
                .iter()
                .any(|datum| datum.is_equal_to(&item))),
        }
    }

    fn evaluate_arithmetic(
        &mut self,
        operator: Operator,
        operands: &'a [Node; 2],
    ) -> Result<Datum<'a>> {
        let (left, right) = self.evaluate_pair(operands)?;
        if operator == Operator::Add {
            if let (Datum::List(a), Datum::List(b)) = (&left, &right) {
                self.record_steps(a.len() + b.len())?;
                return Ok(Datum::List(a.iter().chain(b.iter()).cloned().collect()));
            }
            if let Some((a, b)) = left.as_bytes().zip(right.as_bytes()) {
                check_text_size(a.len() + b.len())?;
                let make_datum =
                    if matches!(left, Datum::Bytes(_)) { Datum::Bytes } else { Datum::Text };
                return Ok(make_datum([a, b].concat().into()));
            }
        }
        left.to_number()?.apply_operator(operator, right.to_number()?).map(Datum::Number)
    }

    fn evaluate_loop(&mut self, kind: LoopKind, [list, body]: &'a [Node; 2]) -> Result<Datum<'a>> {
        let elements = self.evaluate_loop_elements(list)?;
        let results = elements
            .iter()
            .map(|element| self.run_iteration(element, |scope| scope.evaluate_node(body)));
        if kind == LoopKind::Map {
            return results.collect::<Result<_>>().map(Datum::List);
        }
        let booleans = results.map(|result| result?.to_bool());
        if let LoopKind::All | LoopKind::Exists = kind {
            return fold_logical_terms(kind == LoopKind::Exists, booleans);
        }
        let mask: Vec<bool> = booleans.try_collect()?;
        let selected_elements = elements.iter().zip(mask).filter(|(_, is_selected)| *is_selected);
        Ok(if kind == LoopKind::Filter {
            Datum::List(selected_elements.map(|(element, _)| element.clone()).collect())
        } else {
            Datum::Bool(selected_elements.count() == 1)
        })
    }
}

/// Evaluates `&&` or `||` as CEL does: a term equal to `short_circuit_value` determines the result,
/// even if another term fails.
fn fold_logical_terms<'a>(
    short_circuit_value: bool,
    terms: impl Iterator<Item = Result<bool>>,
) -> Result<Datum<'a>> {
    let mut result = Ok(Datum::Bool(!short_circuit_value));
    for term in terms {
        match term {
            Ok(value) if value == short_circuit_value => return Ok(Datum::Bool(value)),
            Err(error) if result.is_ok() => result = Err(error),
            _ => {}
        }
    }
    result
}

/// Evaluates `left relation right`.
pub(super) fn evaluate_relation(relation: Relation, left: &Datum, right: &Datum) -> Result<bool> {
    if relation.is_equality() {
        return Ok(left.is_equal_to(right) == (relation == Relation::Equal));
    }
    Ok(relation.is_satisfied_by(left.compare_values(right)?))
}

fn get_element<'a>(collection: &Datum<'a>, key: &Datum) -> Result<Datum<'a>> {
    let element = match collection {
        Datum::List(elements) => usize::try_from(key.to_number()?.to_integer_part())
            .ok()
            .and_then(|index| elements.get(index)),
        Datum::Map(entries) => {
            entries.iter().find(|entry| entry.0.is_equal_to(key)).map(|entry| &entry.1)
        }
        _ => {
            let help = "chars(text) returns a list of characters, and json(text) parses JSON";
            return Err(collection.make_type_error("a list or a map").with_help(help));
        }
    };
    element.cloned().ok_or_else(|| {
        let noun = if matches!(collection, Datum::List(_)) { "index" } else { "key" };
        let (collection, key) = (collection.format_truncated_value(), key.format_truncated_value());
        Error::new(format!("{collection} has no {noun} {key}"))
    })
}
