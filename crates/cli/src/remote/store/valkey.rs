//! A Valkey or Redis server.

use std::sync::Mutex;
use std::time::Duration;

use oclshim_core::base::{Error, Result};
use oclshim_core::settings::remote::{ADDRESS_VARIABLE, malformed};
use redis::io::tcp::TcpSettings;
use redis::{Client, Cmd, Connection, FromRedisValue, IntoConnectionInfo, RedisError, cmd};
use url::Url;

use super::{ENTRIES, LEASE_TIME, LeaseState, Store, refusal, token, unreachable};

const PREFIX: &str = "oclshim:";

pub struct Server {
    client: Client,
    connect_time: Duration,
    idle: Mutex<Vec<Connection>>,
}

fn explain(cause: RedisError) -> Error {
    match cause.code() {
        Some("OOM") => refusal("it is full (OOM); raise its maxmemory, or give it a maxmemory-policy"),
        Some(code) => refusal(format_args!("{code:.20}")),
        None if cause.is_io_error() => unreachable(cause),
        None => unreachable(cause.category()),
    }
}

fn on(verb: &str, name: &str) -> Cmd {
    let mut command = cmd(verb);
    command.arg(format!("{PREFIX}{name}"));
    command
}

fn setting_lease(name: &str, content: &str) -> Cmd {
    let mut command = on("SET", name);
    command.arg(content).arg("PX").arg(LEASE_TIME.as_millis() as u64);
    command
}

impl Server {
    pub fn new(url: &Url, connect_time: Duration) -> Result<Server> {
        let client = (url.as_str().into_connection_info())
            .and_then(|info| Client::open(info.set_tcp_settings(TcpSettings::default().set_nodelay(true))))
            .map_err(|_| malformed(ADDRESS_VARIABLE, "should be like valkey://user:password@host:6379/0"))?;
        Ok(Server { client, connect_time, idle: Mutex::default() })
    }

    fn run<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        let attempt = |mut connection: Connection| {
            let value = command.query(&mut connection)?;
            let _ = self.idle.lock().map(|mut idle| idle.push(connection));
            Ok::<T, RedisError>(value)
        };
        let afresh = || attempt(self.client.get_connection_with_timeout(self.connect_time)?);
        let idle = self.idle.lock().ok().and_then(|mut idle| idle.pop());
        match idle.map(attempt) {
            // A server closes a connection that has been idle for long.
            Some(Err(cause)) if cause.is_connection_dropped() => afresh(),
            result => result.unwrap_or_else(afresh),
        }
        .map_err(explain)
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

    fn takes_writes(&self) -> bool {
        true
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.run(on("SET", name).arg(bytes))
    }

    fn remove(&self, name: &str) -> Result<()> {
        self.run(&on("DEL", name))
    }

    fn look_at_lease(&self, name: &str) -> Result<LeaseState> {
        Ok(self.get(name)?.map_or(LeaseState::Unheld, |content| LeaseState::of(&content)))
    }

    fn take_lease(&self, name: &str) -> Result<LeaseState> {
        if self.run::<Option<String>>(setting_lease(name, &token()?).arg("NX"))?.is_some() {
            return Ok(LeaseState::Taken);
        }
        // One that has gone in between counts as held, so that the caller asks again.
        Ok(self.get(name)?.map_or(LeaseState::Held, |content| LeaseState::of(&content)))
    }

    fn set_lease(&self, name: &str, content: &str) -> Result<()> {
        self.run(&setting_lease(name, content))
    }
}
