//! Safety asserts, compared with the direct evaluator on every short run.

use fastrand::Rng;
use tine_check::{Engines, Settings, add_observers, check_safety_assert, never_true, positions};
use tine_logic::generate::Generator;
use tine_logic::{Formula, Proposition};
use tine_lts::generate::Shape;
use tine_lts::plain::Space;
use tine_lts::{Budget, Goal, Label, Network, Role, RuleId, Step, generate};

const DEPTH: usize = 4;

/// Whether the formula is false whatever follows the run, or because the run may end.
fn refutes(network: &Network, optional: &[RuleId], run: &[Step], formula: &Formula) -> bool {
    let may_end = || {
        let is_optional = |rule: &RuleId| optional.contains(rule);
        !run.last().is_some_and(Step::fails)
            && network.enabled(&network.replay(run).unwrap()).iter().all(is_optional)
    };
    // What reads a state is not judged on a step into ERROR.
    let judged = match run.last().is_some_and(Step::fails) {
        true => &Formula::All(
            formula
                .conjuncts()
                .into_iter()
                .map(|it| it.formula)
                .filter(|it| !it.reads_state())
                .collect(),
        ),
        false => formula,
    };
    let (formula, positions) = (judged, positions(network, run));
    formula.is_refuted_by(&positions) || may_end() && !formula.holds_on_lasso(&positions, &[])
}

/// The length of the shortest run that refutes the formula, among those of at most [`DEPTH`] steps.
fn shortest_refutation(network: &Network, optional: &[RuleId], formula: &Formula) -> Option<usize> {
    let mut runs: Vec<Vec<Step>> = vec![Vec::new()];
    for length in 0..=DEPTH {
        if runs.iter().any(|run| refutes(network, optional, run, formula)) {
            return Some(length);
        }
        runs.retain(|run| length < DEPTH && !run.last().is_some_and(Step::fails));
        let longer = runs.iter().flat_map(|run| {
            let steps = network.steps(&network.replay(run).unwrap());
            steps.into_iter().map(|step| [&run[..], &[step]].concat())
        });
        runs = longer.collect();
    }
    None
}

#[test]
fn verdicts_and_shortest_runs_agree_with_the_evaluator() {
    let (mut violated, mut past_failure) = (0, 0);
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let network = generate::network(rng, Shape { labels: 4, processes: 3, ..Shape::default() });
        let mut formulas = Generator::new(rng, 4);
        let formula = match seed % 2 {
            0 => Formula::Always(Box::new(formulas.proposition())),
            _ => formulas.safety(3),
        };
        let optional: Vec<_> = network.rule_ids().filter(|_| seed % 3 == 0 && rng.bool()).collect();
        let process_table = network.process_table();
        let is_property = |process| process_table.member(process).process.role == Role::Property;
        let relaxed =
            tine_explore::relax_properties(&network, &is_property, Budget::UNLIMITED).unwrap();
        let answer =
            check_safety_assert(&network, &formula, &optional, Settings::new(Budget::UNLIMITED));
        let Some(found) = answer.verdict.evidence() else {
            assert!(answer.verdict.holds());
            assert_eq!(
                shortest_refutation(&network, &optional, &formula),
                None,
                "{seed}: {formula}"
            );
            assert_eq!(
                shortest_refutation(&relaxed, &optional, &formula),
                None,
                "{seed}: {formula}"
            );
            continue;
        };
        violated += 1;
        if found.ignores_properties {
            past_failure += 1;
            assert_eq!(
                shortest_refutation(&network, &optional, &formula),
                None,
                "{seed}: {formula}"
            );
        }
        let (network, steps) =
            (if found.ignores_properties { &relaxed } else { &network }, &found.run.steps);
        assert!(network.replay(steps).is_some(), "{seed}: {formula}");
        assert!(refutes(network, &optional, steps, &formula), "{seed}: {formula}");
        let length = Some(steps.len()).filter(|&length| length <= DEPTH);
        assert_eq!(shortest_refutation(network, &optional, &formula), length, "{seed}: {formula}");
    }
    assert!(violated > 400 && violated < 1300 && past_failure > 0, "{violated} {past_failure}");
}

#[test]
fn an_invariant_over_fluents_is_watched_only_by_rules_that_can_break_it() {
    let mut watched_some = false;
    for seed in 0..100 {
        let network = generate::network(&mut Rng::with_seed(seed), Shape::default());
        let fluent = |name: &str, on: &str, off: &str| {
            let (name, on, off) = (name.into(), vec![on.into()], vec![off.into()]);
            Formula::Fluent(tine_logic::Fluent { name, on, off, initially: false }.into())
        };
        let both = Formula::All(vec![fluent("F", "a0", "a1"), fluent("G", "a2", "a3")]);
        let observed =
            add_observers(&network, &[&Formula::Always(Box::new(!both))], &[], Budget::UNLIMITED);
        let observed = observed.unwrap();
        let [Goal::Alarms(alarms)] = &observed.goals[..] else { panic!("one goal of alarms") };
        for &rule in alarms.iter().flat_map(|alarm| &alarm.rules) {
            assert!(["a0", "a2"].contains(&&*network.rule(rule).label));
            watched_some = true;
        }
        for (before, after) in network.rules.iter().zip(&observed.network.rules) {
            let named = ["a0", "a1", "a2", "a3"].contains(&&*before.label);
            assert!(named || before.parts == after.parts);
        }
    }
    assert!(watched_some);
}

