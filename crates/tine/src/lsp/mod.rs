//! The language server. This module alone knows the protocol.
//!
//! One thread answers requests in order. What may take long, which is a check or the compiling of a
//! large target, runs on a thread of its own and is cancelled by the next edit.

mod board;
mod checking;
mod completion;
mod document;
mod navigation;

use std::collections::HashMap;

use gen_lsp_types as lsp;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, RequestId, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use board::Outbox;
use document::Document;

/// Serves one client. Says whether it asked for a shutdown before it left.
pub(crate) fn serve() -> anyhow::Result<bool> {
    let (connection, threads) = Connection::stdio();
    let (id, _) = connection.initialize_start()?;
    connection.initialize_finish(id, greeting())?;
    let sender = connection.sender.clone();
    // If the client has gone, the loop below finds that out.
    let outbox = Outbox::new(move |message| drop(sender.send(message)));
    let mut server = Server { outbox, documents: HashMap::new() };
    let mut was_shut_down = false;
    for message in &connection.receiver {
        match message {
            Message::Request(request) if was_shut_down => {
                server.outbox.respond(
                    request.id,
                    Err(refusal(ErrorCode::InvalidRequest, "the server is shut down")),
                );
            }
            Message::Request(request) if request.method == "shutdown" => {
                was_shut_down = true;
                server.documents.clear();
                server.outbox.respond(request.id, Ok(Value::Null));
            }
            Message::Request(request) => server.answer(request),
            Message::Notification(notification) if !was_shut_down => {
                // A notification has no reply, so a malformed one can only be passed over.
                let _ = server.heed(notification);
            }
            Message::Notification(_) | Message::Response(_) => {}
        }
    }
    drop((server, connection));
    threads.join()?;
    Ok(was_shut_down)
}

fn greeting() -> Value {
    const WHOLE_TEXT: u8 = 1;
    json!({
        "serverInfo": {"name": "tine", "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {
            "textDocumentSync": {"openClose": true, "change": WHOLE_TEXT},
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "completionProvider": {},
            "documentSymbolProvider": true,
            "documentFormattingProvider": true,
            "codeActionProvider": true,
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
}

impl Server {
    fn document(&mut self, uri: &Value) -> Result<&mut Document, Refusal> {
        let uri: lsp::Uri = decode(uri)?;
        let unknown = || refusal(ErrorCode::InvalidParams, format!("{uri} is not open"));
        self.documents.get_mut(&uri).ok_or_else(unknown)
    }

    fn heed(&mut self, Notification { method, params }: Notification) -> Result<(), Refusal> {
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
                self.documents.values_mut().for_each(|document| document.cancel_check(&id));
                return Ok(());
            }
            _ => return Ok(()),
        };
        let (uri, text): (lsp::Uri, String) = (decode(&document["uri"])?, decode(text)?);
        // The old revision's work must stop before the new one says anything.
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
        let document = self.document(&params["textDocument"]["uri"]).map(|it| &it.revision);
        let position = || decode::<lsp::Position>(&params["position"]);
        match method {
            "hover" => encode(document?.hover(position()?)),
            "definition" => encode(document?.definition(position()?)),
            "references" => {
                let context: lsp::ReferenceContext = decode(&params["context"])?;
                encode(document?.references(position()?, context.include_declaration))
            }
            "completion" => encode(document?.completions(position()?)),
            "documentSymbol" => encode(document?.symbols()),
            "formatting" => encode(document?.formatting()),
            "codeAction" => encode(document?.repairs(decode(&params["range"])?)),
            "codeLens" => encode(document?.lenses()),
            _ => Err(unknown_method(method)),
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
        self.document(&params["arguments"][0])?.check(id.clone(), target);
        Ok(())
    }
}

fn unknown_method(method: &str) -> Refusal {
    refusal(ErrorCode::MethodNotFound, format!("tine does not answer `{method}`"))
}
