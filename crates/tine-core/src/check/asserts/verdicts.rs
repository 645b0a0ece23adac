//! The verdicts on one target's asserts and witnesses.

use itertools::Itertools;
use tine_check::{ActionFairness, Answer, Checker, Counterexample, Verdict, check_safety_assert};
use tine_compile::{Assert, Precision};
use tine_logic::{Fairness, Formula};
use tine_lts::{Limit, Network};
use tine_report::{Finding, JudgedOn, OtherModes};

use super::assumptions::Optional;
use crate::explain::Explainer;
use crate::subject::Subject;

/// If no fairness is asked for, a witness is sought under each of these in turn.
const FAIREST_FIRST: [Fairness; 4] =
    [Fairness::Choice, Fairness::Strong, Fairness::Weak, Fairness::None];

/// The smallest of a target's systems that gives a safety formula its true verdict.
pub(super) fn precision_for(subject: Subject, formula: &Formula) -> Precision {
    // Minimising may make an ERROR happen earlier, and so cut off steps that other processes could
    // take before it.
    let cannot_fail = || subject.system(Precision::Observable).is_ok_and(|it| !it.can_fail());
    match formula.ignores_hidden_steps() && cannot_fail() {
        true => Precision::Observable,
        false => Precision::EveryStep,
    }
}

pub(super) fn safety(
    subject: Subject,
    name: &str,
    formula: &Formula,
    optional: &Optional,
) -> Result<Finding, Limit> {
    subject.settings.budget.poll()?;
    let precision = precision_for(subject, formula);
    let (system, written) = (subject.system(precision)?, &subject.target.network);
    // Properties that only observe are kept, so that a run on which none fails is preferred. But
    // conditions on states name the system's components by their numbers.
    let may_keep = !std::ptr::eq(system, written) && !formula.reads_state();
    let (network, judged_on) = match may_keep && written.only_observes(system) {
        true => (written, JudgedOn::Target),
        false => (system, JudgedOn::System(precision)),
    };
    let answer = check_safety_assert(network, formula, &optional.rules(network), subject.settings);
    Ok(subject.explainer(network, judged_on).safety_assert(name, &answer))
}

/// The questions about infinite runs, which share one product.
pub(super) struct InfiniteRuns<'a> {
    pub explainer: Explainer<'a>,
    pub checker: Checker<'a>,
    /// Only the runs that satisfy it count.
    pub premise: Option<Formula>,
    /// The file declares which runs count.
    is_declared: bool,
}

impl<'a> InfiniteRuns<'a> {
    /// `earlier` is used again if it is about the same network.
    pub fn new(
        subject: Subject<'a>,
        system: &'a Network,
        fairness: ActionFairness,
        premise: Option<Formula>,
        earlier: Option<Checker<'a>>,
    ) -> Self {
        let earlier = earlier.filter(|checker| std::ptr::eq(checker.network, system));
        let mut checker = earlier.unwrap_or_else(|| Checker::new(system, subject.settings));
        checker.fairness = fairness;
        InfiniteRuns {
            explainer: subject.explainer(system, JudgedOn::System(Precision::EveryStep)),
            checker,
            premise,
            is_declared: subject.compiled.declares_fairness(),
        }
    }

    /// That the formula is true of the runs that count.
    pub fn claim(&self, formula: &Formula) -> Formula {
        match &self.premise {
            Some(premise) => Formula::Implies(Box::new(premise.clone()), Box::new(formula.clone())),
            None => formula.clone(),
        }
    }

    fn without_premise(&self, mut found: Counterexample) -> Counterexample {
        if let (Some(_), Formula::Implies(_, conclusion)) = (&self.premise, &found.conjunct.formula)
        {
            found.conjunct.formula = (**conclusion).clone();
        }
        found
    }

    /// For each assert, one result for each mode.
    pub fn liveness(&self, asserts: &[&Assert], modes: &[Fairness]) -> Vec<Vec<Finding>> {
        let claims = asserts.iter().map(|assert| self.claim(&assert.formula)).collect_vec();
        let findings = |((assert, claim), answers): ((&&Assert, _), Vec<_>)| {
            let explain = |(&mode, answer): (_, Answer<_>)| {
                let answer = answer.map(|found| self.without_premise(found));
                self.explainer.liveness_assert(&assert.name, mode, &self.checker.fairness, &answer)
            };
            let mut findings = modes.iter().zip(answers).map(explain).collect_vec();
            if let [only] = &mut findings[..] {
                only.other_modes = self.other_modes(claim, modes[0]);
            }
            findings
        };
        asserts
            .iter()
            .zip(&claims)
            .zip(self.checker.judge(&claims.iter().collect_vec(), modes))
            .map(findings)
            .collect()
    }

    fn other_modes(&self, formula: &Formula, asked: Fairness) -> Option<OtherModes> {
        if !self.checker.is_cheap(formula) {
            return None;
        }
        let has_runs = |&mode: &Fairness| {
            self.premise.as_ref().is_none_or(|it| !self.checker.surely_holds(&!it.clone(), mode))
        };
        let others =
            Fairness::ALL.into_iter().filter(|&mode| mode != asked).filter(has_runs).collect_vec();
        let mut verdicts = OtherModes::default();
        for (&mode, answer) in others.iter().zip(self.checker.judge(&[formula], &others).remove(0))
        {
            match answer.verdict {
                Verdict::Holds => verdicts.holds.push(mode),
                Verdict::Violated(_) => verdicts.violated.push(mode),
                Verdict::Unknown(_) => {}
            }
        }
        Some(verdicts)
    }

    pub fn witnesses(&self, assert: &Assert, modes: &[Fairness]) -> Vec<Finding> {
        let wanted = match &self.premise {
            Some(premise) => &Formula::All(vec![premise.clone(), assert.formula.clone()]),
            None => &assert.formula,
        };
        let under = |&mode: &Fairness| {
            let answer = self.checker.witness(wanted, mode);
            self.explainer.witness(
                &assert.name,
                &assert.formula,
                mode,
                &self.checker.fairness,
                &answer,
            )
        };
        if !modes.is_empty() {
            return modes.iter().map(under).collect();
        }
        if self.is_declared {
            return vec![under(&Fairness::None)];
        }
        let is_found = |finding: &Finding| finding.verdict == tine_report::Verdict::Holds;
        Vec::from_iter(FAIREST_FIRST.iter().map(under).find_or_last(is_found))
    }
}
