//! A liveness assert: the race between building the product and judging it symbolically.

use tine_logic::Formula;
use tine_lts::{Budget, Limit, Network, Product};

use super::Settings;
use super::duel::{alone, race};
use crate::symbolic::{Question, Space};
use crate::{Counterexample, Outcome};

pub enum Groundwork {
    /// For [`Liveness`](crate::Liveness), which can judge anything on it.
    Product(Product),
    Judged(Outcome<Counterexample>),
}

/// Builds the product, unless the symbolic engine first judges the formula under `choice`, with no
/// optional actions. `None` if that engine cannot be asked, and so only the product will do.
pub fn prepare_choice(
    network: &Network,
    formula: &Formula,
    settings: Settings,
) -> Option<Result<Groundwork, Limit>> {
    if !settings.allows_symbolic(network) {
        return None;
    }
    let explicit = |budget: Budget| Product::of(network, budget).map(Groundwork::Product);
    if let Some(small) = alone(network, settings, &explicit) {
        return Some(small);
    }
    let question = Question::new(network, formula)?;
    let symbolic = |space: &mut Space| question.judge(space).map(Groundwork::Judged);
    Some(match race(&question.watched, settings, &explicit, &symbolic) {
        Ok(Groundwork::Judged(outcome)) if settings.would_redo(network, &outcome) => {
            Ok(explicit(settings.budget).unwrap_or(Groundwork::Judged(outcome)))
        }
        other => other,
    })
}
