//! Defines the flags that specify generated text without a plan.

use super::run_flags::build_enum_parser;
use crate::generate::{Form, Length, Mix, Style, TextSpec};
use crate::unicode::Unit;

// The default is 1 to 64 printable characters of every script. This is not a doc comment, because
// clap would use it as the help text of each command that includes these flags.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Text")]
pub struct TextFlags {
    /// Scripts, blocks, categories or groups, as `sortie gen --list` names them [default: every script]
    #[arg(long, alias = "scripts", value_name = "A,B", value_delimiter = ',')]
    script: Vec<String>,
    /// A character class, such as '[a-z\p{Hebrew}\x{80}-\x{FF}]'; it adds to --script
    #[arg(long, value_name = "CLASS")]
    chars: Option<String>,
    /// The length, or an inclusive range [default: 1..64]
    #[arg(long, value_name = "N|A..B")]
    length: Option<Length>,
    /// The unit of the length [default: code-points]
    #[arg(long, value_parser = build_enum_parser::<Unit>())]
    unit: Option<Unit>,
    /// How scripts are mixed in a string [default: rotate with several, else uniform]
    #[arg(long)]
    mix: Option<Mix>,
    /// A special kind of string
    #[arg(long)]
    style: Option<Style>,
    /// The normal form of every string
    #[arg(long, ignore_case = true)]
    form: Option<Form>,
    /// Exclude combining marks
    #[arg(long)]
    no_combining: bool,
    /// Exclude code points above U+FFFF, which are surrogate pairs in UTF-16
    #[arg(long)]
    no_astral: bool,
    /// Exclude the characters that NetBIOS names reserve: \ / : * ? " < > |
    #[arg(long)]
    no_netbios: bool,
}

impl TextFlags {
    /// Returns the text specification, or `None` if no flag is set.
    pub fn to_spec(&self) -> Option<TextSpec> {
        let spec = TextSpec {
            scripts: self.script.clone(),
            chars: self.chars.clone(),
            length: self.length,
            unit: self.unit,
            mix: self.mix,
            style: self.style,
            form: self.form,
            combining: self.no_combining.then_some(false),
            astral: self.no_astral.then_some(false),
            netbios: self.no_netbios.then_some(false),
        };
        (spec != TextSpec::default()).then_some(spec)
    }
}
