//! A form dialog with text fields, single-choice fields and checkboxes.

mod render;

use ratatui::Frame;
use ratatui::layout::Rect;

use super::{Cursor, Editor, Entry};
use crate::model::error::{Error, Result};
use crate::tui::event::{Effect, Event};
use crate::tui::keys::{Binding, Key, Movement, bind_keys};
use crate::tui::screen::{Screen, ScreenContext, SharedState};

enum FieldInput {
    Text {
        editor: Editor,
        line_count: u16,
    },
    /// Checkboxes if `checkbox_states` is `Some`, and otherwise a single choice of
    /// `selected_index`.
    Options {
        options: Vec<String>,
        selected_index: usize,
        checkbox_states: Option<Vec<bool>>,
    },
}

struct FormField {
    label: &'static str,
    /// The text shown below the form while this field has the focus.
    hint: String,
    input: FieldInput,
}

/// The values of a form's fields, looked up by label.
#[derive(Default)]
pub struct FormValues(Vec<FormField>);

impl FormValues {
    fn find_input(&self, label: &str) -> Option<&FieldInput> {
        self.0.iter().find(|field| field.label == label).map(|field| &field.input)
    }

    /// Returns the untrimmed text of the field `label`.
    pub fn get_raw_text(&self, label: &str) -> String {
        match self.find_input(label) {
            Some(FieldInput::Text { editor, .. }) => editor.to_text(),
            _ => String::new(),
        }
    }

