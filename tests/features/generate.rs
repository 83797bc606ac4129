//! Tests of `sortie gen`.

use std::io::Read;
use std::process::Stdio;

use itertools::Itertools;

use crate::sandbox::Sandbox;

const SIGN_UP_PLAN: &str = r#"
name = "signup"
constraints = ['os != "Solaris" || client == "web"']

[fields.name.partitions]
word = { text = { chars = "[a-z]", length = "1..8" }, static = ["O'Brien"] }
too_long = { text = { chars = "[a-z]", length = "41..50" }, expect = "reject" }

[fields.age.partitions]
adult = { number = { min = 18, max = 120 } }
minor = { number = { min = 0, max = 17 }, expect = "reject" }

[fields.os]
choices = ["Windows", "Linux", "Solaris"]

[fields.client]
choices = ["gui", "web"]

[fields.browser]
choices = ["Firefox", "Edge"]
when = 'client == "web"'
"#;

fn create_sandbox_with_plan(plan: &str) -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write_file("plan.toml", plan);
    sandbox
}

fn run_and_collect_lines(sandbox: &Sandbox, command_line: &str) -> Vec<String> {
    sandbox
        .run_sortie(command_line)
        .assert_exit_code(0)
        .decode_stdout()
        .lines()
        .map(String::from)
        .collect()
}

#[test]
fn the_printed_seed_reproduces_the_data_and_no_file_is_created() {
    let sandbox = Sandbox::default();
    let first_output = sandbox.run_sortie("gen -n 5").assert_exit_code(0);
    let seed = first_output.stderr.trim().strip_prefix("seed ").unwrap();
    assert_eq!(
        sandbox.run_sortie(&format!("gen -n 5 --seed {seed}")).assert_exit_code(0).stdout,
        first_output.stdout
    );
    assert_eq!(std::fs::read_dir(sandbox.path()).unwrap().count(), 0);
}

#[test]
fn the_command_and_the_library_generate_the_same_string() {
    assert_eq!(
        run_and_collect_lines(&Sandbox::default(), "gen --seed 7"),
        [sortie::generate::text(7).unwrap()]
    );
}

#[test]
fn a_seed_with_an_offset_starts_at_that_index() {
    let sandbox = create_sandbox_with_plan(SIGN_UP_PLAN);
    for source in ["--script Greek", "plan.toml"] {
        let all_lines = run_and_collect_lines(&sandbox, &format!("gen {source} -n 20 --seed 7"));
        assert_eq!(
            run_and_collect_lines(&sandbox, &format!("gen {source} -n 7 --seed 7@13")),
            all_lines[13..]
        );
    }
}

#[test]
fn a_countable_plan_generates_each_value_once() {
    let sandbox = create_sandbox_with_plan(
        "name = 'font'\n[fields.size.partitions]\n\
         valid = { number = { min = 1, max = 1638, step = 0.5 } }\n\
         huge = { number = { min = 1639, max = 9999 }, expect = 'reject' }",
    );
    let doubled_sizes = run_and_collect_lines(&sandbox, "gen plan.toml -n 3275")
        .into_iter()
        .map(|size| (size.parse::<f64>().unwrap() * 2.0) as u32);
    assert!(doubled_sizes.sorted().eq(2..=3276));
}

#[test]
fn every_row_of_a_plan_is_a_valid_record() {
    let rows = create_sandbox_with_plan(SIGN_UP_PLAN)
        .run_sortie("gen plan.toml -n 300 --seed 1")
        .assert_exit_code(0)
        .parse_json_lines();
    for row in &rows {
        assert!(
            row["name"].as_str().unwrap().len() <= 8 && row["age"].as_u64().unwrap() >= 18,
            "{row}"
        );
        assert!(row["os"] != "Solaris" || row["client"] == "web", "{row}");
        assert_eq!(row["browser"].is_null(), row["client"] == "gui", "{row}");
    }
    let configurations =
        rows.iter().map(|row| format!("{} {} {}", row["os"], row["client"], row["browser"]));
    assert_eq!(configurations.unique().count(), 8);
}

