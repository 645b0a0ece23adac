//! Progress properties, as conditions on bottom SCCs.

use foldhash::HashMap;
use itertools::Itertools;
use tine_logic::Progress;
use tine_lts::{Label, Limit, Network, RuleId};
use tine_symbolic::{BottomScc, BottomSccs, Feature, SccCondition, StateSpace};

use crate::answer::{Answer, Unknown, Verdict};
use crate::evidence::{Run, Starvation};

/// One answer for each property. The bottom SCC that fails one need not be the nearest.
pub(crate) fn check_progress(
    space: &mut StateSpace,
    properties: &[Option<&Progress>],
) -> Result<Vec<Answer<Starvation>>, Limit> {
    let (network, states) = (space.index().network, space.states()?);
    let mut rules_named = HashMap::<&Label, Vec<RuleId>>::default();
    for rule in network.rule_ids() {
        if let Some(label) = network.rule(rule).observed_label() {
            rules_named.entry(label).or_default().push(rule);
        }
    }
    let feature = |labels: &[Label]| {
        Feature::Step(
            labels.iter().filter_map(|each| rules_named.get(each)).flatten().copied().collect(),
        )
    };
    let alphabet = network.observed_alphabet();
    let mut sccs = BottomSccs::new(space)?;
    let judge = |property: &Option<&Progress>| {
        let starving = match property {
            None => SccCondition::Any(
                alphabet.chunks(1).map(feature).map(SccCondition::Lacks).collect(),
            ),
            Some(progress) => {
                let asked = progress.condition.as_deref().map(feature).map(SccCondition::Has);
                SccCondition::All(
                    [SccCondition::Lacks(feature(&progress.actions))]
                        .into_iter()
                        .chain(asked)
                        .collect(),
                )
            }
        };
        let wanted = property.map_or(&alphabet, |progress| &progress.actions);
        let verdict = match sccs.find(None, &starving)? {
            Some(lasso) => Verdict::Violated(starvation(network, lasso, wanted)),
            None if sccs.error_is_reachable => Verdict::Unknown(Unknown::ErrorIsReachable),
            None => Verdict::Holds,
        };
        let states = states.clone();
        Ok(Answer::by(super::NAME, verdict, states))
    };
    properties.iter().map(judge).collect()
}

fn starvation(network: &Network, lasso: BottomScc, wanted: &[Label]) -> Starvation {
    let BottomScc { stem, cycle, recurring } = lasso;
    let missing = wanted.iter().filter(|label| recurring.binary_search(label).is_err());
    let missing = missing.cloned().sorted().dedup().collect();
    let ended = cycle.is_empty() && network.replay(&stem).is_some_and(|it| network.has_ended(&it));
    Starvation { run: Run { steps: stem, shortest: false }, cycle, ended, recurring, missing }
}
