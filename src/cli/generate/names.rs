//! `sortie gen --list`: lists the character set names and the catalogue of problem values.

use std::io::Write;

use serde_json::json;

use crate::cli::output;
use crate::generate::list_catalogue_entries;
use crate::model::error::Result;
use crate::model::string_enum;
use crate::model::value::Kind;
use crate::report::columns::{ColumnLayout, format_row};
use crate::unicode::{NamedSet, SetKind, display, list_named_sets};

string_enum! {
    /// A section of the `--list` output.
    #[derive(clap::ValueEnum)]
    pub enum Section {
        Scripts,
        Groups,
        Special,
        Categories,
        Blocks,
        CodePages,
        Catalogue,
    }
}

impl Section {
    fn to_set_kind(self) -> Option<SetKind> {
        Some(match self {
            Self::Scripts => SetKind::Script,
            Self::Groups => SetKind::Group,
            Self::Special => SetKind::Special,
            Self::Categories => SetKind::Category,
            Self::Blocks => SetKind::Block,
            Self::CodePages => SetKind::CodePage,
            Self::Catalogue => return None,
        })
    }

    /// Returns each line as text cells and as JSON.
    fn build_lines(self) -> Vec<([String; 3], serde_json::Value)> {
        match self.to_set_kind() {
            Some(kind) => list_named_sets()
                .iter()
                .filter(|set| set.kind == kind)
                .map(build_set_line)
                .collect(),
            None => list_catalogue_entries()
                .map(|(kind, entry)| build_catalogue_line(kind, entry.text, entry.reason))
                .collect(),
        }
    }
}

fn build_set_line(set: &NamedSet) -> ([String; 3], serde_json::Value) {
    let description = set.description.map_or_else(|| set.members.join(", "), str::to_owned);
    ([set.name.to_owned(), set.code.unwrap_or_default().to_owned(), description], json!(set))
}

fn build_catalogue_line(kind: Kind, text: &str, reason: &str) -> ([String; 3], serde_json::Value) {
    let (kind, formatted_value) = match kind {
        Kind::Text => ("text", format!("\"{}\"", display(text))),
        Kind::Number => ("number", text.to_owned()),
        Kind::Date => ("date", text.to_owned()),
    };
    (
        [formatted_value, kind.to_owned(), reason.to_owned()],
        json!({ "kind": "catalogue", "for": kind, "value": text, "why": reason }),
    )
}

pub(super) fn print_sections(sections: &[Section], as_json: bool) -> Result<()> {
    let mut writer = output::open_stdout();
    for (index, section) in sections.iter().enumerate() {
        let (lines, objects): (Vec<_>, Vec<_>) = section.build_lines().into_iter().unzip();
        if as_json {
            objects.iter().try_for_each(|object| output::write_json(&mut writer, object))?;
            continue;
        }
        writeln!(writer, "{}{section}", if index > 0 { "\n" } else { "" })?;
        let layouts = [0, 1, 2].map(|column_index| {
            ColumnLayout::from_cells(lines.iter().map(|line| &line[column_index]), false)
        });
        for line in &lines {
            writeln!(writer, "  {}", format_row(&layouts, line))?;
        }
    }
    Ok(writer.flush()?)
}
