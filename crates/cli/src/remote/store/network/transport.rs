//! The HTTP client that OpenDAL sends through. It is reqwest's, which reads the usual proxy variables.

use std::path::Path;
use std::time::Duration;

use http::header::AUTHORIZATION;
use http::{HeaderValue, Request, Response, StatusCode};
use oclshim_core::base::{Error, Result};
use opendal::raw::Operation;
use opendal::raw::oio::ReadStream;
use opendal::{Buffer, ErrorKind, HttpBody, HttpTransport, HttpTransporter};
use opendal_http_transport_reqwest::ReqwestTransport;
use reqwest::redirect::Policy;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use url::Url;

use super::refusals::HttpRefusal;
use super::url::login;

/// Away from a cloud, nothing answers at the address where an instance gets its credentials.
const CREDENTIALS_CONNECT_TIME: Duration = Duration::from_millis(500);

pub struct Transport {
    for_store: ReqwestTransport,
    for_credentials: ReqwestTransport,
    authorization: Option<HeaderValue>,
    query: Option<String>,
}

impl Transport {
    /// For a cloud's storage. `more_roots` is a file of certificates to trust beside the system's.
    pub fn for_bucket(more_roots: Option<&Path>) -> Result<HttpTransporter> {
        // A request that is redirected loses its signature, and the refusal would then mislead.
        Transport::new(more_roots, Policy::none()).map(HttpTransporter::new)
    }

    /// Sends the URL's password and query with every request.
    pub fn for_web_server(url: &Url) -> Result<HttpTransporter> {
        let basic = |(user, password)| {
            let encoded = reqsign_core::hash::base64_encode(format!("{user}:{password}").as_bytes());
            let mut value = HeaderValue::try_from(format!("Basic {encoded}")).expect("Base64 is ASCII");
            value.set_sensitive(true);
            value
        };
        let (authorization, query) = (login(url).map(basic), url.query().map(String::from));
        Ok(HttpTransporter::new(Transport {
            authorization,
            query,
            ..Transport::new(None, Policy::limited(5))?
        }))
    }

    fn new(more_roots: Option<&Path>, redirects: Policy) -> Result<Transport> {
        let tls = trusting(more_roots)?;
        let client = |builder: reqwest::ClientBuilder| {
            // A `Referer` would hand the URL's query to the target of a redirect.
            let builder = builder.user_agent(concat!("oclshim/", env!("CARGO_PKG_VERSION"))).referer(false);
            let client = builder.tls_backend_preconfigured(tls.clone()).build();
            client.map(ReqwestTransport::new).map_err(|_| Error::unsupported("cannot set up an HTTP client"))
        };
        Ok(Transport {
            for_store: client(reqwest::Client::builder().redirect(redirects))?,
            for_credentials: client(reqwest::Client::builder().connect_timeout(CREDENTIALS_CONNECT_TIME))?,
            authorization: None,
            query: None,
        })
    }
}

/// reqwest's own set-up fails on a system with no certificates, even for a store that needs none.
fn trusting(more_roots: Option<&Path>) -> Result<ClientConfig> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    if let Some(file) = more_roots {
        let certificates = CertificateDer::pem_file_iter(file).into_iter().flatten().flatten();
        if roots.add_parsable_certificates(certificates).0 == 0 {
            return Err(Error::argument(format!("cannot read a PEM certificate from {}", file.display())));
        }
    }
    let provider = CryptoProvider::get_default().expect("it is installed before any store is opened");
    let config = ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions();
    Ok(config.expect("ring has TLS 1.2 and 1.3").with_root_certificates(roots).with_no_client_auth())
}

impl HttpTransport for Transport {
    async fn fetch(&self, mut request: Request<Buffer>) -> opendal::Result<Response<HttpBody>> {
        if request.extensions().get::<Operation>().is_none() {
            return self.for_credentials.fetch(request).await;
        }
        if let Some(query) = &self.query {
            let uri = format!("{}?{query}", request.uri()).parse();
            *request.uri_mut() =
                uri.map_err(|_| opendal::Error::new(ErrorKind::ConfigInvalid, "bad query"))?;
        }
        request.headers_mut().extend(self.authorization.clone().map(|value| (AUTHORIZATION, value)));
        let is_folder_request = request.method() == "MKCOL";
        let (head, mut body) = self.for_store.fetch(request).await?.into_parts();
        // WebDAV answers 405 when the folder exists.
        if head.status.is_success() || (is_folder_request && head.status == StatusCode::METHOD_NOT_ALLOWED) {
            return Ok(Response::from_parts(head, body));
        }
        // OpenDAL's own error would keep the status and the service's code only as text, beside the URL.
        let mut text = Vec::new();
        while let Some(part) = body.read().await.ok().filter(|part| !part.is_empty() && text.len() < 4096) {
            text.extend(part.to_bytes());
        }
        let refusal = HttpRefusal::new(&head, &String::from_utf8_lossy(&text));
        let kind = if refusal.is_missing_object() { ErrorKind::NotFound } else { ErrorKind::Unexpected };
        Err(opendal::Error::new(kind, "the store refused").set_source(refusal))
    }
}
