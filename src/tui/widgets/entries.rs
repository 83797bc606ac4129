//! Lays out headings, labelled properties and paragraphs to a given width.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{pad_text_to_width, wrap_text};
use crate::model::value::{Kind, Value};
use crate::tui::theme::{BOLD, DIM, HEADING, PLAIN, TerminalCapabilities};
use crate::unicode::measure_width;

/// The maximum number of lines per entry. Longer text is truncated with an ellipsis.
const MAX_TEXT_LINES: usize = 500;
/// The maximum number of lines per value. The Decode screen shows a value in full.
const MAX_VALUE_LINES: usize = 4;

/// One item of a details list. Its text is unescaped, and is escaped during layout.
#[derive(Debug, Clone)]
pub enum Entry {
    Heading(String),
    /// Key names and their description.
    Key(&'static str, &'static str),
    /// A label, a possibly multi-line text, and the text's style.
    Property(String, String, Style),
    Value(String, Value),
    Text(String),
}

impl Entry {
    pub fn new_property(label: impl Into<String>, text: impl Into<String>) -> Self {
        Self::Property(label.into(), text.into(), PLAIN)
    }

    fn get_label(&self) -> &str {
        match self {
            Self::Key(label, _) => label,
            Self::Property(label, ..) | Self::Value(label, _) => label,
            Self::Heading(_) | Self::Text(_) => "",
        }
    }

    /// Returns the text that a filter matches against.
    pub fn get_searchable_text(&self) -> &str {
        match self {
            Self::Key(_, text) => text,
            Self::Heading(text) | Self::Property(_, text, _) | Self::Text(text) => text,
            Self::Value(_, value) => value.as_str().unwrap_or_default(),
        }
    }
}

/// Draws `entries` from the top of `area`. If they overflow, the last line ends in an ellipsis.
pub fn draw_entries(
    frame: &mut Frame,
    area: Rect,
    entries: &[Entry],
    capabilities: TerminalCapabilities,
) {
    let (width, height) = (usize::from(area.width), usize::from(area.height));
    let mut lines = build_entry_lines(entries, width, capabilities);
    if lines.len() > height
        && let Some(last_line) = lines[..height].last_mut()
    {
        append_ellipsis(last_line, width, capabilities);
    }
    super::draw_lines(frame, area, lines);
}

/// Draws only the first line of each of `entries`, so that a long entry does not hide the others.
pub fn draw_first_lines(
    frame: &mut Frame,
    area: Rect,
    entries: &[Entry],
    capabilities: TerminalCapabilities,
) {
    let (width, mut first_lines) = (usize::from(area.width), Vec::new());
    for line in build_entry_lines(entries, width, capabilities) {
        let is_continuation =
            line.spans.first().is_none_or(|label| label.content.trim().is_empty());
        match first_lines.last_mut().filter(|_| is_continuation) {
            Some(first_line) => append_ellipsis(first_line, width, capabilities),
            None => first_lines.push(line),
        }
    }
    super::draw_lines(frame, area, first_lines);
}

fn append_ellipsis(line: &mut Line, width: usize, capabilities: TerminalCapabilities) {
    let last_span = line.spans.pop().unwrap_or_default();
    let text_with_ellipsis = format!("{}…", last_span.content.trim_end_matches([' ', '…']));
    line.spans.push(Span::styled(
        capabilities.escape_prose(&text_with_ellipsis, width.saturating_sub(line.width())),
        last_span.style,
    ));
}

/// Lays out `entries` in `width` columns. The labels within each section are aligned.
pub fn build_entry_lines(
    entries: &[Entry],
    width: usize,
    capabilities: TerminalCapabilities,
) -> Vec<Line<'static>> {
    let sections = entries.chunk_by(|_, next_entry| !matches!(next_entry, Entry::Heading(_)));
    sections
        .map(|section| build_section_lines(section, width, capabilities))
        .collect::<Vec<_>>()
        .join(&Line::default())
}

fn build_section_lines(
    entries: &[Entry],
    width: usize,
    capabilities: TerminalCapabilities,
) -> Vec<Line<'static>> {
    let format_label =
        |entry: &Entry| capabilities.escape_prose(entry.get_label(), (width / 3).max(12));
    let indent =
        entries.iter().map(|entry| measure_width(&format_label(entry))).max().unwrap_or(0) + 2;
    let available_width = width.saturating_sub(indent).max(1);
    let wrap_paragraphs = |text: &str, width: usize| -> Vec<String> {
        let lines = text.lines().take(MAX_TEXT_LINES).flat_map(|line| {
            wrap_text(&capabilities.escape_prose(line, width * MAX_TEXT_LINES), width)
        });
        let mut lines: Vec<String> = lines.take(MAX_TEXT_LINES).collect();
        lines.extend((lines.len() == MAX_TEXT_LINES).then(|| "…".to_owned()));
        lines
    };
    let mut lines = Vec::new();
    for entry in entries {
        let (label_style, body, style) = match entry {
            Entry::Heading(text) => {
                lines.push(Line::styled(capabilities.escape_prose(text, width), BOLD));
                continue;
            }
            Entry::Text(text) => {
                lines.extend(wrap_paragraphs(text, width).into_iter().map(Line::raw));
                continue;
            }
            Entry::Key(_, description) => {
                (HEADING, wrap_paragraphs(description, available_width), PLAIN)
            }
            Entry::Property(_, text, style) => {
                (DIM, wrap_paragraphs(text, available_width), *style)
            }
            Entry::Value(_, value) => {
                let quote = if value.kind() == Kind::Text { "\"" } else { "" };
                let escaped_text = capabilities.escape_bytes(
                    value.bytes(),
                    (available_width * MAX_VALUE_LINES).saturating_sub(2 + MAX_VALUE_LINES),
                );
                (DIM, wrap_text(&format!("{quote}{escaped_text}{quote}"), available_width), BOLD)
            }
        };
        let labels = [format_label(entry)].into_iter().chain(std::iter::repeat(String::new()));
        let build_line = |(label, text): (String, String)| {
            Line::from(vec![
                Span::styled(pad_text_to_width(&label, indent), label_style),
                Span::styled(text, style),
            ])
        };
        lines.extend(labels.zip(body).map(build_line));
    }
    lines
}
