//! Recursive descent, with recovery.
//!
//! A mistake that people often make is reported and then parsed as what was meant. Any other makes
//! the parser [`Stuck`] until the next branch, component, local definition or definition. Chains
//! (of actions, operators, `else if`) are flat, so only brackets make a tree deep.

mod builder;
mod composite;
mod data;
mod declaration;
mod expression;
mod formula;
mod label;
mod local;
mod process;
mod recovery;
mod repairs;
mod state;
mod weights;

use std::collections::{HashMap, HashSet};

use rowan::{GreenNode, GreenToken, Language};

use self::builder::TreeBuilder;
use crate::lexer::{Lexeme, TOKENS_BETWEEN_POLLS, lex};
use crate::{Diagnostic, Fsp, Kind, Node, Span, codes, with_stack};

/// How deep brackets, conditions, quantifiers and unary temporal operators may nest.
const MAX_NESTING: usize = 256;
pub const MAX_BYTES: usize = 64 << 20;
const MAX_ERRORS: usize = 100;

#[derive(Clone, Debug)]
pub struct Parse {
    green: GreenNode,
    /// In the order of the text.
    pub diagnostics: Vec<Diagnostic>,
    pub declared: Declared,
}

impl Parse {
    pub fn root(&self) -> Node {
        Node::new_root(self.green.clone())
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// One tree over this text and then the others, as if they were laid end to end with a line
    /// break before each of the others. Its children are the files' own trees.
    pub fn joined<'a>(&self, others: impl IntoIterator<Item = &'a Parse>) -> Node {
        let line_break = GreenToken::new(Fsp::kind_to_raw(Kind::Space), "\n");
        let mut files = vec![self.green.clone().into()];
        for other in others {
            files.extend([line_break.clone().into(), other.green.clone().into()]);
        }
        Node::new_root(GreenNode::new(Fsp::kind_to_raw(Kind::File), files))
    }
}

/// The names that decide how what follows them is parsed.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    sets: HashSet<String>,
    ranges: HashSet<String>,
    arrays: HashSet<String>,
}

impl Declared {
    pub fn add(&mut self, more: &Declared) {
        self.sets.extend(more.sets.iter().cloned());
        self.ranges.extend(more.ranges.iter().cloned());
    }
}

/// Is given the file that an `include` names, the span of that name and the names declared so far,
/// and adds the file's own. It may be asked about one `include` again, at another span.
pub type Include<'a> = &'a mut dyn FnMut(&str, Span, &mut Declared);

/// What a user may type outside a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fragment {
    /// `DINERS(8)`.
    Reference,
    /// `phil[1..3].sitdown`, or `slot.1.put`.
    Label,
}

pub fn parse(text: &str) -> Parse {
    parse_including(text, &Declared::default(), &mut |_, _, _| {}, &|| false)
}

/// Parses a file that comes after the `declared` names. Now and then it asks whether it must stop,
/// and if so gives an empty tree.
pub fn parse_including(
    text: &str,
    declared: &Declared,
    include: Include,
    must_stop: &dyn Fn() -> bool,
) -> Parse {
    let mut parse_file =
        |text: &str| run(text, declared.clone(), false, must_stop, |parser| parser.file(include));
    let mut parse = parse_file(text);
    if parse.has_errors() {
        repairs::withdraw_failing(text, &mut parse, parse_file);
    }
    parse
}

/// The root has one child node, unless there are errors.
pub fn parse_fragment(fragment: Fragment, text: &str, declared: &Declared) -> Parse {
    run(text, declared.clone(), true, &|| false, |parser| {
        let parsed = match fragment {
            Fragment::Reference => parser.reference(),
            Fragment::Label => parser.label(),
        };
        if parsed.is_ok() && !parser.at(Kind::End) {
            parser.expected("nothing more");
        }
    })
}

