//! The models that ship inside the program. `tine-wasm` includes this file too.

use super::Example;

macro_rules! examples {
    ($($name:literal: $summary:literal,)*) => {
        &[$(Example {
            name: $name,
            summary: $summary,
            text: include_str!(concat!("../models/", $name, ".lts")),
        }),*]
    };
}

pub(crate) const EXAMPLES: &[Example] = examples! {
    "naive": "philosophers who all take the right fork first, and deadlock",
    "asymmetric": "odd and even philosophers take their forks in opposite orders",
    "asymmetric-queued": "the same, with a queue at each fork",
    "lehmann-rabin": "philosophers who toss a coin for the first fork",
    "lehmann-rabin-keep": "the same, but they keep the first fork, and deadlock",
    "lehmann-rabin-keep-polling": "they keep it and poll for the second: no deadlock, no meals",
    "courteous": "Lehmann and Rabin's philosophers, who give way to a hungry neighbour",
    "hygienic": "Chandy and Misra's clean and dirty forks",
    "hygienic-cyclic": "the same, started with a cycle of precedence",
    "hygienic-timeout": "the same as the allocator library runs them, with time-outs",
    "buffer": "a bounded buffer, and a chain of cells that behaves like it",
    "tuple-space": "a Linda tuple space that counts tuples by tag",
    "supervisor-worker-deadlock": "a supervisor and workers whose stop rule deadlocks",
    "supervisor-worker": "a supervisor and workers that stop on a stop task",
    "leased-farm": "the farm that tine runs: leases, deaths, retries, and one outcome a task",
    "raft": "Raft's election and log replication, with invariants on the nodes' states",
    "two-phase-commit": "atomic commitment, which ends only if the coordinator recovers",
    "fenced-lease": "a lease that can expire, and the fencing tokens that make it safe",
};
