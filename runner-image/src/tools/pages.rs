//! What `fetch` has shown a worker, for the outputs that are `fetched`.

use std::{
    collections::BTreeSet,
    sync::{Mutex, MutexGuard, PoisonError},
};

use remit_api::{Contract, Output};
use serde_json::json;

use super::html::single_spaced;

pub struct Pages {
    /// `None` if the contract has no such output.
    limit: Option<u64>,
    /// Each page as JSON.
    read: Mutex<BTreeSet<String>>,
}

impl Pages {
    pub fn new(contract: &Contract) -> Self {
        let limit = contract.outputs.iter().filter(|output| output.fetched).map(Output::size_limit).min();
        Self { limit, read: Mutex::default() }
    }

    /// Refuses a page that does not fit, so that the worker sees none which the output lacks.
    pub fn add(&self, url: &str, text: &str) -> Result<(), String> {
        let Some(limit) = self.limit else { return Ok(()) };
        let (page, mut read) = (json!({"url": url, "text": single_spaced(text)}).to_string(), self.read());
        // Each page is followed by a comma or the closing bracket.
        let size = 1 + read.iter().chain([&page]).map(|page| page.len() as u64 + 1).sum::<u64>();
        if size > limit && !read.contains(&page) {
            return Err(format!("with this page you would have read more than {limit} bytes; work with what you have"));
        }
        read.insert(page);
        Ok(())
    }

    pub fn to_json(&self) -> String {
        format!("[{}]", self.read().iter().map(String::as_str).collect::<Vec<_>>().join(","))
    }

    fn read(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.read.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
