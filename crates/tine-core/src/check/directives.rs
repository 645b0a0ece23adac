//! The comments of a model that are addressed to tine.

use tine_syntax::{Kind, Parse, Span, Spanned};

/// One line of a comment that is addressed to tine.
pub(super) struct Directive {
    pub span: Span,
    /// What follows `tine:`.
    pub words: String,
    /// Nothing but the comment's delimiters comes before it on its line.
    pub stands_alone: bool,
}

/// Each `tine:` or `tine expect` in a comment of either kind, in any case and with any spacing.
pub(super) fn directives(parse: &Parse) -> Vec<Directive> {
    let tokens = parse.root().descendants_with_tokens();
    let comments = tokens.filter_map(|element| element.into_token());
    let mut directives = Vec::new();
    for comment in comments.filter(|it| matches!(it.kind(), Kind::LineComment | Kind::BlockComment))
    {
        let mut start = comment.span().start;
        for line in comment.text().split_inclusive(['\n', '\r']) {
            let span = start..start + line.trim_end().len() as u32;
            directives.extend(directive(
                line.trim_end_matches([' ', '\t', '\r', '\n', '*', '/', '.']),
                span,
            ));
            start += line.len() as u32;
        }
    }
    directives
}

fn directive(line: &str, span: Span) -> Option<Directive> {
    let lower = line.to_ascii_lowercase();
    lower.match_indices("tine").find_map(|(at, name)| {
        let (before, after) = (&line[..at], line[at + name.len()..].trim_start());
        let words = after.trim_start_matches([':', ',', ';', '-', '–', '—']).trim_start();
        let stands_alone = before.chars().all(|it| it.is_whitespace() || "/*!".contains(it));
        let lower = words.to_ascii_lowercase();
        let unflagged = lower.split(" -d").next().unwrap_or_default().trim_end();
        let has_verdict = unflagged.ends_with("holds") || unflagged.ends_with("violated");
        // "tine expects a deadlock" and "Tine: a checker" are prose.
        let is_addressed = lower.split_whitespace().next() == Some("expect")
            || lower.starts_with("expect") && (has_verdict || after.starts_with(':'))
            || stands_alone && after.starts_with(':') && has_verdict
            || line.strip_prefix("//").is_some_and(|rest| rest.trim_start().starts_with("tine:"));
        (is_addressed && !before.ends_with(char::is_alphanumeric)).then(|| Directive {
            span: span.clone(),
            words: words.to_owned(),
            stands_alone,
        })
    })
}
