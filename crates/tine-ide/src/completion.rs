//! The words that could come at a position. They are found in the tree alone, because the text
//! around the cursor is seldom well formed.

use itertools::Itertools;
use tine_compile::DefinitionKind;
use tine_syntax::{CONTEXTUAL_WORDS, KEYWORDS, Kind, Spanned, Token};

use crate::analysis::Analysis;
use crate::tree::{is_action, local_definitions, tokens};

pub struct Completion {
    pub word: String,
    pub kind: CompletionKind,
    /// What it is: `a local process`.
    pub detail: &'static str,
}

#[derive(Clone, Copy)]
pub enum CompletionKind {
    Variable,
    Constant,
    Set,
    Process,
    LocalProcess,
    Composite,
    Property,
    Action,
    Keyword,
}

impl Analysis<'_> {
    pub fn completions(&self, offset: u32) -> Vec<Completion> {
        let before =
            self.tokens_at(offset).into_iter().next().filter(|it| it.span().start < offset);
        let is_inside =
            |token: &Token| token.kind() == Kind::LineComment || offset < token.span().end;
        let is_prose = |token: &Token| token.kind().is_comment() || token.kind() == Kind::String;
        if before.as_ref().is_some_and(|token| is_prose(token) && is_inside(token)) {
            return Vec::new();
        }
        let root = self.compiled.syntax().root();
        let item = root.children().take_while(|item| item.span().start <= offset).last();
        // After the `@` of a formula come the local processes and indexes of any process.
        let is_at = |token: &Token| token.kind() == Kind::At;
        let follows_at = before
            .as_ref()
            .is_some_and(|it| is_at(it) || it.prev_token().as_ref().is_some_and(is_at));
        let scopes = match item {
            Some(item) if follows_at && matches!(item.kind(), Kind::Assert | Kind::Function) => {
                let items =
                    self.compiled.whole_syntax().children().flat_map(|file| file.children());
                items.filter(|item| item.kind() == Kind::Process).collect()
            }
            item => Vec::from_iter(item),
        };
        // The word that is being typed is not its own completion.
        let is_other = |token: &Token| Some(token) != before.as_ref();
        let word =
            |token: Token, kind, detail| Completion { word: token.text().to_owned(), kind, detail };

        let is_binder = |token: &Token| {
            let holder = token.parent().map(|parent| parent.kind());
            matches!(
                (token.kind(), holder),
                (Kind::Lower, Some(Kind::Index))
                    | (Kind::Upper | Kind::Lower, Some(Kind::Parameter))
            )
        };
        let binders = scopes.iter().flat_map(tokens).filter(is_binder).filter(is_other);
        let binders =
            binders.map(|name| word(name, CompletionKind::Variable, "a variable or parameter"));
        let defined = self.compiled.definitions().iter();
        let defined =
            defined.filter(|it| before.as_ref().is_none_or(|typed| typed.span() != it.span));
        let defined = defined.map(|it| Completion {
            word: it.name.clone(),
            kind: kind_of(it.kind),
            detail: it.kind.noun(),
        });
        let locals =
            scopes.iter().flat_map(local_definitions).map(|(name, _)| name).filter(is_other);
        let locals = locals.map(|name| word(name, CompletionKind::LocalProcess, "a local process"));
        let actions = tokens(&root).filter(is_action).filter(is_other);
        let actions = actions.map(|name| word(name, CompletionKind::Action, "an action"));
        let built_in = KEYWORDS.iter().chain(&CONTEXTUAL_WORDS).chain(&["STOP", "END", "ERROR"]);
        let built_in = built_in.map(|&name| Completion {
            word: name.to_owned(),
            kind: CompletionKind::Keyword,
            detail: "a keyword",
        });

        let all = binders.chain(defined).chain(locals).chain(actions).chain(built_in);
        all.unique_by(|it| it.word.clone()).collect()
    }
}

fn kind_of(kind: DefinitionKind) -> CompletionKind {
    use DefinitionKind::*;
    match kind {
        Constant => CompletionKind::Constant,
        Range | Set | Menu => CompletionKind::Set,
        Process | Import | Constraint | Function => CompletionKind::Process,
        Composite | Animation => CompletionKind::Composite,
        Assert | Assumption | Fairness | Progress | Fluent => CompletionKind::Property,
    }
}
