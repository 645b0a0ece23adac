//! The asserts that a finite run can refute, as alarms on the network.

use itertools::Itertools;
use tine_check::watch;
use tine_compile::{Failure, Target};
use tine_lts::{Alarm, Budget, Goal, Network, Role};

use crate::check::{Fit, Fitting};
use crate::explain::definition;

pub(super) struct Monitors {
    /// The target's, with observers.
    pub network: Network,
    pub alarms: Vec<Alarm>,
    /// For each alarm, the part of an assert that it stands for.
    pub causes: Vec<Cause>,
    pub asserts: Vec<String>,
    /// What is not monitored, and why.
    pub notes: Vec<String>,
    pub warnings: Vec<tine_syntax::Diagnostic>,
}

#[derive(Clone)]
pub(super) struct Cause {
    pub assert: String,
    /// Such as `i = 2`, or empty.
    pub instance: String,
    pub formula: String,
    /// Where the assert is in the model's text.
    pub offset: u32,
}

impl Monitors {
    pub fn new(
        model: &tine_compile::Model,
        target: &Target,
        asked: Option<&[String]>,
        budget: Budget,
    ) -> Result<Monitors, Failure> {
        let declared: Vec<_> = model.asserts().map(|assert| assert.name.clone()).collect();
        let (network, checked) = (&target.network, [target.name.clone()]);
        let (alphabet, fitting) =
            (network.observed_alphabet(), Fitting::new(model, &checked, budget));
        let (mut parts, mut asserts, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        let (mut liveness, mut warnings) = (Vec::new(), Vec::new());
        let members = network.roster().members;
        // These are part of the target, so they watch whether or not they are named.
        let is_process = |name: &String| {
            let mut properties = members.iter().filter(|it| it.process.role == Role::Property);
            !declared.contains(name) && properties.any(|it| definition(&it.process.name) == name)
        };
        for name in asked.unwrap_or(&declared).iter().filter(|name| !is_process(name)) {
            let assert = model.assert(name, budget)?;
            let (safe, live): (Vec<_>, Vec<_>) =
                assert.formula.conjuncts().into_iter().partition(|part| part.formula.is_safety());
            if safe.is_empty() && !live.is_empty() {
                if asked.is_some() {
                    let message =
                        format!("`{name}` is no safety assert, so no finite run can settle it");
                    return Err(Failure::Usage(message));
                }
                liveness.push(name);
                continue;
            }
            match fitting.fit(&assert, asked.is_some(), &target.name, &alphabet) {
                Fit::Elsewhere(note) => notes.push(note),
                Fit::Unchecked(warning) => warnings.push(warning),
                Fit::Judged(warning) => {
                    warnings.extend(warning);
                    if !live.is_empty() {
                        notes.push(format!("only the safety part of {name} is monitored"));
                    }
                    let placed = |part| (assert.name.clone(), assert.span.start, part);
                    parts.extend(safe.into_iter().map(placed));
                    asserts.push(assert.name.clone());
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
            causes.resize(alarms.len(), Cause { assert, instance: part.binding, formula, offset });
        }
        Ok(Monitors { network: watched.network, alarms, causes, asserts, notes, warnings })
    }
}
