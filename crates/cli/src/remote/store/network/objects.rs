//! A store behind one of OpenDAL's operators.

use std::error::Error as _;
use std::sync::LazyLock;

use futures_util::TryStreamExt;
use oclshim_core::base::{Error, Result};
use oclshim_core::settings::remote::{ADDRESS_VARIABLE, malformed};
use opendal::{Builder, ErrorKind, HttpTransporter, OperationContext, Operator};
use tokio::runtime::{self, Runtime};

use super::refusals::{HttpRefusal, connection_error};
use crate::remote::store::{ENTRIES, MAX_OBJECT_SIZE, Store, passing_fault, refusal};

const CONTENT_TYPE: &str = "application/octet-stream";

pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    static RUNTIME: LazyLock<std::io::Result<Runtime>> =
        LazyLock::new(|| runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build());
    RUNTIME.as_ref().map_err(passing_fault)?.block_on(work)
}

pub struct Objects {
    operator: Operator,
    /// What to check when the store denies access, or when no credentials are found.
    about_access: &'static str,
}

impl Objects {
    pub fn new(
        service: impl Builder,
        transport: &HttpTransporter,
        about_access: &'static str,
    ) -> Result<Objects> {
        let operator = Operator::new(service)
            .map_err(|_| malformed(ADDRESS_VARIABLE, format_args!("cannot be opened; {about_access}")))?;
        let context = OperationContext::new().with_http_transport(transport.clone());
        Ok(Objects { operator: operator.with_context(context), about_access })
    }

    pub fn explain(&self, error: opendal::Error) -> Error {
        if let Some(refusal) = HttpRefusal::behind(&error) {
            return refusal.to_error(self.about_access);
        }
        match error.source() {
            Some(cause) if cause.is::<reqwest::Error>() => connection_error(cause),
            Some(cause) if cause.is::<reqsign_core::Error>() => {
                Error::unsupported(format!("no usable credentials were found; {}", self.about_access))
            }
            _ if error.is_temporary() => passing_fault("its answer was cut short"),
            _ if error.kind() == ErrorKind::RangeNotSatisfied => {
                refusal("its answer is larger than any entry")
            }
            _ => refusal(format_args!("its answer is not of this protocol ({})", error.kind())),
        }
    }

    /// The outer error is ours. The inner one is OpenDAL's, for a caller that knows what some of them mean.
    pub fn try_get(&self, name: &str) -> Result<opendal::Result<Option<Vec<u8>>>> {
        let read = async {
            let (mut parts, mut bytes) =
                (self.operator.reader(name).await?.into_stream(..).await?, Vec::new());
            while let Some(part) = parts.try_next().await? {
                if bytes.len() + part.len() > MAX_OBJECT_SIZE {
                    return Err(opendal::Error::new(ErrorKind::RangeNotSatisfied, "too large"));
                }
                bytes.extend_from_slice(&part.to_bytes());
            }
            Ok(bytes)
        };
        block_on(async { Ok(unless_missing(read.await)) })
    }

    fn run<T>(&self, call: impl Future<Output = opendal::Result<T>>) -> Result<T> {
        block_on(async { call.await.map_err(|error| self.explain(error)) })
    }
}

fn unless_missing<T>(result: opendal::Result<T>) -> opendal::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

fn has_status(error: &opendal::Error, statuses: &[u16]) -> bool {
    HttpRefusal::behind(error).is_some_and(|refusal| statuses.contains(&refusal.status.as_u16()))
}

impl Store for Objects {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.try_get(name)?.map_err(|error| self.explain(error))
    }

    fn list(&self) -> Result<Vec<String>> {
        let listed = self.run(async { unless_missing(self.operator.list(ENTRIES).await) })?;
        Ok(listed.iter().flatten().map(|file| file.name().into()).collect())
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let write = || self.operator.write_with(name, bytes.to_vec()).content_type(CONTENT_TYPE);
        self.run(async {
            match write().await {
                // WebDAV's servers differ in how they say that the folder is missing.
                Err(error)
                    if self.operator.info().scheme() == "webdav" && has_status(&error, &[403, 404, 409]) =>
                {
                    self.operator.create_dir(opendal::raw::get_parent(name)).await.map_err(|_| error)?;
                    write().await.map(drop)
                }
                result => result.map(drop),
            }
        })
    }

    fn put_if_absent(&self, name: &str, bytes: &[u8]) -> Result<bool> {
        self.run(async {
            match self
                .operator
                .write_with(name, bytes.to_vec())
                .content_type(CONTENT_TYPE)
                .if_not_exists(true)
                .await
            {
                Err(error) if has_status(&error, &[409, 412]) => Ok(false),
                result => result.map(|_| true),
            }
        })
    }

    fn remove(&self, name: &str) -> Result<()> {
        self.run(async { unless_missing(self.operator.delete(name).await).map(drop) })
    }
}
