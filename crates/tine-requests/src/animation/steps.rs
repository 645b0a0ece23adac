//! A step in words, for the user and for finding it again after an edit.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tine_animate::{Animator, local_name, step_name};
use tine_lts::{Member, Place, StateId, Step};

use super::branches::Branches;
use crate::counterexample::Move;

/// An outcome is compared with no more than this many others.
const MAX_COMPARED: usize = 32;

#[derive(Serialize)]
pub(super) struct Described {
    #[serde(rename = "move")]
    step: Move,
    pub name: String,
    /// Which outcome it is, if its action has several and its name does not say.
    leads: Option<String>,
    changes: String,
    pub identity: Identity,
}

/// A step without the numbers of its rule, which an edit changes.
#[derive(Serialize, Deserialize)]
pub(super) struct Identity {
    /// As [`step_name`] gives it.
    pub action: String,
    /// Its action had other outcomes.
    pub is_chosen: bool,
    pub arrivals: Vec<Arrival>,
}

/// Where a step leaves one of its participants.
#[derive(Serialize, Deserialize)]
pub(super) struct Arrival {
    pub process: String,
    pub state: u32,
    /// The local process, if the state is its start.
    pub local: Option<String>,
    /// The written action that led there, if that is hidden in the process.
    pub hidden_action: Option<String>,
    pub next_actions: String,
    pub continuation: String,
    /// The other outcomes that have the same next actions, by the fingerprints of their continuations.
    pub twins: Vec<u32>,
    /// Its position among the states to which the action could have led, and their number.
    pub rank: (usize, usize),
}

pub(super) fn place(member: &Member, state: StateId) -> Option<Place> {
    member.process.source.as_ref().filter(|_| !state.is_error()).map(|source| source.place(state))
}

/// It is short, because the page sends a whole run back after each edit.
pub(super) fn fingerprint(continuation: &str) -> u32 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(continuation) as u32
}

/// Takes a step, and describes it.
pub(super) fn take(animator: &mut Animator, step: &Step, branches: &Branches) -> Described {
    let (before, probability) = (animator.locals(), animator.probability(step));
    animator.take(step.clone());
    let (table, after) = (animator.process_table(), animator.locals());
    let is_own_tau = &*animator.network().rule(step.rule).label == "tau";
    let arrival = |&(process, action): &(tine_lts::ProcessId, _)| {
        let (member, from, to) =
            (table.member(process), before[process.index()], after[process.index()]);
        let (source, target) = (place(member, from), place(member, to));
        let edges = member.graph.edges_on(from, action);
        let ends = source.as_ref().zip(target.as_ref()).filter(|_| is_own_tau);
        let future = |state| {
            let place = place(member, state)?;
            Some((branches.next_actions(&place), branches.continuation(&place)))
        };
        let own = future(to).unwrap_or_default();
        let others = edges.iter().filter(|edge| edge.target != to).take(MAX_COMPARED);
        let twins = others.filter_map(|edge| future(edge.target));
        let twins = twins.filter(|other| other.0 == own.0 && other.1 != own.1);
        let twins = twins.map(|other| fingerprint(&other.1)).collect();
        let (next_actions, continuation) = own;
        Arrival {
            process: member.name.clone(),
            state: to.0,
            local: target.as_ref().is_none_or(|it| it.at_start).then(|| local_name(member, to)),
            hidden_action: ends
                .and_then(|(from, to)| branches.action_between(from, to))
                .map(str::to_owned),
            next_actions,
            continuation,
            twins,
            rank: (edges.iter().position(|edge| edge.target == to).unwrap_or(0), edges.len()),
        }
    };
    let arrivals = table.participants(step.rule).iter().map(arrival).collect_vec();
    let action = step_name(animator.network(), table, step.rule);
    let is_chosen = arrivals.iter().any(|it| it.rank.1 > 1);
    let (name, outcome) = match &arrivals[..] {
        [Arrival { hidden_action: Some(hidden), process, .. }] => {
            (format!("{hidden} (hidden in {process})"), String::new())
        }
        _ => {
            let chosen = arrivals.iter().filter(|it| it.rank.1 > 1).map(Arrival::destination);
            (action.clone(), chosen.map(|it| format!("→ {it}")).join(" "))
        }
    };
    let weight = probability.filter(|_| is_chosen).map_or(String::new(), |it| format!(" ({it})"));
    Described {
        step: Move::of(step),
        name,
        leads: Some((outcome + &weight).trim().to_owned()).filter(|it| !it.is_empty()),
        changes: animator.last_changes(),
        identity: Identity { action, is_chosen, arrivals },
    }
}

/// Describes a possible step, and leaves the animator where it was.
pub(super) fn peek(animator: &mut Animator, step: &Step, branches: &Branches) -> Described {
    let now = animator.run().len();
    let described = take(animator, step, branches);
    animator.rewind(now);
    described
}

impl Arrival {
    fn destination(&self) -> String {
        match (&self.local, &*self.next_actions) {
            (Some(local), _) => local.clone(),
            (None, "") => format!("state {}", self.state),
            (None, _) if !self.twins.is_empty() => self.continuation.clone(),
            (None, actions) => actions.to_owned(),
        }
    }
}
