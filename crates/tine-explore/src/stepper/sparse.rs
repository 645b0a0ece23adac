//! Stepping by lists, for networks of any size.
//!
//! Each rule is *driven* by its most selective participant. A driver's local state lists the rules
//! that it offers there, and only for those are the other participants asked. So the cost of a
//! state depends on the rules that its drivers offer, not on the size of the alphabet. Drivers that
//! are idle at the start are skipped a word at a time.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use tine_lts::{
    ActionId, Budget, Column, Columns, ComponentId, Edge, Field, Graph, Layout, Limit, Network,
    Part, RuleId, StateId,
};

use super::masks::mask_words;
use super::{Expansion, Firing, Origin, Prepared, Remark, Successors};

/// Rules beyond this many kinds share their classes in the sleep sets.
const MAX_CLASSES: usize = 256;
/// Beyond this many table entries, participants are asked by binary search.
const MAX_ENTRIES: usize = 1 << 22;
/// No budget is asked while the successors of one state are made and stored, so they must be few.
const MAX_SUCCESSOR_WORDS: usize = 1 << 25;

/// In a table of targets: no edge.
const REFUSES: u32 = u32::MAX - 1;
/// In a table of targets: several edges, or one into ERROR, so the graph must be asked.
const SEVERAL: u32 = StateId::ERROR.0;

pub(crate) struct Sparse {
    width: usize,
    sleep_words: usize,
    /// The drivers of the rules of normal priority, then of those of low priority.
    tiers: [Vec<Drivers>; 2],
    /// Where each driver's state's offers begin.
    first_offer: Vec<u32>,
    offers: Vec<Offer>,
    events: Vec<Event>,
    participants: Vec<Participant>,
    targets: Vec<u32>,
    graphs: Vec<Arc<Graph>>,
}

/// The drivers in one word of a state.
struct Drivers {
    word: usize,
    /// None of them offers a rule in its initial state.
    is_idle_at_zero: bool,
    all: Vec<Driver>,
}

struct Driver {
    field: Field,
    /// Its first state's place in `first_offer`.
    states: usize,
}

#[derive(Clone, Copy)]
struct Offer {
    event: u32,
    /// The driver's target, or [`SEVERAL`].
    target: u32,
}

struct Event {
    rule: RuleId,
    class: u32,
    watched: bool,
    /// The driver comes first.
    participants: Range<u32>,
}

struct Participant {
    field: Field,
    lookup: Lookup,
    action: ActionId,
    component: ComponentId,
}

/// How a participant's target is found.
#[derive(Clone, Copy)]
enum Lookup {
    /// One state alone offers the action.
    Only {
        source: u32,
        target: u32,
    },
    /// Where its targets begin.
    Table(u32),
    Search,
}

fn sole_target(row: &[(StateId, StateId)]) -> u32 {
    if let [(_, only)] = row { only.0 } else { SEVERAL }
}

fn starts_offered(column: &Column) -> bool {
    column.edges[0].0 == StateId::INITIAL
}

