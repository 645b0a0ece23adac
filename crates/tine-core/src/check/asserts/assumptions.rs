//! What a liveness verdict assumes besides its fairness: which actions are optional, what counts as
//! a coin, and what counts as one process.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;
use tine_logic::Fairness;
use tine_lts::{Label, Network, Role, RuleId};
use tine_report::{Diagnostic, listed};

use crate::explain::Explainer;
use crate::names::{AssertScope, Pattern};

/// The actions that fairness never forces. As in hiding, a label stands for all that begin with it.
pub(super) struct Optional {
    patterns: Vec<Pattern>,
    /// The labels of the targets so far, and of a rubric.
    known: BTreeSet<Label>,
}

impl Optional {
    pub fn new(texts: &[String], scope: &AssertScope) -> Optional {
        let patterns = texts.iter().map(|text| Pattern::new(text, scope.compiled)).collect();
        Optional { patterns, known: scope.given_actions.iter().cloned().collect() }
    }

    /// The optional rules of a network, sorted.
    pub fn rules(&self, network: &Network) -> Vec<RuleId> {
        let is_optional =
            |&rule: &RuleId| self.patterns.iter().any(|it| it.matches(&network.rule(rule).label));
        network.rule_ids().filter(is_optional).collect()
    }

    /// Remembers the labels that a target has.
    pub fn note_labels(&mut self, network: &Network) {
        if !self.patterns.is_empty() {
            self.known.extend(network.rules.iter().map(|rule| rule.label.clone()));
        }
    }

    /// An error for each pattern with a name that matched nothing. A misspelt label would leave its
    /// action forced, and so could make a false assert hold.
    pub fn faults(&self, file: &str) -> Vec<Diagnostic> {
        let known = self.known.iter().cloned().collect_vec();
        let fault = |pattern: &Pattern| {
            let (unknown, help) = match known.iter().any(|label| pattern.matches(label)) {
                false => (&*pattern.text, pattern.suggestion(known.iter())),
                true => (&**pattern.misspelt(&known)?, None),
            };
            let message = pattern.fault.clone().unwrap_or_else(|| {
                format!("`{unknown}` cannot be optional: it is no action of what is checked")
            });
            Some(Diagnostic::usage(Some(file), message).with_help(help))
        };
        self.patterns.iter().filter_map(fault).collect()
    }
}

/// Notes on the verdicts about one target.
pub(super) fn describe(
    Explainer { network, process_table, .. }: &Explainer,
    optional: &[RuleId],
    modes: &[Fairness],
) -> Vec<String> {
    let mut notes = Vec::new();
    if !optional.is_empty() {
        let labels = optional.iter().map(|&rule| &network.rule(rule).label).unique().collect_vec();
        notes.push(format!("optional, so never forced: {}", listed(&labels, 6)));
    }
    if modes.contains(&Fairness::Probabilistic) {
        let coin_actions = process_table.members.iter().map(|member| {
            let pairs =
                member.graph.states().flat_map(|state| member.graph.edges(state).windows(2));
            let same_action = pairs.filter(|pair| pair[0].action == pair[1].action);
            same_action.map(|pair| pair[0].action).collect::<HashSet<_>>()
        });
        let coin_actions = coin_actions.collect_vec();
        let coin = |rule| {
            let mut participants = process_table.participants(rule).iter();
            let (process, _) = participants
                .find(|(participant, action)| coin_actions[participant.index()].contains(action))?;
            Some(format!("{} of {}", network.rule(rule).label, process_table.member(*process).name))
        };
        let coins = network.rule_ids().filter_map(coin).unique().collect_vec();
        notes.push(match coins.is_empty() {
            true => "no step is a coin, so probabilistic is the same as weak".to_owned(),
            false => format!("probabilistic takes these for coins: {}", listed(&coins, 6)),
        });
    }
    if modes.iter().any(|mode| !matches!(mode, Fairness::None | Fairness::Choice)) {
        let reduced =
            process_table.members.iter().filter(|member| member.process.is_reduced_composite);
        let reduced = reduced.filter(|member| member.process.role == Role::Ordinary);
        let names = reduced.map(|member| &member.name).collect_vec();
        if !names.is_empty() {
            notes.push(format!(
                "fairness sees a `deterministic` composite as one process: {}",
                listed(&names, 6)
            ));
        }
    }
    notes
}
