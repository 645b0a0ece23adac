//! The fairness constraints of a mode and of a model, and which of them each rule serves and enables.

use tine_logic::FairSet;
use tine_logic::Fairness;
use tine_lts::{Edge, Network, ProcessId, Role, RuleId};

/// What is assumed of single actions, besides the mode.
#[derive(Clone, Debug, Default)]
pub struct ActionFairness {
    /// The rules that fairness never forces, sorted. A run may end where only they can fire.
    pub optional: Vec<RuleId>,
    pub declared: Vec<FairSet>,
}

/// What a run must be fair to. The processes are numbered first, and then the declared sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Constraint(u32);

impl Constraint {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug)]
pub(crate) struct Moves {
    /// For each rule, the constraints that a step of it serves.
    served: Vec<Vec<Constraint>>,
    optional: Vec<bool>,
    /// For each constraint.
    is_strong: Vec<bool>,
    pub has_weak: bool,
    pub has_strong: bool,
}

impl Moves {
    /// Under `choice` there is no constraint, since almost every random run meets them all.
    pub fn new(network: &Network, fairness: &ActionFairness, mode: Fairness) -> Moves {
        let process_table = network.process_table();
        let is_owed = |&process: &ProcessId| {
            !matches!(mode, Fairness::None | Fairness::Choice)
                && process_table.member(process).process.role == Role::Ordinary
        };
        let processes = |rule| {
            let all = process_table.participants(rule).iter().map(|&(process, _)| process);
            all.filter(is_owed).map(|process| Constraint(process.0)).collect()
        };
        let mut served: Vec<Vec<_>> = network.rule_ids().map(processes).collect();
        let mut is_strong = vec![mode == Fairness::Strong; process_table.members.len()];
        for set in fairness.declared.iter().filter(|_| mode != Fairness::Choice) {
            set.rules
                .iter()
                .for_each(|rule| served[rule.index()].push(Constraint(is_strong.len() as u32)));
            is_strong.push(set.is_strong);
        }
        let mut optional = vec![false; network.rules.len()];
        fairness.optional.iter().for_each(|rule| optional[rule.index()] = true);
        let has = |strong| served.iter().flatten().any(|it| is_strong[it.index()] == strong);
        Moves { has_weak: has(false), has_strong: has(true), served, optional, is_strong }
    }

    pub fn rules(&self) -> usize {
        self.served.len()
    }

    pub fn constraints(&self) -> impl ExactSizeIterator<Item = Constraint> + use<> {
        (0..self.is_strong.len() as u32).map(Constraint)
    }

    #[inline]
    pub fn is_strong(&self, constraint: Constraint) -> bool {
        self.is_strong[constraint.index()]
    }

    #[inline]
    pub fn served_by(&self, rule: RuleId) -> &[Constraint] {
        &self.served[rule.index()]
    }

    /// The constraints that count as enabled where this rule can fire.
    #[inline]
    pub fn enabled_by(&self, rule: RuleId) -> &[Constraint] {
        if self.optional[rule.index()] { &[] } else { self.served_by(rule) }
    }

    /// The constraints that are enabled in the state that has these edges, with repeats.
    #[inline]
    pub fn enabled<'a>(&'a self, edges: &'a [Edge]) -> impl Iterator<Item = Constraint> + 'a {
        edges.iter().flat_map(|edge| self.enabled_by(edge.action.into())).copied()
    }

    /// Whether a run may end in the state that has these edges.
    #[inline]
    pub fn may_end(&self, edges: &[Edge]) -> bool {
        edges.iter().all(|edge| self.optional[edge.action.index()])
    }
}
