//! No broken model exits with 0. `src/check/laws` tests the same laws on generated models.

use itertools::Itertools;

use crate::program::{Ran, tine};

fn command(verb: &str, model: &str, flags: &str) -> Ran {
    tine(&[verb, "-"].into_iter().chain(flags.split_whitespace()).collect_vec(), model)
}

fn check(model: &str, flags: &str) -> Ran {
    command("check", model, flags)
}

/// Each result as `KIND PROPERTY VERDICT`.
fn results(model: &str, flags: &str) -> String {
    let report = check(model, &format!("{flags} --format json")).json();
    let words = |it: &serde_json::Value| {
        ["kind", "property", "verdict"].iter().filter_map(|key| it[key].as_str()).join(" ")
    };
    report["results"].as_array().unwrap().iter().map(words).join(", ")
}

#[test]
fn a_property_neither_moves_alone_nor_ends_the_search() {
    let alone = "P = (req -> STOP). property Q = (req -> grant -> Q | grant -> Q). ||S = (P || Q).
        progress SERVES = {grant} assert SERVED = [](req -> <>grant)";
    let flags = "--only deadlock,progress,assert --fairness weak";
    assert_eq!(
        results(alone, flags),
        "deadlock violated, progress SERVES violated, assert SERVED violated"
    );
    let behind = "P = (a -> b -> STOP). property Q = (b -> a -> Q). ||S = (P || Q).";
    assert_eq!(results(behind, "--only deadlock"), "deadlock violated");
    assert!(command("run", behind, "--replay deadlock").out.contains("deadlock: nothing can"));
    let outranked = "P = (a -> ERROR). property Q = (idle -> Q). ||S = (P || Q) << {idle}.";
    assert_eq!(results(outranked, "--only error"), "error Q holds, error violated");
}

#[test]
fn an_assert_is_judged_on_a_target_that_has_some_of_its_actions() {
    let model = "A = (go -> bad -> A). B = (go -> B) + {bad, worse}. ||SMALL = (A). ||LARGE = (B).
        assert SAFE = []!{bad, worse}";
    assert_eq!(results(model, "--only assert"), "assert SAFE violated, assert SAFE holds");
}

#[test]
fn a_name_that_matches_nothing_cannot_pass() {
    let with = |rest| format!("USER = (enter -> leave -> USER). ||S = (u[1..2]:USER). {rest}");
    for (rest, near) in [
        ("assert A = []!u[1].entr", "`u.1.enter`; `+ {u[1].entr}` after a process declares"),
        ("fluent F = <u[1].entr, u[1].leave> assert A = []!F", "`u.1.entr` is in this fluent"),
        ("fluent F = <u[1].enter, u[1].exit> assert A = <>[]F", "write `never` in its place"),
        ("progress A = if {u[1].entr} then {u[1].leave}", "is `u.1.enter`"),
        ("constraint K = []!oops assert A = []!oops", "`oops`"),
    ] {
        let ran = check(&with(rest), "");
        assert!(ran.code == 2 && ran.err.contains(near) && !ran.out.contains(" A"), "{ran:?}");
        assert_eq!(check(&with(rest), "--only deadlock").code, 0);
    }
    assert_eq!(check(&with("assert A = []<>u[1].entr"), "").code, 1);
    assert_eq!(check(&with("assert A = []!u[1].entr"), "--witness A").code, 2);
    assert_eq!(check(&with("fluent F = <u[1].enter, never> assert A = <>[]F"), "").code, 0);
    assert_eq!(check("TANK = (fill -> TANK) + {overflow}. assert DRY = []!overflow", "").code, 0);

    let folder = tempfile::tempdir().unwrap();
    let trace = folder.path().join("trace");
    std::fs::write(&trace, "u.1.enter\n").unwrap();
    assert_eq!(
        command("conform", &with("assert A = []!u[1].entr"), trace.to_str().unwrap()).code,
        2
    );
}

