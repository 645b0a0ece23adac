//! Many walks from the start, each with its own bias, that store no states.

use tine_lts::{Limit, RuleIndex, Step, Walker};

use super::bias::Bias;
use super::{Hunt, Method};

const LONGEST_WALK: usize = 1 << 20;

pub(super) struct Walks<'a> {
    walker: Walker<'a>,
    bias: Bias<'a>,
    walks: u64,
    run: Vec<Step>,
    /// The length at which this walk ends.
    length: usize,
}

impl<'a> Method<'a> for Walks<'a> {
    fn new(index: &'a RuleIndex<'a>) -> Self {
        let (walker, bias) = (Walker::new(index), Bias::new(index));
        Walks { walker, bias, walks: 0, run: Vec::new(), length: 0 }
    }

    fn step(&mut self, hunt: &mut Hunt<'a>) -> Result<(), Limit> {
        hunt.open_goals.inspect(&self.walker, || self.run.clone());
        let may_go_on = self.run.len() < self.length;
        match may_go_on.then(|| self.bias.pick(&self.walker, &mut hunt.rng)).flatten() {
            Some(step) => {
                self.walker.take(&step);
                self.run.push(step);
            }
            None => self.start_walk(hunt)?,
        }
        let work = std::mem::take(&mut self.walker.work);
        hunt.meter.charge(2 + work / 2 + self.walker.enabled().len())
    }
}

impl Walks<'_> {
    fn start_walk(&mut self, hunt: &mut Hunt) -> Result<(), Limit> {
        let network = hunt.index.network;
        self.run.clear();
        network.component_ids().zip(network.initial()).for_each(|(c, at)| self.walker.place(c, at));
        // Each length gets the same share of the work: half as many walks go twice as far.
        let round = self.walks / Bias::KINDS + 1;
        let base = 64 + 8 * network.components.len();
        self.length = (base << round.trailing_zeros().min(20)).min(LONGEST_WALK);
        hunt.meter.reserve(&mut self.run, self.length)?;
        let work = self.bias.draw(self.walks, &hunt.open_goals, &mut hunt.rng);
        self.walks += 1;
        hunt.meter.charge(work + network.components.len() / 8)
    }
}
