//! The work on one target or one assert: a cache of what has been built, and the diagnostics.

mod compose;
mod expand;
mod finish;
mod formula;
mod moves;

use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use tine_lts::{Budget, Lts, Network, Process, Role};
use tine_syntax::{Code, Diagnostic, Span, with_stack};

use self::moves::Moves;
use crate::declare::Program;
use crate::evaluate::Evaluator;
use crate::failure::{Failure, Fallible, Fault, arrange};
use crate::names::{IndexMap, Value};
use crate::places::Places;
use crate::program::{Content, Frame, Modifiers, Reference, Unit, UnitId};
use crate::{codes, limits};

pub(crate) use self::finish::reduce_to_process;

/// After this many errors, counting repeats, the compiler stops looking for more.
const MAX_FAULTS: usize = 1000;

/// A definition with its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Call {
    pub unit: UnitId,
    pub arguments: Vec<Value>,
}

/// One LTS, with where its states were written.
pub(crate) struct Sourced {
    pub lts: Lts,
    pub moves: Moves,
    pub places: Arc<Places>,
}

/// The parts of the model that a compiler leaves out.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Omissions {
    /// Each component that is a `property`.
    pub properties: bool,
    /// The one `property` that is kept even so.
    pub kept_property: Option<UnitId>,
    /// The word `minimal`.
    pub minimal: bool,
    /// Priority, and the word `deterministic`.
    pub restrictions: bool,
    /// All but the alphabet of a composite that would have to be built.
    pub products: bool,
}

pub(crate) struct Compiler<'m> {
    pub omits: Omissions,
    pub program: &'m Program,
    pub evaluator: Evaluator<'m>,
    /// How many components have been asked for.
    pub components: usize,
    /// Each process, or composite that acts as one, so that its instances share a graph.
    pub operands: HashMap<Call, Fallible<Option<Network>>>,
    /// What stands for an operand whose product is omitted.
    pub alphabets: HashMap<Call, Network>,
    wholes: HashMap<Call, Fallible<Rc<Sourced>>>,
    /// What is being built, outermost first, with where it was asked for.
    calls: IndexMap<Call, Span>,
    diagnostics: Vec<Diagnostic>,
    reported: HashSet<(Code, Span)>,
    faults: usize,
}