    /// Returns the trimmed text of the field `label`, or `None` if the trimmed text is empty.
    pub fn get_text(&self, label: &str) -> Option<String> {
        Some(self.get_raw_text(label).trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// Returns the trimmed text of the field `label`, or an error if the trimmed text is empty.
    pub fn require_text(&self, label: &str) -> Result<String> {
        self.get_text(label).ok_or_else(|| Error::new(format!("{label} is empty")))
    }

    /// Returns the index of the selected option of the field `label`.
    pub fn get_choice_index(&self, label: &str) -> usize {
        match self.find_input(label) {
            Some(FieldInput::Options { selected_index, .. }) => *selected_index,
            _ => 0,
        }
    }

    /// Returns the checked options of the field `label`.
    pub fn list_checked_options(&self, label: &str) -> Vec<&str> {
        let Some(FieldInput::Options { options, checkbox_states: Some(checkbox_states), .. }) =
            self.find_input(label)
        else {
            return Vec::new();
        };
        options
            .iter()
            .zip(checkbox_states)
            .filter(|(_, is_checked)| **is_checked)
            .map(|(option, _)| option.as_str())
            .collect()
    }
}

/// Determines when Enter moves to the next field. Otherwise, and on the last field, Enter submits
/// the form.
#[derive(Default)]
enum StepMode {
    #[default]
    Never,
    Always,
    IfFilled,
}

type SubmitHandler = Box<dyn Fn(&FormValues, &mut ScreenContext) -> Result<()> + Send>;

pub struct Form {
    title: String,
    intro: Vec<Entry>,
    values: FormValues,
    cursor: Cursor,
    step_mode: StepMode,
    /// True if modified text needs a second Esc to discard, and is submitted when the process
    /// exits.
    is_discard_protected: bool,
    /// True if any text has been edited. `has_warned` is true if Esc has shown the discard warning
    /// since the last edit.
    is_modified: bool,
    has_warned: bool,
    extension: &'static str,
    submit_handler: SubmitHandler,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Advance,
    Submit,
    Step(Movement),
    ToggleCheckbox,
    OpenEditor,
}

impl Form {
    /// Creates a form with no fields. The form stays open if `submit_handler`, or a task that it
    /// starts, fails.
    pub fn new(
        title: impl Into<String>,
        submit_handler: impl Fn(&FormValues, &mut ScreenContext) -> Result<()> + Send + 'static,
    ) -> Self {
        let (intro, values, cursor, step_mode, is_discard_protected, is_modified, has_warned) =
            Default::default();
        Self {
            title: title.into(),
            intro,
            values,
            cursor,
            step_mode,
            is_discard_protected,
            is_modified,
            has_warned,
            extension: "md",
            submit_handler: Box::new(submit_handler),
        }
    }

    fn with_field(mut self, label: &'static str, input: FieldInput) -> Self {
        self.values.0.push(FormField { label, hint: String::new(), input });
        self
    }

    pub fn with_text_field(self, label: &'static str, text: impl Into<Vec<u8>>) -> Self {
        self.with_text_area(label, text, 1)
    }

    pub fn with_text_area(
        self,
        label: &'static str,
        text: impl Into<Vec<u8>>,
        line_count: u16,
    ) -> Self {
        self.with_field(label, FieldInput::Text { editor: Editor::new(text), line_count })
    }

    pub fn with_choice(
        self,
        label: &'static str,
        options: impl IntoIterator<Item: ToString>,
        selected_index: usize,
    ) -> Self {
        let options = options.into_iter().map(|option| option.to_string()).collect();
        self.with_field(
            label,
            FieldInput::Options { options, selected_index, checkbox_states: None },
        )
    }

    pub fn with_checkboxes(
        self,
        label: &'static str,
        options: impl IntoIterator<Item = (String, bool)>,
    ) -> Self {
        let (options, checkbox_states) = options.into_iter().unzip();
        self.with_field(
            label,
            FieldInput::Options {
                options,
                selected_index: 0,
                checkbox_states: Some(checkbox_states),
            },
        )
    }

    /// Sets the `hint` of the most recently added field.
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        if let Some(field) = self.values.0.last_mut() {
            field.hint = hint.into();
        }
        self
    }

    /// Sets the entries shown above the fields.
    pub fn with_intro(self, intro: Vec<Entry>) -> Self {
        Self { intro, ..self }
    }

    /// Makes Enter visit every field before it submits the form.
    pub fn with_steps(self) -> Self {
        Self { step_mode: StepMode::Always, ..self }
    }

    /// Makes Enter move to the next field, or submit the form if the focused field is empty.
    pub fn with_skippable_steps(self) -> Self {
        Self { step_mode: StepMode::IfFilled, ..self }
    }

    pub fn with_discard_protection(self) -> Self {
        Self { is_discard_protected: true, ..self }
    }

    /// Sets the `extension` of the file that the external editor opens.
    pub fn with_extension(self, extension: &'static str) -> Self {
        Self { extension, ..self }
    }

    fn get_focused_input(&self) -> Option<&FieldInput> {
        self.cursor.get_selected_item(&self.values.0).map(|field| &field.input)
    }

    fn get_focused_input_mut(&mut self) -> Option<&mut FieldInput> {
        self.values.0.get_mut(self.cursor.0).map(|field| &mut field.input)
    }

    fn edit_focused_text<T>(&mut self, edit_text: impl FnOnce(&mut Editor) -> T) -> Option<T> {
        let Some(FieldInput::Text { editor, .. }) = self.get_focused_input_mut() else {
            return None;
        };
        let (previous_bytes, result) = (editor.bytes().to_vec(), edit_text(editor));
        if editor.bytes() != previous_bytes {
            (self.is_modified, self.has_warned) = (true, false);
        }
        Some(result)
    }
}

impl Screen for Form {
    type Action = Action;
    const TITLE: &'static str = "Forms";
    const KEYS: &'static [Binding<Action>] = &[
        bind_keys(
            "Enter",
            Action::Advance,
            "next",
            "Go to the next field of a form that has steps",
        ),
        bind_keys("Enter", Action::Submit, "done", "Finish"),
        bind_keys(
            "Space",
            Action::ToggleCheckbox,
            "toggle",
            "Toggle the option under the cursor; Left and Right move it",
        ),
        bind_keys("Tab Down", Action::Step(Movement::Down), "move", "Go to the next field"),
        bind_keys("Shift-Tab Up", Action::Step(Movement::Up), "", "Go to the previous field"),
        bind_keys("Ctrl-o", Action::OpenEditor, "$EDITOR", "Write the text in $VISUAL or $EDITOR"),
        bind_keys("Ctrl-s", Action::Submit, "", "Finish, from any field"),
    ];

