//! Classifies the exit of a program as accepted, rejected or crashed, and recognizes crash traces.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::{Regex, RegexBuilder};

use super::reply::{Reply, make_observation};
use crate::model::observation::{Observation, Observed};
use crate::model::symptom::Symptom;
use crate::model::value::{Value, Values};
use crate::platform::{ExitStatus, decode_fatal_exit_code};

/// The crash trace of each runtime, with a template for its symptom. A symptom takes only the error
/// type or file from the trace: the message contains the value, and line numbers vary by build.
const TRACE_PATTERNS: [(&str, &str); 11] = [
    (r"^thread '.*'(?: \(\d+\))? panicked at (?:'.*', )?([\w./\\-]+):\d+", "Rust panic in $1"),
    (r"^thread '.*'(?: \(\d+\))? (?:panicked at|has overflowed)", "Rust panic"),
    (
        r"Traceback \(most recent call last\):\r?\n(?: .*\n)+?(?:  \| )?([A-Za-z_][\w.]*)(?::|\r?$)",
        "Python $1",
    ),
    (r"^Traceback \(most recent call last\):", "Python traceback"),
    (r#"^Exception in thread ".*?" ([\w.$]+)"#, "Java $1"),
    (r"^((?:[a-z]\w*\.)+\w*(?:Exception|Error))\b.*\n\tat ", "Java $1"),
    (r"^Unhandled [Ee]xception[.:] ([\w.]+)", ".NET $1"),
    (r"^(\w*(?:Error|Exception))\b.*\n(?:.*\n)*?    at .*:\d+:\d+\)?(?: \{)?\r?$", "Node $1"),
    (r"^Node\.js v\d+\.\d+\.\d+\r?$", "Node exception"),
    (r"^(panic|fatal error): .*\n(?:.*\n)*?goroutine \d+ ", "Go $1"),
    (r"^==\d+== ?ERROR: (\w+Sanitizer)", "$1 report"),
];

/// Prefixes of the line that names the error, in traces that continue long after that line.
const SUMMARY_PREFIXES: [&str; 3] = ["panic: ", "fatal error: ", "SUMMARY: "];

/// Prefixes of the lines that follow an error message: stack frames, notes and closing tags.
const TRAILER_PREFIXES: [&str; 7] =
    [" ", "\t", "note: ", "stack backtrace:", "Node.js v", "(Use `node ", "</"];

/// Returns the line of a target's `message` that best describes the error.
pub fn extract_error_summary(message: &str) -> &str {
    let iter_lines = || message.lines().filter(|line| line.chars().any(char::is_alphanumeric));
    let has_prefix =
        |line: &str, prefixes: &[&str]| prefixes.iter().any(|prefix| line.starts_with(prefix));
    iter_lines()
        .find(|line| has_prefix(line, &SUMMARY_PREFIXES))
        .or_else(|| iter_lines().rfind(|line| !has_prefix(line, &TRAILER_PREFIXES)))
        .or_else(|| iter_lines().next_back())
        .unwrap_or(message)
        .trim()
}

/// Applies the built-in classification to a program that received `values` and then terminated.
pub fn classify_exit(
    status: &ExitStatus,
    stdout: Vec<u8>,
    stderr: &[u8],
    values: &Values,
) -> Reply {
    // After `2>&1`, a trace is on `stdout`. It is ignored there if `status` is a success, because
    // the program may only be printing a trace as data.
    let trace = find_crash_trace(stderr, values)
        .or_else(|| if status.is_success() { None } else { find_crash_trace(&stdout, values) });
    let build_observation = |observed, symptom, code: Option<i32>| Observation {
        code: code.map(i64::from),
        output: Some(Value::text(stdout)),
        ..make_observation(observed, symptom, stderr.to_str_lossy())
    };
    match (status, trace) {
        (ExitStatus::Killed(signal_name), trace) => {
            let symptom = trace.unwrap_or_else(|| Symptom::Signal(signal_name.as_str().into()));
            Reply::Final(build_observation(Observed::Broke, symptom, None))
        }
        (&ExitStatus::Code(code), Some(symptom)) => {
            Reply::CrashTrace(build_observation(Observed::Broke, symptom, Some(code)))
        }
        (&ExitStatus::Code(code), None) => {
            let (observed, symptom) = match decode_fatal_exit_code(code) {
                Some(signal_name) => (Observed::Broke, Symptom::Signal(signal_name.into())),
                None if code == 0 => (Observed::Accepted, Symptom::None),
                None => (Observed::Rejected, Symptom::ExitCode(code.into())),
            };
            Reply::Response(build_observation(observed, symptom, Some(code)))
        }
    }
}

/// Returns the symptom of the crash trace in `output`. A trace that occurs in one of `values` is
/// echoed input, and is ignored.
fn find_crash_trace(output: &[u8], values: &Values) -> Option<Symptom> {
    static REGEXES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        let compile_pattern =
            |pattern| RegexBuilder::new(pattern).multi_line(true).unicode(false).build();
        TRACE_PATTERNS
            .iter()
            .filter_map(|&(pattern, template)| Some((compile_pattern(pattern).ok()?, template)))
            .collect()
    });
    if output.is_empty() {
        return None;
    }
    let is_in_values = |text: &[u8]| {
        values.iter().any(|(_, value)| value.is_some_and(|value| value.bytes().contains_str(text)))
    };
    REGEXES.iter().find_map(|(regex, template)| {
        // In a chain of exceptions, the last one terminated the program.
        let captures =
            regex.captures_iter(output).filter(|captures| !is_in_values(&captures[0])).last()?;
        let mut symptom = Vec::new();
        captures.expand(template.as_bytes(), &mut symptom);
        Some(Symptom::from(&*symptom.to_str_lossy()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn classify_stderr(code: i32, stderr: &str, value: &str) -> (Observed, String) {
        let values = Values::from_iter([("value", Some(Value::text(value)))]);
        let reply = classify_exit(&ExitStatus::Code(code), Vec::new(), stderr.as_bytes(), &values);
        (reply.observation().observed, reply.observation().symptom.to_string())
    }

    #[test]
    fn a_trace_of_each_runtime_is_a_crash_whose_symptom_omits_the_value() {
        let python_trace =
            "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n    int(x)\n";
        for (stderr, expected) in [
            (
                "\nthread 'main' (71) panicked at src/cut.rs:4:9:\nbad é\n",
                "Rust panic in src/cut.rs",
            ),
            ("thread 'main' panicked at 'bad é', src/cut.rs:4:9\n", "Rust panic in src/cut.rs"),
            ("thread 'main' has overflowed its stack\n", "Rust panic"),
            (&format!("{python_trace}ValueError: bad é\nOther: line\n"), "Python ValueError"),
            (
                &format!("{python_trace}KeyError: 1\n\nDuring…\n\n{python_trace}app.Fault\n"),
                "Python app.Fault",
            ),
            ("Traceback (most recent call last):\n", "Python traceback"),
            (
                "Exception in thread \"main\" java.lang.Error: é\n\tat A.b(A.java:1)\n",
                "Java java.lang.Error",
            ),
            ("java.io.IOException: é\n\tat A.b(A.java:1)\n", "Java java.io.IOException"),
            ("Unhandled exception. System.FormatException: é\n", ".NET System.FormatException"),
            (
                "a.js:1\n^\n\nURIError: é\nmore\n    at f (/a.js:1:7)\n\nNode.js v20.1.0\n",
                "Node URIError",
            ),
            ("a.js:1\nthrow 1\n^\n1\n\nNode.js v20.1.0\n", "Node exception"),
            ("panic: é\n\ngoroutine 1 [running]:\nmain.main()\n", "Go panic"),
            ("==12==ERROR: AddressSanitizer: heap-use-after-free\n", "AddressSanitizer report"),
        ] {
            assert_eq!(
                classify_stderr(1, stderr, "é"),
                (Observed::Broke, expected.into()),
                "{stderr}"
            );
        }
    }

    #[test]
    fn the_error_summary_is_the_line_that_names_the_error() {
        for (message, expected) in [
            (
                "thread 'main' panicked at a.rs:4:9:\nbad é\nnote: run with `RUST_BACKTRACE=1`",
                "bad é",
            ),
            ("Traceback (most recent call last):\n  File \"a.py\"\nKeyError: 1", "KeyError: 1"),
            ("  + Exception Group Traceback\n    | KeyError: 1\n    +------", "| KeyError: 1"),
            ("java.io.IOException: é\n\tat A.b(A.java:1)", "java.io.IOException: é"),
            ("^\n\nURIError: é\n    at f (/a.js:1:7) {\n}\n\nNode.js v20.1.0", "URIError: é"),
            (
                "panic: é\n\ngoroutine 1 [running]:\nmain.main()\n\ta.go:4\nexit status 2",
                "panic: é",
            ),
            ("SUMMARY: AddressSanitizer: SEGV\n==12==ABORTING", "SUMMARY: AddressSanitizer: SEGV"),
            ("{\n  \"error\": \"no\"\n}", "\"error\": \"no\""),
            ("<html>\n<p>No</p>\n</html>", "<p>No</p>"),
            ("?!", "?!"),
        ] {
            assert_eq!(extract_error_summary(message), expected);
        }
    }

    #[test]
    fn a_rejection_that_quotes_a_trace_from_its_input_is_not_a_crash() {
        let quoted_trace = "Traceback (most recent call last):";
        for stderr in ["Error: too long\n", "panic: no\n", &format!("bad name:\n{quoted_trace}\n")]
        {
            assert_eq!(
                classify_stderr(2, stderr, quoted_trace),
                (Observed::Rejected, "exit code 2".into())
            );
        }
    }

    #[test]
    fn a_shell_exit_code_for_a_fatal_signal_is_a_crash() {
        assert_eq!(classify_stderr(139, "", ""), (Observed::Broke, "killed by SIGSEGV".into()));
        assert_eq!(classify_stderr(255, "", "").0, Observed::Rejected);
    }
}
