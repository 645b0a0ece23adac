//! Giving a name or an action another word. It is refused unless the model keeps its meaning.

use std::collections::HashSet;

use tine_syntax::{Edit, KEYWORDS, Kind, Repair, Span, Spanned, Token};

use crate::analysis::Analysis;
use crate::tree::{is_action, tokens};

const BUILT_IN: [&str; 3] = ["STOP", "END", "ERROR"];

impl Analysis<'_> {
    /// The edits, in order, or the reason for the user.
    pub fn rename(&self, offset: u32, new: &str) -> Result<Vec<Edit>, String> {
        let name = self.name_at(offset).ok_or("there is no name here")?;
        if has_errors(self.compiled) {
            return Err("mend the model's errors first, so that every use can be found".into());
        }
        check_spelling(name.text(), new)?;
        if new == name.text() {
            return Ok(Vec::new());
        }
        let spans = match is_label(&name) {
            true => self.uses_of_label(&name, new)?,
            false => self.uses_of_name(&name, new)?,
        };
        if !spans.iter().all(|span| self.is_own(span)) {
            return Err(format!("`{}` is also in an included file", name.text()));
        }
        let edits = spans.into_iter().map(|span| Edit { span, text: new.to_owned() }).collect();
        let renaming = Repair { title: String::new(), edits };
        let renamed = self.model.with_text(renaming.apply(self.text())).compile();
        if has_errors(&renamed) || bindings(&renamed) != bindings(self.compiled) {
            return Err(format!("`{new}` already means something else here"));
        }
        Ok(renaming.edits)
    }

    fn spelt(&self, word: &str) -> Vec<Token> {
        let is_word = |it: &Token| matches!(it.kind(), Kind::Upper | Kind::Lower);
        tokens(&self.compiled.whole_syntax())
            .filter(|it| is_word(it) && it.text() == word)
            .collect()
    }

    fn uses_of_label(&self, name: &Token, new: &str) -> Result<Vec<Span>, String> {
        if self.spelt(new).iter().any(is_label) {
            return Err(format!("`{new}` is already a label in this model"));
        }
        if self.compiled.whole_syntax().descendants().any(|it| it.kind() == Kind::Import) {
            return Err(format!("`{}` may also be in an imported file", name.text()));
        }
        Ok(self.spelt(name.text()).into_iter().filter(is_label).map(|it| it.span()).collect())
    }

    fn uses_of_name(&self, name: &Token, new: &str) -> Result<Vec<Span>, String> {
        let (origin, links) = (self.origin(name), self.compiled.links());
        // A formula finds a local process or an index by its word, in whichever process has it.
        let linked: HashSet<_> = links.iter().map(|link| &link.from).collect();
        let is_read_by_word = |token: &Token| {
            let is_in_state = token.parent().is_some_and(|it| it.kind() == Kind::StateReference);
            is_in_state && !linked.contains(&token.span())
        };
        let is_global =
            self.compiled.definitions().iter().any(|it| it.span == origin && !it.kind.is_target());
        let words = self.spelt(name.text()).into_iter().chain(self.spelt(new));
        if let Some(read) = words.filter(|_| !is_global).find(is_read_by_word) {
            let line = self.model.source.line(read.span().start).0;
            return Err(format!(
                "the formula on line {line} reads `{}` by its spelling, so use find and replace",
                read.text()
            ));
        }
        Ok(self.references(name.span().start, true).unwrap_or_default())
    }
}

fn has_errors(compiled: &tine_compile::Model) -> bool {
    compiled.diagnostics().iter().any(|it| it.is_error())
}

/// A part of an action, or a label as a value: `'red`.
fn is_label(token: &Token) -> bool {
    is_action(token) || token.parent().is_some_and(|it| it.kind() == Kind::Quoted)
}

fn check_spelling(old: &str, new: &str) -> Result<(), String> {
    let is_capital = |word: &str| word.starts_with(|it: char| it.is_ascii_uppercase());
    let is_word = new.starts_with(|it: char| it.is_ascii_alphabetic())
        && new.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    let reserved = [old, new]
        .into_iter()
        .find(|it| BUILT_IN.contains(it) || KEYWORDS.contains(it) || *it == "tau");
    match reserved {
        Some(word) => Err(format!("`{word}` is a word of FSP")),
        None if !is_word => Err("a name is a letter, and then letters, digits and `_`".into()),
        None if is_capital(old) == is_capital(new) => Ok(()),
        None if is_capital(old) => Err("this name must start with a capital letter".into()),
        None => Err("this name must start with a small letter".into()),
    }
}

/// Which token refers to which, by their numbers, which a renaming does not change.
fn bindings(compiled: &tine_compile::Model) -> HashSet<[usize; 2]> {
    let starts: Vec<_> = tokens(&compiled.whole_syntax()).map(|it| it.span().start).collect();
    let number = |span: &Span| starts.partition_point(|&start| start < span.start);
    compiled.links().iter().map(|link| [number(&link.from), number(&link.to)]).collect()
}

#[cfg(test)]
mod tests {
    use tine_core::Model;

    use super::*;

    /// Renames the word after the `$`.
    fn renamed(marked: &str, new: &str) -> Result<String, String> {
        let model = Model::new("m.lts", marked.replace('$', ""));
        let analysis = Analysis { model: &model, compiled: &model.compile() };
        let edits = analysis.rename(marked.find('$').unwrap() as u32, new)?;
        Ok(Repair { title: String::new(), edits }.apply(analysis.text()))
    }

    #[test]
    fn only_the_uses_of_the_same_name_change() {
        for (text, new, expected) in [
            ("P = (a -> $P). ||S = (P). // P", "Q", "Q = (a -> Q). ||S = (Q). // P"),
            (
                "P = $L[0], L[0] = STOP, L[1] = L[0]. Q = L, L = STOP.",
                "M",
                "P = M[0], M[0] = STOP, M[1] = M[0]. Q = L, L = STOP.",
            ),
            (
                "P = (a[$i:0..1] -> b[i] -> P | i -> P).",
                "k",
                "P = (a[k:0..1] -> b[k] -> P | i -> P).",
            ),
            ("P = ($a -> b['a] -> P)\\{a}.", "c", "P = (c -> b['c] -> P)\\{c}."),
            (
                "const $N = 1 P(N=2) = (a[N] -> P). Q = (a[N] -> Q).",
                "M",
                "const M = 1 P(N=2) = (a[N] -> P). Q = (a[M] -> Q).",
            ),
        ] {
            assert_eq!(renamed(text, new).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn what_would_change_the_meaning_is_refused() {
        for (text, new, why) in [
            ("P = ($a -> b -> P).", "b", "already a label"),
            ("P = (a[i:0..1] -> b[$j:0..1] -> c[i] -> P).", "i", "something else"),
            ("$P = STOP. Q = STOP.", "Q", "something else"),
            ("P = (a -> $L), L = (b -> P). ||S = (p:P). assert A = []p@L", "M", "by its spelling"),
            ("P = (a -> $STOP).", "Q", "word of FSP"),
            ("$P = STOP.", "p", "capital"),
            ("$P = STOP.", "A B", "letters"),
            ("$P = (a -> ", "Q", "errors"),
        ] {
            let answer = renamed(text, new);
            assert!(answer.as_ref().is_err_and(|it| it.contains(why)), "{text}: {answer:?}");
        }
    }
}
