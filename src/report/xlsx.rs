//! Renders a workbook with a sheet for each view. Text cells are written as strings, so that none
//! is evaluated as a formula.

use rust_xlsxwriter::{Format, Workbook, Worksheet, XlsxError};

use super::format::{format_integer, format_state_counts};
use super::{Cell, ReportContents, Table, Tone, sum_time_by_area, tables};
use crate::evidence::BOUND_CAVEAT;
use crate::model::error::{Error, Result};
use crate::model::observation::Verdict;

/// The maximum number of case rows in the workbook.
const MAX_CASES: usize = 50_000;

/// The maximum display width of one value.
const MAX_VALUE_WIDTH: usize = 1000;

/// The maximum length of a spreadsheet cell, in UTF-16 code units.
const MAX_CELL_UTF16_UNITS: usize = 32_767;

/// Builds the sheet of non-passing cases, then passing cases, each with the newest session first.
fn build_case_sheet(contents: &ReportContents) -> Result<Option<Table>> {
    let (mut parts, mut remaining_count) = (Vec::new(), MAX_CASES);
    for is_passing in [false, true] {
        for row in &contents.sessions {
            let records = match is_passing {
                _ if remaining_count == 0 => break,
                false => contents.list_non_passing_cases(row, remaining_count)?,
                true => contents.store.list_cases_with_verdict(
                    &row.info.id,
                    Verdict::Pass,
                    0,
                    remaining_count,
                )?,
            };
            remaining_count -= records.len();
            parts.push(tables::build_case_table(&row.info.id, &records, MAX_VALUE_WIDTH));
        }
    }
    Ok(Table::concat_tables(parts))
}

fn build_summary_sheet(contents: &ReportContents, listed_count: usize) -> Table {
    let overview = &contents.overview;
    let total_count: u64 = contents.sessions.iter().map(|row| row.verdicts.count_all_cases()).sum();
    let lines = [
        format!(
            "{}: {}.",
            overview.format_verdict(),
            format_state_counts(&overview.count_states())
        ),
        BOUND_CAVEAT.to_owned(),
        format!(
            "The sheet of cases has {} of {}, those that did not pass first.",
            format_integer(listed_count as u64),
            format_integer(total_count)
        ),
    ];
    Table::new("Summary", ["summary"], lines.map(|line| [Cell::from_escaped(line)]))
}

fn write_worksheet(sheet: &mut Worksheet, table: &Table) -> Result<(), XlsxError> {
    sheet.set_name(table.title)?.set_freeze_panes(1, 0)?;
    sheet.write_row_with_format(0, 0, table.columns.iter().copied(), &Format::new().set_bold())?;
    for (row_index, cells) in (1..).zip(&table.rows) {
        for (column_index, cell) in (0..).zip(cells).filter(|(_, cell)| !cell.text.is_empty()) {
            let format = match cell.tone {
                Tone::Success => Format::new().set_font_color("#1A7F4B"),
                Tone::Warning => Format::new().set_font_color("#9A6200"),
                Tone::Failure => Format::new().set_font_color("#C42B2B").set_bold(),
                Tone::Plain | Tone::Muted => Format::new(),
            };
            let Some(number) = cell.number else {
                let text = &cell.text[..(0..=MAX_CELL_UTF16_UNITS)
                    .rfind(|&end| cell.text.is_char_boundary(end))
                    .unwrap_or(0)];
                sheet.write_string_with_format(
                    row_index,
                    column_index,
                    text,
                    &format.set_num_format("@"),
                )?;
                continue;
            };
            let number_format = if cell.text.ends_with('%') { "0.0##%" } else { "#,##0" };
            sheet.write_number_with_format(
                row_index,
                column_index,
                number,
                &format.set_num_format(number_format),
            )?;
        }
    }
    sheet.autofilter(
        0,
        0,
        table.rows.len() as u32,
        table.columns.len().saturating_sub(1) as u16,
    )?;
    sheet.set_autofit_max_width(700).autofit();
    Ok(())
}

/// Renders `contents` as an Excel workbook.
pub fn render_xlsx(contents: &ReportContents) -> Result<Vec<u8>> {
    let (plans, cases) = (&contents.overview.plans, build_case_sheet(contents)?);
    let sheets =
        [
            Some(build_summary_sheet(contents, cases.as_ref().map_or(0, |table| table.rows.len()))),
            Some(tables::build_plan_table(&contents.overview)),
            Some(tables::build_area_table(&contents.overview)),
            Table::concat_tables(plans.iter().map(|status| {
                tables::build_partition_table(&status.plan, None, &status.partitions)
            })),
            Table::concat_tables(plans.iter().map(tables::build_coverage_table)),
            Table::concat_tables(contents.trends.iter().map(tables::build_trend_table)),
            Table::concat_tables(contents.trends.iter().map(tables::build_static_set_table)),
            Some(tables::build_finding_table(&contents.findings, MAX_VALUE_WIDTH)),
            Some(tables::build_session_table(&contents.sessions)),
            Some(tables::build_note_table(&contents.notes)),
            Some(tables::build_time_table(&sum_time_by_area(&contents.sessions))),
            cases,
        ];
    let mut workbook = Workbook::new();
    let mut non_empty_sheets = sheets.iter().flatten().filter(|table| !table.rows.is_empty());
    non_empty_sheets
        .try_for_each(|table| write_worksheet(workbook.add_worksheet(), table))
        .and_then(|()| workbook.save_to_buffer())
        .map_err(|error| Error::new(format!("cannot write the workbook: {error}")))
}
