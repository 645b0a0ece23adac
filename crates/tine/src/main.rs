mod examples;

use tine_cli::Example;

fn main() -> std::process::ExitCode {
    tine_cli::main(examples::EXAMPLES)
}
