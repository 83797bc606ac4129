//! Renders Markdown session sheets, preceded by the status of the plans unless the user selected
//! sessions.

use std::fmt::Write;

use itertools::Itertools;

use super::format::{
    self, format_build_label, format_count, format_state_counts, format_timestamp,
};
use super::signatures::MARKDOWN_MARKER;
use super::{ReportContents, Table, tables};
use crate::evidence::BOUND_CAVEAT;
use crate::model::error::Result;
use crate::model::ids::shorten_id;
use crate::store::{Note, SessionRow};
use crate::unicode::display;

/// The maximum numbers of sheets in a report on plans, and of non-passing cases on one sheet.
const MAX_SHEETS: usize = 200;
const MAX_CASES: usize = 20;

/// Escapes the characters of `text` that Markdown could interpret as markup, a link or a mention.
/// Other punctuation is not escaped, so that the source stays readable.
pub(super) fn escape_markdown(text: &str) -> String {
    let mut escaped_text = String::with_capacity(text.len());
    let characters: Vec<char> = text.chars().collect();
    for (index, &c) in characters.iter().enumerate() {
        let (preceding_chars, next_char) = (&characters[..index], characters.get(index + 1));
        let is_inside_word = preceding_chars.last().is_some_and(|c| c.is_alphanumeric())
            && next_char.is_some_and(|c| c.is_alphanumeric());
        let is_markup = match c {
            '<' => {
                escaped_text += "&lt;";
                continue;
            }
            '\\' | '`' | '*' | '[' | ']' | '>' | '|' | '~' | '$' | '&' | '#' => true,
            '@' => {
                !preceding_chars.last().is_some_and(char::is_ascii_digit)
                    || !next_char.is_some_and(char::is_ascii_digit)
            }
            '_' => !is_inside_word,
            '-' | '+' | '=' => preceding_chars.is_empty(),
            ':' => next_char == Some(&'/'),
            '.' | ')' => {
                preceding_chars.ends_with(&['w'; 3])
                    || (next_char == Some(&' ') && preceding_chars.iter().all(char::is_ascii_digit))
            }
            _ => false,
        };
        escaped_text.extend(is_markup.then_some('\\').into_iter().chain([c]));
    }
    escaped_text
}

fn escape_untrusted_text(text: &str) -> String {
    escape_markdown(&display(text))
}

/// Writes `table` under a heading of `heading_level`, unless the table is empty.
fn write_table_section(output: &mut String, heading_level: usize, table: Table) {
    if table.rows.is_empty() {
        return;
    }
    let delimiter_row = (0..table.columns.len())
        .map(|column_index| if table.is_numeric_column(column_index) { "--:" } else { "---" })
        .join("|");
    let _ = write!(
        output,
        "\n{} {}\n\n| {} |\n|{delimiter_row}|\n",
        "#".repeat(heading_level),
        table.title,
        table.columns.join(" | ")
    );
    for row in &table.rows {
        let _ = writeln!(
            output,
            "| {} |",
            row.iter().map(|cell| escape_markdown(&cell.text)).format(" | ")
        );
    }
}

fn write_note(output: &mut String, note: &Note) {
    let case_suffix =
        note.case.map(|case_index| format!(" on case {case_index}")).unwrap_or_default();
    let _ = write!(
        output,
        "\n**{}**{case_suffix}, by {} at {}\n\n",
        note.kind,
        escape_untrusted_text(&note.author),
        format_timestamp(note.written_at)
    );
    let attachments =
        note.attachments.iter().map(|path| format!("attached: {}", escape_untrusted_text(path)));
    for line in
        note.text.lines().map(|line| escape_untrusted_text(line.trim_start())).chain(attachments)
    {
        let _ = writeln!(output, "> {line}  ");
    }
}

