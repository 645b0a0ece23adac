//! Where each state of a process was written.

use std::sync::Arc;

use tine_lts::{Place, Source, StateId};
use tine_syntax::Span;

use crate::instances::Instances;
use crate::names::Words;

#[derive(Debug)]
pub(crate) enum Directory {
    Instances(Instances, Words),
    /// Something with no local processes: an import, a constraint or a reduced composite.
    Whole(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub directory: u32,
    pub instance: u32,
    pub at_start: bool,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Places {
    /// The process's own, and those of the steps of its sequences.
    pub directories: Vec<Arc<Directory>>,
    /// One for each state, or one for all.
    pub origins: Vec<Origin>,
}

impl Places {
    pub fn whole(name: &str, span: &Span) -> Places {
        let origin = Origin { directory: 0, instance: 0, at_start: false, span: span.clone() };
        Places {
            directories: vec![Arc::new(Directory::Whole(name.to_owned()))],
            origins: vec![origin],
        }
    }

    pub fn origin(&self, state: StateId) -> &Origin {
        self.origins.get(state.index()).unwrap_or(&self.origins[0])
    }

    /// Follows a renumbering, given as each new state's old number.
    pub fn renumber(&mut self, old: &[StateId]) {
        self.origins = old.iter().map(|&state| self.origin(state).clone()).collect();
    }
}

impl Source for Places {
    fn place(&self, state: StateId) -> Place {
        let origin = self.origin(state);
        let span = origin.span.clone();
        match &*self.directories[origin.directory as usize] {
            Directory::Instances(instances, words) => {
                let name = words.indexed(&instances.path(origin.instance as usize));
                Place { name, at_start: origin.at_start, span }
            }
            Directory::Whole(name) => {
                Place { name: name.clone(), at_start: state == StateId::INITIAL, span }
            }
        }
    }
}
