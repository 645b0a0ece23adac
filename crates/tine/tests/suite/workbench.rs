//! The server of `tine ui`: its guards, and what it does to files. `web-tests/` drives the page.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::program::{command, tine};

const SWITCH: &str = "SWITCH = (on -> off -> SWITCH).\n";

/// Killed on drop.
struct Ui {
    child: Child,
    host: String,
    token: String,
}

impl Ui {
    fn on(file: &Path) -> Ui {
        let mut command = command(&["ui", "--no-open", file.to_str().unwrap()]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (host, token) = url.strip_prefix("http://").unwrap().split_once("/#").unwrap();
        Ui { child, host: host.to_owned(), token: token.to_owned() }
    }

    fn begin(&self, request: &str, headers: &[(&str, &str)], body: &str) -> TcpStream {
        let headers = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n"));
        let headers = headers.collect::<Vec<_>>().concat();
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let text = format!("{request} HTTP/1.1\r\nConnection: close\r\n{headers}\r\n{body}");
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    /// The status, and the whole response.
    fn send(&self, request: &str, headers: &[(&str, &str)], body: &str) -> (u16, String) {
        let mut response = String::new();
        self.begin(request, headers, body).read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), response)
    }

    fn post(&self, name: &str, length: usize, body: &str) -> Result<Value, String> {
        let length = length.to_string();
        let headers =
            [("Host", &*self.host), ("X-Tine-Token", &self.token), ("Content-Length", &length)];
        let (status, response) = self.send(&format!("POST /api/{name}"), &headers, body);
        let body = response.split_once("\r\n\r\n").unwrap().1;
        if status == 200 { Ok(serde_json::from_str(body).unwrap()) } else { Err(body.to_owned()) }
    }

    fn call(&self, name: &str, request: Value) -> Result<Value, String> {
        let body = request.to_string();
        self.post(name, body.len(), &body)
    }
}