#[test]
fn an_error_that_cut_a_search_short_is_reported_whatever_was_asked() {
    let model = "COUNT = C[0], C[i:0..2] = (inc -> C[i+1]) + {reset}. property Q = (inc -> Q).
        progress P = {inc} assert SAFE = []!reset assert LIVE = []<>inc";
    for (flags, right) in [
        ("--only deadlock", "deadlock holds, error violated"),
        ("--property Q", "error Q holds, error violated"),
        ("--property P", "error violated, progress P unknown"),
        ("--property SAFE", "error violated, assert SAFE holds"),
        ("--property LIVE", "error violated, assert LIVE unknown"),
    ] {
        assert_eq!((&*results(model, flags), check(model, flags).code), (right, 1));
    }
    let expecting =
        |more| check(&format!("{model}\n// tine: expect SAFE holds\n{more}"), "--expect").code;
    assert_eq!([expecting(""), expecting("// tine: expect error violated")], [1, 0]);

    let watched = "P = (a -> P) + {b}. property Q = STOP + {a}. assert SAFE = []!b";
    assert_eq!(results(watched, "--only deadlock"), "deadlock holds, error Q violated");
    assert_eq!(results(watched, "--property SAFE"), "assert SAFE holds");
}

#[test]
fn minimal_hides_neither_a_loop_nor_what_follows_a_failed_property() {
    let spins = "minimal P = (spin -> P | a -> P) \\ {spin}. ||S = (P). assert OFTEN = []<>a";
    assert_eq!(["--fairness none", "--fairness choice"].map(|it| check(spins, it).code), [1, 0]);
    assert!(command("run", spins, "--replay OFTEN --fairness none").out.contains("tau (of P)"));
    let behind = "P = (a -> b -> bad -> P). property Q = (b -> a -> Q). minimal ||M = (P || Q).
        ||S = (M). assert SAFE = []!bad";
    assert_eq!(results(behind, "--property SAFE"), "assert SAFE violated");
}

#[test]
fn a_run_that_ends_fails_what_is_still_pending() {
    let model = "P = (a -> STOP) + {b}. assert NEXT = [](a -> X b) assert ONCE = <>a assert BOTH = (NEXT && ONCE)";
    assert_eq!(
        results(model, "--only assert"),
        "assert NEXT violated, assert ONCE holds, assert BOTH violated"
    );
    assert!(check(model, "--property NEXT").out.contains("deadlocked, so the run ends here"));
    let optional = "P = (a -> b -> P). assert NEXT = [](a -> X b)";
    assert_eq!(["", "--optional b"].map(|flags| check(optional, flags).code), [0, 1]);
    assert_eq!(command("run", optional, "--replay NEXT --optional b").code, 1);
    let failing = "P = (a -> ERROR). assert SAFE = []!a assert BOTH = (SAFE && <>a)";
    assert_eq!(results(failing, "--property BOTH"), "assert BOTH violated");
}

#[test]
fn a_monitor_is_built_only_as_far_as_the_system_leads_it() {
    let tour = "TOUR = AT[0], AT[i:0..39] = (visit[i] -> AT[(i+1)%40]).";
    for (system, assert, code) in [
        (tour, "exists [i:0..39] []!visit[i]", 1),
        (tour, "[](visit[3] -> exists [i:0..39] []!visit[i])", 1),
        (tour, &*format!("[](visit[0..9] -> {}visit[30..39])", "X ".repeat(30)), 0),
        ("ANY = (visit[0..39] -> ANY).", "exists [i:0..39] []!visit[i]", 1),
    ] {
        let ran = check(&format!("{system} assert A = {assert}"), "--property A");
        assert_eq!(ran.code, code, "{assert}: {ran:?}");
    }
}

#[test]
fn an_expectation_counts_or_is_an_error_however_it_is_written() {
    let expect = |comment| {
        check(&format!("P = STOP. // tine: expect error holds\n{comment}"), "--expect").code
    };
    for comment in [
        "// Tine: expect deadlock holds",
        "/* tine: expect deadlock holds */",
        "// tine expect deadlock holds",
        "//TINE : Expect deadlock holds",
        "/** A door.\r\n * tine: expect deadlock holds\r\n */",
    ] {
        assert_eq!(expect(comment), 1, "{comment}");
    }
    for comment in
        ["// so tine: expect deadlock holds", "// tine expects deadlock holds", "// tine: expct"]
    {
        assert_eq!(expect(comment), 2, "{comment}");
    }
    assert_eq!(expect("// tine checks this routine: expect nothing"), 0);
    assert_eq!(check("P = (a -> P). /* assert A = []!a", "").code, 2);
}