#[test]
fn a_selected_partition_generates_its_own_cases_in_order() {
    let rows = create_sandbox_with_plan(SIGN_UP_PLAN)
        .run_sortie("gen plan.toml -n 18 --seed 7 --partition age.minor,too_long,Edge")
        .assert_exit_code(0)
        .parse_json_lines();
    let plan = sortie::plan::Plan::parse(SIGN_UP_PLAN, "plan.toml", ".".as_ref()).unwrap();
    let mut sampler = plan.partitions[plan.partitions.find_index("age.minor").unwrap()]
        .domain
        .dealer(7, "age.minor");
    for (index, row) in (0..18).zip_eq(rows) {
        assert_eq!(row["age"].to_string().as_bytes(), sampler.draw(index).unwrap().value.bytes());
        assert!(
            row["name"].as_str().unwrap().len() > 40
                && row["browser"] == "Edge"
                && row["client"] == "web"
        );
    }
}

#[test]
fn unknown_or_mutually_exclusive_partitions_are_rejected() {
    let sandbox = create_sandbox_with_plan(SIGN_UP_PLAN);
    sandbox
        .run_sortie("gen plan.toml --partition age.minr")
        .assert_exit_code(2)
        .assert_stderr_contains("did you mean `age.minor`?");
    sandbox
        .run_sortie("gen plan.toml --partition Solaris,gui")
        .assert_exit_code(2)
        .assert_stderr_contains("no row has the selected partitions");
    sandbox
        .run_sortie("gen plan.toml --length 3")
        .assert_exit_code(2)
        .assert_stderr_contains("cannot be used with");
}

#[test]
fn a_unique_field_never_repeats_and_exhaustion_is_an_error() {
    let sandbox = create_sandbox_with_plan(
        "name = 'u'\n[fields.id]\nunique = true\npartitions.a = { text = { chars = '[ab]', length = '1..3' } }",
    );
    assert!(run_and_collect_lines(&sandbox, "gen plan.toml -n 14 --seed 1").iter().all_unique());
    sandbox
        .run_sortie("gen plan.toml -n 15 --seed 1")
        .assert_exit_code(2)
        .assert_stderr_contains("run out of values after 14");
}

#[test]
fn rows_satisfy_the_conditions_of_the_plan() {
    let sandbox = create_sandbox_with_plan(
        "name = 'span'\nconditions = 'from < to'\n\
         fields.from.partitions.any = { number = { min = 1, max = 50 } }\n\
         fields.to.partitions.any = { number = { min = 1, max = 50 } }",
    );
    let rows =
        sandbox.run_sortie("gen plan.toml -n 100 --seed 1").assert_exit_code(0).parse_json_lines();
    assert!(rows.len() == 100 && rows.iter().all(|row| row["from"].as_u64() < row["to"].as_u64()));
}

#[test]
fn the_only_flag_selects_boundary_or_static_values() {
    let sandbox = create_sandbox_with_plan(SIGN_UP_PLAN);
    let rows = sandbox
        .run_sortie("gen plan.toml --only boundary --partition minor")
        .assert_exit_code(0)
        .parse_json_lines();
    assert_eq!(
        rows.iter().take(4).map(|row| row["age"].to_string()).collect_vec(),
        ["0", "17", "1", "16"]
    );
    assert_eq!(
        sandbox.run_sortie("gen plan.toml --only static").assert_exit_code(0).parse_json()["name"],
        "O'Brien"
    );
    assert!(
        run_and_collect_lines(&sandbox, "gen --only boundary --script ascii")
            .contains(&"a%41a".to_owned())
    );
}

#[test]
fn every_format_encodes_the_same_values() {
    let sandbox = Sandbox::default();
    let generate_rows_in_format = |format| {
        sandbox
            .run_sortie(&format!(
                r#"gen -n 50 --seed 3 --chars '[a,"\r\n\t =é]' --length 0..6 --format {format}"#
            ))
            .assert_exit_code(0)
    };
    let values = generate_rows_in_format("jsonl")
        .parse_json_lines()
        .iter()
        .map(|row| row["value"].as_str().unwrap().to_owned())
        .collect_vec();
    assert_eq!(
        generate_rows_in_format("nul").decode_stdout().split_terminator('\0').collect_vec(),
        values
    );
    let csv = generate_rows_in_format("csv").stdout;
    let cells =
        csv::Reader::from_reader(&csv[..]).into_records().map(|row| row.unwrap()[0].to_owned());
    assert_eq!(cells.collect_vec(), values);
}

