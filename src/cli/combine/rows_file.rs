//! Parses files of existing rows, for auditing or seeding, into level indexes of the model.

use std::path::Path;

use itertools::Itertools;

use super::level_parser::LevelParser;
use super::row_formatter::UNDETERMINED_CELL;
use super::source::ModelSource;
use super::{print_list, print_warning};
use crate::design::covering::{Model, Solver, compute_max_rows};
use crate::model::error::{Error, Result};
use crate::table::Table;
use crate::textfile;
use crate::unicode::{display, escape_and_truncate};

/// The level index of each parameter, or `None` if the file specifies no valid level.
type PartialRow = Vec<Option<usize>>;

/// Reads the CSV or TSV file at `path`, and returns the line numbers and the rows.
pub fn read_tests(
    path: &Path,
    source: &ModelSource,
    model: &Model,
) -> Result<(Vec<usize>, Vec<PartialRow>)> {
    let names = model.parameters.iter().map(|parameter| &parameter.name).collect_vec();
    let table = Table::parse(&textfile::read_text(path)?, &names)
        .map_err(|error| error.with_context(path.display()))?;
    for error in names.iter().filter_map(|name| table.find_column(name).err()) {
        print_warning(format_args!(
            "{}: {}, so no test covers this parameter",
            path.display(),
            display(error.to_string())
        ));
    }
    Ok((
        table.rows.iter().map(|row| row.line_number).collect(),
        parse_levels(&table, path, source, model)?,
    ))
}

/// Reads the PICT seeding file at `path`. As in PICT, data that does not match `model` is skipped
/// with a warning, because the file may come from an older model.
pub fn read_seed_rows(
    path: &Path,
    source: &ModelSource,
    model: &Model,
) -> Result<Vec<Vec<(usize, usize)>>> {
    let names = model.parameters.iter().map(|parameter| &parameter.name).collect_vec();
    let table = match Table::parse_variable_length_rows(&textfile::read_text(path)?, &names) {
        Ok(table) => table,
        Err(error) => {
            print_warning(format_args!(
                "{} is ignored: {}",
                path.display(),
                display(error.to_string())
            ));
            return Ok(Vec::new());
        }
    };
    let used_column_indexes =
        names.iter().filter_map(|name| table.find_column(name).ok()).collect_vec();
    for (_, name) in table
        .header
        .iter()
        .enumerate()
        .filter(|(column_index, _)| !used_column_indexes.contains(column_index))
    {
        print_warning(format_args!(
            "{}: the column `{}` is ignored",
            path.display(),
            escape_and_truncate(name, 80)
        ));
    }
    let solver = Solver::new(model)?;
    let list_known_cells = |test: PartialRow| {
        (0..)
            .zip(test)
            .filter_map(|(parameter_index, level_index)| Some((parameter_index, level_index?)))
            .collect_vec()
    };
    let (valid_rows, invalid_rows): (Vec<_>, Vec<_>) = (parse_levels(&table, path, source, model)?
        .into_iter())
    .map(list_known_cells)
    .zip(&table.rows)
    .filter(|(cells, _)| !cells.is_empty())
    .partition(|(cells, _)| solver.is_feasible(cells));
    print_list(
        "warning: these rows violate a constraint or contain two invalid values, and are ignored:",
        invalid_rows.len(),
        invalid_rows.iter().map(|(_, row)| format!("line {}", row.line_number)),
    );
    Ok(valid_rows.into_iter().map(|(cells, _)| cells).collect())
}

fn parse_levels(
    table: &Table,
    path: &Path,
    source: &ModelSource,
    model: &Model,
) -> Result<Vec<PartialRow>> {
    let max_rows = compute_max_rows(model.parameters.len());
    if table.rows.len() > max_rows {
        let message = format!("{} has more rows than the limit of {max_rows}", path.display());
        return Err(Error::new(message).with_help("remove duplicate rows"));
    }
    let mut tests = vec![vec![None; model.parameters.len()]; table.rows.len()];
    let mut unknown_cells = Vec::new();
    for (parameter_index, name) in
        model.parameters.iter().map(|parameter| &parameter.name).enumerate()
    {
        let Ok(column_index) = table.find_column(name) else { continue };
        let parser = LevelParser::new(source, model, parameter_index);
        for (test, row) in tests.iter_mut().zip(&table.rows) {
            let cell = row.get_cell(column_index);
            test[parameter_index] = parser.parse_level(cell);
            if test[parameter_index].is_none() && !["", UNDETERMINED_CELL].contains(&cell.trim()) {
                unknown_cells.push((row.line_number, name, cell));
            }
        }
    }
    unknown_cells.sort();
    print_list(
        &format!(
            "warning: these values in {} are not in the model, and are ignored:",
            path.display()
        ),
        unknown_cells.len(),
        unknown_cells
            .iter()
            .map(|(line_number, name, cell)| format!("line {line_number}: {name} = {cell:.80}")),
    );
    Ok(tests)
}
