//! `watch` in a pipe, the dashboard's server, and the demo.

mod dashboard;
mod demo;
mod plain;
mod running;
