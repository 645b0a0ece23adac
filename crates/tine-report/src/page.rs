//! Lines of text for a terminal, and the formats of counts and lists that all reports share.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    On,
    Off,
}

/// A style of text. It only repeats what the words say, so nothing is lost without colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Bad,
    Doubtful,
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Tone::Plain => Style::new(),
            Tone::Strong => Style::new().bold(),
            Tone::Faint => Style::new().dimmed(),
            Tone::Good => AnsiColor::Green.on_default().bold(),
            Tone::Bad => AnsiColor::Red.on_default().bold(),
            Tone::Doubtful => AnsiColor::Yellow.on_default().bold(),
        }
    }
}

pub struct Page {
    text: String,
    colour: Colour,
}

impl Page {
    pub fn new(colour: Colour) -> Page {
        Page { text: String::new(), colour }
    }

    /// Adds to the current line. Control characters are escaped, so that a label or a file name
    /// cannot send escape sequences to the terminal.
    pub fn put(&mut self, tone: Tone, text: impl AsRef<str>) -> &mut Page {
        let style = if self.colour == Colour::On { tone.style() } else { Style::new() };
        let _ = write!(self.text, "{style}");
        for character in text.as_ref().chars() {
            match character.is_control() {
                true => self.text.extend(character.escape_default()),
                false => self.text.push(character),
            }
        }
        let _ = write!(self.text, "{style:#}");
        self
    }

    pub fn end_line(&mut self) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.put(Tone::Plain, text).end_line();
    }

    /// Rows in columns, two spaces apart.
    pub fn table<const COLUMNS: usize>(&mut self, indent: usize, rows: &[[String; COLUMNS]]) {
        let width =
            |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: [usize; COLUMNS] = std::array::from_fn(width);
        for row in rows {
            let cells = row.iter().zip(widths).filter(|&(_, width)| width > 0);
            let cells =
                cells.map(|(cell, width)| cell.clone() + &" ".repeat(width - cell.chars().count()));
            self.line(format!("{:indent$}{}", "", cells.format("  ")));
        }
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// A decimal count for reading: `7,975,749`, or `about 3.2e766`.
pub(crate) fn grouped(digits: &str) -> String {
    if digits.len() > 21 {
        let leading = digits.bytes().take(3).fold(0, |sum, it| sum * 10 + usize::from(it - b'0'));
        let (tenths, exponent) = match (leading + 5) / 10 {
            100 => (10, digits.len()),
            tenths => (tenths, digits.len() - 1),
        };
        return format!("about {}.{}e{exponent}", tenths / 10, tenths % 10);
    }
    digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
}

/// `1 step`, `1,200 steps`.
pub fn counted(count: impl ToString, noun: &str) -> String {
    let digits = count.to_string();
    format!("{} {noun}{}", grouped(&digits), if digits == "1" { "" } else { "s" })
}

/// `a, b and 7 more`.
pub fn listed<T: AsRef<str>>(items: &[T], max: usize) -> String {
    let shown = if items.len() > max + 1 { max } else { items.len() };
    let text = items[..shown].iter().map(AsRef::as_ref).join(", ");
    match items.len() - shown {
        0 => text,
        more => format!("{text} and {} more", grouped(&more.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_and_lists_read_well() {
        assert_eq!(counted(1, "step"), "1 step");
        assert_eq!(counted(7_975_749, "state"), "7,975,749 states");
        assert_eq!(grouped(&format!("32{}", "0".repeat(765))), "about 3.2e766");
        assert_eq!(grouped(&format!("1798{}", "0".repeat(39))), "about 1.8e42");
        assert_eq!(grouped(&format!("996{}", "0".repeat(40))), "about 1.0e43");
        assert_eq!(listed(&["a", "b", "c"], 2), "a, b, c");
        assert_eq!(listed(&["a", "b", "c", "d"], 2), "a, b and 2 more");
    }

    #[test]
    fn control_characters_are_escaped() {
        let mut page = Page::new(Colour::Off);
        page.line("a\u{1b}[2Jb");
        assert_eq!(page.finish(), "a\\u{1b}[2Jb\n");
    }
}