impl Sparse {
    pub fn prepare(
        network: &Network,
        layout: &Layout,
        columns: &Columns,
        watched: &[bool],
        budget: Budget,
    ) -> Result<Prepared, Limit> {
        let plans = plan(network, layout, columns);
        let kinds = plans.iter().map(Plan::kind).dedup().count();
        let classes = kinds.min(MAX_CLASSES);
        let mut sparse = Sparse {
            width: layout.width,
            sleep_words: mask_words(classes).expect("the classes are capped"),
            tiers: Default::default(),
            first_offer: Vec::new(),
            offers: Vec::new(),
            events: Vec::new(),
            participants: Vec::new(),
            targets: Vec::new(),
            graphs: network.components.iter().map(|each| each.graph.clone()).collect(),
        };
        let mut lookups = HashMap::default();
        for (kind, plans) in plans.chunk_by(|a, b| a.kind() == b.kind()).enumerate() {
            for plan in plans {
                let start = sparse.participants.len() as u32;
                let others =
                    network.rule(plan.rule).parts.iter().filter(|&&part| part != plan.driver);
                for &part in std::iter::once(&plan.driver).chain(others) {
                    let Part { component, action } = part;
                    let add = || sparse.lookup(network.graph(component), columns.get(part));
                    let lookup = match part == plan.driver {
                        true => Lookup::Search,
                        false => *lookups.entry(columns.key(part)).or_insert_with(add),
                    };
                    let field = layout.field(component);
                    sparse.participants.push(Participant { field, lookup, action, component });
                }
                sparse.events.push(Event {
                    rule: plan.rule,
                    class: (kind * classes / kinds) as u32,
                    watched: watched[plan.rule.index()],
                    participants: start..sparse.participants.len() as u32,
                });
            }
        }
        let mut event = 0;
        for plans in plans.chunk_by(|a, b| {
            (a.is_low_priority, a.driver.component) == (b.is_low_priority, b.driver.component)
        }) {
            let edges = plans.iter().map(|plan| columns.get(plan.driver).edges.len()).sum();
            budget.afford::<[Offer; 3]>(edges)?;
            sparse.add_driver(network, layout, columns, plans, event);
            event += plans.len() as u32;
        }
        if u32::try_from(sparse.offers.len()).is_err() {
            return Err(Limit::Size(format!(
                "more than {} transitions in the components",
                u32::MAX
            )));
        }
        let events = sparse.events.iter().map(|event| (event.rule, event.class)).collect();
        Ok(Prepared { events, sleep_words: sparse.sleep_words, successors: Box::new(sparse) })
    }

    fn lookup(&mut self, graph: &Graph, column: &Column) -> Lookup {
        if let Ok(row) = column.rows().exactly_one() {
            return Lookup::Only { source: row[0].0.0, target: sole_target(row) };
        }
        let table = self.targets.len();
        if graph.state_count() > MAX_ENTRIES / 256 || table > MAX_ENTRIES {
            return Lookup::Search;
        }
        self.targets.resize(table + graph.state_count(), REFUSES);
        for row in column.rows() {
            self.targets[table + row[0].0.index()] = sole_target(row);
        }
        Lookup::Table(table as u32)
    }

    /// A participant's one target, or [`REFUSES`] or [`SEVERAL`].
    #[inline(always)]
    fn target(&self, participant: &Participant, state: &[u64]) -> u32 {
        let local = participant.field.of(state);
        match participant.lookup {
            Lookup::Only { source, target } if local == source as usize => target,
            Lookup::Only { .. } => REFUSES,
            Lookup::Table(table) => self.targets[table as usize + local],
            Lookup::Search => match self.edges(participant, state) {
                [] => REFUSES,
                [only] => only.target.0,
                _ => SEVERAL,
            },
        }
    }

    fn edges(&self, participant: &Participant, state: &[u64]) -> &[Edge] {
        let local = StateId(participant.field.of(state) as u32);
        self.graphs[participant.component.index()].edges_on(local, participant.action)
    }

    fn add_driver(
        &mut self,
        network: &Network,
        layout: &Layout,
        columns: &Columns,
        plans: &[Plan],
        first_event: u32,
    ) {
        let component = plans[0].driver.component;
        let driver = Driver { field: layout.field(component), states: self.first_offer.len() };
        let (tier, word) =
            (&mut self.tiers[usize::from(plans[0].is_low_priority)], driver.field.word as usize);
        if tier.last().is_none_or(|last| last.word != word) {
            tier.push(Drivers { word, is_idle_at_zero: true, all: Vec::new() });
        }
        let drivers = tier.last_mut().expect("there is one now");
        drivers.is_idle_at_zero &=
            !plans.iter().any(|plan| starts_offered(columns.get(plan.driver)));
        drivers.all.push(driver);
        let rows = || {
            let of_event = |(event, plan): (u32, &Plan)| {
                columns.get(plan.driver).rows().map(move |row| (event, row))
            };
            (first_event..).zip(plans).flat_map(of_event)
        };
        // A counting sort by source, which keeps each state's offers in the order of the events.
        let mut next = vec![0; network.graph(component).state_count() + 1];
        rows().for_each(|(_, row)| next[row[0].0.index()] += 1);
        let mut end = self.offers.len();
        for count in &mut next {
            end += std::mem::replace(count, end);
        }
        self.first_offer.extend(next.iter().map(|&start| start as u32));
        self.offers.resize(end, Offer { event: 0, target: 0 });
        for (event, row) in rows() {
            let place = &mut next[row[0].0.index()];
            self.offers[*place] = Offer { event, target: sole_target(row) };
            *place += 1;
        }
    }

