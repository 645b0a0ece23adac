//! FSP's operators on networks. None of them explores a product.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::{
    Built, Chance, Component, ComponentId, Kind, Layout, Network, Part, Process, Role, Rule,
    RuleId, Visibility, WeightedEdge,
};
use crate::{ActionId, Edge, Graph, Label, Limit, Lts};

/// The rules of a label multiply when several operands each give that label to several actions.
const MAX_RULES_OF_ONE_LABEL: usize = 1 << 20;

impl Network {
    /// The network of one process. All of its states must be reachable.
    pub fn of_process(lts: Lts, process: Process) -> Network {
        let rule = |label, visibility, action| Rule {
            label,
            visibility,
            parts: vec![Part { component: ComponentId(0), action }],
            is_low_priority: false,
        };
        let mut rules = Vec::new();
        if lts.graph.all_edges().iter().any(|edge| edge.action == ActionId::TAU) {
            rules.push(rule("tau".into(), Visibility::Internal, ActionId::TAU));
        }
        for (action, label) in lts.actions() {
            rules.push(rule(label.clone(), Visibility::Visible, action));
        }
        let can_end = lts.graph.end().is_some();
        let kind = Kind::Process(Arc::new(process));
        let components = vec![Component { graph: Arc::new(lts.graph), prefix: None, kind }];
        Network { components, rules, can_end }
    }

    /// Whether it can be an operand of [`Self::parallel`] without being built first. It cannot if
    /// it has priority, or several components and an END, because both are decided on the operand
    /// alone.
    pub fn can_stay_flat(&self) -> bool {
        !self.has_priority()
            && (self.components.len() == 1
                || self.components.iter().all(|component| component.graph.end().is_none()))
    }

    /// The network as one component, given its product. The product's actions are the rules, and
    /// `states` has each of its states, packed. The rules keep their order.
    pub fn into_built(self, product: Graph, layout: Layout, states: Vec<u64>) -> Network {
        let rule = |(action, rule): (u32, &Rule)| {
            let part = Part { component: ComponentId(0), action: ActionId(action) };
            Rule { parts: vec![part], is_low_priority: false, ..rule.clone() }
        };
        let (rules, can_end) =
            ((0..).zip(&self.rules).map(rule).collect(), product.end().is_some());
        let kind = Kind::Built(Arc::new(Built { layout, network: self, states }));
        Network {
            components: vec![Component { graph: Arc::new(product), prefix: None, kind }],
            rules,
            can_end,
        }
    }

    /// `A || B || ...`. Each operand stands for one LTS, and must satisfy [`Self::can_stay_flat`].
    pub fn parallel(operands: Vec<Network>) -> Result<Network, Limit> {
        let can_end = can_terminate(&operands);
        let mut components = Vec::new();
        // A group for each visible label and each hidden rule. It lists the operands that take
        // part, each with its candidate rules.
        let mut groups: Vec<Vec<(usize, Vec<Rule>)>> = Vec::new();
        let mut group_of: HashMap<Label, usize> = HashMap::default();
        for (operand, mut network) in operands.into_iter().enumerate() {
            debug_assert!(network.can_stay_flat());
            for mut rule in network.rules {
                rule.is_low_priority = false;
                for part in &mut rule.parts {
                    part.component.0 += components.len() as u32;
                }
                let mut group = groups.len();
                if rule.visibility == Visibility::Visible {
                    group = *group_of.entry(rule.label.clone()).or_insert(group);
                } else {
                    rule.visibility = Visibility::Internal;
                }
                match groups.get_mut(group) {
                    None => groups.push(vec![(operand, vec![rule])]),
                    Some(by_operand) => match by_operand.last_mut() {
                        Some((last, candidates)) if *last == operand => candidates.push(rule),
                        _ => by_operand.push((operand, vec![rule])),
                    },
                }
            }
            components.append(&mut network.components);
        }
        let mut rules = Vec::with_capacity(groups.len());
        for by_operand in groups {
            join(by_operand.into_iter().map(|(_, candidates)| candidates).collect(), &mut rules)?;
        }
        Ok(Network { components, rules, can_end })
    }

    /// `label:P`.
    pub fn prefix(&mut self, label: &str) {
        for rule in &mut self.rules {
            // Hidden rules are renamed too, so that an explanation can tell instances apart.
            if &*rule.label != "tau" {
                rule.label = format!("{label}.{}", rule.label).into();
            }
        }
        for component in &mut self.components {
            component.prefix = Some(match &component.prefix {
                Some(inner) => format!("{label}.{inner}").into(),
                None => label.into(),
            });
        }
    }

    /// Sharing and relabelling: gives each visible label its new names, of which it needs at least
    /// one. It renames the network as one LTS, so labels that merge do not synchronise.
    pub fn rename(&mut self, mut names: impl FnMut(&Label) -> Vec<Label>) {
        for rule in std::mem::take(&mut self.rules) {
            if rule.visibility == Visibility::Visible {
                let labels = names(&rule.label).into_iter().unique();
                self.rules.extend(labels.map(|label| Rule { label, ..rule.clone() }));
            } else {
                self.rules.push(rule);
            }
        }
        self.merge_rules_with_equal_labels();
    }

