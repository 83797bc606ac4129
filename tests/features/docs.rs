//! Checks the exit codes of the commands, and the links, in the README and `docs/`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::sandbox::{CommandOutput, SORTIE, Sandbox};

fn get_repository_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn list_pages() -> Vec<PathBuf> {
    let paths = std::fs::read_dir(get_repository_root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([get_repository_root().join("README.md")])
        .collect()
}

/// Returns the lines of the `console` blocks in `page` that start with `$`, with continuation lines
/// joined.
fn extract_commands(page: &str) -> Vec<String> {
    let blocks = page
        .split("```console\n")
        .skip(1)
        .map(|remaining_text| remaining_text.split("```").next().unwrap().replace("\\\n", ""));
    blocks
        .flat_map(|block| {
            block
                .lines()
                .filter_map(|line| Some(line.strip_prefix("$ ")?.to_owned()))
                .collect::<Vec<_>>()
        })
        .collect()
}

fn run_page_commands(page: &Path) -> usize {
    let sandbox = Sandbox::default();
    assert!(
        Command::new("cp")
            .arg("-R")
            .arg(get_repository_root().join("sessions"))
            .arg(sandbox.path())
            .status()
            .unwrap()
            .success()
    );
    let _ = std::fs::remove_file(sandbox.get_store_path());
    let search_path = format!(
        "{}:{}",
        Path::new(SORTIE).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let commands = extract_commands(&std::fs::read_to_string(page).unwrap());
    for command_line in &commands {
        let expected_code = command_line
            .rsplit_once("# exit ")
            .map_or(0, |(_, expected_code)| expected_code.trim().parse().unwrap());
        let mut shell = Command::new("sh");
        shell.args(["-c", command_line]).current_dir(sandbox.path()).stdin(Stdio::null());
        let output = CommandOutput::from(
            shell
                .env("PATH", &search_path)
                .env("SORTIE_STORE", sandbox.get_store_path())
                .output()
                .unwrap(),
        );
        assert_eq!(
            output.code,
            Some(expected_code),
            "{}: {command_line}\n{}\n{}",
            page.display(),
            output.decode_stdout(),
            output.stderr
        );
    }
    commands.len()
}

#[test]
fn every_documented_command_exits_with_its_documented_code() {
    let pages = list_pages();
    let command_count: usize = std::thread::scope(|scope| {
        let threads: Vec<_> =
            pages.iter().map(|page| scope.spawn(|| run_page_commands(page))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    assert!(command_count > 30, "only {command_count} commands were found");
}

#[test]
fn every_link_in_the_docs_resolves_to_a_file() {
    let link_regex = regex::Regex::new(r"\]\(([\w./-]+)(#[\w-]+)?\)").unwrap();
    for page in list_pages() {
        for captures in link_regex.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            assert!(
                page.with_file_name(&captures[1]).exists(),
                "{} links to {}",
                page.display(),
                &captures[1]
            );
        }
    }
}
