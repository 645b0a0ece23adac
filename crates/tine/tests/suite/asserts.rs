//! Asserts from FSP text to verdicts, warnings and evidence.

use itertools::Itertools;
use serde_json::{Value, json};
use tine::{Check, Fairness, Model, PropertyKind, Verdict};

use crate::program::{MODELS, Ran, tine};

fn check(model: &str, flags: &str) -> Ran {
    tine(&["check", "-"].into_iter().chain(flags.split_whitespace()).collect_vec(), model)
}

fn results(model: &str, flags: &str) -> Vec<Value> {
    check(model, &format!("--format json {flags}")).json()["results"].as_array().unwrap().clone()
}

fn built_in(name: &str) -> String {
    std::fs::read_to_string(format!("{MODELS}/{name}.lts")).unwrap()
}

/// The modes under which an assert holds, and in no other is it unknown.
fn holds_under(model: &Model, check: Check, assert: &str) -> String {
    let check = Fairness::ALL.iter().copied().fold(check, Check::fairness);
    let report = check.property(assert).run(model);
    assert!(!report.has_errors() && report.results().len() > 0, "{report}");
    assert!(report.results().all(|result| result.verdict() != Verdict::Unknown), "{report}");
    let holding = report.results().filter(|result| result.verdict() == Verdict::Holds);
    holding.map(|result| result.fairness().map_or("safety".into(), |it| it.to_string())).join(" ")
}

#[test]
fn who_starves_at_each_table() {
    const EVERY: &str = "none weak strong probabilistic choice";
    const FAIR: &str = "weak strong probabilistic choice";
    for (name, some_eat, all_eat) in [
        ("naive", "", ""),
        ("asymmetric", EVERY, "strong choice"),
        ("asymmetric-queued", EVERY, FAIR),
        ("lehmann-rabin", "probabilistic choice", "choice"),
        ("lehmann-rabin-keep", "", ""),
        ("lehmann-rabin-keep-polling", "", ""),
        ("courteous", "probabilistic choice", "probabilistic choice"),
        ("hygienic", EVERY, FAIR),
        ("hygienic-cyclic", "", ""),
    ] {
        let model = Model::new(name, built_in(name));
        assert_eq!(holds_under(&model, Check::new(), "EXCLUSION"), "safety", "{name}");
        assert_eq!(holds_under(&model, Check::new(), "SOME_EAT"), some_eat, "{name}");
        assert_eq!(holds_under(&model, Check::new(), "NoSTARVATION"), all_eat, "{name}");
        let may_think = Check::new().optional("phil[Id].sitdown");
        assert_eq!(holds_under(&model, may_think, "NoLOCKOUT"), all_eat, "{name}");
    }
}

/// Each model's last line gives its verdicts.
#[test]
fn small_models_tell_the_modes_apart() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fairness")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path()).collect_vec();
    assert!(paths.len() >= 15);
    for path in paths {
        let text = std::fs::read_to_string(&path).unwrap();
        let (_, right) = text.rsplit_once("// Holds under:").unwrap();
        let found = holds_under(&Model::open(&path).unwrap(), Check::new(), "GOAL");
        assert_eq!(found, right.trim(), "{}", path.display());
    }
}

#[test]
fn asserts_that_ltsa_gets_wrong() {
    const EVERY: &str = "none weak strong probabilistic choice";
    for (text, right) in [
        ("P = (a -> c -> STOP) + {b}. assert A = ([]<>a -> []<>b)", EVERY),
        ("P = (b -> P) + {a}. assert A = <>(a && X b)", ""),
        ("P = (a -> P). Z = (z -> Z). ||C = (P). assert A = []!z", "safety"),
        ("P = (a -> P). assert A = []<>z", ""),
        ("P = (a -> c -> b -> P). ||C = (P) << {c}. assert A = [](a -> X b)", ""),
        ("P = (a -> c -> b -> P). ||C = (P) << {c}. assert A = []<>!{a,b}", EVERY),
        ("P = (a -> a.x -> b -> P). assert A = [](a -> X b)", ""),
        ("P = (x -> STOP | y -> y -> bad -> P). assert A = []!bad", ""),
        ("P = (a -> P | b -> P). assert A = <>(a && b)", ""),
        ("P = (a[0..1] -> P). assert B(I=0) = a[I] assert A = (B(0) U B(1))", "choice"),
        ("P = (a -> P). assert A = rigid 1", "safety"),
        ("P = STOP. assert A = rigid 0", ""),
        ("constraint K = []!c S = (a -> S | b -> L | c -> S), L = (b -> L). assert A = []<>a", ""),
    ] {
        assert_eq!(holds_under(&Model::new("bug.lts", text), Check::new(), "A"), right, "{text}");
    }
}

