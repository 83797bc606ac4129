//! Reads the input of `decode` and `convert` from an argument, a file or stdin.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::path::PathBuf;

use super::output;
use crate::model::error::{Error, Result};
use crate::model::value::MAX_BYTES;
use crate::unicode::Encoding;

#[derive(Debug, clap::Args)]
pub struct TextInput {
    /// The text; with a charset in --from, its bytes in hex [default: standard input]
    pub text: Option<OsString>,
    /// Read this file, byte for byte
    #[arg(long, short, value_name = "FILE", conflicts_with = "text")]
    pub file: Option<PathBuf>,
}

impl TextInput {
    /// Opens the input, and returns its byte stream and encoding.
    pub fn open_stream(
        self,
        input_encoding: Option<Encoding>,
    ) -> Result<(Box<dyn Read>, Encoding)> {
        let requested_encoding = input_encoding.unwrap_or_default();
        if let Some(text) = self.text {
            let bytes = text.into_encoded_bytes();
            let argument_encoding = input_encoding.map_or(requested_encoding, |input_encoding| {
                input_encoding.infer_for_typed_input(&bytes)
            });
            if argument_encoding != requested_encoding {
                output::print_stderr(format_args!(
                    "note: reading the argument as {argument_encoding}"
                ));
            }
            return Ok((Box::new(io::Cursor::new(bytes)), argument_encoding));
        }
        if let Some(path) = self.file.filter(|path| path.as_os_str() != "-") {
            let make_read_error = |error| Error::from_file_operation("read", &path, error);
            let mut file = BufReader::new(File::open(&path).map_err(make_read_error)?);
            // Opening a directory succeeds, so read once to detect that error.
            file.fill_buf().map_err(make_read_error)?;
            return Ok((Box::new(file), requested_encoding));
        }
        if io::stdin().is_terminal() {
            output::print_stderr("Type or paste the text, then press Ctrl-D on a new line.");
        }
        Ok((Box::new(io::stdin().lock()), requested_encoding))
    }

    /// Reads the whole input and converts it to UTF-8. Fails if it exceeds `MAX_BYTES`.
    pub fn decode_text(self, input_encoding: Option<Encoding>) -> Result<Vec<u8>> {
        let (input, encoding) = self.open_stream(input_encoding)?;
        let mut bytes = Vec::new();
        if input.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_BYTES {
            return Err(Error::new(format!(
                "the input exceeds the limit of {} MiB",
                MAX_BYTES >> 20
            )));
        }
        encoding.decode(&bytes)
    }
}

/// Parses the encoding `name`. The error string includes the help text, which clap would otherwise
/// discard.
pub fn parse_encoding(name: &str) -> Result<Encoding, String> {
    name.parse().map_err(|error: Error| {
        format!(
            "{error}; {}",
            error.get_help().unwrap_or("`sortie convert --list` lists the supported encodings")
        )
    })
}