    /// Within one process, all transitions with the same label form one rule, even if relabelling
    /// made them the same. Only weighted moves stay apart.
    fn merge_rules_with_equal_labels(&mut self) {
        let [Component { graph, kind: Kind::Process(process), .. }] = &mut self.components[..]
        else {
            return;
        };
        if self.rules.iter().filter_map(Rule::final_label).all_unique() {
            return;
        }
        let weighted: HashSet<_> = process.chance.weights.iter().map(|it| it.edge.action).collect();
        let mut images: HashMap<ActionId, Vec<ActionId>> = HashMap::default();
        let mut action_of: HashMap<Label, ActionId> = HashMap::default();
        for mut rule in std::mem::take(&mut self.rules) {
            let fresh = ActionId(self.rules.len() as u32 + 1);
            let action =
                match rule.final_label().filter(|_| !weighted.contains(&rule.parts[0].action)) {
                    Some(label) => *action_of.entry(label.clone()).or_insert(fresh),
                    None => fresh,
                };
            images.entry(rule.parts[0].action).or_default().push(action);
            if action == fresh {
                rule.parts[0].action = action;
                self.rules.push(rule);
            }
        }
        let image = |action| images.get(&action).into_iter().flatten().copied();
        let Process { name, chance, .. } = Arc::make_mut(process);
        if let Some(action) = graph.merged_move(image) {
            let label = &self.rules[action.index() - 1].label;
            chance.refusal.get_or_insert_with(|| Chance::merge_refusal(name, Some(label)));
        }
        let renamed = chance.weights.iter().flat_map(|&old| {
            let edge = move |action| WeightedEdge { edge: Edge { action, ..old.edge }, ..old };
            image(old.edge.action).map(edge)
        });
        chance.weights = renamed.sorted_unstable().collect();
        *graph = Arc::new(graph.map_actions(image));
    }

    /// `\` and `@`.
    pub fn hide(&mut self, mut hidden: impl FnMut(&Label) -> bool) {
        for rule in &mut self.rules {
            if rule.visibility == Visibility::Visible && hidden(&rule.label) {
                rule.visibility = Visibility::Hidden;
            }
        }
    }

    /// `<<` and `>>`, before hiding. `preferred` is asked about each label, and `None` for tau.
    pub fn prioritise(&mut self, mut preferred: impl FnMut(Option<&Label>) -> bool) {
        for rule in &mut self.rules {
            rule.is_low_priority = !preferred(rule.final_label());
        }
    }

    /// Adds an observer, which follows each rule that `action` gives an action for. Every state of
    /// its graph must have an edge on each such action.
    pub fn observe(
        &mut self,
        name: &str,
        graph: Graph,
        mut action: impl FnMut(RuleId, &Rule) -> Option<ActionId>,
    ) -> ComponentId {
        let rules = self.rule_ids().zip(&self.rules);
        let followed = rules.filter_map(|(id, rule)| Some((id, action(id, rule)?))).collect_vec();
        self.observe_rules(name, graph, followed)
    }

    /// Likewise, for an observer of these rules, each of which is listed once.
    pub fn observe_rules(
        &mut self,
        name: &str,
        graph: Graph,
        followed: Vec<(RuleId, ActionId)>,
    ) -> ComponentId {
        let component = ComponentId(self.components.len() as u32);
        let kind = Kind::Process(Arc::new(Process::new(name, Role::Observer)));
        self.components.push(Component { graph: Arc::new(graph), prefix: None, kind });
        for (rule, action) in followed {
            self.rules[rule.index()].parts.push(Part { component, action });
        }
        component
    }
}

/// Whether the composition can terminate: some operand has an END, and those that have one cover
/// the alphabets of the others.
fn can_terminate(operands: &[Network]) -> bool {
    let labels = |can_end| {
        let chosen = operands.iter().filter(move |operand| operand.can_end == can_end);
        chosen.flat_map(|operand| operand.rules.iter().filter_map(Rule::final_label))
    };
    let covered: HashSet<_> = labels(true).collect();
    operands.iter().any(|operand| operand.can_end)
        && labels(false).all(|label| covered.contains(label))
}

/// Adds a rule for each way to pick one candidate from each operand.
fn join(mut by_operand: Vec<Vec<Rule>>, rules: &mut Vec<Rule>) -> Result<(), Limit> {
    if let [only] = &mut by_operand[..] {
        rules.append(only);
        return Ok(());
    }
    let ways =
        by_operand.iter().fold(1usize, |ways, candidates| ways.saturating_mul(candidates.len()));
    let Rule { label, visibility, .. } = &by_operand[0][0];
    if ways > MAX_RULES_OF_ONE_LABEL {
        return Err(Limit::Size(format!(
            "`{label}` stands for more than {MAX_RULES_OF_ONE_LABEL} combinations of actions"
        )));
    }
    for picks in by_operand.iter().multi_cartesian_product() {
        let parts = picks.iter().flat_map(|rule| &rule.parts).copied().collect();
        rules.push(Rule {
            label: label.clone(),
            visibility: *visibility,
            parts,
            is_low_priority: false,
        });
    }
    Ok(())
}
