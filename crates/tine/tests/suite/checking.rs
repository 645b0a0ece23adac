//! `tine check` and `tine show`: what is asked, what is answered, and how it is told.

use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::program::{MODELS, Ran, command, tine};

pub fn check(model: &str, flags: &[&str]) -> Ran {
    tine(&[&["check", "-"], flags].concat(), model)
}

fn report(model: &str, flags: &[&str]) -> Value {
    check(model, &[flags, &["--format", "json"]].concat()).json()
}

/// Each result as `TARGET kind property verdict`.
fn verdicts(report: &Value) -> Vec<String> {
    let words = |result: &Value| {
        let words = ["target", "kind", "property", "verdict"].map(|key| result[key].as_str());
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    report["results"].as_array().unwrap().iter().map(words).collect()
}

fn transcript(model: &str, flags: &[&str]) -> String {
    let Ran { code, out, err } = check(model, flags);
    format!("{model}\n--- {} (exit {code})\n{err}{out}", flags.join(" "))
}

const TWO_PROPERTIES: &str = "P = (a -> b -> STOP).
property NOA = STOP + {a}.
property NOB = STOP + {b}.
property NOC = (a -> b -> NOC).
||BOTH = (P || NOA || NOB || NOC).";

/// Far too large for any engine, thanks to the priority.
const ENDLESS: &str = "C = (a -> b -> c -> C).
D = (x -> ERROR | y -> D).
||SYS = (c[1..60]:C || D) >> {never}.
||HARD = (c[1..60]:C || t:C) >> {t.a}.";

#[test]
fn the_first_supervisor_deadlocks_and_the_second_does_not() {
    let run = |file| tine(&["check", file, "--only", "deadlock", "--format", "json"], "");
    let first = run("supervisor-worker-deadlock.lts");
    let found = &first.json()["results"][0];
    assert_eq!(
        (first.code, &found["states"], &found["transitions"]),
        (1, &json!("63"), &json!("124"))
    );
    assert_eq!((found["trace"].as_array().unwrap().len(), &found["shortest"]), (13, &json!(true)));
    assert_eq!(found["evidence"]["waiting_cycle"], json!(["supervisor", "redWork", "TUPLE(task)"]));
    assert_eq!(run("supervisor-worker.lts").code, 0);
}

#[test]
fn the_default_targets_are_the_composites_that_no_other_uses() {
    let model = "P = (a -> P). ||INNER = (P). ||ONE = (x:INNER). ||TWO = (P).";
    let found = report(model, &["--only", "deadlock"]);
    assert_eq!(verdicts(&found), ["ONE deadlock holds", "TWO deadlock holds"]);
    assert!(found["notes"][0]["message"].as_str().unwrap().contains("INNER"));
    let found = report("P = (a -> P). Q = STOP + {a}.", &["--only", "deadlock"]);
    assert_eq!(verdicts(&found), ["DEFAULT deadlock violated"]);
    let found = report(model, &["--only", "deadlock", "--target", "P", "--target", "INNER"]);
    assert_eq!(verdicts(&found), ["P deadlock holds", "INNER deadlock holds"]);
}

#[test]
fn constants_and_parameters_can_be_overridden() {
    let model = "const N = 2 P = (a -> b -> P). ||S(K=1) = (p[1..N][1..K]:P).";
    let states = |flags: &[&str]| {
        let shown = tine(&[&["show", "-", "--format", "json"], flags].concat(), model).json();
        shown["targets"][0]["states"].as_str().map(str::to_owned)
    };
    assert_eq!(states(&[]).unwrap(), "4");
    assert_eq!(states(&["-D", "N=3"]).unwrap(), "8");
    assert_eq!(states(&["-DN=3", "-D", "K=2"]).unwrap(), "64");
    assert_eq!(states(&["--target", "S(3)"]).unwrap(), "64");
    assert_eq!(states(&["-D", "M=3"]), None);
}

#[test]
fn each_property_process_has_its_own_result() {
    let all = [
        "BOTH error NOA violated",
        "BOTH error NOB violated",
        "BOTH error NOC holds",
        "BOTH error holds",
    ];
    assert_eq!(verdicts(&report(TWO_PROPERTIES, &["--only", "error"])), all);
    assert_eq!(verdicts(&report(TWO_PROPERTIES, &["--property", "NOB"])), [all[1]]);

    // Also within a part that had to be built, and under the target's own modifier.
    for target in [
        "||T = (BOTH || P). ||BOTH = (P || NOA || NOB || NOC) << {a}.",
        "minimal ||T = (P || NOA || NOB || NOC).",
    ] {
        let model = TWO_PROPERTIES.replace("||BOTH = (P || NOA || NOB || NOC).", target);
        let found = verdicts(&report(&model, &["--only", "error"]));
        for expected in &all[..3] {
            assert!(found.contains(&expected.replace("BOTH", "T")), "{found:?}");
        }
    }
    let instances = "P = (a -> P). property ONCE = (a -> STOP). ||S = (x:P || {x, y}:ONCE || y:P).";
    assert_eq!(
        verdicts(&report(instances, &["--property", "ONCE"])),
        ["S error x:ONCE violated", "S error y:ONCE violated"]
    );
}

#[test]
fn the_default_progress_property_runs_only_when_named() {
    let model = "P = (a -> Q), Q = (b -> Q).";
    assert_eq!(check(model, &[]).code, 0);
    let found = report(model, &["--only", "progress"]);
    assert_eq!(verdicts(&found), ["DEFAULT progress default violated"]);
    assert_eq!(
        (&found["results"][0]["trace"], &found["results"][0]["cycle"]),
        (&json!(["a"]), &json!(["b"]))
    );
}

#[test]
fn a_bad_target_outranks_a_violation_and_stops_no_other() {
    let ran =
        check("P = STOP. ||BAD = (Q). ||DEAD = (P).", &["--format", "json", "--only", "deadlock"]);
    assert_eq!((ran.code, verdicts(&ran.json())), (2, vec!["DEAD deadlock violated".to_owned()]));
    assert_eq!(ran.json()["diagnostics"][0]["line"], 1);
}

#[test]
fn json_is_printed_whatever_goes_wrong() {
    for flags in [
        &["check", "absent.lts"][..],
        &["check", "naive.lts", "--only", "x"],
        &["show", "naive.lts", "--target", "X"],
        &["check", "naive.lts", "-D", "N=5..2"],
    ] {
        let ran = tine(&[flags, &["--format", "json"]].concat(), "");
        let found = ran.json();
        assert_eq!(
            (ran.code, &found["schema"], &found["diagnostics"][0]["severity"]),
            (2, &json!(1), &json!("error"))
        );
    }
}

#[test]
fn a_limit_gives_unknown_and_keeps_what_was_found() {
    let explicit = ["--engine", "explicit", "--no-reduce", "--only", "safety", "--format", "json"];
    for (limit, reason) in
        [(["--timeout", "0.3"], "out of time"), (["--max-memory", "120MB"], "out of memory")]
    {
        let ran = check(ENDLESS, &[&explicit[..], &limit, &["--target", "HARD"]].concat());
        assert_eq!((ran.code, &ran.json()["results"][0]["reason"]), (3, &json!(reason)));
    }
    let ran =
        check(ENDLESS, &[&explicit[..], &["--max-memory", "120MB", "--target", "SYS"]].concat());
    assert_eq!(ran.code, 1);
    assert_eq!(verdicts(&ran.json()), ["SYS deadlock unknown", "SYS error violated"]);
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_gives_unknown() {
    use crate::background::{Background, eventually};
    let flags = ["check", "-", "--target", "HARD", "--max-memory", "2GB", "--format", "json"];
    let mut run = Background::start(&flags);
    // It catches the signal before it reads, so it does by the time that it has read all this.
    run.write(&format!("{ENDLESS}{}", " ".repeat(1 << 20)));
    let mut run = run.fed(String::new());
    run.signal(rustix::process::Signal::INT);
    eventually(|| run.has_ended());
    let ran = run.finish();
    assert_eq!((ran.code, &ran.json()["results"][0]["reason"]), (3, &json!("interrupted")));
}

#[test]
fn traces_do_not_depend_on_the_threads() {
    let results = |threads| {
        let flags = ["check", "naive.lts", "-D", "N=6", "--only", "deadlock", "--format", "json"];
        tine(&[&flags[..], &["--threads", threads]].concat(), "").json()["results"][0]["trace"]
            .clone()
    };
    assert_eq!(results("1").as_array().unwrap().len(), 18);
    assert_eq!([results("2"), results("8")], [results("1"), results("1")]);
}

#[test]
fn files_as_people_save_them_give_the_same_report() {
    let clean = fs::read_to_string(format!("{MODELS}/naive.lts")).unwrap();
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").encode_utf16().flat_map(order).collect()
    };
    let forms: [Vec<u8>; 8] = [
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        format!("\u{feff}{clean}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        [b"/* Andr\xe9 */ ", clean.as_bytes()].concat(),
        clean.trim_end().into(),
        clean.replace(" -> ", "\u{a0}->\t").into(),
    ];
    let expected = check(&clean, &[]);
    for form in forms {
        let ran = tine(&["check", "-"], form);
        assert_eq!((ran.code, &ran.out, &ran.err), (1, &expected.out, &expected.err));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_or_a_closed_pipe_is_no_panic() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran = command(&["check", "naive.lts"]).stdout(writer).output().unwrap();
    assert_eq!((ran.status.code(), &ran.stderr[..]), (Some(141), &b""[..]));
    let full = fs::File::create("/dev/full").unwrap();
    let ran = command(&["check", "naive.lts", "--format", "json"]).stdout(full).output().unwrap();
    assert!(ran.status.code() == Some(2) && ran.stderr.starts_with(b"error: No space"));
}

#[test]
fn messages() {
    let cases: [(&str, &str, &[&str]); 16] = [
        ("properties", TWO_PROPERTIES, &[]),
        ("error", "COUNT = N[0], N[i:0..1] = (inc -> N[i+1]).", &[]),
        (
            "hidden_steps",
            "P = (h -> go -> STOP)\\{h}. Q = (go -> STOP). ||S = (P || Q)\\{go}.",
            &[],
        ),
        (
            "stopped_and_ended",
            "P = (a -> END). Q = (a -> STOP | b -> c -> STOP). R = STOP + {c}. ||S = (P || Q || R).",
            &["--only", "deadlock", "--color", "always"],
        ),
        ("always_refused", "P = (a -> P). Q = (b -> STOP) + {a}. ||S = (P || Q).", &[]),
        (
            "held_back",
            "P = (a -> P | b -> P). ||IN = (P) << {a}. Q = (b -> Q) + {a}. ||S = (IN || Q).",
            &[],
        ),
        (
            "progress",
            "P = (a -> Q | e -> END), Q = (b -> c -> Q). progress A = {a} progress IF = if {c} then {a} progress OK = if {a} then {b}",
            &[],
        ),
        ("progress_hidden", "P = (a -> Q), Q = (h -> Q)\\{h}.", &["--only", "progress"]),
        ("progress_with_error", "P = (a -> P | b -> ERROR). progress A = {a}", &[]),
        (
            "unreachable_action",
            "P = (a -> P | b -> c -> P).\nQ = (a -> Q | c -> b -> Q).\n||S = (P || Q).",
            &[],
        ),
        (
            "denied_warning",
            "P = (a -> P | b -> c -> P). Q = (a -> Q | c -> b -> Q).",
            &["--deny-warnings"],
        ),
        ("unknown_property", TWO_PROPERTIES, &["--property", "NOD"]),
        ("unknown_target", TWO_PROPERTIES, &["--target", "BOTHH"]),
        ("nothing_of_that_kind", "P = (a -> P).", &["--only", "assert"]),
        ("nothing_to_check", "const N = 1", &[]),
        ("bare_carriage_returns", "// one\rP = (a -> P).\rQ = (b Q).\r", &[]),
    ];
    for (name, model, flags) in cases {
        assert_snapshot!(name, transcript(model, flags).replace('\u{1b}', "␛").replace('\r', "␍"));
    }
}

#[test]
fn other_usual_spellings_are_understood() {
    for (usual, other) in [
        ("example naive", "example naive.lts"),
        ("show buffer.lts --minimise=strong", "show buffer.lts --minimize strong"),
        ("show buffer.lts --color always", "show buffer.lts --colour always"),
        ("check buffer.lts -D N=2..4", "check buffer.lts -D N=2,3..4"),
    ] {
        let [usual, other] = [usual, other].map(|line| tine(&Vec::from_iter(line.split(' ')), ""));
        assert_eq!((other.code, other.out), (0, usual.out), "{}", other.err);
    }
}

#[test]
fn the_help_of_each_command_on_models_ends_with_an_example() {
    for name in "check show conform fmt lsp run draw export compare ui example".split(' ') {
        let help = tine(&[name, "--help"], "").out;
        assert!(help.trim_end().rsplit("\n\n").next().unwrap().starts_with("Example"), "{name}");
    }
}
