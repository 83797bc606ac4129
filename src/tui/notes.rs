//! The dialogs that create, search and edit notes.

use std::path::PathBuf;

use itertools::Itertools;
use ratatui::style::Style;

use super::event::Event;
use super::screen::ScreenContext;
use super::theme::{ACCENT, DIM, ERROR, WARNING};
use super::widgets::{Entry, Form, FormValues, Menu, MenuItem};
use crate::model::error::{Error, Result};
use crate::model::ids::shorten_id;
use crate::report::format::format_timestamp;
use crate::session::get_tester_name;
use crate::store::{Note, NoteKind, get_timestamp};

const NOTE_KINDS: [NoteKind; 4] =
    [NoteKind::Note, NoteKind::Bug, NoteKind::Question, NoteKind::Idea];

pub fn get_kind_style(kind: NoteKind) -> Style {
    match kind {
        NoteKind::Bug => ERROR,
        NoteKind::Question => WARNING,
        NoteKind::Idea => ACCENT,
        _ => DIM,
    }
}

/// Reloads the notes of the open session, because another process may have added notes.
pub fn load_notes(context: &mut ScreenContext) {
    if let Some(id) = context.shared.session.as_ref().map(|view| view.info.id.clone()) {
        context.run_background_task(move |store| store.list_notes(Some(&id)).map(Event::Notes));
    }
}

/// Opens the form for a new note, or shows a warning if no session is open.
pub fn open_new_note_form(context: &mut ScreenContext) {
    let Some(view) = &context.shared.session else {
        return context
            .show_warning("A note belongs to a session: start or resume one on screen 1");
    };
    let current_case_subject = view
        .current_record
        .iter()
        .map(|record| (Some(record.index), format!("this case ({})", record.index)));
    let last_case_subject = view
        .recent_records
        .first()
        .map(|record| (Some(record.index), format!("last case ({})", record.index)));
    let session_subject = [(None, "session".to_owned())];
    let subjects = if view.is_manual() {
        current_case_subject.chain(last_case_subject).chain(session_subject).collect()
    } else {
        session_subject.to_vec()
    };
    match Note::new(&view.info.id, NoteKind::Note, String::new(), get_tester_name()) {
        Ok(note) => context.open_dialog(build_note_form("New note", note, subjects)),
        Err(error) => context.send_event(Event::ShowNotice(error.into())),
    }
}

/// Opens a menu of all notes, with those of the open session first.
pub fn open_note_list(context: &mut ScreenContext) {
    let open_session_id = context.shared.session.as_ref().map(|view| view.info.id.clone());
    context.run_blocking_task(move |store| {
        let mut notes = store.list_notes(None)?;
        notes.reverse();
        notes.sort_by_key(|note| Some(&note.session) != open_session_id.as_ref());
        Ok(if notes.is_empty() {
            Event::from_message(
                "There are no notes yet: n writes one, and so does `sortie note` in another shell",
            )
        } else {
            Event::from_dialog(Menu::new(
                "Notes: Enter edits, / searches",
                notes.into_iter().map(build_note_item),
            ))
        })
    });
}

fn build_note_item(note: Note) -> MenuItem {
    let case_suffix = note.case.map(|index| format!(", case {index}")).unwrap_or_default();
    let mut details = vec![
        Entry::new_property(
            "Written",
            format!(
                "{} by {}, session {}{case_suffix}",
                format_timestamp(note.written_at),
                note.author,
                shorten_id(&note.session)
            ),
        ),
        Entry::new_property("Text", &note.text),
    ];
    details.extend(note.attachments.iter().map(|path| Entry::new_property("Attached", path)));
    let (kind, first_line) = (note.kind, note.text.lines().next().unwrap_or_default().to_owned());
    let open_edit_form = move |context: &mut ScreenContext| {
        context.open_dialog(build_note_form("Edit the note", note, Vec::new()))
    };
    MenuItem::new(first_line, open_edit_form)
        .with_tag(kind, get_kind_style(kind))
        .with_details(details)
}

/// Builds the form that edits `note`. Each of `subjects` is a case index that the note can refer
/// to, with its label.
fn build_note_form(title: &str, note: Note, subjects: Vec<(Option<u64>, String)>) -> Form {
    let kinds = NOTE_KINDS.into_iter().chain([note.kind]).unique().collect_vec();
    let (case_indexes, labels): (Vec<_>, Vec<_>) = subjects.into_iter().unzip();
    let attachment_text =
        shlex::try_join(note.attachments.iter().map(String::as_str)).unwrap_or_default();
    let (text, kind_index, kind_options) =
        (note.text.clone(), kinds.iter().position(|kind| *kind == note.kind), kinds.clone());
    let form = Form::new(title, move |values, context| {
        let text = values
            .get_text("Text")
            .ok_or_else(|| Error::new("the note is empty; Esc discards it"))?;
        let case_index =
            case_indexes.get(values.get_choice_index("About")).copied().unwrap_or(note.case);
        let (kind, paths) =
            (kinds[values.get_choice_index("Kind")], parse_attachment_paths(values)?);
        let mut note = Note {
            text,
            case: case_index,
            kind,
            changed_at: get_timestamp().max(note.changed_at),
            ..note.clone()
        };
        context.run_blocking_task(move |store| {
            // Existing attachments are not validated again, so a moved file does not block the
            // edit.
            let resolve_attachment = |path: &PathBuf| {
                let existing_path = note
                    .attachments
                    .iter()
                    .find(|existing_path| path.as_os_str() == existing_path.as_str());
                existing_path.cloned().map_or_else(|| Note::resolve_attachment_path(path), Ok)
            };
            note.attachments = paths.iter().map(resolve_attachment).collect::<Result<_>>()?;
            store.save_note(&note)?;
            let case_suffix =
                note.case.map(|index| format!(" on case {index}")).unwrap_or_default();
            Ok(Event::from_store_write(format!("Saved the {}{case_suffix}", note.kind)))
        });
        Ok(())
    });
    let form = form
        .with_discard_protection()
        .with_text_area("Text", text, 4)
        .with_hint("Alt-Enter starts a new line.");
    let form = form
        .with_choice("Kind", kind_options, kind_index.unwrap_or(0))
        .with_hint("Left and Right choose.");
    let form = if labels.len() > 1 {
        form.with_choice("About", labels, 0).with_hint("Left and Right choose.")
    } else {
        form
    };
    form.with_text_field("Attach", attachment_text)
        .with_hint("Paths of files, quoted as in a shell. Dropping a file here works.")
}

fn parse_attachment_paths(values: &FormValues) -> Result<Vec<PathBuf>> {
    let words = shlex::split(&values.get_raw_text("Attach"))
        .ok_or_else(|| Error::new("the attachment paths contain an unterminated quote"))?;
    let expand_tilde = |word: &str| Some(std::env::home_dir()?.join(word.strip_prefix("~/")?));
    Ok(words.iter().map(|word| expand_tilde(word).unwrap_or_else(|| word.into())).collect())
}
