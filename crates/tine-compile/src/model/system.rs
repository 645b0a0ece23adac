//! A target's *system*: the target without its `property` processes, and without `minimal` where
//! that could change a verdict. Either of those could hide a violation.
//!
//! A property is not a pure observer in FSP: it performs the actions that no other process has, and
//! its failure ends the run. `minimal` drops hidden steps, which formulas, fairness and priority
//! see.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::OnceLock;

use foldhash::HashMap;
use tine_lts::{Budget, Limit, Network};

use super::Model;
use super::target::Target;
use crate::compiler::{Call, Compiler, Omissions};
use crate::failure::Failure;
use crate::names::Names;
use crate::program::{Content, Modifiers, Unit, UnitId};

/// How much of a system's behaviour a question depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// What each `minimal` leaves.
    Minimised,
    /// Deadlocks, terminal sets and visible traces, which minimising mostly keeps.
    Observable,
    /// Every hidden step, and who takes it.
    EveryStep,
}

/// A target's systems, each compiled when it is first needed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Systems {
    calls: Vec<Call>,
    /// The arguments of the calls are interned in these.
    names: Names,
    /// The operands that were built for the target as it is written.
    operands: HashMap<Call, Network>,
    /// The definitions of its `property` processes, with their names.
    properties: Vec<(UnitId, String)>,
    has_minimal: bool,
    /// Whether every `minimal` keeps all that is [observable](Precision::Observable).
    is_minimal_exact: bool,
    minimised: OnceLock<Result<Option<Network>, Limit>>,
    unminimised: OnceLock<Result<Option<Network>, Limit>>,
}

impl Systems {
    /// `compiler` has just compiled the calls, and its cached operands are taken.
    pub fn new(calls: Vec<Call>, compiler: &mut Compiler) -> Systems {
        let units = &compiler.program.units;
        let is_composite = matches!(compiler.unit(&calls[0]).content, Content::Composite(_));
        let roots = || calls.iter().map(|call| call.unit.0);
        // A composite's own modifiers come after its network.
        let parts = match is_composite {
            true => {
                closure(roots().flat_map(|root| used_by(&units[root])), |at| used_by(&units[at]))
            }
            false => closure(roots(), |at| used_by(&units[at])),
        };
        let properties = parts.iter().filter(|&&at| units[at].modifiers().property);
        let properties: Vec<_> =
            properties.map(|&at| (UnitId(at), units[at].name.to_string())).collect();
        let parts = || parts.iter().map(|&at| &units[at]);
        let has_minimal = parts().any(|unit| unit.modifiers().minimal);
        if properties.is_empty() && !has_minimal {
            return Systems::default();
        }

        let built = std::mem::take(&mut compiler.operands).into_iter();
        let operands: HashMap<_, _> =
            built.filter_map(|(call, network)| Some((call, network.ok()??))).collect();
        let has_end = operands.values().any(|network| network.can_end);
        let contains_minimal = containing(units, &calls, |modifiers| modifiers.minimal);
        let is_inexact = |unit: &Unit| {
            let sees_taus = match &unit.content {
                Content::Composite(it) => it.priority.is_some() || it.modifiers.deterministic,
                // It names others only as the steps of a sequence.
                _ => true,
            };
            sees_taus && used_by(unit).any(|used| contains_minimal.contains(&used))
        };
        // A composite that is built has an END only if it can reach one alone.
        let is_built_for_minimal = |unit: &Unit| match &unit.content {
            Content::Composite(it) => {
                it.modifiers.minimal && it.is_plain(Modifiers { minimal: false, ..it.modifiers })
            }
            _ => false,
        };
        let shows_taus = parts().chain(roots().map(|root| &units[root])).any(is_inexact);
        let shows_ends = has_end && parts().any(is_built_for_minimal);
        let is_minimal_exact = !shows_taus && !shows_ends;
        let names = compiler.evaluator.names.clone();
        Systems {
            calls,
            names,
            operands,
            properties,
            has_minimal,
            is_minimal_exact,
            ..Systems::default()
        }
    }
}

impl Target {
    /// The names of the `property` definitions that it is made of.
    pub fn properties(&self) -> impl Iterator<Item = &str> {
        self.systems.properties.iter().map(|(_, name)| &**name)
    }

    /// Whether some part of it is `minimal`.
    pub fn has_minimal(&self) -> bool {
        self.systems.has_minimal
    }
}

