//! A target: the network of one process or composite, exactly as it is written.

use std::borrow::Cow;

use tine_lts::{Budget, Label, Limit, Network};
use tine_syntax::{Diagnostic, Span};

use super::Model;
use super::system::Systems;
use crate::compiler::{Call, Compiler, Omissions, reduce_to_process};
use crate::failure::{Failure, Fallible, Fault};
use crate::program::{Content, Modifiers};

#[derive(Clone, Debug)]
pub struct Target {
    /// With its arguments, if they were given: `DINERS(8)`.
    pub name: String,
    /// Its name in its definition. For `DEFAULT`, that of the first process.
    pub span: Span,
    /// Before a composite's own `minimal`, `deterministic` or `property`. What it hides itself is
    /// [`Hidden`](tine_lts::Visibility::Hidden).
    pub network: Network,
    pub warnings: Vec<Diagnostic>,
    pub(super) modifiers: Modifiers,
    pub(crate) systems: Systems,
}

impl Target {
    /// Whether [`Self::finished`] is another network, which must be built.
    pub fn is_reduced(&self) -> bool {
        self.modifiers.reduces()
    }

    /// The network after the target's modifiers. Counts, deadlock and ERROR are judged on this.
    pub fn finished(&self, budget: Budget) -> Result<Cow<'_, Network>, Limit> {
        self.finish(&self.network, budget)
    }

    /// Applies the target's modifiers to its network, or to one of its [systems](Model::system).
    pub fn finish<'a>(
        &self,
        network: &'a Network,
        budget: Budget,
    ) -> Result<Cow<'a, Network>, Limit> {
        if !self.is_reduced() {
            return Ok(Cow::Borrowed(network));
        }
        reduce_to_process(network, self.modifiers, &self.name, &self.span, budget).map(Cow::Owned)
    }
}

impl Model {
    /// Compiles `DINERS`, `DINERS(8)` or, in a file with no composite, `DEFAULT`.
    pub fn target(&self, name: &str, budget: Budget) -> Result<Target, Failure> {
        self.validate()?;
        let mut compiler = Compiler::new(&self.program, budget);
        let (name, calls) = self.target_calls(name, &mut compiler)?;
        let unit = compiler.unit(&calls[0]);
        let modifiers = match &unit.content {
            Content::Composite(composite) => composite.modifiers,
            _ => Modifiers::default(),
        };
        let result = compiler.target(&calls);
        let systems = Systems::new(calls, &mut compiler);
        let (Some(network), mut warnings) = compiler.conclude(result)? else {
            let message = format!("`{name}` has no components, so there is nothing to check");
            return Err(Failure::Usage(message));
        };
        warnings.extend(self.rare_words.unpartnered(&network));
        Ok(Target { name, span: unit.span.clone(), network, warnings, modifiers, systems })
    }

    /// The sorted actions that an assert can see in each of these targets; none in one that has an
    /// error. No product is built.
    pub fn alphabets<'a>(
        &self,
        targets: impl IntoIterator<Item = &'a str>,
        budget: Budget,
    ) -> Result<Vec<Vec<Label>>, Limit> {
        let mut compiler = Compiler::new(&self.program, budget);
        compiler.omits = Omissions { minimal: true, products: true, ..Omissions::default() };
        let alphabet = |name| {
            compiler.forget_faults();
            let Ok((_, calls)) = self.target_calls(name, &mut compiler) else {
                return Ok(Vec::new());
            };
            match compiler.target(&calls) {
                Ok(Some(network)) => Ok(network.observed_alphabet()),
                Err(Fault::Limit(limit)) => Err(*limit),
                _ => Ok(Vec::new()),
            }
        };
        targets.into_iter().map(alphabet).collect()
    }
}

impl Compiler<'_> {
    /// The network of one composite before its modifiers, or of some processes side by side.
    /// `None` if it has no component.
    pub fn target(&mut self, calls: &[Call]) -> Fallible<Option<Network>> {
        let first = self.unit(&calls[0]);
        if let Content::Composite(composite) = &first.content {
            return self.product(&calls[0], composite, &first.span);
        }
        let mut networks = Vec::new();
        for call in calls {
            let unit = self.unit(call);
            if !self.is_omitted(call) {
                let network = self.primitive(call, &unit.span);
                networks.extend(self.tolerate(network)?);
            }
        }
        Ok((!networks.is_empty()).then(|| Network::parallel(networks)).transpose()?)
    }
}
