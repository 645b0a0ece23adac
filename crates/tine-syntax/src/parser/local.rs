//! The right side of a process's definition: choices, conditions and sequences.

use super::declaration::needs_capital;
use super::{Parsed, Parser, Stuck};
use crate::Kind::*;
use crate::{Diagnostic, Span, codes};

impl Parser<'_> {
    /// The right side of a definition.
    pub(super) fn whole_local(&mut self) -> Parsed {
        let start = self.span();
        if self.at_branch() && !(self.at(Upper) && self.peek(1) != Arrow) {
            self.branch()?;
            while self.eat(Bar) {
                self.branch()?;
            }
            if !self.at(CloseRound) {
                self.needs_brackets(&start, "a process's actions must be in round brackets");
                return Ok(());
            }
            let fault =
                Diagnostic::error(codes::MISSING_BRACKETS, self.span(), "this `)` closes nothing");
            self.report(fault.repair("open it", [(start.start..start.start, "(")]));
            self.bump();
            return Ok(());
        }
        self.local()?;
        while self.at(Bar) && self.previous().kind == CloseRound && !self.starts_head(1) {
            self.branch_outside()?;
        }
        Ok(())
    }

    /// `(a -> P) | (b -> P)`, or `(a -> P) | b -> P)`.
    fn branch_outside(&mut self) -> Parsed {
        let message = "`|` must be inside the brackets of a choice";
        let fault = Diagnostic::error(codes::EXTRA_BRACKETS, self.span(), message);
        let mut edits = vec![(self.previous().span.clone(), "")];
        self.bump();
        let bracketed = self.at(OpenRound);
        if bracketed {
            edits.push((self.span(), ""));
            self.local()?;
        } else {
            self.branch()?;
            while self.eat(Bar) {
                self.branch()?;
            }
            if !self.eat(CloseRound) {
                edits.push((self.gap(), ")"));
            }
        }
        self.report(fault.repair("put all the branches in one pair of brackets", edits));
        Ok(())
    }

    pub(super) fn local(&mut self) -> Parsed {
        match self.kind() {
            IfWord => self.conditional(Self::local),
            OpenRound => self.nested(Choice, Self::choice),
            Upper if !self.at_definition() => {
                self.open_ifs = 0;
                self.sequence()
            }
            _ => Err(self.expected("a process: a name, `(` or `if`")),
        }
    }

    pub(super) fn conditional(&mut self, side: fn(&mut Self) -> Parsed) -> Parsed {
        self.nested(If, |parser| {
            loop {
                parser.bump();
                parser.condition()?;
                if !parser.eat(ThenWord) {
                    let gap = parser.gap();
                    let goes_on = matches!(parser.kind(), OpenRound | Upper);
                    let stuck = parser.expected_with("`then`", |fault| {
                        if goes_on { fault.repair("add it", [(gap, " then")]) } else { fault }
                    });
                    if !goes_on {
                        return Err(stuck);
                    }
                }
                side(parser)?;
                if !parser.eat(ElseWord) {
                    parser.open_ifs += 1;
                    return Ok(());
                }
                if !parser.at(IfWord) {
                    return side(parser);
                }
            }
        })
    }

    fn choice(&mut self) -> Parsed {
        let open = self.span();
        self.bump();
        let wraps_local = matches!(self.kind(), OpenRound | IfWord)
            || (self.at(Upper) && !self.at_label() && self.peek(1) != Arrow);
        if wraps_local && !self.at_keyword_as_action() {
            return self.bracketed_local(open);
        }
        loop {
            let first = self.next;
            let mut parsed = self.branch();
            if parsed.is_ok() && !self.at(Bar) && !self.at(CloseRound) {
                parsed = self.after_branch(open.clone());
                if parsed.is_ok() {
                    continue;
                }
            }
            if parsed.is_err() {
                if self.at(Dot) && self.starts_definition(1) {
                    return parsed;
                }
                self.resume_list(first, Bar)?;
            }
            if self.at(Bar) && self.peek(1) == CloseRound {
                self.extra("a choice does not end with `|`");
            }
            if !self.eat(Bar) {
                self.open_ifs = 0;
                return self.close(open, "`|` or ");
            }
        }
    }

    /// Something other than `|` or `)` follows a branch. Succeeds if another branch does.
    fn after_branch(&mut self, open: Span) -> Parsed {
        let separates = matches!(self.kind(), Bars | Comma) && !self.at_any_definition();
        if separates && matches!(self.peek(1), Lower | WhenWord | OpenCurly | OpenSquare) {
            self.wrong_symbol(1, "|", "the branches of a choice are separated by one `|`");
            Ok(())
        } else if matches!(self.kind(), Lower | WhenWord | OpenCurly) && !self.starts_head(0) {
            let message = "`|` is missing before this branch";
            let fault = Diagnostic::error(codes::MISSING_BARS, self.span(), message);
            self.report(fault.repair("add it", [(self.here(), "| ")]));
            Ok(())
        } else if self.at(Arrow) {
            let help = "nothing follows a process; to run one and then go on, let it reach END \
                and write `FIRST; REST`";
            Err(self.expected_with("`|` or `)`", |fault| fault.help(help)))
        } else if self.at(Bars) && separates {
            let help = "`||` belongs in a composite: `||BOTH = (P || Q).`";
            Err(self.expected_with("`|` or `)`", |fault| fault.help(help)))
        } else {
            self.close(open, "`|` or ").and(Err(Stuck))
        }
    }

    /// `(P)`, `((a -> P))` or `(if ...)`, after the opening bracket.
    fn bracketed_local(&mut self, open: Span) -> Parsed {
        let (first, inner) = (self.next, self.span());
        let parsed = self.local();
        if parsed.is_ok() && self.at(CloseRound) {
            let message = "round brackets hold a choice, which begins with an action";
            let fault = Diagnostic::error(codes::EXTRA_BRACKETS, open.clone(), message);
            // Without the brackets, an `else` after them would go with an `if` within them.
            let after = (1..).map(|ahead| self.peek(ahead)).find(|&kind| kind != CloseRound);
            let closed =
                if after == Some(ElseWord) { std::mem::take(&mut self.open_ifs) } else { 0 };
            let title = match closed {
                0 => "remove them",
                _ => "remove them, and give the inner `if` its own `else`",
            };
            let closer =
                " else STOP".repeat(closed) + if closed > 0 && self.touches(1) { " " } else { "" };
            self.report(fault.repair(title, [(open, ""), (self.span(), &closer)]));
            self.bump();
            return Ok(());
        }
        if parsed.is_ok() {
            let help = match (self.kind(), self.words[first].kind) {
                (Bars, _) => "`||` belongs in a composite: `||BOTH = (P || Q).`",
                (_, OpenRound) => "branches have no brackets of their own: `(a -> P | b -> Q)`",
                (_, IfWord) => "a branch is guarded with `when`: `(when (i > 0) a -> P | b -> Q)`",
                _ => "each branch begins with an action, in lower case: `(a -> P | b -> Q)`",
            };
            let message = format!("expected an action, found `{}`", self.slice(inner.clone()));
            self.report(Diagnostic::error(codes::UNEXPECTED_TOKEN, inner, message).help(help));
        }
        self.resume_list(first, CloseRound)?;
        self.close(open, "")
    }

    fn at_branch(&self) -> bool {
        self.at(WhenWord) || self.at_action()
    }

    /// Whether an action comes next, even a faulty one, and not a process.
    fn at_action(&self) -> bool {
        self.at_label()
            || self.at_keyword_as_action()
            || (self.at(Upper) && self.peek(1) == Arrow && !self.at_process_name())
    }

    fn at_process_name(&self) -> bool {
        let name = self.spelling();
        matches!(name, "STOP" | "END" | "ERROR") || self.all_processes.contains(name)
    }

    fn branch(&mut self) -> Parsed {
        self.node(Branch, |parser| {
            if parser.at(WhenWord) && !parser.at_keyword_as_action() {
                parser.node(Guard, |parser| {
                    parser.bump();
                    parser.guard_depth = Some(parser.depth);
                    let parsed = parser.condition();
                    parser.guard_depth = None;
                    parsed
                })?;
                if parser.at(Arrow) && parser.peek(1) == Lower {
                    parser.extra("no arrow comes between a guard and its action");
                }
            }
            if parser.at(Upper) && !parser.at_action() {
                let help = "each branch begins with an action, in lower case: `(a -> P | b -> Q)`";
                return Err(parser.expected_with("an action", |fault| fault.help(help)));
            }
            loop {
                let action = parser.span();
                parser.label()?;
                if !parser.arrow(action)? {
                    return Ok(());
                }
                if parser.at(WhenWord) && !parser.at_keyword_as_action() {
                    let help = "a guard begins a branch, so open a new choice: \
                        `a -> (when (i > 0) b -> P)`";
                    return Err(parser.expected_with("an action or a process", |f| f.help(help)));
                }
                if parser.at_weighted() {
                    return parser.weighted();
                }
                if !parser.at_action() {
                    return match parser.kind() {
                        IfWord | OpenRound | Upper => parser.local(),
                        _ => Err(parser.expected("an action or a process")),
                    };
                }
            }
        })
    }

    /// The arrow after the action that began at `action`. False if the branch ends without one.
    fn arrow(&mut self, action: Span) -> Parsed<bool> {
        const MESSAGE: &str = "an arrow is written `->`";
        match (self.kind(), self.peek(1)) {
            (Arrow, Arrow) => {
                self.bump();
                self.extra("there are two arrows here");
            }
            (Arrow, _) => self.bump(),
            (Minus | Equals, Greater) | (Minus, Arrow) => self.wrong_symbol(2, "->", MESSAGE),
            (Minus | Greater, _) => self.wrong_symbol(1, "->", MESSAGE),
            (Bar | CloseRound, _) => {
                let span = self.since(&action);
                if self.has_reported(&needs_capital(self.slice(action))) {
                    self.mark_fault();
                    return Ok(false);
                }
                let message = "this branch ends in an action, but must end in a process";
                let capitals = self.slice(span.clone()).to_uppercase();
                let follows_arrow = self.next >= 2 && self.words[self.next - 2].kind == Arrow;
                let is_process = matches!(&*capitals, "STOP" | "END" | "ERROR")
                    || self.all_processes.contains(&*capitals);
                let fault = Diagnostic::error(codes::MISSING_ARROW, span, message)
                    .help("a process's name starts with a capital letter");
                self.report(match follows_arrow && is_process {
                    true => fault.replace(format!("write `{capitals}`"), &capitals),
                    false => fault.repair("say what comes next", [(self.gap(), " -> STOP")]),
                });
                return Ok(false);
            }
            (OpenRound, Lower | Integer | Upper) if self.touches(0) && self.peek(2) != Arrow => {
                let help = "an action's index goes in square brackets: `put[1]`";
                return Err(self.expected_with("`->`", |fault| fault.help(help)));
            }
            (Question, _) => {
                let help = "an input binds a variable in an index: `in[x:R]`";
                return Err(self.expected_with("`->`", |fault| fault.help(help)));
            }
            (Upper | Lower | OpenRound | IfWord, _) if !self.at_definition() => {
                let message = "`->` is missing after this action";
                let fault = Diagnostic::error(codes::MISSING_ARROW, self.since(&action), message);
                self.report(fault.repair("add it", [(self.gap(), " ->")]));
            }
            _ => return Err(self.expected("`->`")),
        }
        Ok(true)
    }

    /// `A; B(2); L[1]`, or the local reference alone.
    fn sequence(&mut self) -> Parsed {
        if !self.at_step() {
            return self.local_reference();
        }
        self.node(Sequence, |parser| {
            while parser.at_step() {
                let start = parser.span();
                parser.reference()?;
                if !parser.eat(Semicolon) {
                    parser.arguments_on_local(&start);
                    return Ok(());
                }
            }
            if !parser.at(Upper) {
                let help = "give what follows a name: `P = A; REST, REST = (b -> P).`";
                return Err(parser.expected_with("a process's name", |fault| fault.help(help)));
            }
            parser.local_reference()
        })
    }

    fn at_step(&self) -> bool {
        self.at(Upper)
            && (self.peek(1) == OpenRound
                || (self.peek(1) == Semicolon && !self.starts_definition(2)))
    }

    fn arguments_on_local(&mut self, name: &Span) {
        let (whole, name) = (self.since(name), self.slice(name.clone()));
        let message = format!("`{name}` has arguments, so `;` and another process must follow it");
        let help = format!(
            "to go back to the start of this process write `{name}`; a local process takes \
            an index, `{name}[1]`; to run `{name}` as a step, add `; END`"
        );
        self.report(Diagnostic::error(codes::ARGUMENTS_ON_LOCAL, whole, message).help(help));
    }

    fn local_reference(&mut self) -> Parsed {
        self.node(LocalReference, |parser| {
            parser.bump();
            if parser.at_updates() {
                return parser.updates();
            }
            while parser.at(OpenSquare) {
                parser.node(Index, |parser| {
                    let open = parser.span();
                    parser.bump();
                    parser.expression()?;
                    if matches!(parser.kind(), Colon | Dots) {
                        let help = "a branch leads to one process; bind the variable in the \
                            action instead: `a[i:0..3] -> P[i]`";
                        return Err(parser.expected_with("`]`", |fault| fault.help(help)));
                    }
                    parser.close_index(open)
                })?;
            }
            Ok(())
        })
    }
}
