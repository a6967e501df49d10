//! The replica, and its git carrier.