impl Drop for Ui {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

fn subject(text: &str) -> Value {
    json!({ "name": "m.lts", "text": text })
}

#[test]
fn a_call_needs_the_token_and_the_workbenchs_own_host_and_origin() {
    let folder = tempfile::tempdir().unwrap();
    let (ui, other) = (Ui::on(&folder.path().join("m.lts")), Ui::on(&folder.path().join("m.lts")));
    assert!(ui.host.starts_with("127.0.0.1:"));
    let status = |host: &str, origin: &str, token: &str| {
        let headers = [("Host", host), ("Origin", origin), ("X-Tine-Token", token)];
        let given: Vec<_> = headers.into_iter().filter(|(_, value)| !value.is_empty()).collect();
        ui.send("POST /api/hello", &given, "").0
    };
    let (own, rebound) = (format!("http://{}", ui.host), ui.host.replace("127.0.0.1", "a.test"));
    assert_eq!(status(&ui.host, &own, &ui.token), 200);
    assert_eq!(status(&ui.host.replace("127.0.0.1", "localhost"), "", &ui.token), 200);
    for token in ["", &other.token, &ui.token[..31], &format!("{}0", ui.token)] {
        assert_eq!(status(&ui.host, &own, token), 403, "{token}");
    }
    for origin in ["null", "http://a.test", &format!("http://{}", other.host)] {
        assert_eq!(status(&ui.host, origin, &ui.token), 403, "{origin}");
    }
    for host in ["", &rebound, &other.host] {
        assert_eq!(status(host, "", &ui.token), 403, "{host}");
        assert_eq!(ui.send("GET /", &[("Host", host)], "").0, 403, "{host}");
    }
}

#[test]
fn only_the_pages_own_files_are_served_and_under_a_policy() {
    let ui = Ui::on(Path::new("naive.lts"));
    let get = |path: &str| ui.send(&format!("GET {path}"), &[("Host", &ui.host)], "");
    let (status, page) = get("/");
    assert_eq!(status, 200);
    assert!(page.contains("content-security-policy: default-src 'none'; script-src 'self';"));
    assert!(!page.contains(&ui.token));
    for path in ["/naive.lts", "/../Cargo.toml", "/style/../main.js", "/api/hello"] {
        assert_eq!(get(path).0, 404, "{path}");
    }
}

#[test]
fn bad_and_oversized_requests_are_refused_in_words() {
    let ui = Ui::on(Path::new("naive.lts"));
    assert!(ui.post("analyse", 5 << 20, "").unwrap_err().contains("limit of 4 MiB"));
    let huge = json!({ "subject": subject(&" ".repeat((1 << 20) + 1)) });
    assert!(ui.call("analyse", huge).unwrap_err().contains("limit of 1 MiB"));
    assert!(ui.post("check", 1, "{").unwrap_err().starts_with("bad request"));

    let open = json!({ "animation": "a", "subject": subject(SWITCH), "target": "SWITCH" });
    ui.call("animator/open", open).unwrap();
    let after = |steps| {
        ui.call("animator/situation", json!({ "animation": "a", "steps": steps, "seed": 0 }))
    };
    let on = &after(json!([])).unwrap()["choices"][0]["outcomes"][0]["move"];
    assert_eq!(after(json!([on])).unwrap()["choices"][0]["name"], "off");
    for steps in [json!([on, on]), json!([[99, [0]]]), json!([[on[0], [99]]])] {
        assert_eq!(after(steps).unwrap_err(), "that is not a run of the model");
    }
}

#[cfg(unix)]
#[test]
fn a_check_is_given_up_when_its_page_hangs_up() {
    use crate::background::eventually;
    let ui = Ui::on(Path::new("naive.lts"));
    let text = "P = (a -> b -> P). ||S = (p[1..60]:P). assert L = []<>p[1].a";
    let check =
        json!({ "subject": subject(text), "target": "S", "scope": "fairness", "asked": true });
    let (body, length) = (check.to_string(), check.to_string().len().to_string());
    let headers = [
        ("Host", &*ui.host),
        ("X-Tine-Token", &ui.token),
        ("X-Tine-Job", "huge"),
        ("Content-Length", &length),
    ];
    let connection = ui.begin("POST /api/check", &headers, &body);
    let states = || ui.call("job", json!({ "job": "huge", "stop": false })).unwrap();
    eventually(|| states()["states"].as_u64().is_some_and(|count| count > 0));
    drop(connection);
    eventually(|| states()["states"].is_null());
}

#[test]
fn typed_imports_reach_only_aut_files_in_the_folder() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("models");
    fs::create_dir(&folder).unwrap();
    for name in ["own.aut", "own.txt", "../named.aut", "../other.aut"] {
        fs::write(folder.join(name), "des (0, 1, 1)\n(0, \"a\", 0)\n").unwrap();
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink("../other.aut", folder.join("link.aut")).unwrap();
    fs::write(folder.join("m.lts"), "import P = \"../named.aut\"").unwrap();
    let ui = Ui::on(&folder.join("m.lts"));
    let problems = |file: &str| {
        let subject = subject(&format!("import P = \"{file}\""));
        let request =
            json!({ "subject": subject, "target": "P", "scope": "declared", "asked": true });
        ui.call("check", request).unwrap()["problems"].to_string()
    };
    assert_eq!([problems("own.aut"), problems("../named.aut")], ["[]", "[]"]);
    let absolute = root.path().join("other.aut");
    let refused = ["own.txt", "../other.aut", "../absent.aut", absolute.to_str().unwrap()];
    for file in refused.into_iter().chain(cfg!(unix).then_some("link.aut")) {
        assert!(problems(file).contains("the workbench reads only"), "{file}");
    }
}

#[test]
fn saving_keeps_the_encoding_and_never_overwrites_what_the_page_has_not_seen() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("m.lts");
    let ui = Ui::on(&file);
    let read = || ui.call("file/read", json!({ "name": "m.lts" })).unwrap();
    let save = |seen: &Value| {
        ui.call("file/save", json!({ "name": "m.lts", "text": "é\nb\n", "version": seen }))
    };
    assert_eq!(save(&Value::Null).unwrap()["saved"], true);
    assert_eq!(fs::read_to_string(&file).unwrap(), "é\nb\n");

    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for (before, after) in [
        ("a\r\n".into(), "é\r\nb\r\n".into()),
        ("\u{feff}a\r".into(), "\u{feff}é\rb\r".into()),
        (utf16("\u{feff}a\n"), utf16("\u{feff}é\nb\n")),
    ] {
        let earlier = read();
        fs::write(&file, &before).unwrap();
        assert_eq!(save(&earlier["version"]).unwrap()["saved"], false);
        assert_eq!((fs::read(&file).unwrap(), &read()["text"]), (before, &json!("a\n")));
        assert_eq!(save(&read()["version"]).unwrap()["saved"], true);
        assert_eq!(fs::read(&file).unwrap(), after);
    }

