//! From `p[1]@n` to a process of the network, and to the value in each state of its component.

use std::any::Any;

use itertools::Itertools;
use tine_lts::{Kind, Member, Network, StateId, indexed};
use tine_syntax::{Diagnostic, Span};

use super::Resolver;
use super::diagram::Diagram;
use super::field::Reading;
use crate::codes;
use crate::definition::definition;
use crate::failure::{Fallible, Fault, nearest};
use crate::places::Places;
use crate::program::{Expression, Field, Frame, StateReference, Term};

/// What a reference asks of a process, with its expressions evaluated.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Query {
    prefix: Option<String>,
    /// With its arguments, if they were given.
    process: Option<String>,
    pub name: String,
    /// For a local process, the first indexes that it may have, each in dotted form.
    pub indexes: Option<Vec<String>>,
}

impl Query {
    /// The process, as it is written.
    pub fn subject(&self) -> String {
        self.prefix.as_deref().map(indexed).iter().chain(&self.process).join(".")
    }

    fn fits(&self, member: &Member) -> bool {
        let name = &member.process.name;
        self.prefix.as_deref().is_none_or(|prefix| member.prefix.as_deref() == Some(prefix))
            && self.process.as_ref().is_none_or(|it| it == name || it == definition(name))
    }
}

fn places(member: &Member) -> Option<&Places> {
    (member.process.source.as_deref()? as &dyn Any).downcast_ref()
}

/// A name for a member that a reference could use.
fn reference_to(member: &Member) -> String {
    let prefix = member.prefix.as_deref().map(indexed);
    prefix.iter().chain([&member.process.name]).join(".")
}

impl Resolver<'_> {
    pub(super) fn read(&mut self, of: &StateReference, frame: &mut Frame) -> Fallible<Diagram> {
        let (evaluator, mut texts) = (&mut self.evaluator, Vec::new());
        for pattern in [of.prefix.as_ref(), of.field.indexes()] {
            let labels = pattern.map(|it| evaluator.labels(it, frame)).transpose()?;
            texts.push(labels.map(|all| all.iter().map(ToString::to_string).collect_vec()));
        }
        let (indexes, prefixes) = (texts.remove(1), texts.remove(0));
        let is_local = matches!(of.field, Field::Local(_));
        let indexes = is_local.then(|| indexes.unwrap_or_else(|| vec![String::new()]));
        let mut process = None;
        if let Some((name, arguments)) = &of.process {
            let values: Vec<_> =
                arguments.iter().map(|it| evaluator.value(it, frame)).try_collect()?;
            process = Some(evaluator.names.call(name, &values));
        }
        let query = |prefix| Query {
            prefix,
            process: process.clone(),
            name: of.name.clone(),
            indexes: indexes.clone(),
        };
        let Some(prefixes) = prefixes else { return self.answer(query(None), of) };
        if !is_local {
            let Ok(prefix) = prefixes.into_iter().exactly_one() else {
                let message = "an index belongs to one process, so this must be one label";
                let fault =
                    Diagnostic::error(codes::NOT_ONE_LABEL, of.process_span.clone(), message);
                return Err(fault.help("bind a variable with `forall` or `exists`").into());
            };
            return self.answer(query(Some(prefix)), of);
        }
        let mut any = self.diagrams.number(false);
        for prefix in prefixes {
            let one = self.answer(query(Some(prefix)), of)?;
            any = self.junction(true, any, one)?;
        }
        Ok(any)
    }

    fn answer(&mut self, query: Query, of: &StateReference) -> Fallible<Diagram> {
        if let Some(&known) = self.answers.get(&(query.clone(), of.name_span.start)) {
            return Ok(known);
        }
        let Some(number) = self.find(&query, of)? else { return Ok(self.diagrams.leaf(None)) };
        let member = &self.members[number];
        let Some(places) =
            places(member).filter(|it| !it.is_merged && !member.process.is_reduced_composite)
        else {
            return Err(merged(&query, &of.process_span, "a reduction has merged its states"));
        };
        let reading = Reading { places, query: &query, reference: of };
        let values = reading.values(member.graph.state_count(), &mut self.evaluator)?;
        if query.indexes.is_none() {
            let declared = self.declared_sets.entry(of.name_span.start).or_insert(Some(Vec::new()));
            *declared = declared.take().zip(reading.declared_set()).map(|(a, b)| [a, b].concat());
        }
        let first = self.members.partition_point(|other| other.component < member.component);
        let states = member_states(self.network, member.component.index(), number - first);
        if states.contains(&None) {
            let why = "it has no END, and lies in a composite whose ended states are one";
            return Err(merged(&query, &of.process_span, why));
        }
        let values = states.into_iter().flatten().map(|state| values[state.index()]);
        let diagram = self.diagrams.of_states(member.component, values)?;
        self.answers.insert((query, of.name_span.start), diagram);
        Ok(diagram)
    }

    /// A comparison with a value that an index cannot have is probably misspelt, and could make an
    /// assert hold. `index` has been read, and `value` is that of `other`.
    pub(super) fn check_compared(
        &self,
        index: &Expression,
        other: &Expression,
        value: Diagram,
    ) -> Fallible<()> {
        let (Term::State(of), Term::Value(_) | Term::Quote(_), Some(Some(value))) =
            (&index.term, &other.term, self.diagrams.constant(value))
        else {
            return Ok(());
        };
        let Some(Some(declared)) = self.declared_sets.get(&of.name_span.start) else {
            return Ok(());
        };
        let text = self.evaluator.names.datum(value).to_string();
        if declared.contains(&text) {
            return Ok(());
        }
        let help = match nearest(&text, declared.iter().map(String::as_str)) {
            Some(near) => format!("did you mean `'{near}`?"),
            None => format!("its set has `{}`", declared.iter().unique().take(8).join("`, `")),
        };
        let message = format!("`{}` can never be `{text}`", of.name);
        Err(Diagnostic::error(codes::UNKNOWN_STATE, other.span.clone(), message).help(help).into())
    }

    /// The member that a query is about. If there is none, the first such error is kept for later.
    fn find(&mut self, query: &Query, of: &StateReference) -> Fallible<Option<usize>> {
        self.evaluator.budget.poll()?;
        let members = &self.members;
        let mut found = members.iter().positions(|member| query.fits(member)).collect_vec();
        let mut prefer = |is_better: &dyn Fn(&Member) -> bool| {
            if found.iter().any(|&at| is_better(&members[at])) {
                found.retain(|&at| is_better(&members[at]));
            }
        };
        prefer(&|member| member.prefix.is_none());
        // The states that a reduction has merged may have had the name.
        prefer(&|member| {
            let has_name = |it| Reading { places: it, query, reference: of }.is_defined();
            member.process.is_reduced_composite || places(member).is_some_and(has_name)
        });
        let (subject, span) = (query.subject(), of.process_span.clone());
        match found[..] {
            [] => {}
            [only] => {
                self.has_found = true;
                return Ok(Some(only));
            }
            [first, second, ..] => {
                let message = format!("`{subject}` could be any of {} processes", found.len());
                let help = match [first, second].map(|at| reference_to(&members[at])) {
                    [first, second] if first != second => format!("write `{first}` or `{second}`"),
                    _ => "give each its own label, as in `a:P`".to_owned(),
                };
                return Err(Diagnostic::error(codes::AMBIGUOUS_PROCESS, span, message)
                    .help(help)
                    .into());
            }
        }
        if let Some(reduced) = members.iter().find(|member| member.process.is_reduced_composite) {
            let why =
                format!("if it lies in `{}`, a reduction has merged its states", reduced.name);
            return Err(merged(query, &span, &why));
        }
        self.missing.get_or_insert_with(|| no_such_process(&subject, span, members));
        Ok(None)
    }
}

