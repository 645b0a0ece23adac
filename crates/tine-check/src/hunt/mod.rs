//! The hunt: many walks from the start, each with its own bias, that store no states.
//!
//! It can find a fault in a space of any size, and can never say that there is none.

mod bias;
mod shorten;
#[cfg(test)]
mod tests;

use fastrand::Rng;
use tine_lts::{Budget, Goal, Limit, Step};

use self::bias::Bias;
pub(crate) use self::shorten::{shorten, straighten};
use crate::meter::Meter;
use crate::sought::Sought;
use crate::walker::Walker;
use crate::wiring::Wiring;

const LONGEST_WALK: usize = 1 << 20;

pub(crate) struct Hunt<'a> {
    wiring: &'a Wiring<'a>,
    pub sought: Sought<'a>,
    pub meter: Meter<'a>,
    walker: Walker<'a>,
    bias: Bias<'a>,
    rng: Rng,
    walks: u64,
    steps: u64,
    run: Vec<Step>,
    /// The length at which this walk ends.
    length: usize,
}

impl<'a> Hunt<'a> {
    pub fn new(wiring: &'a Wiring<'a>, goals: &'a [Goal], budget: Budget<'a>) -> Self {
        Hunt {
            wiring,
            sought: Sought::new(wiring, goals),
            meter: Meter::new(budget),
            walker: Walker::new(wiring),
            bias: Bias::new(wiring),
            rng: Rng::with_seed(0),
            walks: 0,
            steps: 0,
            run: Vec::new(),
            length: 0,
        }
    }

    /// How many it has passed through, some of them many times.
    pub fn states(&self) -> u64 {
        self.steps
    }

    /// Walks for about this much work, or until no goal is open.
    pub fn advance(&mut self, work: u64) -> Result<(), Limit> {
        self.meter.start_turn(work);
        while !self.meter.turn_is_over() && !self.sought.is_done() {
            self.steps += 1;
            self.sought.inspect(&self.walker, || self.run.clone());
            let may_go_on = self.run.len() < self.length;
            match may_go_on.then(|| self.bias.pick(&self.walker, &mut self.rng)).flatten() {
                Some(step) => {
                    self.walker.take(&step);
                    self.run.push(step);
                }
                None => self.start_walk()?,
            }
            let work = std::mem::take(&mut self.walker.work);
            self.meter.charge(2 + work / 2 + self.walker.enabled().len())?;
        }
        Ok(())
    }

    fn start_walk(&mut self) -> Result<(), Limit> {
        let network = self.wiring.network;
        self.run.clear();
        network.component_ids().zip(network.initial()).for_each(|(c, at)| self.walker.place(c, at));
        // Each length gets the same share of the work: half as many walks go twice as far.
        let round = self.walks / Bias::KINDS + 1;
        let base = 64 + 8 * network.components.len();
        self.length = (base << round.trailing_zeros().min(20)).min(LONGEST_WALK);
        self.meter.reserve(&mut self.run, self.length)?;
        let work = self.bias.draw(self.walks, &self.sought, &mut self.rng);
        self.walks += 1;
        self.meter.charge(work + network.components.len() / 8)
    }
}
