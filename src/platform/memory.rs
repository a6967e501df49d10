//! Giving memory back to the system.

/// Returns the pages of what has been freed. Of its own accord, glibc returns only those at the end
/// of the heap. After a first sync of 10,000 files, two nodes held 33 and 40 MB with this, and 54 MB
/// each without.
#[allow(unsafe_code)]
pub(crate) fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes the allocator's own locks, and touches nothing that is in use.
    unsafe {
        libc::malloc_trim(0);
    }
}