fn write_session_sheet(
    output: &mut String,
    contents: &ReportContents,
    row: &SessionRow,
    heading_level: usize,
) -> Result<()> {
    let (id, heading) = (&row.info.id, "#".repeat(heading_level));
    let _ = write!(output, "\n{heading} Session {}\n\n", shorten_id(id));
    for (label, value) in format::list_session_properties(contents.store, row)? {
        let _ = writeln!(output, "- **{label}:** {}", escape_markdown(&value));
    }
    write_table_section(
        output,
        heading_level + 1,
        tables::build_verdict_table(&contents.store.count_verdicts_by_partition(id)?),
    );
    write_table_section(
        output,
        heading_level + 1,
        tables::build_finding_table(contents.list_session_findings(id)?, 80)
            .remove_columns(&["plan"]),
    );
    let (cases, non_passing_count) = (
        contents.list_non_passing_cases(row, MAX_CASES)?,
        row.verdicts.count_all_cases() - row.verdicts.pass,
    );
    write_table_section(
        output,
        heading_level + 1,
        Table {
            title: "Cases that did not pass",
            ..tables::build_case_table(id, &cases, 60).remove_columns(&["session"])
        },
    );
    if non_passing_count > cases.len() as u64 {
        let _ = write!(
            output,
            "\nThese are {} of {}: `sortie cases {}` lists all.\n",
            cases.len(),
            format::format_integer(non_passing_count),
            shorten_id(id)
        );
    }
    let notes = contents.list_session_notes(id);
    if !notes.is_empty() {
        let _ = write!(output, "\n{heading}# Notes\n");
    }
    notes.iter().for_each(|note| write_note(output, note));
    Ok(())
}

fn write_overview(output: &mut String, contents: &ReportContents) {
    let overview = &contents.overview;
    let _ = write!(
        output,
        "# Test report\n\n{}: {}. {BOUND_CAVEAT}\n",
        overview.format_verdict(),
        format_state_counts(&overview.count_states())
    );
    write_table_section(output, 2, tables::build_area_table(overview));
    for (status, trend) in overview.plans.iter().zip(&contents.trends) {
        let build = status
            .build
            .as_deref()
            .map(|build| format!(" on build {}", escape_untrusted_text(format_build_label(build))));
        let _ = write!(
            output,
            "\n## {}{}: {}\n\n",
            escape_untrusted_text(&status.plan),
            build.unwrap_or_default(),
            status.state
        );
        let _ = writeln!(output, "The goal: {}.", status.format_goal());
        let partitions = tables::build_partition_table(&status.plan, None, &status.partitions);
        for table in [
            partitions,
            tables::build_coverage_table(status),
            tables::build_trend_table(trend),
            tables::build_static_set_table(trend),
        ] {
            write_table_section(output, 3, table.remove_columns(&["plan"]));
        }
    }
    write_table_section(
        output,
        2,
        tables::build_finding_table(&contents.findings, 80).remove_columns(&[]),
    );
    write_table_section(
        output,
        2,
        tables::build_time_table(&super::sum_time_by_area(&contents.sessions)),
    );
}

/// Renders `contents` as Markdown.
pub fn render_markdown(contents: &ReportContents) -> Result<String> {
    let mut output = String::new();
    let (heading_level, max_count) =
        if contents.is_session_report { (1, usize::MAX) } else { (2, MAX_SHEETS) };
    if !contents.is_session_report {
        write_overview(&mut output, contents);
    }
    contents
        .sessions
        .iter()
        .take(max_count)
        .try_for_each(|row| write_session_sheet(&mut output, contents, row, heading_level))?;
    if contents.sessions.len() > max_count {
        let _ = write!(
            output,
            "\nOmitted: {}.\n",
            format_count((contents.sessions.len() - max_count) as u64, "older session")
        );
    }
    Ok(output.trim_start().replacen('\n', &format!("\n{MARKDOWN_MARKER}\n"), 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_escaped() {
        assert_eq!(escape_markdown("<b>*x*|[a](http://b)"), r"&lt;b\>\*x\*\|\[a\](http\://b)");
        assert_eq!(
            ["- a", "12. a", "_a_", "www.a.b"].map(escape_markdown),
            [r"\- a", r"12\. a", r"\_a\_", r"www\.a.b"]
        );
    }

    #[test]
    fn names_and_numbers_are_not_escaped() {
        for text in ["name.too_long", "1.4", "7@344", "2027-01-02 10:00", "a + b = c (d)"] {
            assert_eq!(escape_markdown(text), text);
        }
    }
}