    fs::write(&file, b"// caf\xe9").unwrap();
    assert!(save(&read()["version"]).unwrap_err().contains("not UTF-8"));
    assert_eq!(fs::read(&file).unwrap(), b"// caf\xe9");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn saving_keeps_a_link_and_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("m.lts"), folder.path().join("link.lts"));
    fs::write(&file, "").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();
    let ui = Ui::on(&link);
    let version = &ui.call("file/read", json!({ "name": "link.lts" })).unwrap()["version"];
    ui.call("file/save", json!({ "name": "link.lts", "text": SWITCH, "version": version }))
        .unwrap();
    assert_eq!(fs::read_to_string(&file).unwrap(), SWITCH);
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(link.is_symlink());

    fs::remove_file(&file).unwrap();
    ui.call("file/save", json!({ "name": "link.lts", "text": SWITCH })).unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&file).unwrap(), SWITCH);
}

#[test]
fn of_a_folder_only_its_models_are_read_or_saved() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("models");
    fs::create_dir_all(folder.join(".hidden")).unwrap();
    let others = ["notes.txt", ".hidden/m.lts", "../outside.lts"];
    for name in others.iter().chain(&["m.lts"]) {
        fs::write(folder.join(name), SWITCH).unwrap();
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink("../outside.lts", folder.join("link.lts")).unwrap();
    let ui = Ui::on(&folder);
    assert_eq!(ui.call("file/list", json!({})).unwrap(), json!(["m.lts"]));
    assert_eq!(ui.call("file/read", json!({ "name": "m.lts" })).unwrap()["text"], SWITCH);
    for name in others.into_iter().chain(["link.lts", "new.lts"]) {
        for call in ["file/read", "file/save"] {
            let refusal = ui.call(call, json!({ "name": name, "text": "" })).unwrap_err();
            assert!(refusal.contains("does not serve"), "{name}");
        }
    }
    for name in ["notes.txt", "../outside.lts"] {
        let typed = json!({ "subject": subject(&format!("include \"{name}\"")) });
        assert!(
            ui.call("analyse", typed).unwrap().to_string().contains("the workbench reads only")
        );
    }
}

#[cfg(unix)]
#[test]
fn a_link_that_replaces_a_model_or_its_folder_is_not_followed() {
    for (replaced, target) in
        [("sub/m.lts", "out/m.lts"), ("sub/m.lts", "out/new.lts"), ("sub", "out"), ("", "")]
    {
        let root = tempfile::tempdir().unwrap();
        let [folder, outside] = ["models", "other"].map(|it| root.path().join(it));
        for place in [folder.join("sub"), outside.join("out"), outside.join("sub")] {
            fs::create_dir_all(&place).unwrap();
            fs::write(place.join("m.lts"), SWITCH).unwrap();
        }
        let ui = Ui::on(&folder);
        let seen = ui.call("file/read", json!({ "name": "sub/m.lts" })).unwrap();
        let replaced = folder.join(replaced).components().collect::<std::path::PathBuf>();
        fs::rename(&replaced, root.path().join("moved")).unwrap();
        std::os::unix::fs::symlink(outside.join(target), replaced).unwrap();
        for call in ["file/read", "file/save", "file/resolve"] {
            let request = json!({
                "name": "sub/m.lts", "text": "", "version": seen["version"], "keep": "page"
            });
            assert!(ui.call(call, request).unwrap_err().contains("symbolic link"), "{target}");
        }
        for place in [outside.join("out"), outside.join("sub")] {
            assert_eq!(fs::read_to_string(place.join("m.lts")).unwrap(), SWITCH);
            assert_eq!(fs::read_dir(place).unwrap().count(), 1);
        }
    }
}

