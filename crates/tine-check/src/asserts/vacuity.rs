//! Actions that never happen, which can make an assert hold for no good reason.

use foldhash::HashSet;
use tine_lts::{Alarm, Goal, Label, Network, Predicate};

use super::Observers;
use crate::{Settings, reach};

/// How many rules a walk may try, in all.
const WALK_TRIES: usize = 400_000;
/// After this many rounds of all the rules, a walk starts again.
const WALK_ROUNDS: usize = 64;

/// For each set of actions, whether it is certain that no run has one of them.
pub fn never_occurring(network: &Network, sets: &[&[Label]], settings: Settings) -> Vec<bool> {
    let index = Observers::new(network.clone());
    let rules = |labels| index.rules_named(labels).collect::<Vec<_>>();
    let mut never: Vec<_> = sets.iter().map(|labels| rules(labels).is_empty()).collect();
    let mut doubtful: Vec<_> = (0..sets.len()).filter(|&set| !never[set]).collect();
    walk(network, |seen| {
        doubtful.retain(|&set| !sets[set].iter().any(|label| seen.contains(label)));
        doubtful.is_empty()
    });
    if !doubtful.is_empty() {
        let goal = |&set: &usize| {
            Goal::Alarms(vec![Alarm { rules: rules(sets[set]), guard: Predicate::All(Vec::new()) }])
        };
        let goals: Vec<_> = doubtful.iter().map(goal).collect();
        for (set, outcome) in
            doubtful.into_iter().zip(reach(network, &goals, settings.with_any_run()))
        {
            never[set] = outcome.verdict.holds();
        }
    }
    never
}

/// Nearly every action shows up on a few random runs, which spares a search. After each round
/// `enough` is shown the actions seen so far.
fn walk(network: &Network, mut enough: impl FnMut(&HashSet<&Label>) -> bool) {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut seen = HashSet::default();
    let mut rules: Vec<_> = network.rule_ids().collect();
    // Whether a rule that yields may fire depends on all the others.
    let cost = if network.has_priority() { rules.len() } else { 1 };
    let mut state = network.initial();
    for round in 1..=WALK_TRIES / (rules.len() * cost).max(WALK_ROUNDS) {
        rng.shuffle(&mut rules);
        for &rule in &rules {
            if !network.offers(&state, rule) {
                continue;
            }
            let step = rng.choice(network.outcomes(&state, rule).take(16).collect::<Vec<_>>());
            if let Some(step) = step.filter(|step| network.allows(&state, step)) {
                seen.extend(network.rule(rule).observed_label());
                if !step.fails() {
                    network.apply(&mut state, &step);
                }
            }
        }
        if enough(&seen) {
            return;
        }
        if round.is_multiple_of(WALK_ROUNDS) {
            state = network.initial();
        }
    }
}
