//! The limits that this process shares with the workers that it starts, and how long those would live.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::process::{Resource, getppid, getrlimit, getuid};

/// A worker has about eight tasks. The rest are for what the application may yet start.
const SPARE_TASKS: u64 = 64;
const SPARE_MEMORY: u64 = 1 << 30;

/// Names a limit that leaves too little room for a worker beside the application.
pub fn scarce_resource() -> Option<&'static str> {
    if user_tasks_are_scarce() {
        return Some("the user's limit on processes (`ulimit -u`)");
    }
    control_groups().iter().find_map(|group| {
        let read = |name: &str| fs::read_to_string(group.join(name)).ok();
        let number = |name: &str| read(name)?.trim().parse::<u64>().ok();
        if number("pids.max").is_some_and(|most| number("pids.current").unwrap_or(0) + SPARE_TASKS > most) {
            return Some("the control group's limit on processes");
        }
        let most = number("memory.max").or_else(|| number("memory.limit_in_bytes"))?;
        // Cached files do not count, since they give way.
        let used = read("memory.stat").and_then(|stat| field(&stat, "anon ").or(field(&stat, "total_rss ")));
        (used.unwrap_or(0) + SPARE_MEMORY > most).then_some("the control group's limit on memory")
    })
}

/// The first number on the line that starts with `label`.
fn field(text: &str, label: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

fn user_tasks_are_scarce() -> bool {
    let Some(most) = getrlimit(Resource::Nproc).current.filter(|_| !getuid().is_root()) else { return false };
    let all_tasks =
        || fs::read_to_string("/proc/loadavg").ok()?.split([' ', '/']).nth(4)?.parse::<u64>().ok();
    let tasks_if_ours = |process: fs::DirEntry| {
        let status = fs::read_to_string(process.path().join("status")).ok()?;
        field(&status, "Threads:").filter(|_| field(&status, "Uid:") == Some(getuid().as_raw().into()))
    };
    let user_tasks =
        || fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(tasks_if_ours).sum::<u64>();
    // Counting the user's tasks is slow, and the count of all tasks usually settles it.
    all_tasks().is_none_or(|all| all + SPARE_TASKS > most) && user_tasks() + SPARE_TASKS > most
}

/// The folders of this process's groups and of those above them, in either version of the hierarchy.
fn control_groups() -> Vec<PathBuf> {
    let listed = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let groups = listed.lines().filter_map(|line| line.split_once(':')?.1.split_once(":/"));
    let limiting = groups.filter(|(controller, _)| ["", "pids", "memory"].contains(controller));
    let folders = limiting.flat_map(|(controller, path)| {
        Path::new(path).ancestors().map(move |path| Path::new("/sys/fs/cgroup").join(controller).join(path))
    });
    folders.collect()
}

/// Whether this process is the main one of a container, a service or a job step, whose end kills the rest.
pub fn exit_ends_workers() -> bool {
    is_main_process(std::process::id().into(), getppid().is_some_and(|parent| parent.is_init()))
}

/// As [`exit_ends_workers`], for the process that started this one.
pub fn parent_exit_ends_workers() -> bool {
    let parent = std::os::unix::process::parent_id();
    let status = fs::read_to_string(format!("/proc/{parent}/status")).unwrap_or_default();
    is_main_process(parent.into(), field(&status, "PPid:") == Some(1))
}

fn is_main_process(id: u64, is_child_of_init: bool) -> bool {
    const FIRST_PID_NAMESPACE: u64 = 0xEFFF_FFFC;
    let is_in_container =
        || fs::metadata("/proc/self/ns/pid").is_ok_and(|own| own.ino() != FIRST_PID_NAMESPACE);
    id == 1
        // Such as `docker run --init`, or a shell's `-c`.
        || (is_child_of_init && is_in_container())
        || std::env::var("SYSTEMD_EXEC_PID").is_ok_and(|pid| pid == id.to_string())
        || std::env::var_os("SLURM_JOB_ID").is_some()
}