    fn is_enabled(&self, action: Action, _shared: &SharedState) -> bool {
        match action {
            Action::Advance => match self.step_mode {
                _ if self.cursor.0 + 1 >= self.values.0.len() => false,
                StepMode::Never => false,
                StepMode::Always => true,
                StepMode::IfFilled => self
                    .cursor
                    .get_selected_item(&self.values.0)
                    .is_some_and(|field| self.values.get_text(field.label).is_some()),
            },
            Action::Submit => true,
            Action::Step(_) => self.values.0.len() > 1,
            Action::ToggleCheckbox => matches!(
                self.get_focused_input(),
                Some(FieldInput::Options { checkbox_states: Some(_), .. })
            ),
            Action::OpenEditor => {
                matches!(self.get_focused_input(), Some(FieldInput::Text { line_count: 2.., .. }))
            }
        }
    }

    fn handle_action(&mut self, action: Action, context: &mut ScreenContext) {
        let (field_count, extension) = (self.values.0.len(), self.extension);
        match (action, self.get_focused_input_mut()) {
            (Action::Step(Movement::Up), _) => {
                self.cursor.0 = (self.cursor.0 + field_count - 1) % field_count
            }
            (Action::Advance | Action::Step(_), _) => {
                self.cursor.0 = (self.cursor.0 + 1) % field_count
            }
            (
                Action::ToggleCheckbox,
                Some(FieldInput::Options {
                    selected_index,
                    checkbox_states: Some(checkbox_states),
                    ..
                }),
            ) => checkbox_states[*selected_index] ^= true,
            (Action::OpenEditor, Some(FieldInput::Text { editor, .. })) => {
                context.effects.push(Effect::Edit { text: editor.to_text(), extension });
            }
            (Action::Submit, _) => {
                // The close event is inserted before the events from `submit_handler`, so that it
                // does not close a dialog that `submit_handler` opens.
                let index = context.events.len();
                match (self.submit_handler)(&self.values, context) {
                    Ok(()) => context.events.insert(index, Event::CloseDialogOnSuccess),
                    Err(error) => context.send_event(Event::ShowNotice(error.into())),
                }
            }
            (Action::ToggleCheckbox | Action::OpenEditor, _) => {}
        }
    }

    fn draw_content(&self, frame: &mut Frame, area: Rect, shared: &SharedState) {
        render::draw_form(self, frame, area, shared.capabilities);
    }

    fn handle_back_key(&mut self, context: &mut ScreenContext) -> bool {
        let should_warn = self.is_discard_protected
            && self.is_modified
            && !std::mem::replace(&mut self.has_warned, true);
        if should_warn {
            context.show_warning("This is not saved: Enter saves it, and Esc again discards it");
        }
        should_warn
    }

    fn is_typing(&self) -> bool {
        true
    }

    fn handle_typed_key(&mut self, key: &Key, _context: &mut ScreenContext) -> bool {
        let Some(FieldInput::Options { options, selected_index, .. }) =
            self.get_focused_input_mut()
        else {
            return self.edit_focused_text(|editor| editor.handle_key(key)).unwrap_or_default();
        };
        let option_count = options.len().max(1);
        let find_option_by_initial = |c: char| {
            (*selected_index + 1..*selected_index + option_count)
                .find(|index| options[index % option_count].starts_with(c))
        };
        *selected_index = match (key.name(), key.to_char()) {
            ("Left" | "h", _) => *selected_index + option_count - 1,
            ("Right" | "l" | "Space", _) => *selected_index + 1,
            (_, Some(c)) => find_option_by_initial(c).unwrap_or(*selected_index),
            _ => return false,
        } % option_count;
        true
    }

    fn handle_paste(&mut self, text: String, _context: &mut ScreenContext) {
        self.edit_focused_text(|editor| editor.insert(text.as_bytes()));
    }

    fn handle_edited_text(&mut self, text: String, _context: &mut ScreenContext) {
        self.edit_focused_text(|editor| {
            *editor = Editor::new(text.strip_suffix('\n').unwrap_or(&text))
        });
    }

    fn save_input_before_exit(&mut self, context: &mut ScreenContext) {
        if self.is_discard_protected && self.is_modified {
            _ = (self.submit_handler)(&self.values, context);
        }
    }
}
