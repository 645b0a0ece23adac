//! Stepping by two levels of masks, for large alphabets.
//!
//! Most large alphabets come from data: many events have the same few participants. Up to 64 of
//! those form a group. One mask tells which groups a state may enable, and only their participants
//! are asked which events. So a state costs what it enables, whatever the size of the alphabet.

use itertools::Itertools;
use tine_lts::{Columns, Field, Layout, Limit, Network};

use super::effects::Effects;
use super::events::Event;
use super::groups::sort_into_groups;
use super::guards::Guards;
use super::masks::{
    MAX_ENTRIES, and, any, count_ones, for_mask_words, list_origins, list_words, mask_words, ones,
    remove_sleeping, set_bit,
};
use super::{Expansion, Firing, Origin, Prepared, Remark, Successors};
use crate::simd::with_best_instructions;

/// A group whose participants' offers combine in more ways is not examined for certainty.
const MAX_COMBINATIONS: usize = 256;

pub(super) struct Grouped {
    width: usize,
    guards: Guards,
    effects: Effects,
    groups: Vec<Group>,
    /// For each participant of each group, and each of its states, the events that it offers.
    offers: Vec<u64>,
    /// The groups that have exactly one step wherever they are allowed, and nothing to report. They
    /// are counted without asking their participants.
    certain: Vec<u64>,
    remarks: Vec<Remark>,
}

struct Group {
    /// The first two participants, or the only one twice.
    pair: [Participant; 2],
    others: Box<[Participant]>,
    /// The group is certain, and its first participant never offers more than one of its events.
    is_decided: bool,
    first_event: u32,
    succeeding: u64,
    /// The events that add to the degree. A certain group has none, as it is counted earlier.
    counted: u64,
    moving: u64,
    reported: u64,
}

#[derive(Clone, Copy)]
struct Participant {
    field: Field,
    /// Where its offers begin.
    offers: usize,
}

impl Grouped {
    /// `None` if the network has priority or too many groups, or the tables would be too large.
    pub fn prepare(
        events: &mut Vec<Event>,
        network: &Network,
        layout: &Layout,
        columns: &Columns,
        watched: &[bool],
    ) -> Option<Prepared> {
        if network.has_priority() {
            return None;
        }
        let sizes = sort_into_groups(events, network, columns);
        let mut rest = &events[..];
        let groups: Vec<_> = sizes.into_iter().filter_map(|size| rest.split_off(..size)).collect();
        let words = mask_words(groups.len())?;
        let mut grouped = Grouped {
            width: layout.width,
            guards: Guards::new(groups.iter().copied(), words, network, layout, columns)?,
            effects: Effects::new(events, layout, columns)?,
            groups: Vec::new(),
            offers: Vec::new(),
            certain: vec![0; words],
            remarks: events.iter().map(Event::remark).collect(),
        };
        let mut numbered = Vec::new();
        for (class, group) in (0..).zip(groups) {
            let participants = (0..group[0].parts.len())
                .map(|nth| grouped.add_participant(group, nth, network, layout, columns));
            let mut participants: Vec<_> = participants.collect::<Option<_>>()?;
            let mask = |is_member: &dyn Fn(usize) -> bool| {
                (0..group.len()).filter(|&bit| is_member(bit)).map(|bit| 1 << bit).sum::<u64>()
            };
            let failing = mask(&|bit| group[bit].culprit().is_some());
            let reported = failing | mask(&|bit| watched[group[bit].rule.index()]);
            let is_certain = reported == 0 && grouped.always_agree_on_one(&participants);
            if is_certain {
                set_bit(&mut grouped.certain, class as usize);
            }
            let decides = |offers: &[u64]| offers.iter().all(|events| events.count_ones() <= 1);
            let decider = grouped.offers_of(&participants).position(decides).filter(|_| is_certain);
            participants.swap(0, decider.unwrap_or(0));
            grouped.groups.push(Group {
                is_decided: decider.is_some(),
                pair: [participants[0], participants[participants.len().min(2) - 1]],
                others: participants.into_iter().skip(2).collect(),
                first_event: numbered.len() as u32,
                succeeding: !failing,
                moving: mask(&|bit| grouped.effects.moves[numbered.len() + bit]),
                counted: if is_certain { 0 } else { !failing },
                reported,
            });
            numbered.extend(group.iter().map(|event| (event.rule, class)));
        }
        Some(Prepared { successors: Box::new(grouped), events: numbered, sleep_words: words })
    }

    fn add_participant(
        &mut self,
        group: &[Event],
        nth: usize,
        network: &Network,
        layout: &Layout,
        columns: &Columns,
    ) -> Option<Participant> {
        let (component, offers) = (group[0].parts[nth].0.component, self.offers.len());
        let end = offers + network.graph(component).state_count();
        self.offers.resize((end <= MAX_ENTRIES).then_some(end)?, 0);
        for (bit, event) in group.iter().enumerate() {
            let (part, choice) = event.parts[nth];
            for (source, _) in choice.edges(columns.get(part)) {
                self.offers[offers + source.index()] |= 1 << bit;
            }
        }
        Some(Participant { field: layout.field(component), offers })
    }

