//! A recursive-descent parser for the DOT grammar (<https://graphviz.org/doc/info/lang.html>).
//!
//! Unlike Graphviz, the parser reads a keyword as an identifier wherever the keyword's syntax does
//! not follow, so that `start -> node` is an edge.

use super::ast::{Attribute, Endpoint, Id, Statement};
use super::lexer::TokenKind::{
    DirectedEdge, EndOfFile, Keyword, QuotedString, Symbol, UndirectedEdge,
};
use super::lexer::{Lexer, Token, TokenKind, add_line_number};
use super::limits::MAX_NESTING_DEPTH;
use crate::model::error::{Error, Result};
use crate::unicode::escape_and_truncate;

/// Parses `[strict] (graph | digraph) [ID] { statements }`, and returns the statements.
pub fn parse_graph(text: &str) -> Result<Vec<Statement>> {
    let mut lexer = Lexer::new(text);
    let mut parser = Parser { token: lexer.read_token()?, lexer, depth: 0 };
    parser.consume_matching_token(Keyword("strict"))?;
    if !parser.consume_matching_token(Keyword("graph"))? {
        parser.expect_token(Keyword("digraph"), "`digraph`")?;
    }
    parser.parse_optional_id()?;
    let statements = parser.parse_body()?;
    parser.expect_token(EndOfFile, "the end of the file")?;
    Ok(statements)
}

/// The parser state. Cloning it provides lookahead without consuming tokens.
#[derive(Clone)]
struct Parser<'a> {
    lexer: Lexer<'a>,
    /// The first token that has not been consumed.
    token: Token<'a>,
    /// The number of open braces.
    depth: usize,
}

impl<'a> Parser<'a> {
    fn parse_body(&mut self) -> Result<Vec<Statement>> {
        let opening_line = self.token.line_number;
        self.expect_token(Symbol('{'), "`{`")?;
        self.depth += 1;
        if self.depth > MAX_NESTING_DEPTH {
            let message = format!("subgraphs are nested over {MAX_NESTING_DEPTH} deep");
            return Err(add_line_number(Error::new(message), opening_line));
        }
        let mut statements = Vec::new();
        while !self.consume_matching_token(Symbol('}'))? {
            if self.token.kind == EndOfFile {
                return Err(add_line_number(Error::new("a `{` is never closed"), opening_line));
            }
            statements.push(self.parse_statement()?);
            self.consume_matching_token(Symbol(';'))?;
        }
        self.depth -= 1;
        Ok(statements)
    }

    fn parse_statement(&mut self) -> Result<Statement> {
        let Token { kind: first_kind, line_number, .. } = self.token;
        let id = match self.parse_endpoint("a statement or `}`")? {
            Endpoint::Node(id) => id,
            subgraph => return self.parse_edge_chain(subgraph, line_number),
        };
        Ok(match (first_kind, self.token.kind) {
            (Keyword("graph"), Symbol('[')) => Statement::GraphAttributes(self.parse_attributes()?),
            (Keyword("node"), Symbol('[')) => Statement::NodeDefaults(self.parse_attributes()?),
            (Keyword("edge"), Symbol('[')) => Statement::EdgeDefaults(self.parse_attributes()?),
            // `subgraph` without a body names a node, but takes no attributes, like any subgraph.
            (Keyword("subgraph"), _) => self.parse_edge_chain(Endpoint::Node(id), line_number)?,
            (_, Symbol('=')) => Statement::GraphAttributes(vec![self.parse_assignment(id)?]),
            (_, DirectedEdge | UndirectedEdge) => {
                self.parse_edge_chain(Endpoint::Node(id), line_number)?
            }
            _ => Statement::Node { id, attributes: self.parse_attributes()? },
        })
    }

