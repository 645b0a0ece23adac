//! Deadlock, `property` processes and other ways into ERROR, each with its own verdict.
//!
//! Nothing leaves ERROR, so one failing property can hide another. Properties that have failed are
//! therefore made to accept everything, and the search is repeated until no new one fails.

use std::borrow::Cow;
use std::collections::BTreeMap;

use tine_lts::{Limit, Network, ProcessId};

use super::error_sources::{ErrorSource, ErrorSources};
use crate::answer::{Answer, Unknown, Verdict};
use crate::evidence::{Deadlock, Failure};
use crate::portfolio::{Settings, reach};

#[derive(Clone, Copy, Debug)]
pub struct SafetyQuery {
    pub deadlock: bool,
    pub errors: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Safety {
    pub deadlock: Option<Answer<Deadlock>>,
    /// One for each `property` process, and under `None` one for all other processes together.
    pub errors: BTreeMap<Option<ProcessId>, Answer<Failure>>,
}

pub fn check_safety(network: &Network, query: SafetyQuery, settings: Settings) -> Safety {
    let mut safety = Safety::default();
    let mut open = if query.errors { ErrorSources::of(network).all() } else { Vec::new() };
    let mut relaxed = Vec::new();
    let mut current = Cow::Borrowed(network);
    loop {
        let sources = ErrorSources::of(&current);
        let mut goals: Vec<_> = open.iter().map(|&source| sources.goal(source)).collect();
        let with_deadlock = query.deadlock && safety.deadlock.is_none();
        goals.extend(with_deadlock.then_some(tine_lts::Goal::Deadlock));
        let mut answers = reach(&current, &goals, settings);
        if let Some(answer) = answers.pop_if(|_| with_deadlock) {
            let explain = |run| Deadlock::explain(network, &sources.process_table, run);
            safety.deadlock = Some(answer.map(explain));
        }

        let answers: Vec<(ErrorSource, _)> = open.drain(..).zip(answers).collect();
        let failed = answers.iter().filter(|(_, answer)| answer.verdict.evidence().is_some());
        let newly_failed: Vec<_> = failed.filter_map(|(source, _)| *source).collect();
        for (source, mut answer) in answers {
            let may_be_hidden = !newly_failed.is_empty() && sources.can_fail(source);
            let is_cut =
                matches!(answer.verdict, Verdict::Unknown(Unknown::Limit(Limit::Depth(_))));
            if may_be_hidden && (answer.verdict.holds() || is_cut) {
                open.push(source);
            } else {
                answer.horizon = answer.horizon.filter(|_| !may_be_hidden);
                let blame = |run| sources.blame(source, run, &relaxed);
                safety.errors.insert(source, answer.map(blame));
            }
        }
        if open.is_empty() {
            return safety;
        }

        relaxed.extend(newly_failed);
        relaxed.sort_unstable();
        match tine_explore::relax_properties(
            network,
            &|process| relaxed.binary_search(&process).is_ok(),
            settings.budget,
        ) {
            Ok(network) => current = Cow::Owned(network),
            Err(limit) => {
                let unknown = |source| (source, Answer::unknown(limit.clone()));
                safety.errors.extend(open.into_iter().map(unknown));
                return safety;
            }
        }
    }
}
