//! The state shared by the engines that work on one network at the same time.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use tine_lts::{Budget, ComponentId, Limit, Monitor, Network, RuleIndex};

/// No machine has the memory to enumerate this many states.
const TOO_MANY_TO_ENUMERATE: u64 = 1 << 38;

pub(crate) struct Race<'a> {
    pub network: &'a Network,
    /// The budget of the whole race.
    pub limits: Budget<'a>,
    /// How many tasks that could finish with a proof are still at work.
    pub provers: AtomicUsize,
    /// The symbolic engine has the reachable set, under some order.
    pub is_explored: AtomicBool,
    is_over: AtomicBool,
    /// At least this many states are reachable.
    known_states: AtomicU64,
    /// The breadth-first search stores one state for up to this many.
    orbit_size: AtomicU64,
    /// About how many states the task that has got furthest has dealt with.
    coverage: AtomicU64,
    index: OnceLock<Result<RuleIndex<'a>, Limit>>,
    orders: OnceLock<Vec<Vec<ComponentId>>>,
}

/// Once an engine has won, the others are interrupted.
impl Monitor for Race<'_> {
    fn permit(&self, bytes: usize) -> Result<(), Limit> {
        if self.is_over() { Err(Limit::Interrupted) } else { self.limits.monitor.permit(bytes) }
    }
}

impl<'a> Race<'a> {
    pub fn new(network: &'a Network, limits: Budget<'a>) -> Self {
        Race {
            network,
            limits,
            provers: AtomicUsize::new(0),
            is_explored: AtomicBool::new(false),
            is_over: AtomicBool::new(false),
            known_states: AtomicU64::new(0),
            orbit_size: AtomicU64::new(1),
            coverage: AtomicU64::new(0),
            index: OnceLock::new(),
            orders: OnceLock::new(),
        }
    }

    /// The budget of one task.
    pub fn budget(&self) -> Budget<'_> {
        Budget { threads: 1, monitor: self, host: self.limits.host }
    }

    /// The rule index. The first task that needs it builds it, in its own turn.
    pub fn index(&self) -> Result<&RuleIndex<'_>, Limit> {
        let index = self.index.get_or_init(|| RuleIndex::new(self.network, self.budget()));
        index.as_ref().map_err(Limit::clone)
    }

    /// Orders of the components for decision diagrams, the most promising first.
    pub fn orders(&self) -> Result<&[Vec<ComponentId>], Limit> {
        let index = self.index()?;
        Ok(self.orders.get_or_init(|| tine_symbolic::orders(index)))
    }

    pub fn finish(&self) {
        self.is_over.store(true, Relaxed);
    }

    pub fn is_over(&self) -> bool {
        self.is_over.load(Relaxed)
    }

    /// Whether the states may still be few enough for the breadth-first search.
    pub fn may_enumerate(&self) -> bool {
        self.known_states.load(Relaxed) / self.orbit_size.load(Relaxed) < TOO_MANY_TO_ENUMERATE
    }

    /// Records that at least this many states are reachable. If they are too many for the
    /// breadth-first search, its cores and memory go to the others.
    pub fn note_states(&self, states: u64) {
        self.known_states.fetch_max(states, Relaxed);
        self.note_coverage(states);
    }

    pub fn note_symmetry(&self, order: u128) {
        self.orbit_size.store(order.try_into().unwrap_or(u64::MAX), Relaxed);
    }

    pub fn note_coverage(&self, states: u64) {
        self.coverage.fetch_max(states, Relaxed);
    }

    pub fn coverage(&self) -> u64 {
        self.coverage.load(Relaxed)
    }

    pub fn has_provers(&self) -> bool {
        self.provers.load(Relaxed) > 0
    }
}