    /// Fires what one tier's drivers offer in a state. Returns whether anything was enabled.
    #[inline(always)]
    fn expand_tier(
        &self,
        tier: &[Drivers],
        parent: Parent,
        into: &mut Expansion,
    ) -> Result<bool, Limit> {
        let state = parent.state;
        let mut enabled = false;
        let awake = tier.iter().filter(|it| !it.is_idle_at_zero || state[it.word] != 0);
        for driver in awake.flat_map(|drivers| &drivers.all) {
            let local = driver.states + driver.field.of(state);
            let offers = self.first_offer[local] as usize..self.first_offer[local + 1] as usize;
            'offers: for offer in &self.offers[offers] {
                let event = &self.events[offer.event as usize];
                let Range { start, end } = event.participants;
                let others = &self.participants[start as usize + 1..end as usize];
                let mut has_several = offer.target == SEVERAL;
                for other in others {
                    match self.target(other, state) {
                        REFUSES => continue 'offers,
                        target => has_several |= target == SEVERAL,
                    }
                }
                enabled = true;
                if has_several {
                    self.fire_all_outcomes(offer.event, parent, into)?;
                    continue;
                }
                into.degree += 1;
                if event.watched {
                    into.remarks.push((parent.index, Remark::Watched(event.rule)));
                }
                if !parent.is_asleep(event.class) {
                    let successor = self.room_for(1, parent, into)?;
                    match successor {
                        [word] => *word = state[0],
                        _ => successor.copy_from_slice(state),
                    }
                    let mut moved = driver.field.of(state) != offer.target as usize;
                    driver.field.set(successor, offer.target);
                    for other in others {
                        let target = self.target(other, state);
                        moved |= other.field.of(state) != target as usize;
                        other.field.set(successor, target);
                    }
                    if moved || parent.fires_loops {
                        into.successors.keep(self.width);
                        into.origins.push(Origin { parent: parent.index, event: offer.event });
                    }
                }
            }
        }
        Ok(enabled)
    }

    #[inline(always)]
    fn room_for<'a>(
        &self,
        count: usize,
        parent: Parent,
        into: &'a mut Expansion,
    ) -> Result<&'a mut [u64], Limit> {
        if into.successors.len() - parent.first_word + count * self.width > MAX_SUCCESSOR_WORDS {
            return Err(self.too_many_successors());
        }
        Ok(into.successors.spare(count * self.width))
    }

    #[cold]
    fn too_many_successors(&self) -> Limit {
        Limit::Size(format!("more than {} steps from one state", MAX_SUCCESSOR_WORDS / self.width))
    }

    /// Fires an enabled rule that is nondeterministic or can fail.
    #[inline(never)]
    fn fire_all_outcomes(
        &self,
        number: u32,
        parent: Parent,
        into: &mut Expansion,
    ) -> Result<(), Limit> {
        let event = &self.events[number as usize];
        let Range { start, end } = event.participants;
        let participants = &self.participants[start as usize..end as usize];
        // ERROR, if it is among a participant's edges, is the last.
        let choices = |participant| match self.edges(participant, parent.state) {
            [choices @ .., last] if last.target.is_error() => (choices, true),
            choices => (choices, false),
        };
        let mut outcomes = 1usize;
        for participant in participants {
            let (choices, fails) = choices(participant);
            if fails {
                into.remarks.push((parent.index, Remark::Fails(event.rule, participant.component)));
            }
            outcomes = outcomes.saturating_mul(choices.len());
        }
        // Steps that sleep take no room, but their count must not overflow.
        if outcomes > MAX_SUCCESSOR_WORDS / self.width {
            return Err(self.too_many_successors());
        }
        into.degree += outcomes as u64;
        if event.watched && outcomes > 0 {
            into.remarks.push((parent.index, Remark::Watched(event.rule)));
        }
        if outcomes == 0 || parent.is_asleep(event.class) {
            return Ok(());
        }
        let successors = self.room_for(outcomes, parent, into)?;
        successors.chunks_exact_mut(self.width).for_each(|copy| copy.copy_from_slice(parent.state));
        // The outcomes are counted in a mixed radix, with a digit for each participant.
        let mut period = outcomes;
        for participant in participants {
            let (choices, _) = choices(participant);
            period /= choices.len();
            for (run, edge) in
                successors.chunks_exact_mut(period * self.width).zip(choices.iter().cycle())
            {
                for successor in run.chunks_exact_mut(self.width) {
                    participant.field.set(successor, edge.target.0);
                }
            }
        }
        into.successors.keep(outcomes * self.width);
        into.origins.spare(outcomes).fill(Origin { parent: parent.index, event: number });
        into.origins.keep(outcomes);
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Parent<'a> {
    index: u32,
    state: &'a [u64],
    asleep: Option<&'a [u64]>,
    fires_loops: bool,
    /// Where its successors begin.
    first_word: usize,
}

