//! Propositions that are never true, which can make an assert hold vacuously.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};
use tine_explore::Search;
use tine_logic::{Fluent, Proposition};
use tine_lts::{Budget, Goal, Label, Network, Quiescence, StateCap};

use crate::observers::Observers;
use crate::portfolio::{Settings, reach};

/// How many rules a walk may try, in all.
const WALK_TRIES: usize = 400_000;
/// After this many rounds of all the rules, a walk starts again.
const WALK_ROUNDS: usize = 64;
const SMALL_STATE_WORDS: usize = 50_000;

/// For each proposition, whether it is certain that no run has a position at which it is true.
pub fn never_true(
    network: &Network,
    propositions: &[Proposition],
    settings: Settings,
) -> Vec<bool> {
    let mut never = vec![false; propositions.len()];
    let unconfirmed = unseen_on_a_walk(network, propositions, settings.budget);
    if unconfirmed.is_empty() {
        return never;
    }
    let mut observers = Observers::new(network.clone());
    let goal = |&at: &usize| {
        if propositions[at].reads_state() {
            return Goal::State(observers.after_step(&propositions[at]));
        }
        let alarms = observers.first_step_with(&propositions[at]);
        if propositions[at].needs_an_action() {
            return Goal::Alarms(alarms);
        }
        let guard = observers.when_stuttering(&propositions[at]);
        Goal::AlarmsOrQuiescence(alarms, Quiescence { optional: Vec::new(), guard })
    };
    let goals: Vec<_> = unconfirmed.iter().map(goal).collect();
    let (possible, goals): (Vec<usize>, Vec<_>) = (unconfirmed.into_iter().zip(goals))
        .inspect(|&(at, _)| never[at] = true)
        .filter(|(_, goal)| goal.is_possible(network))
        .unzip();
    if !goals.is_empty() {
        let answers = reach(&observers.network, &goals, settings.with_any_run());
        possible.into_iter().zip(answers).for_each(|(at, it)| never[at] = it.verdict.holds());
    }
    never
}

/// Nearly every proposition comes true on a few random runs, and then needs no search.
fn unseen_on_a_walk(network: &Network, propositions: &[Proposition], budget: Budget) -> Vec<usize> {
    let mut coverage = WalkCoverage::new(propositions);
    let mut rng = fastrand::Rng::with_seed(0);
    let mut rules: Vec<_> = network.rule_ids().collect();
    // Whether a rule of low priority may fire depends on all the others.
    let cost = if network.has_priority() { rules.len() } else { 1 };
    let mut state = network.initial();
    let (min_rounds, mut last_success) = (WALK_TRIES / (rules.len() * cost).max(WALK_ROUNDS), 0);
    let is_large = LazyCell::new(|| !is_small(network, budget));
    for round in 1.. {
        // A large system needs more rounds, and gets them for as long as they pay.
        let is_paying = cost == 1 && round < last_success + 2 * WALK_ROUNDS;
        let is_over = round > min_rounds && !(is_paying && *is_large);
        if coverage.unseen.is_empty() || is_over || budget.poll().is_err() {
            break;
        }
        let unseen = coverage.unseen.len();
        rng.shuffle(&mut rules);
        for &rule in &rules {
            if !network.offers(&state, rule) {
                continue;
            }
            let step = rng.choice(network.outcomes(&state, rule).take(16).collect::<Vec<_>>());
            if let Some(step) = step.filter(|step| !step.fails() && network.allows(&state, step)) {
                network.apply(&mut state, &step);
                coverage.note(network.rule(rule).observed_label());
            }
        }
        last_success = if coverage.unseen.len() < unseen { round } else { last_success };
        if round.is_multiple_of(WALK_ROUNDS) {
            state = network.initial();
            coverage.values.clear();
        }
    }
    let mut unseen = Vec::from_iter(coverage.unseen);
    unseen.sort_unstable();
    unseen
}

/// Whether a search of all its states costs about as much as a few rounds of a walk.
fn is_small(network: &Network, budget: Budget) -> bool {
    let max_words = SMALL_STATE_WORDS.max(4 * network.rules.len());
    let cap = StateCap::new((max_words / Search::state_words(network)) as u64, budget);
    Search::new(network).run(cap.budget()).limit.is_none()
}

/// Follows the fluents along a walk, and tries each proposition after the steps that it names.
struct WalkCoverage<'a> {
    propositions: &'a [Proposition],
    unseen: HashSet<usize>,
    /// For each label, the propositions that name it and the fluents that it sets.
    named: HashMap<&'a Label, (Vec<usize>, Vec<&'a Fluent>)>,
    /// The values of the fluents that the walk has set.
    values: HashMap<&'a str, bool>,
}

impl<'a> WalkCoverage<'a> {
    fn new(propositions: &'a [Proposition]) -> Self {
        let mut named = HashMap::<_, (Vec<_>, Vec<_>)>::default();
        for (number, proposition) in
            propositions.iter().enumerate().filter(|it| !it.1.reads_state())
        {
            for atom in proposition.atoms() {
                let fluent = match atom {
                    Proposition::Fluent(fluent, _) => Some(&**fluent),
                    _ => None,
                };
                for label in atom.labels() {
                    let (readers, fluents) = named.entry(label).or_default();
                    readers.push(number);
                    fluents.extend(fluent);
                }
            }
        }
        let unseen = (0..propositions.len()).collect();
        WalkCoverage { propositions, unseen, named, values: HashMap::default() }
    }

    fn note(&mut self, label: Option<&Label>) {
        let Some((label, (readers, fluents))) = label.and_then(|it| self.named.get_key_value(it))
        else {
            return;
        };
        for fluent in fluents {
            self.values.extend(fluent.effect(label).map(|value| (&*fluent.name, value)));
        }
        let value = |it: &Fluent| self.values.get(&*it.name).copied().unwrap_or(it.initially);
        for reader in readers {
            if self.unseen.contains(reader) && self.propositions[*reader].holds(Some(label), &value)
            {
                self.unseen.remove(reader);
            }
        }
    }
}
