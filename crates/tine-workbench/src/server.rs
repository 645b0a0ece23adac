//! HTTP. One thread moves the bytes and does nothing else, so it answers during any check.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use tine_requests::{Answer, MAX_MODEL_BYTES, Refusal, RefusalKind};

use crate::guard::Guard;
use crate::{Workbench, assets};

/// Room for a model that JSON has had to escape.
const MAX_REQUEST_BYTES: usize = 4 * MAX_MODEL_BYTES;
/// As much as the main thread has on Linux, where the other commands do the same work.
const STACK_BYTES: usize = 8 << 20;
const JOB_HEADER: &str = "x-tine-job";
/// CodeMirror writes its own style sheet.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; \
    img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub struct Server {
    listener: TcpListener,
    site: Site,
}

struct Site {
    guard: Guard,
    workbench: Workbench,
}

impl Server {
    /// Port 0 is any free one.
    pub fn bind(port: u16, workbench: Workbench) -> io::Result<Server> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let guard = Guard::new(listener.local_addr()?.port())?;
        Ok(Server { listener, site: Site { guard, workbench } })
    }

    /// The address to open, with the token.
    pub fn url(&self) -> String {
        self.site.guard.url()
    }

    /// Serves until the process ends.
    pub fn run(self) -> io::Result<()> {
        let router = Router::new().fallback(respond).with_state(Arc::new(self.site));
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        runtime.enable_all().thread_stack_size(STACK_BYTES).build()?.block_on(async {
            axum::serve(tokio::net::TcpListener::from_std(self.listener)?, router).await
        })
    }
}

async fn respond(State(site): State<Arc<Site>>, request: Request) -> Response {
    let (status, kind, body) = match route(site, request).await {
        Ok((kind, body)) => (StatusCode::OK, kind, body),
        Err(Refusal { kind, message }) => {
            let status = StatusCode::from_u16(kind as u16).unwrap_or(StatusCode::BAD_REQUEST);
            (status, "text/plain; charset=utf-8", message.into())
        }
    };
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (status, headers, body).into_response()
}

/// The page's own files need no token: they are the same in every copy of the program.
async fn route(site: Arc<Site>, request: Request) -> Result<(&'static str, Body), Refusal> {
    site.guard.check_address(request.headers())?;
    let path = request.uri().path();
    match (request.method().clone(), path.strip_prefix("/api/").map(str::to_owned)) {
        (Method::POST, Some(name)) => {
            site.guard.check_token(request.headers())?;
            Ok(("application/json", call(site, name, request).await?.to_string().into()))
        }
        (Method::GET | Method::HEAD, None) => {
            let (kind, text) = assets::find(path).ok_or_else(Refusal::not_found)?;
            Ok((kind, text.into()))
        }
        _ => Err(Refusal::not_found()),
    }
}

async fn call(site: Arc<Site>, name: String, request: Request) -> Answer {
    let too_large = || Refusal::too_large("the request", MAX_REQUEST_BYTES);
    let (head, body) = request.into_parts();
    if body.size_hint().lower() > MAX_REQUEST_BYTES as u64 {
        return Err(too_large());
    }
    let body = to_bytes(body, MAX_REQUEST_BYTES).await.map_err(|_| too_large())?;
    // If the page hangs up, this future is dropped, and the job with it.
    let job =
        site.workbench.jobs.begin(head.headers.get(JOB_HEADER).and_then(|it| it.to_str().ok()));
    let limits = job.limits.clone();
    let work = tokio::task::spawn_blocking(move || site.workbench.answer(&name, &body, &limits));
    work.await.map_err(|error| {
        Refusal::with(RefusalKind::Internal, format!("a fault in tine: {error}"))
    })?
}
