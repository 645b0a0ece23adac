//! Writing SVG. All text is monospaced, so its size is known without a font.

use std::fmt::{self, Display, Write};
use std::ops::Add;

use itertools::Itertools;

use crate::fold::{fold, wrap};

pub(super) const INK: &str = "#1f2933";
pub(super) const FAINT: &str = "#66727f";
pub(super) const RULED: &str = "#c5ccd3";
pub(super) const PAPER: &str = "#ffffff";
pub(super) const TINT: &str = "#e8f0fb";
pub(super) const ACCENT: &str = "#1a5fb4";
pub(super) const ALARM: &str = "#c01c28";
pub(super) const ALARM_TINT: &str = "#fde8e8";

pub(super) const LINE_HEIGHT: f64 = 15.0;
const FONT_SIZE: f64 = 12.0;
const MARGIN: f64 = 16.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
}

pub(super) fn point(x: f64, y: f64) -> Point {
    Point { x, y }
}

impl Add for Point {
    type Output = Point;

    fn add(self, other: Point) -> Point {
        point(self.x + other.x, self.y + other.y)
    }
}

impl Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1},{:.1}", self.x, self.y)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Size {
    pub width: f64,
    pub height: f64,
}

impl Size {
    /// Beyond ASCII a character may be twice as wide.
    pub fn of_text(lines: &[impl AsRef<str>]) -> Size {
        let cells = |line: &str| line.chars().map(|c| if c.is_ascii() { 1 } else { 2 }).sum();
        let widest: usize = lines.iter().map(|line| cells(line.as_ref())).max().unwrap_or(0);
        Size { width: widest as f64 * FONT_SIZE * 0.61, height: lines.len() as f64 * LINE_HEIGHT }
    }

    pub fn padded(self, across: f64, down: f64) -> Size {
        Size { width: self.width + 2.0 * across, height: self.height + 2.0 * down }
    }
}

/// Labels, folded, in a few short lines.
pub(super) fn label_lines<'a>(labels: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    const MOST_LINES: usize = 10;
    let mut lines = wrap(&fold(labels), 32);
    if lines.len() > MOST_LINES {
        lines.truncate(MOST_LINES - 1);
        lines.push("and more".into());
    }
    lines
}

/// Text for an element or an attribute. What XML forbids outright is replaced.
fn escaped(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        text.chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\n' => f.write_str("&#10;"),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => f.write_char('\u{fffd}'),
            _ => f.write_char(c),
        })
    })
}

#[derive(Clone, Copy)]
pub(super) struct Pen {
    pub colour: &'static str,
    pub width: f64,
    pub dashed: bool,
}

impl Pen {
    pub const PLAIN: Pen = Pen { colour: INK, width: 1.0, dashed: false };
}

impl Display for Pen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, r#"stroke="{}" stroke-width="{}""#, self.colour, self.width)?;
        f.write_str(if self.dashed { r#" stroke-dasharray="4 3""# } else { "" })
    }
}

#[derive(Default)]
pub(super) struct Svg {
    body: String,
}

impl Svg {
    fn add(&mut self, markup: fmt::Arguments) {
        writeln!(self.body, "{markup}").expect("a string takes any text");
    }

