//! Liveness asserts: the race between building the product and judging them symbolically.

use tine_logic::{Fairness, Formula};
use tine_lts::{Budget, Limit, Network, Product, RuleId};

use super::Settings;
use super::duel::duel;
use crate::symbolic::{Questions, Space};
use crate::{Counterexample, Outcome};

pub enum Groundwork {
    /// For [`Liveness`](crate::Liveness), which can judge anything on it.
    Product(Product),
    /// The outcome of each formula under `choice`.
    Judged(Vec<Outcome<Counterexample>>),
}

/// Builds the product, unless the symbolic engine can judge all that is asked, and does so first.
pub fn prepare_liveness(
    network: &Network,
    formulas: &[&Formula],
    (modes, optional): (&[Fairness], &[RuleId]),
    settings: Settings,
) -> Result<Groundwork, Limit> {
    let explicit = |budget: Budget| Product::of(network, budget).map(Groundwork::Product);
    let may_ask =
        modes == [Fairness::Choice] && optional.is_empty() && settings.allows_symbolic(network);
    let Some(questions) = may_ask.then(|| Questions::new(network, formulas)).flatten() else {
        return explicit(settings.budget);
    };
    let symbolic = |space: &mut Space| questions.judge(space).map(Groundwork::Judged);
    let groundwork = duel(&questions.watched, settings, &explicit, &symbolic)?;
    Ok(match &groundwork {
        Groundwork::Judged(all) if all.iter().any(|each| settings.would_redo(network, each)) => {
            explicit(settings.budget).unwrap_or(groundwork)
        }
        _ => groundwork,
    })
}
