//! Laws that every verdict of "holds" must obey, tested on generated FSP text.

mod generate;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fastrand::Rng;
use itertools::Itertools;
use tine_check::Engines;
use tine_logic::Fairness;
use tine_lts::{Budget, Limit, Monitor};
use tine_report::{PropertyKind, Report, Verdict};

use super::check;
use crate::model::Model;
use crate::request::Request;
use generate::{ALL, Text, With};

type Verdicts = HashMap<(PropertyKind, Option<String>, Option<Fairness>), Verdict>;

/// `TINE_LAW_SEEDS` asks for a longer run.
fn texts(count: u64, may_fail: bool) -> impl Iterator<Item = Text> {
    let count = std::env::var("TINE_LAW_SEEDS").map_or(count, |it| it.parse().unwrap());
    (0..count).map(move |seed| Text::new(&mut Rng::with_seed(seed), may_fail))
}

fn run(request: Request, text: &str) -> Report {
    let report = check(&Model::new("m.lts", text), &request, Budget::UNLIMITED);
    assert!(!report.has_errors(), "{text}\n{report}");
    report
}

fn verdicts(report: &Report, target: &str) -> Verdicts {
    let own = report.results.iter().filter(|it| it.target == target && !it.unasked);
    own.map(|it| ((it.kind, it.property.clone(), it.fairness), it.verdict)).collect()
}

fn strings(names: &[&str]) -> Vec<String> {
    names.iter().map(ToString::to_string).collect()
}

fn named(properties: &[&str]) -> Request {
    Request { targets: strings(&["S"]), properties: strings(properties), ..Request::default() }
}

fn only(kind: PropertyKind) -> Request {
    Request { kinds: vec![kind], ..named(&[]) }
}

fn in_all_modes(properties: &[&str]) -> Request {
    Request { fairness: Fairness::ALL.to_vec(), ..named(properties) }
}

fn everything() -> Request {
    let names = ["A0", "A1", "A2", "A3", "LIVE", "SERVED", "default"];
    Request { kinds: vec![PropertyKind::Deadlock], ..in_all_modes(&names) }
}

/// Adding what `without` leaves out never turns a violation into "holds".
fn adding_hides_nothing(without: With) {
    let mut violations = 0;
    for text in texts(400, true) {
        let after = verdicts(&run(everything(), &text.with(ALL)), "S");
        for (question, before) in verdicts(&run(everything(), &text.with(without)), "S") {
            if before == Verdict::Violated {
                violations += 1;
                assert_ne!(after[&question], Verdict::Holds, "{question:?}\n{}", text.with(ALL));
            }
        }
    }
    assert!(violations > 1000, "{violations}");
}

#[test]
fn a_property_never_hides_a_fault() {
    adding_hides_nothing(With { properties: false, ..ALL });
}

#[test]
fn no_violation_lies_within_a_depth_that_is_called_safe() {
    let mut claims = 0;
    let safety = Request { kinds: vec![PropertyKind::Deadlock, PropertyKind::Error], ..named(&[]) };
    for (number, text) in texts(300, true).map(|text| text.with(ALL)).enumerate() {
        let request = if number % 3 == 0 { only(PropertyKind::Deadlock) } else { safety.clone() };
        let whole = run(request.clone(), &text);
        let bounded = run(Request { max_depth: Some(1 + number % 4), ..request }, &text);
        for claim in bounded.results.iter().filter(|it| it.verdict != Verdict::Violated) {
            let mut same = whole
                .results
                .iter()
                .filter(|it| (it.kind, &it.property) == (claim.kind, &claim.property));
            let Some(trace) = same.find_map(|it| it.trace()) else { continue };
            assert_eq!(claim.verdict, Verdict::Unknown, "{text}");
            assert!(claim.safe_depth < Some(trace.len()), "{text}\n{bounded}");
            claims += usize::from(claim.safe_depth.is_some());
        }
    }
    assert!(claims > 20, "{claims}");
}

#[test]
fn minimal_never_hides_a_fault() {
    adding_hides_nothing(With { minimal: false, ..ALL });
}

#[test]
fn neither_minimal_nor_another_property_hides_a_property_that_fails() {
    let mut violations = 0;
    for text in texts(400, true) {
        let check = || named(&["Q1"]);
        let alone = text.with(With { minimal: false, ..ALL }).replace(" || Q0\n", "\n");
        if verdicts(&run(check(), &alone), "S").values().any(|it| *it == Verdict::Violated) {
            violations += 1;
            assert_eq!(
                run(check(), &text.with(ALL)).verdict(),
                Verdict::Violated,
                "{}",
                text.with(ALL)
            );
        }
    }
    assert!(violations > 100, "{violations}");
}

