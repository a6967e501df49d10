//! The text of `peers.yaml`: reading it, and changing it a key at a time.

use serde::Serialize;
use serde_json::Value;

use super::document::{Document, decode, loose_yaml};
use crate::model::{AgentId, Error, Fault, PeersFile, Result, split_list};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Peers {
    pub token: Option<String>,
    pub port: Option<u16>,
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Node {
    pub name: String,
    pub agents: Vec<AgentId>,
    /// `HOST` or `HOST:PORT`, for a device that discovery cannot find.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Peers, Fault> {
    let yaml = loose_yaml(bytes)?;
    // `port` may be there several times, so a line is known by its value too.
    let fault = |key: &str, value: &str, cause: &str| {
        let is_at_fault = |line: &str| {
            !line.trim_start().starts_with('#')
                && line.to_lowercase().contains(key)
                && line.contains(value)
        };
        let line = decode(bytes).ok().and_then(|text| text.lines().position(is_at_fault));
        Fault::new(line.unwrap_or(0) + 1, format!("{key}: {cause}"))
    };
    let text = |value: &Value, key: &str| {
        value.get(key)?.as_str().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
    };
    let port = |value: &Value| {
        text(value, PeersFile::PORT.name)
            .map(|port| {
                port.parse::<u16>().map_err(|_| {
                    fault(PeersFile::PORT.name, &port, "it must be a number up to 65535")
                })
            })
            .transpose()
    };
    let node = |value: &Value| {
        let names = match value.get("agents") {
            Some(Value::Array(names)) => names.iter().filter_map(Value::as_str).collect(),
            other => split_list(other.and_then(Value::as_str).unwrap_or_default()),
        };
        let host = match (text(value, "host"), port(value)?) {
            (Some(host), Some(port)) if !host.contains(':') => Some(format!("{host}:{port}")),
            (host, _) => host,
        };
        let name = text(value, "name")
            .or_else(|| host.clone())
            .ok_or_else(|| fault(PeersFile::NODES.name, "", "each needs a name or a host"))?;
        Ok(Node { name, agents: names.into_iter().map(AgentId::written).collect(), host })
    };
    let nodes = match yaml.get(PeersFile::NODES.name) {
        _ if !yaml.is_object() && !yaml.is_null() => {
            return Err(Fault::new(1, "expected lines such as `token: …` and `port: …`"));
        }
        None | Some(Value::Null) => Vec::new(),
        Some(Value::Array(nodes)) => nodes.iter().map(node).collect::<Result<_, _>>()?,
        Some(_) => {
            return Err(fault(
                PeersFile::NODES.name,
                "",
                "it must be a list, each item starting with `- name:`",
            ));
        }
    };
    Ok(Peers { token: text(&yaml, PeersFile::TOKEN.name), port: port(&yaml)?, nodes })
}

/// `bytes`, which say `old`, changed to say `new`. Other keys keep their lines, and comments stay.
pub(crate) fn edit(bytes: &[u8], old: &Peers, new: &Peers) -> Result<String> {
    // Framed as frontmatter, the file can be edited a key at a time.
    let source = decode(bytes).unwrap_or_default();
    let source: String = source
        .lines()
        .filter(|line| line.trim_end() != "---" && !line.starts_with("```"))
        .flat_map(|line| [line, "\n"])
        .collect();
    let mut document = Document::parse(format!("---\n{source}---\n").as_bytes())
        .unwrap_or_else(|_| Document::new(""));
    document.set(PeersFile::TOKEN, new.token.as_deref());
    if let Some(port) = new.port {
        document.set(PeersFile::PORT, u64::from(port));
    }
    let mut nodes = String::new();
    if new.nodes != old.nodes
        || (document.field(PeersFile::NODES).is_none() && !new.nodes.is_empty())
    {
        document.remove(PeersFile::NODES);
        let list =
            serde_yaml::to_string(&new.nodes).map_err(|error| Error::invalid(error.to_string()))?;
        nodes = ["nodes:\n".to_owned()]
            .into_iter()
            .chain(list.lines().map(|line| format!("  {line}\n")))
            .collect();
    }
    let framed = String::from_utf8_lossy(&document.to_bytes()).into_owned();
    let keys = framed.trim_start_matches("---\n").trim_end().trim_end_matches("---");
    Ok(format!("{keys}{nodes}"))
}
