//! `--engine` and `--no-reduce`, and models that cannot be enumerated.

use serde_json::Value;

use crate::program::tine;

const SCHEDULER: &str = include_str!("../../../../benchmarks/models/sched.lts");

/// The first result or target of a command, given as one line.
fn first(line: &str, input: &str) -> Value {
    let args: Vec<_> = line.split(' ').chain(["--format", "json"]).collect();
    tine(&args, input).json()[if args[0] == "show" { "targets" } else { "results" }][0].take()
}

#[test]
fn a_small_model_goes_to_the_explicit_engine_unless_another_is_named() {
    for (flag, engine) in [("auto", "explicit"), ("explicit", "explicit"), ("symbolic", "symbolic")]
    {
        let size = first(&format!("show naive.lts --engine {flag}"), "");
        assert_eq!(
            [&size["states"], &size["transitions"], &size["engine"]],
            ["341", "930", engine]
        );
        let deadlock = first(&format!("check naive.lts --only deadlock --engine {flag}"), "");
        assert_eq!([&deadlock["verdict"], &deadlock["engine"]], ["violated", engine]);
        assert_eq!(deadlock["shortest"], engine == "explicit");
    }
}

#[test]
fn the_explicit_engine_visits_every_state_only_when_told_not_to_reduce() {
    let whole = first("check - -D N=14 --only deadlock --engine explicit --no-reduce", SCHEDULER);
    assert_eq!([&whole["states"], &whole["engine"]], ["344064", "explicit"]);
    let reduced = first("check - -D N=50 --only deadlock --engine explicit", SCHEDULER);
    assert_eq!([&reduced["verdict"], &reduced["engine"]], ["holds", "reduced"]);
}

#[test]
fn priority_is_left_to_the_explicit_engine() {
    let size = first("show - --engine symbolic", "P = (a -> P | b -> STOP). ||S = P << {a}.");
    assert_eq!([&size["states"], &size["engine"]], ["1", "explicit"]);
}

#[test]
fn asserts_are_proved_for_tables_too_large_to_enumerate() {
    let proofs = [
        "asymmetric.lts -D N=100 --property EXCLUSION",
        "asymmetric.lts -D N=100 --property NoSTARVATION",
        "asymmetric.lts -D N=30 --property NoLOCKOUT",
        "lehmann-rabin.lts -D N=30 --property SOME_EAT",
        "hygienic.lts -D N=12 --property EXCLUSION",
    ];
    for proof in proofs {
        let result = first(&format!("check {proof}"), "");
        assert_eq!([&result["verdict"], &result["engine"]], ["holds", "symbolic"], "{proof}");
    }
}

#[test]
fn starvation_in_a_large_table_comes_with_its_run() {
    let result = first("check naive.lts -D N=50 --property SOME_EAT", "");
    assert_eq!([&result["verdict"], &result["engine"]], ["violated", "symbolic"]);
    assert_eq!(result["trace"].as_array().unwrap().len(), 150);
}
