//! What models cost.

use std::collections::BTreeMap;

use remit_api::{
    Usd,
    protocol::{LongContextPrice, Price},
};

/// Thousandths of a dollar for a million tokens of input, cached input and output.
type Rates = [u64; 3];
/// A model, its rates, and any higher ones for a request with more than so many tokens of input.
type Row = (&'static str, Rates, Option<(u64, Rates)>);

/// List prices as of December 2026, from LiteLLM's table.
const BUILT_IN: &[Row] = &[
    ("claude-fable-5", [10_000, 1_000, 50_000], None),
    ("claude-fable-5-1", [10_000, 250, 50_000], None),
    ("claude-fable-5-2", [8_000, 200, 40_000], None),
    ("claude-haiku-4-5", [1_000, 100, 5_000], None),
    ("claude-haiku-5-5", [100, 10, 500], Some((100_000, [500, 50, 2_500]))),
    ("claude-opus-4-5", [5_000, 500, 25_000], None),
    ("claude-opus-4-6", [5_000, 500, 25_000], None),
    ("claude-opus-4-7", [5_000, 500, 25_000], None),
    ("claude-opus-4-8", [5_000, 500, 25_000], None),
    ("claude-opus-5", [5_000, 500, 25_000], None),
    ("claude-opus-5-5", [4_000, 200, 20_000], None),
    ("claude-sonnet-4-5", [3_000, 300, 15_000], None),
    ("claude-sonnet-4-6", [3_000, 300, 15_000], None),
    ("claude-sonnet-5", [2_000, 200, 10_000], None),
    ("claude-sonnet-5-5", [2_000, 100, 10_000], None),
    ("gemini-2.5-flash", [300, 30, 2_500], None),
    ("gemini-2.5-flash-lite", [100, 10, 400], None),
    ("gemini-2.5-pro", [1_250, 125, 10_000], Some((200_000, [2_500, 250, 15_000]))),
    ("gemini-3.1-pro-preview", [2_000, 200, 12_000], Some((200_000, [4_000, 400, 18_000]))),
    ("gemini-3.5-flash", [1_500, 150, 9_000], None),
    ("gemini-3.5-flash-lite", [300, 30, 2_500], None),
    ("gemini-3.6-flash", [750, 75, 3_750], None),
    ("gemini-3.7-flash", [750, 75, 3_750], None),
    ("gemini-3.8-flash", [750, 75, 3_750], None),
    ("gemini-4-carbon", [4_000, 200, 20_000], None),
    ("gemini-4-hydrogen", [1_500, 75, 7_500], None),
    ("gemini-4-neon", [3_000, 150, 15_000], None),
    ("gpt-4.1", [2_000, 500, 8_000], None),
    ("gpt-4.1-mini", [400, 100, 1_600], None),
    ("gpt-4o-mini", [150, 75, 600], None),
    ("gpt-5", [1_250, 125, 10_000], None),
    ("gpt-5-mini", [250, 25, 2_000], None),
    ("gpt-5-nano", [50, 5, 400], None),
    ("gpt-5.2", [1_750, 175, 14_000], None),
    ("gpt-5.4", [2_500, 250, 15_000], Some((272_000, [5_000, 500, 22_500]))),
    ("gpt-5.4-mini", [750, 75, 4_500], None),
    ("gpt-5.5", [5_000, 500, 30_000], Some((272_000, [10_000, 1_000, 45_000]))),
    ("gpt-5.6", [5_000, 500, 30_000], Some((272_000, [10_000, 1_000, 45_000]))),
    ("gpt-6-astra", [10_000, 1_000, 50_000], Some((272_000, [20_000, 2_000, 75_000]))),
    ("gpt-6-luna", [100, 10, 500], Some((272_000, [200, 20, 750]))),
    ("gpt-6-sol", [2_000, 200, 10_000], Some((272_000, [4_000, 400, 15_000]))),
    ("gpt-6.1-sol", [2_000, 100, 10_000], Some((272_000, [4_000, 200, 15_000]))),
    ("gpt-6.1-terra", [1_000, 50, 5_000], Some((272_000, [2_000, 100, 7_500]))),
    ("gpt-6.2-astra", [8_000, 400, 40_000], Some((272_000, [16_000, 800, 60_000]))),
    ("gpt-6.2-sol", [2_000, 100, 10_000], Some((272_000, [4_000, 200, 15_000]))),
];

/// The price table: the built-in one, under what users add.
#[derive(Clone, Debug)]
pub struct Prices(BTreeMap<String, Price>);

impl Prices {
    /// The built-in table, with `added` over it.
    pub fn with(added: BTreeMap<String, Price>) -> Self {
        let dollars = |rates: Rates| rates.map(|thousandths| Usd::from_micros(thousandths * 1000));
        let built_in = BUILT_IN.iter().map(|&(model, rates, long)| {
            let long_context = long.map(|(above_tokens, rates)| {
                let [input, cached, output] = dollars(rates);
                LongContextPrice { above_tokens, input, cached_input: Some(cached), output }
            });
            let [input, cached, output] = dollars(rates);
            (model.to_owned(), Price { input, cached_input: Some(cached), output, long_context })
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
