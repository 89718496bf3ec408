//! An S3 bucket. A lease needs conditional writes, which AWS has had since 2024.

use std::sync::OnceLock;
use std::time::Duration;

use oclshim_core::base::{Error, Result};
use oclshim_core::os::environment;
use oclshim_core::settings::remote::{ADDRESS_VARIABLE, malformed};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use reqsign_aws_v4::{Credential, DefaultCredentialProvider, RequestSigner, SharedConfig};
use reqsign_core::Signer;
use ureq::Agent;
use ureq::http::{Method, Request};
use url::Url;

use super::http::{self, Reply};
use super::{ENTRIES, LEASE_TIME, LeaseState, Store, credentials, refusal, token, unreachable};

const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const IN_PATH: &AsciiSet = &IN_QUERY.remove(b'/');

pub struct Bucket {
    agent: Agent,
    /// The bucket's URL, with no slash at its end.
    root: String,
    /// Empty, or with a slash at its end.
    folder: String,
    signer: Signer<Credential>,
    /// A public bucket is read with none.
    has_credentials: OnceLock<bool>,
}

fn variable(name: &str) -> Option<String> {
    Some(environment::variable(name)?.to_string_lossy().trim().into())
}

impl Bucket {
    pub fn new(url: &Url, connect_time: Duration) -> Result<Bucket> {
        if url.password().is_some() || url.port().is_some() || url.query().is_some() {
            let expected = "should be just s3://bucket/folder; the rest goes in AWS_ENDPOINT_URL, AWS_REGION, \
                            AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
            return Err(malformed(ADDRESS_VARIABLE, expected));
        }
        let (context, bucket) = (credentials::context(), url.host_str().unwrap_or_default());
        let profile = pollster::block_on(SharedConfig::new().load(&context)).map_err(|_| {
            malformed("the AWS configuration", "cannot be read; check ~/.aws/config and AWS_PROFILE")
        })?;
        let region = profile.region().unwrap_or("us-east-1");
        let endpoint = variable("AWS_ENDPOINT_URL_S3").or_else(|| profile.endpoint_url().map(String::from));
        let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
        let root = match endpoint.as_deref().map(|text| Url::parse(text.trim())) {
            Some(Ok(endpoint)) if endpoint.scheme().starts_with("http") => {
                format!("{}/{bucket}", endpoint.as_str().trim_end_matches('/'))
            }
            Some(_) => {
                return Err(malformed("AWS_ENDPOINT_URL", "should be a URL such as https://host:9000"));
            }
            // No certificate covers a name with more dots.
            None if bucket.contains('.') => format!("https://s3.{region}.{domain}/{bucket}"),
            None => format!("https://{bucket}.s3.{region}.{domain}"),
        };
        let path = percent_decode_str(url.path()).decode_utf8_lossy();
        let folder = path.split('/').filter(|part| !part.is_empty()).flat_map(|part| [part, "/"]).collect();
        let signer = Signer::new(context, DefaultCredentialProvider::new(), RequestSigner::new("s3", region));
        Ok(Bucket {
            agent: http::agent(connect_time, 0),
            root,
            folder,
            signer,
            has_credentials: OnceLock::new(),
        })
    }

    fn url(&self, name: &str) -> String {
        format!("{}/{}{name}", self.root, utf8_percent_encode(&self.folder, IN_PATH))
    }

    fn send(&self, method: Method, url: &str, condition: Option<(&str, &str)>, body: &[u8]) -> Result<Reply> {
        let mut request = Request::builder().method(method).uri(url);
        if let Some((name, value)) = condition {
            request = request.header(name, value);
        }
        let (mut head, ()) = request.body(()).map_err(unreachable)?.into_parts();
        if *self.has_credentials.get_or_init(|| pollster::block_on(self.signer.credential_for(None)).is_ok())
        {
            pollster::block_on(self.signer.sign(&mut head, None))
                .map_err(|_| unreachable("the AWS credentials have expired, or are malformed"))?;
        }
        http::send(&self.agent, Request::from_parts(head, body))
    }

