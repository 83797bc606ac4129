//! Tests of command targets, which start one process per case.

use std::cell::RefCell;
use std::process::{Command, Stdio};
use std::sync::Arc;

use sortie::model::observation::Observed::{Accepted, Blocked, Broke, Rejected, Skipped};
use sortie::target::FaultInjector;

use super::*;

/// Starts a target that runs `script` with the value as `$1`. `extra_keys` is appended to its table.
fn start_script(script: &str, extra_keys: &str) -> TestTarget {
    TestTarget::new(&format!("command = ['sh', '-c', '''{script}''', 'sh', '{{v}}']\n{extra_keys}"))
}

#[test]
fn a_value_arrives_unchanged_by_every_channel() {
    let value = b"'\"; $(exit 1) {v} ${HOME} \\ \xff\n";
    for table in [
        "command = ['cat']\nstdin = '{v}'",
        "command = ['printf', '%s', '{v}']",
        "command = ['cat', '{file:v}']",
        "command = ['cat', '{file:in.txt}']\nfiles = { 'in.txt' = '{v}' }",
        "command = ['sh', '-c', 'printf %s \"${V}\"']\nenv = { V = '{v}' }",
    ] {
        assert_eq!(
            TestTarget::new(table).run_value(*value).output,
            Some(Value::text(*value)),
            "{table}"
        );
    }
}

#[test]
fn an_absent_field_removes_its_option_and_doubled_braces_are_literal() {
    let mut fixture = TestTarget::new(
        "command = ['printf', '<%s>', '--g={absent}', '{absent}', '{{v}}', '$${A}']",
    );
    assert_eq!(get_output(&fixture.run_value("")), "<><{v}><${A}>");
}

#[test]
fn a_value_that_its_channel_cannot_transmit_is_skipped() {
    let mut fixture = start_script("true", "");
    assert_eq!(fixture.run_value("a\0").message, "an argument cannot contain NUL");
    assert_eq!(fixture.run_value("a".repeat(4 << 20)).observed, Skipped);
}

#[test]
fn each_kind_of_termination_has_its_own_symptom() {
    for (script, expected) in [
        ("true", (Accepted, Symptom::None)),
        ("exit 3", (Rejected, Symptom::ExitCode(3))),
        ("kill -s TERM $$", (Broke, Symptom::Signal("SIGTERM".into()))),
        ("echo 'Traceback (most recent call last):' >&2", (Broke, "Python traceback".into())),
        ("yes", (Broke, Symptom::OutputLimitExceeded)),
        ("yes >&2", (Broke, Symptom::OutputLimitExceeded)),
    ] {
        assert_eq!(get_outcome(&start_script(script, "").run_value("a")), expected, "{script}");
    }
    for script in ["sleep 600", "exec >&- 2>&- <&-; sleep 600", "kill -s STOP $$"] {
        assert_eq!(
            get_outcome(&start_script(script, "timeout = '50ms'").run_value("a")),
            (Broke, Symptom::Timeout),
            "{script}"
        );
    }
}

#[test]
fn a_program_that_cannot_start_is_blocked_with_the_reason() {
    let observation = TestTarget::new("command = ['bin/missing']").run_value("a");
    assert_eq!(get_outcome(&observation), (Blocked, Symptom::CannotStart));
    assert!(observation.message.contains("bin/missing: No such file"), "{observation:?}");
}

#[test]
fn a_large_value_neither_deadlocks_nor_needs_to_be_read() {
    let large_value = "é".repeat(1 << 20);
    let mut fixture = TestTarget::new("command = ['cat']\nstdin = '{v}'\necho = 'v'");
    assert_eq!(fixture.run_value(large_value.as_str()).observed, Accepted);
    assert_eq!(
        TestTarget::new("command = ['true']\nstdin = '{v}'").run_value(large_value).observed,
        Accepted
    );
}

