//! `watch` in a pipe, the dashboard's server, and the demo.

mod dashboard;
mod demo;
mod directing;
mod following;
#[cfg(unix)]
mod landing;
mod needs;
mod plain;
#[cfg_attr(not(unix), allow(dead_code))]
mod running;