    fn refused(&self, reply: &Reply) -> Error {
        let code = texts_of("Code", reply).into_iter().find(|code| code.chars().all(char::is_alphanumeric));
        let remedy = match (reply.status().as_u16(), self.has_credentials.get()) {
            (301 | 307 | 400, _) => "; check AWS_REGION",
            (403, Some(false)) => "; no AWS credentials were found",
            (403, _) => "; check the AWS credentials, and that they may also list the bucket",
            _ => "",
        };
        refusal(format_args!("{} ({:.40}){remedy}", reply.status(), code.as_deref().unwrap_or("no code")))
    }

    fn accepted(&self, reply: Reply) -> Result<Reply> {
        if reply.status().is_success() { Ok(reply) } else { Err(self.refused(&reply)) }
    }

    fn read(&self, name: &str) -> Result<Option<Reply>> {
        match self.send(Method::GET, &self.url(name), None, &[])? {
            reply if reply.status() == 404 && texts_of("Code", &reply) != ["NoSuchBucket"] => Ok(None),
            reply => self.accepted(reply).map(Some),
        }
    }
}

/// The text of each such element. None that is read here has attributes, or escapes that matter.
fn texts_of(element: &str, reply: &Reply) -> Vec<String> {
    let body = String::from_utf8_lossy(reply.body());
    body.split(&format!("<{element}>"))
        .skip(1)
        .filter_map(|rest| Some(rest.split_once('<')?.0.into()))
        .collect()
}

fn header<'a>(reply: &'a Reply, name: &str) -> Option<&'a str> {
    reply.headers().get(name)?.to_str().ok()
}

/// `None` if it has expired. Both times are the server's, so no machine's clock matters.
fn state_of(lease: &Reply) -> Option<LeaseState> {
    let time = |name| httpdate::parse_http_date(header(lease, name)?).ok();
    let age = time("date")?.duration_since(time("last-modified")?).unwrap_or_default();
    (age < LEASE_TIME).then(|| LeaseState::of(lease.body()))
}

impl Store for Bucket {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.read(name)?.map(Reply::into_body))
    }

    fn list(&self) -> Result<Vec<String>> {
        let escaped = |text: &str| utf8_percent_encode(text, IN_QUERY).to_string();
        let first =
            format!("{}/?list-type=2&prefix={}", self.root, escaped(&(self.folder.clone() + ENTRIES)));
        let (mut names, mut next) = (Vec::new(), Some(first.clone()));
        while let Some(url) = next {
            let page = self.accepted(self.send(Method::GET, &url, None, &[])?)?;
            names.extend(texts_of("Key", &page));
            let token = texts_of("NextContinuationToken", &page).pop().filter(|token| !token.is_empty());
            next = token.map(|token| format!("{first}&continuation-token={}", escaped(&token)));
        }
        Ok(names)
    }

    fn takes_writes(&self) -> bool {
        true
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.accepted(self.send(Method::PUT, &self.url(name), None, bytes)?).map(drop)
    }

    fn remove(&self, name: &str) -> Result<()> {
        self.accepted(self.send(Method::DELETE, &self.url(name), None, &[])?).map(drop)
    }

    fn look_at_lease(&self, name: &str) -> Result<LeaseState> {
        Ok(self.read(name)?.as_ref().and_then(state_of).unwrap_or(LeaseState::Unheld))
    }

    fn take_lease(&self, name: &str) -> Result<LeaseState> {
        let there = self.read(name)?;
        if let Some(state) = there.as_ref().and_then(state_of) {
            return Ok(state);
        }
        let expired = there.as_ref().and_then(|lease| header(lease, "etag"));
        let condition = expired.map_or(("if-none-match", "*"), |tag| ("if-match", tag));
        let reply = self.send(Method::PUT, &self.url(name), Some(condition), token()?.as_bytes())?;
        match reply.status().as_u16() {
            // Another was quicker.
            404 | 409 | 412 => Ok(LeaseState::Held),
            // With no conditional writes, entries are still shared.
            501 => Ok(LeaseState::Unheld),
            _ => self.accepted(reply).map(|_| LeaseState::Taken),
        }
    }

    fn set_lease(&self, name: &str, content: &str) -> Result<()> {
        self.put(name, content.as_bytes())
    }
}
