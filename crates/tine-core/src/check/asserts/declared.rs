//! What a model declares about the runs that count: its `fair` sets and its assumptions.

use itertools::Itertools;
use tine_check::{Checker, Unknown, Verdict};
use tine_compile::{Assert, Failure};
use tine_logic::{FairSet, Fairness, Formula};
use tine_lts::{Label, Limit};
use tine_report::listed;
use tine_syntax::{Code, Diagnostic};

use crate::names::{Applicability, AssertScope, quoted, unknown};
use crate::subject::Subject;

const UNMET_ASSUMPTION: Code = Code("unmet-assumption");

/// The declarations that apply to one target.
pub(super) struct Declared {
    /// Their formulas include the initial state.
    assumptions: Vec<Assert>,
    pub warnings: Vec<Diagnostic>,
}

impl Declared {
    pub fn new(
        subject: Subject,
        assumptions: &[Assert],
        scope: &AssertScope,
        alphabet: &[Label],
    ) -> Result<Self, Failure> {
        let (mut applying, mut warnings) = (Vec::new(), Vec::new());
        for assumption in assumptions {
            if let Applicability::Judged(mut resolved, foreign) =
                scope.applicability(assumption, false, subject.target, alphabet)?
            {
                resolved.formula = resolved.formula.including_initial_state();
                applying.push(*resolved);
                warnings.extend(foreign);
            }
        }
        let sets = subject.compiled.fairness();
        let in_sets = sets.iter().map(|set| unknown::in_fair_set(set, alphabet, scope));
        let in_assumptions = applying.iter().map(|it| unknown::in_assert(it, alphabet, scope));
        let unknown_names =
            in_sets.chain(in_assumptions).find_map(Result::transpose).transpose()?;
        if let Some(error) = unknown_names {
            return Err(Failure::Model(vec![error.label("so the wrong runs would count")]));
        }
        Ok(Declared { assumptions: applying, warnings })
    }

    /// The conjunction of the assumptions, if there are any.
    pub fn premise(&self) -> Option<Formula> {
        let all = self.assumptions.iter().map(|it| it.formula.clone()).collect_vec();
        (!all.is_empty()).then(|| Formula::All(all).as_premise())
    }

    /// Says what the verdicts on infinite runs rest on.
    pub fn note(&self, sets: &[FairSet]) -> Option<String> {
        let sets = sets.iter().filter_map(|set| set.name.split('.').next()).unique();
        let names = sets.chain(self.assumptions.iter().map(|it| &*it.name)).collect_vec();
        (!names.is_empty())
            .then(|| format!("the runs that count are those that meet {}", listed(&names, 8)))
    }

    /// The error that no run of this mode meets the assumptions, if that is so.
    pub fn unmet(&self, checker: &Checker, target: &str, mode: Fairness) -> unknown::ErrorIfHolds {
        let Some(premise) = self.premise() else { return Ok(None) };
        match checker.search_for(&premise, mode) {
            Verdict::Holds => {}
            // ERROR is reported, and no verdict on infinite runs holds.
            Verdict::Violated(()) | Verdict::Unknown(Unknown::ErrorIsReachable) => return Ok(None),
            Verdict::Unknown(Unknown::Limit(limit)) => return Err(limit),
            Verdict::Unknown(other) => return Err(Limit::Size(other.to_string())),
        }
        // Those that are left each play a part in the conflict.
        let mut culprits = self.assumptions.iter().collect_vec();
        for at in (0..culprits.len()).rev() {
            let others =
                culprits.iter().enumerate().filter(|it| it.0 != at).map(|it| it.1.formula.clone());
            if culprits.len() > 1
                && checker.surely_holds(&!Formula::All(others.collect()).as_premise(), mode)
            {
                culprits.remove(at);
            }
        }
        let names = quoted(&culprits.iter().map(|it| &it.name).collect_vec());
        let what = if culprits.len() == 1 {
            format!("the assumption {names}")
        } else {
            format!("the assumptions {names} together")
        };
        let message = match mode {
            Fairness::None => format!("no run of `{target}` meets {what}"),
            _ if mode.has_random_outcomes() => format!(
                "under `{mode}`, the probability is 0 that a run of `{target}` meets {what}"
            ),
            _ => format!("under `{mode}`, no fair run of `{target}` meets {what}"),
        };
        let error = Diagnostic::error(UNMET_ASSUMPTION, culprits[0].span.clone(), message)
            .label("every assert would hold");
        Ok(Some(
            culprits[1..]
                .iter()
                .fold(error, |error, it| error.also(it.span.clone(), "with this one")),
        ))
    }
}
