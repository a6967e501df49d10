//! `watch` in a pipe, the dashboard's server, and the demo.

mod dashboard;
mod demo;
mod directing;
mod needs;
mod plain;
mod running;