fn run(
    text: &str,
    declared: Declared,
    typed: bool,
    must_stop: &dyn Fn() -> bool,
    rule: impl FnOnce(&mut Parser),
) -> Parse {
    if text.len() > MAX_BYTES {
        let message = format!("the model is larger than the limit of {} MiB", MAX_BYTES >> 20);
        let diagnostics = vec![Diagnostic::error(codes::TEXT_LIMIT, 0..0, message)];
        return Parse { green: empty_file(), diagnostics, declared };
    }
    let (lexemes, mut diagnostics) = lex(text, typed, MAX_ERRORS, must_stop);
    let mut parser = Parser::new(text, &lexemes, declared, typed, must_stop);
    rule(&mut parser);
    let is_whole =
        !parser.has_stopped && lexemes.last().map_or(0, |it| it.span.end as usize) == text.len();
    let Some(green) = is_whole.then(|| build(text, &lexemes, &parser.events, must_stop)).flatten()
    else {
        return Parse { green: empty_file(), diagnostics: Vec::new(), declared: parser.declared };
    };
    diagnostics.append(&mut parser.diagnostics);
    diagnostics.sort_by_key(|diagnostic| diagnostic.primary.span.start);
    // Warnings must not count towards the limit, which is an error.
    let mut warnings = 0;
    diagnostics.retain(|each| {
        warnings += usize::from(!each.is_error());
        each.is_error() || warnings <= MAX_ERRORS / 2
    });
    if let Some(span) = diagnostics.get(MAX_ERRORS).map(|dropped| dropped.primary.span.clone()) {
        let message = format!("there are more than {MAX_ERRORS} errors; the rest are not shown");
        diagnostics.truncate(MAX_ERRORS);
        diagnostics.push(Diagnostic::error(codes::TEXT_LIMIT, span, message));
    }
    Parse { green, diagnostics, declared: parser.declared }
}

#[derive(Clone, Copy, Debug)]
enum Event {
    Open(Kind),
    Token,
    /// A name that is a [`Kind::ContextualWord`] here.
    Word,
    Close,
    /// An empty [`Kind::Error`] node.
    Flaw,
}

fn empty_file() -> GreenNode {
    GreenNode::new(Fsp::kind_to_raw(Kind::File), [])
}

/// `None` if it had to stop.
fn build<'a>(
    text: &'a str,
    lexemes: &[Lexeme],
    events: &[Event],
    must_stop: &dyn Fn() -> bool,
) -> Option<GreenNode> {
    let mut builder = TreeBuilder::default();
    let add = |builder: &mut TreeBuilder<'a>, Lexeme { kind, span, .. }: &Lexeme| {
        builder.token(*kind, &text[span.start as usize..span.end as usize]);
    };
    let mut lexemes = lexemes.iter().peekable();
    builder.start_node(Kind::File);
    for (done, event) in (1usize..).zip(events) {
        if done.is_multiple_of(TOKENS_BETWEEN_POLLS) && must_stop() {
            return None;
        }
        if matches!(event, Event::Open(_) | Event::Token | Event::Word) {
            while let Some(trivia) = lexemes.next_if(|lexeme| lexeme.kind.is_trivia()) {
                add(&mut builder, trivia);
            }
        }
        match event {
            Event::Open(kind) => builder.start_node(*kind),
            Event::Token => lexemes.next().into_iter().for_each(|token| add(&mut builder, token)),
            Event::Word => lexemes.next().into_iter().for_each(|word| {
                add(&mut builder, &Lexeme { kind: Kind::ContextualWord, ..word.clone() })
            }),
            Event::Close => builder.finish_node(),
            Event::Flaw => {
                builder.start_node(Kind::Error);
                builder.finish_node();
            }
        }
    }
    lexemes.for_each(|lexeme| add(&mut builder, lexeme));
    builder.finish_node();
    Some(builder.finish())
}

/// The parser cannot go on from here, and has said why.
#[derive(Debug)]
struct Stuck;

type Parsed<T = ()> = Result<T, Stuck>;

