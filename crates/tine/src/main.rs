mod examples;

use tine_cli::Example;

#[global_allocator]
static ALLOCATOR: tine_host::Allocator = tine_host::Allocator;

fn main() -> std::process::ExitCode {
    tine_cli::main(examples::EXAMPLES)
}
