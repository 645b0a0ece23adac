//! Reads a file: collects its names, evaluates its declarations and lowers its other definitions.
//!
//! A definition with a syntax error still claims its name, so that its uses add no errors.

mod actions;
mod function;
mod overrides;

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use tine_logic::{FairActions, Fluent, Progress};
use tine_lts::{Budget, Limit, Lts};
use tine_syntax::{Diagnostic, Element, Kind, Node, Span, Spanned, Token, significant};

use self::overrides::Overrides;
use crate::definition::{Definition, DefinitionKind, Menu};
use crate::evaluate::Evaluator;
use crate::failure::{Fallible, Fault};
use crate::files::{Files, Import};
use crate::lower::{Entry, Lowerer, Notes, Parts, Tables};
use crate::names::{IndexMap, Names, Value};
use crate::program::{Content, Expression, Frame, Unit, UnitId};
use crate::{codes, limits};

/// All that a file defines.
#[derive(Debug, Default)]
pub(crate) struct Program {
    pub names: Names,
    pub tables: Tables,
    pub units: Vec<Unit>,
    /// The body of each `def`.
    pub functions: Vec<Arc<Expression>>,
    pub definitions: Vec<Definition>,
    /// The positions of the definitions that are marked `property`.
    pub properties: Vec<usize>,
    /// Whether it has a `fair` or an `assume`, even one with no instance.
    pub declares_fairness: bool,
    pub fluents: IndexMap<String, Arc<Fluent>>,
    pub progress: Vec<Progress>,
    pub fairness: Vec<FairActions>,
    pub menus: Vec<Menu>,
    pub notes: Notes,
    pub errors: Vec<Diagnostic>,
    pub overrides: Overrides,
    /// What stopped the reading, if anything did.
    pub limit: Option<Limit>,
}

impl Program {
    /// Whether some formula or `def` reads the state of a process.
    pub fn reads_state(&self) -> bool {
        self.notes.state_reads > 0
    }
}

struct Item {
    node: Node,
    name: Token,
    kind: DefinitionKind,
    is_well_formed: bool,
    unit: Option<UnitId>,
}

struct Reader<'a> {
    program: Program,
    evaluator: Evaluator<'a>,
    files: &'a Files,
    /// Each name that is taken, by its namespace.
    taken: HashMap<(DefinitionKind, String), Span>,
}

pub(crate) fn read(
    files: &Files,
    overrides: &[(String, String)],
    import: Import,
    budget: Budget,
) -> Program {
    let mut evaluator = Evaluator::new(Names::default(), &[], budget);
    evaluator.has_step_limit = true;
    let overrides = Overrides::new(overrides, &mut evaluator.names);
    let program = Program { overrides, limit: files.limit.clone(), ..Program::default() };
    let mut reader = Reader { program, evaluator, files, taken: HashMap::default() };
    let mut items: Vec<_> = files.items().into_iter().filter_map(|it| reader.item_of(it)).collect();
    items.retain_mut(|item| reader.declare(item));
    // Each target starts from a copy of the names, so take them before the properties add theirs.
    reader.program.names = reader.evaluator.names.clone();
    for item in items.iter().filter(|item| item.is_well_formed) {
        if reader.program.limit.is_none() && reader.program.notes.limit.is_none() {
            let result = reader.evaluator.tick().and_then(|()| reader.define(item, import));
            reader.record_error(result);
        }
    }
    reader.refuse_recursive_asserts();
    let Reader { mut program, evaluator, .. } = reader;
    (program.names.words, program.functions) = (evaluator.names.words, evaluator.functions);
    program.limit = program.limit.or(program.notes.limit.take());
    program.definitions.sort_by_key(|definition| definition.span.start);
    program.properties = program.definitions.iter().positions(|it| it.is_property).collect();
    program.declares_fairness = (program.definitions.iter())
        .any(|it| matches!(it.kind, DefinitionKind::Fairness | DefinitionKind::Assumption));
    program
}

fn begins_with(node: &Node, word: &str) -> bool {
    node.first_token().is_some_and(|first| first.text() == word)
}

