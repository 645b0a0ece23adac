//! From a composite to a network, which stays flat wherever that changes no verdict.

use itertools::Itertools;
use tine_lts::{GraphBuilder, Label, Lts, Network, Process, Role, Rule};
use tine_syntax::{Span, with_stack};

use super::finish::{reduce_to_process, reduction_refusal};
use super::moves::Moves;
use super::{Call, Compiler};
use crate::evaluate::Cursor;
use crate::failure::Fallible;
use crate::limits;
use crate::program::{Body, Composite, Content, Frame, Pattern, Reference};
use crate::renaming::{LabelMatcher, Relabelling};

/// What a body evaluates to: operands, in groups. Operators act on each operand, except for a
/// relabelling that merges labels of a group. Only a named composite makes a group of several.
#[derive(Default)]
struct Operands {
    groups: Vec<Vec<Network>>,
    /// How many rules they have in all.
    rules: usize,
}

impl Operands {
    fn push(&mut self, group: Vec<Network>, span: &Span) -> Fallible {
        self.rules += group.iter().map(|network| network.rules.len()).sum::<usize>();
        self.groups.push(group);
        limits::ACTIONS.check(self.rules, span)
    }

    fn into_networks(self) -> Vec<Network> {
        self.groups.into_iter().flatten().collect()
    }
}

impl<'m> Compiler<'m> {
    /// A composite before its modifiers, unless it has no component.
    pub fn product(
        &mut self,
        call: &Call,
        composite: &'m Composite,
        span: &Span,
    ) -> Fallible<Option<Network>> {
        self.within(call, span, |compiler| {
            let (frame, mut operands) = (&mut call.arguments.clone(), Operands::default());
            compiler.body(&composite.body, frame, &mut operands)?;
            let mut label_matcher =
                |filter| LabelMatcher::new(filter, &mut compiler.evaluator, frame);
            let priority = composite.priority.as_ref().map(&mut label_matcher).transpose()?;
            let hiding = composite.hiding.as_ref().map(&mut label_matcher).transpose()?;
            compiler.fail_if_faulty()?;
            let networks = operands.into_networks();
            if networks.is_empty() {
                return Ok(None);
            }
            let mut network = Network::parallel(networks)?;
            compiler.refuse_reduced_weights(call, &mut network);
            if let Some(priority) = priority.filter(|_| !compiler.omits.restrictions) {
                network.prioritise(|label| priority.matches_label(label));
            }
            if let Some(hiding) = hiding {
                network.hide(|label| hiding.matches_label(Some(label)));
            }
            Ok(Some(network))
        })
    }

    /// Whether or not this compiler applies the reduction, the network is not what was written.
    fn refuse_reduced_weights(&self, call: &Call, network: &mut Network) {
        let modifiers = self.unit(call).modifiers();
        if modifiers.reduces() && network.has_weights() {
            network.refuse_probabilities(reduction_refusal(modifiers, &self.name(call)));
        }
    }

    /// A composite with all of its operators, as one operand.
    fn operand(
        &mut self,
        call: &Call,
        composite: &'m Composite,
        span: &Span,
    ) -> Fallible<Option<Network>> {
        if let Some(known) = self.operands.get(call) {
            return known.clone();
        }
        if let Some(known) = self.alphabets.get(call).filter(|_| self.omits.products) {
            return Ok(Some(known.clone()));
        }
        let Some(network) = self.product(call, composite, span)? else { return Ok(None) };
        if self.omits.products {
            return Ok(Some(
                self.alphabets.entry(call.clone()).or_insert(alphabet_of(&network)).clone(),
            ));
        }
        let modifiers = self.modifiers(composite.modifiers);
        let built = if modifiers.reduces() {
            reduce_to_process(
                &network,
                modifiers,
                &self.name(call),
                &self.unit(call).span,
                self.budget(),
            )?
        } else if network.can_stay_flat() {
            // Keeping it would cost as much as making it again.
            return Ok(Some(network));
        } else {
            tine_explore::build(network, self.budget())?
        };
        self.operands.insert(call.clone(), Ok(Some(built.clone())));
        Ok(Some(built))
    }

    /// A composite as a step of a sequence. With no component it is STOP.
    pub fn composite_lts(
        &mut self,
        call: &Call,
        composite: &'m Composite,
        span: &Span,
    ) -> Fallible<(Lts, Moves)> {
        let network = self.operand(call, composite, span)?.unwrap_or_default();
        let lts = tine_explore::to_lts(&network, self.budget())?;
        // One LTS cannot say which of its branchings are the scheduler's.
        let refusal = lts.graph.has_coin().then(|| {
            let name = self.name(call);
            format!(
                "the composite `{name}` is a step of a sequence, which makes coins of its moves"
            )
        });
        Ok((lts, Moves { refusal, ..Moves::default() }))
    }

