//! The `al` program.

fn main() -> std::process::ExitCode {
    al_cli::main(std::env::args_os()).into()
}
