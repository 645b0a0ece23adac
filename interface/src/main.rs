//! Prints one line for each public item in a file of rustdoc's JSON.

use std::error::Error;
use std::io::{self, Write};

fn main() -> Result<(), Box<dyn Error>> {
    let json = std::env::args_os().nth(1).ok_or("name a file of rustdoc's JSON")?;
    let items = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    // These auto traits are the compiler's own, and differ between its versions.
    let is_stable = |line: &String| !line.contains("::Freeze ") && !line.contains("::UnsafeUnpin ");
    for line in items.items().map(ToString::to_string).filter(is_stable) {
        writeln!(io::stdout(), "{line}")?;
    }
    Ok(())
}
