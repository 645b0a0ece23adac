//! The evidence of a violation. Each kind can be checked against the definitions alone.

mod deadlock;
mod instances;
mod lasso;
mod moves;
mod starvation;

pub use self::deadlock::{Deadlock, Offer, Waiting};
pub use self::instances::Instances;
pub use self::lasso::{Activity, Detour, Lasso};
pub use self::moves::ActionFairness;
pub(crate) use self::moves::{Constraint, Moves};
pub use self::starvation::Starvation;
pub(crate) use self::starvation::fails as fails_progress;
use tine_logic::{Conjunct, Position};
use tine_lts::{Network, ProcessId, StateId, Step};

/// A finite run from the initial state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub steps: Vec<Step>,
    /// No shorter run is a violation, and this one does not depend on the number of threads.
    pub shortest: bool,
}

/// A run whose last step takes a process into ERROR.
#[derive(Clone, Debug)]
pub struct Failure {
    /// Its targets are those of the network in which `relaxed` accept everything.
    pub run: Run,
    pub culprit: ProcessId,
    /// The culprit's state before the last step.
    pub from: StateId,
    /// Other properties that fail, and were made to accept everything. The run goes past the
    /// failure of at least one.
    pub relaxed: Vec<ProcessId>,
}

/// A finite run that makes a safety assert false, whatever follows it or because it ends.
#[derive(Clone, Debug)]
pub struct Refutation {
    /// The first part of the assert that the run refutes.
    pub conjunct: Conjunct,
    pub run: Run,
    /// Why the run may end here, if the assert is false only because it does.
    pub ends: Option<Quiescent>,
    /// It is a run of the network in which `property` processes accept everything, because none
    /// was found that stops short of their failure.
    pub ignores_properties: bool,
}

/// Why a run may end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quiescent {
    Deadlock,
    End,
    OnlyOptional,
}

impl Quiescent {
    /// `run` must be a run of the network that may end.
    pub fn after(network: &Network, run: &[Step]) -> Quiescent {
        let end = network.replay(run).expect("the run has been replayed");
        match network.enabled(&end).is_empty() {
            true if network.has_ended(&end) => Quiescent::End,
            true => Quiescent::Deadlock,
            false => Quiescent::OnlyOptional,
        }
    }
}

/// An infinite run that makes a liveness assert false.
#[derive(Clone, Debug)]
pub struct Counterexample {
    /// The first part of the assert that fails.
    pub conjunct: Conjunct,
    pub lasso: Lasso,
    pub instances: Instances,
}

/// The steps as a formula sees them.
pub fn positions<'a>(network: &'a Network, steps: &'a [Step]) -> Vec<Position<'a>> {
    steps.iter().map(|step| Position::of(network, step)).collect()
}