    /// Parses the rest of an edge statement that starts with `first_endpoint` on `line_number`.
    fn parse_edge_chain(
        &mut self,
        first_endpoint: Endpoint,
        line_number: usize,
    ) -> Result<Statement> {
        let mut endpoints = vec![first_endpoint];
        while self.consume_matching_token(DirectedEdge)? {
            endpoints.push(self.parse_endpoint("a node or a subgraph after `->`")?);
        }
        if self.token.kind == UndirectedEdge {
            return Err(add_line_number(
                Error::new("`--` is an edge with no direction"),
                self.token.line_number,
            )
            .with_help("begin the file with `digraph`, and write each edge with `->`"));
        }
        Ok(Statement::EdgeChain { endpoints, attributes: self.parse_attributes()?, line_number })
    }

    /// Parses `[subgraph [ID]] { statements }`, or else a node's identifier.
    fn parse_endpoint(&mut self, expected: &str) -> Result<Endpoint> {
        let mut id = None;
        if self.token.kind == Keyword("subgraph") {
            let mut lookahead = self.clone();
            lookahead.consume_token()?;
            id = lookahead.parse_optional_id()?;
            if lookahead.token.kind == Symbol('{') {
                *self = lookahead;
            }
        }
        if self.token.kind == Symbol('{') {
            return Ok(Endpoint::Subgraph { id, statements: self.parse_body()? });
        }
        self.parse_id(expected).map(Endpoint::Node)
    }

    /// Parses any number of lists of the form `[key = value, ...]`.
    fn parse_attributes(&mut self) -> Result<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.consume_matching_token(Symbol('['))? {
            while !self.consume_matching_token(Symbol(']'))? {
                let key = self.parse_id("an attribute name or `]`")?;
                attributes.push(self.parse_assignment(key)?);
                if matches!(self.token.kind, Symbol(',' | ';')) {
                    self.consume_token()?;
                }
            }
        }
        Ok(attributes)
    }

    /// Parses the `= value` that follows `key`.
    fn parse_assignment(&mut self, key: Id) -> Result<Attribute> {
        self.expect_token(Symbol('='), "`=` after the attribute name")?;
        Ok(Attribute { key, value: self.parse_id("a value after `=`")? })
    }

    fn parse_id(&mut self, expected: &str) -> Result<Id> {
        self.parse_optional_id()?.ok_or_else(|| self.make_syntax_error(expected))
    }

    /// Parses an identifier if there is one. Quoted strings joined by `+` are one identifier.
    fn parse_optional_id(&mut self) -> Result<Option<Id>> {
        let Some(mut literal) = self.token.to_literal() else { return Ok(None) };
        let Token { kind, line_number, .. } = self.consume_token()?;
        while kind == QuotedString && self.consume_matching_token(Symbol('+'))? {
            let suffix = self.expect_token(QuotedString, "a quoted string after `+`")?.text;
            literal.pop();
            literal.push_str(&suffix[1..]);
        }
        Ok(Some(Id { literal, line_number }))
    }

    fn consume_token(&mut self) -> Result<Token<'a>> {
        let next_token = self.lexer.read_token()?;
        Ok(std::mem::replace(&mut self.token, next_token))
    }

    /// Consumes the current token if it is of `kind`, and returns whether it was.
    fn consume_matching_token(&mut self, kind: TokenKind) -> Result<bool> {
        let is_match = self.token.kind == kind;
        if is_match {
            self.consume_token()?;
        }
        Ok(is_match)
    }

    /// Consumes a token of `kind`. `expected` describes it in the error message.
    fn expect_token(&mut self, kind: TokenKind, expected: &str) -> Result<Token<'a>> {
        if self.token.kind != kind {
            return Err(self.make_syntax_error(expected));
        }
        self.consume_token()
    }

    fn make_syntax_error(&self, expected: &str) -> Error {
        let actual = match self.token.kind {
            EndOfFile => "the end of the file".into(),
            _ => format!("`{}`", escape_and_truncate(self.token.text, 40)),
        };
        let message = format!("not valid DOT: expected {expected}, found {actual}");
        add_line_number(Error::new(message), self.token.line_number).with_help(
            r#"a graph looks like: digraph { a [initial=true]; b [final=true]; a -> b [label="go"] }"#,
        )
    }
}
