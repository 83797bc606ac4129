//! Parses CSV and TSV files, detecting the separator and skipping title rows and blank rows.

use std::cmp::Reverse;

use crate::model::error::{Error, Result};
use crate::textfile::normalize_line_endings;
use crate::unicode::escape_and_truncate;

/// The number of leading non-blank rows that are searched for the header.
const MAX_TITLE_ROWS: usize = 50;
/// Each separator, and whether quoting is enabled. On equal scores, the earlier dialect is chosen.
const DIALECTS: [(u8, bool); 5] =
    [(b'\t', true), (b'\t', false), (b',', true), (b';', true), (b'|', true)];
/// A line that is appended to the text. It parses as a separate row unless a quote is unclosed.
const END_SENTINEL: &str = "\u{0}end";

/// A header and the data rows below it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Table {
    /// The column names, trimmed of white space.
    pub header: Vec<String>,
    /// Every row that is not blank.
    pub rows: Vec<Row>,
}

/// One row. Cells are never trimmed or converted to another type.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    /// The 1-based number of the line on which the row starts.
    pub line_number: usize,
    cells: Vec<String>,
}

/// The result of parsing the text with one dialect.
struct DialectParse {
    rows: Vec<Row>,
    header_index: usize,
    matched_name_count: usize,
    has_open_quote: bool,
}

impl Table {
    /// Parses `text`. The header is the row that contains the most `expected_names`.
    pub fn parse<S: AsRef<str>>(text: &str, expected_names: &[S]) -> Result<Self> {
        let table = Self::parse_variable_length_rows(text, expected_names)?;
        let column_count = table.header.len();
        match table.rows.iter().find(|row| row.has_text_beyond(column_count)) {
            None => Ok(table),
            Some(row) if row.has_space_before_quote() => Err(Error::new(format!(
                "line {} has a space before a quote, so the separator inside the quotes splits the cell",
                row.line_number
            ))
            .with_help("remove the space: a quote is recognized only as the first character of a cell")),
            Some(Row { line_number, cells }) => Err(Error::new(format!(
                "line {line_number} has {} cells, and the header has {column_count}",
                cells.len()
            ))
            .with_help("enclose a cell that contains the separator in double quotes")),
        }
    }

    /// Parses `text` like [`Self::parse`], but allows non-empty cells beyond the last column.
    pub fn parse_variable_length_rows<S: AsRef<str>>(
        text: &str,
        expected_names: &[S],
    ) -> Result<Self> {
        let expected_names: Vec<String> =
            expected_names.iter().map(|name| normalize_column_name(name.as_ref())).collect();
        let text = format!("{text}\n{END_SENTINEL}");
        let candidates = DIALECTS
            .iter()
            .filter_map(|&dialect| DialectParse::new(&text, dialect, &expected_names));
        match candidates.min_by_key(|candidate| Reverse(candidate.compute_score())) {
            None => Err(Error::new("the table is empty")),
            Some(candidate) if candidate.matched_name_count == 0 => {
                Err(candidate.make_missing_header_error(&expected_names))
            }
            Some(candidate) => candidate.into_table(),
        }
    }

    /// Returns the index of the column `name`. Case is ignored if there is no exact match.
    pub fn find_column(&self, name: &str) -> Result<usize> {
        let find_indexes = |is_match: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..self.header.len()).filter(|&index| is_match(&self.header[index])).collect()
        };
        let exact_indexes = find_indexes(&|column_name| column_name == name);
        let indexes = if exact_indexes.is_empty() {
            find_indexes(&|column_name| {
                normalize_column_name(column_name) == normalize_column_name(name)
            })
        } else {
            exact_indexes
        };
        match indexes[..] {
            [index] => Ok(index),
            [] => Err(Error::from_unknown_name(
                "column",
                name,
                self.header.iter().map(|column_name| format_column_name(column_name)),
            )),
            _ => Err(Error::new(format!("more than one column is named `{name}`"))),
        }
    }
}

