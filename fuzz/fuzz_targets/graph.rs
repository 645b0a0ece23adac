//! Any text is refused, or is a graph whose nodes and conflicts read back the same.

#![no_main]

use tine_runtime::allocate::Graph;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(graph) = String::from_utf8_lossy(bytes).parse::<Graph>() else { return };
    let nodes = graph.clients().map(|name| format!("{name}\n"));
    let conflicts = graph.conflicts().map(|(a, b)| format!("{a} {b}\n"));
    let again: Graph = nodes.chain(conflicts).collect::<String>().parse().unwrap();
    assert!(again.clients().eq(graph.clients()) && again.conflicts().eq(graph.conflicts()));
});