fn kind_of(node: &Node) -> Option<DefinitionKind> {
    use DefinitionKind::*;
    Some(match node.kind() {
        Kind::Const => Constant,
        Kind::Range => Range,
        Kind::Set => Set,
        Kind::Import => Import,
        Kind::Process => Process,
        Kind::Composite => Composite,
        Kind::Progress => Progress,
        Kind::Menu => Menu,
        Kind::Animation => Animation,
        Kind::Fluent => Fluent,
        Kind::Function => Function,
        Kind::Fair => Fairness,
        Kind::Assert if begins_with(node, "assume") => Assumption,
        Kind::Assert if begins_with(node, "constraint") => Constraint,
        Kind::Assert if begins_with(node, "ltl_property") => Constraint,
        Kind::Assert => Assert,
        _ => return None,
    })
}

/// The node whose children are a definition's name and parameters.
fn head_of(node: &Node) -> Node {
    node.children().find(|child| child.kind() == Kind::Definition).unwrap_or_else(|| node.clone())
}

impl Reader<'_> {
    fn item_of(&mut self, node: Node) -> Option<Item> {
        let is_well_formed = node.descendants().all(|part| part.kind() != Kind::Error);
        if !is_well_formed {
            self.note_possible_names(&node);
        }
        let kind = kind_of(&node)?;
        let is_behaviour = matches!(node.kind(), Kind::Process | Kind::Composite);
        let name = significant(&head_of(&node))
            .filter_map(Element::into_token)
            .skip(usize::from(!is_behaviour))
            .take_while(|token| token.kind() != Kind::Equals)
            .find(|token| token.kind() == Kind::Upper)?;
        let everything = &mut self.program.tables.everything;
        everything.entry(name.text().to_owned()).or_insert((kind, name.span()));
        Some(Item { node, name, kind, is_well_formed, unit: None })
    }

    /// Records the names that a definition with a syntax error may have meant to define.
    fn note_possible_names(&mut self, node: &Node) {
        let tokens = node.descendants_with_tokens().filter_map(Element::into_token);
        let (mut name, mut depth) = (None, 0usize);
        for token in tokens {
            match token.kind() {
                Kind::OpenRound | Kind::OpenSquare => depth += 1,
                Kind::CloseRound | Kind::CloseSquare => depth = depth.saturating_sub(1),
                Kind::Upper | Kind::Lower if depth == 0 => name = Some(token),
                Kind::Equals | Kind::Same => {
                    let name = name.take().map(|name| name.text().to_owned());
                    let spellings = name.into_iter().flat_map(|name| [name.to_uppercase(), name]);
                    self.program.tables.possibly_defined.extend(spellings);
                }
                _ => {}
            }
        }
    }

    fn lowerer(&mut self) -> Lowerer<'_> {
        let Program { tables, units, notes, .. } = &mut self.program;
        let mut lowerer = Lowerer::new(tables, units, &mut self.evaluator.names.words, notes);
        lowerer.budget = self.evaluator.budget;
        lowerer
    }

    fn record_error<T>(&mut self, result: Fallible<T>) -> Option<T> {
        if let Err(Fault::Error(error) | Fault::Fatal(error)) = &result {
            let repeats =
                |last: &Diagnostic| last.code == error.code && last.message == error.message;
            if error.code != codes::EXPANSION_LIMIT
                || !self.program.errors.last().is_some_and(repeats)
            {
                self.program.errors.push((**error).clone());
            }
        }
        if let Err(Fault::Limit(limit)) = &result {
            self.program.limit = Some((**limit).clone());
        }
        result.ok()
    }

    /// Takes the item's name in its namespace, unless it is taken.
    fn claim(&mut self, item: &Item) -> bool {
        use DefinitionKind::*;
        let (name, span) = (item.name.text().to_owned(), item.name.span());
        let space = match item.kind {
            Import => Process,
            Animation => Menu,
            other => other,
        };
        let namespaces: &[_] = match space {
            Assert | Constraint => &[space, Process, Composite],
            Constant | Function => &[Constant, Function],
            _ => &[space],
        };
        let earlier = namespaces
            .iter()
            .find_map(|&namespace| Some((namespace, self.taken.get(&(namespace, name.clone()))?)));
        let Some((namespace, earlier)) = earlier else {
            self.taken.insert((space, name), span);
            return true;
        };
        if !self.program.tables.possibly_defined.contains(&name) {
            let message = format!("`{name}` is already the name of {}", namespace.noun());
            let fault = Diagnostic::error(codes::DUPLICATE, span, message);
            self.program.errors.push(fault.also(earlier.clone(), "first defined here"));
        }
        false
    }

    /// The first pass: takes the item's name, and evaluates it if it is a constant, range or set.
    /// False if the name is taken.
    fn declare(&mut self, item: &mut Item) -> bool {
        use DefinitionKind::*;
        if !self.claim(item) {
            return false;
        }
        let (name, span) = (item.name.text().to_owned(), item.name.span());
        let latent = self.program.notes.latent.len();
        let is_well_formed = item.is_well_formed.then(|| Parts::of(&item.node));
        match item.kind {
            Constant => {
                let value = is_well_formed.and_then(|mut parts| self.value(&parts.node()));
                let value = self.program.overrides.values.get(&name).copied().or(value);
                self.program
                    .tables
                    .constants
                    .insert(name.clone(), Entry { span: span.clone(), value });
            }
            Range => {
                let value = is_well_formed.and_then(|mut parts| {
                    let (low, high) = (self.number(&parts.node()), self.number(&parts.node()));
                    low.zip(high)
                });
                self.program
                    .tables
                    .ranges
                    .insert(name.clone(), Entry { span: span.clone(), value });
            }
            Set => {
                let value = is_well_formed.and_then(|mut parts| {
                    let set = self.lowerer().set(&parts.node());
                    let members = self.evaluator.set(&set, &mut Frame::new());
                    self.record_error(members)
                });
                let value = self.overridden_set(&name, &self.files.model.declared).or(value);
                self.program.tables.sets.insert(name.clone(), Entry { span: span.clone(), value });
            }
            Fluent => drop(self.program.tables.fluents.insert(name.clone(), span.clone())),
            Function => self.function(item),
            Progress | Fairness | Menu | Animation => {}
            Process | Import | Composite | Assert | Assumption | Constraint => {
                item.unit = Some(self.add_unit(item))
            }
        }
        self.program.notes.latent.truncate(latent);
        let unit = item.unit.map(|id| &self.program.units[id.0]);
        let parameters = unit.iter().flat_map(|unit| unit.parameters.iter().zip(&unit.defaults));
        let parameters =
            parameters.map(|(name, &value)| (name.clone(), self.evaluator.names.text(value)));
        let (parameters, extent) = (parameters.collect(), item.node.span());
        let is_property = begins_with(&item.node, "ltl_property")
            || significant(&item.node).any(|part| part.kind() == Kind::PropertyWord);
        self.program.definitions.push(Definition {
            name,
            kind: item.kind,
            span,
            extent,
            parameters,
            is_property,
        });
        true
    }

    fn value(&mut self, node: &Node) -> Option<Value> {
        let expression = self.lowerer().expression(node);
        let value = self.evaluator.value(&expression, &mut Frame::new());
        self.record_error(value)
    }

    fn number(&mut self, node: &Node) -> Option<i32> {
        let expression = self.lowerer().expression(node);
        let number = self.evaluator.number(&expression, &mut Frame::new());
        self.record_error(number)
    }

    fn add_unit(&mut self, item: &mut Item) -> UnitId {
        let list = head_of(&item.node).children().find(|part| part.kind() == Kind::Parameters);
        let mut names: Vec<Token> = Vec::new();
        let mut defaults = Vec::new();
        for parameter in list.iter().filter(|_| item.is_well_formed).flat_map(Node::children) {
            if self
                .record_error(limits::VARIABLES.check(names.len() + 1, &parameter.span()))
                .is_none()
            {
                self.program.tables.possibly_defined.insert(item.name.text().to_owned());
                item.is_well_formed = false;
                break;
            }
            let mut parts = Parts::of(&parameter);
            let name = parts.token();
            if let Some(earlier) = names.iter().find(|earlier| earlier.text() == name.text()) {
                let message = format!("`{name}` is already the name of a parameter");
                let fault = Diagnostic::error(codes::DUPLICATE, name.span(), message);
                self.program.errors.push(fault.also(earlier.span(), "first defined here"));
            }
            defaults.push(self.value(&parts.node()).unwrap_or(Value::Number(0)));
            names.push(name);
        }
        let Program { tables, units, .. } = &mut self.program;
        let (id, name) = (UnitId(units.len()), item.name.text().to_owned());
        let space = match item.kind {
            DefinitionKind::Composite => &mut tables.composites,
            DefinitionKind::Assert => &mut tables.asserts,
            DefinitionKind::Assumption => &mut tables.assumptions,
            DefinitionKind::Constraint => &mut tables.constraints,
            _ => &mut tables.processes,
        };
        space.insert(name.clone(), id);
        let parameters = names.iter().map(|name| name.text().to_owned()).collect();
        let (span, content, uses) = (item.name.span(), Content::Broken, Vec::new());
        units.push(Unit { name, span, parameters, defaults, content, uses });
        id
    }

    /// The second pass, when all names are known: evaluates or lowers the item.
    fn define(&mut self, item: &Item, import: Import) -> Fallible {
        use DefinitionKind::*;
        let (node, latent) = (&item.node, self.program.notes.latent.len());
        let content = match item.kind {
            Process => Content::Process(self.lowerer().process(node)),
            Composite => Content::Composite(self.lowerer().composite(node)),
            Import => Content::Import(imported(node, self.files, import)),
            Assert | Assumption | Constraint => {
                let content = self.lowerer().assertion(node);
                // A formula has no guards, so every name in it is looked up.
                self.program.errors.extend(self.program.notes.latent.drain(latent..));
                content
            }
            Constant | Range | Set | Function => return Ok(()),
            Progress | Fairness | Fluent | Menu | Animation => {
                let result = match item.kind {
                    Progress => self.progress(item),
                    Fairness => self.fair(item),
                    Fluent => self.fluent(item),
                    Menu => self.menu(item),
                    _ => self.animation(item),
                };
                self.program.notes.latent.truncate(latent);
                return result;
            }
        };
        if let Some(id) = item.unit {
            let unit = &mut self.program.units[id.0];
            (unit.content, unit.uses) = (content, std::mem::take(&mut self.program.notes.uses));
        }
        Ok(())
    }

    /// A formula has no `if`, so an assert that leads back to itself never ends.
    fn refuse_recursive_asserts(&mut self) {
        let Program { units, tables, errors, .. } = &mut self.program;
        let mut on_path = vec![None; units.len()];
        for &root in tables.asserts.values() {
            let mut path = if on_path[root.0].is_none() { vec![(root, 0)] } else { continue };
            while let Some((id, taken)) = path.pop() {
                let next = units[id.0].uses.get(taken);
                on_path[id.0] = Some(next.is_some());
                let Some((used, span)) = next else { continue };
                path.push((id, taken + 1));
                match on_path[used.0] {
                    None => path.push((*used, 0)),
                    Some(false) => {}
                    Some(true) => {
                        let unit = &units[used.0];
                        let message = format!("the assert `{}` contains itself", unit.name);
                        let fault =
                            Diagnostic::error(codes::ENDLESS_RECURSION, span.clone(), message);
                        errors.push(fault.also(unit.span.clone(), "defined here"));
                    }
                }
            }
        }
    }
}

fn imported(node: &Node, files: &Files, import: Import) -> Fallible<Lts> {
    let mut tokens = significant(node).filter_map(Element::into_token);
    let string = tokens.find(|token| token.kind() == Kind::String).ok_or(Fault::Reported)?;
    let path = &files.path_of(string.text().trim_matches('"'), string.span().start);
    let fault = |message| Diagnostic::error(codes::BAD_IMPORT, string.span(), message);
    let text = import(path).map_err(|why| fault(format!("cannot read `{path}`: {why}")))?;
    Ok(tine_lts::aut::read(&text).map_err(|error| fault(format!("`{path}`, {error}")))?)
}