impl DialectParse {
    fn new(
        text: &str,
        (separator, is_quoting_enabled): (u8, bool),
        expected_names: &[String],
    ) -> Option<Self> {
        let mut rows = parse_rows(text, separator, is_quoting_enabled);
        let has_open_quote = rows.pop_if(|row| row.cells == [END_SENTINEL]).is_none();
        let count_matched_names = |row: &Row| {
            let column_names: std::collections::HashSet<_> =
                row.cells.iter().map(|cell| normalize_column_name(cell)).collect();
            expected_names.iter().filter(|name| column_names.contains(*name)).count()
        };
        let (header_index, (matched_name_count, _)) = (rows
            .iter()
            .take(MAX_TITLE_ROWS)
            .enumerate())
        .map(|(index, row)| (index, (count_matched_names(row), row.count_non_empty_cells())))
        .min_by_key(|(_, score)| Reverse(*score))?;
        Some(Self { rows, header_index, matched_name_count, has_open_quote })
    }

    fn compute_score(&self) -> impl Ord + use<> {
        let header = &self.rows[self.header_index];
        let has_no_extra_cells = !self.rows[self.header_index..]
            .iter()
            .any(|row| row.has_text_beyond(header.cells.len()));
        (
            self.matched_name_count,
            header.count_non_empty_cells(),
            has_no_extra_cells,
            !self.has_open_quote,
        )
    }

    fn make_missing_header_error(&self, expected_names: &[String]) -> Error {
        let column_names: Vec<String> = self.rows[self.header_index]
            .cells
            .iter()
            .map(|cell| format_column_name(cell))
            .collect();
        let error = Error::from_unknown_name(
            "column",
            expected_names.first().map_or("", String::as_str),
            &column_names,
        );
        match self.rows.len() > MAX_TITLE_ROWS {
            true => error
                .with_context(format_args!("no row is a header among the first {MAX_TITLE_ROWS}")),
            false => error.with_context("no row is a header"),
        }
    }

    fn into_table(mut self) -> Result<Table> {
        if let Some(row) = self.rows.last().filter(|_| self.has_open_quote) {
            return Err(Error::new(format!(
                "a quote that opens on line {} is never closed",
                row.line_number
            )));
        }
        let mut rows = self.rows.split_off(self.header_index);
        let column_names = rows.remove(0).cells;
        // Concatenated exports repeat the header. In a single-column table, such a row may be a
        // value.
        rows.retain(|row| column_names.len() == 1 || row.cells != column_names);
        Ok(Table {
            header: column_names.iter().map(|column_name| column_name.trim().to_owned()).collect(),
            rows,
        })
    }
}

impl Row {
    /// Returns the cell at `column_index`, or the empty string if the row is shorter.
    pub fn get_cell(&self, column_index: usize) -> &str {
        self.cells.get(column_index).map_or("", String::as_str)
    }

    fn has_text_beyond(&self, column_count: usize) -> bool {
        self.cells.iter().skip(column_count).any(|cell| !cell.is_empty())
    }

    /// Returns whether a cell has an unclosed quote that follows leading white space.
    fn has_space_before_quote(&self) -> bool {
        self.cells.iter().any(|cell| {
            !cell.starts_with('"')
                && cell.trim_start().starts_with('"')
                && cell.matches('"').count() % 2 == 1
        })
    }

    fn count_non_empty_cells(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }
}

