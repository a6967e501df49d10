//! What is new for an agent.
