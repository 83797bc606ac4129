//! Builds and validates the nodes of the tree for the parser.

use super::datum::Datum;
use super::functions::Function;
use super::limits::MAX_DEPTH;
use super::operator::{Operator, Relation};
use super::tree::{LoopKind, Node};
use crate::model::error::{Error, Result};
use crate::unicode::regex::Regex;

/// A parsed subexpression, with the properties of its syntax that the tree does not record.
pub struct Subtree {
    pub node: Node,
    /// The length of the subexpression's longest chain of binary, conditional and postfix
    /// operators, not counting `&&` and `||`.
    chain_length: usize,
    pub form: Form,
}

/// The syntactic forms that macros require of their arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A bare identifier, such as `name`.
    Identifier,
    /// A field selection, such as `map.key`.
    Selection,
    Other,
}

#[derive(Clone, Copy)]
pub enum BinaryOperator {
    Or,
    And,
    Compare(Relation),
    In,
    Arithmetic(Operator),
}

impl Subtree {
    pub fn from_constant(datum: Datum<'static>) -> Self {
        Self { node: Node::Constant(datum), chain_length: 0, form: Form::Other }
    }

    pub fn from_identifier(node: Node) -> Self {
        Self { node, chain_length: 0, form: Form::Identifier }
    }

    /// Combines `children` in a node that does not extend an operator chain.
    pub fn from_children(
        children: Vec<Self>,
        build_node: impl FnOnce(Vec<Node>) -> Result<Node>,
    ) -> Result<Self> {
        let chain_length = children.iter().map(|child| child.chain_length).max().unwrap_or(0);
        let node = build_node(children.into_iter().map(|child| child.node).collect())?;
        Ok(Self { node, chain_length, form: Form::Other })
    }

    /// Combines `operands` in a node that extends their operator chain.
    pub fn from_operands<const N: usize>(
        operands: [Self; N],
        build_node: impl FnOnce(Box<[Node; N]>) -> Node,
    ) -> Result<Self> {
        let chain_length = operands.iter().map(|operand| operand.chain_length).max().unwrap_or(0);
        let node = build_node(operands.map(|operand| operand.node).into());
        Self { node, chain_length, form: Form::Other }.extend_chain()
    }

    /// Increments `chain_length`. Fails if it already exceeds `MAX_DEPTH`.
    pub fn extend_chain(self) -> Result<Self> {
        if self.chain_length > MAX_DEPTH {
            let message = format!("the operator chain exceeds the limit of {MAX_DEPTH} operators");
            return Err(Error::new(message));
        }
        Ok(Self { chain_length: self.chain_length + 1, ..self })
    }

    pub fn apply_unary_operator(self, build_node: fn(Box<Node>) -> Node) -> Self {
        Self { node: build_node(self.node.into()), form: Form::Other, ..self }
    }

    pub fn apply_binary_operator(self, operator: BinaryOperator, right: Self) -> Result<Self> {
        let operands = [self, right];
        match operator {
            BinaryOperator::Or | BinaryOperator::And => {
                Self::from_children(operands.into(), |nodes| {
                    Ok(flatten_logical_terms(operator, nodes))
                })
            }
            BinaryOperator::Compare(relation) => {
                let is_comparison = |operand: &Self| matches!(operand.node, Node::Compare(..));
                if !relation.is_equality() && operands.iter().any(is_comparison) {
                    let error = Error::new("comparisons cannot be chained");
                    return Err(
                        error.with_help("combine two comparisons with &&, as in a < x && x < b")
                    );
                }
                Self::from_operands(operands, |nodes| Node::Compare(relation, nodes))
            }
            BinaryOperator::In => Self::from_operands(operands, Node::In),
            BinaryOperator::Arithmetic(operator) => {
                Self::from_operands(operands, |nodes| Node::Arithmetic(operator, nodes))
            }
        }
    }

    /// Builds `self.key`.
    pub fn select_field(self, key: &str) -> Result<Self> {
        let key = Self::from_constant(key.to_owned().into());
        Ok(Self { form: Form::Selection, ..Self::from_operands([self, key], Node::Index)? })
    }

    /// Builds `has(map.key)`, which is `"key" in map`.
    pub fn from_has_macro(arguments: Vec<Self>) -> Result<Self> {
        let Ok([argument @ Self { form: Form::Selection, .. }]) = <[Self; 1]>::try_from(arguments)
        else {
            return Err(Error::new("`has` takes one field selection, such as has(map.key)"));
        };
        let node = match argument.node {
            Node::Index(mut operands) => {
                operands.reverse();
                Node::In(operands)
            }
            nested_has_node => nested_has_node,
        };
        Ok(Self { node, ..argument })
    }

    /// Builds `self.kind(variable, body)`, or `self.map(variable, filter, body)`.
    pub fn apply_loop(
        self,
        kind: LoopKind,
        variable: &str,
        filter: Option<Self>,
        body: Self,
    ) -> Result<Self> {
        let wrap_list = |list: Self, kind, body: Self| Self {
            chain_length: list.chain_length.max(body.chain_length),
            node: Node::Loop(kind, variable.to_owned(), [list.node, body.node].into()),
            form: Form::Other,
        };
        let list = match filter {
            Some(filter) => wrap_list(self, LoopKind::Filter, filter),
            None => Self { form: Form::Other, ..self },
        };
        // The canonical form omits `.map(x, x)`.
        let is_identity = kind == LoopKind::Map
            && body.form == Form::Identifier
            && matches!(&body.node, Node::Element { name, .. } if name == variable);
        if is_identity { list } else { wrap_list(list, kind, body) }.extend_chain()
    }

    /// Builds a call of the function `name`. A receiver is the first of `arguments`.
    pub fn from_call(name: &str, arguments: Vec<Self>) -> Result<Self> {
        Self::from_children(arguments, |nodes| match name {
            "matches" => build_matches_node(nodes),
            _ => Ok(Node::Call(Function::find_by_name(name, nodes.len())?, nodes)),
        })
    }
}

/// Builds an `&&` or `||` node, merging operands that have the same operator into it.
fn flatten_logical_terms(operator: BinaryOperator, operands: Vec<Node>) -> Node {
    let mut terms = Vec::new();
    for operand in operands {
        match (operator, operand) {
            (BinaryOperator::And, Node::And(nested_terms))
            | (BinaryOperator::Or, Node::Or(nested_terms)) => {
                // Reusing the vector of the left operand keeps a long chain linear in time.
                if terms.is_empty() { terms = nested_terms } else { terms.extend(nested_terms) }
            }
            (_, operand) => terms.push(operand),
        }
    }
    if matches!(operator, BinaryOperator::And) { Node::And(terms) } else { Node::Or(terms) }
}

fn build_matches_node(arguments: Vec<Node>) -> Result<Node> {
    match <[Node; 2]>::try_from(arguments) {
        Ok([text, Node::Constant(Datum::Text(source))]) => {
            Ok(Node::Matches(text.into(), Regex::new(&String::from_utf8_lossy(&source))?.into()))
        }
        Ok(_) => Err(Error::new("the regex of `matches` must be a string literal")),
        Err(arguments) => {
            Err(Error::new(format!("`matches` takes 2 arguments, not {}", arguments.len())))
        }
    }
}