/// Parses the non-blank rows of `text`.
fn parse_rows(text: &str, separator: u8, is_quoting_enabled: bool) -> Vec<Row> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).quoting(is_quoting_enabled).has_headers(false).flexible(true);
    let mut line_number = 1;
    let mut counted_offset = 0;
    let build_row = |record: csv::StringRecord| {
        // The reader's own line number is too low after a blank line or CR LF.
        let record_offset =
            record.position().map_or(counted_offset, |position| position.byte() as usize);
        let start = text.len() - text[record_offset..].trim_start_matches(['\r', '\n']).len();
        line_number += normalize_line_endings(&text[counted_offset..start]).matches('\n').count();
        counted_offset = start;
        Row { line_number, cells: record.iter().map(String::from).collect() }
    };
    // Reading flexible records from a `str` cannot fail.
    let records = builder.from_reader(text.as_bytes()).into_records().flatten();
    records.map(build_row).filter(|row| row.count_non_empty_cells() > 0).collect()
}

/// Trims and lowercases the column `name` for comparison.
pub fn normalize_column_name(name: &str) -> String {
    name.trim().to_lowercase()
}

fn format_column_name(column_name: &str) -> String {
    escape_and_truncate(column_name.trim().trim_end_matches(END_SENTINEL), 40)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn parse_name_column(text: &str) -> Result<Vec<String>> {
        let table = Table::parse(text, &["name"])?;
        let column_index = table.find_column("name")?;
        Ok(table.rows.iter().map(|row| row.get_cell(column_index).to_owned()).collect())
    }

    #[test]
    fn every_dialect_parses_to_the_same_cells() {
        for text in [
            "id,name\n1,\" Lee, Ann\"\n2,007\n",
            "id;Name \r\n1; Lee, Ann\r\n;\r\n\r\n2;007",
            "Staff, all sites\n\nid\tNAME\n1\t Lee, Ann\t\t\n2\t007\n",
            "sep=;\nName;;\n;name;id\n; Lee, Ann;1\n;name;id\n;007\n",
            "name\n Lee, Ann\n007\n",
            "name\r\" Lee, Ann\"\r007\r",
        ] {
            assert_eq!(parse_name_column(text).unwrap(), [" Lee, Ann", "007"], "{text:?}");
        }
    }

    #[test]
    fn errors_describe_the_invalid_input() {
        for (text, expected) in [
            ("\n\n", "empty"),
            ("id,nmae\n1,Ann\n", "unknown column `name`"),
            ("id,name\r\n\r\n1,Lee, Ann\r\n", "line 3 has 3 cells"),
            ("id,name\r\r1,Lee, Ann\r", "line 3 has 3 cells"),
            ("id, name\n1, \"Lee, Ann\"\n", "line 2 has a space before a quote"),
            ("id,name\n1,\"Ann\n2,Bo\n", "opens on line 2"),
            ("name,name\nAnn,Bo\n", "more than one"),
            (&format!("{}name\nAnn\n", "Staff\n".repeat(50)), "among the first 50"),
        ] {
            let error = parse_name_column(text).unwrap_err().to_string();
            assert!(error.contains(expected), "{text:?}: {error}");
        }
    }

    #[test]
    fn short_rows_are_not_padded_to_the_header_width() {
        let table = Table::parse(&format!("name{}\nAnn\n", ",x".repeat(999)), &["name"]).unwrap();
        assert_eq!((table.rows[0].cells.len(), table.rows[0].get_cell(999)), (1, ""));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn written_cells_round_trip(
            cells in prop::collection::vec("[a0 ,;|\t\"\r\né]{0,6}", 0..6),
            separator in prop::sample::select(&b",;\t|"[..]),
        ) {
            let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
            writer.write_record(["id", "name"]).unwrap();
            cells.iter().for_each(|cell| writer.write_record(["1", cell]).unwrap());
            let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            prop_assert_eq!(parse_name_column(&text).unwrap(), cells);
        }

        #[test]
        fn any_text_is_rejected_or_has_no_cells_beyond_the_header(text in "(name|[,;\t\"\r\né\u{feff}]){0,12}") {
            if let Ok(table) = Table::parse(&text, &["name"]) {
                prop_assert!(table.rows.iter().all(|row| !row.has_text_beyond(table.header.len())));
            }
        }
    }
}
