//! The language server, driven over its standard streams.

use std::io::{BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, RequestId, ResponseError};
use serde_json::{Value, json};

use crate::program::command;

/// Each line that matters has wide characters before the place of interest.
const MODEL: &str = "\
/* é😀 */ const N = 1 + 2\r
/* é😀 */ set Ops = {get, put[1..2]}\r\
/* é😀 */ USER(K=N) = (get -> USED[K]), USED[i:0..N] = (use[i] -> STOP) + Ops.
/* é😀 */ ||SYSTEM = (u:USER || USER(1)).
";

struct Client {
    server: Child,
    messages: Receiver<Message>,
    notes: Vec<Notification>,
    uri: String,
    text: String,
    version: i32,
    requests: i32,
}

impl Client {
    fn open(text: &str) -> Client {
        Client::open_at("untitled:model", text)
    }

    fn open_at(uri: &str, text: &str) -> Client {
        let capabilities = json!({"textDocument": {
            "hover": {"contentFormat": ["markdown"]},
            "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
            "codeAction": {"codeActionLiteralSupport": {}},
        }});
        Client::with(capabilities, uri, text)
    }

    fn with(capabilities: Value, uri: &str, text: &str) -> Client {
        let mut server =
            command(&["lsp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            // `Message` cannot hold the reply to a malformed message, which has no id.
            while let Some(message) = Message::read(&mut output).transpose() {
                let _ = sender.send(message.unwrap_or_else(|error| {
                    Notification::new("malformed".into(), error.to_string()).into()
                }));
            }
        });
        let (uri, text) = (uri.to_owned(), text.to_owned());
        let mut client =
            Client { server, messages, notes: Vec::new(), uri, text, version: 0, requests: 0 };
        let greeting = client.request("initialize", json!({"capabilities": capabilities})).unwrap();
        assert_eq!(greeting["serverInfo"]["name"], "tine");
        client.notify("initialized", json!({}));
        let document =
            json!({"uri": client.uri, "languageId": "fsp", "version": 0, "text": client.text});
        client.notify("textDocument/didOpen", json!({"textDocument": document}));
        client
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.to_owned(), params));
    }

    fn start(&mut self, method: &str, params: Value) -> RequestId {
        self.requests += 1;
        self.send(Request::new(self.requests.into(), method.to_owned(), params));
        self.requests.into()
    }

    fn receive(&mut self) -> Option<lsp_server::Response> {
        match self.messages.recv_timeout(Duration::from_secs(120)).expect("the server speaks") {
            Message::Response(response) => return Some(response),
            Message::Notification(note) => self.notes.push(note),
            Message::Request(request) => panic!("{request:?}"),
        }
        None
    }

    fn finish(&mut self, id: &RequestId) -> Result<Value, ResponseError> {
        let response = std::iter::repeat_with(|| self.receive()).flatten().next().unwrap();
        assert_eq!(response.id, *id);
        response.response_result
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        let id = self.start(method, params);
        self.finish(&id)
    }

    fn note(&mut self, method: &str) -> Value {
        loop {
            if let Some(at) = self.notes.iter().position(|note| note.method == method) {
                return self.notes.remove(at).params;
            }
            assert!(self.receive().is_none());
        }
    }

    /// The next diagnostics of the current text.
    fn diagnostics(&mut self) -> Vec<Value> {
        loop {
            let params = self.note("textDocument/publishDiagnostics");
            if params["version"] == self.version {
                return params["diagnostics"].as_array().unwrap().clone();
            }
        }
    }

    /// The first that `wanted` accepts. Those of targets may come in a second report.
    fn await_diagnostic(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        std::iter::repeat_with(|| self.diagnostics()).flatten().find(wanted).unwrap()
    }

    fn edit(&mut self, text: &str) {
        (self.text, self.version) = (text.to_owned(), self.version + 1);
        let document = json!({"uri": self.uri, "version": self.version});
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": [{"text": text}]}),
        );
    }

    /// The position of the `^` in a piece of the text.
    fn at(&self, marked: &str) -> Value {
        let offset = self.text.find(&marked.replace('^', "")).unwrap() + marked.find('^').unwrap();
        let before = self.text[..offset].replace("\r\n", "\n");
        let lines: Vec<_> = before.split(['\n', '\r']).collect();
        json!({"line": lines.len() - 1, "character": lines[lines.len() - 1].encode_utf16().count()})
    }

    fn ask(&mut self, method: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({"uri": self.uri});
        self.request(&format!("textDocument/{method}"), params).unwrap()
    }

    fn ask_at(&mut self, method: &str, marked: &str) -> Value {
        self.ask(
            method,
            json!({"position": self.at(marked), "context": {"includeDeclaration": true}}),
        )
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn each<'a>(list: &'a Value, pointer: &str) -> Vec<&'a Value> {
    list.as_array().unwrap().iter().map(|item| item.pointer(pointer).unwrap()).collect()
}