#[test]
fn a_sweep_shows_sizes_verdicts_and_what_was_expected() {
    let model = "const N = 1 P = C[0], C[i:0..N] = (when (i < 2) up -> C[(i+1) % (N+1)]).
        // tine: expect deadlock violated";
    let table = check(model, "--expect -D N=1..2").out;
    let rows = table.lines().map(|line| line.split_whitespace().join(" ")).collect_vec();
    assert_eq!(rows[2..4], ["N=1 2 ok (NOT expected)", "N=2 3 FAIL (expected)"]);
}

#[test]
fn run_judges_safety_asserts_as_it_steps_replays_and_walks() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("m.lts");
    let model = "P = (a -> b -> P | c -> STOP). assert NO_B = []!b assert ON = [](c -> X a)";
    std::fs::write(&path, model).unwrap();
    let run =
        |flags: &[&str], input| tine(&[&["run", path.to_str().unwrap()], flags].concat(), input);
    assert_eq!(run(&[], "a\n").code, 0);
    for (flags, input, line) in [
        (&[][..], "a\nb\n", "FAIL  assert NO_B: []!b is false of this run"),
        (&[], "a\nundo\nc\n", "FAIL  assert ON: [](c -> X a) is false since nothing more happens"),
        (&["--trace", "-"], "a\nb\n", "FAIL  assert NO_B"),
        (&["--replay", "NO_B"], "", "FAIL  assert NO_B"),
        (&["--random", "--seed", "1"], "", "FAIL  assert"),
    ] {
        let ran = run(flags, input);
        assert!(ran.code == 1 && ran.out.matches(line).count() == 1, "{flags:?} {ran:?}");
    }
}

#[test]
fn a_property_fails_whatever_else_is_composed_with_it() {
    let is_reduced_composite =
        "P = (a -> b -> P). property Q1 = STOP + {a}. property Q = STOP + {b}.
        minimal ||I = (P || Q1). ||S = (I || Q).";
    let minimised =
        "minimal P = (h -> a -> END) \\ {h}. R = (b -> END). property Q = (a -> b -> Q).
        ||S = (P || R || Q) << {a}.";
    let outranked = "P = (bad -> P). property Q = STOP + {bad}. property R = (e -> R).
        ||S = (P || Q || R) << {e}.";
    let flat = is_reduced_composite.replace("minimal", "");
    for model in [is_reduced_composite, minimised, outranked, &flat] {
        assert!(results(model, "--property Q").contains("error Q violated"), "{model}");
        let replay = command("run", model, "--replay Q");
        assert!(replay.code == 0 && replay.out.contains("ERROR"), "{replay:?}");
    }
}

#[test]
fn minimal_within_deterministic_hides_no_deadlock() {
    let model =
        "minimal P = (h -> P) \\ {h}. R = (x -> END). deterministic ||I = (P || R). ||S = (I).";
    assert_eq!(results(model, "--only deadlock"), "deadlock violated");
}

#[test]
fn an_action_that_only_a_property_has_is_foreign_and_never_is_not() {
    let model = "P = (a -> P | crash -> P). property Q = (a -> Q | crsh -> Q). ||S = (P || Q).";
    for rest in ["assert A = []!crsh", "progress A = if {crsh} then {a}"] {
        assert!(check(&format!("{model} {rest}"), "").err.contains("lacks: `crsh`"), "{rest}");
    }
    assert_eq!(
        check("P = (a -> P). fluent D = <a, never> assert C = <>D", "--deny-warnings").code,
        0
    );
    let hidden = check("P = (ok -> P | h -> P) \\ {h}. assert A = []!h", "");
    assert!(hidden.code == 2 && hidden.err.contains("it is hidden here"), "{hidden:?}");
}

