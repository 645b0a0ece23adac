//! Internal to tine: the language server. This crate alone knows the protocol.
//!
//! One thread answers requests in order. What may take long, which is a check or the compiling of a
//! large target, runs on a thread of its own and is cancelled by the next edit.

mod capabilities;
mod checking;
mod completion;
mod diagnostics;
mod document;
mod navigation;
mod outbox;
mod transport;

use std::collections::HashMap;

use gen_lsp_types as lsp;
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use capabilities::Capabilities;
use document::{Document, Revision};
use outbox::Outbox;

/// Serves one client, and returns whether it asked for a shutdown before it left.
pub fn serve() -> anyhow::Result<bool> {
    let mut input = std::io::stdin().lock();
    let mut server = None;
    let mut was_shut_down = false;
    let outbox = Outbox::default();
    while let Some(message) = transport::receive(&mut input)? {
        let refuse = |id, code, message| outbox.respond(id, Err(refusal(code, message)));
        match (message, &mut server) {
            (Err(reply), _) => outbox.output.send(&reply),
            (Ok(Message::Notification(it)), _) if it.method == "exit" => break,
            (Ok(Message::Request(it)), _) if was_shut_down => {
                refuse(it.id, ErrorCode::InvalidRequest, "the server is shut down");
            }
            (Ok(Message::Request(it)), None) if it.method == "initialize" => {
                let client = Capabilities::of(&it.params);
                outbox.respond(it.id, Ok(initialize_result(&client)));
                server = Some(Server {
                    outbox: Outbox { client, ..outbox.clone() },
                    documents: HashMap::new(),
                    unopened: None,
                });
            }
            (Ok(Message::Request(it)), None) => {
                refuse(it.id, ErrorCode::ServerNotInitialized, "`initialize` must come first");
            }
            (Ok(Message::Request(it)), Some(_)) if it.method == "shutdown" => {
                (was_shut_down, server) = (true, None);
                outbox.respond(it.id, Ok(Value::Null));
            }
            (Ok(Message::Request(it)), Some(server)) => server.answer(it),
            // A notification has no reply, so a malformed one can only be passed over.
            (Ok(Message::Notification(it)), Some(server)) => drop(server.handle_notification(it)),
            (Ok(Message::Notification(_) | Message::Response(_)), _) => {}
        }
        if let Some(error) = outbox.output.failure() {
            anyhow::bail!("cannot answer the editor: {error}");
        }
    }
    Ok(was_shut_down)
}

