//! A Valkey or Redis server. OpenDAL's service for it can neither list nor write conditionally.

use std::sync::Mutex;

use oclshim_core::base::{Error, Result};
use oclshim_core::settings::remote::{ADDRESS_VARIABLE, malformed};
use redis::io::tcp::TcpSettings;
use redis::{Client, Cmd, Connection, ErrorKind, FromRedisValue, IntoConnectionInfo, RedisError, cmd};
use url::Url;

use super::refusals::connection_error;
use crate::remote::store::{ENTRIES, LEASE_TIME, LEASES, Store, passing_fault, refusal};

const PREFIX: &str = "oclshim:";
const WRONG_PASSWORD: &str = "check the user and password in OCLSHIM_REMOTE";

pub struct Server {
    client: Client,
    idle: Mutex<Vec<Connection>>,
}

fn explain(cause: RedisError) -> Error {
    let remedy = match cause.code() {
        Some(code @ ("LOADING" | "BUSY" | "TRYAGAIN" | "MASTERDOWN")) => return passing_fault(code),
        // Entries never expire, so a volatile-* policy cannot evict them.
        Some("OOM") => "it is full; set its maxmemory-policy to allkeys-lru, or raise its maxmemory",
        Some("NOAUTH" | "WRONGPASS") => WRONG_PASSWORD,
        Some("NOPERM") => "the user needs GET and SCAN on the keys oclshim:*, and a writer also SET and DEL",
        Some("READONLY") => "it is a replica; a writer needs the primary's address",
        Some("MOVED" | "ASK") => "it is in cluster mode, which oclshim does not support",
        Some("MISCONF") => "it cannot save to its disk; see its log",
        Some(code) => return refusal(format_args!("{code:.20}")),
        None if cause.kind() == ErrorKind::AuthenticationFailed => return refusal(WRONG_PASSWORD),
        None if cause.is_io_error() => return connection_error(&cause),
        None => return refusal(format_args!("its answer is not Valkey's ({})", cause.category())),
    };
    refusal(format_args!("{}; {remedy}", cause.code().unwrap_or_default()))
}

fn on(verb: &str, name: &str) -> Cmd {
    let mut command = cmd(verb);
    command.arg(format!("{PREFIX}{name}"));
    command
}

fn setting(name: &str, bytes: &[u8]) -> Cmd {
    let mut command = on("SET", name);
    command.arg(bytes);
    if name.starts_with(LEASES) {
        command.arg("PX").arg(LEASE_TIME.as_millis() as u64);
    }
    command
}

impl Server {
    pub fn new(url: &Url) -> Result<Server> {
        let client = (url.as_str().into_connection_info())
            .and_then(|info| Client::open(info.set_tcp_settings(TcpSettings::default().set_nodelay(true))))
            .map_err(|_| malformed(ADDRESS_VARIABLE, "should be like valkey://user:password@host:6379/0"))?;
        Ok(Server { client, idle: Mutex::default() })
    }

    /// A connection that fails is dropped with the idle ones, which the server has probably closed too.
    fn run<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        let idle = self.idle.lock().ok().and_then(|mut idle| idle.pop());
        let mut connection = idle.map_or_else(|| self.client.get_connection(), Ok).map_err(explain)?;
        let result = command.query(&mut connection);
        let _ = self
            .idle
            .lock()
            .map(|mut idle| if result.is_ok() { idle.push(connection) } else { idle.clear() });
        result.map_err(explain)
    }
}

impl Store for Server {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.run(&on("GET", name))
    }

    fn list(&self) -> Result<Vec<String>> {
        let (pattern, mut names, mut cursor) = (format!("{PREFIX}{ENTRIES}*"), Vec::new(), 0u64);
        loop {
            let (next, page): (u64, Vec<String>) =
                self.run(cmd("SCAN").arg(cursor).arg("MATCH").arg(&pattern).arg("COUNT").arg(1000))?;
            names.extend(page);
            if next == 0 {
                return Ok(names);
            }
            cursor = next;
        }
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.run(&setting(name, bytes))
    }

    fn put_if_absent(&self, name: &str, bytes: &[u8]) -> Result<bool> {
        self.run::<Option<String>>(setting(name, bytes).arg("NX")).map(|reply| reply.is_some())
    }

    fn remove(&self, name: &str) -> Result<()> {
        self.run(&on("DEL", name))
    }
}
