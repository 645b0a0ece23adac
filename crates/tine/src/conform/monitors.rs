//! The asserts that a finite run can refute, as alarms on the network.

use itertools::Itertools;
use tine_check::watch;
use tine_compile::Failure;
use tine_lts::{Alarm, Budget, Goal, Network};

pub(super) struct Monitors {
    /// The target's, with observers.
    pub network: Network,
    pub alarms: Vec<Alarm>,
    /// For each alarm, the part of an assert that it stands for.
    pub causes: Vec<Cause>,
    pub asserts: Vec<String>,
    /// What is not monitored, and why.
    pub notes: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Cause {
    pub assert: String,
    /// Such as `i = 2`, or empty.
    pub binding: String,
    pub formula: String,
    /// Where the assert is in the model's text.
    pub offset: u32,
}

impl Monitors {
    pub fn new(
        model: &tine_compile::Model,
        network: &Network,
        asked: Option<&[String]>,
        budget: Budget,
    ) -> Result<Monitors, Failure> {
        let declared: Vec<_> = model.asserts().map(|assert| assert.name.clone()).collect();
        let alphabet = network.observed_alphabet();
        let (mut parts, mut asserts, mut notes, mut liveness) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for name in asked.unwrap_or(&declared) {
            let assert = model.assert(name, budget)?;
            let (safe, live): (Vec<_>, Vec<_>) =
                assert.formula.conjuncts().into_iter().partition(|part| part.formula.is_safety());
            let lacking = assert
                .formula
                .alphabet()
                .into_iter()
                .find(|label| alphabet.binary_search(label).is_err());
            match (lacking, asked) {
                (_, Some(_)) if safe.is_empty() && !live.is_empty() => {
                    return Err(Failure::Usage(format!("`{name}` is no safety assert, so no finite run can settle it")));
                }
                _ if safe.is_empty() && !live.is_empty() => liveness.push(name),
                // It may well be meant for another target.
                (Some(label), None) => notes.push(format!(
                    "{name} is not monitored, since the target has no `{label}`; --assert {name} insists"
                )),
                _ => {
                    if !live.is_empty() {
                        notes.push(format!("only the safety part of {name} is monitored"));
                    }
                    asserts.push(assert.name.clone());
                    parts.extend(safe.into_iter().map(|part| (assert.name.clone(), assert.span.start, part)));
                }
            }
        }
        if !liveness.is_empty() {
            notes.push(format!("no finite run can settle {}", liveness.iter().join(", ")));
        }

        let formulas: Vec<_> = parts.iter().map(|(_, _, part)| &part.formula).collect();
        let watched = watch(network, &formulas, budget).map_err(Failure::Limit)?;
        let (mut alarms, mut causes) = (Vec::new(), Vec::new());
        for (goal, (assert, offset, part)) in watched.goals.into_iter().zip(parts) {
            let Goal::Alarms(own) = goal else { unreachable!("an assert is watched by alarms") };
            alarms.extend(own);
            let formula = part.formula.to_string();
            causes.resize(alarms.len(), Cause { assert, binding: part.binding, formula, offset });
        }
        Ok(Monitors { network: watched.network, alarms, causes, asserts, notes })
    }
}
