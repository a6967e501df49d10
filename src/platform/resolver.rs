//! Looking up host and user names from a statically linked program.

/// Keeps name lookups to the sources that are built into the C library. Call it before any lookup.
///
/// `nsswitch.conf` may name modules such as `mdns`. A static glibc would load this machine's copies,
/// which were built for another version of it and can crash. Every other build does nothing here.
#[allow(unsafe_code)]
pub(crate) fn use_built_in_resolver() {
    #[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
    {
        use std::ffi::{c_char, c_int};

        unsafe extern "C" {
            fn __nss_configure_lookup(database: *const c_char, sources: *const c_char) -> c_int;
        }
        // SAFETY: it takes two C strings, which it copies, and no other thread is running yet. It
        // fails only for a database or a list that it cannot parse.
        unsafe {
            __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr());
            __nss_configure_lookup(c"passwd".as_ptr(), c"files".as_ptr());
        }
    }
}
