//! The smallest deterministic machine that tells when a run refutes a safety formula.

use std::rc::Rc;

use tine_lts::{ActionId, Budget, GraphBuilder, Label, Limit, Lts, StateId};

use crate::terms::Terms;
use crate::unfold::{Unfolder, owed, simplest};
use crate::{Event, Formula, Numbering, Reader};

const MOST_TRANSITIONS: usize = 2_000_000;

#[derive(Debug)]
pub struct SafetyMonitor {
    reader: Reader,
    /// For each state and event, the next state; ERROR where the formula is refuted.
    rows: Vec<Vec<StateId>>,
}

impl SafetyMonitor {
    /// For runs whose steps have these labels; `None` is tau. The formula must be
    /// [safety](Formula::is_safety).
    pub fn new<'a>(
        formula: &Formula,
        labels: impl IntoIterator<Item = Option<&'a Label>>,
        budget: Budget,
    ) -> Result<SafetyMonitor, Limit> {
        let (terms, [root, _]) = Terms::of(formula)?;
        let mut numbers = Numbering::default();
        terms.number_propositions(root, &mut numbers);
        let propositions: Vec<_> = numbers.iter().map(|&term| terms.proposition(term)).collect();
        let mut reader = Reader::new(&propositions);
        let mut occurs = vec![false; reader.event_count()];
        labels.into_iter().for_each(|label| occurs[reader.event(label).index()] = true);

        let start = owed(&terms, root);
        let mut unfolder = Unfolder::new(Rc::new(terms), numbers);
        let mut states = Numbering::from_iter([(0, vec![start])]);
        let mut rows = Vec::new();
        while let Some((valuation, ways)) = states.get_index(rows.len()).cloned() {
            if states.len() * occurs.len() > MOST_TRANSITIONS {
                let text = format!("the formula's monitor has over {MOST_TRANSITIONS} transitions");
                return Err(Limit::Size(text));
            }
            let mut row = vec![StateId::ERROR; occurs.len()];
            for event in (0..occurs.len() as u32).map(Event).filter(|event| occurs[event.index()]) {
                budget.poll()?;
                let (valuation, letter) = reader.read(valuation, event);
                let mut left = Vec::new();
                for way in &ways {
                    left.extend(unfolder.step(way, &reader, letter)?);
                }
                if !left.is_empty() {
                    let (number, _) = states.insert_full((valuation, simplest(left)?));
                    row[event.index()] = StateId(number as u32);
                }
            }
            rows.push(row);
        }
        Ok(SafetyMonitor { reader, rows: minimise(&rows, budget)? })
    }

    pub fn states(&self) -> impl Iterator<Item = StateId> + Clone + use<> {
        (0..self.rows.len() as u32).map(StateId)
    }

    pub fn event(&self, label: Option<&Label>) -> Event {
        self.reader.event(label)
    }

    /// `None` if the event refutes the formula.
    pub fn next(&self, state: StateId, event: Event) -> Option<StateId> {
        Some(self.rows[state.index()][event.index()]).filter(|next| !next.is_error())
    }
}

/// Moore's refinement. Blocks are numbered by their first members, so state 0 stays first.
fn minimise(rows: &[Vec<StateId>], budget: Budget) -> Result<Vec<Vec<StateId>>, Limit> {
    let mut blocks = vec![StateId::INITIAL; rows.len()];
    let mut count = 1;
    loop {
        let mut signatures = Numbering::default();
        let mut refined = Vec::with_capacity(rows.len());
        for (state, row) in rows.iter().enumerate() {
            budget.poll_at(state)?;
            let block = |next: &StateId| *blocks.get(next.index()).unwrap_or(&StateId::ERROR);
            let signature: Vec<_> = row.iter().map(block).collect();
            refined.push(StateId(signatures.insert_full((blocks[state], signature)).0 as u32));
        }
        if signatures.len() == count {
            return Ok(signatures.into_iter().map(|(_, row)| row).collect());
        }
        (blocks, count) = (refined, signatures.len());
    }
}

/// Why a `constraint` makes no process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ConstraintError {
    /// It has a `U` or a `<>` once negations are pushed inward.
    NotSafety,
    Limit(Limit),
}

/// The process `constraint K = formula + extension`: it allows just the sequences over its
/// alphabet that do not refute the formula. Its alphabet is sorted.
pub fn constraint(
    formula: &Formula,
    extension: &[Label],
    budget: Budget,
) -> Result<Lts, ConstraintError> {
    if !formula.is_safety() {
        return Err(ConstraintError::NotSafety);
    }
    let mut alphabet = [&formula.alphabet(), extension].concat();
    alphabet.sort_unstable();
    alphabet.dedup();
    let monitor = SafetyMonitor::new(formula, alphabet.iter().map(Some), budget)
        .map_err(ConstraintError::Limit)?;
    let events: Vec<_> = alphabet.iter().map(|label| monitor.event(Some(label))).collect();
    budget.afford::<u64>(events.len() * monitor.rows.len()).map_err(ConstraintError::Limit)?;
    let mut builder = GraphBuilder::new();
    for state in monitor.states() {
        for (action, &event) in (1..).map(ActionId).zip(&events) {
            if let Some(next) = monitor.next(state, event) {
                builder.edge(action, next);
            }
        }
        builder.close_state();
    }
    Ok(Lts { graph: builder.finish(None).reachable_from(StateId::INITIAL).0, alphabet })
}
