//! Which engine judges progress properties.

use tine_explore::{ImplicitProduct, Product};
use tine_logic::Progress;
use tine_lts::{Budget, Limit, Network};
use tine_symbolic::StateSpace;

use super::Checker;
use super::two_engines::first_answer;
use crate::answer::{Answer, Verdict};
use crate::engines::explicit::check_progress_of;
use crate::engines::symbolic;
use crate::evidence::Starvation;

/// Up to this many states, a product keeps its edges, so that the asserts can use them too.
const MAX_STORED: usize = 250_000;

type Answers = Vec<Answer<Starvation>>;

/// The result of the race between the two engines.
enum Winner {
    Stored(Product),
    Implicit(Box<ImplicitProduct>),
    Symbolic(Answers),
}

impl Checker<'_> {
    /// One answer for each property. `None` is the default property: every action recurs.
    pub fn progress(&self, properties: &[Option<&Progress>]) -> Answers {
        let (network, settings) = (self.network, self.settings);
        let answers = self.race_for_progress(properties);
        let answers =
            answers.unwrap_or_else(|limit| vec![Answer::unknown(limit); properties.len()]);
        let finish = |(mut answer, &property): (Answer<Starvation>, _)| {
            // Which engine wins depends on timing, and whether a run is marked shortest must not.
            let was_raced = settings.allows_symbolic()
                && answer.states > settings.shortest_within(network).into();
            if let (Verdict::Violated(starvation), true) = (&mut answer.verdict, was_raced) {
                starvation.run.shortest = false;
            }
            answer.verified(|found| found.is_genuine(network, property))
        };
        answers.into_iter().zip(properties).map(finish).collect()
    }

    fn race_for_progress(&self, properties: &[Option<&Progress>]) -> Result<Answers, Limit> {
        let (network, settings) = (self.network, self.settings);
        settings.permit_all_of(network)?;
        let explicit = |budget: Budget| explore(network, budget);
        let symbolic = |space: &mut StateSpace| {
            symbolic::check_progress(space, properties).map(Winner::Symbolic)
        };
        let answers = match first_answer(network, settings, &explicit, &symbolic)? {
            Winner::Symbolic(answers) => answers,
            product => return self.answers_of(product, properties),
        };
        let redo = answers.iter().any(|answer| settings.should_recheck_explicitly(network, answer));
        let recheck = || self.answers_of(explore(network, settings.budget)?, properties);
        let Some(Ok(again)) = redo.then(recheck) else { return Ok(answers) };
        Ok(answers.into_iter().zip(again).map(|(it, again)| it.confirmed_by(again)).collect())
    }

    fn answers_of(
        &self,
        winner: Winner,
        properties: &[Option<&Progress>],
    ) -> Result<Answers, Limit> {
        let (network, budget) = (self.network, self.settings.budget);
        match winner {
            Winner::Symbolic(answers) => Ok(answers),
            Winner::Implicit(product) => check_progress_of(network, &*product, properties, budget),
            Winner::Stored(product) => {
                let answers = check_progress_of(network, &product, properties, budget);
                drop(self.product.set(Ok(product)));
                answers
            }
        }
    }
}

fn explore(network: &Network, budget: Budget) -> Result<Winner, Limit> {
    let product = ImplicitProduct::of(network, budget)?;
    if product.state_count() > MAX_STORED {
        return Ok(Winner::Implicit(Box::new(product)));
    }
    Product::with_edges(product, budget).map(Winner::Stored)
}