#[test]
fn run_and_conform_judge_an_assert_as_check_does() {
    let minimal = "minimal P = (a -> h -> b -> P) \\ {h}.";
    let watched = "P = (a -> b -> P). property Q = (a -> b -> e -> Q). ||S = (P || Q).";
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("m.lts");
    let path = path.to_str().unwrap();
    for (model, formula, trace, code) in [
        (minimal, "[](a -> X !b)", "a b a b", 0),
        (minimal, "[](a -> X b)", "a b a b", 1),
        (minimal, "[]!typo", "a b", 2),
        (watched, "[]!e", "a b e a", 0),
        (watched, "[](b -> X a)", "a b e a", 0),
    ] {
        std::fs::write(path, format!("{model} assert A = {formula}")).unwrap();
        let check = tine(&["check", path, "--property", "A"], "").code;
        let run = tine(&["run", path, "--trace", "-"], trace).code;
        let conform = tine(&["conform", path, "-"], trace).code;
        assert_eq!([check, run, conform], [code; 3], "{formula}");
    }
    std::fs::write(path, "P = (a -> b -> STOP). property Q = (b -> a -> Q). ||S = (P || Q).")
        .unwrap();
    let deadlock = tine(&["check", path, "--only", "deadlock"], "").out;
    assert_eq!(tine(&["run", path, "--trace", "-"], &deadlock).code, 0);
}

#[test]
fn prose_about_tine_is_no_expectation_and_a_slip_in_one_is_not_dropped() {
    let with = |comment| {
        check(&format!("P = (a -> STOP).\n// tine: expect error holds\n{comment}"), "--expect").code
    };
    for prose in ["// tine expects a deadlock here", "/* Tine: the model checker we use */"] {
        assert_eq!(with(prose), 0, "{prose}");
    }
    for slip in ["// tine - expect deadlock holds", "/* tine, expect deadlock holds. **/"] {
        assert_eq!(with(slip), 1, "{slip}");
    }
    assert_eq!(with("// - tine: expect deadlock holds."), 2);
}

#[test]
fn a_trigger_that_only_the_assumptions_rule_out_is_vacuous() {
    let warning = |system, formula| {
        check(&format!("{system} assume A = []<>tick assert LIVE = {formula}"), "").err
    };
    for formula in ["[](req -> <>ack)", "[](req -> X ack)"] {
        let warns = |system| warning(system, formula).contains("holds vacuously");
        assert!(warns("P = (tick -> P | req -> L | ack -> P), L = (idle -> L)."), "{formula}");
        assert!(warns("P = (tick -> P | req -> ack -> L), L = (idle -> L)."), "{formula}");
        assert!(!warns("P = (tick -> P | req -> ack -> P)."), "{formula}");
    }
    let system = "P = (tick -> P | req[1] -> ack[1..2] -> P | req[2] -> L), L = (idle -> L).";
    let said = warning(system, "forall [i:1..2] [](req[i] -> <>ack[1..2])");
    assert!(said.contains("assumptions has the trigger `req.2`\n"), "{said}");
}

#[test]
fn each_name_in_a_set_of_optional_actions_must_exist() {
    let model = "P = (think[1] -> eat -> P). Q = (tick -> Q). assert E = []<>eat";
    let with = |set| check(model, &format!("--fairness weak --optional {set}"));
    assert_eq!(["{tick,think}", "{tick,think[1..5]}"].map(|set| with(set).code), [1, 1]);
    for (member, named) in [("thnk", "thnk"), ("think[0]", "think.0"), ("think[2..5]", "think.2")] {
        let ran = check(model, &format!("--fairness weak --optional {{tick,{member}}}"));
        let message = format!("`{named}` cannot be optional");
        assert!(ran.code == 2 && ran.err.contains(&message), "{ran:?}");
    }
}

#[test]
fn a_run_that_avoids_a_failing_property_is_called_shortest_only_if_it_is() {
    let found = |first| {
        let model = format!(
            "P = ({first} -> bad -> P | b -> c -> bad -> P). property Q = STOP + {{a}}.
            ||S = (P || Q). assert OK = []!bad"
        );
        let report = check(&model, "--property OK --format json").json();
        let result = report["results"].as_array().unwrap().iter().find(|it| it["kind"] == "assert");
        format!("{} {}", result.unwrap()["trace"], result.unwrap()["shortest"])
    };
    assert_eq!(found("a"), r#"["b","c","bad"] false"#);
    assert_eq!(found("a -> a"), r#"["b","c","bad"] true"#);
}

#[test]
fn a_nested_trigger_that_never_happens_is_vacuous() {
    let model = "P = (a -> x -> P) + {b}. fluent A = <a, x> assert R = [](A -> (b -> <>x))";
    assert!(check(model, "").err.contains("holds vacuously"));
}