#[test]
fn an_error_is_underlined_and_repaired() {
    let mut client = Client::open(MODEL);
    assert_eq!(client.diagnostics(), [Value::Null; 0]);
    client.edit("/* é😀 */ P(T='any') = (a -> P).");
    let [error] = &client.diagnostics()[..] else { panic!() };
    assert_eq!(error["range"], json!({"start": client.at("any^'"), "end": client.at("any'^")}));
    assert_eq!((&error["code"], &error["severity"]), (&json!("closing-quote"), &json!(1)));
    let actions =
        client.ask("codeAction", json!({"range": error["range"], "context": {"diagnostics": []}}));
    assert_eq!(
        actions[0]["edit"]["changes"][&client.uri],
        json!([{"range": error["range"], "newText": ""}])
    );
    client.notify("textDocument/didClose", json!({"textDocument": {"uri": client.uri}}));
    assert_eq!(client.note("textDocument/publishDiagnostics")["diagnostics"], json!([]));
}

#[test]
fn the_faults_of_targets_are_shown_however_long_they_take() {
    let mut client =
        Client::open("UNUSED = (a[M] -> STOP).\nP = Q[0], Q[i:0..20000] = (a -> Q[i+1]). ||C = P.");
    let latent = client.await_diagnostic(|it| it["code"] == "unknown-name");
    assert_eq!(latent["severity"], 2);
    client.edit(&client.text.clone());
    let warning = client.await_diagnostic(|it| it["code"] == "undefined-local");
    assert_eq!(warning["range"]["start"], client.at("^Q[i+1]"));
}

#[test]
fn imports_are_found_beside_the_file() {
    let folder = tempfile::Builder::new().prefix("é s").tempdir().unwrap();
    std::fs::write(folder.path().join("p.aut"), "des (0, 1, 1)\n(0, \"```<b>\", 0)").unwrap();
    let uri = url::Url::from_file_path(folder.path().join("m.lts")).unwrap();
    let mut client = Client::open_at(uri.as_str(), "import P = \"p.aut\"");
    assert_eq!(client.ask_at("hover", "^P")["contents"]["value"], "    P\n    1 action: {```<b>}");
}

#[test]
fn hover_gives_values_and_alphabets() {
    let mut client = Client::open(MODEL);
    for (marked, right) in [
        ("K=^N", "const N = 3"),
        ("+ O^ps", "set Ops = {get, put.1, put.2}"),
        ("u:USER^", "USER(K=3)\n    7 actions: {get, put.1, put.2, use.0, use.1, use.2, use.3}"),
        ("use[^i]", "variable [i:0..N]"),
        ("USED[^K]", "parameter K=N"),
        ("^USED[K]", "local process USED[i:0..N]"),
    ] {
        assert_eq!(client.ask_at("hover", marked)["contents"]["value"], format!("    {right}"));
    }
    assert_eq!(client.ask_at("hover", "^😀"), Value::Null);
    assert_eq!(
        client.ask("hover", json!({"position": {"line": u32::MAX, "character": u32::MAX}})),
        Value::Null
    );
}

#[test]
fn names_lead_to_their_definitions_and_uses() {
    let mut client = Client::open(MODEL);
    for (from, to) in [
        ("0..^N", "const ^N"),
        ("u:^USER", "^USER(K"),
        ("-> ^USED", "^USED[i"),
        ("use[^i]", "[^i:"),
    ] {
        assert_eq!(client.ask_at("definition", from)["range"]["start"], client.at(to));
    }
    let uses: [&[&str]; 3] =
        [&["const ^N", "K=^N", "0..^N"], &["^USER(K", "u:^USER", "|| ^USER"], &["{^get", "(^get"]];
    for marks in uses {
        let right: Vec<_> = marks.iter().map(|marked| client.at(marked)).collect();
        assert_eq!(
            each(&client.ask_at("references", marks[1]), "/range/start"),
            Vec::from_iter(&right)
        );
    }
}

#[test]
fn completion_works_in_unfinished_text() {
    let mut client =
        Client::open(&format!("{MODEL}/* é😀 */ NEXT = (a[slot:0..N] -> LATER), LATER = (b -> pu"));
    let all = client.ask_at("completion", "b -> pu^");
    let labels = each(&all, "/label");
    for label in ["put", "slot", "LATER", "USER", "N", "Ops", "when", "STOP"] {
        assert!(labels.contains(&&json!(label)), "{label}");
    }
    assert!(!labels.contains(&&json!("pu")) && !labels.contains(&&json!("USED")));
    assert_eq!(client.ask_at("completion", "é^😀"), json!([]));
}

