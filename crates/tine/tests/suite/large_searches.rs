//! Searches that cannot visit every state: symmetry, deep faults, and what an unknown verdict says.

use serde_json::json;

use crate::checking::check;
use crate::program::tine;

const RAFT: &str = include_str!("../../../../benchmarks/models/raft.lts");
const LADDER: &str = "
    P = C[0], C[i:0..9] = (up -> C[i+1] | down -> C[0]), C[10] = STOP.
    assert LOW = []!(up && X up && X X up)
    assert BUSY = []<>{up, down}
    progress UP = {up}";

#[test]
fn a_limit_on_depth_finds_what_lies_within_it_and_leaves_the_rest_unknown() {
    let verdicts = |depth: &str, engine| {
        let ran = check(LADDER, &["--max-depth", depth, "--engine", engine, "--format", "json"]);
        let results = ran.json()["results"].as_array().unwrap().clone();
        let told = results.iter().filter(|it| it["kind"] != "error");
        (ran.code, json!(Vec::from_iter(told.map(|it| [&it["verdict"], &it["safe_depth"]]))))
    };
    for engine in ["auto", "explicit", "symbolic"] {
        let (open, bad) = (json!(["unknown", null]), json!(["violated", null]));
        assert_eq!(verdicts("2", engine), (3, json!([["unknown", 2], open, ["unknown", 2], open])));
        assert_eq!(verdicts("9", engine), (1, json!([["unknown", 9], open, bad, open])));
        assert_eq!(verdicts("10", engine), (1, json!([bad, bad, bad, bad])));
    }
    let ran = check("P = (a -> b -> P).", &["--max-depth", "1"]);
    assert_eq!(ran.code, 0, "{ran:?}");
}

#[test]
fn a_property_hides_no_fault_within_the_limit_on_depth() {
    let system = "P = (bad -> b -> STOP | go -> L[0]), L[n:0..9] = (t -> L[(n+1)%10]).";
    for (properties, fault) in [
        ("property Q = STOP + {bad}. ||S = (P || Q).", "FAIL  deadlock after 2 steps"),
        ("property Q = (own -> Q). ||S = (P || Q).", "FAIL  deadlock after 2 steps"),
        (
            "property Q = STOP + {bad}. property R = STOP + {b}. ||S = (P || Q || R).",
            "FAIL  property R after 2",
        ),
    ] {
        let ran = check(&format!("{system} {properties}"), &["--max-depth", "5"]);
        assert!(ran.out.contains(fault), "{ran:?}");
    }
}

#[test]
fn unknown_says_how_far_the_search_got_and_what_might_help() {
    let ran = check(LADDER, &["--max-depth", "4", "--only", "deadlock"]);
    let said =
        "deadlock: unknown, the limit on depth is 4; no violation within 4 steps, after 6 states";
    assert!(ran.out.contains(said) && ran.out.contains("help: allow a greater depth"), "{ran:?}");

    let wide = ["-D", "N=200", "--only", "deadlock", "--engine", "explicit", "--no-reduce"];
    let ran =
        tine(&[&["check", "asymmetric.lts", "--max-memory", "100MB"], &wide[..]].concat(), "");
    assert!(ran.out.contains("out of memory; no violation within"), "{ran:?}");
    assert!(ran.out.contains("more memory would add little depth"), "{ran:?}");
}

#[test]
fn interchangeable_processes_are_searched_once_and_counted_in_full() {
    // Each write depends on every other, so only symmetry can shrink the search.
    let model = "
        WRITER = (write -> a -> b -> c -> d -> WRITER).
        LAST = BY[0], BY[i:0..20] = (w[j:1..20].{write, a, b, c, d} -> BY[j]).
        ||S = (w[1..20]:WRITER || LAST) << {w[1..20].{write, a, b, c, d}}.";
    let ran = check(model, &["--only", "deadlock", "--engine", "explicit", "--format", "json"]);
    let states = 20 * 5u64.pow(20) + 1;
    let found = &ran.json()["results"][0];
    assert_eq!((&found["verdict"], &found["engine"]), (&json!("holds"), &json!("explicit")));
    assert_eq!(found["states"], states.to_string());
    assert_eq!(found["transitions"], (20 * states).to_string());
}

#[test]
fn two_leaders_among_five_nodes_are_found() {
    let flags = ["-D", "N=5", "-D", "Bug=1", "--property", "ONE_LEADER", "--format", "json"];
    let report = check(RAFT, &flags).json();
    let trace = report["results"][0]["trace"].as_array().unwrap();
    let leaders = trace.iter().filter(|step| step.as_str().unwrap().starts_with("lead."));
    assert!(leaders.count() >= 2 && trace.len() < 40, "{trace:?}");
}
