//! Draws the elements around every screen: tabs, session line, feedback and key hints.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Clear;
use strum::VariantArray;

use super::app::App;
use super::engine::SessionView;
use super::event::Notice;
use super::keys::{KeyHelp, Tab};
use super::screen::SharedState;
use super::theme::{ACCENT, BOLD, DIM, HEADING, PLAIN, SELECTED, SUCCESS, WARNING};
use super::widgets::{self, build_hint_line, wrap_text};
use crate::report::format;
use crate::unicode::measure_width;

/// The maximum number of lines in the feedback area, which extends upward over the screen.
const MAX_FEEDBACK_LINES: usize = 4;

/// Splits `area` into the rows for the tabs, session line, screen, feedback and key hints.
fn split_rows(area: Rect) -> [Rect; 5] {
    let line = Constraint::Length(1);
    Layout::vertical([line, line, Constraint::Fill(1), line, line]).areas(area)
}

/// Returns the part of the terminal's `area` in which screens are drawn.
pub fn compute_body_area(area: Rect) -> Rect {
    split_rows(area)[2]
}

pub fn draw_frame(frame: &mut Frame, app: &App) {
    let body_area = compute_body_area(frame.area());
    let [tabs_area, session_area, _, feedback_area, hints_area] =
        split_rows(frame.area()).map(|row| row.inner(Margin::new(1, 0)));
    let shared = &app.shared;
    draw_tabs(frame, tabs_area, app.tab);
    match &shared.session {
        Some(view) => draw_session_line(frame, session_area, view, shared),
        None if app.is_launching => {}
        None => frame.render_widget(Line::styled("No session is open", DIM), session_area),
    }
    if app.is_launching {
        widgets::draw_placeholder(frame, body_area, "Opening…");
    } else {
        app.get_active_screen().draw_pane(frame, body_area, shared);
    }
    if let Some(dialog) = app.dialogs.last() {
        frame.buffer_mut().set_style(body_area, DIM);
        dialog.draw_pane(frame, body_area, shared);
    }
    draw_feedback(frame, feedback_area, app);
    draw_hints(frame, hints_area, app);
    shared.capabilities.postprocess_buffer(frame.buffer_mut());
}

fn draw_tabs(frame: &mut Frame, area: Rect, active_tab: Tab) {
    let build_line = |get_name: &dyn Fn(Tab) -> &'static str, gap: &str| {
        let build_tab = |(number, &tab): (u8, &Tab)| {
            let name = get_name(tab);
            if tab == active_tab {
                vec![Span::styled(format!(" {number} {name} "), SELECTED.patch(HEADING))]
            } else {
                let number = Span::styled(format!("{gap}{number}"), ACCENT);
                vec![number, Span::raw(format!(" {name}{gap}"))]
            }
        };
        let tab_spans = (1..).zip(Tab::VARIANTS).map(build_tab).collect::<Vec<_>>();
        Line::from(tab_spans.join(&Span::raw(if gap.is_empty() { " " } else { "" })))
    };
    let candidates = [
        build_line(&Tab::into, " "),
        build_line(&Tab::into, ""),
        build_line(&Tab::to_short_name, ""),
    ];
    let tabs = candidates
        .into_iter()
        .find(|line| line.width() <= area.width.into())
        .unwrap_or_else(|| build_line(&|tab| if tab == active_tab { tab.into() } else { "" }, ""));
    if tabs.width() + "  sortie".len() <= area.width.into() {
        frame.render_widget(Span::styled("sortie", DIM).into_right_aligned_line(), area);
    }
    frame.render_widget(tabs, area);
}

fn draw_session_line(frame: &mut Frame, area: Rect, view: &SessionView, shared: &SharedState) {
    let clock = Line::from(build_clock_spans(view, shared)).right_aligned();
    let available_width = usize::from(area.width).saturating_sub(clock.width() + 2);
    let name =
        Span::styled(shared.capabilities.escape_prose(&view.info.plan, available_width / 2), BOLD);
    let available_width = available_width.saturating_sub(name.width());
    let mut description = format!(" · build {}", format::format_session_build(&view.info));
    // A truncated seed is indistinguishable from a different seed, so the seed is shown in full or
    // omitted. The charter is omitted unless 12 columns remain.
    let seed = format!(" · seed {}", view.info.seed);
    if measure_width(&description) + measure_width(&seed) <= available_width {
        description += &seed;
    }
    if let Some(charter) =
        view.info.charter.as_ref().filter(|_| measure_width(&description) + 12 <= available_width)
    {
        description += &format!(" · {charter}");
    }
    let description =
        Span::styled(shared.capabilities.escape_prose(&description, available_width), DIM);
    widgets::draw_lines(frame, area, [Line::from(vec![name, description])]);
    frame.render_widget(clock, area);
}

