//! The page's files, which are inside the program. No path of a request ever reaches the disk.

macro_rules! files {
    ($($name:literal,)*) => {
        &[$(($name, include_str!(concat!("../web/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = files! {
    "activity.js",
    "api.js",
    "base64.js",
    "demos/area.js",
    "demos/dinner.js",
    "demos/runner.js",
    "demos/table.js",
    "documents/conflict.js",
    "documents/disk.js",
    "documents/document.js",
    "documents/documents.js",
    "documents/files.js",
    "dom.js",
    "editor/changes.js",
    "editor/editor.js",
    "editor/language.js",
    "editor/marks.js",
    "editor/problems.js",
    "icon.svg",
    "index.html",
    "layout.js",
    "links.js",
    "main.js",
    "storage.js",
    "style/demos.css",
    "style/editor.css",
    "style/page.css",
    "style/views.css",
    "subject.js",
    "transport/refusal.js",
    "transport/server.js",
    "vendor/codemirror-licences.txt",
    "vendor/codemirror.js",
    "views/animator/animator.js",
    "views/animator/panel.js",
    "views/animator/processes.js",
    "views/animator/sequence.js",
    "views/animator/session.js",
    "views/diagrams.js",
    "views/fairness.js",
    "views/odds.js",
    "views/results.js",
    "views/verdicts.js",
    "views/viewport.js",
    "workbench.js",
};

/// The media type and the text.
pub(crate) fn find(path: &str) -> Option<(&'static str, &'static str)> {
    let wanted = if path == "/" { "index.html" } else { path.strip_prefix('/')? };
    let &(name, text) = FILES.iter().find(|(name, _)| *name == wanted)?;
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("txt") => "text/plain; charset=utf-8",
        _ => "text/javascript; charset=utf-8",
    };
    Some((kind, text))
}
