//! The worker that builds while an application waits, because other machines are waiting too.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

use super::runner::{self, Runner};
use crate::base::Result;
use crate::model::Key;
use crate::settings::Settings;
use crate::storage::Folder;
use crate::worker::Parent;

/// Its compiler is kept this long for the application's next program, since a new one takes half a second more.
const IDLE_TIME: Duration = Duration::from_secs(30);

/// Each request names a pending store by its queue and its key, and is answered when that has been tried.
pub fn serve(parent: Parent) -> Result<()> {
    let settings = Settings::current()?;
    let (folder, problems) = (Folder::create(&settings)?, Mutex::default());
    let (parent, (sender, requests)) = (Arc::new(parent), mpsc::channel());
    let listening = parent.clone();
    thread::spawn(
        move || while listening.receive::<[Key; 2]>().is_some_and(|name| sender.send(name).is_ok()) {},
    );
    let mut runner = Runner::new(&settings, &folder, &problems).in_foreground();
    while let Ok([queue, key]) = requests.recv_timeout(IDLE_TIME) {
        let job =
            runner::list(&folder, Some(&queue), false).find(|job| !job.is_stored && job.store.keys[0] == key);
        if let Some(job) = job {
            runner.run(job, &mut |_| true);
        }
        parent.reply(&());
    }
    Ok(())
}