fn build_clock_spans(view: &SessionView, shared: &SharedState) -> Vec<Span<'static>> {
    let notes = match shared.notes.len() {
        0 => String::new(),
        note_count => format!("{} · ", format::format_count(note_count as u64, "note")),
    };
    if !view.is_manual() {
        return vec![
            Span::styled(notes, DIM),
            Span::raw(format::format_duration(view.info.time.compute_total_ms())),
        ];
    }
    let display = shared.timer.compute_display();
    let (time, style) = match view.plan.metadata.minutes.map(u64::from) {
        Some(planned_minutes) => (
            format!("{} of {planned_minutes} min", display.minutes),
            if display.minutes >= planned_minutes { WARNING } else { PLAIN },
        ),
        None => (format!("{} min", display.minutes), PLAIN),
    };
    let stop_reason =
        display.stop_reason.map(|stop_reason| format!("{stop_reason} · ")).unwrap_or_default();
    vec![Span::styled(notes, DIM), Span::styled(stop_reason, WARNING), Span::styled(time, style)]
}

fn draw_feedback(frame: &mut Frame, area: Rect, app: &App) {
    let (capabilities, width) = (app.shared.capabilities, usize::from(area.width));
    if let Some(editor) = &app.filter_editor {
        let [label_area, input_area] =
            Layout::horizontal([Constraint::Length(2), Constraint::Fill(1)]).areas(area);
        frame.render_widget(Span::styled("/", HEADING), label_area);
        return editor.draw_text(frame, input_area, capabilities, true);
    }
    let busy_notice = app.is_slow().then(|| Notice::new(DIM, "Working…"));
    let build_notice_spans = |copy_notice: Option<&Notice>| -> Vec<Span> {
        let build_span = |notice: &Notice| {
            Span::styled(
                capabilities.escape_prose(&notice.text, width * MAX_FEEDBACK_LINES),
                notice.style,
            )
        };
        app.notice.iter().chain(copy_notice).chain(&busy_notice).map(build_span).collect()
    };
    let join_spans = |spans: &[Span<'static>]| {
        Line::from_iter(itertools::intersperse(spans.iter().cloned(), Span::styled(" · ", DIM)))
    };
    // If `app.notice` is set, a successful copy notice is shortened or omitted to avoid a second
    // line.
    let can_shorten = app.notice.is_some()
        && app.copy_notice.as_ref().is_some_and(|notice| notice.style == SUCCESS);
    let short_notice = Notice::new(SUCCESS, "Copied");
    let spans = [app.copy_notice.as_ref(), Some(&short_notice)]
        .map(build_notice_spans)
        .into_iter()
        .find(|spans| !can_shorten || join_spans(spans).width() <= width)
        .unwrap_or_else(|| build_notice_spans(None));
    let single_line = join_spans(&spans);
    let lines: Vec<Line> = match app
        .get_focused_pane()
        .get_active_filter()
        .map(|filter| filter.text())
    {
        Some(filter) if spans.is_empty() && !filter.is_empty() => {
            vec![Line::styled(
                format!("Filtered by \"{}\"; Esc shows all", capabilities.escape_bytes(filter, 30)),
                ACCENT,
            )]
        }
        _ if single_line.width() <= width => vec![single_line],
        _ => {
            let wrap_span = |span: &Span| {
                let style = span.style;
                wrap_text(&span.content, width)
                    .into_iter()
                    .map(move |line| Line::styled(line, style))
            };
            spans.iter().flat_map(wrap_span).take(MAX_FEEDBACK_LINES).collect()
        }
    };
    let height = (lines.len() as u16).min(area.bottom());
    let area = Rect { y: area.bottom() - height, height, ..area };
    frame.render_widget(Clear, Rect { x: 0, width: frame.area().width, ..area });
    widgets::draw_lines(frame, area, lines);
}

fn draw_hints(frame: &mut Frame, area: Rect, app: &App) {
    let (pane, global_keys) = (app.get_focused_pane(), app.list_global_keys());
    let select_keys = |keys: &[&str]| -> Vec<KeyHelp> {
        global_keys
            .iter()
            .filter(|key_help| keys.contains(&key_help.get_primary_key()))
            .copied()
            .collect()
    };
    let (pane_keys, trailing_keys) = if app.filter_editor.is_some() {
        (
            vec![KeyHelp { keys: "Enter", hint: "keep the filter", description: "" }],
            select_keys(&["Esc"]),
        )
    } else if pane.accepts_text() {
        (pane.list_enabled_keys(&app.shared), select_keys(&["Esc"]))
    } else if !app.dialogs.is_empty() {
        (
            [pane.list_enabled_keys(&app.shared), select_keys(&["j", "/"])].concat(),
            select_keys(&["Esc"]),
        )
    } else {
        let trailing_keys =
            if app.shared.session.is_some() { &["n", "?", "q"][..] } else { &["?", "q"] };
        (
            [pane.list_enabled_keys(&app.shared), select_keys(&["/"])].concat(),
            select_keys(trailing_keys),
        )
    };
    let trailing_keys = build_hint_line(&trailing_keys, area.width.into()).right_aligned();
    frame.render_widget(
        build_hint_line(
            &pane_keys,
            usize::from(area.width).saturating_sub(trailing_keys.width() + 2),
        ),
        area,
    );
    frame.render_widget(trailing_keys, area);
}
