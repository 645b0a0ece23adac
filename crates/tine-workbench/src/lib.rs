//! Internal to tine: the page in `web/`, and the server behind `tine ui`.
//!
//! Every call is a POST of JSON to `/api/NAME`, and runs on a thread of its own. Those that need an
//! operating system are answered here, and the rest by `tine-requests`.

mod area;
mod assets;
mod cache;
mod dinner;
mod file;
mod folder;
mod guard;
mod imports;
mod jobs;
mod server;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tine_demos::Example;
use tine_host::Limits;
use tine_lts::Budget;
use tine_requests::{Answer, Environment, Importer, Refusal, Requests, greeting, parse};
use tine_runtime::allocate::Algorithm;
use tine_runtime::allocate::dinner::Dinner;

use cache::Cache;
use file::ModelFile;
use folder::Served;
use jobs::Jobs;
pub use server::Server;

pub struct Workbench {
    examples: &'static [Example],
    served: Served,
    jobs: Jobs,
    requests: Requests,
    dinners: Cache<Dinner>,
    farms: Cache<area::Farm>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

impl Workbench {
    /// `path` is a folder of models, or a file, which need not exist yet. Each call runs under
    /// `limits`.
    pub fn new(
        path: Option<&Path>,
        limits: Limits,
        examples: &'static [Example],
    ) -> std::io::Result<Workbench> {
        Ok(Workbench {
            examples,
            served: path.map(Served::new).transpose()?.unwrap_or_default(),
            jobs: Jobs::new(limits),
            requests: Requests::default(),
            dinners: Cache::new(4),
            farms: Cache::new(4),
        })
    }

    fn answer(&self, call: &str, body: &[u8], limits: &Limits) -> Answer {
        match call {
            "hello" => Ok(self.hello()),
            "job" => Ok(self.jobs.watch(parse(body)?)),
            "file/list" => Ok(json!(self.served.names())),
            "file/read" => self.file(body)?.follow(parse(body)?),
            "file/save" => self.file(body)?.save(parse(body)?),
            "file/resolve" => self.file(body)?.resolve(parse(body)?),
            "dinner/start" => dinner::start(self, parse(body)?),
            "dinner/watch" => dinner::watch(self, parse(body)?),
            "area/start" => area::start(self, parse(body)?),
            "area/watch" => area::watch(self, parse(body)?),
            _ => self.requests.answer(call, body, &Machine { served: &self.served, limits }),
        }
    }

    fn hello(&self) -> Value {
        let mut hello = greeting(self.examples.iter().map(|it| [it.name, it.summary, it.text]));
        hello["server"] = json!({
            "identity": self.served.identity,
            "files": self.served.names(),
            "algorithms": Algorithm::ALL.iter().map(|it| it.name()).collect::<Value>(),
        });
        hello
    }

    fn file(&self, body: &[u8]) -> Result<Arc<ModelFile>, Refusal> {
        self.served.file(&parse::<Named>(body)?.name)
    }
}

struct Machine<'a> {
    served: &'a Served,
    limits: &'a Limits,
}

impl Environment for Machine<'_> {
    fn limited(&self, time: Option<Duration>, work: &mut dyn FnMut(Budget) -> Answer) -> Answer {
        let limits = time.into_iter().fold(self.limits.clone(), Limits::within);
        let answer = work(limits.start().budget());
        tine_host::release_free_memory();
        answer
    }

    fn importer(&self, file: &str) -> Option<Box<Importer>> {
        let imports = self.served.opened(file)?.imports.clone();
        Some(Box::new(move |path| imports.read(path)))
    }
}
