//! The entry point of the `sortie` executable.

fn main() -> std::process::ExitCode {
    sortie::cli::main()
}