#[test]
fn ill_formed_text_is_hex_in_json_and_raw_elsewhere() {
    let sandbox =
        create_sandbox_with_plan("name = 'm'\nfields.bad.partitions.any = { malformed = {} }");
    let json = sandbox.run_sortie("gen plan.toml --seed 1 --json").assert_exit_code(0).parse_json();
    let raw_bytes = sandbox.run_sortie("gen plan.toml --seed 1").assert_exit_code(0).stdout;
    assert_eq!(hex::encode(raw_bytes), format!("{}0a", json["bad"]["hex"].as_str().unwrap()));
    sandbox
        .run_sortie("gen plan.toml -o out.xlsx")
        .assert_exit_code(2)
        .assert_stderr_contains("not UTF-8");
}

#[test]
fn a_value_that_a_format_cannot_represent_is_an_error_that_suggests_jsonl() {
    let sandbox = Sandbox::default();
    for flags in [
        r"--chars '[\n]'",
        r"--chars '[\x00]' --format nul",
        "--length 40000 --format xlsx",
        r"--chars '[\uFFFF]' --format xlsx",
    ] {
        sandbox
            .run_sortie(&format!("gen {flags}"))
            .assert_exit_code(2)
            .assert_stderr_contains("cannot represent")
            .assert_stderr_contains("--format jsonl");
    }
}

#[test]
fn the_file_extension_selects_the_format() {
    let sandbox = create_sandbox_with_plan(SIGN_UP_PLAN);
    for (file, expected_prefix) in
        [("out.CSV", "name,age,os,client,browser\n"), ("out.xlsx", "PK"), ("out.txt", "{\"name\":")]
    {
        assert!(
            sandbox
                .run_sortie(&format!("gen plan.toml -n 3 -o {file}"))
                .assert_exit_code(0)
                .stdout
                .is_empty()
        );
        assert!(
            std::fs::read(sandbox.path().join(file))
                .unwrap()
                .starts_with(expected_prefix.as_bytes()),
            "{file}"
        );
    }
    sandbox
        .run_sortie("gen -o missing/out.csv")
        .assert_exit_code(2)
        .assert_stderr_contains("cannot write missing/out.csv");
}

#[test]
fn the_list_includes_every_kind_of_name_and_the_reasons_for_problem_values() {
    let sandbox = Sandbox::default();
    let list = sandbox.run_sortie("gen --list").assert_exit_code(0).decode_stdout();
    for expected_name in [
        "Cherokee",
        "Cher",
        "south-asian",
        "Basic Latin",
        "Lu",
        "sjis-5c",
        "windows-1252",
        "byte order mark",
    ] {
        assert!(list.contains(expected_name), "{expected_name}");
    }
    let entries =
        sandbox.run_sortie("gen --list catalogue --json").assert_exit_code(0).parse_json_lines();
    assert!(
        entries.iter().any(|entry| entry["value"] == "\0" && entry["why"] == "ends a string in C")
    );
}

#[test]
fn generation_exits_0_without_a_message_when_stdout_is_closed() {
    for format in ["lines", "jsonl", "csv"] {
        let mut command = Sandbox::default().build_command(&format!(
            "gen -n 1000000000000 --seed 1 --script Greek --format {format}"
        ));
        let mut child =
            command.current_dir("/").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
fn terminal_output_is_escaped_and_xlsx_is_rejected() {
    let run_gen_on_terminal = |format: &str| {
        let pty =
            portable_pty::native_pty_system().openpty(portable_pty::PtySize::default()).unwrap();
        let mut command = portable_pty::CommandBuilder::new(crate::sandbox::SORTIE);
        command.args([
            "gen", "--seed", "1", "--chars", r"[\x1B]", "--length", "2", "--format", format,
        ]);
        let mut child = pty.slave.spawn_command(command).unwrap();
        drop(pty.slave);
        let mut terminal_output = String::new();
        pty.master.try_clone_reader().unwrap().read_to_string(&mut terminal_output).unwrap();
        (child.wait().unwrap().exit_code(), terminal_output)
    };
    for format in ["lines", "nul", "csv"] {
        assert!(run_gen_on_terminal(format).1.ends_with("\\u{1B}\\u{1B}\r\n"), "{format}");
    }
    assert_eq!(run_gen_on_terminal("xlsx").0, 2);
}
