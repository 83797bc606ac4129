//! Runs the benchmarks and their peers, and prints a Markdown table. Arguments select groups by
//! name.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod combine;
mod decode;
mod generate;
pub mod measure;
mod store;
mod targets;
mod tui;

use measure::Row;

type BenchmarkGroup = (&'static str, fn() -> Vec<Row>);

const GROUPS: &[BenchmarkGroup] = &[
    ("generate", generate::run_benchmarks),
    ("decode", decode::run_benchmarks),
    ("targets", targets::run_benchmarks),
    ("tui", tui::run_benchmarks),
    ("store", store::run_benchmarks),
    ("combine", combine::run_benchmarks),
];

fn main() {
    let selected_groups: Vec<String> =
        std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    println!("| Job | sortie | Peer | Target | Met |\n|---|---|---|---|---|");
    for (name, run_benchmarks) in GROUPS {
        if selected_groups.is_empty()
            || selected_groups.iter().any(|selected_group| selected_group == name)
        {
            for Row { job, sortie, peer, target, meets_target } in run_benchmarks() {
                println!(
                    "| {job} | {sortie} | {peer} | {target} | {} |",
                    if meets_target { "yes" } else { "no" }
                );
            }
        }
    }
}
