//! The demo target: a sign-up service with four injected faults that implements the worker
//! protocol.

use std::io::{BufRead, Write};

use serde::Deserialize;
use serde_json::json;

use crate::cli::{Exit, Globals, output};
use crate::model::error::Result;
use crate::model::observation::Observed;
use crate::model::value::{Value, Values};

#[derive(Deserialize)]
struct Request {
    id: u64,
    values: Values,
}

/// The target of `sortie demo`
#[derive(Debug, clap::Args)]
#[command(hide = true)]
pub struct Args;

pub fn run_command(_: Args, _: &Globals) -> Result<Exit> {
    let mut writer = output::open_stdout();
    for line in std::io::stdin().lock().lines() {
        let Request { id, values } = serde_json::from_str(&line?)?;
        let response = match register_user(&values) {
            Ok(stored_name) => {
                json!({ "id": id, "observed": Observed::Accepted, "output": Value::text(stored_name) })
            }
            Err((observed, message)) => {
                json!({ "id": id, "observed": observed, "message": message })
            }
        };
        output::write_json(&mut writer, &response)?;
        writer.flush()?;
    }
    Ok(Exit::Success)
}

/// Validates `values`, and returns the stored bytes of the `name` field.
fn register_user(values: &Values) -> Result<Vec<u8>, (Observed, &'static str)> {
    let get_field = |name| values.get(name).and_then(Value::as_str).unwrap_or_default();
    let name = get_field("name");
    if !(1..=40).contains(&name.chars().count()) {
        return Err((Observed::Rejected, "a name has 1 to 40 characters"));
    }
    // Injected fault: age 17 is accepted.
    if !get_field("age").parse().is_ok_and(|age: u8| (17..=120).contains(&age)) {
        return Err((Observed::Rejected, "members are 18 to 120 years old"));
    }
    // Injected fault: the database supports at most three UTF-8 bytes per character.
    if name.chars().any(|c| c.len_utf8() > 3) {
        return Err((Observed::Broke, "database error: incorrect string value"));
    }
    // Injected fault: one combination of `os` and `client` is rejected.
    if (get_field("os"), get_field("client")) == ("Windows", "gui") {
        return Err((Observed::Rejected, "no installer for this system"));
    }
    // Injected fault: the column limit counts bytes, but the validation counts characters.
    Ok(name.bytes().take(64).collect())
}
