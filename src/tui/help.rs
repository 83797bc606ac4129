//! The help dialog, generated from the key bindings.

use ratatui::Frame;
use ratatui::layout::Rect;

use super::keys::{Binding, KeyHelp, Movement};
use super::screen::{Screen, ScreenContext, SharedState};
use super::widgets::{Entry, TextFilter, TextViewer};

pub const TITLE: &str = "Keys";

pub struct HelpDialog {
    sections: [(&'static str, Vec<KeyHelp>); 2],
    filter: TextFilter,
    viewer: TextViewer,
}

impl HelpDialog {
    /// Creates a dialog that lists `pane_keys` under `title`, followed by `global_keys`.
    pub fn new(title: &'static str, pane_keys: &[KeyHelp], global_keys: &[KeyHelp]) -> Self {
        let sections = [(title, pane_keys.to_vec()), ("Everywhere", global_keys.to_vec())];
        Self {
            viewer: build_viewer(&sections, &TextFilter::default()),
            sections,
            filter: TextFilter::default(),
        }
    }
}

fn build_viewer(sections: &[(&str, Vec<KeyHelp>)], filter: &TextFilter) -> TextViewer {
    let mut entries = Vec::new();
    for (title, key_helps) in sections {
        let mut rows = key_helps
            .iter()
            .filter(|key_help| filter.matches([key_help.keys, key_help.description]))
            .peekable();
        entries.extend(rows.peek().map(|_| Entry::Heading((*title).into())));
        entries.extend(rows.map(|key_help| Entry::Key(key_help.keys, key_help.description)));
    }
    TextViewer::new(TITLE, entries)
}

impl Screen for HelpDialog {
    type Action = ();
    const TITLE: &'static str = TITLE;
    const KEYS: &'static [Binding<()>] = &[];

    fn handle_action(&mut self, (): (), _context: &mut ScreenContext) {}

    fn draw_content(&self, frame: &mut Frame, area: Rect, shared: &SharedState) {
        self.viewer.draw_content(frame, area, shared);
    }

    fn move_cursor(&mut self, movement: Movement, context: &mut ScreenContext) {
        self.viewer.move_cursor(movement, context);
    }

    fn get_filter(&self) -> Option<&TextFilter> {
        Some(&self.filter)
    }

    fn set_filter(&mut self, filter: TextFilter, _context: &mut ScreenContext) {
        (self.viewer, self.filter) = (build_viewer(&self.sections, &filter), filter);
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::super::widgets::{Form, Menu};
    use super::super::{decode, findings, generate, home, keys, session};
    use super::*;

    fn format_key_table<A>(title: &str, keys: &[Binding<A>]) -> String {
        let format_row = |Binding { help: key_help, .. }: &Binding<A>| {
            let keys = key_help.keys.split(' ').map(|key| format!("`{key}`")).join(" ");
            format!("| {keys} | {} |\n", key_help.description)
        };
        format!(
            "### {title}\n\n| Keys | Action |\n|---|---|\n{}",
            keys.iter().map(format_row).join("")
        )
    }

    fn format_screen_keys<S: Screen>() -> String {
        format_key_table(S::TITLE, S::KEYS)
    }

    #[test]
    fn the_manual_contains_every_key_table() {
        let tables = [
            format_key_table("Everywhere", keys::GLOBAL_BINDINGS),
            format_screen_keys::<home::HomeScreen>(),
            format_screen_keys::<session::ManualScreen>(),
            format_screen_keys::<session::RunScreen>(),
            format_screen_keys::<generate::GenerateScreen>(),
            format_screen_keys::<decode::DecodeScreen>(),
            format_screen_keys::<findings::FindingsScreen>(),
            format_screen_keys::<crate::tui::history::HistoryScreen>(),
            format_screen_keys::<crate::tui::confidence::ConfidenceScreen>(),
            format_screen_keys::<Form>(),
            format_screen_keys::<Menu>(),
        ]
        .join("\n");
        assert!(
            include_str!("../../docs/tui.md").contains(&tables),
            "docs/tui.md must contain:\n{tables}"
        );
    }
}