#[test]
fn an_assert_is_skipped_only_for_a_target_that_has_none_of_its_actions() {
    let mut partly_foreign = 0;
    for text in texts(200, true).map(|text| text.with(ALL)) {
        let compiled = tine_compile::Model::of(&text);
        let alphabet = compiled.target("S", Budget::UNLIMITED).unwrap().network.observed_alphabet();
        let by_default = verdicts(
            &run(Request { targets: Vec::new(), ..only(PropertyKind::Assert) }, &text),
            "S",
        );
        for name in ["A0", "A1", "A2", "A3"] {
            let labels = compiled.assert(name, Budget::UNLIMITED).unwrap().formula.alphabet();
            let own = labels.iter().filter(|label| alphabet.contains(label)).count();
            partly_foreign += usize::from(0 < own && own < labels.len());
            for (question, by_name) in verdicts(&run(named(&[name]), &text), "S") {
                assert!(own == 0 || by_default.get(&question) == Some(&by_name), "{name}\n{text}");
            }
        }
    }
    assert!(partly_foreign > 100, "{partly_foreign}");
}

#[test]
fn no_narrowed_check_passes_a_system_that_can_reach_error() {
    let mut failing = 0;
    for text in texts(400, true) {
        let bare = text.with(With { minimal: false, properties: false });
        if run(only(PropertyKind::Error), &bare).verdict() == Verdict::Holds {
            continue;
        }
        failing += 1;
        let text = text.with(ALL);
        let by_name = ["A0", "A1", "A2", "A3", "LIVE", "Q1"].map(|name| named(&[name]));
        for narrowed in by_name.into_iter().chain([only(PropertyKind::Deadlock)]) {
            let report = run(narrowed.clone(), &text);
            assert_eq!(report.verdict(), Verdict::Violated, "{narrowed:?}\n{text}\n{report}");
        }
    }
    assert!(failing > 40, "{failing}");
}

#[test]
fn equivalent_formulas_get_one_verdict() {
    let mut by_ending = 0;
    for (seed, text) in texts(300, false).enumerate() {
        // Its `<>` makes each of the first two a liveness assert, which another engine judges.
        let text = text.with(ALL)
            + "assert L0 = (A0 && <>rigid 1)\nassert L1 = !(!A1 || []rigid 0)\n\
               assert BOTH = (A1 && A2)\nassert EITHER = (A0 || A1)\nassert L2 = (L0 || L1)";
        let names = ["A0", "A1", "A2", "L0", "L1", "BOTH", "EITHER", "L2"];
        let mut request = in_all_modes(&names);
        if seed % 2 == 0 {
            (request.targets, request.optional) = (strings(&["S", "OTHER"]), strings(&["{a, b}"]));
        }
        let report = run(request, &text);
        by_ending += usize::from(
            report.to_string().contains("assert A1 after") && report.to_string().contains(" end"),
        );
        let verdicts = verdicts(&report, "S");
        for mode in Fairness::ALL {
            let holds = |name: &str| {
                let under = |mode| verdicts.get(&(PropertyKind::Assert, Some(name.into()), mode));
                *under(Some(mode)).or(under(None)).unwrap() == Verdict::Holds
            };
            let safety = [holds("A0"), holds("A1"), holds("EITHER"), holds("A1") && holds("A2")];
            assert_eq!(safety, ["L0", "L1", "L2", "BOTH"].map(holds), "{mode}\n{text}\n{report}");
        }
    }
    assert!(by_ending > 30, "{by_ending}");
}

/// Runs out of memory whenever a breadth-first search has stored a few thousand states.
struct SmallMemory(AtomicU64);

impl Monitor for SmallMemory {
    fn permit(&self, _bytes: usize) -> Result<(), Limit> {
        if self.0.swap(0, Relaxed) > 3000 { Err(Limit::Memory) } else { Ok(()) }
    }

    fn progress(&self, states: u64) {
        self.0.store(states, Relaxed);
    }
}

#[test]
fn asking_more_never_loses_an_answer() {
    let mut beyond_the_product = 0;
    for text in texts(25, false) {
        let text =
            text.with(ALL) + "CLOCK = (tick -> tock -> CLOCK).\n||BIG = (S || k[1..14]:CLOCK).";
        let ask = |engine, modes: &[Fairness], names: &[&str]| {
            let (targets, fairness) = (strings(&["BIG"]), modes.to_vec());
            let request = Request { targets, fairness, engine, ..named(names) };
            let budget = Budget { monitor: &SmallMemory(AtomicU64::new(0)), ..Budget::UNLIMITED };
            verdicts(&check(&Model::new("m.lts", &text), &request, budget), "BIG")
        };
        let names = ["A3", "A2", "A1", "LIVE"];
        let all = ask(Engines::Auto, &Fairness::ALL, &names);
        for (&mode, name) in [Fairness::Weak, Fairness::Choice].iter().cartesian_product(names) {
            for (question, alone) in ask(Engines::Auto, &[mode], &[name]) {
                assert!(
                    alone == Verdict::Unknown || all[&question] == alone,
                    "{question:?}\n{text}"
                );
            }
        }
        let question = (PropertyKind::Assert, Some("A2".into()), Some(Fairness::Choice));
        let explicit = ask(Engines::Explicit, &[Fairness::Choice], &["A2"]);
        let is_beyond = explicit.get(&question) == Some(&Verdict::Unknown);
        beyond_the_product += usize::from(is_beyond && all[&question] != Verdict::Unknown);
    }
    assert!(beyond_the_product > 10, "{beyond_the_product}");
}