impl Parent<'_> {
    #[inline(always)]
    fn is_asleep(&self, class: u32) -> bool {
        self.asleep.is_some_and(|set| set[class as usize / 64] >> (class % 64) & 1 == 1)
    }
}

impl Successors for Sparse {
    fn expand(&self, states: &[u64], firing: Firing, into: &mut Expansion) -> Result<(), Limit> {
        into.clear();
        let (sleep, fires_loops) = (firing.sleep(), firing.fires_loops());
        for (index, state) in states.chunks_exact(self.width).enumerate() {
            let asleep = sleep.get(index * self.sleep_words..(index + 1) * self.sleep_words);
            let first_word = into.successors.len();
            let parent = Parent { index: index as u32, state, asleep, fires_loops, first_word };
            let mut enabled = false;
            for tier in &self.tiers {
                enabled = enabled || self.expand_tier(tier, parent, into)?;
            }
            if !enabled {
                into.remarks.push((parent.index, Remark::Stuck));
            }
        }
        Ok(())
    }
}

/// A live rule and its driver.
struct Plan {
    is_low_priority: bool,
    driver: Part,
    /// Each participant, and whether it can change state.
    footprint: Vec<(ComponentId, bool)>,
    rule: RuleId,
}

impl Plan {
    /// Rules of one kind commute with the same others.
    fn kind(&self) -> (bool, ComponentId, &[(ComponentId, bool)]) {
        (self.is_low_priority, self.driver.component, &self.footprint)
    }
}

/// The live rules, in the order in which they fire.
fn plan(network: &Network, layout: &Layout, columns: &Columns) -> Vec<Plan> {
    // Estimates how often a part would be tried as a driver. A state with many edges tends to be
    // visited often, such as a receiver that waits for any value.
    let mut costs = HashMap::default();
    let mut cost = |part: Part| {
        *costs.entry(columns.key(part)).or_insert_with(|| {
            let graph = network.graph(part.component);
            let sources = columns.get(part).rows().map(|row| graph.edges(row[0].0).len() as u64);
            sources.sum::<u64>().saturating_mul(1 << 20) / graph.state_count() as u64
        })
    };
    let live = network.rule_ids().zip(&network.rules).filter(|(_, rule)| columns.is_live(rule));
    let mut plans: Vec<_> = live
        .map(|(id, rule)| Plan {
            is_low_priority: rule.is_low_priority,
            driver: *rule
                .parts
                .iter()
                .min_by_key(|&&part| (cost(part), starts_offered(columns.get(part))))
                .expect("a rule has a part"),
            footprint: rule
                .parts
                .iter()
                .map(|&part| (part.component, columns.get(part).moves))
                .collect(),
            rule: id,
        })
        .collect();
    let place = |plan: &Plan| (plan.is_low_priority, layout.field(plan.driver.component).word);
    plans.sort_by(|a, b| (place(a), a.kind()).cmp(&(place(b), b.kind())));
    plans
}
