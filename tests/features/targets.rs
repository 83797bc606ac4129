//! Tests of the target drivers against real programs and servers.

mod command;
mod definition;
mod http;
mod spec;
mod worker;

use std::time::Duration;

use sortie::model::case::Input;
use sortie::model::observation::{Observation, Observed};
use sortie::model::symptom::Symptom;
use sortie::plan::target::TargetTable;
use sortie::target::Target;
use sortie::value::{Value, Values};

use crate::sandbox::Sandbox;

/// The timeout of each wait. It far exceeds the duration of any operation in these tests, so it
/// expires only in a failing test.
const TIMEOUT: Duration = Duration::from_secs(60);

/// A running target in a temporary directory. Its fields are those of `make_input`.
struct TestTarget {
    target: Target,
    sandbox: Sandbox,
}

impl TestTarget {
    fn new(table: &str) -> Self {
        Self::with_jobs(table, 1)
    }

    fn with_jobs(table: &str, job_count: usize) -> Self {
        let sandbox = Sandbox::default();
        Self { target: start_target(table, &sandbox, job_count).unwrap(), sandbox }
    }

    fn run_value(&mut self, value: impl Into<Vec<u8>>) -> Observation {
        self.run_input(make_input(value))
    }

    fn run_input(&mut self, input: Input) -> Observation {
        self.target.send_input(input);
        self.target.receive_observation(TIMEOUT).unwrap()
    }

    /// Sends all `values` before it receives any observation.
    fn run_values(&mut self, values: &[String]) -> Vec<Observation> {
        values.iter().for_each(|value| self.target.send_input(make_input(value.as_str())));
        values.iter().map(|_| self.target.receive_observation(TIMEOUT).unwrap()).collect()
    }

    fn read_file(&self, file: &str) -> String {
        std::fs::read_to_string(self.sandbox.path().join(file)).unwrap()
    }
}

fn start_target(table: &str, sandbox: &Sandbox, job_count: usize) -> sortie::Result<Target> {
    let table: TargetTable = toml::from_str(table).unwrap();
    let spec = table.resolve_spec(&["v", "n", "absent"]).unwrap();
    Target::start_jobs(&spec, sandbox.path(), job_count)
}

/// Returns an input in which `v` is `value`, `n` is a number, and `absent` has no value.
fn make_input(value: impl Into<Vec<u8>>) -> Input {
    let (text_value, number_value) = (Value::text(value), Value::number("1.50"));
    Values::from_iter([("v", Some(text_value)), ("n", Some(number_value)), ("absent", None)]).into()
}

fn get_outcome(observation: &Observation) -> (Observed, Symptom) {
    (observation.observed, observation.symptom.clone())
}

fn get_output(observation: &Observation) -> &str {
    observation.output.as_ref().and_then(Value::as_str).unwrap_or_else(|| panic!("{observation:?}"))
}

/// Creates the named pipe `alive`, calls `start_writers`, and returns when every writer has closed
/// the pipe.
///
/// `on_open` is called when the first writer opens it.
fn wait_for_writers_to_exit(
    sandbox: &Sandbox,
    start_writers: impl FnOnce(),
    on_open: impl FnOnce(),
) {
    let path = sandbox.path().join("alive");
    assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
    let (sender, events) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let mut pipe = std::fs::File::open(path).unwrap();
        sender.send(()).unwrap();
        std::io::copy(&mut pipe, &mut std::io::sink()).unwrap();
        sender.send(()).unwrap();
    });
    start_writers();
    events.recv_timeout(TIMEOUT).expect("the target never ran");
    on_open();
    events.recv_timeout(TIMEOUT).expect("a process is still running");
}
