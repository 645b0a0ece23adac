//! Verdicts that a model expects of itself, in comments:
//! `// tine: expect [TARGET:]PROPERTY [MODE,...] holds|violated [-D NAME=VALUE]...`.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use tine_logic::Fairness;
use tine_lts::{Budget, dotted};
use tine_report::{Diagnostic, Finding, PropertyKind, Report, Verdict};
use tine_syntax::{Code, Span};

use super::directives::{Directive, directives};
use crate::model::Model;
use crate::questions::{prefixes, process_of};
use crate::request::Request;

const BAD_EXPECTATION: Code = Code("bad-expectation");
const FORM: &str = "write `// tine: expect [TARGET:]PROPERTY [MODE,...] holds|violated [-D NAME=VALUE]`, where a \
    property is `deadlock`, `error` or a name";

struct Expectation {
    span: Span,
    target: Option<String>,
    property: String,
    modes: Vec<Fairness>,
    verdict: Verdict,
    defines: BTreeMap<String, String>,
}

/// The words before the first flag, and the value of each `-D`.
fn split_flags(words: &str) -> Result<(&str, BTreeMap<String, String>), String> {
    let starts = words.match_indices('-').map(|(at, _)| at);
    let mut starts = starts.filter(|&at| words[..at].ends_with(char::is_whitespace)).peekable();
    let (first, mut defines) = (starts.peek().copied().unwrap_or(words.len()), BTreeMap::new());
    for (start, end) in starts.chain([words.len()]).tuple_windows() {
        let flag = words[start..end].trim();
        let Some((name, value)) = flag.strip_prefix("-D").and_then(|it| it.split_once('=')) else {
            return Err(format!("an expectation's flags are `-D NAME=VALUE`, and `{flag}` is not"));
        };
        defines.insert(name.trim().to_owned(), value.trim().to_owned());
    }
    Ok((&words[..first], defines))
}

impl Expectation {
    fn parse(words: &str, span: Span, default: Fairness) -> Result<Expectation, String> {
        let (words, defines) = split_flags(words)?;
        let words: Vec<_> = words
            .split(|c: char| c.is_whitespace() || c == ',')
            .filter(|word| !word.is_empty())
            .collect();
        let (subject, modes, verdict) = match &words[..] {
            [verb, subject, modes @ .., verdict] if verb.eq_ignore_ascii_case("expect") => {
                (subject, modes, verdict)
            }
            _ => return Err("this is not an expectation".to_owned()),
        };
        let verdict = match *verdict {
            "holds" => Verdict::Holds,
            "violated" => Verdict::Violated,
            other => return Err(format!("`{other}` is no verdict")),
        };
        let mode = |word: &&str| match *word {
            "all" => Ok(Fairness::ALL.to_vec()),
            _ => match Fairness::ALL.iter().find(|mode| mode.to_string() == *word) {
                Some(&mode) => Ok(vec![mode]),
                None => Err(format!("`{word}` is no kind of fairness")),
            },
        };
        let mut modes: Vec<_> = modes.iter().map(mode).flatten_ok().try_collect()?;
        if modes.is_empty() {
            modes.push(default);
        }
        let (target, property) = match subject.split_once(':') {
            Some((target, property)) => (Some(target.to_owned()), property),
            None => (None, *subject),
        };
        Ok(Expectation { span, target, property: property.to_owned(), modes, verdict, defines })
    }

    fn kind(&self) -> Option<PropertyKind> {
        match &*self.property {
            "deadlock" => Some(PropertyKind::Deadlock),
            "error" => Some(PropertyKind::Error),
            _ => None,
        }
    }
}

/// The results of one check, by each name that an expectation may give them.
struct Results<'a> {
    all: &'a [Finding],
    by_name: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Results<'a> {
    fn new(all: &'a [Finding]) -> Self {
        let names = |(at, finding): (usize, &'a Finding)| {
            let unnamed = if finding.kind == PropertyKind::Deadlock { "deadlock" } else { "error" };
            let name = finding.property().unwrap_or(unnamed);
            prefixes(name).chain([process_of(name)]).map(move |name| (name, at))
        };
        Results { all, by_name: all.iter().enumerate().flat_map(names).into_group_map() }
    }

    fn about(&self, expectation: &Expectation) -> Vec<&'a Finding> {
        let names = [&*expectation.property, &dotted(&expectation.property)];
        let named = names.into_iter().filter_map(|name| self.by_name.get(name)).flatten();
        let named = named.sorted().dedup().map(|&at| &self.all[at]);
        let is_meant = |finding: &&Finding| {
            expectation.kind().is_some() == finding.property.is_none()
                && finding.fairness.is_none_or(|mode| expectation.modes.contains(&mode))
        };
        named.filter(is_meant).collect()
    }
}

