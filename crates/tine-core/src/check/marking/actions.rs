//! The actions that a rubric names. A system that lacks one, or never performs it, could meet the
//! rubric by doing nothing.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use tine_check::{Settings, Unknown, reach};
use tine_compile::{Assert, Failure, Target};
use tine_logic::{Formula, Progress};
use tine_lts::{Alarm, Goal, Label, Limit, Network, Predicate};
use tine_report::{Diagnostic, Finding, Report, Verdict};

use crate::model::Model;
use crate::names::{Pattern, is_never, lacking, nearest_action, quoted};

#[derive(Default)]
pub(super) struct RubricActions {
    /// Those of the questions that are asked, sorted.
    pub named: Vec<Label>,
    /// Also those of the assumptions and the fair sets, sorted.
    pub known: Vec<Label>,
    /// Those that a system must have in its alphabet, sorted.
    required: Vec<Label>,
    /// Those that the rubric says must never happen.
    forbidden: HashSet<Label>,
    /// The labels, such as `never`, that stand in a fluent for no action at all.
    pub placeholders: HashSet<Label>,
    by_question: HashMap<String, Vec<Label>>,
}

impl RubricActions {
    pub fn add(
        &mut self,
        question: &str,
        named: impl IntoIterator<Item = Label>,
        forbidden: impl IntoIterator<Item = Label>,
    ) {
        self.by_question.entry(question.to_owned()).or_default().extend(named);
        self.forbidden.extend(forbidden);
    }

    pub fn add_assert(&mut self, assert: &Assert) {
        self.add_placeholders(assert);
        let conjuncts = assert.formula.conjuncts();
        let forbidden = conjuncts.iter().flat_map(|conjunct| forbidden_by(&conjunct.formula));
        self.add(&assert.name, assert.formula.alphabet(), forbidden);
    }

    fn add_placeholders(&mut self, assert: &Assert) {
        for fluent in assert.formula.fluents() {
            let labels = fluent.on.iter().chain(&fluent.off);
            self.placeholders.extend(labels.filter(|label| is_never(label)).cloned());
        }
    }

    pub fn add_progress(&mut self, progress: &Progress) {
        let named = progress.condition.iter().flatten().chain(&progress.actions);
        self.add(&progress.name, named.cloned(), []);
    }

    pub fn finish(
        &mut self,
        rubric: &tine_compile::Model,
        assumptions: &[Assert],
        may_omit: &[String],
    ) -> Result<(), Failure> {
        self.named = self.by_question.values().flatten().cloned().sorted().dedup().collect();
        assumptions.iter().for_each(|it| self.add_placeholders(it));
        let assumed = assumptions.iter().flat_map(|it| it.formula.alphabet());
        let fair = rubric.fairness().iter().flat_map(|set| &set.actions);
        let all = self.named.iter().chain(fair).cloned().chain(assumed);
        self.known = all.sorted().dedup().collect();
        self.required =
            self.named.iter().filter(|it| !self.placeholders.contains(*it)).cloned().collect();
        for pattern in may_omit.iter().map(|text| Pattern::new(text, rubric)) {
            if !self.named.iter().any(|label| pattern.matches(label)) {
                let text = &pattern.text;
                let unknown = || format!("`{text}` cannot be omitted: the rubric does not name it");
                return Err(Failure::Usage(pattern.fault.clone().unwrap_or_else(unknown)));
            }
            self.required.retain(|label| !pattern.matches(label));
        }
        Ok(())
    }

    /// Reports the actions that the system lacks or never performs, and withdraws each verdict that
    /// holds and that names one.
    pub fn require(&self, model: &Model, system: &Target, settings: Settings, report: &mut Report) {
        let (name, alphabet) = (&system.name, system.network.observed_alphabet());
        let missing = lacking(&alphabet, &self.required);
        if !missing.is_empty() {
            let message = format!("`{name}` lacks what the rubric names: {}", quoted(&missing));
            let help = nearest_action(&missing, &alphabet);
            report.diagnose([missing_action(model, message).with_help(help)]);
        }
        let mut expected = lacking(&missing, &self.required);
        expected.retain(|label| !self.forbidden.contains(label));
        let (mut dead, mut undecided) = (Vec::new(), Vec::new());
        for (label, happens) in
            expected.iter().zip(occurrences(&system.network, &expected, settings))
        {
            match happens {
                Ok(true) => {}
                Ok(false) => dead.push(label.clone()),
                Err(limit) => undecided.push((label, limit)),
            }
        }
        // A run that is cut short is the better explanation, and fails the submission already.
        let is_cut_short = report
            .results
            .iter()
            .any(|it| it.verdict == Verdict::Violated && it.property.is_none());
        if !dead.is_empty() && !is_cut_short {
            let message = format!("`{name}` never does what the rubric names: {}", quoted(&dead));
            let help = "if a right answer need not, name it with --may-omit".to_owned();
            report.diagnose([missing_action(model, message).with_help(help)]);
        }

        let held_with = |finding: &Finding| {
            let name = finding.property().filter(|_| finding.verdict == Verdict::Holds);
            name.and_then(|name| self.by_question.get(name)).into_iter().flatten()
        };
        let absent: HashSet<_> = missing.iter().chain(&dead).collect();
        report.results.retain(|finding| !held_with(finding).any(|label| absent.contains(label)));
        let undecided: HashMap<_, _> = undecided.into_iter().collect();
        for finding in &mut report.results {
            if let Some(limit) = held_with(finding).find_map(|label| undecided.get(label)) {
                finding.give_up(limit);
            }
        }
    }
}

pub(super) fn missing_action(submission: &Model, message: String) -> Diagnostic {
    let mut error = Diagnostic::usage(Some(submission.name()), message);
    error.facts.code = "missing-action".into();
    error
}

/// The labels of `a` and of `F`, if the formula is `[]!a` or `[]!F`.
fn forbidden_by(formula: &Formula) -> Vec<Label> {
    let never = match formula {
        Formula::Always(inner) => !(**inner).clone(),
        Formula::Not(inner) if matches!(**inner, Formula::Eventually(_)) => {
            inner.parts()[0].clone()
        }
        _ => return Vec::new(),
    };
    match never {
        Formula::Actions(_) | Formula::Fluent(_) => never.alphabet(),
        _ => Vec::new(),
    }
}

/// For each label, whether some run has it.
fn occurrences(
    network: &Network,
    labels: &[Label],
    settings: Settings,
) -> Vec<Result<bool, Limit>> {
    if labels.is_empty() {
        return Vec::new();
    }
    let mut rules = network.rule_ids().into_group_map_by(|&it| network.rule(it).observed_label());
    let happens = |label| {
        let rules = rules.remove(&Some(label)).unwrap_or_default();
        Goal::Alarms(vec![Alarm { rules, guard: Predicate::constant(true) }])
    };
    let goals = labels.iter().map(happens).collect_vec();
    let answers = reach(network, &goals, settings.with_any_run()).into_iter();
    let occurrences = answers.map(|answer| match answer.verdict {
        tine_check::Verdict::Violated(_) => Ok(true),
        tine_check::Verdict::Holds => Ok(false),
        tine_check::Verdict::Unknown(Unknown::Limit(limit)) => Err(limit),
        tine_check::Verdict::Unknown(other) => Err(Limit::Size(other.to_string())),
    });
    occurrences.collect()
}
