//! A Pratt parser for the grammar of the Common Expression Language.

use super::datum::Datum;
use super::lexer::{
    BOOLEAN_HELP, COMPARISON_HELP, Token, TokenKind, attach_position, tokenize_source,
};
use super::limits::{MAX_DEPTH, MAX_SOURCE_BYTES};
use super::literal::{parse_decimal, parse_integer, parse_string};
use super::operator::{Operator, Relation};
use super::subtree::{BinaryOperator, Form, Subtree};
use super::tree::{LoopKind, Node};
use crate::model::error::{Error, Result};

/// Words that CEL reserves. They are valid only as a key after `.`.
const RESERVED_WORDS: [&str; 17] = [
    "as",
    "break",
    "const",
    "continue",
    "else",
    "for",
    "function",
    "if",
    "import",
    "let",
    "loop",
    "namespace",
    "package",
    "return",
    "var",
    "void",
    "while",
];

/// Returns the tree of `source` and the names of its variables, in order of first use.
pub fn parse_source(source: &str) -> Result<(Node, Vec<String>)> {
    if source.len() > MAX_SOURCE_BYTES {
        let message = format!("the expression exceeds the limit of {MAX_SOURCE_BYTES} bytes");
        return Err(Error::new(message));
    }
    let tokens = tokenize_source(source)?;
    let mut parser = Parser { source, tokens: &tokens, ..Parser::default() };
    let root = parser.parse_expression()?;
    if parser.peek_token(0).kind != TokenKind::End {
        return Err(parser.make_token_error("an operator"));
    }
    Ok((root.node, parser.variables))
}

#[derive(Default)]
struct Parser<'a> {
    source: &'a str,
    /// The tokens that are not consumed yet.
    tokens: &'a [Token<'a>],
    /// The number of active calls of [`Self::parse_expression`].
    depth: usize,
    variables: Vec<String>,
    /// The variables of the enclosing loops, outermost first.
    loop_variables: Vec<String>,
}

impl<'a> Parser<'a> {
    /// Parses a conditional expression or any expression of higher precedence. All unbounded
    /// recursion passes through this function.
    fn parse_expression(&mut self) -> Result<Subtree> {
        if self.depth > MAX_DEPTH {
            let error = Error::new(format!("nesting exceeds the limit of {MAX_DEPTH} levels"));
            return self.locate_error(self.peek_token(0), Err(error));
        }
        self.depth += 1;
        let mut subtree = self.parse_binary_expression(0)?;
        let token = self.peek_token(0);
        if self.consume_symbol("?") {
            let true_branch = self.parse_binary_expression(0)?;
            self.expect_symbol(":")?;
            let operands = [subtree, true_branch, self.parse_expression()?];
            subtree = self.locate_error(token, Subtree::from_operands(operands, Node::Choice))?;
        }
        self.depth -= 1;
        Ok(subtree)
    }

    /// Parses left-associative binary operators whose precedence is at least `min_precedence`.
    fn parse_binary_expression(&mut self, min_precedence: u8) -> Result<Subtree> {
        let mut left = self.parse_unary_expression()?;
        while let Some((operator, precedence)) = find_binary_operator(self.peek_token(0).text)
            && precedence >= min_precedence
        {
            let token = self.consume_token();
            let right = self.parse_binary_expression(precedence + 1)?;
            left = self.locate_error(token, left.apply_binary_operator(operator, right))?;
        }
        Ok(left)
    }

    /// Parses a run of `!` or of `-`, in which pairs cancel, and its operand.
    fn parse_unary_expression(&mut self) -> Result<Subtree> {
        let (symbol, build_node): (_, fn(_) -> _) = match self.peek_token(0).text {
            "!" => ("!", Node::Not),
            "-" if !self.is_at_negative_literal() => ("-", Node::Negate),
            _ => return self.parse_postfix_expression(),
        };
        let mut is_odd = false;
        while self.consume_symbol(symbol) {
            is_odd = !is_odd;
        }
        let operand = self.parse_postfix_expression()?;
        Ok(if is_odd { operand.apply_unary_operator(build_node) } else { operand })
    }

    /// Parses a primary expression and the indexes, selections and method calls that follow it.
    fn parse_postfix_expression(&mut self) -> Result<Subtree> {
        let mut subtree = self.parse_primary_expression()?;
        loop {
            let token = self.peek_token(0);
            subtree = if self.consume_symbol("[") {
                let operands = [subtree, self.parse_expression()?];
                self.expect_symbol("]")?;
                self.locate_error(token, Subtree::from_operands(operands, Node::Index))?
            } else if self.consume_symbol(".") {
                self.parse_member(subtree)?
            } else {
                return Ok(subtree);
            };
        }
    }

