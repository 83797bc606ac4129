//! The tree of an expression, and its canonical form.

use std::fmt;

use itertools::Itertools;

use super::datum::Datum;
use super::functions::Function;
use super::operator::{Operator, Relation};
use crate::unicode::regex::Regex;

/// A node of the tree.
#[derive(Debug, Clone)]
pub enum Node {
    Constant(Datum<'static>),
    /// An input variable. `slot` is its index in the expression's list of variables.
    Variable {
        slot: usize,
        name: String,
    },
    /// The variable of the enclosing loop at `depth`, where 0 is the outermost.
    Element {
        depth: usize,
        name: String,
    },
    Not(Box<Node>),
    And(Vec<Node>),
    Or(Vec<Node>),
    /// A conditional expression: the condition, the true branch and the false branch.
    Choice(Box<[Node; 3]>),
    Compare(Relation, Box<[Node; 2]>),
    Arithmetic(Operator, Box<[Node; 2]>),
    Negate(Box<Node>),
    In(Box<[Node; 2]>),
    Index(Box<[Node; 2]>),
    Matches(Box<Node>, Box<Regex>),
    Call(&'static Function, Vec<Node>),
    List(Vec<Node>),
    /// A map literal, as alternating keys and values.
    Map(Vec<Node>),
    /// A loop macro: its kind, the name of the loop variable, then the list and the body.
    Loop(LoopKind, String, Box<[Node; 2]>),
}

/// A macro that iterates over a list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum LoopKind {
    All,
    Exists,
    #[strum(to_string = "exists_one", serialize = "existsOne")]
    ExistsOne,
    Filter,
    Map,
}

impl Node {
    /// Returns the direct children, in source order.
    pub fn get_children(&self) -> &[Node] {
        match self {
            Self::Constant(_) | Self::Variable { .. } | Self::Element { .. } => &[],
            Self::Not(operand) | Self::Negate(operand) | Self::Matches(operand, _) => {
                std::slice::from_ref(operand)
            }
            Self::And(nodes)
            | Self::Or(nodes)
            | Self::Call(_, nodes)
            | Self::List(nodes)
            | Self::Map(nodes) => nodes,
            Self::Choice(nodes) => &nodes[..],
            Self::Compare(_, nodes)
            | Self::Arithmetic(_, nodes)
            | Self::In(nodes)
            | Self::Index(nodes)
            | Self::Loop(_, _, nodes) => &nodes[..],
        }
    }

    fn get_children_mut(&mut self) -> &mut [Node] {
        match self {
            Self::Constant(_) | Self::Variable { .. } | Self::Element { .. } => &mut [],
            Self::Not(operand) | Self::Negate(operand) | Self::Matches(operand, _) => {
                std::slice::from_mut(operand)
            }
            Self::And(nodes)
            | Self::Or(nodes)
            | Self::Call(_, nodes)
            | Self::List(nodes)
            | Self::Map(nodes) => nodes,
            Self::Choice(nodes) => &mut nodes[..],
            Self::Compare(_, nodes)
            | Self::Arithmetic(_, nodes)
            | Self::In(nodes)
            | Self::Index(nodes)
            | Self::Loop(_, _, nodes) => &mut nodes[..],
        }
    }

    /// Returns a copy in which `old_node`, a reference into this tree, is replaced by `new_node`.
    pub fn with_replacement(&self, old_node: &Node, new_node: Node) -> Node {
        let mut copy = self.clone();
        if let Some(node) = self.find_counterpart(old_node, &mut copy) {
            *node = new_node;
        }
        copy
    }

