//! Deadlock, `property` processes and other ways into ERROR, each with its own verdict.
//!
//! Nothing leaves ERROR, so one failing property can hide another. Properties that have failed are
//! therefore disarmed, and the search is repeated until no new one fails.

use std::borrow::Cow;
use std::collections::BTreeMap;

use tine_lts::{Network, ProcessId, StateId};

use crate::suspects::{Suspect, Suspects};
use crate::{Deadlock, Outcome, Run, Settings, reach};

#[derive(Clone, Copy, Debug)]
pub struct SafetyQuery {
    pub deadlock: bool,
    pub errors: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Safety {
    pub deadlock: Option<Outcome<Deadlock>>,
    /// One for each `property` process, and under `None` one for all other processes together.
    pub errors: BTreeMap<Option<ProcessId>, Outcome<Failure>>,
}

/// A run whose last step takes a process into ERROR.
#[derive(Clone, Debug)]
pub struct Failure {
    /// Its targets are those of the network in which `disarmed` accept everything.
    pub run: Run,
    pub culprit: ProcessId,
    /// The culprit's state before the last step.
    pub from: StateId,
    /// Properties that fail too, and of which the run goes past at least one.
    pub disarmed: Vec<ProcessId>,
}

pub fn check_safety(network: &Network, query: SafetyQuery, mut settings: Settings) -> Safety {
    let mut safety = Safety::default();
    let mut open = if query.errors { Suspects::of(network).all() } else { Vec::new() };
    let mut disarmed = Vec::new();
    let mut current = Cow::Borrowed(network);
    loop {
        let suspects = Suspects::of(&current);
        let mut goals: Vec<_> = open.iter().map(|&suspect| suspects.goal(suspect)).collect();
        let with_deadlock = query.deadlock && safety.deadlock.is_none();
        goals.extend(with_deadlock.then_some(tine_lts::Goal::Deadlock));
        let mut outcomes = reach(&current, &goals, settings);
        if let Some(outcome) = outcomes.pop_if(|_| with_deadlock) {
            let explain = |run| Deadlock::explain(network, &suspects.roster, run);
            safety.deadlock = Some(outcome.map(explain));
        }

        let answers: Vec<(Suspect, _)> = open.drain(..).zip(outcomes).collect();
        let failed = answers.iter().filter(|(_, outcome)| outcome.verdict.evidence().is_some());
        let newly_failed: Vec<_> = failed.filter_map(|(suspect, _)| *suspect).collect();
        for (suspect, outcome) in answers {
            if outcome.verdict.holds() && !newly_failed.is_empty() && suspects.can_fail(suspect) {
                open.push(suspect);
            } else {
                let blame = |run| suspects.blame(suspect, run, &disarmed);
                safety.errors.insert(suspect, outcome.map(blame));
            }
        }
        if open.is_empty() {
            return safety;
        }

        settings = settings.past_a_failure(network);
        disarmed.extend(newly_failed);
        disarmed.sort_unstable();
        match network.disarm(&|process| disarmed.binary_search(&process).is_ok(), settings.budget) {
            Ok(network) => current = Cow::Owned(network),
            Err(limit) => {
                let unknown = |suspect| (suspect, Outcome::unknown(limit.clone()));
                safety.errors.extend(open.into_iter().map(unknown));
                return safety;
            }
        }
    }
}