#[test]
fn actions_that_never_occur_are_told_exactly() {
    let labels: Vec<[Label; 1]> = (0..6).map(|n| [format!("a{n}").into()]).collect();
    let sets: Vec<_> = labels
        .iter()
        .map(|set| {
            Proposition::Actions(
                std::collections::BTreeSet::from_iter(set).into_iter().cloned().collect(),
                true,
            )
        })
        .collect();
    for seed in 0..40 {
        let network = generate::network(&mut Rng::with_seed(seed), Shape::default());
        let steps: Vec<_> = Space::of(&network).steps.concat().into_iter().map(|s| s.0).collect();
        let seen = positions(&network, &steps);
        let never: Vec<_> =
            labels.iter().map(|[label]| seen.iter().all(|it| it.label != Some(label))).collect();
        assert_eq!(never_true(&network, &sets, Settings::new(Budget::UNLIMITED)), never);
    }
}

/// As if a hidden step led into the initial state.
fn is_true_with_initial_state(
    network: &Network,
    formula: &Formula,
    stem: &[Step],
    cycle: &[Step],
) -> bool {
    let stem = [vec![None.into()], positions(network, stem)].concat();
    formula.holds_on_lasso(&stem, &positions(network, cycle))
}

#[test]
fn a_formula_that_reads_states_sees_the_initial_one() {
    let mut differing = 0;
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let network =
            generate::network(rng, Shape { labels: 4, errors: false, ..Shape::default() });
        let formula = Generator::new(rng, 4).reading(&network).formula(3);
        // A walk until a state repeats, or there is no step.
        let (mut states, mut run) = (vec![network.initial()], Vec::new());
        while let Some(step) =
            rng.choice(network.steps(&states[run.len()])).filter(|it| !it.fails())
        {
            let mut next = states[run.len()].clone();
            network.apply(&mut next, &step);
            run.push(step);
            states.push(next);
            if states[..run.len()].contains(&states[run.len()]) {
                break;
            }
        }
        let (stem, cycle) =
            run.split_at(states.iter().position(|it| *it == states[run.len()]).unwrap());
        let truth = |it: &Formula| {
            it.holds_on_lasso(&positions(&network, stem), &positions(&network, cycle))
        };
        let expected = match formula.reads_state() {
            true => is_true_with_initial_state(&network, &formula, stem, cycle),
            false => truth(&formula),
        };
        assert_eq!(truth(&formula.including_initial_state()), expected, "{seed}: {formula}");
        differing += usize::from(expected != truth(&formula));
    }
    assert!(differing > 20, "{differing}");
}

#[test]
fn every_engine_agrees_with_the_evaluator_on_formulas_that_read_states() {
    let mut violated = 0;
    for seed in 0..900 {
        let rng = &mut Rng::with_seed(seed);
        let shape = Shape { labels: 4, processes: 3, errors: seed % 4 == 0, ..Shape::default() };
        let network = generate::network(rng, shape);
        if network.process_table().members.iter().any(|it| it.process.role == Role::Property) {
            continue;
        }
        let mut formulas = Generator::new(rng, 4).reading(&network);
        let formula = match seed % 2 {
            0 => Formula::Always(Box::new(formulas.proposition())),
            _ => formulas.safety(3),
        };
        let formula = if seed % 5 == 0 { formula } else { formula.including_initial_state() };
        let optional: Vec<_> = network.rule_ids().filter(|_| seed % 3 == 0 && rng.bool()).collect();
        let expected = shortest_refutation(&network, &optional, &formula);
        let length = |engines| {
            let settings = Settings::new(Budget::UNLIMITED).with_engines(engines);
            let verdict = check_safety_assert(&network, &formula, &optional, settings).verdict;
            let Some(found) = verdict.evidence() else {
                assert!(verdict.holds(), "{seed}: {formula}: {verdict:?}");
                return None;
            };
            assert!(network.replay(&found.run.steps).is_some(), "{seed}: {formula}");
            assert!(refutes(&network, &optional, &found.run.steps, &formula), "{seed}: {formula}");
            Some(found.run.steps.len())
        };
        let explicit = length(Engines::Explicit);
        assert_eq!(explicit.filter(|&it| it <= DEPTH), expected, "{seed}: {formula}");
        assert_eq!(length(Engines::Symbolic).is_some(), explicit.is_some(), "{seed}: {formula}");
        violated += usize::from(explicit.is_some());
    }
    assert!((150..700).contains(&violated), "{violated}");
}
