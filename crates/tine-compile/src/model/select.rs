//! From what a user types to the definitions that are meant.

use itertools::Itertools;
use tine_syntax::{Fragment, Node, parse_fragment};

use super::{Model, misuse};
use crate::compiler::{Call, Compiler};
use crate::declare::Program;
use crate::definition::{DefinitionKind, definition};
use crate::failure::{Failure, Fault, counted, nearest};
use crate::lower::{Lowerer, Notes, Parts};
use crate::program::{Content, Frame, Unit, UnitId};

/// In a file with no composite, the product of all of its processes and constraints.
pub(crate) const DEFAULT: &str = "DEFAULT";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    /// At least one, each fit for [`Model::target`].
    pub targets: Vec<String>,
    /// The composites that the default leaves out, because others use them.
    pub left_out: Vec<String>,
}

impl Model {
    /// The targets that were asked for or, if none was, the default ones. Fails if the file is bad,
    /// a name is unknown, or an override is neither a constant nor a parameter of one of them.
    pub fn select(&self, asked: &[String]) -> Result<Selection, Failure> {
        if self.program.limit.is_some() {
            // Each target then fails with that limit.
            let targets =
                if asked.is_empty() { self.default_targets().targets } else { asked.to_vec() };
            return Ok(Selection { targets, left_out: Vec::new() });
        }
        self.validate()?;
        let mut selection = match asked {
            [] => self.default_targets(),
            _ => Selection { targets: asked.to_vec(), left_out: Vec::new() },
        };
        let mut compiler = Compiler::with_step_limit(&self.program);
        let mut units = Vec::new();
        for target in &mut selection.targets {
            let (name, calls) = self.target_calls(target, &mut compiler)?;
            if !name.contains('(') {
                units.extend(calls.iter().map(|call| call.unit));
            }
            *target = name;
        }
        self.check_overrides(Some(&units))?;
        selection.targets = selection.targets.into_iter().unique().collect();
        Ok(selection)
    }

    /// Each composite that no other uses, or `DEFAULT`. Of composites that only use each other, the
    /// first is taken.
    fn default_targets(&self) -> Selection {
        let (units, composites) = (&self.program.units, &self.program.tables.composites);
        if composites.is_empty() {
            return Selection { targets: vec![DEFAULT.to_owned()], left_out: Vec::new() };
        }
        let spread = |reached: &mut Vec<bool>, root: UnitId| {
            let mut open = vec![root];
            while let Some(user) = open.pop() {
                for &(used, _) in units[user.0].uses.iter().filter(|(used, _)| *used != root) {
                    if !std::mem::replace(&mut reached[used.0], true) {
                        open.push(used);
                    }
                }
            }
        };
        let (mut used, mut covered) = (vec![false; units.len()], vec![false; units.len()]);
        composites.values().for_each(|&id| spread(&mut used, id));
        composites.values().filter(|id| !used[id.0]).for_each(|&id| spread(&mut covered, id));
        for &id in composites.values() {
            if used[id.0] && !covered[id.0] {
                used[id.0] = false;
                spread(&mut covered, id);
            }
        }
        let (left_out, targets) =
            composites.keys().cloned().partition(|name| used[composites[name].0]);
        Selection { targets, left_out }
    }

    /// Each override must be a set, a constant, or a parameter of one of `targets` (or of anything).
    pub(crate) fn check_overrides(&self, targets: Option<&[UnitId]>) -> Result<(), Failure> {
        let Program { units, tables, overrides, .. } = &self.program;
        if let Some(name) = overrides.sets.keys().find(|&name| !tables.sets.contains_key(name)) {
            let hint = match tables.everything.get(name) {
                Some((kind, _)) => format!("; it is {}", kind.noun()),
                None => hint(name, tables.sets.keys().map(String::as_str).collect()),
            };
            return Err(Failure::Usage(format!("there is no set `{name}` to set{hint}")));
        }
        for name in overrides.values.keys().filter(|&name| !tables.constants.contains_key(name)) {
            let has_it = |unit: &&Unit| unit.parameters.contains(name);
            let Some(owner) = units.iter().find(has_it) else {
                let known =
                    tables.constants.keys().chain(units.iter().flat_map(|unit| &unit.parameters));
                let hint = match tables.everything.get(name) {
                    Some((DefinitionKind::Set, _)) => {
                        format!("; it is a set, so write `{name}={{a,b}}`")
                    }
                    Some((kind, _)) => format!("; it is {}", kind.noun()),
                    None => hint(name, known.map(String::as_str).unique().collect()),
                };
                return Err(Failure::Usage(format!(
                    "there is no constant or parameter `{name}` to set{hint}"
                )));
            };
            if targets.is_some_and(|targets| !targets.iter().any(|id| has_it(&&units[id.0]))) {
                return Err(Failure::Usage(format!(
                    "setting `{name}` would change nothing: it is a parameter of `{}`, which is not \
                    a target with default arguments",
                    owner.name
                )));
            }
        }
        Ok(())
    }

