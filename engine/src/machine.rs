//! What the machine has.

use std::sync::OnceLock;

/// Those that this process may use. Asking the system reads files, so it is asked once.
pub(crate) fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// How soon a thread gets a core that others want too.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Priority {
    Normal,
    /// For work that no request waits for.
    Background,
}

impl Priority {
    /// Gives it to the calling thread, for good. Only Linux keeps a niceness for each thread.
    pub fn assume(self) {
        #[cfg(target_os = "linux")]
        if let Self::Background = self {
            /// A thread this much nicer gets about a sixth of another's time.
            const NICENESS: i32 = 8;
            // A sandbox may forbid it, and the thread then only competes on equal terms.
            let _ = rustix::process::nice(NICENESS);
        }
    }
}
