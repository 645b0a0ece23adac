//! How soon the language server's diagnostics follow an edit: `benchmarks/run editor [MODEL]`.
//!
//! Edits alternate between breaking the model's last line and mending it. Each is timed from the
//! first byte sent to the last byte of the diagnostics for that version.

use std::io::{BufReader, Write};
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

const EDITS: usize = 100;
const TARGET_MS: f64 = 50.0;
const URI: &str = "untitled:model.lts";

fn main() -> Result<()> {
    let built_in = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/tine/models/hygienic.lts");
    let path = std::env::args().nth(1).unwrap_or_else(|| built_in.to_owned());
    let bytes = std::fs::read(&path).with_context(|| format!("cannot read {path}"))?;
    let text = String::from_utf8_lossy(&bytes);

    let mut command = tine_bench::tine()?;
    let mut server = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut input = server.stdin.take().context("no input")?;
    let mut output = BufReader::new(server.stdout.take().context("no output")?);
    let notification =
        |method: &str, params| Message::from(Notification::new(method.into(), params));
    let mut diagnostics_of = |version: usize| -> Result<Value> {
        loop {
            if let Message::Notification(mut note) =
                Message::read(&mut output)?.context("the server left")?
                && note.params["version"] == version
            {
                return Ok(note.params["diagnostics"].take());
            }
        }
    };

    let hello = Request::new(1.into(), "initialize".into(), json!({"capabilities": {}}));
    Message::from(hello).write(&mut input)?;
    notification("initialized", json!({})).write(&mut input)?;
    let document = json!({"uri": URI, "languageId": "fsp", "version": 0, "text": text});
    notification("textDocument/didOpen", json!({"textDocument": document})).write(&mut input)?;
    diagnostics_of(0)?;

    let mut times = [Vec::new(), Vec::new()];
    for version in 1..=EDITS {
        let breaks = version % 2 == 1;
        let edited =
            format!("{text}\nEDITED{version} = (edit -> {}).\n", if breaks { "" } else { "STOP" });
        let params = json!({"textDocument": {"uri": URI, "version": version}, "contentChanges": [{"text": edited}]});
        let start = Instant::now();
        notification("textDocument/didChange", params).write(&mut input)?;
        let diagnostics = diagnostics_of(version)?;
        times[usize::from(breaks)].push(start.elapsed().as_secs_f64() * 1e3);
        let is_ours =
            |it: &Value| it["message"].as_str().is_some_and(|it| it.contains("found `)`"));
        let is_seen = diagnostics.as_array().is_some_and(|all| all.iter().any(is_ours));
        ensure!(is_seen == breaks, "edit {version} got the wrong diagnostics");
    }
    drop(input);
    server.wait()?;

    let mut out = std::io::stdout().lock();
    writeln!(out, "{} bytes, {} lines, {EDITS} edits\n", bytes.len(), text.lines().count())?;
    writeln!(out, "| Edit | Median | Slowest | Within {TARGET_MS} ms |\n|---|---|---|---|")?;
    for (name, mut times) in ["mends the model", "breaks the model"].into_iter().zip(times) {
        times.sort_by(f64::total_cmp);
        let (median, slowest) = (times[times.len() / 2], times[times.len() - 1]);
        let met = if slowest <= TARGET_MS { "yes" } else { "no" };
        writeln!(out, "| {name} | {median:.1} ms | {slowest:.1} ms | {met} |")?;
    }
    Ok(())
}
