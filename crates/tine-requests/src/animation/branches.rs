//! The words that the source has for the ways out of a state. A process's hidden actions are all
//! `tau` in its graph, so only the source can say which of `heads` and `tails` was taken.

use std::collections::HashMap;

use itertools::Itertools;
use tine_lts::Place;
use tine_syntax::{Kind, Node, Span, Spanned};

/// How much of a branch tells it from another.
const MAX_TOKENS: usize = 40;

/// By the offset at which a state's [`Place`] starts.
pub(super) struct Branches(HashMap<u32, Vec<Branch>>);

struct Branch {
    action: String,
    /// The first tokens from the action on.
    text: String,
    /// What follows the action.
    rest: Span,
    /// The local processes that the rest names, if it has no action before them.
    locals: Vec<String>,
}

impl Branches {
    pub fn new(root: &Node) -> Branches {
        let mut branches = HashMap::<_, Vec<_>>::new();
        for branch in root.descendants().filter(|it| it.kind() == Kind::Branch) {
            let actions = branch.children().filter(|it| it.kind() == Kind::Label);
            for (index, action) in actions.enumerate() {
                let choice = branch.parent().filter(|_| index == 0);
                let next = action
                    .next_sibling()
                    .filter(|it| !matches!(it.kind(), Kind::Label | Kind::Choice));
                let references = next.iter().flat_map(Node::descendants);
                let locals = references.filter(|it| it.kind() == Kind::LocalReference);
                branches.entry(choice.as_ref().unwrap_or(&action).span().start).or_default().push(
                    Branch {
                        action: action.to_string().split_whitespace().collect(),
                        text: text_from(&action, branch.span().end),
                        rest: action.span().end..branch.span().end,
                        locals: locals
                            .flat_map(|it| it.first_token())
                            .map(|it| it.text().to_owned())
                            .collect(),
                    },
                );
            }
        }
        Branches(branches)
    }

    /// The actions that come next at a place, as they are written.
    pub fn next_actions(&self, place: &Place) -> String {
        self.at(place).iter().map(|it| &it.action).unique().join(" | ")
    }

    /// As [`Self::next_actions`], with what follows each.
    pub fn continuation(&self, place: &Place) -> String {
        self.at(place).iter().map(|it| &it.text).unique().join(" | ")
    }

    /// The action that leads from one place to another, if the source leaves no doubt.
    pub fn action_between(&self, from: &Place, to: &Place) -> Option<&str> {
        let (all, local) = (self.at(from), to.name.split('[').next());
        let leads_there = |it: &&Branch| {
            all.len() == 1
                || it.rest.contains(&to.span.start)
                || to.at_start && it.locals.iter().any(|name| Some(&**name) == local)
        };
        let actions = all.iter().filter(leads_there).map(|it| &*it.action);
        actions.unique().exactly_one().ok()
    }

    fn at(&self, place: &Place) -> &[Branch] {
        self.0.get(&place.span.start).map_or(&[], Vec::as_slice)
    }
}

/// With no comments, and with spaces only round arrows and bars.
fn text_from(start: &Node, end: u32) -> String {
    let tokens = std::iter::successors(start.first_token(), |token| token.next_token());
    let tokens = tokens.take_while(|it| it.span().start < end).filter(|it| !it.kind().is_trivia());
    let spaced = tokens.take(MAX_TOKENS).map(|token| match token.text() {
        text @ ("->" | "|") => format!(" {text} "),
        text => text.to_owned(),
    });
    spaced.collect()
}
