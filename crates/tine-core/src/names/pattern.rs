//! A label that the user has typed. As in hiding, it stands for all that begin with it.

use std::collections::HashSet;

use itertools::Itertools;
use tine_compile::nearest;
use tine_lts::Label;

use crate::questions::prefixes;

pub(crate) struct Pattern {
    pub text: String,
    /// The labels that the text expands to, and the text itself, since an imported label need not
    /// be FSP.
    labels: HashSet<Label>,
    /// Why the text is not an FSP label.
    pub fault: Option<String>,
}

impl Pattern {
    pub fn new(text: &str, compiled: &tine_compile::Model) -> Pattern {
        let expanded = compiled.labels(text);
        let fault = expanded.as_ref().err().map(ToString::to_string);
        let labels = expanded.into_iter().flatten().chain([text.into()]).collect();
        Pattern { text: text.to_owned(), labels, fault }
    }

    pub fn matches(&self, label: &str) -> bool {
        prefixes(label).any(|prefix| self.labels.contains(prefix))
    }

    /// Of the labels that the text expands to, those that match none of these, sorted.
    pub fn unmatched(&self, known: &[Label]) -> Vec<&Label> {
        let known: HashSet<_> = known.iter().flat_map(|label| prefixes(label)).collect();
        let is_unmatched = |label: &&Label| ***label != *self.text && !known.contains(&***label);
        self.labels.iter().filter(is_unmatched).sorted().collect()
    }

    /// One of those that matches none with any of the indexes that the text gives it. So a range may
    /// run past the last process.
    pub fn misspelt(&self, known: &[Label]) -> Option<&Label> {
        let shape = |label: &str| {
            label
                .split('.')
                .map(|part| if part.parse::<i64>().is_ok() { "#" } else { part })
                .join(".")
        };
        let known_prefixes = known.iter().flat_map(|label| prefixes(label));
        let matched: HashSet<_> =
            known_prefixes.filter(|&it| self.labels.contains(it)).map(shape).collect();
        self.unmatched(known).into_iter().find(|label| !matched.contains(&shape(label)))
    }

    /// Help for a pattern that matches none of these labels.
    pub fn suggestion<'a>(&self, known: impl Iterator<Item = &'a Label> + Clone) -> Option<String> {
        let known = || known.clone().map(|label| &**label);
        let near = self.labels.iter().sorted().take(8).find_map(|label| nearest(label, known()));
        near.map(|near| format!("did you mean `{near}`?"))
    }
}