    /// Parses the member after `receiver.`: a key, a loop macro or a method call.
    fn parse_member(&mut self, receiver: Subtree) -> Result<Subtree> {
        let name = self.expect_identifier()?;
        if !self.consume_symbol("(") {
            return self.locate_error(name, receiver.select_field(name.text));
        }
        if let Ok(kind) = name.text.parse() {
            return self.parse_loop(name, kind, receiver);
        }
        let mut arguments = self.parse_arguments()?;
        arguments.insert(0, receiver);
        let call = Subtree::from_call(name.text, arguments).and_then(Subtree::extend_chain);
        self.locate_error(name, call)
    }

    /// Parses the arguments of the loop macro `name`, after its `(`.
    fn parse_loop(&mut self, name: Token, kind: LoopKind, list: Subtree) -> Result<Subtree> {
        let variable = self.parse_loop_variable()?;
        self.expect_symbol(",")?;
        self.loop_variables.push(variable.clone());
        let mut body = self.parse_expression()?;
        let mut filter = None;
        if kind == LoopKind::Map && self.consume_symbol(",") {
            filter = Some(std::mem::replace(&mut body, self.parse_expression()?));
        }
        self.loop_variables.pop();
        self.expect_symbol(")")?;
        self.locate_error(name, list.apply_loop(kind, &variable, filter, body))
    }

    /// Parses the declaration of a loop variable, which the grammar treats as an expression.
    fn parse_loop_variable(&mut self) -> Result<String> {
        let (token, variable_count) = (self.peek_token(0), self.variables.len());
        let Subtree { node, form, .. } = self.parse_expression()?;
        self.variables.truncate(variable_count);
        match (form, node) {
            (Form::Identifier, Node::Variable { name, .. } | Node::Element { name, .. }) => {
                Ok(name)
            }
            _ => self.locate_error(token, Err(Error::new("expected the name of a loop variable"))),
        }
    }

    fn parse_primary_expression(&mut self) -> Result<Subtree> {
        if self.consume_symbol("(") {
            let subtree = self.parse_expression()?;
            self.expect_symbol(")")?;
            return Ok(subtree);
        }
        if self.consume_symbol("[") {
            let elements = self.parse_collection("]", false)?;
            return Subtree::from_children(elements, |nodes| Ok(Node::List(nodes)));
        }
        if self.consume_symbol("{") {
            let keys_and_values = self.parse_collection("}", true)?;
            return Subtree::from_children(keys_and_values, |nodes| Ok(Node::Map(nodes)));
        }
        match self.peek_token(0) {
            Token { kind: TokenKind::Identifier, .. } | Token { text: ".", .. } => {
                self.parse_name()
            }
            _ => self.parse_literal().map(Subtree::from_constant),
        }
    }

    /// Parses a variable or a function call. A leading `.` is part of the name.
    fn parse_name(&mut self) -> Result<Subtree> {
        let prefix = if self.consume_symbol(".") { "." } else { "" };
        let token = self.expect_identifier()?;
        if RESERVED_WORDS.contains(&token.text) {
            let error = Error::new(format!("`{}` is a reserved word", token.text));
            return self.locate_error(token, Err(error));
        }
        let name = format!("{prefix}{}", token.text);
        if !self.consume_symbol("(") {
            return Ok(Subtree::from_identifier(self.resolve_variable(name)));
        }
        let arguments = self.parse_arguments()?;
        let call = match name.as_str() {
            "has" => Subtree::from_has_macro(arguments),
            name => Subtree::from_call(name, arguments),
        };
        self.locate_error(token, call)
    }

