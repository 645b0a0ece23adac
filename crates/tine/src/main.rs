mod examples;

use tine_cli::Example;

#[global_allocator]
static ALLOCATOR: tine_host::ExitOnRefusal = tine_host::ExitOnRefusal;

fn main() -> std::process::ExitCode {
    tine_cli::main(examples::EXAMPLES)
}
