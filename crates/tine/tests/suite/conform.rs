//! `tine conform` and its library call.

use serde_json::{Value, json};
use tine::{Conform, Model};

use crate::program::{MODELS, command, tine};

const LOCK: &str = "
USER = (acquire -> enter -> leave -> release -> USER).
LOCK = (acquire -> release -> LOCK).
||SYS = ({a, b}:USER || {a, b}::LOCK).
";
const HEADER: &str = "{\"trace\":1}\n";

fn result(conform: Conform, model: &str, trace: &str) -> Value {
    let conformance = conform.run(&Model::new("m.lts", model), trace.as_bytes());
    let mut report: Value = serde_json::from_str(&conformance.to_json()).unwrap();
    match conformance.has_errors() {
        true => report["diagnostics"][0]["message"].take(),
        false => report["results"][0].take(),
    }
}

fn outcome(conform: Conform, model: &str, labels: &str) -> Value {
    let result = result(conform, model, &labels.replace(' ', "\n"));
    result.get("outcome").cloned().unwrap_or(result)
}

#[test]
fn a_rejection_names_the_event_the_refuser_its_line_and_what_was_allowed() {
    let result = result(Conform::new(), LOCK, "a.acquire\n\nb.acquire\n");
    assert_eq!(result["verdict"], "violated");
    assert_eq!(result["event"], json!({"seq": 2, "line": 3, "action": "b.acquire", "by": null}));
    assert_eq!(result["allowed"], json!(["a.enter"]));
    let refuser = json!({
        "process": "LOCK", "state": "LOCK", "line": 3,
        "source": "LOCK = (acquire -> release -> LOCK).", "allowed": ["a.release", "b.release"],
    });
    assert_eq!(result["refusers"], json!([refuser]));
}

#[test]
fn priority_refuses_too() {
    let result = result(Conform::new(), "P = (a -> P | b -> P). ||S = P << {a}.", "a\nb");
    assert_eq!((&result["outcome"], &result["yields_to"]), (&json!("rejected"), &json!("a")));
}

#[test]
fn an_empty_gapped_or_truncated_trace_never_passes_as_a_whole_run() {
    let event = |seq: u64, action: &str| {
        format!("{}\n", json!({"seq": seq, "act": format!("phil.1.{action}")}))
    };
    let trailer = |events: u64| format!("{}\n", json!({"end": true, "events": events}));
    let (think, sit) = (event(1, "think"), event(2, "sitdown"));
    let cases = [
        ([HEADER, &think, &sit, &trailer(2)].concat(), 0, "whole-run"),
        (String::new(), 3, "empty"),
        ([HEADER, &trailer(0)].concat(), 3, "empty"),
        ([HEADER, &think, &sit].concat(), 3, "truncated"),
        ([HEADER, &think, &sit[..12]].concat(), 3, "truncated"),
        ([HEADER, &think, &trailer(2)].concat(), 3, "gap"),
        ([HEADER, &sit, &trailer(2)].concat(), 3, "gap"),
        ([HEADER, &think, &think, &sit, &trailer(2)].concat(), 3, "gap"),
        ("phil.1.think\ntau\nphil[1].sitdown".into(), 0, "prefix"),
    ];
    for (trace, code, outcome) in cases {
        let ran = tine(&["conform", "naive.lts", "-", "--format", "json"], &trace);
        assert_eq!(
            (ran.code, &ran.json()["results"][0]["outcome"]),
            (code, &json!(outcome)),
            "{trace}"
        );
    }
    assert_eq!(tine(&["conform", "naive.lts", "-", "--prefix"], [HEADER, &think].concat()).code, 0);
    assert_eq!(tine(&["conform", "naive.lts", "-", "--prefix"], [HEADER, &sit].concat()).code, 3);
}