#[test]
fn no_model_in_a_folder_includes_a_file_outside_it() {
    let root = tempfile::tempdir().unwrap();
    let (folder, text) = (root.path().join("models"), "include \"../outside.lts\"");
    fs::create_dir(&folder).unwrap();
    fs::write(root.path().join("outside.lts"), SWITCH).unwrap();
    fs::write(folder.join("m.lts"), text).unwrap();
    let ui = Ui::on(&folder);
    ui.call("file/read", json!({ "name": "m.lts" })).unwrap();
    let analysis = ui.call("analyse", json!({ "subject": subject(text) })).unwrap();
    assert!(analysis.to_string().contains("the workbench reads only"));
}

#[test]
fn a_deleted_file_and_both_sides_of_a_conflict_keep_their_bytes() {
    for before in [&b"// caf\xe9\r\n"[..], "\u{feff}// é\r\n".as_bytes()] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("m.lts");
        let ui = Ui::on(&file);
        let read = || ui.call("file/read", json!({ "name": "m.lts" })).unwrap();
        let lost = ui.call("file/save", json!({ "name": "m.lts", "text": "\u{fffd}" }));
        assert!(lost.unwrap_err().contains("lost"));

        fs::write(&file, before).unwrap();
        let text = format!("{}//\n", read()["text"].as_str().unwrap());
        let after = [before, b"//\r\n"].concat();
        fs::remove_file(&file).unwrap();
        ui.call("file/save", json!({ "name": "m.lts", "text": text })).unwrap();
        assert_eq!(fs::read(&file).unwrap(), after);

        let version = &read()["version"];
        fs::write(&file, "\u{feff}// other\r\n").unwrap();
        let aside = |text: &str, keep| {
            let request =
                json!({ "name": "m.lts", "text": text, "version": version, "keep": keep });
            let answer = ui.call("file/resolve", request).unwrap();
            fs::read(folder.path().join(answer["aside"].as_str().unwrap())).unwrap()
        };
        assert_eq!(aside(&text, "disk"), after);
        assert!(aside("// ü", "disk").ends_with("// ü".as_bytes()));
        aside(&text, "page");
        assert_eq!(fs::read(&file).unwrap(), after);
    }
}