    fn parse_literal(&mut self) -> Result<Datum<'static>> {
        let is_negative = self.is_at_negative_literal() && self.consume_symbol("-");
        let token = self.peek_token(0);
        let datum = match (token.kind, token.text) {
            (TokenKind::Integer | TokenKind::UnsignedInteger, text) => {
                parse_integer(text, is_negative).map(Datum::Number)
            }
            (TokenKind::Decimal, text) => {
                let suffix = &self.source[token.offset + text.len()..];
                parse_decimal(text, suffix, is_negative).map(Datum::Number)
            }
            (TokenKind::String, text) => parse_string(text),
            (_, "true") => Ok(Datum::Bool(true)),
            (_, "false") => Ok(Datum::Bool(false)),
            (_, "null") => Ok(Datum::Null),
            _ => return Err(self.make_token_error("an operand")),
        };
        self.consume_token();
        self.locate_error(token, datum)
    }

    /// Parses the arguments of a call and its `)`.
    fn parse_arguments(&mut self) -> Result<Vec<Subtree>> {
        let mut arguments = Vec::new();
        if self.peek_token(0).text != ")" {
            arguments.push(self.parse_expression()?);
            while self.consume_symbol(",") {
                arguments.push(self.parse_expression()?);
            }
        }
        self.expect_symbol(")")?;
        Ok(arguments)
    }

    /// Parses list elements, or map entries if `has_keys`, and `closing_symbol`. A trailing comma
    /// is allowed, also in an empty collection.
    fn parse_collection(&mut self, closing_symbol: &str, has_keys: bool) -> Result<Vec<Subtree>> {
        let mut items = Vec::new();
        let mut expects_item = !self.consume_symbol(",");
        while expects_item && self.peek_token(0).text != closing_symbol {
            if has_keys {
                items.push(self.parse_expression()?);
                self.expect_symbol(":")?;
            }
            items.push(self.parse_expression()?);
            expects_item = self.consume_symbol(",");
        }
        self.expect_symbol(closing_symbol)?;
        Ok(items)
    }

    /// Resolves `name` to the innermost loop variable of that name, or else to an input variable.
    fn resolve_variable(&mut self, name: String) -> Node {
        if let Some(depth) =
            self.loop_variables.iter().rposition(|variable_name| *variable_name == name)
        {
            return Node::Element { depth, name };
        }
        let slot_index =
            self.variables.iter().position(|variable_name| *variable_name == name).unwrap_or_else(
                || {
                    self.variables.push(name.clone());
                    self.variables.len() - 1
                },
            );
        Node::Variable { slot: slot_index, name }
    }

    fn is_at_negative_literal(&self) -> bool {
        self.peek_token(0).text == "-"
            && matches!(self.peek_token(1).kind, TokenKind::Integer | TokenKind::Decimal)
    }

    fn peek_token(&self, lookahead_count: usize) -> Token<'a> {
        let end = Token { kind: TokenKind::End, text: "", offset: self.source.len() };
        self.tokens.get(lookahead_count).copied().unwrap_or(end)
    }

    fn consume_token(&mut self) -> Token<'a> {
        let token = self.peek_token(0);
        self.tokens = self.tokens.get(1..).unwrap_or_default();
        token
    }

    /// Consumes the next token if it is `symbol`, and returns whether it was.
    fn consume_symbol(&mut self, symbol: &str) -> bool {
        let is_match = self.peek_token(0).text == symbol;
        if is_match {
            self.consume_token();
        }
        is_match
    }

    fn expect_symbol(&mut self, symbol: &str) -> Result<()> {
        match self.consume_symbol(symbol) {
            true => Ok(()),
            false => Err(self.make_token_error(&format!("`{symbol}`"))),
        }
    }

    fn expect_identifier(&mut self) -> Result<Token<'a>> {
        match self.peek_token(0).kind {
            TokenKind::Identifier => Ok(self.consume_token()),
            _ => Err(self.make_token_error("an identifier")),
        }
    }

    /// Returns the error for a next token that does not match `expected_description`.
    fn make_token_error(&self, expected_description: &str) -> Error {
        let token = self.peek_token(0);
        let error = Error::new(match token.kind {
            TokenKind::End => format!("expected {expected_description}, but the expression ends"),
            _ => format!("expected {expected_description}"),
        });
        let error = match token.text.to_ascii_lowercase().as_str() {
            "and" | "or" => error.with_help(BOOLEAN_HELP),
            ">" | ">=" | "==" => error.with_help(COMPARISON_HELP),
            _ => error,
        };
        attach_position(error, self.source, token.offset)
    }

    /// Attaches the position of `token` to the error in `result`.
    fn locate_error<T>(&self, token: Token, result: Result<T>) -> Result<T> {
        result.map_err(|error| attach_position(error, self.source, token.offset))
    }
}

/// Returns the binary operator written as `text`, and its precedence. A higher value binds tighter.
fn find_binary_operator(text: &str) -> Option<(BinaryOperator, u8)> {
    match text {
        "||" => Some((BinaryOperator::Or, 1)),
        "&&" => Some((BinaryOperator::And, 2)),
        "in" => Some((BinaryOperator::In, 3)),
        _ => match text.parse::<Operator>() {
            Ok(operator) => Some((BinaryOperator::Arithmetic(operator), operator.get_precedence())),
            Err(_) => Some((BinaryOperator::Compare(text.parse::<Relation>().ok()?), 3)),
        },
    }
}
