//! What `reqsign` needs of the system, to find AWS credentials and sign with them.

use std::process::{Command, Stdio};
use std::time::Duration;

use bytes::Bytes;
use reqsign_core::crypto::CryptoProvider;
use reqsign_core::{CommandExecute, CommandOutput, Context, Error, FileRead, HttpSend, OsEnv, Result};
use ring::{digest, hmac};
use ureq::Agent;
use ureq::http::{Request, Response};

use super::http;

/// Away from a cloud, nothing answers at the address of an instance's role.
const CONNECT_TIME: Duration = Duration::from_millis(500);

pub fn context() -> Context {
    let context = Context::new().with_env(OsEnv).with_file_read(System).with_command_execute(System);
    context.with_crypto(System).with_http_send(Web(http::agent(CONNECT_TIME, 0)))
}

#[derive(Debug)]
struct Web(Agent);

impl HttpSend for Web {
    async fn http_send(&self, request: Request<Bytes>) -> Result<Response<Bytes>> {
        let (head, body) = request.into_parts();
        let reply = http::send(&self.0, Request::from_parts(head, &body));
        Ok(reply.map_err(|error| Error::unexpected(error.message))?.map(Bytes::from))
    }
}

#[derive(Debug)]
struct System;

fn failed(cause: std::io::Error) -> Error {
    Error::unexpected(cause.to_string()).with_source(cause)
}

impl FileRead for System {
    async fn file_read(&self, path: &str) -> Result<Vec<u8>> {
        std::fs::read(path).map_err(failed)
    }
}

impl CommandExecute for System {
    async fn command_execute<'a>(&'a self, program: &'a str, args: &'a [&'a str]) -> Result<CommandOutput> {
        let ended = Command::new(program).args(args).stdin(Stdio::null()).output().map_err(failed)?;
        Ok(CommandOutput {
            status: ended.status.code().unwrap_or(-1),
            stdout: ended.stdout,
            stderr: ended.stderr,
        })
    }
}

fn sized<const SIZE: usize>(bytes: impl AsRef<[u8]>) -> Result<[u8; SIZE]> {
    Ok(bytes.as_ref().try_into().expect("each algorithm has its size"))
}

impl CryptoProvider for System {
    fn sha1(&self, input: &[u8]) -> Result<[u8; 20]> {
        sized(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, input))
    }

    fn sha256(&self, input: &[u8]) -> Result<[u8; 32]> {
        sized(digest::digest(&digest::SHA256, input))
    }

    fn hmac_sha1(&self, key: &[u8], input: &[u8]) -> Result<[u8; 20]> {
        sized(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, key), input))
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> Result<[u8; 32]> {
        sized(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), input))
    }
}
