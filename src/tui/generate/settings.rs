//! The settings of the Generate screen: its options and its tree of character sets.

use std::collections::BTreeSet;

use itertools::Itertools;
use strum::VariantArray;

use crate::generate::{Length, Mix, Style, TextSpec};
use crate::model::seed::Seed;
use crate::tui::widgets::TextFilter;
use crate::unicode::{SetKind, list_named_sets};

/// A setting that is not a character set.
#[derive(Debug, Clone, Copy, PartialEq, Eq, VariantArray)]
pub enum Setting {
    Length,
    Seed,
    Chars,
    Mix,
    Style,
    Combining,
    Astral,
    Netbios,
}

/// A group of character sets. It can be checked as a whole only if `is_set`, which is true for
/// script groups.
pub struct SetGroup {
    pub name: &'static str,
    pub is_set: bool,
    pub members: Vec<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SettingsRow {
    Setting(Setting),
    Group(usize),
    Member(usize, &'static str),
}

pub struct Settings {
    pub spec: TextSpec,
    pub seed: Seed,
    pub groups: Vec<SetGroup>,
    pub expanded_group_indexes: BTreeSet<usize>,
}

impl Settings {
    pub fn new(seed: Seed) -> Self {
        let list_sets = |kind| list_named_sets().iter().filter(move |set| set.kind == kind);
        let script_groups = list_sets(SetKind::Group).map(|set| SetGroup {
            name: set.name,
            is_set: true,
            members: set.members.clone(),
        });
        let categories = [("special sets", SetKind::Special), ("code pages", SetKind::CodePage)]
            .map(|(name, kind)| SetGroup {
                name,
                is_set: false,
                members: list_sets(kind).map(|set| set.name).collect(),
            });
        // The default is a script group that most fonts cover.
        let spec = TextSpec {
            scripts: vec!["european".into()],
            length: Length::new(1, 20).ok(),
            ..TextSpec::default()
        };
        Self {
            spec,
            seed,
            groups: script_groups.chain(categories).collect(),
            expanded_group_indexes: BTreeSet::new(),
        }
    }

    /// Returns the visible rows. A non-empty `filter` also searches collapsed groups.
    pub fn list_rows(&self, filter: &TextFilter) -> Vec<SettingsRow> {
        let is_filtered = !filter.text().is_empty();
        let settings = Setting::VARIANTS
            .iter()
            .filter(|_| !is_filtered)
            .map(|&setting| SettingsRow::Setting(setting));
        let groups = self.groups.iter().enumerate().flat_map(|(index, group)| {
            let members = group.members.iter().filter(move |member| {
                if is_filtered {
                    filter.matches([member])
                } else {
                    self.expanded_group_indexes.contains(&index)
                }
            });
            filter
                .matches([group.name])
                .then_some(SettingsRow::Group(index))
                .into_iter()
                .chain(members.map(move |member| SettingsRow::Member(index, member)))
        });
        settings.chain(groups).collect()
    }

    fn is_checked(&self, name: &str) -> bool {
        self.spec.scripts.iter().any(|checked_name| checked_name == name)
    }

    /// Returns `[x]`, `[ ]`, or `[-]` for a partially checked group. Empty for a setting row.
    pub fn format_checkbox(&self, row: SettingsRow) -> &'static str {
        let (is_full, is_partial) = match row {
            SettingsRow::Setting(_) => return "",
            SettingsRow::Group(index) => (
                self.is_checked(self.groups[index].name),
                self.groups[index].members.iter().any(|member| self.is_checked(member)),
            ),
            SettingsRow::Member(index, name) => {
                (self.is_checked(name) || self.is_checked(self.groups[index].name), false)
            }
        };
        if is_full {
            "[x]"
        } else if is_partial {
            "[-]"
        } else {
            "[ ]"
        }
    }

    /// Checks or unchecks the set at `row`, or advances the setting at `row` to its next value.
    pub fn toggle_row(&mut self, row: SettingsRow) {
        let was_checked = self.format_checkbox(row) == "[x]";
        let spec = &mut self.spec;
        let toggle_option =
            |setting: &mut Option<bool>| *setting = setting.is_none().then_some(false);
        match row {
            SettingsRow::Setting(Setting::Mix) => spec.mix = cycle_variant(spec.mix),
            SettingsRow::Setting(Setting::Style) => spec.style = cycle_variant(spec.style),
            SettingsRow::Setting(Setting::Combining) => toggle_option(&mut spec.combining),
            SettingsRow::Setting(Setting::Astral) => toggle_option(&mut spec.astral),
            SettingsRow::Setting(Setting::Netbios) => toggle_option(&mut spec.netbios),
            SettingsRow::Setting(_) => {}
            SettingsRow::Group(index) => {
                let group = &self.groups[index];
                spec.scripts
                    .retain(|name| name != group.name && !group.members.contains(&name.as_str()));
                spec.scripts.extend((group.is_set && !was_checked).then(|| group.name.to_owned()));
            }
            SettingsRow::Member(index, member) => {
                let group = &self.groups[index];
                if spec.scripts.iter().any(|name| name == group.name) {
                    spec.scripts.extend(group.members.iter().map(|&name| name.to_owned()));
                }
                spec.scripts.retain(|name| name != member && name != group.name);
                spec.scripts.extend((!was_checked).then(|| member.to_owned()));
            }
        }
    }

    /// Returns the label and the formatted value of `setting`.
    pub fn format_setting(&self, setting: Setting) -> (&'static str, String) {
        let spec = &self.spec;
        let format_option = |setting: Option<bool>| {
            if setting == Some(false) { "excluded" } else { "allowed" }.to_owned()
        };
        match setting {
            Setting::Length => ("Length", spec.length.unwrap_or(Length::DEFAULT).to_string()),
            Setting::Seed => ("Seed", self.seed.to_string()),
            Setting::Chars => ("Class", spec.chars.clone().unwrap_or_else(|| "none".into())),
            Setting::Mix => ("Mix", spec.mix.as_ref().map_or("automatic".into(), Mix::to_string)),
            Setting::Style => {
                ("Style", spec.style.as_ref().map_or("plain".into(), Style::to_string))
            }
            Setting::Combining => ("Combining", format_option(spec.combining)),
            Setting::Astral => ("Astral", format_option(spec.astral)),
            Setting::Netbios => ("NetBIOS", format_option(spec.netbios)),
        }
    }

    /// Returns the `sortie gen` command that prints the previewed values.
    pub fn format_command(&self) -> String {
        let spec = &self.spec;
        let value_flags = [
            ("--script", Some(spec.scripts.join(",")).filter(|names| !names.is_empty())),
            ("--chars", spec.chars.clone()),
            ("--length", spec.length.map(|length| length.to_string())),
            ("--mix", spec.mix.map(|mix| mix.to_string())),
            ("--style", spec.style.map(|style| style.to_string())),
            ("--seed", Some(self.seed.to_string())),
        ];
        let quote_argument =
            |argument: String| shlex::try_quote(&argument).map_or(argument.clone(), Into::into);
        let value_flags = value_flags
            .into_iter()
            .filter_map(|(flag, value)| Some(format!("{flag} {}", quote_argument(value?))));
        let negated_flags = [
            ("--no-combining", spec.combining),
            ("--no-astral", spec.astral),
            ("--no-netbios", spec.netbios),
        ];
        let negated_flags = negated_flags
            .into_iter()
            .filter(|(_, setting)| *setting == Some(false))
            .map(|(flag, _)| flag.to_owned());
        format!("sortie gen {}", value_flags.chain(negated_flags).join(" "))
    }
}

/// Returns the variant after `current`. `None` follows the last variant and precedes the first.
fn cycle_variant<T: VariantArray + Copy + PartialEq>(current_variant: Option<T>) -> Option<T> {
    let index = T::VARIANTS.iter().position(|variant| Some(*variant) == current_variant);
    T::VARIANTS.get(index.map_or(0, |index| index + 1)).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unchecking_one_script_of_a_checked_group_keeps_the_others() {
        let mut settings = Settings::new(7.into());
        let european_index =
            settings.groups.iter().position(|group| group.name == "european").unwrap();
        assert_eq!(settings.format_checkbox(SettingsRow::Group(european_index)), "[x]");
        settings.toggle_row(SettingsRow::Member(european_index, "Greek"));
        assert_eq!(settings.spec.scripts, ["Latin", "Cyrillic", "Armenian", "Georgian"]);
        assert_eq!(settings.format_checkbox(SettingsRow::Group(european_index)), "[-]");
    }
}