/// Checks what the model's comments expect, and nothing else. Each result has its expectation.
pub(super) fn run(model: &Model, asked: &Request, budget: Budget) -> Report {
    let mut report = Report::default();
    let mut expectations = Vec::new();
    let compiled = model.compile_within(budget);
    let default = compiled.default_fairness();
    for Directive { span, words, stands_alone } in directives(compiled.syntax()) {
        let message = match Expectation::parse(&words, span.clone(), default) {
            Ok(expectation) if stands_alone => {
                expectations.push(expectation);
                continue;
            }
            Ok(_) => "an expectation must begin its comment".to_owned(),
            Err(message) if stands_alone => message,
            // An ordinary comment may mention the words.
            Err(_) => continue,
        };
        report.diagnose(model.locate([&fault(span, message).help(FORM)]));
    }
    if expectations.is_empty() && !report.has_errors() {
        let none = Diagnostic::usage(Some(model.name()), "it expects nothing");
        report.diagnose([none.with_help(FORM.to_owned())]);
    }

    // The named expectations of one target share its searches.
    let group = |each: &Expectation| (each.target.clone(), each.kind(), each.defines.clone());
    let mut groups = expectations.iter().into_group_map_by(|each| group(each));
    let mut unasked_errors = Vec::new();
    for key in expectations.iter().map(group).unique() {
        let members = groups.remove(&key).unwrap_or_default();
        let named = members.iter().filter(|each| each.kind().is_none());
        let request = Request {
            targets: key.0.map_or_else(|| asked.targets.clone(), |target| vec![target]),
            kinds: members.iter().filter_map(|each| each.kind()).unique().collect(),
            properties: named.map(|each| each.property.clone()).unique().collect(),
            witnesses: Vec::new(),
            fairness: members.iter().flat_map(|each| &each.modes).copied().unique().collect(),
            expect: false,
            ..asked.clone()
        };
        let overrides = model.overrides.iter().cloned().chain(key.2.clone()).collect();
        let sized = model.clone().with_overrides(overrides);
        let own = (!key.2.is_empty()).then(|| sized.recompile(&compiled, budget));
        let mut found =
            super::check_compiled(&sized, own.as_ref().unwrap_or(&compiled), &request, budget);
        found.results.iter_mut().for_each(|finding| finding.expected_with = key.2.clone());
        unasked_errors.extend(found.results.extract_if(.., |finding| finding.unasked));
        report.sizes.extend(found.sizes.into_iter().filter(|_| key.2.is_empty()));
        let results = Results::new(&found.results);
        for expectation in members {
            let about = results.about(expectation).into_iter();
            let before = report.results.len();
            report.results.extend(
                about.map(|finding| Finding {
                    expected: Some(expectation.verdict),
                    ..finding.clone()
                }),
            );
            if report.results.len() == before {
                let message =
                    format!("there is no verdict on `{}` to compare", expectation.property);
                report.diagnose(model.locate([&fault(expectation.span.clone(), message)]));
            }
        }
        report.diagnose(found.diagnostics);
    }
    // An ERROR that cut a search short is a violation, unless it is expected.
    let subject = |each: &Finding| (each.target.clone(), each.expected_with.clone());
    let question = |each: &Finding| (subject(each), each.kind, each.property.clone());
    let mut answered: HashSet<_> = report.results.iter().map(question).collect();
    report.results.extend(unasked_errors.into_iter().filter(|it| answered.insert(question(it))));
    let ranks: HashMap<_, _> = report.results.iter().map(subject).unique().zip(0usize..).collect();
    report.results.sort_by_cached_key(|each| ranks[&subject(each)]);
    report.drop_repeats();
    report
}

fn fault(span: Span, message: String) -> tine_syntax::Diagnostic {
    tine_syntax::Diagnostic::error(BAD_EXPECTATION, span, message)
}
