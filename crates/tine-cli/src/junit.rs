//! JUnit XML, which build servers and graders read.

use std::io;
use std::time::Duration;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use tine_report::{Colour, Diagnostic, Severity, Verdict, render};

/// The results on one model.
pub(crate) struct Suite<'a> {
    pub title: String,
    /// Unknown if other machines did the work.
    pub time: Option<Duration>,
    pub diagnostics: &'a [Diagnostic],
    pub notes: Vec<String>,
    pub cases: Vec<Case>,
}

pub(crate) struct Case {
    target: String,
    name: String,
    /// The element that says what is wrong, with its message and its text.
    fault: Option<(&'static str, String, String)>,
}

impl Case {
    /// `explain` gives a line and the whole evidence.
    pub fn new(
        target: &str,
        name: String,
        verdict: Verdict,
        explain: impl FnOnce() -> (String, String),
    ) -> Case {
        // Unknown is an error, not a skip: a build must not pass on a search that did not finish.
        let kind = match verdict {
            Verdict::Holds => None,
            Verdict::Violated => Some("failure"),
            Verdict::Unknown => Some("error"),
        };
        let fault = kind.map(|kind| {
            let (message, text) = explain();
            (kind, message, text)
        });
        Case { target: target.to_owned(), name, fault }
    }
}

pub(crate) fn write(out: impl io::Write, suites: &[Suite]) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(io::BufWriter::new(out), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let total = suites.iter().map(|suite| suite.time).sum::<Option<_>>().map(seconds);
    let root = xml.create_element("testsuites").with_attribute(("name", "tine"));
    root.with_attributes(total.as_deref().map(|time| ("time", time)))
        .write_inner_content(|xml| suites.iter().try_for_each(|each| suite(xml, each)))?;
    io::Write::write_all(xml.get_mut(), b"\n")?;
    io::Write::flush(xml.get_mut())
}

fn suite(xml: &mut Writer<impl io::Write>, suite: &Suite) -> io::Result<()> {
    let has_errors = suite.diagnostics.iter().any(|it| it.severity() == Severity::Error);
    let diagnostics = render::diagnostics(suite.diagnostics, Colour::Off);
    let verdict = if has_errors { Verdict::Unknown } else { Verdict::Holds };
    let explain = || ("the model has errors".to_owned(), diagnostics.clone());
    let model = Case::new("model", "model".to_owned(), verdict, explain);
    let cases = || [&model].into_iter().chain(&suite.cases);
    let count = |kind| {
        let faults = cases().filter_map(|case| case.fault.as_ref());
        faults.filter(|fault| fault.0 == kind).count().to_string()
    };
    let mut attributes = vec![
        ("name", allowed(&suite.title)),
        ("tests", cases().count().to_string()),
        ("failures", count("failure")),
        ("errors", count("error")),
    ];
    attributes.extend(suite.time.map(|time| ("time", seconds(time))));
    let element = xml
        .create_element("testsuite")
        .with_attributes(attributes.iter().map(|(key, value)| (*key, &**value)));
    element.write_inner_content(|xml| {
        // The results share their searches, and some readers add up the cases' times.
        case(xml, &suite.title, &model, suite.time)?;
        for each in &suite.cases {
            case(xml, &suite.title, each, suite.time.map(|_| Duration::ZERO))?;
        }
        let notes: String = suite.notes.iter().map(|note| format!("note: {note}\n")).collect();
        let warnings = if has_errors { "" } else { &diagnostics };
        for (element, text) in [("system-out", &*notes), ("system-err", warnings)] {
            if !text.is_empty() {
                xml.create_element(element).write_text_content(BytesText::new(&allowed(text)))?;
            }
        }
        Ok(())
    })?;
    Ok(())
}

fn case(
    xml: &mut Writer<impl io::Write>,
    title: &str,
    Case { target, name, fault }: &Case,
    time: Option<Duration>,
) -> io::Result<()> {
    // Jenkins takes what comes before the last dot for a package, and the rest for a class.
    let class = allowed(&format!("{title}.{}", target.replace('.', "_")));
    let (name, time) = (allowed(name), time.map(seconds));
    let element = xml
        .create_element("testcase")
        .with_attributes([("classname", &*class), ("name", &*name)])
        .with_attributes(time.as_deref().map(|time| ("time", time)));
    let Some((kind, message, text)) = fault else { return element.write_empty().map(drop) };
    element.write_inner_content(|xml| {
        let message = allowed(message);
        let element = xml.create_element(*kind).with_attribute(("message", &*message));
        element.write_text_content(BytesText::new(&allowed(text))).map(drop)
    })?;
    Ok(())
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}

/// XML 1.0 has no way to write some characters, even escaped.
fn allowed(text: &str) -> String {
    let is_banned =
        |c: char| c < ' ' && !matches!(c, '\n' | '\t') || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace(is_banned, "\u{fffd}")
}
