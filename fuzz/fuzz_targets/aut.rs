//! Any text is refused, or is an LTS that reads back the same once it is written.

#![no_main]

use tine_lts::{Lts, aut};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(lts) = aut::read(&String::from_utf8_lossy(bytes)) else { return };
    let again = aut::read(&aut::display(&lts).to_string()).unwrap();
    let shape = |Lts { graph, .. }: &Lts| {
        (graph.state_count(), graph.all_edges().len(), graph.end().is_some(), graph.can_fail())
    };
    assert_eq!(shape(&again), shape(&lts));
});
