//! A target's system by itself, for questions that come from another file.

use tine_lts::Budget;

use super::system::{Systems, reached_from};
use super::{Model, Target};
use crate::compiler::{Compiler, Omissions};
use crate::failure::Failure;
use crate::program::{Content, Modifiers, Unit};

impl Model {
    /// The target without its `property` processes, `minimal` and its own modifiers. It is its own
    /// [system](Model::system), whichever model is asked. Unless it `keeps_restrictions`, it also
    /// has no priority and no `deterministic`.
    pub fn system_alone(
        &self,
        name: &str,
        keeps_restrictions: bool,
        budget: Budget,
    ) -> Result<Target, Failure> {
        self.validate()?;
        let mut compiler = Compiler::new(&self.program, budget);
        compiler.omits = Omissions {
            properties: true,
            minimal: true,
            restrictions: !keeps_restrictions,
            ..Omissions::default()
        };
        let (name, calls) = self.target_calls(name, &mut compiler)?;
        let span = compiler.unit(&calls[0]).span.clone();
        let result = compiler.target(&calls);
        let (Some(network), warnings) = compiler.conclude(result)? else {
            return Err(Failure::Usage(format!(
                "`{name}` has no process that is not a `property`"
            )));
        };
        let (modifiers, systems) = (Modifiers::default(), Systems::default());
        Ok(Target { name, span, network, warnings, modifiers, systems })
    }

    /// Whether the target may have priority or `deterministic`, either of which can rule runs out.
    pub fn is_restricted(&self, name: &str) -> bool {
        let units = &self.program.units;
        let calls = self.target_calls(name, &mut Compiler::with_step_limit(&self.program));
        let calls = calls.map_or(Vec::new(), |(_, calls)| calls);
        let restricts = |unit: &Unit| {
            unit.modifiers().deterministic
                || matches!(&unit.content, Content::Composite(it) if it.priority.is_some())
        };
        reached_from(units, &calls).into_iter().any(|at| restricts(&units[at]))
    }
}