    fn body(&mut self, body: &'m Body, frame: &mut Frame, into: &mut Operands) -> Fallible {
        let result = with_stack(|| match body {
            Body::If(sides) => {
                let side = self.evaluator.choose(sides, frame)?;
                self.body(side, frame, into)
            }
            Body::Parallel(parts) => parts.iter().try_for_each(|part| self.body(part, frame, into)),
            Body::Reference(reference) => self.component(reference, frame, into),
            Body::Forall(indexes, body) => {
                let mut cursor = Cursor::default();
                while cursor.advance(indexes, &mut self.evaluator, frame)? {
                    self.body(body, frame, into)?;
                }
                Ok(())
            }
            Body::Labelled(labels, body) => self.labelled(labels, body, frame, into),
            Body::Shared(labels, body) => self.shared(labels, body, frame, into),
            Body::Relabelled(body, pairs, span) => {
                let inner = self.inner(body, frame)?;
                let relabelling = Relabelling::new(pairs, &mut self.evaluator, frame)?;
                inner
                    .groups
                    .into_iter()
                    .try_for_each(|group| self.relabel(group, &relabelling, span, into))
            }
        });
        self.tolerate(result).map(drop)
    }

    fn inner(&mut self, body: &'m Body, frame: &mut Frame) -> Fallible<Operands> {
        let mut operands = Operands::default();
        self.body(body, frame, &mut operands)?;
        Ok(operands)
    }

    fn component(
        &mut self,
        reference: &Reference,
        frame: &mut Frame,
        into: &mut Operands,
    ) -> Fallible {
        let (call, span) = (self.call(reference, frame)?, &reference.span);
        self.budget().poll()?;
        self.components += 1;
        limits::COMPONENTS.check(self.components, span)?;
        let unit = self.unit(&call);
        let group = match &unit.content {
            _ if self.is_omitted(&call) => Vec::new(),
            Content::Composite(composite)
                if composite.is_plain(self.modifiers(unit.modifiers())) =>
            {
                let inner = |it: &mut Self| it.inner(&composite.body, &mut call.arguments.clone());
                let mut networks = self.within(&call, span, inner)?.into_networks();
                networks.iter_mut().for_each(|it| self.refuse_reduced_weights(&call, it));
                networks
            }
            Content::Composite(composite) => {
                self.operand(&call, composite, span)?.into_iter().collect()
            }
            _ => vec![self.primitive(&call, span)?],
        };
        into.push(group, span)
    }

    fn labelled(
        &mut self,
        labels: &Pattern,
        body: &'m Body,
        frame: &mut Frame,
        into: &mut Operands,
    ) -> Fallible {
        if let (Body::Reference(_), Some(copies)) = (body, labels.fixed_size()) {
            limits::COMPONENTS.check(copies, &labels.span)?;
        }
        let mut cursor = Cursor::default();
        while cursor.advance(labels, &mut self.evaluator, frame)? {
            let label = self.evaluator.names.words.dotted(cursor.path());
            for mut group in self.inner(body, frame)?.groups {
                let rules: usize = group.iter().map(|network| network.rules.len()).sum();
                self.budget().afford::<u8>(rules.saturating_mul(label.len()))?;
                group.iter_mut().for_each(|network| network.prefix(&label));
                into.push(group, &labels.span)?;
            }
        }
        Ok(())
    }

    fn shared(
        &mut self,
        labels: &Pattern,
        body: &'m Body,
        frame: &mut Frame,
        into: &mut Operands,
    ) -> Fallible {
        let prefixes = self.evaluator.labels(labels, frame)?;
        let inner = self.inner(body, frame)?;
        limits::ACTIONS.check(inner.rules.saturating_mul(prefixes.len()), &labels.span)?;
        let names =
            |label: &Label| prefixes.iter().map(|it| [it, ".", label].concat().into()).collect();
        let bytes_per_rule = prefixes.iter().map(|it| size_of::<Rule>() + it.len()).sum();
        for mut group in inner.groups {
            for network in group.iter_mut().filter(|_| !prefixes.is_empty()) {
                self.budget().afford::<u8>(network.rules.len().saturating_mul(bytes_per_rule))?;
                network.rename(names);
            }
            into.push(group, &labels.span)?;
        }
        Ok(())
    }

    fn relabel(
        &mut self,
        mut group: Vec<Network>,
        relabelling: &Relabelling,
        span: &Span,
        into: &mut Operands,
    ) -> Fallible {
        let labels =
            || group.iter().flat_map(|network| &network.rules).filter_map(Rule::final_label);
        let rules = labels().map(|label| relabelling.fan_out(label)).sum();
        limits::ACTIONS.check(rules, span)?;
        self.budget().afford::<u8>(rules * (size_of::<Rule>() + relabelling.longest_name))?;
        if group.len() > 1 && !self.omits.products && relabelling.merges(labels().unique()) {
            self.fail_if_faulty()?;
            let network = Network::parallel(group)?;
            group = vec![if network.can_stay_flat() {
                network
            } else {
                tine_explore::build(network, self.budget())?
            }];
        }
        for network in &mut group {
            network.rename(|label| relabelling.apply(label));
        }
        into.push(group, span)
    }
}

/// A process that has the network's alphabet, and does nothing.
fn alphabet_of(network: &Network) -> Network {
    let mut graph = GraphBuilder::new();
    graph.close_state();
    let lts = Lts { graph: graph.finish(None), alphabet: network.alphabet() };
    Network::of_process(lts, Process::new("STOP", Role::Ordinary))
}
