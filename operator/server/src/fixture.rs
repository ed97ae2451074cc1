//! What the first release wrote on a real cluster. Every later one must open it unchanged.

use serde::de::DeserializeOwned;

pub fn text(name: &str) -> String {
    std::fs::read_to_string(format!("{}/fixtures/v1/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn read<T: DeserializeOwned>(name: &str) -> T {
    serde_json::from_str(&text(name)).unwrap()
}