    /// A group with `data-` attributes, and a tooltip unless that is empty.
    pub fn group(
        &mut self,
        class: &str,
        data: &[(&str, &str)],
        tooltip: &str,
        contents: impl FnOnce(&mut Svg),
    ) {
        let data = data.iter().map(|(key, value)| format!(r#" data-{key}="{}""#, escaped(value)));
        self.add(format_args!(r#"<g class="{class}"{}>"#, data.format("")));
        if !tooltip.is_empty() {
            self.add(format_args!("<title>{}</title>", escaped(tooltip)));
        }
        contents(self);
        self.add(format_args!("</g>"));
    }

    pub fn line(&mut self, path: &str, pen: Pen) {
        self.add(format_args!(r#"<path class="line" d="{path}" fill="none" {pen}/>"#));
    }

    /// An arrowhead that points the way from `from` to `tip`.
    pub fn head(&mut self, from: Point, tip: Point, colour: &str) {
        let (sin, cos) = (tip.y - from.y).atan2(tip.x - from.x).sin_cos();
        let corner = |side: f64| tip + point(-8.0 * cos - side * sin, -8.0 * sin + side * cos);
        let (left, right) = (corner(3.0), corner(-3.0));
        self.add(format_args!(
            r#"<path class="head" d="M{tip}L{left}L{right}z" fill="{colour}"/>"#
        ));
    }

    /// A rectangle with rounded corners.
    pub fn shape(&mut self, centre: Point, size: Size, radius: f64, fill: &str, pen: Pen) {
        let place = rectangle(centre, size);
        self.add(format_args!(
            r#"<rect class="shape" {place} rx="{radius}" fill="{fill}" {pen}/>"#
        ));
    }

    pub fn area(&mut self, class: &str, centre: Point, size: Size, fill: &str) {
        self.add(format_args!(
            r#"<rect class="{class}" {} fill="{fill}"/>"#,
            rectangle(centre, size)
        ));
    }

    /// One line of text that starts at `left`, which is at half its height.
    pub fn text_from(&mut self, left: Point, text: &str, colour: &str) {
        self.write(left, text, format_args!(r#"fill="{colour}""#));
    }

    pub fn text(&mut self, centre: Point, lines: &[impl AsRef<str>], colour: &str) {
        for (index, line) in lines.iter().enumerate() {
            let down = (index as f64 - (lines.len() - 1) as f64 / 2.0) * LINE_HEIGHT;
            let style = format_args!(r#"text-anchor="middle" fill="{colour}""#);
            self.write(centre + point(0.0, down), line.as_ref(), style);
        }
    }

    pub fn heading(&mut self, centre: Point, text: &str, colour: &str) {
        self.write(
            centre,
            text,
            format_args!(r#"text-anchor="middle" font-weight="bold" fill="{colour}""#),
        );
    }

    /// Text that hides the line that it lies on.
    pub fn label(&mut self, centre: Point, lines: &[String], colour: &str) {
        self.area("backing", centre, Size::of_text(lines).padded(2.0, 0.0), PAPER);
        self.text(centre, lines, colour);
    }

    fn write(&mut self, at: Point, text: &str, style: fmt::Arguments) {
        let (x, y) = (at.x, at.y + FONT_SIZE * 0.35);
        self.add(format_args!(r#"<text x="{x:.1}" y="{y:.1}" {style}>{}</text>"#, escaped(text)));
    }

    /// The document, for contents that lie between the origin and `size`, under a title.
    pub fn finish(mut self, kind: &str, title: &str, size: Size) -> String {
        let top = 2.0 * LINE_HEIGHT;
        let across = size.width.max(Size::of_text(&[title]).width);
        let Size { width, height } =
            Size { width: across, height: size.height + top }.padded(MARGIN, MARGIN);
        let (width, height) = (width.ceil(), height.ceil());
        let style = format_args!(r#"class="title" font-weight="bold" fill="{INK}""#);
        self.write(point(0.0, LINE_HEIGHT / 2.0 - top), title, style);
        let (x, y, title, body) = (-MARGIN, -MARGIN - top, escaped(title), self.body);
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" class="tine {kind}" width="{width}" height="{height}" viewBox="{x} {y} {width} {height}" role="img" aria-label="{title}" font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="{FONT_SIZE}">
<rect class="paper" x="{x}" y="{y}" width="{width}" height="{height}" fill="{PAPER}"/>
{body}</svg>
"#
        )
    }
}

fn rectangle(centre: Point, Size { width, height }: Size) -> String {
    let (x, y) = (centre.x - width / 2.0, centre.y - height / 2.0);
    format!(r#"x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}""#)
}