#[test]
fn properties_and_safety_asserts_are_monitors() {
    let model = "
        P = (a -> P | b -> P | c -> P | d -> ERROR).
        property TURNS = (a -> b -> TURNS).
        ||S = (P || TURNS). Z = (z -> Z). ||OTHER = (Z).
        assert NO_TWO_CS = [](c -> X !c)
        assert LIVE = []<>a
        assert ELSEWHERE = []z";
    let conform = || Conform::new().target("S");
    let violated = |labels: &str| {
        let mut result = result(conform(), model, &labels.replace(' ', "\n"));
        assert_eq!(result["event"]["seq"], labels.split(' ').count());
        ["kind", "property", "line"].map(|key| result["violations"][0][key].take())
    };
    assert_eq!(violated("a b b"), [json!("error"), json!("TURNS"), json!(3)]);
    assert_eq!(violated("c a c c"), [json!("assert"), json!("NO_TWO_CS"), json!(5)]);
    assert_eq!(violated("a d"), [json!("error"), Value::Null, json!(2)]);
    let quiet = conform().run(&Model::new("m.lts", model), "a".as_bytes());
    assert_eq!(Vec::from_iter(quiet.notes()), ["no finite run can settle LIVE"]);
    assert_eq!(quiet.diagnostics()[0].code(), "unchecked-assert");
    assert_eq!(outcome(conform().asserts(["TURNS"]), model, "b"), "violation");
    assert_eq!(outcome(conform().asserts([""; 0]), model, "c c"), "prefix");
    assert_eq!(outcome(conform().asserts(["ELSEWHERE"]), model, "a"), "violation");
    assert!(
        outcome(conform().asserts(["LIVE"]), model, "a")
            .as_str()
            .unwrap()
            .contains("no safety assert")
    );
}

#[test]
fn a_violation_on_only_some_of_the_runs_that_fit_is_unknown() {
    let model = "P = (good -> a -> ok -> P | bad -> a -> ko -> P). assert GOOD = []!bad";
    let conform = || Conform::new().unobserved("{good, bad}");
    assert_eq!(outcome(conform(), model, "a"), "possible-violation");
    assert_eq!(outcome(conform(), model, "a ok"), "prefix");
    assert_eq!(outcome(conform(), model, "a ko"), "violation");
}

#[test]
fn what_is_observed_is_declared_and_never_inferred() {
    let entries = "a.enter a.leave b.enter";
    assert_eq!(outcome(Conform::new(), LOCK, entries), "rejected");
    let conform = || Conform::new().observed("{a,b}.{enter,leave}");
    assert_eq!(outcome(conform(), LOCK, entries), "prefix");
    assert_eq!(outcome(conform(), LOCK, "a.enter b.enter"), "rejected");
    assert_eq!(outcome(conform(), LOCK, "a.acquire"), "empty");

    let with_header = |header: Value, action: &str| {
        let trace =
            format!("{header}\n{}\n{}", json!({"act": action}), json!({"end": true, "events": 1}));
        result(Conform::new(), LOCK, &trace)
    };
    assert_eq!(
        with_header(json!({"trace": 1, "observed": "{a,b}.enter"}), "b.enter")["outcome"],
        "whole-run"
    );
    assert_eq!(
        with_header(json!({"trace": 1, "unobserved": "a.acquire"}), "a.enter")["outcome"],
        "whole-run"
    );
    let contradiction = with_header(json!({"trace": 1, "observed": "a"}), "b.acquire");
    assert!(contradiction.as_str().unwrap().starts_with("line 2: the header says"));
    let malformed = with_header(json!({"trace": 1, "observed": "{a"}), "a.acquire");
    assert!(malformed.as_str().unwrap().starts_with("line 1: the header's \"observed\""));
}

#[test]
fn a_label_that_the_model_lacks_is_an_error_unless_it_is_ignored() {
    let message = outcome(Conform::new(), LOCK, "a.acquire a.entr");
    assert!(
        message
            .as_str()
            .unwrap()
            .starts_with("line 2: the model has no action `a.entr` (the nearest is `a.enter`)")
    );
    assert_eq!(
        outcome(Conform::new().ignore("log").ignore("GC-PAUSE"), LOCK, "log.1 GC-PAUSE a.acquire"),
        "prefix"
    );
    assert!(
        outcome(Conform::new().unobserved("a.entr"), LOCK, "a.acquire")
            .as_str()
            .unwrap()
            .contains("no action")
    );
}

