//! The `collab` program.

fn main() -> std::process::ExitCode {
    collab::main()
}
