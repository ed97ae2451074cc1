//! What models cost.

use std::collections::BTreeMap;

use remit_api::{Usd, protocol::Price};

/// List prices, in thousandths of a dollar for a million tokens of input, cached input and output.
const BUILT_IN: &[(&str, [u64; 3])] = &[
    ("claude-haiku-4-5", [1_000, 100, 5_000]),
    ("claude-opus-4-5", [5_000, 500, 25_000]),
    ("claude-opus-4-6", [5_000, 500, 25_000]),
    ("claude-sonnet-4-5", [3_000, 300, 15_000]),
    ("claude-sonnet-4-6", [3_000, 300, 15_000]),
    ("gemini-2.5-flash", [300, 30, 2_500]),
    ("gemini-2.5-flash-lite", [100, 10, 400]),
    ("gemini-2.5-pro", [1_250, 125, 10_000]),
    ("gpt-4.1", [2_000, 500, 8_000]),
    ("gpt-4.1-mini", [400, 100, 1_600]),
    ("gpt-4o-mini", [150, 75, 600]),
    ("gpt-5", [1_250, 125, 10_000]),
    ("gpt-5-mini", [250, 25, 2_000]),
    ("gpt-5-nano", [50, 5, 400]),
];

/// The price table: the built-in one, under what users add.
#[derive(Clone, Debug)]
pub struct Prices(BTreeMap<String, Price>);

impl Prices {
    /// The built-in table, with `added` over it.
    pub fn with(added: BTreeMap<String, Price>) -> Self {
        let built_in = BUILT_IN.iter().map(|(model, thousandths)| {
            let [input, cached, output] = thousandths.map(|price| Usd::from_micros(price * 1000));
            ((*model).to_owned(), Price { input, cached_input: Some(cached), output })
        });
        Self(built_in.chain(added).collect())
    }

    /// A dated snapshot, such as `gpt-5-2025-08-07`, costs what its model does.
    pub(crate) fn of(&self, model: &str) -> Option<Price> {
        let is_date = |rest: &str| rest.chars().all(|c| c.is_ascii_digit() || c == '-');
        let undated = model.split_once("-20").filter(|(_, rest)| is_date(rest)).map(|(name, _)| name);
        self.0.get(model).or_else(|| self.0.get(undated?)).copied()
    }
}

impl Default for Prices {
    fn default() -> Self {
        Self::with(BTreeMap::new())
    }
}