#[test]
fn too_many_states_are_unknown() {
    let args = [
        "conform",
        "hygienic.lts",
        "-",
        "-D",
        "N=9",
        "--observed",
        "phil[1..N].eat",
        "--max-states",
        "1000",
    ];
    let ran = tine(&args, "phil.1.eat");
    assert_eq!(ran.code, 3);
    assert!(ran.out.contains("unknown: more than 1000 states"), "{ran:?}");
}

#[test]
fn a_trace_may_be_saved_in_any_usual_way() {
    let clean = "phil.1.think\nphil.1.sitdown\nphil.1.eat\n";
    let utf16: Vec<_> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{feff}{}", clean.trim()),
    ];
    let expected = tine(&["conform", "naive.lts", "-"], clean);
    assert_eq!(expected.code, 1);
    for saved in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(tine(&["conform", "naive.lts", "-"], saved).out, expected.out);
    }
}

#[test]
fn bad_input_is_an_error_and_json_is_still_json() {
    let cases: [(&[&str], &str); 5] = [
        (&["naive.lts", "missing.jsonl"], "cannot read it"),
        (&["missing.lts", "-"], "cannot read it"),
        (&["-", "-"], "cannot both"),
        (&["naive.lts", "-", "--target", "NOBODY"], "NOBODY"),
        (&["naive.lts", "-"], "format version 9"),
    ];
    for (args, expected) in cases {
        let ran = tine(&[&["conform", "--format", "json"], args].concat(), "{\"trace\":9}\n");
        assert_eq!(ran.code, 2);
        assert!(
            ran.json()["diagnostics"][0]["message"].as_str().unwrap().contains(expected),
            "{ran:?}"
        );
    }
}

