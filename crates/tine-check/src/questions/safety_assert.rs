//! Safety asserts, which any reachability engine can judge.

use tine_explore::relax_properties;
use tine_logic::{Conjunct, Formula, Proposition};
use tine_lts::{Limit, Network, Role, RuleId};

use super::states;
use crate::answer::{Answer, Unknown, Verdict};
use crate::evidence::{Quiescent, Refutation, Run, positions};
use crate::observers::{add_observers, with_fluents_for_conditions};
use crate::portfolio::{Settings, reach};

/// The assert holds only if it also holds on runs that go past the failure of a `property` process.
/// A run may end where only the `optional` rules, which are sorted, can fire.
pub fn check_safety_assert(
    network: &Network,
    formula: &Formula,
    optional: &[RuleId],
    settings: Settings,
) -> Answer<Refutation> {
    judge(network, formula, optional, settings).unwrap_or_else(Answer::unknown)
}

fn judge(
    network: &Network,
    formula: &Formula,
    optional: &[RuleId],
    settings: Settings,
) -> Result<Answer<Refutation>, Limit> {
    let search = |network: &Network, ignores_properties| {
        let answer = refute(network, formula, optional, settings)?;
        // Observers may split the system's states, so the count of transitions is not the system's.
        let answer = Answer { transitions: None, ..answer };
        let answer = answer.map(|run| explain(network, formula, run, ignores_properties));
        Ok::<_, Limit>(answer.verified(Option::is_some).map(|it| it.expect("it is verified")))
    };
    if formula.is_refuted_by(&[]) {
        let run = Run { steps: Vec::new(), shortest: true };
        let refutation = explain(network, formula, run, false).expect("a conjunct is refuted");
        return Ok(Answer::explicit(Verdict::Violated(refutation), 0));
    }
    let Some(relaxed) = without_properties(network, settings)? else {
        return search(network, false);
    };
    // This network has all of the original's runs, so if the assert holds here one search is
    // enough.
    let beyond = search(&relaxed, true)?;
    if beyond.verdict.holds() {
        return Ok(beyond);
    }
    let within = search(network, false)?;
    Ok(match within.verdict {
        Verdict::Unknown(Unknown::InternalError(_)) => within,
        // A run on which no property fails is preferred, even to a shorter one.
        Verdict::Violated(_) => within.map(|mut found| {
            let is_as_short = |other: &Refutation| {
                other.run.shortest && other.run.steps.len() == found.run.steps.len()
            };
            found.run.shortest = beyond.verdict.evidence().is_some_and(is_as_short);
            found
        }),
        Verdict::Holds => beyond,
        // The search for a better run was cut short, but the violation stands.
        Verdict::Unknown(_) => {
            beyond.map(|found| Refutation { run: Run { shortest: false, ..found.run }, ..found })
        }
    })
}

/// Conjuncts that read states are searched for apart from the others.
fn refute(
    network: &Network,
    formula: &Formula,
    optional: &[RuleId],
    settings: Settings,
) -> Result<Answer<Run>, Limit> {
    let by_observers = |formula: &Formula| {
        let observed = add_observers(network, &[formula], optional, settings.budget)?;
        Ok(reach(&observed.network, &observed.goals, settings).remove(0))
    };
    if !formula.reads_state() {
        return by_observers(formula);
    }
    let (mut invariants, mut observable, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for Conjunct { formula, .. } in formula.without_constant_conditions().conjuncts() {
        if let Some(invariant) =
            formula.invariant_from_the_start()?.filter(Proposition::reads_state)
        {
            invariants.push(invariant);
            continue;
        }
        // An observer would judge a step into ERROR too.
        let formula = if network.can_fail() {
            formula
        } else {
            with_fluents_for_conditions(&formula, network)
        };
        if formula.reads_state() { &mut others } else { &mut observable }.push(formula);
    }
    let mut answers = states::check_invariants(network, &invariants, optional, settings);
    if !observable.is_empty() || answers.is_empty() && others.is_empty() {
        answers.push(by_observers(&Formula::All(observable)).unwrap_or_else(Answer::unknown));
    }
    answers.extend(states::check_by_progression(network, &others, optional, settings));
    Ok(worst(answers))
}

/// The shortest violation, or else an unknown verdict if there is one. There must be an answer.
fn worst(answers: Vec<Answer<Run>>) -> Answer<Run> {
    let is_exact = |it: &Answer<Run>| {
        it.verdict.holds() || it.verdict.evidence().is_some_and(|run| run.shortest)
    };
    let shortest = answers.iter().all(is_exact);
    let rank = |answer: &Answer<Run>| match &answer.verdict {
        Verdict::Unknown(Unknown::InternalError(_)) => (0, 0),
        Verdict::Violated(run) => (1, run.steps.len()),
        Verdict::Unknown(_) => (2, 0),
        Verdict::Holds => (3, 0),
    };
    let unknown = answers.iter().filter(|it| matches!(it.verdict, Verdict::Unknown(_)));
    let horizon = unknown.map(|it| it.horizon).min_by_key(|it| it.map(|it| it.steps)).flatten();
    let worst = answers.into_iter().min_by_key(rank).expect("there is an answer");
    Answer { horizon, ..worst }.map(|run| Run { shortest, ..run })
}

/// Finds the conjunct that a run of the network with observers breaks, by the definitions alone.
fn explain(
    network: &Network,
    formula: &Formula,
    mut run: Run,
    ignores_properties: bool,
) -> Option<Refutation> {
    for step in &mut run.steps {
        step.targets.truncate(network.rule(step.rule).parts.len());
    }
    let (positions, conjuncts) = (positions(network, &run.steps), formula.conjuncts());
    let refuted = conjuncts.iter().find(|each| each.formula.is_refuted_by(&positions));
    let by_ending = || conjuncts.iter().find(|each| !each.formula.holds_on_lasso(&positions, &[]));
    let conjunct = refuted.or_else(by_ending)?.clone();
    let ends = refuted.is_none().then(|| Quiescent::after(network, &run.steps));
    Some(Refutation { conjunct, run, ends, ignores_properties })
}

/// The network in which `property` processes accept everything, if it has any that can fail.
fn without_properties(network: &Network, settings: Settings) -> Result<Option<Network>, Limit> {
    let process_table = network.process_table();
    let can_fail = |process| {
        let member = process_table.member(process);
        member.process.role == Role::Property && member.graph.can_fail()
    };
    process_table
        .ids()
        .any(can_fail)
        .then(|| relax_properties(network, &can_fail, settings.budget))
        .transpose()
}