#[test]
fn symbols_and_formatting() {
    let mut client = Client::open(MODEL);
    let symbols = client.ask("documentSymbol", json!({}));
    assert_eq!(each(&symbols, "/name"), ["N", "Ops", "USER", "SYSTEM"]);
    assert_eq!(symbols[2]["children"][0]["name"], "USED[i:0..N]");
    assert_eq!(symbols[3]["selectionRange"]["start"], client.at("^SYSTEM"));
    client.edit("P=(a->P). // é😀");
    let options = json!({"options": {"tabSize": 4, "insertSpaces": true}});
    let range = json!({"start": client.at("^P"), "end": client.at("😀^")});
    assert_eq!(
        client.ask("formatting", options.clone()),
        json!([{"range": range, "newText": "P = (a -> P). // é😀\n"}])
    );
    client.edit("P=(");
    assert_eq!(client.ask("formatting", options), Value::Null);
}

#[test]
fn the_lens_checks_a_composite() {
    let mut client = Client::open(MODEL);
    let lenses = client.ask("codeLens", json!({}));
    assert_eq!(each(&lenses, "/command/title"), ["Check SYSTEM"]);
    let report = client.request("workspace/executeCommand", lenses[0]["command"].clone()).unwrap();
    assert_eq!(report["verdict"], "violated");
    assert_eq!(client.note("window/logMessage")["message"], report["text"]);
    assert_eq!(client.note("window/showMessage")["message"], "SYSTEM: found a deadlock");
    let violation = client.await_diagnostic(|_| true);
    assert_eq!(violation["range"]["start"], client.at("^SYSTEM"));
    assert_eq!(violation["message"].as_str().unwrap().matches(" -> ").count(), 3);
}

#[test]
fn a_long_check_blocks_nothing_and_can_be_cancelled() {
    // Reducing the whole product is far too much work for any engine.
    let mut client = Client::open("P = (a -> b -> c -> P). minimal ||HUGE = p[1..40]:P.");
    let command = json!({"command": "tine.check", "arguments": [client.uri, "HUGE"]});
    let check = client.start("workspace/executeCommand", command);
    assert_eq!(each(&client.ask("documentSymbol", json!({})), "/name"), ["P", "HUGE"]);
    client.notify("$/cancelRequest", json!({"id": check}));
    let report = client.finish(&check).unwrap();
    assert_eq!(report["verdict"], "unknown");
    assert!(report["text"].as_str().unwrap().contains("interrupted"));
}

#[test]
fn bad_requests_are_refused_and_the_server_goes_on() {
    let mut client = Client::open(MODEL);
    client.notify("textDocument/didChange", json!({"textDocument": {"uri": client.uri}}));
    let elsewhere = json!({"textDocument": {"uri": "untitled:other"}});
    assert_eq!(client.request("textDocument/codeLens", elsewhere).unwrap(), Value::Null);
    assert_eq!(client.request("workspace/executeCommand", json!(7)).unwrap_err().code, -32602);
    assert_eq!(client.request("textDocument/moniker", Value::Null).unwrap_err().code, -32601);
    assert_eq!(each(&client.ask("codeLens", json!({})), "/command/title"), ["Check SYSTEM"]);
    assert_eq!(client.request("shutdown", Value::Null).unwrap(), Value::Null);
    client.notify("exit", Value::Null);
    assert_eq!(client.server.wait().unwrap().code(), Some(0));
}

#[test]
fn a_malformed_message_or_half_a_character_costs_only_itself() {
    let mut client = Client::open(MODEL);
    let mut send = |body: &[u8]| {
        let head = format!("Content-Length: {}\r\n\r\n", body.len());
        client.server.stdin.as_mut().unwrap().write_all(&[head.as_bytes(), body].concat()).unwrap();
    };
    send(b"{not \xff json");
    send(
        br#"{"jsonrpc": "2.0", "method": "textDocument/didChange", "params": {
        "textDocument": {"uri": "untitled:model", "version": 7},
        "contentChanges": [{"text": "/*\ud83d \\ud83d \ud83d\ude00*/ P = Q."}]}}"#,
    );
    assert!(client.note("malformed").as_str().unwrap().contains("-32700"));
    client.version = 7;
    assert_eq!(client.diagnostics()[0]["range"]["start"]["character"], 20);
}

#[test]
fn a_client_is_sent_only_what_it_has_said_that_it_understands() {
    let mut client = Client::with(json!({}), "untitled:model", MODEL);
    let hover = client.ask_at("hover", "const ^N");
    assert_eq!(hover["contents"], json!({"kind": "plaintext", "value": "const N = 3"}));
    let symbols = client.ask("documentSymbol", json!({}));
    assert_eq!(each(&symbols, "/containerName"), ["", "", "", "USER", ""]);
    let kinds = client.ask_at("completion", "(get -> ^");
    assert!(each(&kinds, "/kind").iter().all(|kind| kind.as_u64().unwrap() <= 18));
}

