//! Graph files.

use std::str::FromStr;

use super::{Draft, Graph, GraphError};

impl FromStr for Graph {
    type Err = GraphError;

    fn from_str(text: &str) -> Result<Self, GraphError> {
        let mut draft = Draft::default();
        let mut precedence = Vec::new();
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        for (line, content) in (1..).zip(text.split(['\n', '\r'])) {
            let content = content.split('#').next().unwrap_or_default();
            let pair = read_line(content, &mut draft)
                .map_err(|message| GraphError::Text { line, message: message.to_string() })?;
            precedence.extend(pair.map(|pair| (line, pair)));
        }
        let graph = draft.finish()?;
        for &(line, (first, second)) in &precedence {
            graph
                .neighbours(first, second)
                .map_err(|error| GraphError::Text { line, message: error.to_string() })?;
        }
        graph.with_precedence(precedence.into_iter().map(|(_, pair)| pair))
    }
}

/// Adds the line to the draft, or returns the precedence that it gives.
fn read_line<'a>(
    line: &'a str,
    draft: &mut Draft,
) -> Result<Option<(&'a str, &'a str)>, Box<dyn std::error::Error>> {
    const FORMS: &str = "expected `NODE`, `NODE NODE`, `NODE: RESOURCE...` or `NODE > NODE`";
    let (before, after) = line.split_at(line.find([':', '>', '=']).unwrap_or(line.len()));
    let (sign, after) = after.split_at(after.len().min(1));
    let [before, after] = [before, after].map(|part| part.split_whitespace().collect::<Vec<_>>());
    // Taken as part of a name, `a,b` or `a--b` would silently lose a conflict.
    let mut words = before.iter().chain(&after);
    if let Some(word) = words.find(|word| !is_name(word)) {
        let word = word.escape_debug();
        return Err(format!("`{word}` is not a name (letters, digits and `_-./@`); {FORMS}").into());
    }
    match (&before[..], sign, &after[..]) {
        ([], "", _) | (["version"], "=", ["1"]) => {}
        (["version"], "=", _) => return Err("only version 1 of graph files can be read".into()),
        ([node], "", _) => drop(draft.names.add(node)?),
        ([a, b], "", _) => {
            let (a, b) = (draft.names.add(a)?, draft.names.add(b)?);
            draft.conflict(a, b)?;
        }
        ([node], ":", resources) => {
            let node = draft.names.add(node)?;
            resources.iter().try_for_each(|resource| draft.need(node, resource))?;
        }
        ([first], ">", [second]) => return Ok(Some((first, second))),
        _ => return Err(FORMS.into()),
    }
    Ok(None)
}

fn is_name(word: &str) -> bool {
    word.chars().all(|c| c.is_alphanumeric() || "_-./@".contains(c))
        && !word.contains("--")
        && !word.ends_with('-')
}