    /// The offers of each of the participants that were added last.
    fn offers_of(&self, participants: &[Participant]) -> impl Iterator<Item = &[u64]> {
        let starts = participants.iter().map(|each| each.offers).chain([self.offers.len()]);
        starts.tuple_windows().map(|(start, end)| &self.offers[start..end])
    }

    /// Whether those participants have one event in common if each offers any.
    fn always_agree_on_one(&self, participants: &[Participant]) -> bool {
        let mut common = vec![!0u64];
        for offers in self.offers_of(participants) {
            let offers = offers.iter().filter(|&&events| events != 0).unique().collect_vec();
            if common.len() * offers.len() > MAX_COMBINATIONS {
                return false;
            }
            common = common.iter().cartesian_product(offers).map(|(a, b)| a & b).unique().collect();
        }
        common.iter().all(|events| events.is_power_of_two())
    }

    /// Lists the groups that each state may enable, a mask word at a time.
    #[inline(always)]
    fn select_groups<const WORDS: usize>(
        &self,
        states: &[u64],
        sleep: &[u64],
        into: &mut Expansion,
    ) {
        let count = states.len() / self.width;
        let allowed = into.allowed.refill(count * WORDS).as_chunks_mut::<WORDS>().0;
        match self.width {
            1 => self.guards.allowed(1, states, allowed),
            width => self.guards.allowed(width, states, allowed),
        }
        let certain = *self.certain.first_chunk::<WORDS>().expect("a mask has this many words");
        into.degree = count_ones(allowed, certain);
        for (has_step, &allowed) in into.has_step.refill(count).iter_mut().zip(&*allowed) {
            *has_step = any(and(allowed, &certain));
        }
        remove_sleeping(allowed, sleep, certain);
        list_words(allowed, [!0; WORDS], &mut into.pending);
    }

    /// Lists the events to fire of each group in `into.origins`.
    #[inline(always)]
    fn select_events(&self, width: usize, states: &[u64], firing: Firing, into: &mut Expansion) {
        let (sleep, fires_loops) = (firing.sleep(), firing.fires_loops());
        let (words, groups, offers) = (self.guards.words, &self.groups[..], &self.offers[..]);
        let pending = into.pending.refill(into.origins.len());
        let (has_step, mut degree) = (&mut into.has_step[..], 0);
        for (&Origin { parent, event: number }, pending) in into.origins.iter().zip(pending) {
            let group = &groups[number as usize];
            let offered = |Participant { field, offers: first }: &Participant| {
                let word = if width == 1 { 0 } else { field.word as usize };
                offers[first + field.of_word(states[parent as usize * width + word])]
            };
            let fired = if fires_loops { group.succeeding } else { group.moving };
            let origin = Origin { parent, event: group.first_event };
            if group.is_decided {
                *pending = (offered(&group.pair[0]) & fired, origin);
                continue;
            }
            let pair = offered(&group.pair[0]) & offered(&group.pair[1]);
            let enabled = group.others.iter().fold(pair, |enabled, each| enabled & offered(each));
            degree += u64::from((enabled & group.counted).count_ones());
            let asleep = sleep.get(parent as usize * words + number as usize / 64);
            let is_asleep = asleep.map_or(0, |word| word >> (number % 64) & 1);
            *pending = (enabled & fired & is_asleep.wrapping_sub(1), origin);
            has_step[parent as usize] |= enabled != 0;
            if enabled & group.reported != 0 {
                let remark = |bit| (parent, self.remarks[group.first_event as usize + bit]);
                into.remarks.extend(ones(enabled & group.reported).map(remark));
            }
        }
        if has_step.iter().fold(false, |any, has_step| any | !has_step) {
            let stuck = has_step.iter().positions(|has_step| !has_step);
            into.remarks.extend(stuck.map(|parent| (parent as u32, Remark::Stuck)));
            into.remarks.sort_by_key(|remark| remark.0);
        }
        into.degree += degree;
    }
}

impl Successors for Grouped {
    fn expand(&self, states: &[u64], firing: Firing, into: &mut Expansion) -> Result<(), Limit> {
        into.clear();
        for_mask_words!(self.guards.words, |WORDS| with_best_instructions!(|_| {
            self.select_groups::<WORDS>(states, firing.sleep(), into)
        }));
        with_best_instructions!(|_| {
            list_origins(&into.pending, &mut into.origins);
            match self.width {
                1 => self.select_events(1, states, firing, into),
                width => self.select_events(width, states, firing, into),
            }
            list_origins(&into.pending, &mut into.origins);
        });
        let successors = into.successors.refill(into.origins.len() * self.width);
        self.effects.apply(states, &into.origins, successors);
        Ok(())
    }
}
