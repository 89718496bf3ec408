//! HTTP and HTTPS, with the system's roots and the usual proxy variables.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use oclshim_core::base::Result;
use ureq::Agent;
use ureq::http::{Request, Response};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::{MAX_OBJECT_SIZE, unreachable};

pub type Reply = Response<Vec<u8>>;

static ROOTS: LazyLock<RootCerts> = LazyLock::new(|| {
    let roots = rustls_native_certs::load_native_certs().certs;
    RootCerts::Specific(Arc::new(roots.iter().map(|root| Certificate::from_der(root).to_owned()).collect()))
});

pub fn agent(connect_time: Duration, redirects: u32) -> Agent {
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(redirects)
        .timeout_connect(Some(connect_time))
        .user_agent(concat!("oclshim/", env!("CARGO_PKG_VERSION")))
        .tls_config(TlsConfig::builder().root_certs(ROOTS.clone()).build());
    config.build().into()
}

pub fn send(agent: &Agent, request: Request<&[u8]>) -> Result<Reply> {
    let exchange = || {
        let has_body = matches!(request.method().as_str(), "PUT" | "POST");
        let reply = if has_body { agent.run(request) } else { agent.run(request.map(drop)) };
        let (head, body) = reply?.into_parts();
        let bytes = body.into_with_config().limit(MAX_OBJECT_SIZE as u64 + 1).read_to_vec()?;
        Ok(Response::from_parts(head, bytes))
    };
    exchange().map_err(|cause| match cause {
        // These would quote a URL.
        ureq::Error::BadUri(_) | ureq::Error::Protocol(_) => {
            unreachable("it is not HTTP, or a URL is malformed")
        }
        cause => unreachable(cause),
    })
}
