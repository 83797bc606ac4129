//! Draws the Generate screen.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::GenerateScreen;
use super::settings::{Settings, SettingsRow};
use crate::plan::SampleSizeRule;
use crate::report::format::{format_integer, format_percent};
use crate::tui::theme::{ACCENT, DIM, HEADING, PLAIN, TerminalCapabilities};
use crate::tui::widgets::{
    Cursor, Entry, build_entry_lines, compute_inner_area, draw_entries, draw_panel,
    draw_placeholder, pad_text_to_width,
};

pub fn draw_screen(
    screen: &GenerateScreen,
    frame: &mut Frame,
    area: Rect,
    capabilities: TerminalCapabilities,
) {
    let Some(settings) = &screen.settings else { return };
    let [left_area, right_area] = Layout::horizontal([
        Constraint::Length((area.width * 2 / 5).clamp(29, 36)),
        Constraint::Fill(1),
    ])
    .areas(area);
    let build_title =
        |text, is_focused| Line::styled(text, if is_focused { HEADING } else { PLAIN });
    let (rows, list_area) = (
        screen.list_rows(),
        draw_panel(frame, left_area, build_title("Settings", !screen.is_preview_focused), ""),
    );
    if rows.is_empty() {
        draw_placeholder(frame, list_area, "No set matches");
    }
    let width = usize::from(list_area.width).saturating_sub(Cursor::GUTTER_WIDTH);
    screen.row_cursor.draw_rows(frame, list_area, rows.len(), |index| {
        build_row_line(settings, rows[index], width, capabilities)
    });

    let summary = build_summary_entries(screen, settings);
    let line_count =
        build_entry_lines(&summary, compute_inner_area(right_area).width.into(), capabilities)
            .len();
    let summary_height = (line_count.min(99) as u16 + 2).min(area.height.div_ceil(2));
    let [top_area, bottom_area] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(summary_height)])
            .areas(right_area);
    let values = screen.get_preview_values();
    let list_area = draw_panel(
        frame,
        top_area,
        build_title("Values", screen.is_preview_focused),
        Line::styled(screen.value_cursor.format_position(values.len()), DIM),
    );
    let width = usize::from(list_area.width).saturating_sub(Cursor::GUTTER_WIDTH);
    screen.value_cursor.draw_rows(frame, list_area, values.len(), |index| {
        capabilities.format_value(&values[index], width, PLAIN).into()
    });
    if let Err(error) = &screen.preview {
        draw_placeholder(frame, list_area, &capabilities.escape_prose(&error.to_string(), 300));
    }
    let inner_area = draw_panel(frame, bottom_area, "", "");
    draw_entries(frame, inner_area, &summary, capabilities);
}

fn build_row_line(
    settings: &Settings,
    row: SettingsRow,
    width: usize,
    capabilities: TerminalCapabilities,
) -> Line<'static> {
    let checkbox = settings.format_checkbox(row);
    let checkbox =
        Span::styled(format!("{checkbox} "), if checkbox == "[ ]" { DIM } else { ACCENT });
    Line::from(match row {
        SettingsRow::Setting(setting) => {
            let (label, value) = settings.format_setting(setting);
            vec![
                Span::styled(pad_text_to_width(label, 10), DIM),
                Span::raw(capabilities.escape_prose(&value, width.saturating_sub(10))),
            ]
        }
        SettingsRow::Group(index) => {
            let group = &settings.groups[index];
            let is_collapsed =
                !group.members.is_empty() && !settings.expanded_group_indexes.contains(&index);
            vec![
                checkbox,
                Span::raw(group.name),
                Span::styled(if is_collapsed { " ›" } else { "" }, DIM),
            ]
        }
        SettingsRow::Member(_, name) => vec![Span::raw("  "), checkbox, Span::raw(name)],
    })
}

fn build_summary_entries(screen: &GenerateScreen, settings: &Settings) -> Vec<Entry> {
    let goal_text = match screen.goal.sample_size_rule {
        SampleSizeRule::FailureRate(rate) => format!("rule out {} failing", format_percent(rate)),
        SampleSizeRule::Margin(margin) => format!("for a margin of {}", format_percent(margin)),
    };
    let spec = &settings.spec;
    let sets = if spec.scripts.is_empty() && spec.chars.is_none() {
        vec!["every script".into()]
    } else {
        spec.scripts.clone()
    };
    vec![
        Entry::new_property(
            "Population",
            screen.preview.as_ref().map_or("none", |preview| &preview.population),
        ),
        Entry::new_property(
            "Samples",
            format!(
                "{} {goal_text}, at {}",
                format_integer(screen.compute_sample_size()),
                format_percent(screen.goal.confidence)
            ),
        ),
        Entry::new_property(
            "From",
            [sets, spec.chars.iter().cloned().collect()].concat().join(", "),
        ),
    ]
}
