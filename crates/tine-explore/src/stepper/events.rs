//! An event is a rule with one fixed choice for each participant, so it has one outcome.

use itertools::Itertools;
use tine_lts::{Column, Columns, ComponentId, Network, Part, RuleId, StateId};

use super::Remark;

pub(super) struct Event {
    pub rule: RuleId,
    pub parts: Vec<(Part, Choice)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Choice {
    Nth(usize),
    Fails,
    /// Another participant fails, so any edge will do.
    Any,
}

impl Choice {
    /// The sources at which it can be made, and where it leads.
    pub fn edges(self, column: &Column) -> impl Iterator<Item = (StateId, StateId)> + Clone {
        column.rows().filter_map(move |row| match self {
            Choice::Nth(nth) => row.get(nth).copied().filter(|edge| !edge.1.is_error()),
            Choice::Fails => row.last().copied().filter(|edge| edge.1.is_error()),
            Choice::Any => Some(row[0]),
        })
    }
}

impl Event {
    /// The events of all live rules, or `None` if there are more than `max`.
    pub fn all(network: &Network, columns: &Columns, max: usize) -> Option<Vec<Event>> {
        let mut events = Vec::new();
        for (id, rule) in network.rule_ids().zip(&network.rules) {
            if !columns.is_live(rule) {
                continue;
            }
            let choices = |&part: &Part| {
                (0..columns.get(part).choices).map(move |nth| (part, Choice::Nth(nth)))
            };
            let succeeding = rule.parts.iter().map(choices).multi_cartesian_product();
            let can_fail = rule.parts.iter().filter(|&&part| columns.get(part).fails);
            let failing = can_fail.map(|failing_part| {
                let choice = |part| if part == failing_part { Choice::Fails } else { Choice::Any };
                rule.parts.iter().map(|part| (*part, choice(part))).collect()
            });
            for parts in succeeding.chain(failing) {
                if events.len() == max {
                    return None;
                }
                events.push(Event { rule: id, parts });
            }
        }
        Some(events)
    }

    /// The component that it takes into ERROR.
    pub fn culprit(&self) -> Option<ComponentId> {
        let failing = self.parts.iter().find(|(_, choice)| *choice == Choice::Fails);
        failing.map(|(part, _)| part.component)
    }

    /// What to say of a state that enables it, if it fails or is watched.
    pub fn remark(&self) -> Remark {
        self.culprit().map_or(Remark::Watched(self.rule), |it| Remark::Fails(self.rule, it))
    }
}
