//! Predefined plan text: the starter plan, the default partitions and common fields.

/// The commented plan that `sortie init` writes.
pub const STARTER_PLAN: &str = include_str!("presets/starter.toml");

/// The plan, without a target, of a run that has no plan file and no text flags.
pub const BUILTIN_PLAN: &str = include_str!("presets/builtin.toml");

/// A common field whose partitions have no gaps or overlaps.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FieldPreset {
    /// The default field name.
    pub name: &'static str,
    /// A short description of its values.
    pub description: &'static str,
    /// The body of the field's table, as `edit::set_field` takes it.
    pub body: &'static str,
}

macro_rules! include_field_preset {
    ($name:literal, $description:literal) => {
        FieldPreset {
            name: $name,
            description: $description,
            body: include_str!(concat!("presets/fields/", $name, ".toml")),
        }
    };
}

/// The fields that `sortie init --field` and the TUI offer.
pub const FIELD_PRESETS: [FieldPreset; 6] = [
    include_field_preset!("name", "A person's name, in any script"),
    include_field_preset!("email", "An email address at a reserved domain"),
    include_field_preset!("password", "A password with four classes of character"),
    include_field_preset!("number", "An integer quantity"),
    include_field_preset!("date", "A calendar date"),
    include_field_preset!("text", "Free text, such as a comment"),
];