#[test]
fn a_lasso_says_who_starves_and_why_that_is_fair() {
    let found = &results(&built_in("asymmetric"), "--property NoLOCKOUT --fairness weak")[0];
    let evidence = &found["evidence"];
    assert_eq!((&found["fairness"], &evidence["instance"]), (&json!("weak"), &json!("i = 1")));
    assert_eq!(evidence["formula"], "[](HUNGRY.1 -> <>EATING.1)");
    assert_eq!(found["trace"], json!(["phil.1.think", "phil.1.sitdown"]));
    assert_eq!(found["cycle"].as_array().unwrap().len(), 16, "the other two eat once each");
    let hungry = [vec![false], vec![true; 17]].concat();
    assert_eq!(evidence["fluents"][0], json!({"name": "HUNGRY.1", "values": hungry}));
    let victim = &evidence["processes"][0];
    assert_eq!((&victim["process"], &victim["moves"]), (&json!("phil.1"), &json!([])));
    assert_eq!(victim["blocked"]["offers"][0]["action"], "phil.1.right.get");
    assert_eq!(found["other_modes"]["holds"], json!(["strong", "choice"]));
}

#[test]
fn under_chance_the_evidence_is_a_strategy() {
    let game = "GAME = (toss -> FELL[0] | toss -> FELL[1]),
        FELL[c:0..1] = (call[g:0..1] -> if (g == c) then (win -> GAME) else (lose -> GAME)).
        assert GOAL = []<>win";
    let found = &results(game, "--only assert --fairness probabilistic")[0];
    assert_eq!(found["cycle"], json!(["toss", "call.1", "lose"]));
    let evidence = &found["evidence"];
    assert_eq!(evidence["coins"][0], json!({"step": 1, "process": "GAME", "outcome": "FELL[0]"}));
    let detour = json!({"coin": 1, "steps": ["toss", "call.0", "lose"], "rejoins": 1, "step_notes": [null, null, null]});
    assert_eq!(evidence["detours"], json!([detour]));
    assert!(check(game, "--fairness probabilistic").out.contains("for coins: toss of GAME"));
}

#[test]
fn a_witness_is_as_fair_as_can_be_found() {
    let model = "P = (a -> P | b -> P). assert BOTH = ([]<>a && []<>b)
        assert ONLY = []a assert NEVER = <>(a && b)";
    let witness = |flags| {
        let [found] = &results(model, flags)[..] else { panic!("one result for {flags}") };
        assert_eq!(found["kind"], "witness");
        json!([found["verdict"], found["fairness"], found["cycle"]])
    };
    assert_eq!(witness("--witness BOTH"), json!(["holds", "choice", ["b", "a"]]));
    assert_eq!(witness("--witness ONLY"), json!(["holds", "strong", ["a"]]));
    assert_eq!(witness("--witness ONLY --fairness choice"), json!(["violated", "choice", null]));
    assert_eq!(witness("--witness NEVER"), json!(["violated", "none", null]));
    assert_eq!(check(model, "--witness NEVER").code, 1);
    assert_eq!(check(model, "--witness BOTHH").code, 2);
}

#[test]
fn nothing_passes_vacuously_in_silence() {
    let idle = "P = (a -> P) + {on, off}. fluent F = <on, off>";
    for assert in ["assert A = []!F", "assert A = [](F -> <>a)"] {
        let ran = check(&format!("{idle} {assert}"), "");
        assert!(ran.code == 0 && ran.err.contains("fluent `F` never changes"), "{ran:?}");
    }
    let unasked = check(&format!("{idle} assert A = [](on -> <>a)"), "");
    assert!(
        unasked.err.contains("vacuously in `DEFAULT`: no run has the trigger `on`"),
        "{unasked:?}"
    );
    for (assert, warning) in [
        ("[](a && F -> X a)", "no run has the trigger `(a && F)`"),
        ("forall [i:0..1] [](!{on, off} || <>a)", "no run has the trigger `{on, off}`"),
        ("([]<>on -> []<>off)", "no run that counts meets the premise `[]<>on`"),
        ("(<>on -> []off)", "no run that counts meets the premise `<>on`"),
        ("[]<>(a || on)", "names what never happens in `DEFAULT`: `on`"),
    ] {
        let ran = check(&format!("{idle} assert A = {assert}"), "");
        assert!(ran.code == 0 && ran.err.contains(warning), "{ran:?}");
    }
    let unfair = "P = (a -> P). Q = (b -> Q). assert A = (<>[]a -> []<>b)";
    assert!(check(unfair, "--fairness weak").err.contains("meets the premise `<>[]a`"));
    let picked = "P = (a[0..1] -> P). assert A = forall [i:0..1] (rigid(i > 0) -> [](a[i] && rigid 0 -> <>a[0]))";
    assert_eq!(check(picked, "").err, "");
    assert_eq!(check(&built_in("hygienic"), "").err, "");
}

