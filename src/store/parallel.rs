//! Sharing the work on many files among a few threads.

use std::thread;

/// The number of files that repays starting a thread.
const MANY: usize = 400;

/// Runs `work` on parts of `items`, on several threads if `files` is enough to repay starting them.
/// The results come in the order of the parts.
pub(crate) fn in_parallel<I: Sync, T: Send>(
    items: &[I],
    files: usize,
    work: impl Fn(&[I]) -> T + Sync,
) -> Vec<T> {
    if files < MANY {
        return vec![work(items)];
    }
    let threads = thread::available_parallelism().map_or(1, |cores| cores.get().min(4));
    let mut parts = items.chunks(items.len().div_ceil(threads).max(1));
    let work = &work;
    thread::scope(|scope| {
        let first = parts.next().unwrap_or_default();
        let spawn = |part| (part, thread::Builder::new().spawn_scoped(scope, move || work(part)));
        let others: Vec<_> = parts.map(spawn).collect();
        let mut results = vec![work(first)];
        for (part, thread) in others {
            let result = thread.ok().and_then(|thread| thread.join().ok());
            results.push(result.unwrap_or_else(|| work(part)));
        }
        results
    })
}

/// Runs both, at the same time if `files` is enough to repay starting a thread.
pub(super) fn side_by_side<A: Send, B>(
    files: usize,
    first: impl Fn() -> A + Sync,
    second: impl FnOnce() -> B,
) -> (A, B) {
    thread::scope(|scope| {
        let helper =
            (files >= MANY).then(|| thread::Builder::new().spawn_scoped(scope, &first).ok());
        let second = second();
        (helper.flatten().and_then(|helper| helper.join().ok()).unwrap_or_else(&first), second)
    })
}