fn initialize_result(client: &Capabilities) -> Value {
    const WHOLE_TEXT: u8 = 1;
    json!({
        "serverInfo": {"name": "tine", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {
            "textDocumentSync": {"openClose": true, "change": WHOLE_TEXT},
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "renameProvider": true,
            "foldingRangeProvider": true,
            "completionProvider": {},
            "documentSymbolProvider": true,
            "documentFormattingProvider": true,
            "codeActionProvider": client.code_actions,
            "codeLensProvider": {},
            "executeCommandProvider": {"commands": [checking::COMMAND]},
        },
    })
}

type Answer = Result<Value, Refusal>;

struct Refusal(ErrorCode, String);

fn refusal(code: ErrorCode, message: impl ToString) -> Refusal {
    Refusal(code, message.to_string())
}

fn decode<T: DeserializeOwned>(value: &Value) -> Result<T, Refusal> {
    T::deserialize(value).map_err(|error| refusal(ErrorCode::InvalidParams, error))
}

fn encode(result: impl Serialize) -> Answer {
    serde_json::to_value(result).map_err(|error| refusal(ErrorCode::InternalError, error))
}

impl Outbox {
    fn respond(&self, id: RequestId, answer: Answer) {
        self.send(match answer {
            Ok(result) => Response::new_ok(id, result),
            Err(Refusal(code, message)) => Response::new_err(id, code as i32, message),
        });
    }
}

struct Server {
    outbox: Outbox,
    documents: HashMap<lsp::Uri, Document>,
    /// The file that was last asked about without being open.
    unopened: Option<Document>,
}

impl Server {
    /// The document with this URI. If it is not open it is read from its file, and is `None` if it
    /// has no file.
    fn document(&mut self, uri: &Value) -> Result<Option<&mut Document>, Refusal> {
        let uri: lsp::Uri = decode(uri)?;
        if !self.documents.contains_key(&uri) {
            self.unopened = Document::read(uri, self.outbox.clone());
            return Ok(self.unopened.as_mut());
        }
        Ok(self.documents.get_mut(&uri))
    }

    fn handle_notification(
        &mut self,
        Notification { method, params }: Notification,
    ) -> Result<(), Refusal> {
        let document = &params["textDocument"];
        let text = match &method[..] {
            "textDocument/didOpen" => &document["text"],
            "textDocument/didChange" => {
                let changes = params["contentChanges"].as_array();
                changes
                    .and_then(|changes| changes.last())
                    .map_or(&Value::Null, |last| &last["text"])
            }
            "textDocument/didClose" => {
                let uri = decode(&document["uri"])?;
                self.documents.remove(&uri);
                self.outbox.publish(uri, None, Vec::new());
                return Ok(());
            }
            "$/cancelRequest" => {
                let id = decode(&params["id"])?;
                let documents = self.documents.values_mut().chain(&mut self.unopened);
                documents.for_each(|document| document.cancel_check(&id));
                return Ok(());
            }
            _ => return Ok(()),
        };
        let (uri, text): (lsp::Uri, String) = (decode(&document["uri"])?, decode(text)?);
        // The old revision's work must stop before the new one publishes anything.
        self.documents.remove(&uri);
        let opened =
            Document::open(uri.clone(), decode(&document["version"])?, text, self.outbox.clone());
        self.documents.insert(uri, opened);
        Ok(())
    }

    fn answer(&mut self, Request { id, method, params }: Request) {
        let answer = match method.strip_prefix("textDocument/") {
            Some(method) => self.answer_about_text(method, &params),
            None if method == "workspace/executeCommand" => match self.execute(&id, &params) {
                Ok(()) => return,
                Err(refusal) => Err(refusal),
            },
            None => Err(unknown_method(&method)),
        };
        self.outbox.respond(id, answer);
    }

    fn answer_about_text(&mut self, method: &str, params: &Value) -> Answer {
        let position = || decode::<lsp::Position>(&params["position"]);
        let ask = |document: &Revision| match method {
            "hover" => encode(document.hover(position()?)),
            "definition" => encode(document.definition(position()?)),
            "references" => {
                let context: lsp::ReferenceContext = decode(&params["context"])?;
                encode(document.references(position()?, context.include_declaration))
            }
            "rename" => {
                let edit = document.rename(position()?, &decode::<String>(&params["newName"])?);
                encode(edit.map_err(|why| refusal(ErrorCode::RequestFailed, why))?)
            }
            "foldingRange" => Ok(document.folds()),
            "completion" => encode(document.completions(position()?)),
            "documentSymbol" if document.outbox.client.nested_symbols => encode(document.symbols()),
            "documentSymbol" => Ok(document.flat_symbols()),
            "formatting" => encode(document.formatting()),
            "codeAction" if document.outbox.client.code_actions => {
                encode(document.repairs(decode(&params["range"])?))
            }
            "codeAction" => Ok(Value::Null),
            "codeLens" => encode(document.lenses()),
            _ => Err(unknown_method(method)),
        };
        match params["textDocument"].get("uri") {
            Some(uri) => self.document(uri)?.map_or(Ok(Value::Null), |it| ask(&it.revision)),
            None if params.is_object() => {
                Err(refusal(ErrorCode::InvalidParams, "no document is named"))
            }
            None => Err(unknown_method(method)),
        }
    }

    /// Starts a check, which answers the request when it ends.
    fn execute(&mut self, id: &RequestId, params: &Value) -> Result<(), Refusal> {
        if params["command"] != checking::COMMAND {
            return Err(refusal(
                ErrorCode::InvalidParams,
                format!("there is no command {}", params["command"]),
            ));
        }
        let target = decode(&params["arguments"][1])?;
        let unread = || refusal(ErrorCode::InvalidParams, "that document cannot be read");
        self.document(&params["arguments"][0])?.ok_or_else(unread)?.check(id.clone(), target);
        Ok(())
    }
}

fn unknown_method(method: &str) -> Refusal {
    refusal(ErrorCode::MethodNotFound, format!("tine does not answer `{method}`"))
}