#[test]
fn it_answers_while_the_run_is_still_going() {
    use std::io::Write;
    use std::process::Stdio;
    let mut command = command(&["conform", "naive.lts", "-"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut still_open = child.stdin.take().unwrap();
    still_open.write_all(b"phil.1.think\nphil.1.eat\n").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_counterexample_is_a_trace() {
    let report =
        tine(&["check", "lehmann-rabin-keep.lts", "--only", "deadlock", "--format", "json"], "")
            .json();
    let labels: Vec<String> =
        serde_json::from_value(report["results"][0]["trace"].clone()).unwrap();
    assert!(labels.contains(&"tau".to_owned()));
    assert_eq!(tine(&["conform", "lehmann-rabin-keep.lts", "-"], labels.join("\n")).code, 0);
}

#[test]
fn the_manual_shows_what_is_printed() {
    let page =
        |name: &str| std::fs::read_to_string(format!("{MODELS}/../../../docs/{name}.md")).unwrap();
    let dine =
        "demo dine --algorithm courteous -n 5 --meals 20 --schedule random --seed 1 --record -";
    let run = tine(&dine.split(' ').collect::<Vec<_>>(), "").out;
    let clash = "1.think 1.sitdown 1.right.get 3.think 3.sitdown 3.right.get 3.left.get";
    let clash: String = clash.split(' ').map(|label| format!("phil.{label}\n")).collect();
    for ran in [
        tine(&["conform", "courteous.lts", "-", "-D", "N=5"], run),
        tine(&["conform", "naive.lts", "-"], clash),
    ] {
        assert!(page("conformance").contains(&format!("```text\n{}```", ran.out)), "{ran:?}");
    }
    let format = page("trace-format");
    let example = format.split("```").nth(1).unwrap().trim_start_matches("json");
    assert!(tine(&["conform", "naive.lts", "-"], example).out.contains("the whole run conforms"));
}

#[test]
fn an_assert_with_a_misspelt_action_is_monitored_as_it_is_checked() {
    let model = "P = (a -> b -> P). fluent F = <{b, typo}, a> assert NB = []!F";
    let conformance = Conform::new().run(&Model::new("m.lts", model), "a\nb".as_bytes());
    assert_eq!(conformance.failed_event(), Some(2));
    assert_eq!(conformance.diagnostics()[0].code(), "foreign-action");
}

#[test]
fn no_run_conforms_to_a_model_that_starts_in_error() {
    let found = result(Conform::new(), "P = ERROR. Q = (a -> b -> Q). ||S = (P || Q).", "a\nb");
    assert_eq!(
        (&found["verdict"], &found["violations"][0]["process"]),
        (&json!("violated"), &json!("P"))
    );
}

#[test]
fn a_limit_ends_an_endless_trace_that_is_passed_over() {
    struct Noise(std::iter::Cycle<std::str::Bytes<'static>>);
    impl std::io::Read for Noise {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            buffer.fill_with(|| self.0.next().unwrap());
            Ok(buffer.len())
        }
    }
    let limits = tine::Limits::new().timeout(std::time::Duration::from_millis(300));
    let conformance = Conform::new()
        .limits(limits)
        .run(&Model::new("m.lts", LOCK), Noise("tau\n".bytes().cycle()));
    assert!(conformance.to_string().contains("unknown: out of time"), "{conformance}");
}

#[cfg(unix)]
#[test]
fn a_limit_or_ctrl_c_ends_the_wait_for_a_silent_writer() {
    use crate::background::{Background, eventually};
    for (flag, reason) in [("--timeout=0.5", "out of time"), ("--prefix", "interrupted")] {
        let mut run = Background::start(&["conform", "naive.lts", "-", flag]);
        if reason == "interrupted" {
            // More than a pipe holds, so it is reading, and has its handler, once this is written.
            run.write(&format!("phil.1.think\n{}", "\n".repeat(1 << 20)));
            run.signal(rustix::process::Signal::INT);
        }
        eventually(|| run.has_ended());
        let ran = run.finish();
        assert!(ran.code == 3 && ran.out.contains(reason), "{ran:?}");
    }
}

#[test]
fn a_counterexample_may_be_pasted_as_it_was_printed() {
    let model = "lehmann-rabin-keep.lts";
    let printed = |format| tine(&["check", model, "--only", "deadlock", "--format", format], "");
    let steps = printed("json").json()["results"][0]["trace"].as_array().unwrap().clone();
    let events = steps.iter().filter(|&step| step != "tau").count().to_string();
    for format in ["text", "json"] {
        let ran = tine(&["conform", model, "-", "--format", "json"], printed(format).out);
        assert_eq!((ran.code, &ran.json()["results"][0]["events"]), (0, &json!(events)));
    }
    let ltsa =
        result(Conform::new(), LOCK, "Trace to DEADLOCK:\n\ta.acquire\n\tb.acquire\nAnalysed");
    assert_eq!((&ltsa["event"]["seq"], &ltsa["event"]["line"]), (&json!(2), &json!(3)));
    assert_eq!(result(Conform::new(), LOCK, "a.acquire -> a.enter, a.leave")["events"], "3");
}

#[test]
fn an_index_beyond_the_model_points_to_its_bounds() {
    let hints =
        |label| tine(&["conform", "naive.lts", "-"], label).err.contains("raise it with -D");
    assert!(hints("phil.4.think") && !hints("phil.1.thunk"));
}

#[test]
fn a_report_is_read_whatever_the_order_of_its_keys() {
    let report = tine(&["check", "naive.lts", "--only", "deadlock", "--format", "json"], "").json();
    let sorted = format!("{{\"results\":{},\"schema\":1}}", report["results"]);
    for text in [sorted, format!("{report:#}")] {
        assert!(tine(&["conform", "naive.lts", "-"], text).out.contains("9 events followed"));
    }
}

#[test]
fn junit_has_a_case_for_the_trace() {
    for (trace, code, fault) in [
        ("phil.1.think", 0, None),
        ("phil.1.eat", 1, Some(("failure", "event 1 is rejected: phil.1.eat (<stdin>:1)"))),
        ("", 3, Some(("error", "unknown: the trace is empty, or has no event that is observed"))),
        ("{", 2, Some(("error", "the model has errors"))),
    ] {
        let ran = tine(&["conform", "naive.lts", "-", "--format", "junit"], trace);
        let xml = roxmltree::Document::parse(&ran.out).unwrap();
        let found =
            xml.descendants().find_map(|it| Some((it.tag_name().name(), it.attribute("message")?)));
        assert_eq!((ran.code, found), (code, fault));
    }
}
