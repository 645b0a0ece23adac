//! From bytes to lines and back. LF, CRLF and a bare CR each end a line.

use crate::Span;

/// Both count from 1. A column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug)]
pub struct LineIndex {
    /// Each line, without its ending. There is at least one.
    lines: Vec<Span>,
}

impl LineIndex {
    pub fn new(text: &str) -> LineIndex {
        let mut lines = Vec::new();
        let mut start = if text.starts_with('\u{feff}') { 3 } else { 0 };
        for (at, _) in text.match_indices(['\n', '\r']) {
            if at >= start {
                lines.push(start as u32..at as u32);
                start = at + if text[at..].starts_with("\r\n") { 2 } else { 1 };
            }
        }
        lines.push(start as u32..text.len() as u32);
        LineIndex { lines }
    }

    pub fn line_count(&self) -> u32 {
        self.lines.len() as u32
    }

    /// The line of a byte, from 1.
    pub fn line(&self, offset: u32) -> u32 {
        self.lines.partition_point(|line| line.start <= offset).max(1) as u32
    }

    /// The bytes of a line, without its ending. Lines count from 1.
    pub fn line_span(&self, line: u32) -> Option<Span> {
        self.lines.get((line as usize).checked_sub(1)?).cloned()
    }

    /// `text` is what the index was made from.
    pub fn position(&self, text: &str, offset: u32) -> Position {
        let line = self.line(offset);
        let start = self.lines[line as usize - 1].start;
        let before = text.get(start as usize..offset as usize).unwrap_or("");
        Position { line, column: before.chars().count() as u32 + 1 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_ending_ends_one_line() {
        let text = "\u{feff}a\nb\r\né c\rd";
        let index = LineIndex::new(text);
        let at = |letter| {
            let Position { line, column } = index.position(text, text.find(letter).unwrap() as u32);
            (line, column)
        };
        assert_eq!([at('a'), at('b'), at('c'), at('d')], [(1, 1), (2, 1), (3, 3), (4, 1)]);
        assert_eq!(index.line_span(2), Some(5..6));
        assert_eq!(index.line_count(), 4);
    }
}
