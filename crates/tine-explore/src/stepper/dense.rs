//! Stepping by one mask that has a bit for each event, for small alphabets.

use tine_lts::{Columns, Layout, Limit, Network};

use super::effects::Effects;
use super::events::Event;
use super::guards::Guards;
use super::masks::{
    and, any, count_ones, for_mask_words, list_origins, list_words, mask_words, ones,
    remove_sleeping, set_bit,
};
use super::{Expansion, Firing, Prepared, Remark, Successors};
use crate::simd::with_best_instructions;

pub(super) struct Dense {
    width: usize,
    guards: Guards,
    effects: Effects,
    remarks: Vec<Remark>,
    /// The events of normal priority, if there are others.
    preferred: Option<Vec<u64>>,
    /// The events that do not lead into ERROR.
    succeeding: Vec<u64>,
    /// The events that neither fail nor are always self-loops.
    moving: Vec<u64>,
    reported: Vec<u64>,
}

impl Dense {
    /// `None` if there are too many events, or the tables would be too large.
    pub fn prepare(
        events: &[Event],
        network: &Network,
        layout: &Layout,
        columns: &Columns,
        watched: &[bool],
    ) -> Option<Prepared> {
        let words = mask_words(events.len())?;
        let guards = Guards::new(events.chunks(1), words, network, layout, columns)?;
        let effects = Effects::new(events, layout, columns)?;
        let mask = |is_member: &dyn Fn(usize, &Event) -> bool| {
            let mut mask = vec![0; words];
            let members = events.iter().enumerate().filter(|&(bit, event)| is_member(bit, event));
            members.for_each(|(bit, _)| set_bit(&mut mask, bit));
            mask
        };
        let preferred = || mask(&|_, event| !network.rule(event.rule).is_low_priority);
        let dense = Dense {
            width: layout.width,
            remarks: events.iter().map(Event::remark).collect(),
            preferred: network.has_priority().then(preferred),
            succeeding: mask(&|_, event| event.culprit().is_none()),
            moving: mask(&|bit, _| effects.moves[bit]),
            reported: mask(&|_, event| watched[event.rule.index()] || event.culprit().is_some()),
            guards,
            effects,
        };
        let events = events.iter().map(|event| event.rule).zip(0..).collect();
        Some(Prepared { successors: Box::new(dense), events, sleep_words: words })
    }

    /// Lists each state's events to fire, a mask word at a time, without a branch on how many.
    #[inline(always)]
    fn select<const WORDS: usize>(&self, states: &[u64], firing: Firing, into: &mut Expansion) {
        let mask = |mask: &[u64]| *mask.first_chunk::<WORDS>().expect("a mask has this many words");
        let (succeeding, reported) = (mask(&self.succeeding), mask(&self.reported));
        let fired = if firing.fires_loops() { succeeding } else { mask(&self.moving) };
        let count = states.len() / self.width;
        let allowed = into.allowed.refill(count * WORDS).as_chunks_mut::<WORDS>().0;
        match self.width {
            1 => self.guards.allowed(1, states, allowed),
            width => self.guards.allowed(width, states, allowed),
        }
        if let Some(preferred) = self.preferred.as_deref().map(mask) {
            for enabled in allowed.iter_mut().filter(|enabled| any(and(**enabled, &preferred))) {
                *enabled = and(*enabled, &preferred);
            }
        }
        into.degree = count_ones(allowed, succeeding);
        let is_remarkable = |enabled: &[u64; WORDS]| !any(*enabled) | any(and(*enabled, &reported));
        if allowed.iter().fold(false, |any, enabled| any | is_remarkable(enabled)) {
            for (parent, &enabled) in (0..).zip(&*allowed) {
                if !any(enabled) {
                    into.remarks.push((parent, Remark::Stuck));
                } else if any(and(enabled, &reported)) {
                    self.remark(parent, &and(enabled, &reported), &mut into.remarks);
                }
            }
        }
        remove_sleeping(allowed, firing.sleep(), [!0; WORDS]);
        list_words(allowed, fired, &mut into.pending);
    }

    #[inline(never)]
    fn remark(&self, parent: u32, events: &[u64], remarks: &mut Vec<(u32, Remark)>) {
        for (word, &events) in events.iter().enumerate() {
            remarks.extend(ones(events).map(|bit| (parent, self.remarks[word * 64 + bit])));
        }
    }
}

impl Successors for Dense {
    fn expand(&self, states: &[u64], firing: Firing, into: &mut Expansion) -> Result<(), Limit> {
        into.clear();
        for_mask_words!(self.guards.words, |WORDS| with_best_instructions!(|_| {
            self.select::<WORDS>(states, firing, into)
        }));
        with_best_instructions!(|_| list_origins(&into.pending, &mut into.origins));
        let successors = into.successors.refill(into.origins.len() * self.width);
        self.effects.apply(states, &into.origins, successors);
        Ok(())
    }
}
