use std::{fmt, str::FromStr};

use super::{ParseError, digits};

const MICROS: u64 = 1_000_000;

/// An exact amount of dollars, written as a decimal string with up to six places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usd {
    micros: u64,
}

written_as_text!(Usd, r"^[0-9]+(\.[0-9]{1,6})?$");

impl Usd {
    /// So many millionths of a dollar.
    pub const fn from_micros(micros: u64) -> Self {
        Self { micros }
    }

    /// So many whole dollars.
    pub const fn from_dollars(dollars: u64) -> Self {
        Self::from_micros(dollars.saturating_mul(MICROS))
    }

    /// The amount in millionths of a dollar.
    pub const fn as_micros(self) -> u64 {
        self.micros
    }

    /// The sum, which stops at the largest amount.
    pub const fn saturating_add(self, other: Self) -> Self {
        Self::from_micros(self.micros.saturating_add(other.micros))
    }

    /// The difference, which stops at zero.
    pub const fn saturating_sub(self, other: Self) -> Self {
        Self::from_micros(self.micros.saturating_sub(other.micros))
    }
}

impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fraction = format!("{:06}", self.micros % MICROS);
        write!(f, "{}.{:0<2}", self.micros / MICROS, fraction.trim_end_matches('0'))
    }
}

impl FromStr for Usd {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
        (1..=6)
            .contains(&fraction.len())
            .then(|| digits(whole)?.checked_mul(MICROS)?.checked_add(digits(&format!("{fraction:0<6}"))?))
            .flatten()
            .map(Self::from_micros)
            .ok_or_else(|| ParseError::new(text, "an amount of dollars such as \"2.50\", with at most six places"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_every_place_and_shows_cents() {
        for (text, written) in [("1", "1.00"), ("0.4", "0.40"), ("0.000001", "0.000001"), ("12.3450", "12.345")] {
            assert_eq!(text.parse::<Usd>().unwrap().to_string(), written);
        }
    }

    #[test]
    fn refuses_other_forms() {
        for text in ["", ".5", "1.", "+1", "-1", "$1", "1,50", "1e3", "0.1234567", "99999999999999999999"] {
            assert!(text.parse::<Usd>().is_err(), "{text}");
        }
    }
}
