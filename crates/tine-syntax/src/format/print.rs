//! Choosing the line breaks of a layout, and writing it with its comments.

use super::layout::{Break, Layout, Piece};
use crate::{Kind, Span};

const WIDTH: usize = 100;

struct Printer<'a> {
    text: &'a str,
    ending: &'a str,
    out: String,
    column: usize,
}

pub(super) fn print(text: &str, layout: &Layout, ending: &str) -> String {
    let mut printer = Printer { text, ending, out: String::new(), column: 0 };
    let pieces = &layout.pieces;
    // For each piece, the width on one line of all before it, and how many of those must break.
    let mut sums = vec![(0, 0)];
    for piece in pieces {
        let (width, forced) = sums[sums.len() - 1];
        sums.push((
            width + printer.flat_width(piece),
            forced + usize::from(printer.must_break(piece)),
        ));
    }
    // The next place at which a line could end, from each piece on.
    let mut next_stop = vec![pieces.len(); pieces.len() + 1];
    for (at, piece) in pieces.iter().enumerate().rev() {
        let stops = matches!(piece.gap.breaks, Break::Fill | Break::Group(_) | Break::Always);
        next_stop[at] = if stops { at } else { next_stop[at + 1] };
    }
    let mut broken: Vec<bool> = Vec::new();
    let mut flat_until = 0;
    for (at, piece) in pieces.iter().enumerate() {
        let fits = |end: usize| printer.column + sums[end].0 - sums[at].0 <= WIDTH;
        while let Some(group) = layout.groups.get(broken.len()).filter(|group| group.start == at) {
            let is_flat =
                at < flat_until || (sums[group.end].1 == sums[at].1 && fits(next_stop[group.end]));
            broken.push(!is_flat);
            if is_flat {
                flat_until = flat_until.max(group.end);
            }
        }
        let breaks = match piece.gap.breaks {
            Break::Group(group) => broken[group],
            Break::Fill if at >= flat_until && printer.column > piece.gap.indent => {
                printer.must_break(piece) || !fits(next_stop[at + 1])
            }
            _ => printer.must_break(piece),
        };
        // In a broken group the alternatives line up, whatever the width of what leads them.
        let aligns = matches!(piece.gap.breaks, Break::Lead(group) if broken[group]);
        printer.piece(piece, breaks, aligns);
    }
    printer.out
}

fn line_ends(text: &str) -> usize {
    text.matches(['\n', '\r']).count() - text.matches("\r\n").count()
}

impl<'a> Printer<'a> {
    fn slice(&self, span: &Span) -> &'a str {
        &self.text[span.start as usize..span.end as usize]
    }

    fn flat_width(&self, piece: &Piece) -> usize {
        usize::from(piece.gap.spaced) + self.slice(&piece.token).chars().count()
    }

    fn must_break(&self, piece: &Piece) -> bool {
        let has_line_end = piece.trivia.iter().any(|(_, span)| line_ends(self.slice(span)) > 0);
        match piece.gap.breaks {
            Break::Always => true,
            Break::Never | Break::Lead(_) => {
                has_line_end && piece.trivia.iter().any(|it| it.0.is_comment())
            }
            _ => has_line_end,
        }
    }

    fn write(&mut self, text: &str) {
        self.out.push_str(text);
        self.column = match text.rfind(['\n', '\r']) {
            Some(end) => text[end + 1..].chars().count(),
            None => self.column + text.chars().count(),
        };
    }

    fn start_line(&mut self, indent: usize, after_blank: bool) {
        if !self.out.is_empty() {
            self.write(&self.ending.repeat(1 + usize::from(after_blank)));
        }
        self.write(&" ".repeat(indent));
    }

    fn piece(&mut self, piece: &Piece, mut breaks: bool, aligns: bool) {
        let (indent, is_last) = (piece.gap.indent, piece.token.is_empty());
        let keeps_blank = matches!(piece.gap.breaks, Break::Always | Break::Group(_));
        let (mut ends, mut commented) = (0, false);
        for (kind, span) in &piece.trivia {
            let text = self.slice(span);
            if *kind == Kind::Space {
                ends += line_ends(text);
                continue;
            }
            if ends > 0 || self.out.is_empty() {
                self.start_line(indent, keeps_blank && ends > 1);
                breaks = false;
            } else {
                self.write(" ");
            }
            if *kind == Kind::BlockComment && !text[2..].ends_with("*/") {
                // It runs to the end of the text, so anything added would become part of it.
                return self.write(text);
            }
            self.write(text.trim_end());
            (ends, commented) = (0, true);
        }
        if is_last {
            self.start_line(0, false);
        } else if breaks || commented && ends > 0 {
            self.start_line(indent, keeps_blank && ends > 1);
        } else if aligns && !commented {
            self.write(&" ".repeat(indent.saturating_sub(self.column).clamp(1, 2)));
        } else if piece.gap.spaced || commented {
            self.write(" ");
        }
        self.write(self.slice(&piece.token));
    }
}
