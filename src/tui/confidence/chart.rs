//! Draws the chart of a plan's builds: the bound, value counts and finding counts per build.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::symbols::bar::NINE_LEVELS;
use ratatui::text::{Line, Span};

use crate::report::BuildPoint;
use crate::report::format::{format_build_label, format_day, format_integer, format_percent};
use crate::tui::theme::{self, ACCENT, BOLD, DIM, ERROR, PLAIN, SELECTED, TerminalCapabilities};
use crate::tui::widgets::{Cursor, draw_lines, pad_text_to_width};
use crate::unicode::measure_width;

const LABEL_WIDTH: usize = 12;
const COLUMN_WIDTH_RANGE: (usize, usize) = (8, 16);

/// Returns the chart's height in rows when each bar has `bar_height` rows.
pub fn compute_chart_height(bar_height: u16) -> u16 {
    5 + 3 * bar_height
}

/// Formats `number` in at most five columns, with a `k` or `M` suffix if needed.
fn format_compact_count(number: u64) -> String {
    match number {
        ..10_000 => format_integer(number),
        10_000..10_000_000 => format!("{}k", number / 1000),
        _ => format!("{}M", number / 1_000_000),
    }
}

/// Returns the block symbol at `row_index`, counted from the bottom, of a bar that fills `fraction`
/// of `row_count` rows. Rounds up, so any positive `fraction` is visible.
fn select_bar_symbol(fraction: f64, row_index: usize, row_count: usize) -> &'static str {
    let symbol_set = NINE_LEVELS;
    let symbols = [
        symbol_set.empty,
        symbol_set.one_eighth,
        symbol_set.one_quarter,
        symbol_set.three_eighths,
        symbol_set.half,
        symbol_set.five_eighths,
        symbol_set.three_quarters,
        symbol_set.seven_eighths,
        symbol_set.full,
    ];
    symbols
        [((fraction * (row_count * 8) as f64).ceil() as usize).saturating_sub(row_index * 8).min(8)]
}

struct Chart<'a> {
    builds: &'a [BuildPoint],
    width: usize,
    bar_height: usize,
    capabilities: TerminalCapabilities,
    lines: Vec<Line<'static>>,
}

impl Chart<'_> {
    fn push_row(
        &mut self,
        label: &str,
        build_cell: impl Fn(usize, &BuildPoint) -> Vec<Span<'static>>,
    ) {
        let mut line = Line::from(Span::styled(pad_text_to_width(label, LABEL_WIDTH), DIM));
        for (index, build) in self.builds.iter().enumerate() {
            let spans = build_cell(index, build);
            let used_width: usize = spans.iter().map(|span| measure_width(&span.content)).sum();
            line.spans.extend(
                spans
                    .into_iter()
                    .chain([Span::raw(" ".repeat(self.width.saturating_sub(used_width)))]),
            );
        }
        self.lines.push(line);
    }

    fn push_text_row(
        &mut self,
        label: &str,
        build_cell: impl Fn(usize, &BuildPoint) -> (String, Style),
    ) {
        let (capabilities, width) = (self.capabilities, self.width - 1);
        self.push_row(label, |index, build| {
            let (text, style) = build_cell(index, build);
            vec![Span::styled(capabilities.escape_prose(&text, width), style)]
        });
    }

    /// Appends one bar per build, scaled to `max_value`, with its value printed in the bottom row.
    fn push_bar_rows(
        &mut self,
        label: &str,
        max_value: f64,
        style: Style,
        build_cell: impl Fn(&BuildPoint) -> Option<(f64, String)>,
    ) {
        let (row_count, bar_width) = (self.bar_height, self.width.saturating_sub(9).clamp(1, 4));
        let gap = if self.width > COLUMN_WIDTH_RANGE.0 { " " } else { "" };
        for row_index in (0..row_count).rev() {
            self.push_row(if row_index == 0 { label } else { "" }, |_, build| {
                let (value, value_text) = build_cell(build).unwrap_or((0.0, "-".into()));
                let bar = Span::styled(
                    select_bar_symbol(value / max_value, row_index, row_count).repeat(bar_width),
                    style,
                );
                vec![
                    bar,
                    Span::raw(if row_index == 0 {
                        format!("{gap}{value_text}")
                    } else {
                        String::new()
                    }),
                ]
            });
        }
    }
}

/// Draws as many of `builds` as fit in `area`, centred on `selected_index`.
pub fn draw_chart(
    frame: &mut Frame,
    area: Rect,
    builds: &[BuildPoint],
    selected_index: usize,
    bar_height: u16,
    capabilities: TerminalCapabilities,
) {
    let available_width = usize::from(area.width).saturating_sub(LABEL_WIDTH);
    let width =
        (available_width / builds.len().max(1)).clamp(COLUMN_WIDTH_RANGE.0, COLUMN_WIDTH_RANGE.1);
    let window =
        Cursor(selected_index).compute_visible_range(builds.len(), available_width / width);
    let mut chart = Chart {
        builds: &builds[window.clone()],
        width,
        bar_height: bar_height.into(),
        capabilities,
        lines: Vec::new(),
    };
    let find_max_value = |get_value: fn(&BuildPoint) -> f64| {
        builds.iter().map(get_value).fold(f64::MIN_POSITIVE, f64::max)
    };
    // Fresh and static value counts share a scale so that they can be compared.
    let max_value_count = find_max_value(|build| {
        build.generated_results.value_count.max(build.static_results.value_count) as f64
    });
    let build_count_bar =
        |value_count: u64| Some((value_count as f64, format_compact_count(value_count)));
    let format_finding_count = |finding_count: u64| {
        if finding_count == 0 { (" -".into(), DIM) } else { (format!(" {finding_count}"), ERROR) }
    };

    chart.push_text_row("build", |index, build| {
        (
            format_build_label(&build.build).to_owned(),
            if window.start + index == selected_index { SELECTED } else { BOLD },
        )
    });
    chart.push_text_row("state", |_, build| {
        (build.state.to_string(), theme::get_cell_style(build.state))
    });
    chart.push_text_row("date", |_, build| {
        (
            format_day(build.first_started_at)
                .split_once('-')
                .map_or("", |(_, month_and_day)| month_and_day)
                .to_owned(),
            DIM,
        )
    });
    let max_bound = find_max_value(|build| build.bound.unwrap_or(0.0));
    chart.push_bar_rows("bound", max_bound, PLAIN, |build| {
        build.bound.map(|bound| (bound, format_percent(bound)))
    });
    chart.push_bar_rows("fresh data", max_value_count, ACCENT, |build| {
        build_count_bar(build.generated_results.value_count)
    });
    chart.push_text_row("  findings", |_, build| {
        format_finding_count(build.generated_results.finding_count)
    });
    chart.push_bar_rows("static data", max_value_count, PLAIN, |build| {
        build_count_bar(build.static_results.value_count)
    });
    chart.push_text_row("  findings", |_, build| {
        format_finding_count(build.static_results.finding_count)
    });
    draw_lines(frame, area, chart.lines);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bar_is_visible_for_any_positive_fraction_and_fills_from_the_bottom() {
        assert_eq!(
            [0.0, 0.001, 1.0].map(|fraction| select_bar_symbol(fraction, 0, 1)),
            [" ", "▁", "█"]
        );
        assert_eq!(
            [0, 1, 2].map(|row_index| select_bar_symbol(0.5, row_index, 3)),
            ["█", "▄", " "]
        );
    }
}