#[test]
fn echo_detects_an_added_or_dropped_line_break() {
    let mut newline_adding_target = start_script(r#"printf '%s\n' "$1""#, "echo = 'v'");
    assert!(newline_adding_target.run_value("a").message.contains("set `newline`"));
    let mut newline_dropping_target =
        start_script(r#"printf '%s\n' "$(printf %s "$1")""#, "echo = 'v'\nnewline = true");
    assert_eq!(newline_dropping_target.run_value("a").observed, Accepted);
    assert_eq!(
        get_outcome(&newline_dropping_target.run_value("a\n")),
        (Broke, Symptom::WrongOutput)
    );
}

#[test]
fn check_applies_to_the_output_of_accepted_cases() {
    let mut fixture = start_script(r#"[ "$1" ] && printf %s "${#1}""#, "check = 'int(output) < 3'");
    assert_eq!(fixture.run_value("ab").observed, Accepted);
    assert_eq!(get_outcome(&fixture.run_value("abc")), (Broke, Symptom::CheckFailed));
    assert_eq!(fixture.run_value("").observed, Rejected);
}

#[test]
fn a_reference_must_agree_on_the_outcome_and_the_output() {
    let reference = r#"case $1 in strict) exit 1;; other) echo;; crash) kill $$;; esac"#;
    let mut fixture =
        start_script("true", &format!("reference = ['sh', '-c', '{reference}', 'sh', '{{v}}']"));
    assert_eq!(fixture.run_value("same").observed, Accepted);
    assert_eq!(
        get_outcome(&fixture.run_value("other")),
        (Broke, Symptom::OutputDiffersFromReference)
    );
    assert_eq!(
        get_outcome(&fixture.run_value("strict")),
        (Broke, Symptom::AcceptedUnlikeReference)
    );
    assert_eq!(get_outcome(&fixture.run_value("crash")), (Blocked, Symptom::ReferenceFailed));
}

#[test]
fn rules_take_precedence_but_a_code_rule_does_not_override_a_crash_trace() {
    let code =
        r#"[ "$1" = 1 ] && echo 'Traceback (most recent call last):' >&2; echo "$1"; exit "$1""#;
    let rules = r#"rules = { blocked = 'code == 75', rejected = 'output == "00\n"', accepted = 'code < 3' }"#;
    let mut fixture = start_script(code, rules);
    let observed = ["75", "00", "2", "3", "1"].map(|code| fixture.run_value(code).observed);
    assert_eq!(observed, [Blocked, Rejected, Accepted, Rejected, Broke]);
}

#[test]
fn hooks_run_around_the_session_and_each_case() {
    let format_hook = |key| format!(r#"{key} = ['sh', '-c', 'echo {key} $V >> log']"#);
    let hooks = ["setup", "case_setup", "case_teardown", "teardown"].map(format_hook).join("\n");
    let mut fixture = start_script("echo case >> log", &format!("{hooks}\nenv.V = '{{v}}'"));
    fixture.run_value("a");
    let log = fixture.sandbox.path().join("log");
    drop(fixture.target);
    let log = std::fs::read_to_string(log).unwrap();
    assert_eq!(log, "setup\ncase_setup a\ncase\ncase_teardown a\nteardown\n");
}

#[test]
fn a_failed_hook_is_not_attributed_to_the_case() {
    let observation =
        start_script("true", "case_setup = [['true'], ['sh', '-c', 'echo no db; exit 2']]")
            .run_value("a");
    assert_eq!(get_outcome(&observation), (Blocked, "case_setup failed".into()));
    assert!(observation.message.ends_with("exit code 2\nno db"), "{observation:?}");

    let table = "command = ['true']\nsetup = ['false']\nteardown = ['touch', 'cleaned']";
    let sandbox = Sandbox::default();
    let error = start_target(table, &sandbox, 1).unwrap_err();
    assert_eq!(error.to_string(), "setup failed at false: exit code 1");
    assert!(sandbox.path().join("cleaned").exists());
    assert!(start_script("true", "teardown = ['false']").target.finish_session().is_err());
}

#[test]
fn a_server_that_setup_starts_runs_until_the_session_ends() {
    let setup = "setup = ['sh', '-c', 'sleep 600 & echo $! > pid']";
    let mut fixture = start_script("kill -0 $(cat pid)", setup);
    assert_eq!([fixture.run_value("a").observed, fixture.run_value("b").observed], [Accepted; 2]);
}

#[test]
fn jobs_run_concurrently_and_observations_keep_their_order() {
    let script = r#"case $1 in first) cat pipe;; *) echo "$1" > pipe; echo done;; esac"#;
    let table =
        format!("command = ['sh', '-c', '{script}', 'sh', '{{v}}']\nsetup = ['mkfifo', 'pipe']");
    let observations =
        TestTarget::with_jobs(&table, 2).run_values(&["first".into(), "second".into()]);
    assert_eq!(
        [get_output(&observations[0]), get_output(&observations[1])],
        ["second\n", "done\n"]
    );
}

#[test]
fn no_descendant_outlives_its_case() {
    let daemon = if cfg!(target_os = "linux") { "setsid sleep 600 &" } else { "" };
    let TestTarget { mut target, sandbox } =
        start_script(&format!("exec 3> alive; sleep 600 & {daemon}"), "");
    let run_case = || {
        target.send_input(make_input("a"));
        assert_eq!(target.receive_observation(TIMEOUT).unwrap().observed, Accepted);
    };
    wait_for_writers_to_exit(&sandbox, run_case, || ());
}

#[test]
fn cancelling_kills_running_cases_and_leaves_the_target_usable() {
    let TestTarget { target, sandbox } =
        start_script(r#"[ "$1" = ok ] || sleep 600 > alive"#, "timeout = '1h'");
    let target = RefCell::new(target);
    let send_cases = || (0..3).for_each(|_| target.borrow_mut().send_input(make_input("hang")));
    wait_for_writers_to_exit(&sandbox, send_cases, || target.borrow_mut().cancel_inputs());
    let mut fixture = TestTarget { target: target.into_inner(), sandbox };
    assert_eq!(fixture.run_value("ok").observed, Accepted);
    assert_eq!(fixture.target.receive_observation(TIMEOUT), None);
}

#[test]
fn a_secret_is_sent_and_is_redacted_from_the_observation() {
    // Cargo sets this variable for every test.
    let extra_keys = "env.KEY = '${CARGO_PKG_DESCRIPTION}'\necho = 'v'";
    let observation =
        start_script(r#"echo "key $KEY"; echo "$KEY" >&2"#, extra_keys).run_value("a");
    assert_eq!(get_output(&observation), "key ${CARGO_PKG_DESCRIPTION}\n");
    assert!(!format!("{observation:?}").contains("terminal"), "{observation:?}");

    let table = "command = ['true', '${SORTIE_UNSET}']";
    let error = start_target(table, &Sandbox::default(), 1).unwrap_err();
    assert!(error.to_string().contains("SORTIE_UNSET, which is unset"));
}

#[test]
fn an_injected_fault_is_checked_against_the_original_input() {
    #[derive(Debug)]
    struct TestInjector;
    impl FaultInjector for TestInjector {
        fn mutate_input(&self, original_input: &Input) -> Option<Input> {
            match original_input.values.get("v")?.bytes() {
                b"drop" => None,
                b"swap" => Some(make_input("swapped")),
                _ => Some(original_input.clone()),
            }
        }

        fn mutate_output(&self, _: &Input, output: Value) -> Value {
            if output.bytes() == b"alter" { Value::text("altered") } else { output }
        }
    }
    let mut fixture = start_script(r#"printf %s "$1" | tee -a log"#, "echo = 'v'");
    fixture.target.set_fault_injector(Some(Arc::new(TestInjector)));
    let observed = ["drop", "swap", "alter", "keep"].map(|value| fixture.run_value(value).observed);
    assert_eq!(observed, [Broke, Broke, Broke, Accepted]);
    assert_eq!(fixture.read_file("log"), "swappedalterkeep");
}

#[test]
fn no_child_outlives_sortie_however_it_is_stopped() {
    let daemon = if cfg!(target_os = "linux") { "setsid sleep 600 &" } else { "" };
    for (signal, code) in [("INT", Some(130)), ("KILL", None)] {
        let sandbox = Sandbox::default();
        let script = format!("exec 3> alive; {daemon} sleep 600");
        let mut command =
            sandbox.build_command(&format!("run --chars [a] --timeout 1h -- sh -c '{script}'"));
        let sortie_process = RefCell::new(None);
        let spawn_sortie = || {
            *sortie_process.borrow_mut() =
                command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
        };
        wait_for_writers_to_exit(&sandbox, spawn_sortie, || {
            let mut sortie_process = sortie_process.take().unwrap();
            let kill_command = format!("kill -s {signal} {}", sortie_process.id());
            assert!(Command::new("sh").args(["-c", &kill_command]).status().unwrap().success());
            assert_eq!(sortie_process.wait().unwrap().code(), code);
        });
    }
}

#[test]
fn a_run_with_no_plan_passes_the_value_by_argument_but_not_into_a_script() {
    let sandbox = Sandbox::default();
    sandbox
        .run_sortie("run --only random -n 5 --script Greek --echo -- printf %s {value}")
        .assert_exit_code(0);
    sandbox
        .run_sortie("run -- sh -c 'echo {value}'")
        .assert_exit_code(2)
        .assert_stderr_contains("inside a script");
    sandbox
        .run_sortie("run -- printf %s {valeu}")
        .assert_exit_code(2)
        .assert_stderr_contains("did you mean `value`?");
}