#[test]
fn a_file_that_is_not_open_is_read() {
    let mut client = Client::open(MODEL);
    let file =
        json!({"textDocument": {"uri": format!("file://{}/naive.lts", crate::program::MODELS)}});
    let lenses = client.request("textDocument/codeLens", file).unwrap();
    assert_eq!(each(&lenses, "/command/title"), ["Check DINERS"]);
}

#[test]
fn neovim_shows_a_diagnostic_with_the_documented_setup() {
    let page = include_str!("../../../../docs/editors.md");
    let setup = page.split("```lua").nth(1).unwrap().split("```").next().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let report = "
        vim.cmd('edit model.lts')
        vim.wait(60000, function() return #vim.diagnostic.get(0) > 0 end)
        for _, it in ipairs(vim.diagnostic.get(0)) do io.stdout:write(it.lnum, ':', it.col, ' ', it.message) end";
    std::fs::write(folder.path().join("init.lua"), setup).unwrap();
    std::fs::write(folder.path().join("report.lua"), report).unwrap();
    let line = "/* é😀 */ P = (slot.1 -> P).";
    std::fs::write(folder.path().join("model.lts"), format!("\n{line}\n")).unwrap();
    let ours = std::path::Path::new(env!("CARGO_BIN_EXE_tine")).parent().unwrap().to_owned();
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path =
        std::env::join_paths([ours].into_iter().chain(std::env::split_paths(&inherited))).unwrap();
    let output = Command::new("nvim")
        .args([
            "--headless",
            "-n",
            "-i",
            "NONE",
            "-u",
            "init.lua",
            "-c",
            "luafile report.lua",
            "-c",
            "qall!",
        ])
        .envs(
            ["XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"]
                .map(|name| (name, folder.path())),
        )
        .env("PATH", path)
        .current_dir(folder.path())
        .output()
        .expect("this test needs Neovim; scripts/test installs it");
    let right = format!(
        "1:{} in a model, a number in a label goes in square brackets",
        line.find(".1").unwrap()
    );
    assert!(String::from_utf8_lossy(&output.stdout).starts_with(&right), "{output:?}");
}

#[test]
fn included_files_lend_their_names_and_show_their_errors_at_the_include() {
    let folder = tempfile::tempdir().unwrap();
    let node =
        "range Id = 1..2\ndef Next(i) = i % 2 + 1\nNODE = AT[1], AT[turn:Id] = (go -> AT[Lost]).";
    std::fs::write(folder.path().join("node.lts"), node).unwrap();
    let uri = url::Url::from_file_path(folder.path().join("m.lts")).unwrap();
    let text = "include \"node.lts\"\n||C = forall [i:Id] n[Next(i)]:NODE.\nassert A = []n[1]@tu\n";
    let mut client = Client::open_at(uri.as_str(), text);
    let error = client.await_diagnostic(|it| it["severity"] == 1);
    assert_eq!(error["range"]["start"], client.at("include ^"));
    assert!(error["message"].as_str().unwrap().starts_with("node.lts:3: there is no constant"));
    let definition = client.ask_at("definition", "Ne^xt");
    assert_eq!(definition["uri"], uri.join("node.lts").unwrap().as_str());
    assert_eq!(definition["range"]["start"], json!({"line": 1, "character": 4}));
    assert!(client.ask_at("hover", "Ne^xt").to_string().contains("def Next(i) = i % 2 + 1"));
    assert_eq!(each(&client.ask("documentSymbol", json!({})), "/name"), ["C", "A"]);
    assert!(each(&client.ask_at("completion", "@tu^"), "/label").contains(&&json!("turn")));
    let options = json!({"options": {"tabSize": 4, "insertSpaces": true}});
    assert_eq!(client.ask("formatting", options), json!([]));
}

#[test]
fn a_name_is_renamed_unless_it_would_clash_and_a_definition_folds() {
    let mut client = Client::open("P = (a\n-> P).\nQ = STOP.");
    let document = json!({"uri": client.uri});
    let mut rename = |name: &str| {
        let position = json!({"line": 1, "character": 3});
        let params = json!({"textDocument": document, "position": position, "newName": name});
        client.request("textDocument/rename", params)
    };
    let edits = &rename("R").unwrap()["changes"]["untitled:model"];
    assert_eq!(edits.as_array().unwrap().len(), 2);
    assert_eq!(edits[1]["range"]["start"], json!({"line": 1, "character": 3}));
    assert_eq!(edits[1]["newText"], "R");
    assert!(rename("Q").unwrap_err().message.contains("something else"));
    let folds = client.request("textDocument/foldingRange", json!({"textDocument": document}));
    assert_eq!(folds.unwrap(), json!([{"startLine": 0, "endLine": 1}]));
}
