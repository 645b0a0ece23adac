fn main() -> std::process::ExitCode {
    tine::cli::main()
}
