//! The syntax tree of a DOT file.

/// An identifier: a name, a number, a quoted string or an HTML string.
#[derive(Debug)]
pub struct Id {
    /// The identifier as it is written to DOT output: quoted, unless it is a keyword.
    pub literal: String,
    pub line_number: usize,
}

impl Id {
    /// Returns the value of `literal`. DOT has two escapes: the quote and the line continuation.
    pub fn to_text(&self) -> String {
        let unquoted_text = self
            .literal
            .strip_prefix('"')
            .and_then(|remaining_text| remaining_text.strip_suffix('"'));
        unquoted_text.unwrap_or(&self.literal).replace("\\\n", "").replace("\\\"", "\"")
    }
}

/// Returns `name` as a quoted DOT string.
pub fn quote_name(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\\\""))
}

/// An attribute assignment, `key = value`.
#[derive(Debug)]
pub struct Attribute {
    pub key: Id,
    pub value: Id,
}

impl Attribute {
    pub fn to_lowercase_key(&self) -> String {
        self.key.to_text().to_lowercase()
    }

    /// Formats the attribute for DOT output, with a key that needs no quotes.
    pub fn to_dot(&self) -> String {
        let key = self.to_lowercase_key().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        format!("{key}={}", self.value.literal)
    }
}

#[derive(Debug)]
pub enum Statement {
    /// A node statement, `a [attributes]`.
    Node { id: Id, attributes: Vec<Attribute> },
    /// An edge statement, `a -> b -> {c d} [attributes]`. A standalone subgraph is a chain with one
    /// endpoint.
    EdgeChain { endpoints: Vec<Endpoint>, attributes: Vec<Attribute>, line_number: usize },
    /// Graph attributes: `graph [attributes]`, or a bare `key = value`.
    GraphAttributes(Vec<Attribute>),
    /// The default node attributes, `node [attributes]`.
    NodeDefaults(Vec<Attribute>),
    /// The default edge attributes, `edge [attributes]`.
    EdgeDefaults(Vec<Attribute>),
}

/// An operand of `->`.
#[derive(Debug)]
pub enum Endpoint {
    Node(Id),
    Subgraph { id: Option<Id>, statements: Vec<Statement> },
}