/// A token that is not trivia.
struct Word {
    kind: Kind,
    span: Span,
    /// It, or a stray character just before it, has been reported.
    flawed: bool,
    starts_line: bool,
}

struct Parser<'a> {
    text: &'a str,
    /// Ends with [`Kind::End`].
    words: Vec<Word>,
    next: usize,
    events: Vec<Event>,
    diagnostics: Vec<Diagnostic>,
    /// How many faults have been met, reported or not.
    faults: usize,
    depth: usize,
    /// How many `if`s at the end of the last local process could still take an `else`.
    open_ifs: usize,
    /// The depth of the guard that is being parsed. An action follows it with nothing between.
    guard_depth: Option<usize>,
    /// It is in a formula or a `def`.
    may_read_state: bool,
    declared: Declared,
    /// Every set of the file, declared yet or not.
    all_sets: HashMap<&'a str, Span>,
    /// The names that stand before `=` with no keyword before them.
    all_processes: HashSet<&'a str>,
    /// The text was typed on a command line, where labels may be in dotted form.
    typed: bool,
    must_stop: &'a dyn Fn() -> bool,
    /// It has skipped to the end of the text.
    has_stopped: bool,
}

impl<'a> Parser<'a> {
    fn new(
        text: &'a str,
        lexemes: &[Lexeme],
        declared: Declared,
        typed: bool,
        must_stop: &'a dyn Fn() -> bool,
    ) -> Parser<'a> {
        let slice = |span: &Span| &text[span.start as usize..span.end as usize];
        let mut words = Vec::new();
        let (mut flawed, mut starts_line) = (false, true);
        for Lexeme { kind, span, flawed: faulty } in lexemes {
            flawed |= faulty;
            if kind.is_trivia() {
                starts_line |= slice(span).contains(['\n', '\r']);
            } else {
                words.push(Word { kind: *kind, span: span.clone(), flawed, starts_line });
                (flawed, starts_line) = (false, false);
            }
        }
        let end = words.last().map_or(0, |word| word.span.end);
        words.push(Word { kind: Kind::End, span: end..end, flawed: false, starts_line: true });
        let sets = words.windows(2).filter(|pair| pair[0].kind == Kind::SetWord);
        let all_sets = sets.map(|pair| (slice(&pair[1].span), pair[1].span.clone())).collect();
        let heads = words.iter().enumerate().filter(|&(at, word)| {
            let follows_keyword = at > 0 && words[at - 1].kind.is_keyword();
            word.kind == Kind::Upper && words[at + 1].kind == Kind::Equals && !follows_keyword
        });
        let all_processes = heads.map(|(_, word)| slice(&word.span)).collect();
        let (events, diagnostics) = (Vec::new(), Vec::new());
        let (next, faults, depth) = (0, 0, 0);
        Parser {
            open_ifs: 0,
            guard_depth: None,
            may_read_state: false,
            text,
            words,
            next,
            events,
            diagnostics,
            faults,
            depth,
            declared,
            all_sets,
            all_processes,
            typed,
            must_stop,
            has_stopped: false,
        }
    }

    fn word(&self, ahead: usize) -> &Word {
        &self.words[(self.next + ahead).min(self.words.len() - 1)]
    }

    fn peek(&self, ahead: usize) -> Kind {
        self.word(ahead).kind
    }

    fn kind(&self) -> Kind {
        self.peek(0)
    }

    fn at(&self, kind: Kind) -> bool {
        self.kind() == kind
    }

    fn span(&self) -> Span {
        self.word(0).span.clone()
    }

    fn slice(&self, span: Span) -> &'a str {
        &self.text[span.start as usize..span.end as usize]
    }

    fn spelling(&self) -> &'a str {
        self.slice(self.span())
    }

    fn previous(&self) -> &Word {
        &self.words[self.next.saturating_sub(1)]
    }

    /// The empty span just after the previous token.
    fn gap(&self) -> Span {
        self.previous().span.end..self.previous().span.end
    }

    /// The empty span just before the next token.
    fn here(&self) -> Span {
        self.span().start..self.span().start
    }

    /// From `start` to the end of the previous token.
    fn since(&self, start: &Span) -> Span {
        start.start..self.gap().end.max(start.start)
    }

    /// Whether the token that far ahead follows the one before it with no space between.
    fn touches(&self, ahead: usize) -> bool {
        let before = (self.next + ahead).checked_sub(1).and_then(|before| self.words.get(before));
        before.is_some_and(|before| before.span.end == self.word(ahead).span.start)
    }

    fn bump(&mut self) {
        self.bump_as(Event::Token);
    }

    fn bump_word(&mut self) {
        self.bump_as(Event::Word);
    }

    fn bump_as(&mut self, event: Event) {
        if !self.at(Kind::End) {
            self.events.push(event);
            if self.word(0).flawed {
                self.events.push(Event::Flaw);
            }
            self.next += 1;
            if self.next.is_multiple_of(TOKENS_BETWEEN_POLLS) && (self.must_stop)() {
                (self.next, self.has_stopped) = (self.words.len() - 1, true);
            }
        }
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        if found {
            self.bump();
        }
        found
    }

    fn expect(&mut self, kind: Kind, wanted: &str) -> Parsed {
        if self.eat(kind) { Ok(()) } else { Err(self.expected(wanted)) }
    }

    fn node<T>(&mut self, kind: Kind, rule: impl FnOnce(&mut Self) -> T) -> T {
        self.events.push(Event::Open(kind));
        let parsed = rule(self);
        self.events.push(Event::Close);
        parsed
    }

    /// A node that begins with what was parsed since there were `mark` events.
    fn node_from<T>(&mut self, mark: usize, kind: Kind, rule: impl FnOnce(&mut Self) -> T) -> T {
        self.events.insert(mark, Event::Open(kind));
        let parsed = rule(self);
        self.events.push(Event::Close);
        parsed
    }

    /// A node that may nest. Every recursion of the grammar passes through here.
    fn nested(&mut self, kind: Kind, rule: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        if self.depth == MAX_NESTING {
            let message = format!("this is nested deeper than the limit of {MAX_NESTING} levels");
            self.report(Diagnostic::error(codes::TEXT_LIMIT, self.span(), message));
            self.skip_until(|_| false);
            return Err(Stuck);
        }
        self.depth += 1;
        let parsed = with_stack(|| self.node(kind, rule));
        self.depth -= 1;
        parsed
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.mark_fault();
        let start = diagnostic.primary.span.start;
        let repeats = self.diagnostics.last().is_some_and(|last| last.primary.span.start == start);
        if !repeats && !self.has_too_many_errors() {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Reports a fault in a name, unless an earlier use of the name has had the same message.
    fn report_once(&mut self, diagnostic: Diagnostic) {
        if self.has_reported(&diagnostic.message) {
            self.mark_fault()
        } else {
            self.report(diagnostic)
        }
    }

    fn has_too_many_errors(&self) -> bool {
        self.diagnostics.len() > MAX_ERRORS
    }

    fn has_reported(&self, message: &str) -> bool {
        self.diagnostics.iter().any(|earlier| earlier.message == message)
    }

    fn mark_fault(&mut self) {
        self.faults += 1;
        self.events.push(Event::Flaw);
    }

    fn fail(&mut self, diagnostic: Diagnostic) -> Stuck {
        self.report(diagnostic);
        Stuck
    }

    /// Whether `rule` would parse what follows without a fault. Nothing is consumed.
    fn would_parse(&mut self, rule: impl FnOnce(&mut Self) -> Parsed) -> bool {
        let (next, events, faults) = (self.next, self.events.len(), self.faults);
        let reported = self.diagnostics.len();
        let clean = rule(self).is_ok() && self.faults == faults;
        (self.next, self.faults) = (next, faults);
        self.events.truncate(events);
        self.diagnostics.truncate(reported);
        clean
    }
}