    /// Returns the node of `copy` that has the same path as `target` has in `self`.
    fn find_counterpart<'a>(&self, target: &Node, copy: &'a mut Node) -> Option<&'a mut Node> {
        if std::ptr::eq(self, target) {
            return Some(copy);
        }
        let mut pairs = self.get_children().iter().zip(copy.get_children_mut());
        pairs.find_map(|(child, copy)| child.find_counterpart(target, copy))
    }

    /// Iterates over this node and its descendants, in preorder.
    pub fn iter_preorder(&self) -> impl Iterator<Item = &Node> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            let node = stack.pop()?;
            stack.extend(node.get_children().iter().rev());
            Some(node)
        })
    }

    /// Iterates over the slot of each variable reference, including duplicates.
    pub fn iter_slots(&self) -> impl Iterator<Item = usize> {
        self.iter_preorder().filter_map(|node| match node {
            Self::Variable { slot: slot_index, .. } => Some(*slot_index),
            _ => None,
        })
    }

    fn get_precedence(&self) -> u8 {
        match self {
            Self::Choice(_) => 0,
            Self::Or(_) => 1,
            Self::And(_) => 2,
            Self::Compare(..) | Self::In(_) => 3,
            Self::Arithmetic(operator, _) => operator.get_precedence(),
            Self::Not(_) | Self::Negate(_) => 6,
            _ => 7,
        }
    }

    /// Formats the node, in parentheses if its precedence is below `min_precedence`.
    fn format_operand(&self, min_precedence: u8) -> String {
        if self.get_precedence() < min_precedence { format!("({self})") } else { self.to_string() }
    }
}

impl std::ops::Not for Node {
    type Output = Self;

    fn not(self) -> Self {
        Self::Not(Box::new(self))
    }
}

/// The canonical form, which is an input to seeds and definition hashes.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format_left_operand = |node: &Node| node.format_operand(self.get_precedence());
        let format_higher_precedence_operand =
            |node: &Node| node.format_operand(self.get_precedence() + 1);
        match self {
            Self::Constant(datum) => datum.fmt(f),
            Self::Variable { name, .. } | Self::Element { name, .. } => f.write_str(name),
            Self::Not(operand) => write!(f, "!{}", format_higher_precedence_operand(operand)),
            Self::Negate(operand) => write!(f, "-{}", format_higher_precedence_operand(operand)),
            Self::And(nodes) => {
                nodes.iter().map(format_higher_precedence_operand).format(" && ").fmt(f)
            }
            Self::Or(nodes) => {
                nodes.iter().map(format_higher_precedence_operand).format(" || ").fmt(f)
            }
            Self::Choice(nodes) => write!(
                f,
                "{} ? {} : {}",
                format_higher_precedence_operand(&nodes[0]),
                format_higher_precedence_operand(&nodes[1]),
                nodes[2]
            ),
            Self::Compare(relation, nodes) => {
                write!(
                    f,
                    "{} {relation} {}",
                    format_higher_precedence_operand(&nodes[0]),
                    format_higher_precedence_operand(&nodes[1])
                )
            }
            Self::Arithmetic(operator, nodes) => {
                write!(
                    f,
                    "{} {operator} {}",
                    format_left_operand(&nodes[0]),
                    format_higher_precedence_operand(&nodes[1])
                )
            }
            Self::In(nodes) => {
                write!(
                    f,
                    "{} in {}",
                    format_higher_precedence_operand(&nodes[0]),
                    format_higher_precedence_operand(&nodes[1])
                )
            }
            Self::Index(nodes) => write!(f, "{}[{}]", format_left_operand(&nodes[0]), nodes[1]),
            Self::Matches(text, regex) => {
                write!(
                    f,
                    "{}.matches({})",
                    format_left_operand(text),
                    Datum::from(regex.source().to_owned())
                )
            }
            Self::Call(function, nodes) => {
                write!(f, "{}({})", function.name, nodes.iter().format(", "))
            }
            Self::List(nodes) => write!(f, "[{}]", nodes.iter().format(", ")),
            Self::Map(nodes) => {
                let entries = nodes.iter().tuples().map(|(key, value)| format!("{key}: {value}"));
                write!(f, "{{{}}}", entries.format(", "))
            }
            Self::Loop(kind, name, nodes) => {
                write!(f, "{}.{kind}({name}, {})", format_left_operand(&nodes[0]), nodes[1])
            }
        }
    }
}
