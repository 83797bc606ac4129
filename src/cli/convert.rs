//! `sortie convert`: converts text between charsets and notations.

use std::io::{self, IsTerminal, Write};

use itertools::Itertools;
use serde_json::json;

use super::text_input::{TextInput, parse_encoding};
use super::{Exit, Globals, output};
use crate::model::error::Result;
use crate::unicode::{self, Encoding, IllFormedPolicy};

/// Convert text between charsets or notations, without replacing or dropping characters
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie convert --from shift_jis --to utf-8 --file names.csv > names-utf8.csv
  sortie convert --to hex:utf-16le 'Ꮍ😀'
  sortie convert --from percent --to code-points 'caf%C3%A9'
  sortie convert --from hex --keep-ill-formed 'ED A0 80' > lone-surrogate.bin")]
pub struct Args {
    #[command(flatten)]
    input: TextInput,
    /// The charset or notation of the input [default: utf-8]
    #[arg(long, value_name = "ENC", value_parser = parse_encoding)]
    from: Option<Encoding>,
    /// The charset or notation of the output
    #[arg(long, value_name = "ENC", value_parser = parse_encoding, default_value = "utf-8")]
    to: Encoding,
    /// Preserve lone surrogates in any UTF output, and ill-formed UTF-8 in UTF-8 output
    #[arg(long)]
    keep_ill_formed: bool,
    /// List the charsets and notations
    #[arg(long, conflicts_with_all = ["text", "file", "from", "to"])]
    list: bool,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    if args.list {
        return list_encodings(globals).map(|()| Exit::Success);
    }
    let ill_formed_policy =
        if args.keep_ill_formed { IllFormedPolicy::Keep } else { IllFormedPolicy::Reject };
    let (input, input_encoding) = args.input.open_stream(args.from)?;
    if io::stdout().is_terminal() {
        let mut bytes = Vec::new();
        unicode::convert_encoding(input, input_encoding, args.to, ill_formed_policy, &mut bytes)?;
        print_escaped_text(&bytes, args.to)?;
    } else {
        let mut writer = output::open_stdout();
        unicode::convert_encoding(input, input_encoding, args.to, ill_formed_policy, &mut writer)?;
        writer.flush()?;
    }
    Ok(Exit::Success)
}

/// Prints `bytes` to a terminal with unsafe characters escaped. If `encoding` is a notation,
/// `bytes` is printable ASCII and needs no escaping.
fn print_escaped_text(bytes: &[u8], encoding: Encoding) -> Result<()> {
    let bytes = bytes.strip_suffix(b"\n").unwrap_or(bytes);
    if encoding.is_notation() {
        return output::print_stdout(String::from_utf8_lossy(bytes));
    }
    let escaped_text = bytes.split(|&byte| byte == b'\n').map(unicode::display).join("\n");
    if escaped_text.as_bytes() != bytes {
        output::print_stderr(
            "note: the output is escaped for the terminal; redirect stdout to get the exact bytes",
        );
    }
    output::print_stdout(escaped_text)
}

fn list_encodings(globals: &Globals) -> Result<()> {
    Encoding::iter_all().try_for_each(|encoding| {
        let kind = if encoding.is_notation() { "notation" } else { "charset" };
        if globals.json {
            output::print_json(&json!({ "name": encoding.to_string(), "kind": kind }))
        } else {
            output::print_stdout(format_args!("{kind:<10}{encoding}"))
        }
    })
}
