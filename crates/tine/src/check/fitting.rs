//! Whether an assert is meant for a target. A check and a conformance run go by the same rule.

use std::cell::OnceCell;

use itertools::Itertools;
use tine_compile::Assert;
use tine_lts::{Budget, Label};
use tine_syntax::{Code, Diagnostic};

use super::asserts::foreign;
use crate::render::listed;

const UNCHECKED_ASSERT: Code = Code("unchecked-assert");

pub(crate) enum Fit {
    /// With a warning if it names actions that the target lacks, which then never happen.
    Judged(Option<Diagnostic>),
    /// It fits another target that is checked, as this note says.
    Elsewhere(String),
    /// It fits only a target that is not checked, as this warning says.
    Unchecked(Diagnostic),
}

pub(crate) struct Fitting<'a> {
    compiled: &'a tine_compile::Model,
    checked: &'a [String],
    budget: Budget<'a>,
    /// Of the targets that are checked, and then of those that would be by default. They are
    /// needed only when an assert does not fit one.
    alphabets: OnceCell<Vec<(String, Vec<Label>)>>,
}

impl<'a> Fitting<'a> {
    pub fn new(
        compiled: &'a tine_compile::Model,
        checked: &'a [String],
        budget: Budget<'a>,
    ) -> Self {
        Fitting { compiled, checked, budget, alphabets: OnceCell::new() }
    }

    /// An assert that `is_named` was asked for by name, and is judged in any case.
    pub fn fit(&self, assert: &Assert, is_named: bool, target: &str, alphabet: &[Label]) -> Fit {
        let missing = lacking(alphabet, assert);
        if missing.is_empty() {
            return Fit::Judged(None);
        }
        let (name, shown) = (&assert.name, listed(&missing, 3));
        match (!is_named).then(|| self.target_that_fits(assert)).flatten() {
            None => Fit::Judged(Some(foreign(assert, target, &missing, alphabet))),
            Some(other) if self.checked.contains(other) => Fit::Elsewhere(format!(
                "assert {name} is left to {other}: there is no {shown} here"
            )),
            Some(other) => {
                let message = format!("assert `{name}` is not checked");
                let warning = Diagnostic::warning(UNCHECKED_ASSERT, assert.span.clone(), message);
                Fit::Unchecked(warning.label(format!("`{target}` has no {shown}")).help(format!(
                    "it fits `{other}`; `--property {name}` has it judged here all the same"
                )))
            }
        }
    }

    fn target_that_fits(&self, assert: &Assert) -> Option<&String> {
        let alphabets = self.alphabets.get_or_init(|| {
            let defaults = self.compiled.select(&[]).map_or(Vec::new(), |chosen| chosen.targets);
            let rivals = self.checked.iter().chain(&defaults).unique().collect_vec();
            let alphabet = |name: &&String| {
                let target = self.compiled.target(name, self.budget).ok()?;
                Some((target.name, target.network.observed_alphabet()))
            };
            rivals.iter().filter(|_| rivals.len() > 1).filter_map(alphabet).collect()
        });
        let mut fitting = alphabets.iter().filter(|(_, all)| lacking(all, assert).is_empty());
        fitting.next().map(|(name, _)| name)
    }
}

/// The actions of an assert that a sorted alphabet lacks.
fn lacking(alphabet: &[Label], assert: &Assert) -> Vec<Label> {
    let mut labels = assert.formula.alphabet();
    labels.retain(|label| alphabet.binary_search(label).is_err());
    labels
}
