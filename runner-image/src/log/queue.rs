//! The entries that wait to be sent. Of a log that is too long, the start and the end are kept.

use std::collections::VecDeque;

use jiff::Timestamp;
use remit_api::protocol::{LogEntry, LogKind, MAX_LOG_BATCH_BYTES};
use serde_json::Value;

/// These also bound what waits in memory for a slow gateway.
const MAX_LINES: usize = 250_000;
const MAX_MIB: usize = 32;
const TAIL_LINES: usize = 1000;
const TAIL_BYTES: usize = 1 << 20;
/// No entry's JSON takes more than this beside its text.
const ENTRY_OVERHEAD: usize = 80;

#[derive(Default)]
pub struct Queue {
    entries: VecDeque<LogEntry>,
    lines: usize,
    bytes: usize,
    /// Where entries go once the log is cut.
    tail: Option<Tail>,
}

#[derive(Default)]
struct Tail {
    entries: VecDeque<LogEntry>,
    bytes: usize,
    left_out: u64,
}

impl Queue {
    pub fn push(&mut self, kind: LogKind, text: &str) {
        if self.tail.is_none() {
            self.lines += 1;
            self.bytes += text.len();
            if self.lines > MAX_LINES {
                self.cut(&format!("{MAX_LINES} lines"));
            } else if self.bytes > MAX_MIB << 20 {
                self.cut(&format!("{MAX_MIB} MiB"));
            }
        }
        match &mut self.tail {
            Some(tail) => tail.push(entry(kind, text)),
            None => self.entries.push_back(entry(kind, text)),
        }
    }

    pub fn cut(&mut self, limit: &str) {
        if self.tail.is_none() {
            let notice = format!("the log reached its limit of {limit}; its last lines follow when the attempt ends");
            self.entries.push_back(entry(LogKind::Runner, &notice));
            self.tail = Some(Tail::default());
        }
    }

    /// Lets the tail follow.
    pub fn close(&mut self) {
        let Some(tail) = &mut self.tail else { return };
        if let Some(first) = tail.entries.front().filter(|_| tail.left_out > 0) {
            let text = format!("{} lines are left out", tail.left_out);
            self.entries.push_back(LogEntry { time: first.time, kind: LogKind::Runner, text });
        }
        self.entries.append(&mut tail.entries);
    }

    /// As many of the oldest entries as fit in a batch.
    pub fn take_batch(&mut self) -> Vec<LogEntry> {
        let mut size = ENTRY_OVERHEAD;
        let mut fits = |entry: &mut LogEntry| {
            size += Value::from(entry.text.as_str()).to_string().len() + ENTRY_OVERHEAD;
            size <= MAX_LOG_BATCH_BYTES
        };
        std::iter::from_fn(|| self.entries.pop_front_if(&mut fits)).collect()
    }
}

impl Tail {
    fn push(&mut self, entry: LogEntry) {
        self.bytes += entry.text.len();
        self.entries.push_back(entry);
        while (self.entries.len() > TAIL_LINES || self.bytes > TAIL_BYTES)
            && let Some(oldest) = self.entries.pop_front()
        {
            self.bytes -= oldest.text.len();
            self.left_out += 1;
        }
    }
}

fn entry(kind: LogKind, text: &str) -> LogEntry {
    LogEntry { time: Timestamp::now(), kind, text: text.to_owned() }
}