#[test]
fn what_cannot_be_opened_is_bad_usage() {
    for (file, why) in [("absent/m.lts", "cannot open"), ("-", "a file")] {
        let ran = tine(&["ui", "--no-open", file], "");
        assert!(ran.code == 2 && ran.err.contains(why), "{ran:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_token_is_on_no_command_line() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let (browser, seen) = (folder.path().join("xdg-open"), folder.path().join("arguments"));
    fs::write(&browser, format!("#!/bin/sh\necho \"$@\" > '{}'\n", seen.display())).unwrap();
    fs::set_permissions(&browser, fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = command(&["ui"]);
    command.env("PATH", folder.path()).env("TMPDIR", folder.path());
    let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut ui = Ui { child, host: String::new(), token: String::new() };
    let url = BufReader::new(ui.child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let arguments = || fs::read_to_string(&seen).unwrap_or_default();
    crate::background::eventually(|| arguments().ends_with('\n'));
    let page = Path::new(arguments().trim()).to_owned();
    assert!(!arguments().contains(url.split_once('#').unwrap().1));
    assert!(fs::read_to_string(&page).unwrap().contains(&url));
    assert_eq!(fs::metadata(&page).unwrap().permissions().mode() & 0o077, 0);
}

#[test]
fn a_model_keeps_its_includes_and_its_steps_say_what_they_change() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["count.lts", "other.lts"] {
        fs::write(folder.path().join(name), "P = AT[0], AT[n:0..1] = (up -> AT[1]).").unwrap();
    }
    fs::write(folder.path().join("m.lts"), "include \"count.lts\"").unwrap();
    let ui = Ui::on(&folder.path().join("m.lts"));
    let open = |text| {
        let request = json!({ "animation": "a", "subject": subject(text), "target": "P" });
        ui.call("animator/open", request)
    };
    open("include \"count.lts\"").unwrap();
    let start = ui.call("animator/situation", json!({ "animation": "a", "steps": [], "seed": 0 }));
    assert_eq!(start.unwrap()["choices"][0]["outcomes"][0]["changes"], "P: n 0 -> 1");
    assert!(open("include \"other.lts\"").unwrap_err().contains("the workbench reads only"));
    let typed = subject("const N = 1\nP = STOP.\ninclude \"count.lts\"");
    let problem = &ui.call("analyse", json!({ "subject": typed })).unwrap()["problems"][0];
    assert_eq!((&problem["line"], &problem["span"]), (&json!(3), &json!([30, 41])));
}

#[test]
fn a_run_keeps_its_outcome_among_others_that_begin_alike_or_stops() {
    let folder = tempfile::tempdir().unwrap();
    let ui = Ui::on(&folder.path().join("m.lts"));
    let open = |text: &str, run: Value| {
        let request =
            json!({ "animation": "a", "subject": subject(text), "target": "P", "run": run });
        ui.call("animator/open", request).unwrap()
    };
    // The text that follows the second outcome of `toss`, once `from` is replaced by `to`.
    let after_edit = |text: &str, from: &str, to: &str| {
        open(text, json!([]));
        let start = json!({ "animation": "a", "steps": [], "seed": 0 });
        let chosen = &ui.call("animator/situation", start).unwrap()["choices"][0]["outcomes"][1];
        let resumed = open(&text.replace(from, to), json!([chosen["identity"]]));
        resumed["steps"][0]["identity"]["arrivals"][0]["continuation"].as_str().map(str::to_owned)
    };
    let inline = "P = (toss -> a -> x -> P | toss -> a -> T), T = (t -> P).";
    let named = "P = (toss -> X | toss -> Y), X = (a -> x -> P), Y = (a -> y -> P).";
    for (text, from, to, expected) in [
        (inline, "T", "TAILS", Some("a -> TAILS")),
        (inline, "a -> T", "a -> z -> T", Some("a -> z -> T")),
        (inline, "a -> x -> P | toss -> a -> T", "a -> T | toss -> a -> x -> P", Some("a -> T")),
        (inline, "a -> x -> P | toss -> a -> T", "a -> z -> T | toss -> a -> x -> P", None),
        (inline, " | toss -> a -> T", "", None),
        (named, "Y", "Z", Some("a -> y -> P")),
        (named, "y ->", "z ->", Some("a -> z -> P")),
        (named, " | toss -> Y", "", None),
    ] {
        assert_eq!(after_edit(text, from, to).as_deref(), expected, "{from} to {to} in {text}");
    }
}

#[test]
fn the_largest_model_can_be_downloaded_with_its_own_line_endings() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("m.lts");
    fs::write(&path, "// zzzzzzzzzzz\r\n".repeat(1 << 16)).unwrap();
    let ui = Ui::on(&path);
    let file = ui.call("file/read", json!({ "name": "m.lts", "version": null })).unwrap();
    assert!(file["original"].is_string());
    assert!(ui.call("encode", file.clone()).unwrap() == file["original"]);
}
