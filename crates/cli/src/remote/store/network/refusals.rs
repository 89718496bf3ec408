//! What an HTTP store's refusal means, and what the user can do about it.

use std::fmt::{self, Display};

use http::StatusCode;
use http::response::Parts;
use oclshim_core::base::Error;

use crate::remote::store::{passing_fault, refusal};

const CLOCK: &str = "this machine's clock is wrong; set it";
const EXPIRED: &str = "the credentials have expired; get new ones";
const WRONG_KEY: &str = "the store does not accept the credentials; check the key and its secret";
const NO_BUCKET: &str = "create the bucket, or correct its name in OCLSHIM_REMOTE";
const REGION: &str = "the bucket is in another region; set AWS_REGION to it";
const FULL: &str = "the store is full; remove old entries from it, or raise its quota";

/// By the codes of S3, Azure, and the services that imitate them.
const REMEDIES: &[(&[&str], &str)] = &[
    (&["RequestTimeTooSkewed"], CLOCK),
    (&["ExpiredToken", "TokenRefreshRequired"], EXPIRED),
    (
        &["InvalidToken", "InvalidTokenId"],
        "the session token is wrong or has expired; check AWS_SESSION_TOKEN",
    ),
    (&["InvalidAccessKeyId", "SignatureDoesNotMatch", "AuthenticationFailed"], WRONG_KEY),
    (&["NoSuchBucket", "ContainerNotFound"], NO_BUCKET),
    (&["PermanentRedirect", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException"], REGION),
    (&["QuotaExceeded", "XMinioStorageFull", "XMinioAdminBucketQuotaExceeded"], FULL),
];
/// Alibaba's, Tencent's and Volcano's codes for a bucket that was named in the path.
const NEEDS_VIRTUAL_HOST: &[&str] =
    &["SecondLevelDomainForbidden", "PathStyleDomainForbidden", "InvalidPathAccess"];

/// Only words that cannot be a secret are kept from the server's answer.
#[derive(Debug)]
pub struct HttpRefusal {
    pub status: StatusCode,
    code: String,
    region: Option<String>,
    blames_clock: bool,
    asks_for_virtual_host: bool,
}

impl HttpRefusal {
    pub fn new(head: &Parts, body: &str) -> HttpRefusal {
        let header = |name| head.headers.get(name)?.to_str().ok();
        let element = |name| Some(body.split_once(&format!("<{name}>"))?.1.split_once('<')?.0);
        let is_word = |text: &&str| {
            text.len() < 40 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        let lower = body.to_ascii_lowercase();
        // Google's JSON has no code for it.
        let no_bucket = lower.contains("bucket does not exist").then_some("NoSuchBucket");
        let code = header("x-ms-error-code").or(element("Code")).filter(is_word).or(no_bucket).unwrap_or("");
        HttpRefusal {
            status: head.status,
            code: code.into(),
            region: header("x-amz-bucket-region").or(element("Region")).filter(is_word).map(String::from),
            // Azure's code for it is that of a wrong key.
            blames_clock: lower.contains("request date header too old"),
            asks_for_virtual_host: NEEDS_VIRTUAL_HOST.contains(&code) || lower.contains("virtual host"),
        }
    }

    /// The refusal behind an error of OpenDAL's.
    pub fn behind(error: &opendal::Error) -> Option<&HttpRefusal> {
        std::error::Error::source(error)?.downcast_ref()
    }

    fn remedy_by_code(&self) -> Option<&'static str> {
        REMEDIES.iter().find(|(codes, _)| codes.contains(&self.code.as_str())).map(|(_, remedy)| *remedy)
    }

    pub fn is_missing_object(&self) -> bool {
        matches!(self.status.as_u16(), 404 | 410) && self.remedy_by_code().is_none()
    }

    pub fn needs_virtual_host(&self) -> bool {
        self.asks_for_virtual_host
    }

    fn is_passing(&self) -> bool {
        let is_busy = matches!(self.status.as_u16(), 408 | 423 | 429 | 499 | 500 | 502..=504);
        is_busy || self.code == "RequestTimeout"
    }

    /// `about_access` is the store's own advice for a 401 or a 403.
    pub fn to_error(&self, about_access: &str) -> Error {
        let remedy = match (self.remedy_by_code(), self.status.as_u16()) {
            _ if self.blames_clock => CLOCK,
            (Some(remedy), _) => remedy,
            _ if self.is_passing() => return passing_fault(self),
            (_, 301 | 307 | 400) if self.region.is_some() => REGION,
            (_, 401 | 403) => about_access,
            (_, 405) => "the server does not allow this kind of request; check that it speaks this protocol",
            (_, 407) => "the proxy needs a password; put it in the proxy's URL",
            (_, 413) => "the entry is too large for the server; raise its limit on a request's size",
            (_, 507) => FULL,
            _ => return refusal(self),
        };
        match &self.region {
            Some(region) if remedy == REGION => refusal(format_args!("{self}; set AWS_REGION={region}")),
            _ => refusal(format_args!("{self}; {remedy}")),
        }
    }
}

impl Display for HttpRefusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.code.as_str() {
            "" => write!(out, "{}", self.status),
            code => write!(out, "{} ({code})", self.status),
        }
    }
}

impl std::error::Error for HttpRefusal {}

/// For a failure to connect. Only the innermost cause is shown, since the others may quote the URL.
pub fn connection_error(error: &(dyn std::error::Error + 'static)) -> Error {
    let cause =
        std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string();
    match cause.contains("certificate") {
        true if cause.contains("UnknownIssuer") => {
            refusal("its certificate is from an unknown issuer; name the issuer's in SSL_CERT_FILE")
        }
        true => refusal(cause),
        false => passing_fault(cause),
    }
}
