//! Finds a run to a state by retracing how saturation reached it.
//!
//! Breadth-first layers would give a shortest run, but saturation does not build them. Instead each
//! node is saturated again, from cached parts, and every addition to it is recorded. The first
//! addition that contains the state gives a rule and a predecessor that was added earlier.

use std::rc::Rc;

use foldhash::HashMap;
use tine_lts::{ComponentId, RuleId, StateId};

use crate::chains::Chain;
use crate::forest::Branch;
use crate::node::Node;
use crate::saturate::{Addition, Halt, Saturation};

/// A rule, and where it takes the components that it moves.
pub(crate) type Firing = (RuleId, Vec<(ComponentId, StateId)>);

pub(crate) struct Retrace<'s, 'a> {
    saturation: Saturation<'s, 'a>,
    /// Each sorted by the value that grew, and then by time.
    histories: HashMap<(Node, Chain, Node), Rc<[Addition]>>,
    /// The run, last step first.
    pub firings: Vec<Firing>,
}

impl<'s, 'a> Retrace<'s, 'a> {
    pub fn new(saturation: Saturation<'s, 'a>) -> Self {
        Retrace { saturation, histories: HashMap::default(), firings: Vec::new() }
    }

    /// Given a point (a singleton set) in `fire(set, chain, within)`, returns the point of `set` that it
    /// came from. The chain's own moves are added to `moves`, and the later firings to the run.
    pub fn origin(
        &mut self,
        mut set: Node,
        mut chain: Chain,
        within: Node,
        point: Node,
        moves: &mut Vec<(ComponentId, StateId)>,
    ) -> Result<Node, Halt> {
        let forest = &mut *self.saturation.forest;
        if chain <= Chain::STAY && within != Node::ANY {
            (set, chain) = (forest.intersect(set, within)?, Chain::STAY);
        }
        if chain == Chain::END || chain == Chain::STAY && forest.contains(set, point)? {
            return Ok(point);
        }
        let level = self.saturation.forest.level(set);
        let component = self.saturation.chains.component_at(level);
        let history = self.history(set, chain, within)?;
        let Branch { mut value, child: mut below } = self.saturation.forest.branches(point)[0];
        loop {
            let addition = self.first_with(&history, value, below)?;
            let bound = self.saturation.forest.child(within, value);
            let Some(rule) = addition.rule else {
                moves.extend((addition.from != value).then_some((component, value)));
                below = self.origin(addition.source, addition.rest, bound, below, moves)?;
                return Ok(self.saturation.forest.single(level, addition.from, below)?);
            };
            let mut moves = vec![(component, value)];
            below = self.origin(addition.source, addition.rest, bound, below, &mut moves)?;
            value = addition.from;
            self.saturation.forest.meter.reserve(&mut self.firings, 1)?;
            self.firings.push((rule, moves));
        }
    }

    fn first_with(
        &mut self,
        history: &[Addition],
        value: StateId,
        below: Node,
    ) -> Result<Addition, Halt> {
        self.saturation.forest.meter.charge(1)?;
        let later = &history[history.partition_point(|addition| addition.to < value)..];
        for addition in later.iter().take_while(|addition| addition.to == value) {
            if self.saturation.forest.contains(addition.added, below)? {
                return Ok(*addition);
            }
        }
        unreachable!("each member of a saturated set was added at some time")
    }

    fn history(&mut self, set: Node, chain: Chain, within: Node) -> Result<Rc<[Addition]>, Halt> {
        if let Some(history) = self.histories.get(&(set, chain, within)) {
            return Ok(history.clone());
        }
        let mut history = self.saturation.history(set, chain, within)?;
        history.sort_by_key(|addition| addition.to);
        Ok(self.histories.entry((set, chain, within)).or_insert(history.into()).clone())
    }
}
