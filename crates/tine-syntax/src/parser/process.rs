//! Primitive processes, and what they share with composites.

use super::declaration::needs_capital;
use super::{Parsed, Parser, Stuck};
use crate::Kind::{self, *};
use crate::{Diagnostic, Span, codes};

impl Parser<'_> {
    /// A process or a composite.
    pub(super) fn behaviour(&mut self) -> Parsed {
        let modifiers = (0..).take_while(|&ahead| self.peek(ahead).is_modifier()).count();
        let has_bars = matches!(self.peek(modifiers), Bars | Bar);
        let name = self.word(modifiers).span.clone();
        if has_bars && self.fits_better(modifiers + 1, Self::lone_choice, Self::body) {
            let message = "this is a process with actions, but `||` begins a composite";
            let fault = Diagnostic::error(codes::EXTRA_TOKEN, name, message);
            self.node(Process, |parser| {
                parser.modifiers();
                parser.report(fault.replace("remove it", ""));
                parser.bump();
                parser.process()
            })
        } else if has_bars || self.fits_better(modifiers, Self::last_body, Self::lone_local) {
            self.node(Composite, Self::composite)
        } else {
            self.node(Process, Self::process)
        }
    }

    /// A composite's body, up to what may follow one.
    fn last_body(&mut self) -> Parsed {
        self.body()?;
        let ends = matches!(self.kind(), Dot | Bars | Backslash | At | ShiftLeft | ShiftRight);
        if ends || self.at_definition() { Ok(()) } else { Err(Stuck) }
    }

    fn lone_choice(&mut self) -> Parsed {
        if self.at(OpenRound) { self.lone_local() } else { Err(Stuck) }
    }

    /// A process that is not the first of a parallel list.
    fn lone_local(&mut self) -> Parsed {
        self.local()?;
        if self.at(Bars) && !self.at_definition() { Err(Stuck) } else { Ok(()) }
    }

    /// Whether, in the definition whose name is that far ahead, `other` parses the right side
    /// up to its end and `usual` does not.
    fn fits_better(
        &mut self,
        ahead: usize,
        other: fn(&mut Self) -> Parsed,
        usual: fn(&mut Self) -> Parsed,
    ) -> bool {
        let mut fits = |rule: fn(&mut Self) -> Parsed| {
            self.would_parse(|parser| {
                (0..=ahead).for_each(|_| parser.bump());
                if parser.at(OpenRound) {
                    parser.parameters()?;
                }
                parser.equals()?;
                rule(parser)
            })
        };
        fits(other) && !fits(usual)
    }

    pub(super) fn modifiers(&mut self) {
        const ORDER: [(Kind, &str); 4] = [
            (DeterministicWord, "deterministic"),
            (MinimalWord, "minimal"),
            (ComposeWord, "compose"),
            (PropertyWord, "property"),
        ];
        let start = self.span();
        let mut ranks = Vec::new();
        while let Some(rank) = ORDER.iter().position(|(kind, _)| self.at(*kind)) {
            ranks.push(rank);
            self.bump();
        }
        if !ranks.is_sorted_by(|a, b| a < b) {
            let present = (0..4).filter(|rank| ranks.contains(rank)).map(|rank| ORDER[rank].1);
            let sorted = present.collect::<Vec<_>>().join(" ");
            let message = "modifiers go in the order `deterministic minimal compose property`";
            let fault = Diagnostic::error(codes::MISPLACED_OPERATOR, self.since(&start), message);
            self.report(fault.replace("reorder them", sorted));
        }
    }

    fn process(&mut self) -> Parsed {
        self.modifiers();
        let mut parsed = self.node(Definition, Self::first_definition);
        loop {
            if parsed.is_err() {
                self.skip_until(Self::at_local_definition);
                if self.at_definition() && !self.at_indexed_head(0) {
                    return Ok(());
                }
            }
            if !self.another_definition() {
                let start = self.next;
                parsed = self.operators(&[Plus, Slash, Backslash]);
                if parsed.is_ok() && self.at_local_definition() && self.next > start {
                    let span = self.since(&self.words[start].span);
                    let message =
                        "operators come after the last local process, just before the `.`";
                    self.report(Diagnostic::error(codes::MISPLACED_OPERATOR, span, message));
                    continue;
                }
                parsed = parsed.and_then(|()| self.full_stop());
                match parsed {
                    Ok(()) => return Ok(()),
                    Err(Stuck) => continue,
                }
            }
            parsed = self.node(Definition, Self::local_definition);
        }
    }

    /// Only a local process can have an index.
    fn at_indexed_head(&self, ahead: usize) -> bool {
        self.peek(ahead) == Upper && self.peek(ahead + 1) == OpenSquare && self.starts_head(ahead)
    }

    /// Whether `name` is referred to, but not yet defined, in the process being parsed.
    fn awaits(&self, name: &str) -> bool {
        let before = self.words[..self.next].iter().rev().take(10_000);
        let mut mentioned = false;
        let mut later = End;
        for word in before {
            if word.kind == Dot && later == Upper {
                break;
            }
            if word.kind == Upper && self.slice(word.span.clone()) == name {
                if later == Equals {
                    return false;
                }
                mentioned |= later != Semicolon;
            }
            later = word.kind;
        }
        mentioned
    }

    /// Passes the comma before a local definition, or what was meant for one.
    fn another_definition(&mut self) -> bool {
        match self.kind() {
            Comma if self.starts_definition(1) && self.peek(1) != Upper => {
                return false;
            }
            Comma => self.bump(),
            Dot if self.at_indexed_head(1)
                && self.awaits(self.slice(self.word(1).span.clone())) =>
            {
                self.slip(1, ",", "a local process follows, so the process does not end here");
            }
            Semicolon
                if self.starts_head(1) && self.awaits(self.slice(self.word(1).span.clone())) =>
            {
                self.slip(1, ",", "local processes are separated by commas");
            }
            Upper
                if self.starts_head(0)
                    && (self.at_indexed_head(0) || self.awaits(self.spelling())) =>
            {
                let message =
                    format!("a comma is missing before the local process `{}`", self.spelling());
                let fault =
                    Diagnostic::error(codes::MISSING_COMMA, self.previous().span.clone(), message);
                self.report(fault.repair("add it", [(self.gap(), ",")]));
            }
            _ => return false,
        }
        true
    }

    /// The operators after a body, each at most once and in this order. `\` stands for `@` too, and
    /// `<<` for `>>`.
    pub(super) fn operators(&mut self, order: &[Kind]) -> Parsed {
        let mut allowed = order;
        loop {
            let (class, kind) = match self.kind() {
                Plus => (Plus, Extension),
                Slash => (Slash, Relabelling),
                Backslash | At => (Backslash, Hiding),
                ShiftLeft | ShiftRight => (ShiftLeft, Priority),
                _ => return Ok(()),
            };
            match allowed.iter().position(|&each| each == class) {
                Some(at) => allowed = &allowed[at + 1..],
                None => self.misplaced_operator(order, class),
            }
            if kind == Relabelling { self.relabelling()? } else { self.set_operator(kind)? }
        }
    }

    fn misplaced_operator(&mut self, order: &[Kind], class: Kind) {
        let help = match (order.contains(&Plus), class) {
            (true, ShiftLeft) => "only a composite has priority: `||C = (P) << {a}.`",
            (true, _) => {
                "a process ends with `+{...}`, then `/{...}`, then `\\{...}` or `@{...}`, each at most once"
            }
            (false, Plus) => "only a primitive process can extend its alphabet",
            (false, _) => {
                "a composite ends with `/{...}`, then `<<` or `>>`, then `\\{...}` or `@{...}`, each at most once"
            }
        };
        let message = format!("`{}` cannot come here", self.spelling());
        self.report(Diagnostic::error(codes::MISPLACED_OPERATOR, self.span(), message).help(help));
    }

    pub(super) fn full_stop(&mut self) -> Parsed {
        while self.at(CloseRound) && matches!(self.peek(1), Dot | Comma | CloseRound) {
            self.extra("this `)` closes nothing");
            if self.at(Comma) {
                return Err(Stuck);
            }
        }
        let ends_anyway = self.starts_definition(1) || self.starts_head(1);
        match self.kind() {
            Dot => self.bump(),
            Comma | Semicolon | Dots if ends_anyway => {
                self.slip(1, ".", "a definition ends with a full stop");
            }
            _ if self.at_definition() || self.starts_head(0) => {
                let message = "this definition does not end with a full stop";
                let fault =
                    Diagnostic::error(codes::MISSING_DOT, self.previous().span.clone(), message);
                self.report(fault.repair("add it", [(self.gap(), ".")]));
            }
            _ => return Err(self.expected("`.`")),
        }
        Ok(())
    }

    fn first_definition(&mut self) -> Parsed {
        let name = self.name("a modifier")?;
        if self.at(OpenSquare) {
            let start = self.span();
            self.indexes()?;
            let help = format!(
                "begin with the state to start in, as in `{name} = {name}[0],`; \
                or use a parameter: `{name}(N=0) = ...`"
            );
            let message = "the first definition of a process cannot have an index";
            let fault = Diagnostic::error(codes::UNEXPECTED_TOKEN, self.since(&start), message);
            self.report(fault.help(help));
        }
        if self.at(OpenRound) {
            self.parameters()?;
        }
        self.equals()?;
        self.whole_local()
    }

    fn local_definition(&mut self) -> Parsed {
        if self.at(Lower) && !self.starts_head(0) {
            let help = "after a comma comes `NAME = ...`; \
                another branch goes inside the brackets, after `|`";
            return Err(self.expected_with("a local process", |fault| fault.help(help)));
        }
        self.name("`,`")?;
        match self.kind() {
            Dot | OpenSquare => self.node(Label, Self::further_parts)?,
            OpenRound if self.peek(2) == Equals => {
                let message = "a local process cannot have parameters";
                let help = "give it an index, as in `Q[i:0..3] = ...`; \
                    or end the process before it with `.`, not `,`";
                let fault = Diagnostic::error(codes::ARGUMENTS_ON_LOCAL, self.span(), message);
                self.report(fault.help(help));
                self.parameters()?;
            }
            _ => {}
        }
        // `Q@ = ...` marks an accepting state.
        self.eat(At);
        self.equals()?;
        self.whole_local()
    }

    /// The right side of a definition.
    fn whole_local(&mut self) -> Parsed {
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
            Upper if !self.at_definition() => self.sequence(),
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
                return self.close(open, "`|` or ");
            }
        }
    }

    /// Something other than `|` or `)` follows a branch. Succeeds if another branch does.
    fn after_branch(&mut self, open: Span) -> Parsed {
        let separates = matches!(self.kind(), Bars | Comma) && !self.at_any_definition();
        if separates && matches!(self.peek(1), Lower | WhenWord | OpenCurly | OpenSquare) {
            self.slip(1, "|", "the branches of a choice are separated by one `|`");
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
            self.report(fault.repair("remove them", [(open, ""), (self.span(), "")]));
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
                    parser.condition()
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
            (Minus | Equals, Greater) | (Minus, Arrow) => self.slip(2, "->", MESSAGE),
            (Minus | Greater, _) => self.slip(1, "->", MESSAGE),
            (Bar | CloseRound, _) => {
                let span = self.since(&action);
                if self.has_said(&needs_capital(self.slice(action))) {
                    self.mark_fault();
                    return Ok(false);
                }
                let message = "this branch ends in an action, but must end in a process";
                let fault = Diagnostic::error(codes::MISSING_ARROW, span, message)
                    .help("a process's name starts with a capital letter")
                    .repair("say what comes next", [(self.gap(), " -> STOP")]);
                self.report(fault);
                return Ok(false);
            }
            (OpenRound, Lower | Integer | Upper) if self.touches(0) && self.peek(2) != Arrow => {
                let help = "an action's index goes in square brackets: `put[1]`";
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