#[test]
fn an_assert_is_left_to_the_target_that_it_fits() {
    let model = "P = (a -> P). Q = (b -> Q). ||X = (P). ||Y = (Q). assert A = []<>b";
    let judged = |flags| {
        let found = results(model, flags).into_iter();
        found.map(|it| format!("{} {}", it["target"], it["verdict"]).replace('"', "")).join(", ")
    };
    assert_eq!(judged("--only assert"), "Y holds");
    assert_eq!(judged("--only assert --target X"), "");
    assert!(check(model, "--target X").err.contains("it fits `Y`"));
    assert_eq!(judged("--property A"), "X violated, Y holds");
}

#[test]
fn a_misspelt_optional_action_is_refused() {
    let ran = check(&built_in("hygienic"), "--optional phil[1].sitdwn");
    assert!(ran.code == 2 && ran.err.contains("did you mean `phil.1.sitdown`?"), "{ran:?}");
}

#[test]
fn one_fault_does_not_mask_an_assert() {
    let past = "P = (a -> b -> P). property NO_A = STOP + {a}. ||C = (P || NO_A). assert A = []!b";
    let found = &results(past, "--property A")[0];
    assert_eq!(found["trace"], json!(["a", "b"]));
    assert_eq!(found["evidence"]["ignores_properties"], true);

    let failing = "P = (a -> ERROR | b -> P). assert B = []<>b assert C = []<>a";
    let verdicts = results(failing, "--only assert --fairness none");
    let verdicts = verdicts.iter().map(|it| format!("{} {}", it["kind"], it["verdict"])).join(", ");
    assert_eq!(verdicts.replace('"', ""), "error violated, assert unknown, assert violated");
}

#[test]
fn a_verdict_says_when_a_composite_is_one_process() {
    let model = "A = (a -> A). B = (b -> B). deterministic ||AB = (A || B). ||SYS = (AB).
        assert GOAL = []<>b";
    let ran = check(model, "--fairness weak");
    assert!(ran.code == 1 && ran.out.contains("as one process: AB"), "{ran:?}");
}

#[test]
fn many_fairness_premises_cost_no_blow_up() {
    let text = "P = (ask[i:1..40] -> (get[i] -> P | deny -> P)).
        assert A = (forall [i:1..40] ([]<>ask[i] -> []<>get[i]) -> []<>get[1..40])
        assert B = (forall [i:1..40] []<>ask[i] -> forall [i:1..40] []<>get[i])";
    let model = Model::new("premises.lts", text);
    assert_eq!(holds_under(&model, Check::new(), "A"), "none weak strong probabilistic choice");
    assert_eq!(holds_under(&model, Check::new(), "B"), "choice");
}

#[test]
fn a_formula_past_the_limit_is_unknown_with_the_reason() {
    let text = "P = (a[1..20] -> P | b[1..20] -> P).
        assert A = <>exists [i:1..20] (X a[i] && X X b[i])";
    let report = Check::new().only(PropertyKind::Assert).run(&Model::new("wide.lts", text));
    assert_eq!(report.verdict(), Verdict::Unknown);
    assert!(report.to_string().contains("more than 4096 alternatives"), "{report}");
}

#[test]
fn liveness_is_judged_alike_on_the_product_that_progress_built() {
    let asserts = |only: &str| {
        let flags = ["check", "asymmetric.lts", "--fairness=all", "--format=json", "--only", only];
        let mut results = tine(&flags, "").json()["results"].as_array().unwrap().clone();
        results.retain(|result| result["kind"] == "assert");
        results
    };
    assert!(asserts("assert").iter().any(|result| result["verdict"] == "violated"));
    assert_eq!(asserts("progress,assert"), asserts("assert"));
}

#[test]
fn one_failing_instance_among_many_is_found() {
    let model = "const Bad = 0
        P = (on[i:1..100] -> if i == Bad then Q[i] else (off[i] -> P)),
        Q[i:1..100] = (spin -> Q[i] | off[i] -> P).
        fluent F[i:1..100] = <on[i], off[i]>
        assert A = forall [i:1..100] [](F[i] -> <>!F[i])";
    assert_eq!(results(model, "--property A --fairness none")[0]["verdict"], "holds");
    let found = &results(model, "--property A --fairness none -D Bad=77")[0];
    assert_eq!(found["evidence"]["instance"], "i = 77");
}
