//! Writes rows to a workbook as text cells, so that a spreadsheet neither converts a value nor
//! evaluates it as a formula.

use rust_xlsxwriter::{Format, Worksheet, XlsxError};

use crate::model::error::{Error, Result};
use crate::model::value::{Value, Values};
use crate::unicode::Unit;

/// The maximum number of rows in a sheet, excluding the header.
pub(super) const MAX_ROWS: u64 = 1_048_575;
/// The maximum number of UTF-16 code units in a cell.
const MAX_CELL_UNITS: usize = 32_767;
const COLUMN_WIDTH: u8 = 32;

pub(super) struct Workbook {
    sheet: Worksheet,
    text_format: Format,
    last_row_index: u32,
}

impl Workbook {
    pub fn new(fields: &[&str]) -> Result<Self> {
        let (mut sheet, text_format) = (Worksheet::new(), Format::new().set_num_format("@"));
        let header_format = text_format.clone().set_bold();
        for (column_index, name) in (0..=u16::MAX).zip(fields) {
            sheet
                .write_string_with_format(0, column_index, *name, &header_format)
                .map_err(convert_xlsx_error)?;
            sheet.set_column_width(column_index, COLUMN_WIDTH).map_err(convert_xlsx_error)?;
        }
        sheet.set_freeze_panes(1, 0).map_err(convert_xlsx_error)?;
        Ok(Self { sheet, text_format, last_row_index: 0 })
    }

    /// Returns a description of any content of `value` that a cell cannot store.
    pub fn find_unsupported_content(value: &Value) -> Option<&'static str> {
        match value.as_str() {
            None => Some("bytes that are not UTF-8"),
            Some(text) if text.contains(['\u{FFFE}', '\u{FFFF}']) => Some("U+FFFE or U+FFFF"),
            Some(_) if Unit::Utf16.measure(value.bytes()) > MAX_CELL_UNITS => {
                Some("more than 32,767 UTF-16 units")
            }
            Some(_) => None,
        }
    }

    pub fn add_row(&mut self, row: &Values) -> Result<()> {
        self.last_row_index += 1;
        for (column_index, (_, value)) in (0..=u16::MAX).zip(row.iter()) {
            let text = value.and_then(Value::as_str).unwrap_or_default();
            self.sheet
                .write_string_with_format(
                    self.last_row_index,
                    column_index,
                    text,
                    &self.text_format,
                )
                .map_err(convert_xlsx_error)?;
        }
        Ok(())
    }

    pub fn into_bytes(self) -> Result<Vec<u8>> {
        let mut workbook = rust_xlsxwriter::Workbook::new();
        workbook.push_worksheet(self.sheet);
        workbook.save_to_buffer().map_err(convert_xlsx_error)
    }
}

fn convert_xlsx_error(error: XlsxError) -> Error {
    Error::new(format!("cannot write the workbook: {error}")).with_help("use --format csv")
}