impl Model {
    /// The network on which deadlock, progress and asserts are judged. It is the target's own if
    /// there is nothing to leave out, or if nothing would be left.
    pub fn system<'t>(
        &self,
        target: &'t Target,
        precision: Precision,
        budget: Budget,
    ) -> Result<&'t Network, Limit> {
        let systems = &target.systems;
        let may_minimise = match precision {
            Precision::Minimised => true,
            Precision::Observable => systems.is_minimal_exact,
            Precision::EveryStep => false,
        };
        let minimal = systems.has_minimal && !may_minimise;
        if !minimal && systems.properties.is_empty() {
            return Ok(&target.network);
        }
        let known = if minimal { &systems.unminimised } else { &systems.minimised };
        let omits = Omissions { properties: true, minimal, ..Omissions::default() };
        let system = known.get_or_init(|| self.compile_system(systems, omits, budget));
        Ok(system.as_ref().map_err(Limit::clone)?.as_ref().unwrap_or(&target.network))
    }

    /// The system with one of [`Target::properties`] and no other. `None` if that is the target.
    pub fn system_with(
        &self,
        target: &Target,
        property: usize,
        budget: Budget,
    ) -> Result<Option<Network>, Limit> {
        let systems = &target.systems;
        let minimal = systems.has_minimal && !systems.is_minimal_exact;
        if !minimal && systems.properties.len() == 1 {
            return Ok(None);
        }
        let kept_property = Some(systems.properties[property].0);
        self.compile_system(
            systems,
            Omissions { properties: true, kept_property, minimal, ..Omissions::default() },
            budget,
        )
    }

    /// The target with its `property` processes and every hidden step.
    pub fn unminimised<'t>(
        &self,
        target: &'t Target,
        budget: Budget,
    ) -> Result<Cow<'t, Network>, Limit> {
        let omits = Omissions { minimal: true, ..Omissions::default() };
        let network =
            target.has_minimal().then(|| self.compile_system(&target.systems, omits, budget));
        Ok(network.transpose()?.flatten().map_or(Cow::Borrowed(&target.network), Cow::Owned))
    }

    fn compile_system(
        &self,
        systems: &Systems,
        omits: Omissions,
        budget: Budget,
    ) -> Result<Option<Network>, Limit> {
        let mut compiler = Compiler::new(&self.program, budget);
        (compiler.omits, compiler.evaluator.names) = (omits, systems.names.clone());
        let changes = containing(&self.program.units, &systems.calls, |it| {
            it.property && omits.properties || it.minimal && omits.minimal
        });
        let unchanged = systems.operands.iter().filter(|(call, _)| {
            !changes.contains(&call.unit.0) || omits.kept_property == Some(call.unit)
        });
        compiler.operands.extend(unchanged.map(|(call, it)| (call.clone(), Ok(Some(it.clone())))));
        let result = compiler.target(&systems.calls);
        match compiler.conclude(result) {
            Ok((network, _)) => Ok(network),
            Err(Failure::Limit(limit)) => Err(limit),
            // The target itself compiled, so this is a limit of size.
            Err(failure) => {
                Err(Limit::Size(format!("without `minimal` and `property`, {failure}")))
            }
        }
    }
}

fn used_by(unit: &Unit) -> impl Iterator<Item = usize> {
    unit.uses.iter().map(|(used, _)| used.0)
}

/// The units of the calls, and all that they use however indirectly.
pub(super) fn reached_from(units: &[Unit], calls: &[Call]) -> BTreeSet<usize> {
    closure(calls.iter().map(|call| call.unit.0), |at| used_by(&units[at]))
}

/// Of the units that the calls reach, each that has such modifiers or uses one that has, however
/// indirectly.
fn containing(
    units: &[Unit],
    calls: &[Call],
    is_wanted: impl Fn(Modifiers) -> bool,
) -> BTreeSet<usize> {
    let (reached, mut users) = (reached_from(units, calls), HashMap::<_, Vec<_>>::default());
    for &user in &reached {
        used_by(&units[user]).for_each(|used| users.entry(used).or_default().push(user));
    }
    let wanted = reached.into_iter().filter(|&at| is_wanted(units[at].modifiers()));
    closure(wanted, |at| users.get(&at).into_iter().flatten().copied())
}

/// The nodes that are among `starts` or follow from one.
fn closure<I: Iterator<Item = usize>>(
    starts: impl Iterator<Item = usize>,
    next: impl Fn(usize) -> I,
) -> BTreeSet<usize> {
    let (mut reached, mut open) = (BTreeSet::new(), Vec::from_iter(starts));
    while let Some(node) = open.pop() {
        if reached.insert(node) {
            open.extend(next(node));
        }
    }
    reached
}
