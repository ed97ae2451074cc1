use std::{fmt, str::FromStr};

use jiff::Timestamp;

use super::{ParseError, digits};

const SECOND: u64 = 1000;
const DAY: u64 = 86_400 * SECOND;
const UNITS: [(&str, u64); 5] = [("d", DAY), ("h", 3600 * SECOND), ("m", 60 * SECOND), ("s", SECOND), ("ms", 1)];
const LONGEST: u64 = 3650 * DAY;

/// A length of time, written `90s`, `1h30m` or `7d`; at most ten years.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Duration {
    millis: u64,
}

written_as_text!(Duration, "^([0-9]+(d|h|m|s|ms))+$");

impl Duration {
    /// So many milliseconds.
    pub const fn from_millis(millis: u64) -> Self {
        Self { millis }
    }

    /// So many seconds.
    pub const fn from_secs(seconds: u64) -> Self {
        Self::from_millis(seconds.saturating_mul(SECOND))
    }

    /// The length in milliseconds.
    pub const fn as_millis(self) -> u64 {
        self.millis
    }

    /// The moment this long after `start`.
    pub fn after(self, start: Timestamp) -> Timestamp {
        start.checked_add(std::time::Duration::from(self)).unwrap_or(Timestamp::MAX)
    }
}

impl From<Duration> for std::time::Duration {
    fn from(duration: Duration) -> Self {
        Self::from_millis(duration.millis)
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.millis == 0 {
            return f.write_str("0s");
        }
        let mut rest = self.millis;
        for (unit, size) in UNITS {
            if rest >= size {
                write!(f, "{}{unit}", rest / size)?;
                rest %= size;
            }
        }
        Ok(())
    }
}

impl FromStr for Duration {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        total_millis(text)
            .filter(|&millis| millis <= LONGEST)
            .map(Self::from_millis)
            .ok_or_else(|| ParseError::new(text, "a duration such as 90s, 1h30m or 7d, of at most 3650d"))
    }
}

fn total_millis(mut rest: &str) -> Option<u64> {
    let mut total: u64 = 0;
    loop {
        let (count, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let (unit, tail) = tail.split_at(tail.find(|c: char| c.is_ascii_digit()).unwrap_or(tail.len()));
        let (_, size) = UNITS.iter().find(|(name, _)| *name == unit)?;
        total = total.checked_add(digits(count)?.checked_mul(*size)?)?;
        if tail.is_empty() {
            return Some(total);
        }
        rest = tail;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_written_in_the_largest_units() {
        for (text, written) in
            [("90s", "1m30s"), ("1h30m", "1h30m"), ("48h", "2d"), ("1500ms", "1s500ms"), ("0m", "0s")]
        {
            assert_eq!(text.parse::<Duration>().unwrap().to_string(), written);
        }
    }

    #[test]
    fn refuses_other_forms() {
        for text in ["", "5", "s", "1.5h", "-1s", "1 h", "1w", "3651d", "99999999999999999999d", "1é"] {
            assert!(text.parse::<Duration>().is_err(), "{text}");
        }
    }
}
