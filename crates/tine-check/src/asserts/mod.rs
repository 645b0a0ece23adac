//! Safety asserts, which any reachability engine can judge.

mod observers;
mod vacuity;
mod watch;

pub use observers::Observers;
use tine_logic::{Conjunct, Formula, Position};
use tine_lts::{Limit, Network, Role, Step};
pub use vacuity::never_occurring;
pub use watch::{Watched, watch};

use crate::{Outcome, Run, Settings, Verdict, reach};

/// A finite run that makes a safety assert false.
#[derive(Clone, Debug)]
pub struct Refutation {
    /// The first part of the assert that the run refutes.
    pub conjunct: Conjunct,
    pub run: Run,
    /// It is a run of the network in which `property` processes accept everything, because none
    /// was found that stops short of their failure.
    pub ignores_properties: bool,
}

/// A failed `property` process hides nothing: the assert holds only if it holds past that too.
pub fn check_safety_assert(
    network: &Network,
    formula: &Formula,
    settings: Settings,
) -> Outcome<Refutation> {
    judge(network, formula, settings).unwrap_or_else(Outcome::unknown)
}

fn judge(
    network: &Network,
    formula: &Formula,
    settings: Settings,
) -> Result<Outcome<Refutation>, Limit> {
    let explain = |run: Run, ignores_properties| {
        let positions = positions(network, &run.steps);
        let mut conjuncts = formula.conjuncts().into_iter();
        let refuted = conjuncts.find(|conjunct| conjunct.formula.is_refuted_by(&positions));
        Refutation { conjunct: refuted.expect("a counterexample refutes"), run, ignores_properties }
    };
    if formula.is_refuted_by(&[]) {
        let run = Run { steps: Vec::new(), shortest: true };
        return Ok(Outcome::explicit(Verdict::Violated(explain(run, false)), 0));
    }
    let Some(lenient) = without_properties(network, settings)? else {
        return Ok(search(network, formula, settings)?.map(|run| explain(run, false)));
    };
    // It has all the runs and more, so where the assert holds one search is enough.
    let beyond = search(&lenient, formula, settings)?;
    if beyond.verdict.holds() {
        return Ok(beyond.map(|run| explain(run, true)));
    }
    let within = search(network, formula, settings)?;
    Ok(match within.verdict {
        Verdict::Violated(_) => within.map(|run| explain(run, false)),
        Verdict::Holds => beyond.map(|run| explain(run, true)),
        // The search for a better run was cut short, but the violation stands.
        Verdict::Unknown(_) => beyond.map(|run| explain(Run { shortest: false, ..run }, true)),
    })
}

/// The network in which `property` processes accept everything, if it has any that can fail.
fn without_properties(network: &Network, settings: Settings) -> Result<Option<Network>, Limit> {
    let roster = network.roster();
    let can_fail = |process| {
        let member = roster.member(process);
        member.process.role == Role::Property && member.graph.can_fail()
    };
    roster.ids().any(can_fail).then(|| network.disarm(&can_fail, settings.budget)).transpose()
}

fn search(network: &Network, formula: &Formula, settings: Settings) -> Result<Outcome<Run>, Limit> {
    let watched = watch(network, &[formula], settings.budget)?;
    let outcome = reach(&watched.network, &watched.goals, settings).remove(0);
    // Observers may split the system's states, so the count of transitions is not the system's.
    Ok(Outcome { transitions: None, ..outcome }.map(|mut run| {
        for step in &mut run.steps {
            step.targets.truncate(network.rule(step.rule).parts.len());
        }
        run
    }))
}

/// The steps as a formula sees them.
pub fn positions<'a>(network: &'a Network, steps: &[Step]) -> Vec<Position<'a>> {
    steps.iter().map(|step| network.rule(step.rule).observed_label()).collect()
}
