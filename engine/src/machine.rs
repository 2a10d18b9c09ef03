//! What the machine has.

use std::sync::OnceLock;

/// Those that this process may use. Asking the system reads files, so it is asked once.
pub(crate) fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
}