impl<'m> Compiler<'m> {
    pub fn new(program: &'m Program, budget: Budget<'m>) -> Compiler<'m> {
        Compiler {
            omits: Omissions::default(),
            program,
            evaluator: Evaluator::new(program.names.clone(), &program.functions, budget),
            components: 0,
            operands: HashMap::default(),
            alphabets: HashMap::default(),
            wholes: HashMap::default(),
            calls: IndexMap::default(),
            diagnostics: Vec::new(),
            reported: HashSet::default(),
            faults: 0,
        }
    }

    /// For text that the user types outside a model, which is evaluated with no budget.
    pub fn with_step_limit(program: &'m Program) -> Compiler<'m> {
        let mut compiler = Compiler::new(program, Budget::UNLIMITED);
        compiler.evaluator.has_step_limit = true;
        compiler
    }

    pub fn budget(&self) -> Budget<'m> {
        self.evaluator.budget
    }

    pub fn unit(&self, call: &Call) -> &'m Unit {
        &self.program.units[call.unit.0]
    }

    /// The modifiers that apply, of those that are written.
    pub fn modifiers(&self, written: Modifiers) -> Modifiers {
        Modifiers {
            minimal: written.minimal && !self.omits.minimal,
            deterministic: written.deterministic && !self.omits.restrictions,
            ..written
        }
    }

    pub fn is_omitted(&self, call: &Call) -> bool {
        self.omits.properties
            && self.unit(call).modifiers().property
            && self.omits.kept_property != Some(call.unit)
    }

    pub fn name(&self, call: &Call) -> String {
        self.evaluator.names.call(&self.unit(call).name, &call.arguments)
    }

    pub fn call(&mut self, reference: &Reference, frame: &mut Frame) -> Fallible<Call> {
        let unit = reference.unit.clone()?;
        let argument = |it| self.evaluator.value(it, frame).and_then(|it| self.evaluator.known(it));
        let arguments = match &reference.arguments[..] {
            [] => self.program.units[unit.0].defaults.clone(),
            given => given.iter().map(argument).try_collect()?,
        };
        Ok(Call { unit, arguments })
    }

    /// Does the work of a call that was made at `span`. Fails if the call is recursive or nested
    /// too deeply.
    pub fn within<T>(
        &mut self,
        call: &Call,
        span: &Span,
        work: impl FnOnce(&mut Self) -> Fallible<T>,
    ) -> Fallible<T> {
        if let Some(first) = self.calls.get_index_of(call) {
            return Err(Fault::Fatal(Box::new(self.cycle(first, call, span))));
        }
        if limits::CALLS.check(self.calls.len() + 1, span).is_err() {
            let refusal =
                limits::CALLS.refusal(span).label(format!("it has reached `{}`", self.name(call)));
            return Err(Fault::Fatal(Box::new(
                refusal.help("a recursion needs an `if` that ends it"),
            )));
        }
        self.calls.insert(call.clone(), span.clone());
        let result = with_stack(|| work(self)).map_err(|fault| match fault {
            Fault::Error(error) => {
                self.report(*error);
                Fault::Reported
            }
            other => other,
        });
        self.calls.pop();
        result
    }

    fn cycle(&self, first: usize, call: &Call, span: &Span) -> Diagnostic {
        const SHOWN: usize = 8;
        let message = format!("`{}` contains itself", self.name(call));
        let closing = self.calls.last().map_or(call, |(last, _)| last);
        let mut fault = Diagnostic::error(codes::ENDLESS_RECURSION, span.clone(), message)
            .label(format!("`{}` uses `{}`", self.name(closing), self.name(call)));
        for ((user, _), (used, span)) in self.calls[first..].iter().tuple_windows().take(SHOWN) {
            fault = fault
                .also(span.clone(), format!("`{}` uses `{}`", self.name(user), self.name(used)));
        }
        fault.help(
            "a definition can use itself only with other arguments, under an `if` that ends it",
        )
    }

    /// Keeps the first diagnostic of each kind at each place.
    pub fn report(&mut self, mut diagnostic: Diagnostic) {
        self.faults += usize::from(diagnostic.is_error());
        if !self.reported.insert((diagnostic.code, diagnostic.primary.span.clone())) {
            return;
        }
        if let Some((call, span)) = self.calls.last()
            && diagnostic.is_error()
            && call.arguments != self.unit(call).defaults
        {
            diagnostic =
                diagnostic.also(span.clone(), format!("while building `{}`", self.name(call)));
        }
        self.diagnostics.push(diagnostic);
    }

    /// Reports an error and lets the work go on, to find others.
    pub fn tolerate<T>(&mut self, result: Fallible<T>) -> Fallible<Option<T>> {
        match result {
            Ok(value) => return Ok(Some(value)),
            Err(Fault::Error(error)) => self.report(*error),
            Err(Fault::Reported) => self.faults += 1,
            Err(fault) => return Err(fault),
        }
        if self.faults > MAX_FAULTS { Err(Fault::Reported) } else { Ok(None) }
    }

    /// Fails if an error has been tolerated. Call it before costly work.
    pub fn fail_if_faulty(&self) -> Fallible {
        if self.faults == 0 { Ok(()) } else { Err(Fault::Reported) }
    }

    /// Starts on another target as if nothing had gone wrong, keeping what has been built.
    pub fn forget_faults(&mut self) {
        (self.faults, self.components) = (0, 0);
    }

    /// The result, with its warnings.
    pub fn conclude<T>(mut self, result: Fallible<T>) -> Result<(T, Vec<Diagnostic>), Failure> {
        let value = match result {
            Ok(value) => Some(value),
            Err(Fault::Limit(limit)) if self.faults == 0 => return Err(Failure::Limit(*limit)),
            Err(Fault::Error(error) | Fault::Fatal(error)) => {
                self.report(*error);
                None
            }
            Err(_) => None,
        };
        let diagnostics = arrange(self.diagnostics);
        match value {
            Some(value) if self.faults == 0 => Ok((value, diagnostics)),
            _ => Err(Failure::Model(diagnostics)),
        }
    }

    /// Anything but an assert, built as one LTS.
    pub fn whole(&mut self, call: &Call, span: &Span) -> Fallible<Rc<Sourced>> {
        if let Some(known) = self.wholes.get(call) {
            return known.clone();
        }
        let unit = self.unit(call);
        let places = || Arc::new(Places::whole(&unit.name, &unit.span));
        let sourced = |lts| Sourced { lts, moves: Moves::default(), places: places() };
        // A step of a sequence must be built, to find its END.
        let products = std::mem::take(&mut self.omits.products);
        let result = match &unit.content {
            Content::Process(process) => self.within(call, span, |it| it.process(call, process)),
            Content::Import(lts) => lts.clone().map(sourced),
            Content::Constraint(constraint) => {
                self.within(call, span, |it| it.constraint(call, constraint)).map(sourced)
            }
            Content::Composite(composite) => self
                .composite_lts(call, composite, span)
                .map(|(lts, moves)| Sourced { lts, moves, places: places() }),
            Content::Assert(_) | Content::Broken => Err(Fault::Reported),
        };
        self.omits.products = products;
        let result = result.map(Rc::new);
        self.wholes.insert(call.clone(), result.clone());
        result
    }

    /// The network of a process, an import or a constraint.
    pub fn primitive(&mut self, call: &Call, span: &Span) -> Fallible<Network> {
        if let Some(Ok(Some(known))) = self.operands.get(call) {
            return Ok(known.clone());
        }
        let whole = self.whole(call, span)?;
        let is_property = self.unit(call).modifiers().property;
        let role = if is_property { Role::Property } else { Role::Ordinary };
        let mut process = Process::new(self.name(call), role);
        process.source = Some(whole.places.clone());
        // The network is kept instead, so the graph need not be copied unless it is a step too.
        self.wholes.remove(call);
        let network = match Rc::try_unwrap(whole) {
            Ok(only) => only.moves.network(only.lts, process),
            Err(shared) => shared.moves.network(shared.lts.clone(), process),
        };
        self.operands.insert(call.clone(), Ok(Some(network.clone())));
        Ok(network)
    }
}