fn merged(query: &Query, span: &Span, why: &str) -> Fault {
    let message = format!("the state of `{}` cannot be read", query.subject());
    let fault = Diagnostic::error(codes::MERGED_STATES, span.clone(), message).label(why);
    fault.help("check the assert on a target that has the process as it is written").into()
}

fn no_such_process(subject: &str, span: Span, members: &[Member]) -> Diagnostic {
    const SHOWN: usize = 6;
    let message = format!("the target has no process `{subject}`");
    let fault = Diagnostic::error(codes::UNKNOWN_PROCESS, span, message);
    let short = |it: &Member| it.prefix.as_deref().map_or_else(|| it.process.name.clone(), indexed);
    let definitions = members.iter().map(|member| definition(&member.process.name).to_owned());
    let known = members.iter().map(short).unique().collect_vec();
    let all = known.iter().cloned().chain(definitions).collect_vec();
    fault.help(match nearest(subject, all.iter().map(String::as_str)) {
        Some(near) => format!("the nearest is `{near}`"),
        None => {
            let more = if known.len() > SHOWN { " and more" } else { "" };
            format!(
                "apart from properties, it has `{}`{more}",
                known.iter().take(SHOWN).join("`, `")
            )
        }
    })
}

/// The state of a component's `member`th process in each of the component's states, where they
/// tell it.
fn member_states(network: &Network, component: usize, member: usize) -> Vec<Option<StateId>> {
    let component = &network.components[component];
    let Kind::Built(built) = &component.kind else {
        return component.graph.states().map(Some).collect();
    };
    let members = built.network.process_table().members;
    let inner = members[member].component;
    let first = members.partition_point(|other| other.component < inner);
    let states =
        tine_syntax::with_stack(|| member_states(&built.network, inner.index(), member - first));
    let has_end = built.network.graph(inner).end().is_some();
    let state = |state: StateId| {
        let local = built.layout.local(&built.states[state.index() * built.layout.width..], inner);
        states[local.index()].filter(|_| has_end || component.graph.end() != Some(state))
    };
    component.graph.states().map(state).collect()
}
