//! Runs the same work on several threads, one of which is the caller's.

pub(super) use crate::machine::cores;

/// `work` gets each thread's number. A thread that cannot be started is done without, so the work must be shared as
/// it goes, and not divided beforehand.
pub(super) fn on_each<T: Send>(threads: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    if threads <= 1 {
        return vec![work(0)];
    }
    std::thread::scope(|scope| {
        let work = &work;
        let spawn = |number| std::thread::Builder::new().spawn_scoped(scope, move || work(number)).ok();
        let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
        [work(0)].into_iter().chain(helpers.into_iter().map(result_of)).collect()
    })
}

pub(super) fn result_of<T>(helper: std::thread::ScopedJoinHandle<T>) -> T {
    helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
