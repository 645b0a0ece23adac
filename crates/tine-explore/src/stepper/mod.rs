//! The stepper: it computes the successors of packed states, a batch at a time.

mod conflicts;
mod dense;
mod effects;
mod events;
mod grouped;
mod groups;
mod guards;
mod inverses;
mod layout;
mod masks;
mod sleep;
mod sparse;

use tine_lts::{Budget, Columns, ComponentId, Layout, Limit, Network, RuleId};

use self::dense::Dense;
use self::events::Event;
use self::grouped::Grouped;
pub(crate) use self::layout::layout_of;
use self::masks::MAX_BITS;
use self::sleep::SleepSets;
use self::sparse::Sparse;
use crate::buffer::Buffer;

/// Up to this many events, one mask is faster than two levels of them.
const FEW_EVENTS: usize = 256;

/// Where a successor came from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    /// A position in the batch.
    pub parent: u32,
    pub event: u32,
}

/// A fact about a state that the stepper reports along with its successors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remark {
    /// It has no step.
    Stuck,
    /// This rule can take this component into ERROR.
    Fails(RuleId, ComponentId),
    /// This watched rule can fire without failing.
    Watched(RuleId),
}

/// What a batch of states leads to. All lists are in the order of the parents.
#[derive(Debug, Default)]
pub struct Expansion {
    pub successors: Buffer<u64>,
    pub origins: Buffer<Origin>,
    pub remarks: Vec<(u32, Remark)>,
    /// How many steps do not fail, whether they were fired or not.
    pub degree: u64,
    /// Scratch: each state's mask, and the words of the masks that are still to fire.
    allowed: Buffer<u64>,
    pending: Buffer<(u64, Origin)>,
    /// Scratch: for each state, whether it has a step.
    has_step: Buffer<bool>,
}

impl Expansion {
    pub fn clear(&mut self) {
        self.successors.clear();
        self.origins.clear();
        self.remarks.clear();
        self.degree = 0;
    }

    /// Each parent's rules that lead into ERROR, with repeats removed.
    pub fn failures(&self) -> Vec<(u32, RuleId)> {
        let failure = |&(parent, remark)| match remark {
            Remark::Fails(rule, _) => Some((parent, rule)),
            _ => None,
        };
        let mut failures: Vec<_> = self.remarks.iter().filter_map(failure).collect();
        failures.sort_unstable();
        failures.dedup();
        failures
    }
}

/// Which steps of a batch to fire.
#[derive(Clone, Copy)]
pub enum Firing<'a> {
    All,
    /// All but self-loops and the events in each state's sleep set.
    Awake(&'a [u64]),
    /// As `Awake`, but with self-loops. A search then fires every event that is ever enabled.
    AwakeWithLoops(&'a [u64]),
}

impl<'a> Firing<'a> {
    /// The sleep sets, side by side. With none, nothing sleeps.
    fn sleep(self) -> &'a [u64] {
        match self {
            Firing::All => &[],
            Firing::Awake(sleep) | Firing::AwakeWithLoops(sleep) => sleep,
        }
    }

    fn fires_loops(self) -> bool {
        !matches!(self, Firing::Awake(_))
    }
}

pub(crate) trait Successors: Sync + Send {
    /// Fires each state's events in the order of their numbers.
    fn expand(&self, states: &[u64], firing: Firing, into: &mut Expansion) -> Result<(), Limit>;
}

/// A network, prepared for stepping.
pub struct Stepper {
    pub layout: Layout,
    pub columns: Columns,
    successors: Box<dyn Successors>,
    /// For a search that needs only the states, and for one that must fire every event somewhere.
    pub(crate) sleep: SleepSets,
    pub(crate) sleep_keeping_events: SleepSets,
    /// For each event, its rule and its class in the sleep sets.
    events: Vec<(RuleId, u32)>,
}

/// Tests choose a method, where the network allows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(test), expect(dead_code))]
pub(crate) enum Method {
    Best,
    Dense,
    Grouped,
    Sparse,
}

/// What a method makes of a network.
pub(crate) struct Prepared {
    pub successors: Box<dyn Successors>,
    pub events: Vec<(RuleId, u32)>,
    pub sleep_words: usize,
}

impl Stepper {
    /// `watched` tells for each rule whether to report it as [`Remark::Watched`].
    pub fn new(network: &Network, watched: &[bool], budget: Budget) -> Result<Stepper, Limit> {
        Stepper::by(Method::Best, network, watched, budget)
    }

    pub(crate) fn by(
        method: Method,
        network: &Network,
        watched: &[bool],
        budget: Budget,
    ) -> Result<Stepper, Limit> {
        let (layout, columns) = (layout_of(network), Columns::of(network, budget)?);
        let by_masks = |mut events: Vec<Event>| {
            let is_many = method == Method::Best && events.len() > FEW_EVENTS;
            let grouped = (is_many || method == Method::Grouped)
                .then(|| Grouped::prepare(&mut events, network, &layout, &columns, watched));
            grouped
                .flatten()
                .or_else(|| Dense::prepare(&events, network, &layout, &columns, watched))
        };
        // Nearly every component has a group of its own.
        let may_fit = method != Method::Sparse && network.components.len() <= MAX_BITS;
        let events = may_fit.then(|| Event::all(network, &columns, 64 * MAX_BITS));
        let Prepared { successors, events, sleep_words } = match events.flatten().and_then(by_masks)
        {
            Some(prepared) => prepared,
            None => Sparse::prepare(network, &layout, &columns, watched, budget)?,
        };
        budget.poll()?;
        let sleep_keeping_events = SleepSets::new(network, &columns, &events, sleep_words);
        let sleep = sleep_keeping_events.with_inverses(network, &columns, &events);
        Ok(Stepper { layout, columns, successors, sleep, sleep_keeping_events, events })
    }

    /// Finds the successors of `states`, which lie side by side.
    #[inline]
    pub fn expand(
        &self,
        states: &[u64],
        firing: Firing,
        into: &mut Expansion,
    ) -> Result<(), Limit> {
        self.successors.expand(states, firing, into)
    }

    pub(crate) fn event_count(&self) -> usize {
        self.events.len()
    }

    #[inline]
    pub fn rule(&self, event: u32) -> RuleId {
        self.events[event as usize].0
    }
}
