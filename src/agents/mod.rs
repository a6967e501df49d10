//! The agent tools that `collab` plugs into.