    pub(crate) fn find_target(&self, name: &str) -> Option<UnitId> {
        let tables = &self.program.tables;
        let spaces = [&tables.composites, &tables.processes, &tables.constraints];
        spaces.iter().find_map(|space| space.get(name).copied())
    }

    /// A target's name in normal form, and the one or more definitions that it composes.
    pub(crate) fn target_calls(
        &self,
        text: &str,
        compiler: &mut Compiler,
    ) -> Result<(String, Vec<Call>), Failure> {
        let text = text.trim().trim_start_matches("||");
        if self.is_default(text) {
            let units = self.program.units.iter().enumerate();
            let parts = units.filter(|(_, unit)| !matches!(unit.content, Content::Assert(_)));
            let calls: Vec<_> = parts.map(|(id, _)| self.overridden(UnitId(id))).collect();
            if calls.is_empty() {
                return Err(Failure::Usage(
                    "there is nothing to check: the model defines no process".to_owned(),
                ));
            }
            return Ok((DEFAULT.to_owned(), calls));
        }
        let name = definition(text).trim();
        let Some(unit) = self.find_target(name) else {
            let hint = hint(name, self.targets().map(|target| &*target.name).collect());
            return Err(Failure::Usage(format!("there is no process or composite `{name}`{hint}")));
        };
        Ok(match self.explicit_call(text, unit, compiler)? {
            Some(call) => (compiler.name(&call), vec![call]),
            None => (name.to_owned(), vec![self.overridden(unit)]),
        })
    }

    pub(crate) fn assert_call(
        &self,
        text: &str,
        compiler: &mut Compiler,
    ) -> Result<(String, Call), Failure> {
        let (name, asserts) = (definition(text).trim(), &self.program.tables.asserts);
        let Some(&unit) = asserts.get(name) else {
            let hint = hint(name, asserts.keys().map(String::as_str).collect());
            return Err(Failure::Usage(format!("there is no assert `{name}`{hint}")));
        };
        Ok(match self.explicit_call(text, unit, compiler)? {
            Some(call) => (compiler.name(&call), call),
            None => (
                name.to_owned(),
                Call { unit, arguments: self.program.units[unit.0].defaults.clone() },
            ),
        })
    }

    fn overridden(&self, unit: UnitId) -> Call {
        let Unit { parameters, defaults, .. } = &self.program.units[unit.0];
        let value =
            |(name, default)| *self.program.overrides.values.get::<String>(name).unwrap_or(default);
        Call { unit, arguments: parameters.iter().zip(defaults).map(value).collect() }
    }

    /// The call that `text` makes of `unit`, if it has arguments.
    fn explicit_call(
        &self,
        text: &str,
        unit: UnitId,
        compiler: &mut Compiler,
    ) -> Result<Option<Call>, Failure> {
        if !text.contains('(') {
            return Ok(None);
        }
        let reference = self.typed(Fragment::Reference, text, compiler, |lowerer, node| {
            lowerer.reference(node, |_, _| Ok(unit))
        })?;
        compiler.call(&reference, &mut Frame::new()).map(Some).map_err(|fault| misuse(text, fault))
    }

    /// Parses and lowers something typed, in the scope of the model's declarations.
    pub(crate) fn typed<T>(
        &self,
        fragment: Fragment,
        text: &str,
        compiler: &mut Compiler,
        lower: impl FnOnce(&mut Lowerer, &Node) -> T,
    ) -> Result<T, Failure> {
        let parse = parse_fragment(fragment, text, &self.files.model.declared);
        if let Some(error) = parse.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
            return Err(misuse(text, Fault::from(error.clone())));
        }
        let (words, mut notes) = (&mut compiler.evaluator.names.words, Notes::default());
        let mut lowerer =
            Lowerer::new(&self.program.tables, &self.program.units, words, &mut notes);
        lowerer.typed = true;
        Ok(lower(&mut lowerer, &Parts::of(&parse.root()).node()))
    }
}

/// The end of a message about an unknown name.
fn hint(name: &str, known: Vec<&str>) -> String {
    const SHOWN: usize = 8;
    if let Some(near) = nearest(name, known.iter().copied()) {
        return format!("; did you mean `{near}`?");
    }
    let listed = known.iter().take(SHOWN).map(|name| format!("`{name}`")).join(", ");
    match known.len() {
        0 => String::new(),
        1..=SHOWN => format!("; the model has {listed}"),
        all => format!("; the model has {listed} and {}", counted(all - SHOWN, "other")),
    }
}
