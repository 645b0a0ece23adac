//! Compares two LTSs, and puts the answer into a report's terms.

use tine_lts::{Budget, Label, Limit, Lts};
use tine_minimise::{Bisimulation, Observation, Side};
use tine_report::{Ability, Comparison, Difference, Relation, Verdict};

/// `names` are those of the two LTSs, which a limit may have kept from being built.
pub fn compare(
    file: &str,
    names: [&str; 2],
    both: Result<[&Lts; 2], Limit>,
    relation: Relation,
    budget: Budget,
) -> Comparison {
    let answer = both.and_then(|[first, second]| {
        tine_minimise::compare(first, second, meaning(relation), budget)
    });
    let (verdict, reason, found) = match answer {
        Ok(tine_minimise::Comparison::Related) => (Verdict::Holds, None, None),
        Ok(tine_minimise::Comparison::Unrelated(found)) => (Verdict::Violated, None, found),
        Err(limit) => (Verdict::Unknown, Some(limit.to_string()), None),
    };
    Comparison {
        file: file.to_owned(),
        target: names[0].to_owned(),
        other_target: names[1].to_owned(),
        relation,
        verdict,
        reason,
        difference: found.map(|found| difference(found, names)),
    }
}

fn meaning(relation: Relation) -> tine_minimise::Relation {
    match relation {
        Relation::Weak => tine_minimise::Relation::Bisimilar(Bisimulation::Weak),
        Relation::Branching => tine_minimise::Relation::Bisimilar(Bisimulation::Branching),
        Relation::Strong => tine_minimise::Relation::Bisimilar(Bisimulation::Strong),
        Relation::Traces => tine_minimise::Relation::SameTraces,
        Relation::Inclusion => tine_minimise::Relation::TracesIncluded,
    }
}

fn difference(found: tine_minimise::Difference, [first, second]: [&str; 2]) -> Difference {
    let texts = |labels: &[Label]| labels.iter().map(ToString::to_string).collect();
    let (can, actions) = match found.then {
        Observation::Action(label) => (Ability::Do, vec![label]),
        Observation::Error => (Ability::Error, Vec::new()),
        Observation::End => (Ability::End, Vec::new()),
        Observation::Offer(labels) => (Ability::Offer, labels),
    };
    let only = if found.side == Side::First { first } else { second };
    Difference { trace: texts(&found.trace), only: only.to_owned(), can, actions: texts(&actions) }
}
